//! Whether a cluster runs.

use super::installers::controllers::is_karpenters;
use super::installers::eks::EKS;
use super::installers::eksctl::EKSCTL;
use super::installers::hypershift::HYPERSHIFT;
use super::installers::kops::has_own_tag;
use super::vocabulary::{Detail, Fact, Inquiry, Report, kind};
use khost_judge::{Installer, Life, State};

/// A scaling group counts even if it is empty: that is how a cluster is paused.
pub const MACHINES: [&str; 3] = [kind::EKS_CLUSTER, kind::INSTANCE, kind::SCALING_GROUP];

/// Nodes that outlived EKS's control plane run nothing. Under other installers any machine may be, or have, one.
/// Returns the state for the case that nothing of the cluster's own runs.
pub fn tell(report: &mut Report) -> State {
    let installers = report.inquiry.installers();
    let has = |these: [Installer; 2]| these.iter().any(|installer| installers.contains(installer));
    let (is_eks, is_hosted) = (has([EKS, EKSCTL]), has([Installer::GARDENER, HYPERSHIFT]));
    let counts =
        |fact: &Fact| fact.is(kind::EKS_CLUSTER) || is_hosted || !is_karpenters(fact) && (!is_eks || has_own_tag(fact));
    report.runs(&MACHINES, counts);
    // The cloud controller is content with `shared` on a node.
    let is_machine = |fact: &&Fact| MACHINES.contains(&fact.key.kind) && fact.life == Life::Live && counts(fact);
    let machine = report.inquiry.marked().into_iter().find(is_machine);
    machine.map_or_else(|| by_traffic(report.inquiry), |machine| State::Running(machine.title()))
}

/// A controller can be given another name than its cluster's. Then no machine has the name, and only the health of
/// these groups' targets shows that the cluster runs.
pub fn telling_groups<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let mut groups = inquiry.ours(kind::TARGET_GROUP);
    groups.retain(|group| group.referred(kind::BALANCER).next().is_some());
    let has_machine = || inquiry.marked().iter().any(|fact| MACHINES.contains(&fact.key.kind));
    if groups.is_empty() || has_machine() { Vec::new() } else { groups }
}

fn by_traffic(inquiry: &Inquiry) -> State {
    let groups = telling_groups(inquiry);
    let with = |has_healthy_target| groups.iter().find(|it| it.detail == Detail::TargetGroup { has_healthy_target });
    match (with(Some(true)), with(None)) {
        (Some(group), _) => State::Running(format!("{} has a healthy target", group.title())),
        (None, Some(_)) => State::Unknown,
        (None, None) => State::Gone,
    }
}
