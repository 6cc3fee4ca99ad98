//! Whose a thing is in Spot.

#[cfg(test)]
mod cases;

use khost_kit::judge::{Report, Stop};
use khost_kit::prelude::*;

pub const GROUP: &str = "instancegroup";
/// It `Uses` its Ocean.
pub const LAUNCH_SPEC: &str = "launchspec";

#[derive(Clone, Default)]
pub struct Detail {
    /// For a group in another region: "us-east-1, not eu-west-1".
    pub elsewhere: Option<String>,
}

pub const ALL: &[Rules<Detail>] = &[
    Rules {
        tags: &[TagRule::KUBERNETES, TagRule::naming("KubernetesCluster", None)],
        claim: leave_other_regions,
        machines: &[GROUP],
        ..Rules::NONE
    },
    Rules { claim: claim_by_kops_names, ..Rules::NONE },
    Rules { claim: claim_launch_specs, order: keep_launch_specs, ..Rules::NONE },
];

fn leave_other_regions(inquiry: &mut Inquiry<Detail>) {
    let question = inquiry.question;
    let is_misplaced = question.by_name && question.remembered.is_empty() && inquiry.all_ours().is_empty();
    for group in inquiry.marked() {
        let Some(place) = &group.detail.elsewhere else { continue };
        inquiry.spare(group, format!("it is in {place}"));
        if is_misplaced && inquiry.dispute(group).is_none() {
            inquiry.stop(Stop::Invalid(format!("{} is in {place}; check --region", inquiry.cluster())));
        }
    }
}

/// kOps names groups `<group>.C` or `<group>.masters.C`, and `<group>` has no dot. People choose names like the first
/// too, such as `billing.prod`. So that needs a C like kOps', with a dot, and a group that is surely the cluster's.
fn claim_by_kops_names(inquiry: &mut Inquiry<Detail>) {
    let (inventory, cluster) = (inquiry.inventory, inquiry.cluster());
    let of_masters = format!("masters.{cluster}");
    let is_named = |group: &Fact<Detail>, end: &str| group.name.split_once('.').is_some_and(|(_, rest)| rest == end);
    let is_sure = |group: &&Fact<Detail>| !inventory.marks(group).is_empty() || is_named(group, &of_masters);
    let proof = inquiry.ours(GROUP).into_iter().find(is_sure).filter(|_| cluster.contains('.'));
    let is_near = |fact: &&Fact<Detail>| fact.is(GROUP) && fact.detail.elsewhere.is_none();
    for group in inventory.name_ends(&format!(".{cluster}")).filter(is_near) {
        if inquiry.other_mark(group).is_some() && is_named(group, cluster) {
            inquiry.mention(group, "it is named after the cluster");
        } else if is_named(group, &of_masters) {
            let is_unambiguous = inventory.marked(&of_masters).next().is_none();
            inquiry.claim_by_name(group, "<group>.masters.<cluster>", is_unambiguous || proof.is_some());
        } else if is_named(group, cluster) {
            inquiry.claim_by_name(group, "<group>.<cluster>", proof.is_some());
            proof.into_iter().for_each(|proof| inquiry.claim(group, Evidence::tie("the cluster also has", proof)));
        }
    }
}

fn claim_launch_specs(inquiry: &mut Inquiry<Detail>) {
    for ocean in [inquiry.ours(GROUP), inquiry.doubtful()].concat() {
        for spec in inquiry.inventory.referring(LAUNCH_SPEC, &ocean.key) {
            if inquiry.is_ours(&ocean.key) {
                inquiry.claim(spec, Evidence::tie("belongs to", ocean));
            } else {
                inquiry.doubt(spec, format!("it belongs to {}, which is doubtful", ocean.title()));
            }
        }
    }
}

/// An Ocean that the user keeps would stop working without them.
fn keep_launch_specs(report: &mut Report<Detail>) {
    let inquiry = report.inquiry;
    for spec in inquiry.ours(LAUNCH_SPEC) {
        inquiry.inventory.referred(spec, GROUP).for_each(|ocean| report.serves(spec, ocean));
    }
}
