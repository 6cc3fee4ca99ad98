//! What Google would delete, though something that stays would stop working without it.

#[cfg(test)]
mod cases;

use super::sign;
use super::vocabulary::{Fact, Inquiry, Report, is_machine, kind};
use khost_judge::{Key, Protection, Relation};

pub fn hold(report: &mut Report) {
    let inquiry = report.inquiry;
    inquiry.may_go(kind::ROUTER).into_iter().for_each(|router| hold_router(report, router));
    inquiry.ours(kind::DNS_ZONE).into_iter().for_each(|zone| hold_zone(report, zone));
    // A group that has no instances just now will need the account for its next.
    for account in inquiry.may_go(kind::SERVICE_ACCOUNT) {
        let templates = inquiry.inventory.referring(kind::TEMPLATE, &account.key);
        let managers = templates.flat_map(|template| inquiry.inventory.referring(kind::MANAGER, &template.key));
        managers.filter(|it| inquiry.is_stranger(it)).for_each(|manager| report.needs(manager, account));
    }
}

/// Its Cloud NAT is the way out for a stranger's subnet, and for each machine there that has no public address.
fn hold_router<'a>(report: &mut Report<'_, 'a>, router: &'a Fact) {
    let (inquiry, inventory) = (report.inquiry, report.inquiry.inventory);
    let mut served: Vec<_> = inventory.referred(router, kind::SUBNET).collect();
    // A lone subnet is the one that it was made for, even if no machine is left to show that.
    let added = served.iter().find(|subnet| served.len() > 1 && !is_the_clusters(inquiry, subnet));
    // Not an edge: Google keeps a listed subnet until the router goes, so deleting the subnet is no way out.
    if let Some(subnet) = added {
        let reason = format!("its NAT has an entry for {}, which is not the cluster's", subnet.title());
        report.protect(router, Protection { reason, liftable: false });
    }
    if router.detail.serves_all_subnets {
        let subnets = router.referred(kind::NETWORK).flat_map(|network| inventory.referring(kind::SUBNET, network));
        served = subnets.filter(|subnet| subnet.detail.region == router.detail.region).collect();
        for subnet in served.iter().filter(|subnet| !is_the_clusters(inquiry, subnet)) {
            report.link(subnet, Relation::Uses, router);
        }
    }
    let machines = served.iter().flat_map(|subnet| inventory.referring(kind::INSTANCE, &subnet.key));
    machines.filter(|machine| machine.detail.is_internal).for_each(|machine| report.needs(machine, router));
}

/// Whether the cluster owns the subnet, or runs in it.
fn is_the_clusters(inquiry: &Inquiry, subnet: &Fact) -> bool {
    let mut users = inquiry.inventory.referrers(&subnet.key).map(|(_, user)| user);
    inquiry.is_ours(&subnet.key)
        || inquiry.was_ours(&subnet.key)
        || users.any(|user| is_machine(user) && inquiry.is_ours(&user.key))
}

/// A private zone stays, with its records, while it answers in a network where the cluster has nothing.
fn hold_zone<'a>(report: &mut Report<'_, 'a>, zone: &'a Fact) {
    let (inquiry, inventory) = (report.inquiry, report.inquiry.inventory);
    let records: Vec<_> = inventory.users(zone).collect();
    records.iter().for_each(|record| report.serves(record, zone));

    // A zone goes on naming a network that was deleted. One of another project may well exist.
    let may_exist = |network: &&Key| network.id.contains('/') || inventory.get(network).is_some();
    let (mut signs, mut stranger) = (Vec::new(), zone.referred(kind::GKE_CLUSTER).next());
    for network in zone.referred(kind::NETWORK).filter(may_exist).filter(|network| !inquiry.is_ours(network)) {
        match sign::witness(inquiry, inventory.in_network(&network.id).filter(|it| inquiry.is_ours(&it.key))) {
            Some(sign) => signs.push(sign),
            None => stranger = Some(network),
        }
    }
    let Some(stranger) = stranger else {
        // Without these, a later listing would take a borrowed network for a stranger's.
        return signs.into_iter().for_each(|sign| report.link(zone, Relation::Uses, sign));
    };
    let reason = format!("the zone {} also answers in {stranger}, where the cluster has nothing", zone.name);
    for fact in records.into_iter().chain([zone]) {
        report.protect(fact, Protection { reason: reason.clone(), liftable: false });
    }
}
