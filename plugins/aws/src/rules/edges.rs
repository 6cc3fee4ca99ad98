//! What holds what, where no single fact shows it.

use super::network::borrowed_gateway;
use super::vocabulary::{Detail, Fact, Inventory, Report, kind};
use khost_judge::{Key, Life, Relation};

/// For a part that its whole's deletion removes if it can. The whole does not wait for it, and whatever is left of it
/// is deleted afterwards.
pub fn clean_up_after<'a>(report: &mut Report<'_, 'a>, whole: &'a Fact, part: &'a Fact) {
    for relation in [Relation::Contains, Relation::Recreates, Relation::Uses] {
        report.link(whole, relation, part);
    }
}

pub fn order(report: &mut Report) {
    let inquiry = report.inquiry;
    let inventory = inquiry.inventory;
    for gateway in inquiry.may_go(kind::INTERNET_GATEWAY) {
        // It cannot be detached while a public address is in use.
        let inside = gateway.network.iter().flat_map(|vpc| inventory.in_network(vpc));
        for user in inside.filter(|fact| is_public(fact)) {
            report.link(user, Relation::Uses, gateway);
        }
    }
    for gateway in kind::GATEWAYS.into_iter().flat_map(|kind| inquiry.may_go(kind)) {
        keep_way_out(report, gateway);
    }
    // A second run would claim a borrowed gateway through a table that outlived the one that says so.
    for table in inquiry.ours(kind::ROUTE_TABLE) {
        let Some(gateway) = borrowed_gateway(table).map(|id| Key::new(kind::NAT_GATEWAY, id)) else { continue };
        let others = inventory.referring(kind::ROUTE_TABLE, &gateway).filter(|it| borrowed_gateway(it).is_none());
        for other in others.filter(|other| inquiry.is_ours(&other.key) && !other.implicit) {
            report.link(other, Relation::Uses, table);
        }
    }
    // The warm pool's instances show their group only in a tag.
    for group in inquiry.ours(kind::SCALING_GROUP) {
        for member in inventory.parts(group) {
            report.link(group, Relation::Recreates, member);
        }
    }
    for whole in [kind::ZONE, kind::FILE_SYSTEM].map(|kind| inquiry.ours(kind)).concat() {
        for part in inventory.users(whole).filter(|part| inquiry.is_ours(&part.key)) {
            report.serves(part, whole);
        }
    }
    for rule in inquiry.ours(kind::GROUP_RULE) {
        order_rule(report, rule);
    }
}

/// AWS would let a gateway go, and cut off the subnets and machines that stay.
fn keep_way_out<'a>(report: &mut Report<'_, 'a>, gateway: &'a Fact) {
    let inquiry = report.inquiry;
    let inventory = inquiry.inventory;
    // An IPv4 address needs an internet gateway only if it is public, and AWS then refuses the detach.
    let goes_through = |machine: &&Fact| {
        let has_ipv6 = machine.addresses.iter().any(|address| address.contains(':'));
        machine.life == Life::Live && (gateway.is(kind::NAT_GATEWAY) || has_ipv6)
    };
    let tables = inventory.referring(kind::ROUTE_TABLE, &gateway.key).filter(|table| table.network == gateway.network);
    for subnet in tables.flat_map(|table| routed_by(inventory, table)) {
        if inquiry.is_stranger(subnet) {
            report.needs(subnet, gateway);
            continue;
        }
        for machine in inventory.users(subnet).filter(|user| runs_code(user)).filter(goes_through) {
            // Our group stays if any of its machines does, and is asked to go sooner.
            let is_own_group = |whole: &&Fact| whole.is(kind::SCALING_GROUP) && inquiry.is_ours(&whole.key);
            report.needs(inventory.wholes(machine).find(is_own_group).unwrap_or(machine), gateway);
        }
    }
}

/// An instance, or the interface of a function or a task.
fn runs_code(fact: &Fact) -> bool {
    let is_workloads = |description: &str| ["AWS Lambda VPC ENI", "arn:"].iter().any(|it| description.starts_with(it));
    fact.is(kind::INSTANCE)
        || matches!(&fact.detail, Detail::Interface { description, .. } if is_workloads(description))
}

pub fn is_public(fact: &Fact) -> bool {
    match fact.detail {
        Detail::Instance { public, .. } | Detail::Balancer { public } => public,
        // Its instance stands for one that ends with it.
        Detail::Interface { public, managed, ref description, .. } => {
            let is_services = managed && !description.is_empty() && fact.referred(kind::INSTANCE).next().is_none();
            public && !is_services && fact.related(Relation::PartOf).next().is_none()
        }
        _ => fact.is(kind::NAT_GATEWAY) && fact.referred(kind::ELASTIC_IP).next().is_some(),
    }
}

/// The subnets that use a table. The main one serves those that have no other.
fn routed_by<'a>(inventory: &'a Inventory, table: &'a Fact) -> Vec<&'a Fact> {
    let mut subnets: Vec<_> = inventory.referred(table, kind::SUBNET).collect();
    if let Some(vpc) = table.network.as_ref().filter(|_| table.implicit) {
        let has_no_table = |fact: &&Fact| inventory.referring(kind::ROUTE_TABLE, &fact.key).next().is_none();
        subnets.extend(inventory.in_network(vpc).filter(|fact| fact.is(kind::SUBNET)).filter(has_no_table));
    }
    subnets
}

/// A rule is revoked once nothing uses the group that it names, when it no longer lets anything through.
fn order_rule<'a>(report: &mut Report<'_, 'a>, rule: &'a Fact) {
    let inventory = report.inquiry.inventory;
    for group in rule.related(Relation::Uses).filter_map(|key| inventory.get(key)) {
        // So that keeping the group keeps the rules that let it in.
        report.serves(rule, group);
        let stands_alone = |user: &&Fact| !user.is(kind::INTERFACE) || user.related(Relation::PartOf).next().is_none();
        for user in inventory.users(group).filter(|user| !user.is(kind::GROUP_RULE)).filter(stands_alone) {
            report.link(rule, Relation::UsedBy, user);
        }
    }
}
