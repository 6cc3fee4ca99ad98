//! CDK. Its stack has no tags, and lists the cluster as a custom member, even once that has been deleted.
//!
//! A reader gives that listing as an `implicit` member, named after the cluster, that `Names` the outermost stack.

use super::rules::Rules;
use crate::rules::vocabulary::{Detail, Fact, Inquiry, kind};
use khost_judge::{Evidence, Installer, Mark, Stance};

pub const RULES: Rules = Rules { other_mark, claim, ..Rules::NONE };

pub const CLUSTER_TYPE: &str = "Custom::AWSCDK-EKS-Cluster";

fn is_listing(fact: &Fact) -> bool {
    fact.implicit && matches!(&fact.detail, Detail::Member { sort } if sort == CLUSTER_TYPE)
}

fn evidence(cluster: &str) -> Evidence {
    Evidence::note(format!("it lists the cluster {cluster} as a member of the type {CLUSTER_TYPE}"))
}

fn other_mark(fact: &Fact, _: &[Mark]) -> Option<Mark> {
    is_listing(fact).then(|| Mark {
        cluster: fact.name.clone(),
        stance: Stance::Owned,
        installer: Some(Installer("cdk")),
        evidence: evidence(&fact.name),
    })
}

/// The stacks that list the cluster.
pub fn stacks<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let listings = inquiry.inventory.named(inquiry.cluster()).filter(|fact| is_listing(fact));
    listings.flat_map(|listing| inquiry.inventory.referred(listing, kind::STACK)).collect()
}

fn claim(inquiry: &mut Inquiry, _region: &str) {
    let cluster = inquiry.cluster();
    for stack in stacks(inquiry) {
        let mut listings = inquiry.inventory.referring(kind::STACK_MEMBER, &stack.key).filter(|fact| is_listing(fact));
        if let Some(other) = listings.find(|listing| listing.name != cluster) {
            inquiry.doubt(stack, format!("{}, but also the cluster {}", evidence(cluster), other.name));
        } else if matches!(stack.detail, Detail::Stack { is_condemned: true, .. }) {
            inquiry.claim(stack, Evidence::note(format!("{}, and its deletion has been asked for", evidence(cluster))));
        } else {
            inquiry.doubt(stack, format!("{}, but people may keep more in it. Run cdk destroy", evidence(cluster)));
        }
    }
}

#[cfg(test)]
mod cases;
