//! Adding to an item what a listing finds out beyond its tags.

use khost_aws_client::DateTime;
use khost_sdk::{Claim, Evidence, Item, Key};

use crate::kind::stamp;

pub trait Finding: Sized {
    /// Whether no cluster's tag is on it and nothing has claimed it yet.
    fn is_unclaimed(&self) -> bool;
    /// Makes an unclaimed item the cluster's by a naming rule.
    fn named(self, rule: impl Into<String>) -> Self;
    /// Makes an unclaimed item the cluster's, if any of the cluster's items refers to it.
    fn reached_from(self, referrers: impl IntoIterator<Item = Key>) -> Self;
    /// Keeps it whatever else was found.
    fn kept(self, why: impl Into<String>) -> Self;
    /// Notes the VPC that it belongs with. This is all that an item's state holds.
    fn within(self, vpc: Option<&str>) -> Self;
    fn vpc(&self) -> Option<String>;
    fn made(self, time: Option<&DateTime>) -> Self;
    /// As `made`, for a resource whose name can be used again.
    fn incarnated(self, time: Option<&DateTime>) -> Self;
}

fn claimed(item: Item, evidence: Vec<Evidence>) -> Item {
    if item.is_unclaimed() && !evidence.is_empty() { Item { claim: Claim::Owned, evidence, ..item } } else { item }
}

impl Finding for Item {
    fn is_unclaimed(&self) -> bool {
        self.claim == Claim::Foreign
    }

    fn named(self, rule: impl Into<String>) -> Self {
        claimed(self, vec![Evidence::Name(rule.into())])
    }

    fn reached_from(self, referrers: impl IntoIterator<Item = Key>) -> Self {
        let mut evidence = Vec::new();
        for via in referrers.into_iter().map(Evidence::Via) {
            if !evidence.contains(&via) {
                evidence.push(via);
            }
        }
        claimed(self, evidence)
    }

    fn kept(self, why: impl Into<String>) -> Self {
        Self { claim: Claim::Shared, evidence: vec![Evidence::Note(why.into())], ..self }
    }

    fn within(self, vpc: Option<&str>) -> Self {
        self.with_state(&vpc)
    }

    fn vpc(&self) -> Option<String> {
        self.state().ok()?
    }

    fn made(self, time: Option<&DateTime>) -> Self {
        Self { created: time.and_then(|time| time.secs().try_into().ok()), ..self }
    }

    fn incarnated(self, time: Option<&DateTime>) -> Self {
        Self { incarnation: stamp(time), ..self.made(time) }
    }
}
