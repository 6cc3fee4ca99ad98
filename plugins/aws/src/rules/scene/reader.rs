//! A reader that sees only what it asks for, to show that the interest and the leads leave out nothing that counts.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::{Account, Fact, Interest, Leads, Likelihood, Settings, kind};
use khost_judge::{Question, Relation, Tags};

const COSTLY_TAGS: [&str; 7] =
    [kind::PROFILE, kind::QUEUE, kind::EVENT_RULE, kind::OIDC_PROVIDER, kind::BUCKET, kind::LOG_GROUP, kind::ZONE];
/// These are listed only as the details of another.
const DETAILS: [&str; 6] = [
    kind::CAPABILITY,
    kind::GROUP_RULE,
    kind::MOUNT_TARGET,
    kind::NODE_GROUP,
    kind::FARGATE_PROFILE,
    kind::STACK_MEMBER,
];

pub fn read(all: &[Fact], settings: &Settings, question: &Question) -> Account {
    let interest = Interest::new(&[&question.cluster], false);
    let listed = |fact: &Fact| {
        let unread = Fact { tags: Tags::Unread, ..fact.clone() };
        let is_skipped = COSTLY_TAGS.contains(&fact.key.kind)
            && matches!(interest.tags_wanted(&unread), Likelihood::No | Likelihood::Remote);
        if is_skipped { unread } else { fact.clone() }
    };
    let released: BTreeSet<_> =
        all.iter().filter(|fact| interest.may_release(fact)).flat_map(|fact| &fact.addresses).collect();
    let may_dangle =
        |fact: &Fact| fact.record.iter().flat_map(|it| it.targets()).any(|target| released.contains(target));
    let is_first = |fact: &Fact| (fact.implicit || !DETAILS.contains(&fact.key.kind)) && interest.matters(fact);
    let first = all.iter().map(listed).filter(|fact| is_first(fact) || may_dangle(fact));
    let mut known: BTreeMap<_, _> = first.map(|fact| (fact.key.clone(), fact)).collect();
    let mut listed_networks = BTreeSet::new();
    loop {
        let account = Account::new(known.values().cloned().collect(), settings.clone());
        let mut leads = account.leads(std::slice::from_ref(question), &[]);
        // A VPC is listed only once.
        leads.networks.retain(|id| listed_networks.insert(id.clone()));
        let before = known.clone();
        for fact in all {
            if leads.tags.contains(&fact.key) {
                known.insert(fact.key.clone(), fact.clone());
            } else if is_asked_for(fact, &leads, all) && (interest.matters(fact) || leads.matters(fact)) {
                known.entry(fact.key.clone()).or_insert_with(|| listed(fact));
            }
        }
        if known == before {
            let is_sought = !leads.abroad.global.is_empty() || !leads.abroad.absent.is_empty();
            let regions = all.iter().filter(|fact| fact.is(kind::REGION) && is_sought).cloned();
            return Account::new(known.into_values().chain(regions).collect(), settings.clone());
        }
    }
}

fn is_asked_for(fact: &Fact, leads: &Leads, all: &[Fact]) -> bool {
    let is_detail = |relation| fact.related(relation).any(|key| leads.details.contains(key));
    let is_nearby = fact.network.as_ref().is_some_and(|vpc| leads.networks.contains(vpc));
    leads.missing.contains(&fact.key)
        || match fact.key.kind {
            kind::GROUP_RULE => is_detail(Relation::Names),
            kind::STACK_MEMBER => {
                let mut stacks = all.iter().filter(|stack| leads.details.contains(&stack.key));
                stacks.any(|stack| stack.referred(kind::STACK_MEMBER).any(|key| *key == fact.key))
            }
            kind::MOUNT_TARGET | kind::CAPABILITY | kind::NODE_GROUP | kind::FARGATE_PROFILE => {
                is_detail(Relation::Uses)
            }
            kind::INSTANCE => is_nearby || fact.referred(kind::PROFILE).any(|key| leads.profiles.contains(&key.id)),
            kind::INTERFACE => is_nearby || fact.addresses.iter().any(|address| leads.addresses.contains(address)),
            kind::SECURITY_GROUP | kind::NETWORK_ACL => is_nearby,
            kind::RECORD => {
                let is_named = |record: &khost_judge::Record| {
                    let place = (record.zone.clone(), record.name.clone());
                    leads.records.contains(&place) || leads.guessed_records.contains(&place)
                };
                is_detail(Relation::Uses) || fact.record.as_deref().is_some_and(is_named)
            }
            _ => false,
        }
}
