//! What else to read, given what is known so far. A reader follows leads until there are no new ones.

use std::collections::BTreeSet;

use super::installers::{cdk, external_dns, openshift};
use super::service_interfaces::control_plane_of;
use super::vocabulary::{Fact, Inquiry, Inventory, kind};
use super::{outline, region, retained, stacks};
use khost_judge::dns::{addresses_in_question, described_names, names_within, note_names, records};
use khost_judge::record::ip_behind;
use khost_judge::{Key, Life, Relation, Tags};

/// The kinds of ours that have a read of their own, which the vocabulary calls "details".
const DETAILED: [&str; 7] =
    [kind::STACK, kind::INSTANCE, kind::BALANCER, kind::EKS_CLUSTER, kind::RECORD, kind::ZONE, kind::FILE_SYSTEM];
/// The kinds that something unmarked in their VPC can hold.
const HOLDABLE: [&str; 4] = [kind::VPC, kind::SUBNET, kind::SECURITY_GROUP, kind::INTERNET_GATEWAY];

/// What to look for in the other regions, once nothing else is left to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Abroad {
    /// Clusters that have nothing in this region.
    pub absent: BTreeSet<String>,
    /// Clusters that have IAM or DNS to delete.
    pub global: BTreeSet<String>,
    /// Regions that a sign points to, where a paused cluster may have only its scaling groups.
    pub suspects: BTreeSet<String>,
}

/// Each set has all that is needed, whether or not it has been read already.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Leads {
    /// VPCs in which to list instances, interfaces, security groups, ACLs, endpoints and attachments.
    pub networks: BTreeSet<String>,
    /// Resources to fetch by id. Some may not exist.
    pub missing: BTreeSet<Key>,
    /// Resources whose unread tags are needed.
    pub tags: BTreeSet<Key>,
    /// Resources whose details are needed.
    pub details: BTreeSet<Key>,
    /// Profiles, for which to list the instances that run with them.
    pub profiles: BTreeSet<String>,
    /// IP addresses, for which to list the interfaces that have them.
    pub addresses: BTreeSet<String>,
    /// The zone and name of records to fetch.
    pub records: BTreeSet<(String, String)>,
    /// More of those, which count only once all of `records` have been fetched.
    pub guessed_records: BTreeSet<(String, String)>,
    /// The ids of stacks that a member's tags name, and that are gone.
    pub deleted_stacks: BTreeSet<String>,
    /// Clusters that a stack of CDK may list.
    pub listed_clusters: BTreeSet<String>,
    pub abroad: Abroad,
    /// What is ours or may become so, and what that needs to be judged.
    near: BTreeSet<Key>,
    /// VPCs in which details may yet show an unmarked security group to be ours, after the VPC has been listed.
    unsettled: BTreeSet<String>,
}

impl Leads {
    /// Whether to keep a fact that following these leads has brought up.
    pub fn matters(&self, fact: &Fact) -> bool {
        let is_wanted_record = |record: &khost_judge::Record| {
            let place = (record.zone.clone(), record.name.clone());
            self.records.contains(&place) || self.guessed_records.contains(&place)
        };
        let vpc = fact.network.as_ref().map(|id| Key::new(kind::VPC, id));
        let may_hold_a_group = match fact.key.kind {
            kind::SECURITY_GROUP => fact.referred(kind::SECURITY_GROUP).next().is_some(),
            kind::INTERFACE => fact.related(Relation::PartOf).next().is_none(),
            _ => false,
        };
        self.near.contains(&fact.key)
            || may_hold_a_group && fact.network.as_ref().is_some_and(|id| self.unsettled.contains(id))
            || self.missing.contains(&fact.key)
            || fact.references.iter().map(|reference| &reference.to).chain(&vpc).any(|key| self.near.contains(key))
            || fact.addresses.iter().any(|address| self.addresses.contains(address))
            || fact.record.as_deref().is_some_and(is_wanted_record)
    }

