//! Rancher's EKS operator. Its tags say too little alone, so each counts only beside the exact name.

use super::rules::Rules;
use crate::rules::vocabulary::{Fact, kind};
use khost_judge::{Evidence, Installer, Mark, Stance, Tag};

pub const RULES: Rules = Rules { other_mark, ..Rules::NONE };

const STACK_TAG: &str = "displayName";
const STACK_SUFFIXES: [&str; 3] = ["-eks-vpc", "-eks-service-role", "-node-instance-role"];
const TEMPLATE_TAG: &str = "rancher-managed-template";
const TEMPLATE_PREFIX: &str = "rancher-managed-lt-";

fn other_mark(fact: &Fact, _: &[Mark]) -> Option<Mark> {
    let (key, cluster) = match fact.key.kind {
        kind::STACK => {
            let cluster = fact.tag(STACK_TAG)?;
            (STACK_TAG, STACK_SUFFIXES.contains(&fact.name.strip_prefix(cluster)?).then_some(cluster)?)
        }
        kind::LAUNCH_CONFIG => (TEMPLATE_TAG, fact.name.strip_prefix(TEMPLATE_PREFIX)?),
        _ => return None,
    };
    let evidence = Evidence::Tag(Tag::new(key, fact.tag(key)?));
    let installer = Some(Installer("rancher"));
    (!cluster.is_empty()).then(|| Mark { cluster: cluster.into(), stance: Stance::Owned, installer, evidence })
}

#[cfg(test)]
mod cases;
