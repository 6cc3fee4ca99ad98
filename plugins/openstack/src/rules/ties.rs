//! What is the cluster's by what it is attached to, whichever installer made it.

use khost_kit::judge::{Evidence, Relation};

use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, members, parts};

pub fn claim(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    for port in inquiry.ours(PORT) {
        for server in inventory.referred(port, SERVER) {
            claim_server(inquiry, server, port);
        }
    }
    for subnet in inquiry.ours(SUBNET) {
        for fact in [INTERFACE, ROUTE].into_iter().flat_map(|kind| inventory.referring(kind, &subnet.key)) {
            if fact.referred(SUBNET).all(|key| inquiry.is_ours(key)) {
                let how = if fact.is(ROUTE) { "has its next hop in" } else { "joins a router to" };
                inquiry.claim(fact, Evidence::tie(how, subnet));
            }
        }
    }
    for hop in [inquiry.ours(PORT), inquiry.ours(SERVER)].concat() {
        for route in inventory.referring(ROUTE, &hop.key) {
            inquiry.doubt(route, format!("it leads to {}, but its subnet is not the cluster's", hop.title()));
        }
    }
}

fn claim_server<'a>(inquiry: &mut Inquiry<'a>, server: &'a Fact, port: &Fact) {
    let mut ports = inquiry.inventory.referring(PORT, &server.key);
    match ports.find_map(|other| inquiry.other_mark(other)) {
        Some(mark) => inquiry.doubt(server, format!("it has a port of the cluster {} too", mark.cluster)),
        // The port outlasts the server anyway. A tie would also make it wait for every volume that the server proves.
        None => inquiry.claim(server, Evidence::note(format!("it has the cluster's {}", port.title()))),
    }
}

/// Once all is claimed. The host would bring back what lost its proof to khost, though people have since taken it over.
pub fn spare_taken_over(inquiry: &mut Inquiry) {
    let inventory = inquiry.inventory;
    let remembered = inquiry.question.remembered.iter().filter_map(|earlier| inventory.get(&earlier.key));
    for fact in remembered.filter(|fact| matches!(fact.key.kind, BALANCER | FLOATING_IP | SERVER_GROUP)) {
        let targets = fact.related(Relation::Names).filter_map(|key| inventory.get(key));
        let mut served = targets.chain(parts(inquiry, fact));
        let newcomer = served.find(|other| inquiry.is_stranger(other) && !inquiry.was_ours(&other.key));
        if let Some(newcomer) = newcomer.filter(|_| !inquiry.is_ours(&fact.key)) {
            inquiry.spare(fact, format!("it was the cluster's, but now serves the {}", newcomer.title()));
        }
    }
}

/// For a group that has an installer's name. Returns whether it is claimed.
pub fn claim_server_group<'a>(inquiry: &mut Inquiry<'a>, group: &'a Fact, has_sign: bool) -> bool {
    if let Some(other) = members(group).find(|key| !inquiry.is_ours(key)) {
        inquiry.doubt(group, format!("it is named after the cluster, but {other} is a member"));
        return false;
    }
    inquiry.claim_by_name(group, &group.name, has_sign);
    has_sign
}
