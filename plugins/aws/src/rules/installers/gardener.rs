//! Gardener, whose clusters are named `shoot--PROJECT--NAME`. Their control planes run elsewhere.

use super::rules::{Names, Rules};
use crate::rules::marks::KUBERNETES_TAG_PREFIX;
use crate::rules::vocabulary::{Fact, Inquiry, kind};
use crate::rules::witnesses;
use khost_judge::{Evidence, Installer, Mark, Stance};

pub const RULES: Rules = Rules { other_mark, may_claim, claim, ..Rules::NONE };

const NODES_SUFFIX: &str = "-nodes";

fn is_shoot(cluster: &str) -> bool {
    cluster.strip_prefix("shoot--").is_some_and(|rest| rest.contains("--"))
}

/// It gives the Kubernetes tag the value `1`, and names all that it makes after the cluster.
fn other_mark(fact: &Fact, _: &[Mark]) -> Option<Mark> {
    fact.known_tags().iter().filter(|tag| tag.value == "1").find_map(|tag| {
        let cluster = tag.name.strip_prefix(KUBERNETES_TAG_PREFIX).filter(|cluster| is_shoot(cluster))?;
        let rest = fact.tag("Name").unwrap_or(&fact.name).strip_prefix(cluster)?;
        (rest.is_empty() || rest.starts_with('-')).then(|| Mark {
            cluster: cluster.into(),
            stance: Stance::Overriding,
            installer: Some(Installer::GARDENER),
            evidence: Evidence::Tag(tag.clone()),
        })
    })
}

fn is_iam(fact: &Fact) -> bool {
    fact.is(kind::ROLE) || fact.is(kind::PROFILE)
}

fn may_claim(fact: &Fact, names: &Names) -> bool {
    is_iam(fact) && fact.name.strip_suffix(NODES_SUFFIX).is_some_and(|cluster| is_shoot(cluster) && names.has(cluster))
}

fn claim(inquiry: &mut Inquiry, _region: &str) {
    if !is_shoot(inquiry.cluster()) {
        return;
    }
    if inquiry.has_mark() {
        inquiry.found(Installer::GARDENER);
    }
    // No one else would choose this name, so even a claim's volume will do.
    let marked = inquiry.marked().into_iter().find(|fact| inquiry.is_ours(&fact.key));
    let witness = witnesses::last(inquiry, witnesses::all(inquiry)).or(marked);
    for fact in inquiry.inventory.named(&format!("{}{NODES_SUFFIX}", inquiry.cluster())).filter(|fact| is_iam(fact)) {
        witnesses::claim_by_name(inquiry, fact, "<cluster>-nodes", witness);
    }
}

#[cfg(test)]
mod cases;
