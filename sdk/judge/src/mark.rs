//! What a tag, label or description says about one cluster.

use crate::fact::{Fact, Tag};
use crate::verdict::{Evidence, Installer};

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
    /// A value that no installer is known to write. No rule claims the resource, and it is doubtful.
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

/// Where a tag has the cluster's name.
#[derive(Clone, Copy)]
pub enum Form {
    /// In its key, after this prefix.
    KeyAfter(&'static str),
    /// As the value of this key.
    ValueOf(&'static str),
}

/// A tag that names a cluster.
pub struct TagRule<D> {
    pub form: Form,
    /// Set if only one installer writes it.
    pub installer: Option<Installer>,
    pub stance: fn(&Fact<D>, &Tag) -> Stance,
}

impl<D> TagRule<D> {
    /// `kubernetes.io/cluster/C`, with the value `owned` or `shared`.
    pub const KUBERNETES: Self =
        Self { form: Form::KeyAfter("kubernetes.io/cluster/"), installer: None, stance: |_, tag| by_value(tag) };

    /// A tag that gives a resource to the cluster whose name is its value.
    pub const fn naming(key: &'static str, installer: Option<Installer>) -> Self {
        Self { form: Form::ValueOf(key), installer, stance: |_, _| Stance::Owned }
    }

    pub fn read(&self, fact: &Fact<D>, tag: &Tag) -> Option<Mark> {
        let cluster = match self.form {
            Form::KeyAfter(prefix) => tag.name.strip_prefix(prefix)?,
            Form::ValueOf(key) => (tag.name == key).then_some(tag.value.as_str())?,
        };
        (!cluster.is_empty()).then(|| Mark {
            cluster: cluster.into(),
            stance: (self.stance)(fact, tag),
            installer: self.installer,
            evidence: Evidence::Tag(tag.clone()),
        })
    }
}

/// Letter case counts: no installer writes `Owned`, and kOps keeps what has it.
pub fn by_value(tag: &Tag) -> Stance {
    match tag.value.as_str() {
        "owned" => Stance::Owned,
        "shared" => Stance::Shared,
        _ => Stance::Unclear,
    }
}
