//! A private zone stays, with its records, while a VPC uses it that the cluster neither owns nor runs in.

use std::collections::BTreeSet;

use super::vocabulary::{Detail, Fact, Inquiry, Report, kind};
use super::witnesses;
use khost_judge::{Life, Relation};

/// The VPCs that the cluster has anything in, or has tagged as borrowed.
fn networks<'a>(inquiry: &Inquiry<'a>) -> BTreeSet<&'a str> {
    let is_borrowed = |fact: &&Fact| inquiry.dispute(fact).is_some();
    let placed = inquiry.all_ours().into_iter().chain(inquiry.marked().into_iter().filter(is_borrowed));
    let with_subnets = placed.flat_map(|fact| inquiry.inventory.referred(fact, kind::SUBNET).chain([fact]));
    with_subnets.filter_map(|fact| fact.network.as_deref()).collect()
}

/// A zone names it as of this region, and EC2 does not have it.
fn is_missing(vpc: &Fact, here: &str) -> bool {
    matches!(&vpc.detail, Detail::Abroad { region } if region == here)
}

fn holders<'a>(inquiry: &Inquiry<'a>, zone: &'a Fact, here: &str) -> Vec<&'a Fact> {
    let mut vpcs: Vec<_> = inquiry.inventory.referred(zone, kind::VPC).collect();
    // A zone keeps its first VPC's id when that is deleted. One of several may be in another account.
    let is_alone = vpcs.len() == 1;
    let is_deleted = |vpc: &Fact| is_missing(vpc, here) && (is_alone || inquiry.was_ours(&vpc.key));
    let networks = networks(inquiry);
    vpcs.retain(|vpc| !is_deleted(vpc) && !networks.contains(vpc.key.id.as_str()));
    vpcs
}

/// So that `--also` cannot name a VPC that this region's calls would not reach.
pub fn claim(inquiry: &mut Inquiry, here: &str) {
    for zone in inquiry.ours(kind::ZONE) {
        for vpc in holders(inquiry, zone, here) {
            if let Detail::Abroad { region } = &vpc.detail {
                let place = if region == here { "another account, or gone" } else { region };
                inquiry.spare(vpc, format!("it uses the zone {}, and is in {place}", zone.name));
            }
        }
    }
}

pub fn order(report: &mut Report, here: &str) {
    let inquiry = report.inquiry;
    // A zone that stays goes on naming our deleted VPC, and the host would wait for that to end.
    let vpcs = inquiry.inventory.of_kind(kind::VPC).iter();
    vpcs.filter(|vpc| is_missing(vpc, here) && inquiry.was_ours(&vpc.key)).for_each(|vpc| report.hide(vpc));
    for zone in inquiry.ours(kind::ZONE) {
        let records = || inquiry.inventory.users(zone).filter(|record| inquiry.is_ours(&record.key));
        let holders = holders(inquiry, zone, here);
        for vpc in &holders {
            records().chain([zone]).for_each(|needed| report.needs(vpc, needed));
        }
        // Only what the cluster has in a borrowed VPC shows that it runs there, so one such thing goes after the zone.
        let is_borrowed = |vpc: &&Fact| holders.is_empty() && inquiry.is_stranger(vpc);
        for vpc in inquiry.inventory.referred(zone, kind::VPC).filter(is_borrowed) {
            let inside = || inquiry.inventory.in_network(&vpc.key.id);
            let own = inside().filter(|fact| inquiry.is_ours(&fact.key) && !fact.implicit && fact.life == Life::Live);
            if let Some(last) =
                witnesses::last(inquiry, own).filter(|_| inside().all(|it| inquiry.dispute(it).is_none()))
            {
                report.link(zone, Relation::Uses, last);
            }
        }
    }
}
