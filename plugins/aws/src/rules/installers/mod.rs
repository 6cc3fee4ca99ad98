//! The installers. To add one, write its file and name it in [`ALL`].

pub mod cdk;
pub mod cluster_api;
pub mod controllers;
pub mod eks;
pub mod eksctl;
pub mod external_dns;
pub mod gardener;
pub mod hypershift;
pub mod kops;
pub mod openshift;
pub mod rancher;
mod rules;

pub use rules::{Names, Rules};

use super::marks::TagRule;
use super::vocabulary::{Fact, kind};
use khost_judge::{Mark, Relation, Stance};

pub const ALL: [&Rules; 11] = [
    &kops::RULES,
    &eks::RULES,
    &eksctl::RULES,
    &cluster_api::RULES,
    &openshift::RULES,
    &hypershift::RULES,
    &gardener::RULES,
    &rancher::RULES,
    &cdk::RULES,
    &controllers::RULES,
    &external_dns::RULES,
];

/// These go by what they refer to, or never, whatever tags they have.
const UNMARKABLE: [&str; 4] = [kind::GROUP_RULE, kind::PEERING, kind::TRANSIT_ATTACHMENT, kind::VPN_GATEWAY];

pub fn tag_rules() -> impl Iterator<Item = &'static TagRule> {
    [&TagRule::KUBERNETES].into_iter().chain(ALL.iter().flat_map(|rules| rules.tags))
}

/// A fact's marks, for whichever clusters.
pub fn marks_of(fact: &Fact) -> Vec<Mark> {
    if UNMARKABLE.contains(&fact.key.kind) {
        return Vec::new();
    }
    let tags = fact.known_tags().iter();
    let mut marks: Vec<_> = tags.flat_map(|tag| tag_rules().filter_map(|rule| rule.read(fact, tag))).collect();
    for rules in ALL {
        marks.extend((rules.other_mark)(fact, &marks));
    }
    // A nested stack goes only with its parent.
    if fact.is(kind::STACK) && fact.related(Relation::PartOf).next().is_some() { as_hints(marks) } else { marks }
}

pub fn as_hints(mut marks: Vec<Mark>) -> Vec<Mark> {
    marks.iter_mut().filter(|mark| mark.proves()).for_each(|mark| mark.stance = Stance::Hint);
    marks
}
