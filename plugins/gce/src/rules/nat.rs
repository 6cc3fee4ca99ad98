//! A Cloud NAT that a stranger's subnet routes through. Google would delete its router, and cut that subnet off.

use super::vocabulary::{Detail, Fact, Inquiry, is_machine, kind};
use khost_judge::{Protection, Relation, Report};

/// Keeps each of the cluster's routers that serves a stranger's subnet.
pub fn hold(report: &mut Report<'_, '_, Detail>) {
    let inquiry = report.inquiry;
    for router in inquiry.ours(kind::ROUTER) {
        let listed: Vec<_> = inquiry.inventory.referred(router, kind::SUBNET).collect();
        // A lone subnet is the one that it was made for, even if no machine is left to show that.
        let added = listed.iter().find(|subnet| listed.len() > 1 && !is_the_clusters(inquiry, subnet));
        // Not an edge: Google keeps a listed subnet until the router goes, so deleting the subnet is no way out.
        if let Some(subnet) = added {
            let reason = format!("its NAT has an entry for {}, which is not the cluster's", subnet.title());
            report.protect(router, Protection { reason, liftable: false });
        }
        if router.detail.serves_all_subnets {
            let networks = router.referred(kind::NETWORK);
            let subnets = networks.flat_map(|network| inquiry.inventory.referring(kind::SUBNET, network));
            let served = subnets.filter(|subnet| subnet.detail.region == router.detail.region);
            for subnet in served.filter(|subnet| !is_the_clusters(inquiry, subnet)) {
                report.link(subnet, Relation::Uses, router);
            }
        }
    }
}

/// Whether the cluster owns the subnet, or runs in it.
fn is_the_clusters(inquiry: &Inquiry, subnet: &Fact) -> bool {
    let mut users = inquiry.inventory.referrers(&subnet.key).map(|(_, user)| user);
    inquiry.is_ours(&subnet.key) || users.any(|user| is_machine(user) && inquiry.is_ours(&user.key))
}
