//! The marked things beside which a name counts. Deleting them changes the evidence, so they order the plan.

use super::installers::controllers::is_claims;
use super::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Evidence, Life, Mark};

/// The best to wait for a named thing come first: they go late anyway, and hold little if the user keeps that thing.
const BY_PATIENCE: [&str; 6] =
    [kind::DHCP_OPTIONS, kind::VOLUME, kind::LAUNCH_CONFIG, kind::SECURITY_GROUP, kind::SUBNET, kind::VPC];

/// What has a mark and goes in this region. A claim's volume is none, since it may stay for good.
pub fn all<'a>(inquiry: &Inquiry<'a>) -> Vec<&'a Fact> {
    let goes = |fact: &&Fact| {
        let is_there = fact.life == Life::Live && !fact.implicit && !fact.global && !fact.is(kind::UNSUPPORTED);
        is_there && !is_claims(fact) && inquiry.is_ours(&fact.key) && inquiry.own_marks(fact).any(Mark::proves)
    };
    inquiry.marked().into_iter().filter(goes).collect()
}

/// The one of these that should go last.
pub fn last<'a>(inquiry: &Inquiry<'a>, witnesses: impl IntoIterator<Item = &'a Fact>) -> Option<&'a Fact> {
    witnesses.into_iter().min_by_key(|fact| {
        let is_part = inquiry.inventory.wholes(fact).next().is_some();
        (is_part, BY_PATIENCE.iter().position(|kind| fact.is(kind)).unwrap_or(BY_PATIENCE.len()))
    })
}

/// Claims it by a naming rule, so that it goes before the witness. With none it is doubtful.
pub fn claim_by_name<'a>(inquiry: &mut Inquiry<'a>, fact: &'a Fact, rule: &str, witness: Option<&Fact>) {
    inquiry.claim_by_name(fact, rule, witness.is_some());
    if let Some(witness) = witness {
        inquiry.claim(fact, Evidence::tie("the cluster also has", witness));
    }
}
