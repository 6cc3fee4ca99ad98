//! What a tag, label or description says about one cluster.

use crate::verdict::Evidence;

/// A program that makes clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Installer {
    Kops,
    Eks,
    Eksctl,
    Gke,
    ClusterApi,
    OpenShift,
}

impl Installer {
    /// Its name in a plan.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kops => "kops",
            Self::Eks => "eks",
            Self::Eksctl => "eksctl",
            Self::Gke => "gke",
            Self::ClusterApi => "cluster-api",
            Self::OpenShift => "openshift",
        }
    }
}

/// What a mark says for the cluster that it names. For every other cluster, any mark is a mark against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// The cluster's, even beside a `Shared` or `Unclear` mark of the same cluster.
    Overriding,
    /// The cluster's.
    Owned,
    /// It names the cluster and proves nothing alone. A rule may still claim the resource; otherwise it is doubtful.
    Hint,
    /// Borrowed.
    Shared,
    /// A value that no installer is known to write. It keeps the resource, as `Shared` does.
    Unclear,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    /// The cluster's name as the mark spells it.
    pub cluster: String,
    pub stance: Stance,
    /// Set if only one installer writes this mark.
    pub installer: Option<Installer>,
    /// The tag, or a note that quotes the description.
    pub evidence: Evidence,
}

impl Mark {
    /// Whether it is enough to make a resource the cluster's.
    pub fn proves(&self) -> bool {
        matches!(self.stance, Stance::Overriding | Stance::Owned)
    }

    /// Whether it keeps a resource from the cluster that it names.
    pub fn disputes(&self) -> bool {
        matches!(self.stance, Stance::Shared | Stance::Unclear)
    }
}
