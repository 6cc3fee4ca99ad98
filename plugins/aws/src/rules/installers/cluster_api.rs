//! Cluster API's provider for AWS. It marks all that it makes, so it needs no ties or names.

use super::rules::Rules;
use crate::rules::marks::{TagRule, unless_data};
use crate::rules::vocabulary::Fact;
use khost_judge::{Form, Installer, Stance, Tag, by_value};

pub const RULES: Rules = Rules {
    tags: &[TagRule {
        form: Form::KeyAfter("sigs.k8s.io/cluster-api-provider-aws/cluster/"),
        installer: Some(Installer::CLUSTER_API),
        stance,
    }],
    ..Rules::NONE
};

/// Before 2.6 it marked even its own subnets `shared` in the Kubernetes tag.
fn stance(fact: &Fact, tag: &Tag) -> Stance {
    match by_value(tag) {
        Stance::Owned => unless_data(fact, Stance::Overriding),
        other => other,
    }
}

#[cfg(test)]
mod cases;