    /// Adds one cluster's. `launch_configs` are the unmarked ones that are named after it.
    pub(super) fn follow(&mut self, inquiry: &Inquiry, launch_configs: &[Key], here: &str) {
        let inventory = inquiry.inventory;
        let namesakes = inventory.named(inquiry.cluster()).filter(|fact| fact.is(kind::STACK));
        for stack in namesakes.filter(|stack| inquiry.objection(stack).is_none()) {
            self.follow_fact(inquiry, stack);
        }
        for fact in inquiry.all_ours().into_iter().filter(|fact| fact.life != Life::Ended) {
            self.follow_fact(inquiry, fact);
        }
        for fact in inquiry.doubtful() {
            self.follow_neighbours(inquiry, fact);
        }
        // `--also` can add these, so what they would take along must be known.
        let blockers = inquiry.all_ours().into_iter().flat_map(|fact| inventory.users(fact));
        for fact in
            blockers.chain(inquiry.doubtful()).filter(|it| inquiry.is_stranger(it) && inquiry.objection(it).is_none())
        {
            self.follow_parts(inquiry, fact);
        }
        self.profiles.extend(inquiry.may_go(kind::PROFILE).into_iter().map(|profile| profile.key.id.clone()));
        if !inquiry.ours(kind::SECURITY_GROUP).is_empty() {
            self.details.extend(launch_configs.iter().cloned());
        }
        if [kind::STACK, kind::EKS_CLUSTER].iter().any(|kind| !inquiry.ours(kind).is_empty()) {
            self.unsettled.extend(inquiry.all_ours().into_iter().filter_map(|fact| fact.network.clone()));
        }
        // An older driver writes `aws://ZONE/vol-…`.
        let handles = inquiry.question.words.iter().filter_map(|word| word.id.rsplit('/').next());
        self.want(inquiry, handles.filter(|id| id.starts_with("vol-")).map(|id| Key::new(kind::VOLUME, id)));
        self.details.extend(outline::telling_groups(inquiry).into_iter().map(|group| group.key.clone()));
        self.follow_records(inquiry);
        self.follow_stacks(inquiry);
        self.follow_abroad(inquiry, here);
    }

    /// Adds what shows every holder of a resource, whoever's it is.
    pub(super) fn follow_subject(&mut self, inventory: &Inventory, key: &Key) {
        let Some(subject) = inventory.get(key) else { return };
        self.near.insert(key.clone());
        self.near.extend(subject.network.iter().map(|vpc| Key::new(kind::VPC, vpc)));
        self.networks.extend(subject.network.clone());
        let namers = inventory.referring(kind::SECURITY_GROUP, key).filter(|_| subject.is(kind::SECURITY_GROUP));
        self.details.extend(namers.map(|namer| namer.key.clone()));
    }

    fn follow_stacks(&mut self, inquiry: &Inquiry) {
        let inventory = inquiry.inventory;
        let members = inquiry.all_ours().into_iter().filter(|fact| fact.life == Life::Live);
        let stacks = members.filter_map(retained::stack_of).filter(|stack| inventory.get(stack).is_none());
        self.deleted_stacks.extend(stacks.map(|stack| stack.id));

        self.details.extend(cdk::stacks(inquiry).into_iter().map(|stack| stack.key.clone()));
        let has_stack = inquiry.ours(kind::STACK).into_iter().any(|stack| stacks::is_installers(inquiry, stack));
        let may_be_eks = inquiry.question.by_name || inventory.find(kind::EKS_CLUSTER, inquiry.cluster()).is_some();
        if may_be_eks && !has_stack && !inquiry.cluster().contains('.') && !inventory.of_kind(kind::STACK).is_empty() {
            self.listed_clusters.insert(inquiry.cluster().into());
        }
    }

    fn follow_abroad(&mut self, inquiry: &Inquiry, here: &str) {
        let has_global = !region::common_to_all(inquiry, here).is_empty();
        if has_global {
            self.abroad.global.insert(inquiry.cluster().into());
            self.abroad.suspects.extend(region::signs(inquiry, here).into_iter().map(|sign| sign.region));
        }
        if (has_global || inquiry.question.by_name) && !region::has_anything_here(inquiry) {
            self.abroad.absent.insert(inquiry.cluster().into());
        }
    }

    fn follow_fact(&mut self, inquiry: &Inquiry, fact: &Fact) {
        let inventory = inquiry.inventory;
        self.follow_neighbours(inquiry, fact);
        if DETAILED.contains(&fact.key.kind) {
            self.details.insert(fact.key.clone());
        }
        if HOLDABLE.contains(&fact.key.kind) {
            self.networks.extend(fact.network.clone());
        }
        match fact.key.kind {
            kind::SECURITY_GROUP => {
                let namers = inventory.referring(kind::SECURITY_GROUP, &fact.key);
                self.details.extend(namers.filter(|namer| namer.key != fact.key).map(|namer| namer.key.clone()));
                // Another cluster's control plane holds the group through its interfaces.
                let planes = inventory.users(fact).filter_map(control_plane_of);
                self.want(inquiry, planes.map(|name| Key::new(kind::EKS_CLUSTER, name)));
            }
            kind::STACK => {
                let retained = fact.related(Relation::Names).filter(|key| key.kind != kind::STACK_MEMBER);
                self.want(inquiry, retained.cloned());
            }
            kind::INSTANCE => self.want(inquiry, fact.referred(kind::VOLUME).cloned()),
            // The Tagging API, to which many providers are left, may not show its tags yet.
            kind::ROLE => {
                let unread = inventory.referred(fact, kind::OIDC_PROVIDER).filter(|it| it.tags == Tags::Unread);
                self.tags.extend(unread.map(|provider| provider.key.clone()));
            }
            kind::EKS_CLUSTER => {
                let stack = stacks::named_in_tags(fact);
                self.want(inquiry, stack.iter().cloned());
                self.details.extend(stack.filter(|key| inventory.get(key).is_some()));
            }
            // Only its interface shows which groups it holds.
            kind::MOUNT_TARGET => self.want(inquiry, fact.referred(kind::INTERFACE).cloned()),
            // Whatever has a public address in its VPC holds it.
            kind::INTERNET_GATEWAY => self.near.extend(fact.referred(kind::VPC).cloned()),
            _ => {}
        }
    }

