//! Global resources have only the cluster's name, so they stay while another region has a cluster of that name.

use std::collections::{BTreeMap, BTreeSet};

use super::index::Index;
use super::kops;
use super::stem::Stem;
use super::vocabulary::{Fact, Inquiry, kind, location_in};
use crate::{Installer, Mark};

/// The regions that have instances of each cluster, by its marks' spelling. GKE's clusters are told apart by their ids.
#[derive(Default)]
pub struct Regions(BTreeMap<String, BTreeSet<String>>);

/// Where a cluster is.
pub struct Presence {
    pub is_here: bool,
    /// Another region that has it.
    pub away: Option<String>,
}

impl Regions {
    pub fn of(machines: &[(&Fact, Vec<Mark>)]) -> Self {
        let mut regions = Self::default();
        for (instance, marks) in machines.iter().filter(|(machine, _)| machine.is(kind::INSTANCE)) {
            for mark in marks.iter().filter(|mark| mark.installer != Some(Installer::Gke)) {
                regions.0.entry(mark.cluster.clone()).or_default().insert(instance.detail.region.clone());
            }
        }
        regions
    }

    pub fn presence(&self, index: &Index, inquiry: &Inquiry, is_kops: bool) -> Presence {
        let stem = Stem::of(inquiry.cluster());
        let spellings = [inquiry.cluster().into(), kops::spelling(&stem.alone())];
        let mut occupied: BTreeSet<&str> =
            spellings.iter().filter_map(|name| self.0.get(name)).flatten().map(String::as_str).collect();

        // kOps names its usual subnet after the region.
        let endings = stem.endings();
        let named = endings.iter().filter(|_| is_kops).flat_map(|it| index.inventory.name_ends(&format!("-{it}")));
        let is_default = |it: &&Fact| it.is(kind::SUBNET) && stem.prefix_of(&it.name) == Some(&it.detail.region);
        occupied.extend(named.filter(is_default).map(|subnet| subnet.detail.region.as_str()));

        // A template outlives the region that it was for, so it counts only if nothing points here.
        let templates = inquiry.marked().into_iter().filter(|it| it.is(kind::TEMPLATE) && !super::gke::is_node(it));
        let subnets = templates.flat_map(|template| template.referred(kind::SUBNET));
        let aimed_at: BTreeSet<_> = subnets.filter_map(|subnet| location_in(&subnet.id)).collect();

        let is_here = occupied.remove(index.region.as_str()) || aimed_at.contains(index.region.as_str());
        let away = occupied.first().or(aimed_at.first().filter(|_| !is_here));
        Presence { is_here, away: away.map(|&region| region.into()) }
    }
}
