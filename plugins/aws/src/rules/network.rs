//! Unmarked things that belong to what is marked: the parts of a network and of a file system, and group rules.

use super::installers::kops;
use super::marks::KUBERNETES_TAG_PREFIX;
use super::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::{Evidence, Installer, Life, Relation};

/// On a subnet, kOps names the gateway that it made. On a route table, one that it was given.
const GATEWAY_TAG: &str = "AssociatedNatgateway";
const SUBNET_ADDRESS_TAG: &str = "AssociatedElasticIp";
const VOLUME_ADDRESS_TAG: &str = "kubernetes.io/master-ip";

/// The gateway and the address that a subnet's or a volume's tags name.
pub fn named_in_tags(fact: &Fact) -> (Option<&str>, Option<&str>) {
    match fact.key.kind {
        kind::SUBNET => (fact.tag(GATEWAY_TAG), fact.tag(SUBNET_ADDRESS_TAG)),
        kind::VOLUME => (None, fact.tag(VOLUME_ADDRESS_TAG)),
        _ => (None, None),
    }
}

/// The gateway that a route table was given.
pub fn borrowed_gateway(fact: &Fact) -> Option<&str> {
    fact.tag(GATEWAY_TAG).filter(|_| fact.is(kind::ROUTE_TABLE))
}

/// One round.
pub fn claim(inquiry: &mut Inquiry) {
    for vpc in inquiry.ours(kind::VPC) {
        claim_in_vpc(inquiry, vpc);
    }
    let inventory = inquiry.inventory;
    for referrer in
        [kind::SUBNET, kind::ROUTE_TABLE, kind::VOLUME, kind::NAT_GATEWAY].map(|kind| inquiry.ours(kind)).concat()
    {
        for gateway in inventory.referred(referrer, kind::NAT_GATEWAY) {
            judge_nat_gateway(inquiry, gateway);
        }
        for address in inventory.referred(referrer, kind::ELASTIC_IP) {
            judge_address(inquiry, address);
        }
    }
    for group in inquiry.ours(kind::SECURITY_GROUP) {
        for rule in inventory.users(group).filter(|user| user.is(kind::GROUP_RULE)) {
            inquiry.claim(rule, Evidence::tie("names", group));
        }
    }
    for file_system in inquiry.ours(kind::FILE_SYSTEM) {
        for member in inventory.users(file_system) {
            inquiry.claim(member, Evidence::tie("belongs to", file_system));
        }
    }
}

fn is_guard_dutys(fact: &Fact) -> bool {
    let is_named = match fact.key.kind {
        kind::ENDPOINT => fact.name.contains("guardduty-data"),
        kind::SECURITY_GROUP => fact.name.starts_with("GuardDutyManagedSecurityGroup-"),
        _ => false,
    };
    is_named && fact.tag("GuardDutyManaged") == Some("true")
}

/// The installer that made it, if that one tags all that it makes. Only kOps ever left gateways and tables untagged.
fn tagging_installer(inquiry: &Inquiry, fact: &Fact) -> Option<Installer> {
    inquiry.own_marks(fact).filter_map(|mark| mark.installer).find(|installer| *installer != Installer::KOPS)
}

fn claim_in_vpc<'a>(inquiry: &mut Inquiry<'a>, vpc: &'a Fact) {
    let inventory = inquiry.inventory;
    let tags_all = tagging_installer(inquiry, vpc);
    for fact in inventory.in_network(&vpc.key.id) {
        match (fact.key.kind, tags_all) {
            _ if is_guard_dutys(fact) => inquiry.claim(fact, Evidence::tie("GuardDuty made it for", vpc)),
            (kind::ROUTE_TABLE | kind::INTERNET_GATEWAY, Some(installer)) => {
                inquiry
                    .doubt(fact, format!("it is in the cluster's VPC, but {} would have tagged it", installer.name()));
            }
            (kind::ROUTE_TABLE, None) => {
                inquiry.claim(fact, Evidence::tie("is in", vpc));
                claim_internet_gateways(inquiry, fact, vpc);
            }
            (kind::INTERNET_GATEWAY, None) => inquiry.claim(fact, Evidence::tie("is attached to", vpc)),
            _ => {}
        }
    }
}

/// A main table goes with its VPC, which therefore stands for it.
fn standing_for<'a>(inquiry: &Inquiry<'a>, table: &'a Fact) -> &'a Fact {
    inquiry.inventory.referred(table, kind::VPC).next().filter(|_| table.implicit).unwrap_or(table)
}

/// Between its detach and its deletion, only a dead route leads to a gateway. So the table goes after it.
fn claim_internet_gateways<'a>(inquiry: &mut Inquiry<'a>, table: &'a Fact, vpc: &Fact) {
    let inventory = inquiry.inventory;
    for gateway in inventory.referred(table, kind::INTERNET_GATEWAY) {
        let mut tables = inventory.referring(kind::ROUTE_TABLE, &gateway.key);
        let is_ours_alone = gateway.network.is_none() && tables.all(|table| table.network == vpc.network);
        if gateway.network == vpc.network || is_ours_alone {
            inquiry.claim(gateway, Evidence::tie("is a target of", standing_for(inquiry, table)));
        }
    }
}

