//! What a record's target tells.

use super::vocabulary::Inquiry;
use khost_judge::{Life, Record};

/// The region in `NAME.REGION.elb.amazonaws.com` or `NAME.elb.REGION.amazonaws.com`.
pub fn balancer_region(host: &str) -> Option<&str> {
    let rest = host.strip_suffix(".cn").unwrap_or(host).strip_suffix(".amazonaws.com")?;
    let mut labels = rest.rsplit('.');
    match (labels.next()?, labels.next()?) {
        ("elb", region) | (region, "elb") => Some(region),
        _ => None,
    }
}

/// Whether it is the host name of a balancer that this region no longer has.
pub fn is_gone_balancer(inquiry: &Inquiry, target: &str, region: &str) -> bool {
    balancer_region(target) == Some(region) && inquiry.inventory.answering(target).all(|it| it.life == Life::Ended)
}

/// Why a record is someone else's by where it leads: to another region, or to a live thing that is not ours.
pub fn why_target_is_foreign(inquiry: &Inquiry, record: &Record, region: &str) -> Option<String> {
    record.targets().iter().find_map(|target| {
        if let Some(other) = balancer_region(target).filter(|other| *other != region) {
            return Some(format!("it leads to a balancer in {other}"));
        }
        let mut holders = inquiry.inventory.answering(target);
        let is_ours = holders.clone().any(|holder| inquiry.is_ours(&holder.key));
        let stranger = holders.find(|holder| inquiry.is_stranger(holder)).filter(|_| !is_ours)?;
        Some(format!("it leads to {}, which is not the cluster's", stranger.title()))
    })
}
