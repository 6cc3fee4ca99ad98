//! eksctl: a stack for the cluster, and one for each thing added to it. Their members are in
//! [`stacks`](crate::rules::stacks).

use super::rules::{Rules, before_fingerprint};
use crate::rules::marks::{TagRule, unless_data};
use crate::rules::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Evidence, Form, Installer, Stance};

pub const EKSCTL: Installer = Installer("eksctl");

pub const RULES: Rules = Rules {
    tags: &[tag("alpha.eksctl.io/cluster-name"), tag("eksctl.cluster.k8s.io/v1alpha1/cluster-name")],
    may_claim: |fact, _| fact.is(kind::KEY_PAIR) && fact.name.starts_with("eksctl-"),
    claim,
    ..Rules::NONE
};

const fn tag(key: &'static str) -> TagRule {
    TagRule { form: Form::ValueOf(key), installer: Some(EKSCTL), stance: |fact, _| stance(fact) }
}

/// Another region may have a cluster of the same name, so IAM goes only with a stack of this one.
/// An OIDC provider's name tells its region.
fn stance(fact: &Fact) -> Stance {
    if fact.global && !fact.is(kind::OIDC_PROVIDER) { Stance::Hint } else { unless_data(fact, Stance::Owned) }
}

fn claim(inquiry: &mut Inquiry, _region: &str) {
    let is_eksctls = |stack: &&Fact| inquiry.own_marks(stack).any(|mark| mark.installer == Some(EKSCTL));
    let stacks: Vec<_> = inquiry.ours(kind::STACK).into_iter().filter(is_eksctls).collect();
    for stack in stacks {
        for pair in inquiry.inventory.name_starts(&format!("{}-", stack.name)) {
            if pair.is(kind::KEY_PAIR) && before_fingerprint(&pair.name) == Some(&stack.name) {
                inquiry.claim(pair, Evidence::name("<stack>-<fingerprint>"));
                inquiry.claim(pair, Evidence::tie("is named after", stack));
            }
        }
    }
    for fact in inquiry.marked().into_iter().filter(|fact| fact.global) {
        if inquiry.own_marks(fact).any(|mark| mark.installer == Some(EKSCTL)) {
            inquiry.doubt(fact, "it has eksctl's tag, but is in no stack of this region, so it may be a namesake's");
        }
    }
}

#[cfg(test)]
mod cases;