fn judge_nat_gateway<'a>(inquiry: &mut Inquiry<'a>, gateway: &'a Fact) {
    if inquiry.is_ours(&gateway.key) {
        return;
    }
    let inventory = inquiry.inventory;
    let referrers: Vec<_> = inventory.referrers(&gateway.key).map(|(_, referrer)| referrer).collect();
    if let Some(table) = referrers.iter().find(|fact| borrowed_gateway(fact) == Some(&gateway.key.id)) {
        return inquiry.spare(gateway, format!("{} shows that it is borrowed", table.title()));
    }
    // In our own subnet it is ours though a stranger routes through it, and is then held.
    let is_in_our_subnet = gateway.referred(kind::SUBNET).any(|subnet| inquiry.is_ours(subnet));
    let leads = referrers.into_iter().filter(|fact| fact.is(kind::ROUTE_TABLE) || fact.is(kind::SUBNET));
    let (ours, others): (Vec<_>, Vec<_>) = leads.partition(|fact| inquiry.is_ours(&fact.key));
    if let Some(other) = others.first().filter(|_| !is_in_our_subnet) {
        return inquiry.doubt(gateway, format!("the cluster routes through it, but so does {}", other.title()));
    }
    if let Some(installer) = ours.iter().find_map(|referrer| tagging_installer(inquiry, referrer)) {
        let why = format!("the cluster routes through it, but {} would have tagged it", installer.name());
        return inquiry.doubt(gateway, why);
    }
    // Only kOps makes a gateway in a borrowed subnet and leaves it untagged.
    let is_kops = |referrer: &&Fact| referrer.is(kind::SUBNET) || referrer.tag(kops::LEGACY_TAG).is_some();
    let is_in_a_strangers = inventory.referred(gateway, kind::SUBNET).any(|subnet| inquiry.is_stranger(subnet));
    if is_in_a_strangers && !ours.iter().any(is_kops) {
        return inquiry.doubt(gateway, "the cluster routes through it, but it is in a subnet that stays");
    }
    for referrer in ours {
        let how = if referrer.is(kind::SUBNET) { "is named by a tag of" } else { "is a target of" };
        inquiry.claim(gateway, Evidence::tie(how, standing_for(inquiry, referrer)));
    }
}

/// The NAT gateway that has an address, or was the last to have it.
fn gateway_of<'a>(inquiry: &Inquiry<'a>, address: &Fact) -> Option<&'a Fact> {
    let interface = match &address.detail {
        Detail::Address { interface } => interface.as_deref(),
        _ => None,
    };
    // An ended gateway says nothing of an address that has been put to another use since.
    let is_current = |gateway: &&Fact| {
        let has = |id| gateway.referred(kind::INTERFACE).any(|key| key.id == id);
        gateway.life != Life::Ended || interface.is_none_or(has)
    };
    let gateways = inquiry.inventory.referring(kind::NAT_GATEWAY, &address.key).filter(is_current);
    gateways.max_by_key(|gateway| (gateway.life != Life::Ended, gateway.created))
}

fn judge_address<'a>(inquiry: &mut Inquiry<'a>, address: &'a Fact) {
    if inquiry.is_ours(&address.key) {
        return;
    }
    let gateway = gateway_of(inquiry, address);
    let namers = inquiry.inventory.referrers(&address.key).filter(|(relation, _)| *relation == Relation::Names);
    let namers: Vec<_> = namers.map(|(_, namer)| namer).collect();
    if let Some(other) = gateway.iter().chain(&namers).find(|fact| !inquiry.is_ours(&fact.key)) {
        return inquiry.doubt(address, format!("it is also used by {}, which is not the cluster's", other.title()));
    }
    if let Some(gateway) = gateway {
        if inquiry.own_marks(gateway).next().is_some() {
            let why = format!("it is borrowed: whoever tagged {} would have tagged this too", gateway.title());
            return inquiry.spare(address, why);
        }
        inquiry.claim(address, Evidence::tie("is the address of the untagged", gateway));
        // The gateway has to go first, so what proves the gateway must outlast the address as well.
        for earlier in inquiry.evidence(&gateway.key).to_vec() {
            if let Evidence::Tie { to, reason } = earlier {
                inquiry.claim(address, Evidence::Tie { to, reason: format!("that gateway {reason}") });
            }
        }
    }
    for namer in namers {
        // Without its gateway, nothing else would show a later run that it was borrowed.
        let is_late = namer.tag(&format!("{KUBERNETES_TAG_PREFIX}{}", inquiry.cluster())).is_some();
        if gateway.is_none() && namer.is(kind::SUBNET) && is_late {
            let why = format!("{} names it, but the kOps that made that would have tagged this too", namer.title());
            inquiry.doubt(address, why);
            continue;
        }
        inquiry.claim(address, Evidence::tie("is named by a tag of", namer));
    }
}
