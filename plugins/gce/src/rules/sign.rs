//! A name is never enough alone. It needs a sign that the installer made the cluster.

use super::vocabulary::{Fact, Inquiry, kind};
use khost_judge::{Evidence, Installer, Mark, Stance, Tag};

/// Proof goes last, so the best witness is one that would go last anyway, or that nothing waits for.
const BEST_FIRST: [&str; 9] = [
    kind::NETWORK,
    kind::DNS_ZONE,
    kind::TEMPLATE,
    kind::SUBNET,
    kind::ROUTER,
    kind::DISK,
    kind::FORWARDING_RULE,
    kind::FIREWALL_RULE,
    kind::INSTANCE,
];

/// What bears a mark for the cluster from one of `installers`, and none against.
pub fn marked_by<'a>(inquiry: &Inquiry<'a>, installers: &[Installer]) -> Vec<&'a Fact> {
    let is_theirs = |mark: &Mark| mark.proves() && mark.installer.is_some_and(|it| installers.contains(&it));
    let mut marked = inquiry.marked();
    marked.retain(|fact| inquiry.own_marks(fact).any(is_theirs) && inquiry.objection(fact).is_none());
    marked
}

/// The one of `marked` that names should rest on.
pub fn witness<'a>(inquiry: &Inquiry<'a>, marked: impl IntoIterator<Item = &'a Fact>) -> Option<&'a Fact> {
    marked.into_iter().min_by_key(|fact| {
        let is_boot_disk = fact.is(kind::DISK) && inquiry.inventory.wholes(fact).next().is_some();
        let rank = BEST_FIRST.iter().position(|kind| fact.is(kind)).unwrap_or(BEST_FIRST.len());
        (is_boot_disk, rank, &fact.key)
    })
}

/// Claims a fact by a naming rule, and makes the witness outlast it.
pub fn claim_beside<'a>(inquiry: &mut Inquiry<'a>, fact: &'a Fact, rule: &str, witness: &Fact) {
    inquiry.claim(fact, Evidence::name(rule));
    if witness.key != fact.key {
        inquiry.claim(fact, Evidence::tie("the installer left its mark on", witness));
    }
}

/// The marks in labels such as `PREFIX-CLUSTER=owned`.
pub fn ownership_labels<'f>(fact: &'f Fact, prefix: &'f str, installer: Installer) -> impl Iterator<Item = Mark> + 'f {
    fact.known_tags().iter().filter_map(move |label: &Tag| {
        let stance = match label.value.as_str() {
            "owned" => Stance::Owned,
            "shared" => Stance::Shared,
            _ => Stance::Unclear,
        };
        let cluster = label.name.strip_prefix(prefix)?.into();
        Some(Mark { cluster, stance, installer: Some(installer), evidence: Evidence::Tag(label.clone()) })
    })
}
