//! One name may own two VPCs. The `vpc` setting says which is meant.

use super::vocabulary::{Fact, Inquiry, Inventory, kind};
use khost_judge::{Key, Relation, Stop};

/// How many references away a thing's VPC may be: a boot volume's is its instance's.
const FARTHEST: usize = 3;

/// The VPC that a thing is in or belongs with.
fn vpc_of<'a>(inventory: &'a Inventory, fact: &'a Fact, steps: usize) -> Option<&'a str> {
    if fact.network.is_some() || fact.global || steps == 0 {
        return fact.network.as_deref();
    }
    let mut guides: Vec<_> = inventory.wholes(fact).collect();
    match fact.key.kind {
        kind::SCALING_GROUP | kind::NODE_GROUP | kind::FARGATE_PROFILE => {
            guides.extend(inventory.referred(fact, kind::SUBNET));
        }
        kind::GROUP_RULE => guides.extend(inventory.referred(fact, kind::SECURITY_GROUP)),
        kind::ELASTIC_IP | kind::DHCP_OPTIONS | kind::INTERNET_GATEWAY => {
            guides.extend(inventory.referrers(&fact.key).map(|(_, referrer)| referrer));
            guides.extend(fact.related(Relation::UsedBy).filter_map(|key| inventory.get(key)));
        }
        _ => {}
    }
    guides.into_iter().find_map(|guide| vpc_of(inventory, guide, steps - 1))
}

/// Why the run cannot go on with this choice, or with none.
pub fn check(inquiry: &Inquiry, chosen: Option<&str>) -> Option<Stop> {
    let cluster = inquiry.cluster();
    let owned: Vec<_> = inquiry.ours(kind::VPC).iter().map(|vpc| vpc.key.id.as_str()).collect();
    let Some(chosen) = chosen else {
        let why = format!("several VPCs are tagged as owned by {cluster}: {}", owned.join(", "));
        return (owned.len() > 1).then(|| Stop::Unsafe(format!("{why}; choose one with --set vpc=ID")));
    };
    if !chosen.starts_with("vpc-") {
        return Some(Stop::Invalid(format!("the setting `vpc` must be an id such as vpc-0abc, not `{chosen}`")));
    }
    if inquiry.was_ours(&Key::new(kind::VPC, chosen)) {
        return None;
    }
    let mut used: Vec<_> = inquiry.all_ours().into_iter().filter_map(|fact| fact.network.as_deref()).collect();
    used.sort_unstable();
    used.dedup();
    let fault = if inquiry.inventory.find(kind::VPC, chosen).is_none() {
        "which is not in this region".to_owned()
    } else if !used.is_empty() && !used.contains(&chosen) && inquiry.question.remembered.is_empty() {
        format!("where {cluster} has nothing")
    } else {
        return None;
    };
    let advice = if used.is_empty() { "leave it out".into() } else { format!("choose from {}", used.join(", ")) };
    Some(Stop::Invalid(format!("the setting `vpc` is {chosen}, {fault}; {advice}")))
}

/// What the choice leaves out or in doubt, with the reason.
pub fn left_out<'a>(inquiry: &Inquiry<'a>, chosen: &str) -> Vec<(&'a Fact, String)> {
    let rival = inquiry.ours(kind::VPC).into_iter().find(|vpc| vpc.key.id != chosen);
    let why = |fact| match vpc_of(inquiry.inventory, fact, FARTHEST) {
        Some(vpc) => (vpc != chosen).then(|| format!("it belongs with {vpc}, and {chosen} was chosen")),
        None => rival.map(|rival| format!("it is in no VPC, so it may belong with {}", rival.key.id)),
    };
    inquiry.all_ours().into_iter().filter_map(|fact| Some((fact, why(fact)?))).collect()
}
