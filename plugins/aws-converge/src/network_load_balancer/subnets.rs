//! The steps from the subnets that a balancer has to those that it should have.
//!
//! A balancer has at least one subnet, and at most one in a zone. AWS wants a zone's old subnet removed in one call
//! and its new one added in another.

use khost_sdk::Result;
use serde::{Deserialize, Serialize};

use super::NetworkLoadBalancer;
use crate::aws::elbv2::types::AvailabilityZone;
use crate::aws::{Answer, ec2};
use crate::resource::{filled, text};

/// A subnet with the balancer's address in it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Placement {
    pub subnet: String,
    pub allocation: Option<String>,
    pub private_address: Option<String>,
    zone: Option<String>,
}

impl Placement {
    fn found(zone: &AvailabilityZone) -> Self {
        let addresses = || zone.load_balancer_addresses().iter();
        Self {
            subnet: zone.subnet_id().unwrap_or_default().into(),
            allocation: addresses().find_map(|address| filled(address.allocation_id())),
            private_address: addresses().find_map(|address| filled(address.private_ipv4_address())),
            zone: filled(zone.zone_name()),
        }
    }

    fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.subnet == self.subnet)
    }

    /// Whether a balancer cannot have both at once.
    fn excludes(&self, other: &Self) -> bool {
        let same = |one: &Option<String>, other: &Option<String>| one.is_some() && one == other;
        same(&self.zone, &other.zone) || same(&self.allocation, &other.allocation)
    }
}

/// The spec's subnets. Their zones are not known.
pub fn wanted(spec: &NetworkLoadBalancer) -> Vec<Placement> {
    let placements = spec.subnet_mappings.iter().map(|mapping| Placement {
        subnet: mapping.subnet.clone(),
        allocation: text(&mapping.allocation_id),
        private_address: mapping.private_ipv4_address.clone(),
        zone: None,
    });
    placements.collect()
}

/// What to set next, or None if only a new balancer can have the spec's subnets.
pub async fn next(spec: &NetworkLoadBalancer, zones: &[AvailabilityZone]) -> Result<Option<Vec<Placement>>> {
    let mut wanted = wanted(spec);
    let present: Vec<_> = zones.iter().map(Placement::found).collect();
    let leaving: Vec<_> = present.iter().filter(|old| !old.is_among(&wanted)).cloned().collect();
    if leaving.is_empty() || wanted.iter().all(|new| new.is_among(&present)) {
        return Ok(Some(wanted));
    }
    let ids = wanted.iter().map(|placement| placement.subnet.clone()).collect();
    let answer = ec2().describe_subnets().set_subnet_ids(Some(ids)).send().await.aws()?;
    for placement in &mut wanted {
        let subnet = answer.subnets().iter().find(|subnet| subnet.subnet_id() == Some(&placement.subnet));
        placement.zone = subnet.and_then(|subnet| filled(subnet.availability_zone()));
    }
    let (staying, coming): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|new| new.is_among(&present));
    Ok(exchange(staying, leaving, coming))
}

/// Adds before it removes where it can, so that the balancer serves from as many zones as possible meanwhile.
fn exchange(staying: Vec<Placement>, leaving: Vec<Placement>, coming: Vec<Placement>) -> Option<Vec<Placement>> {
    let fits_now = |new: &&Placement| !leaving.iter().any(|old| old.excludes(new));
    let fitting: Vec<_> = coming.iter().filter(fits_now).cloned().collect();
    if !fitting.is_empty() {
        return Some([staying, leaving, fitting].concat());
    }
    if !staying.is_empty() {
        return Some(staying);
    }
    // One old subnet has to stay until a new one is in.
    let leaves_room = |old: &Placement| coming.iter().any(|new| !old.excludes(new));
    leaving.into_iter().find(leaves_room).map(|old| vec![old])
}