    /// A verdict needs the thing's own tags, and those of all that it takes along or waits for.
    fn follow_neighbours(&mut self, inquiry: &Inquiry, fact: &Fact) {
        let inventory = inquiry.inventory;
        self.near.insert(fact.key.clone());
        let keys = fact.related(Relation::Contains).chain(fact.related(Relation::UsedBy));
        self.want(inquiry, keys.filter(|key| key.kind != kind::STACK_MEMBER).cloned());
        for one in [fact].into_iter().chain(inventory.parts(fact)).chain(inventory.users(fact)) {
            if one.tags == Tags::Unread {
                self.tags.insert(one.key.clone());
            }
        }
    }

    fn follow_parts(&mut self, inquiry: &Inquiry, outermost: &Fact) {
        let (mut wholes, mut seen) = (vec![outermost], BTreeSet::new());
        while let Some(whole) = wholes.pop() {
            if whole.is(kind::STACK) {
                self.details.insert(whole.key.clone());
            }
            if whole.tags == Tags::Unread {
                self.tags.insert(whole.key.clone());
            }
            self.want(inquiry, whole.related(Relation::Contains).filter(|key| key.kind != kind::STACK_MEMBER).cloned());
            wholes.extend(inquiry.inventory.parts(whole).filter(|part| seen.insert(&part.key)));
        }
    }

    fn want(&mut self, inquiry: &Inquiry, keys: impl Iterator<Item = Key>) {
        self.missing.extend(keys.filter(|key| inquiry.inventory.get(key).is_none()));
    }

    fn follow_records(&mut self, inquiry: &Inquiry) {
        let inventory = inquiry.inventory;
        self.addresses.extend(addresses_in_question(inquiry));
        // A prefix gives the TXT for the top of a zone a name in the zone above.
        for (_, record) in records(inquiry.ours(kind::RECORD).into_iter()).filter(|(_, record)| record.is_pointer()) {
            let Some((_, parent)) = record.name.split_once('.') else { continue };
            if inventory.named(&record.name).any(|zone| zone.key.id == record.zone) {
                for above in inventory.named(parent).filter(|fact| fact.is(kind::ZONE)) {
                    self.records.extend(note_names(record).map(|name| (above.key.id.clone(), name)));
                }
            }
        }
        for (_, note) in records(inventory.noted_by(inquiry.cluster())) {
            self.records.extend(described_names(note).map(|name| (note.zone.clone(), name.to_owned())));
            let zones_below =
                described_names(note).flat_map(|name| inventory.named(name)).filter(|it| it.is(kind::ZONE));
            self.records.extend(zones_below.map(|zone| (zone.key.id.clone(), zone.name.clone())));
        }
        for (_, subjects) in external_dns::noted(inquiry) {
            for (_, record) in records(subjects.into_iter()) {
                self.records.extend(note_names(record).map(|name| (record.zone.clone(), name)));
                self.addresses.extend(record.targets().iter().filter_map(|target| ip_behind(target)));
            }
        }
        for (_, note) in external_dns::lone_notes(inquiry) {
            let zone = inventory.find(kind::ZONE, &note.zone);
            let is_in_zone = |name: &String| zone.is_none_or(|zone| name.ends_with(&zone.name));
            let names = names_within(note).into_iter().filter(is_in_zone);
            self.guessed_records.extend(names.map(|name| (note.zone.clone(), name)));
        }
        for zone in openshift::private_zones(inquiry) {
            self.details.insert(zone.key.clone());
            self.near.insert(zone.key.clone());
            let own = records(inventory.users(zone)).filter(|(fact, _)| inquiry.is_ours(&fact.key));
            for (_, record) in own {
                let public = openshift::public_zones_above(inventory, zone);
                self.records.extend(public.iter().map(|above| (above.key.id.clone(), record.name.clone())));
                let twins = records(inventory.named(&record.name)).filter(|(_, twin)| twin.zone != record.zone);
                let targets = twins.flat_map(|(_, twin)| twin.targets());
                self.addresses.extend(targets.filter_map(|target| ip_behind(target)));
            }
        }
    }
}
