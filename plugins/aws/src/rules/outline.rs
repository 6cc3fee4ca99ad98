//! Whether a cluster runs.

use super::installers::controllers::is_karpenters;
use super::installers::eks::EKS;
use super::installers::eksctl::EKSCTL;
use super::installers::hypershift::HYPERSHIFT;
use super::installers::kops::has_own_tag;
use super::vocabulary::{Fact, Report, kind};
use khost_judge::{Installer, Life};

/// A scaling group counts even if it is empty: that is how a cluster is paused.
pub const MACHINES: [&str; 3] = [kind::EKS_CLUSTER, kind::INSTANCE, kind::SCALING_GROUP];

/// Nodes that outlived EKS's control plane run nothing. Under other installers any machine may be, or have, one.
/// Returns one that has a tag of the cluster, whether or not it is to go.
pub fn tell(report: &mut Report) -> Option<String> {
    let installers = report.inquiry.installers();
    let has = |these: [Installer; 2]| these.iter().any(|installer| installers.contains(installer));
    let (is_eks, is_hosted) = (has([EKS, EKSCTL]), has([Installer::GARDENER, HYPERSHIFT]));
    let counts =
        |fact: &Fact| fact.is(kind::EKS_CLUSTER) || is_hosted || !is_karpenters(fact) && (!is_eks || has_own_tag(fact));
    report.runs(&MACHINES, counts);
    // The cloud controller is content with `shared` on a node.
    let is_machine = |fact: &&Fact| MACHINES.contains(&fact.key.kind) && fact.life == Life::Live && counts(fact);
    report.inquiry.marked().into_iter().find(is_machine).map(Fact::title)
}
