//! What an installer's file provides.

use std::collections::BTreeSet;

use crate::rules::marks::TagRule;
use crate::rules::vocabulary::{Fact, Inquiry, Report};
use khost_judge::Mark;

/// One installer. Start from [`Rules::NONE`], and fill in what it has.
pub struct Rules {
    /// Its tags that name a cluster.
    pub tags: &'static [TagRule],
    /// A mark that is no such tag, given those that are.
    pub other_mark: fn(&Fact, &[Mark]) -> Option<Mark>,
    /// Names that it derives from a cluster's, and from which the cluster's cannot be read back.
    pub derived_names: fn(&str) -> Vec<String>,
    /// Whether a reader must keep a fact that has no mark, since `claim` may want it.
    pub may_claim: fn(&Fact, &Names) -> bool,
    /// One round of its ties and naming rules, given the region.
    pub claim: fn(&mut Inquiry, &str),
    /// Its order of deletion, and the traits of what it made.
    pub order: fn(&mut Report),
}

impl Rules {
    pub const NONE: Self = Self {
        tags: &[],
        other_mark: |_, _| None,
        derived_names: |_| Vec::new(),
        may_claim: |_, _| false,
        claim: |_, _| {},
        order: |_| {},
    };
}

/// The clusters that a reading is for.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub wanted: BTreeSet<String>,
    pub derived: BTreeSet<String>,
    /// The wanted ones, also with hyphens for dots.
    pub spellings: BTreeSet<String>,
    /// Every other cluster is wanted too.
    pub others: bool,
}

impl Names {
    pub fn has(&self, cluster: &str) -> bool {
        self.others || self.wanted.contains(cluster)
    }

    pub fn has_derived(&self, name: &str) -> bool {
        self.others || self.derived.contains(name)
    }

    /// Whether `name` ends in a dot and a cluster's name.
    pub fn encloses(&self, name: &str) -> bool {
        name.match_indices('.').any(|(dot, _)| self.has(&name[dot + 1..]) || self.has_derived(&name[dot + 1..]))
    }

    /// Whether a name that was asked for stands in `name` between separators.
    pub fn appears_in(&self, name: &str) -> bool {
        // Cutting a text at every pair of separators is slow, and a few names are soon ruled out.
        const FEW: usize = 8;
        if self.spellings.len() <= FEW && !self.spellings.iter().any(|wanted| name.contains(wanted)) {
            return false;
        }
        let separators =
            || name.match_indices(|it: char| it.is_ascii() && !it.is_alphanumeric()).map(|(index, _)| index);
        let mut starts = [0].into_iter().chain(separators().map(|index| index + 1));
        starts.any(|start| {
            let mut ends = separators().chain([name.len()]).filter(|&end| end > start);
            ends.any(|end| self.spellings.contains(&name[start..end]))
        })
    }
}

/// What comes before a hyphen and a key's fingerprint. Any other suffix could be part of another cluster's name.
pub fn before_fingerprint(name: &str) -> Option<&str> {
    let (stem, fingerprint) = name.rsplit_once('-')?;
    let is_byte = |part: &str| part.len() == 2 && part.bytes().all(|digit| digit.is_ascii_hexdigit());
    (matches!(fingerprint.split(':').count(), 16 | 20) && fingerprint.split(':').all(is_byte)).then_some(stem)
}
