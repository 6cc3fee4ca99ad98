//! A name is never enough alone. It needs a sign that the installer made the cluster.

use super::contrary::{Contrary, Networks};
use super::index::Index;
use super::vocabulary::{Fact, Inquiry, Level, kind, location_in};
use khost_judge::{Evidence, Installer, Mark};

/// Proof goes last, so the best witness is one that would go last anyway, or that nothing waits for.
const BEST_FIRST: [&str; 9] = [
    kind::NETWORK,
    kind::TEMPLATE,
    kind::SUBNET,
    kind::ROUTER,
    kind::SERVICE_ACCOUNT,
    kind::FIREWALL_RULE,
    kind::DISK,
    kind::FORWARDING_RULE,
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

/// Claims a fact on evidence that counts only beside the witness, which is then to outlast it.
pub fn claim_beside<'a>(inquiry: &mut Inquiry<'a>, fact: &'a Fact, evidence: Evidence, witness: Option<&Fact>) {
    inquiry.claim(fact, evidence);
    if let Some(witness) = witness.filter(|witness| witness.key != fact.key) {
        inquiry.claim(fact, Evidence::tie("the installer left its sign on", witness));
    }
}

/// A thing's kind, its level, and what follows the cluster's name in its own.
pub type FixedName = (&'static str, Level, &'static str);

/// A cluster of which something bears one installer's mark, so that its fixed names count.
pub struct Signed<'a> {
    pub index: &'a Index,
    pub cluster: &'a str,
    pub witness: &'a Fact,
}

impl<'a> Signed<'a> {
    pub fn by(index: &'a Index, inquiry: &Inquiry<'a>, marked: Vec<&'a Fact>) -> Option<Self> {
        Some(Self { index, cluster: inquiry.cluster(), witness: witness(inquiry, marked)? })
    }

    pub fn named(&self, names: &[FixedName]) -> Vec<&'a Fact> {
        let named = |&(kind, level, ending): &FixedName| {
            let found = self.index.named(kind, &format!("{}{ending}", self.cluster));
            found.filter(move |fact| fact.global == (level == Level::Global))
        };
        names.iter().flat_map(named).collect()
    }

    /// The unmanaged groups that are named `CLUSTER-ROLE-ZONE`, each for its own zone.
    pub fn groups(&self, role: &str) -> Vec<&'a Fact> {
        let prefix = format!("{}-{role}-", self.cluster);
        let is_exact = |group: &&Fact| location_in(&group.key.id) == group.name.strip_prefix(&prefix);
        let named = self.index.inventory.name_starts(&prefix);
        named.filter(|fact| fact.is(kind::INSTANCE_GROUP) && self.index.reaches(fact)).filter(is_exact).collect()
    }

    pub fn claim(&self, inquiry: &mut Inquiry<'a>, fact: &'a Fact) {
        let rule = Evidence::name(fact.name.replacen(self.cluster, "<cluster>", 1));
        claim_beside(inquiry, fact, rule, Some(self.witness));
    }

    /// Claims each, unless it serves only strangers, or is outside `networks`.
    pub fn claim_all(&self, inquiry: &mut Inquiry<'a>, named: &[&'a Fact], networks: Option<Networks<'a>>) {
        let contrary = Contrary::new(networks, named.iter().copied());
        for fact in named {
            match contrary.against(inquiry, fact) {
                Some(why) => inquiry.doubt(fact, format!("it has a name that the installer gives, but {why}")),
                None => self.claim(inquiry, fact),
            }
        }
    }
}
