//! What the judge answers. These types mirror the plugin interface's, field for field.

use std::fmt;

use crate::fact::{Fact, Key, Protection, Tag};

/// A program that makes clusters, by its name in a plan. A plugin defines those that only its cloud has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Installer(pub &'static str);

impl Installer {
    pub const CLUSTER_API: Self = Self("cluster-api");
    pub const GARDENER: Self = Self("gardener");
    pub const KOPS: Self = Self("kops");
    pub const OPENSHIFT: Self = Self("openshift");

    pub fn name(self) -> &'static str {
        self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The cluster's. It is held if it is protected, or if something that stays has an edge to it.
    Owned,
    /// A mark or a rule speaks against it.
    Shared,
    /// Someone else's, and reported since it holds something of the cluster's.
    Foreign,
    /// Perhaps the cluster's, without proof.
    Doubtful,
    /// The cluster's, and of a sort that the plugin cannot delete.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Tag(Tag),
    /// The naming rule that matched.
    Name(String),
    /// Another resource that the verdict rests on. It should go after this one.
    Tie {
        to: Key,
        reason: String,
    },
    Note(String),
}

impl Evidence {
    /// `tie("leads only to", balancer)` gives the reason "leads only to load-balancer api-x".
    pub fn tie<D>(how: &str, other: &Fact<D>) -> Self {
        Self::Tie { to: other.key.clone(), reason: format!("{how} {}", other.title()) }
    }

    pub fn name(rule: impl Into<String>) -> Self {
        Self::Name(rule.into())
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self::Note(text.into())
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tag(tag) => tag.fmt(out),
            Self::Name(text) | Self::Tie { reason: text, .. } | Self::Note(text) => out.write_str(text),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    pub control_plane: bool,
    pub global: bool,
    /// A controller made it from inside the cluster.
    pub leftover: bool,
    /// What it stores is not users' data.
    pub no_data: bool,
}

/// The verdict on one fact. Its edges lead to other verdicts, or to parts of it that were not listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub key: Key,
    pub claim: Claim,
    /// Never empty.
    pub evidence: Vec<Evidence>,
    pub traits: Traits,
    pub protection: Option<Protection>,
    /// The claim that the cluster's own API says it served.
    pub served: Option<String>,
    pub blocks: Vec<Key>,
    pub blocked_by: Vec<Key>,
    pub recreates: Vec<Key>,
    pub takes_along: Vec<Key>,
}

/// A reason to change nothing. Even a preview fails, and skipping a kind does not help.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    /// A setting is wrong.
    Invalid(String),
    /// The account leaves in doubt what the cluster is.
    Unsafe(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// With the control plane or machine that shows it.
    Running(String),
    Gone,
    #[default]
    Unknown,
}

/// The cluster as a whole, in a run for leftovers too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub state: State,
    /// The ids of those that it owns or runs in.
    pub networks: Vec<String>,
    /// The kinds that the state was read from. Without all of them, `Gone` is not known.
    pub told_by: Vec<&'static str>,
}

/// All that concerns one cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Judgement {
    pub installers: Vec<Installer>,
    /// Sorted by key.
    pub verdicts: Vec<Verdict>,
    pub stops: Vec<Stop>,
    pub outline: Outline,
}

impl Judgement {
    pub fn verdict(&self, key: &Key) -> Option<&Verdict> {
        self.verdicts.binary_search_by(|verdict| verdict.key.cmp(key)).ok().map(|index| &self.verdicts[index])
    }

    pub fn owned(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| verdict.claim == Claim::Owned)
    }

    pub fn owns(&self, key: &Key) -> bool {
        self.verdict(key).is_some_and(|verdict| verdict.claim == Claim::Owned)
    }
}
