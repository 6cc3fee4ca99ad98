//! What waits for what, where no single record shows it. OpenStack refuses little, so these edges are all that
//! protects what stays.

use khost_kit::judge::{Evidence, Judgement, Life, Mark, Relation};

use super::controllers::name_of;
use super::vocabulary::kind::*;
use super::vocabulary::{Fact, Inquiry, KEEP_TAGS, Report, parts};
use super::{cluster_api, kops};

/// What can best afford to go last, of the things that may bear a mark.
const LAST: [&str; 8] = [NETWORK, SECURITY_GROUP, SUBNET, VOLUME, IMAGE, ROUTER, PORT, SERVER];

pub struct Order<'i, 'a> {
    pub inquiry: &'i Inquiry<'a>,
    /// The kinds that the user leaves alone.
    pub skipped: &'i [String],
}

impl<'a> Order<'_, 'a> {
    pub fn apply(&self, report: &mut Report<'_, 'a>) {
        let ours = |kind| self.inquiry.ours(kind).into_iter();
        ours(SUBNET).for_each(|subnet| self.subnet(report, subnet));
        ours(FLOATING_IP).for_each(|address| self.address(report, address));
        ours(BALANCER).for_each(|balancer| self.balancer(report, balancer));
        ours(POOL).for_each(|pool| self.pool(report, pool));
        ours(VOLUME).for_each(|volume| self.volume(report, volume));
    }

    fn is_kept(&self, fact: &Fact) -> bool {
        let keeps = |name: &str| KEEP_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name));
        self.skipped.iter().any(|kind| fact.is(kind)) || fact.known_tags().iter().any(|tag| keeps(&tag.name))
    }

    /// Whether it will stay, as far as the project itself shows. The host decides; this only chooses edges.
    fn stays(&self, fact: &'a Fact) -> bool {
        let inventory = self.inquiry.inventory;
        if !self.inquiry.is_ours(&fact.key) {
            return fact.life == Life::Live;
        }
        let holders = match fact.key.kind {
            BALANCER => parts(self.inquiry, fact),
            INTERFACE => inventory.referred(fact, SUBNET).collect(),
            _ => self.users(fact),
        };
        fact.protection.is_some() || self.is_kept(fact) || holders.into_iter().any(|holder| self.stays(holder))
    }

    /// Without the interfaces and routes that only serve it.
    fn users(&self, fact: &'a Fact) -> Vec<&'a Fact> {
        let serves = |user: &Fact| self.is_routing(user) && !fact.is(ROUTER);
        self.inquiry.inventory.users(fact).filter(|user| !user.implicit && !serves(user)).collect()
    }

    fn is_routing(&self, fact: &Fact) -> bool {
        (fact.is(INTERFACE) || fact.is(ROUTE)) && self.inquiry.is_ours(&fact.key)
    }

    /// A subnet that stays keeps its interfaces and routes, and so its routers.
    fn subnet(&self, report: &mut Report<'_, 'a>, subnet: &'a Fact) {
        let users = self.users(subnet);
        // One is enough to hold a route, and there may be a route for each user.
        let staying = users.iter().find(|user| self.stays(user));
        for routing in self.inquiry.inventory.users(subnet).filter(|fact| self.is_routing(fact)) {
            report.serves(routing, subnet);
            let needy = if routing.is(INTERFACE) { &users[..] } else { staying.map_or(&[][..], std::slice::from_ref) };
            needy.iter().for_each(|user| report.link(user, Relation::Uses, routing));
        }
    }

    /// Whatever stays keeps its address. An address that is kept holds nothing, unless its target is its proof.
    fn address(&self, report: &mut Report<'_, 'a>, address: &'a Fact) {
        let is_tied = self.inquiry.evidence(&address.key).iter().any(|it| matches!(it, Evidence::Tie { .. }));
        for target in address.related(Relation::Names).filter_map(|key| self.inquiry.inventory.get(key)) {
            if is_tied && !self.stays(target) && !self.is_kept(address) {
                report.link(address, Relation::Uses, target);
                report.serves(address, target);
            } else {
                report.needs(target, address);
            }
        }
    }

    fn balancer(&self, report: &mut Report<'_, 'a>, balancer: &'a Fact) {
        let parts = parts(self.inquiry, balancer);
        let is_shared = parts.iter().any(|part| self.inquiry.is_stranger(part));
        for part in parts {
            // A balancer that a stranger holds still loses the cluster's own listeners.
            if is_shared {
                report.link(part, Relation::Uses, balancer);
            } else {
                report.link(balancer, Relation::Contains, part);
            }
        }
    }

    fn pool(&self, report: &mut Report<'_, 'a>, pool: &'a Fact) {
        for listener in self.inquiry.inventory.referring(LISTENER, &pool.key) {
            if !self.inquiry.is_ours(&listener.key) || self.is_kept(listener) {
                report.link(listener, Relation::Uses, pool);
            } else {
                report.link(pool, Relation::Uses, listener);
                report.serves(pool, listener);
            }
        }
    }

    fn volume(&self, report: &mut Report<'_, 'a>, volume: &'a Fact) {
        let inventory = self.inquiry.inventory;
        let ends_with_server = inventory.wholes(volume).next().is_some();
        if name_of(volume).is_none()
            && (ends_with_server || kops::is_etcds(volume) || cluster_api::root_of(volume).is_some())
        {
            report.no_data(volume);
        }
        // Cinder keeps a volume that has a snapshot, even from Nova. So the server can go.
        if inventory.referring(SNAPSHOT, &volume.key).any(|snapshot| self.inquiry.is_stranger(snapshot)) {
            inventory.wholes(volume).for_each(|server| report.unlink(server, Relation::Contains, volume));
        }
    }

    /// A name counts only while something bears a mark, so one such thing outlasts all that goes by name.
    /// A tie holds its other end, so what stays anyway gets none.
    pub fn settle_proofs(&self, judgement: &mut Judgement) {
        let inquiry = self.inquiry;
        let is_marked =
            |fact: &&Fact| inquiry.own_marks(fact).any(Mark::proves) || name_of(fact) == Some(inquiry.cluster());
        let last = LAST.into_iter().find_map(|kind| inquiry.ours(kind).into_iter().find(is_marked));
        for verdict in judgement.verdicts.iter_mut().filter(|verdict| inquiry.is_ours(&verdict.key)) {
            let Some(fact) = inquiry.inventory.get(&verdict.key) else { continue };
            let is_only_named = verdict.evidence.iter().all(|evidence| matches!(evidence, Evidence::Name(_)));
            if self.is_kept(fact) {
                let ties = verdict.evidence.iter_mut().filter(|evidence| matches!(evidence, Evidence::Tie { .. }));
                ties.for_each(|tie| *tie = Evidence::note(tie.to_string()));
            } else if is_only_named && !self.stays(fact) {
                verdict.evidence.extend(last.map(|last| Evidence::tie("the cluster is known by", last)));
            }
        }
    }
}
