//! One listing: the account is read in waves, all kinds side by side, until the rules have no more questions.

use std::collections::BTreeSet;

use futures_channel::oneshot;
use khost_judge::record::is_private;
use khost_judge::{Judge, Key, Question, Relation, Tags};
use khost_kit::{Extent, Outlined, Stock};
use khost_sdk::{Error, Explanation, Query, Result, Scope, join, join_all, json};

use crate::kind::Kind;
use crate::kinds::instance;
use crate::reading::{Reading, Wave};
use crate::resource::{ARN, Found, Resource, given};
use crate::rules::kind::{BALANCER, EKS_CLUSTER, EKS_PARTS, ELASTIC_IP, INSTANCE, PROFILE, RECORD};
use crate::rules::kind::{INTERNET_GATEWAY, REGION, SECURITY_GROUP, STACK, STACK_MEMBER, SUBNET, UNSUPPORTED, VPC};
use crate::rules::{Account, Detail, Leads, Settings, served};
use crate::{abroad, kinds, tagging};

fn settings(scope: &Scope) -> Result<Settings> {
    Ok(Settings { region: scope.require("region")?.into(), vpc: scope.setting("vpc").map(String::from) })
}

/// The kind of an id that `khost why` takes.
pub fn kind_of(id: &str) -> Option<&'static str> {
    let (prefix, digits) = id.split_once('-')?;
    let kinds = [("vpc", VPC), ("subnet", SUBNET), ("sg", SECURITY_GROUP), ("igw", INTERNET_GATEWAY)];
    let is_id = matches!(digits.len(), 8 | 17) && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    kinds.into_iter().find(|(start, _)| *start == prefix && is_id).map(|(_, kind)| kind)
}

pub async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
    let key = |id: &String| {
        let invalid =
            || Error::Invalid(format!("`{id}` is not the id of a VPC, subnet, security group or internet gateway"));
        Ok(Key::new(kind_of(id).ok_or_else(invalid)?, id.to_ascii_lowercase()))
    };
    let subjects = ids.iter().map(key).collect::<Result<Vec<_>>>()?;
    let query = khost_kit::every_cluster();
    let settings = settings(scope)?;
    let reading = Reading::new(&settings.region, &query);
    let (waves, _) = Waves::read(&reading, &query, &settings, &subjects).await;
    Ok(waves.stock.explain(ids.iter().cloned().zip(subjects), |facts| Account::new(facts, settings.clone())))
}

pub async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
    let settings = settings(scope)?;
    let reading = Reading::new(&settings.region, query);
    let (mut waves, leads) = Waves::read(&reading, query, &settings, &[]).await;
    let found = abroad::look(&reading, &leads.abroad, &waves.arns(&leads.profiles)).await;
    waves.take(REGION, Ok(found), &BTreeSet::new());

    let mut stock = waves.stock;
    let is_unread = |key: &Key| stock.facts.get(key).is_none_or(|fact| fact.tags == Tags::Unread);
    for key in reading.unread.take().into_iter().filter(is_unread) {
        let why = "there are too many to read the tags of each, so only those were read that a name or a role led to";
        reading.partly(key.kind, Error::Other(why.into()));
    }
    drop_members_from_others(&mut stock);
    date_stacks(&mut stock);
    stock.misses.extend(reading.misses.take());

    let (mut survey, outlines) = stock.survey(query, |facts| Account::new(facts, settings.clone()));
    let mut memo = reading.memo.take();
    // What a plan shows is always read afresh.
    survey.findings.iter().flat_map(|finding| &finding.items).for_each(|item| memo.forget_tags(&item.key));
    survey.memo = json!(memo).to_string();
    Ok((survey, outlines))
}

/// The Tagging API also shows a stack's members, which go with it and must not be called kept.
fn drop_members_from_others(stock: &mut Stock<Detail>) {
    let members = stock.facts.values().filter(|fact| fact.is(STACK_MEMBER));
    let physical_ids: Vec<_> = members.filter(|member| !member.implicit).map(|member| member.name.clone()).collect();
    stock.facts.retain(|key, _| key.kind != UNSUPPORTED || !physical_ids.iter().any(|id| tagging::is_of(&key.id, id)));
}

/// A sweep ignores the age of what another item recreates. So a stack is no older than the parts of EKS in it.
fn date_stacks(stock: &mut Stock<Detail>) {
    let is_of_eks = |key: &&Key| key.kind == EKS_CLUSTER || EKS_PARTS.contains(&key.kind);
    let mut dates = Vec::new();
    for stack in stock.facts.values().filter(|fact| fact.is(STACK)) {
        let parts = stack.related(Relation::Recreates).filter(is_of_eks);
        dates.push(parts.filter_map(|key| stock.facts.get(key)?.created).chain(stack.created).max());
    }
    let stacks = stock.facts.values_mut().filter(|fact| fact.is(STACK));
    stacks.zip(dates).for_each(|(stack, date)| stack.created = date);
}

struct Waves {
    stock: Stock<Detail>,
    /// The leads that have been followed.
    followed: Leads,
    /// Whether the facts have changed since the rules last saw them.
    has_news: bool,
}

/// The part of a wave that concerns single resources.
struct Errands {
    /// To look up by id.
    lookups: BTreeSet<Key>,
    details: BTreeSet<Key>,
}

impl Waves {
    /// Also gives the last leads.
    async fn read(reading: &Reading<'_>, query: &Query, settings: &Settings, subjects: &[Key]) -> (Self, Leads) {
        // EC2 tells a large cluster's protections slowly, and no lead rests on them. So they are read beside the waves.
        let (hand_over, machines) = oneshot::channel();
        let protections = async { (instance::KIND.details)(reading, machines.await.unwrap_or_default()).await };
        let waves = async {
            let takes_every_machine = !query.brief && !query.leftovers && settings.vpc.is_none();
            let waves = Self::list(reading, takes_every_machine.then_some(hand_over)).await;
            let handed_over = waves.followed.details.clone();
            (waves.follow_all(reading, query, settings, subjects).await, handed_over)
        };
        let (((mut waves, leads), handed_over), protections) = join!(waves, protections);
        waves.take(INSTANCE, protections, &handed_over);
        (waves, leads)
    }

    /// Each wave reads only what none before it has, so this ends.
    async fn follow_all(
        mut self,
        reading: &Reading<'_>,
        query: &Query,
        settings: &Settings,
        subjects: &[Key],
    ) -> (Self, Leads) {
        // A VPC is listed once, so the subjects must be known before.
        let mut leads = Leads::default();
        leads.missing.extend(subjects.iter().filter(|key| !self.stock.facts.contains_key(key)).cloned());
        self.follow(reading, &leads).await;

        leads = self.leads(query, settings, subjects);
        if !query.brief {
            // Only the last leads say what counts in other regions. The host keeps these answers for that look.
            let profiles = self.arns(&leads.profiles);
            join!(self.follow(reading, &leads), abroad::look(reading, &leads.abroad, &profiles));
        }
        loop {
            if self.has_news {
                leads = self.leads(query, settings, subjects);
            }
            if !self.follow(reading, &leads).await {
                return (self, leads);
            }
        }
    }

    /// The first wave. The instances that look owned are handed over at once, and their details count as followed.
    async fn list(reading: &Reading<'_>, hand_over: Option<oneshot::Sender<Vec<Resource>>>) -> Self {
        let mut waves = Self { stock: Stock::new(&kinds::for_the_kit()), followed: Leads::default(), has_news: false };
        let list = async |is_meant: fn(&str) -> bool| {
            let meant = kinds::ALL.iter().filter(|kind| is_meant(kind.name));
            join_all(meant.map(async |kind| (kind.name, (kind.list)(reading).await))).await
        };
        // Records are too many to keep, so they are sifted once the addresses are known.
        const ADDRESSED: [&str; 3] = [BALANCER, ELASTIC_IP, INSTANCE];
        let addressed_then_records = async {
            let addressed = list(|kind| ADDRESSED.contains(&kind)).await;
            let found = || addressed.iter().flat_map(|(_, found)| found.iter().flatten());
            let releasing = found().filter(|resource| reading.interest.may_release(&resource.fact));
            let addresses = releasing.flat_map(|resource| &resource.fact.addresses);
            reading.addresses.borrow_mut().extend(addresses.filter(|address| !is_private(address)).cloned());

            if let Some(hand_over) = hand_over {
                let machines = found().filter(|it| it.fact.is(INSTANCE) && reading.interest.looks_owned(&it.fact));
                let machines: Vec<_> = machines.cloned().collect();
                let keys = machines.iter().map(|machine| machine.fact.key.clone()).collect();
                if hand_over.send(machines).is_ok() {
                    waves.followed.details = keys;
                }
            }
            addressed.into_iter().chain(list(|kind| kind == RECORD).await)
        };
        let (some, rest) = join!(addressed_then_records, list(|kind| kind != RECORD && !ADDRESSED.contains(&kind)));
        for (kind, found) in some.chain(rest) {
            waves.take(kind, found, &BTreeSet::new());
        }
        waves
    }

    /// Lends the facts to the rules.
    fn leads(&mut self, query: &Query, settings: &Settings, subjects: &[Key]) -> Leads {
        self.has_news = false;
        let mut questions = self.stock.questions(query);
        let account = Account::new(std::mem::take(&mut self.stock.facts).into_values().collect(), settings.clone());
        if query.others {
            questions.extend(account.clusters().into_iter().map(Question::listed));
        }
        let leads = account.leads(&questions, subjects);
        self.stock.facts = account.into_facts().into_iter().map(|fact| (fact.key.clone(), fact)).collect();
        leads
    }

    /// Reads whatever the rules ask for that has not been read. Returns whether there was anything.
    async fn follow(&mut self, reading: &Reading<'_>, leads: &Leads) -> bool {
        let errands = self.errands(leads);
        let profiles = fresh(&leads.profiles, &mut self.followed.profiles);
        let mut records = fresh(&leads.records, &mut self.followed.records);
        if records.is_empty() {
            records = fresh(&leads.guessed_records, &mut self.followed.records);
        }
        let wave = Wave {
            reading,
            leads,
            profiles: self.arns(&profiles),
            networks: fresh(&leads.networks, &mut self.followed.networks),
            addresses: fresh(&leads.addresses, &mut self.followed.addresses),
            records,
            deleted_stacks: fresh(&leads.deleted_stacks, &mut self.followed.deleted_stacks),
            listed_clusters: fresh(&leads.listed_clusters, &mut self.followed.listed_clusters),
        };
        let places = wave.networks.len() + wave.profiles.len() + wave.addresses.len() + wave.records.len();
        let stacks = wave.deleted_stacks.len() + wave.listed_clusters.len();
        if places + stacks + errands.lookups.len() + errands.details.len() == 0 {
            return false;
        }
        let readable: Vec<_> = kinds::ALL.iter().filter(|kind| !self.has_failed(kind.name)).collect();
        let results = join_all(readable.iter().map(|kind| self.read_kind(kind, &wave, &errands))).await;
        for (kind, [followed, looked_up, detailed]) in readable.into_iter().zip(results) {
            self.take(kind.name, followed, &BTreeSet::new());
            self.take(kind.name, looked_up, &BTreeSet::new());
            let completed = errands.details.iter().filter(|key| key.kind == kind.name).cloned().collect();
            self.take(kind.details_kind.unwrap_or(kind.name), detailed, &completed);
        }
        true
    }

    fn arns<'a>(&self, profiles: impl IntoIterator<Item = &'a String>) -> Vec<String> {
        let arn = |name| Some(self.stock.handles.get(&Key::new(PROFILE, name))?.selected(ARN)?.to_owned());
        profiles.into_iter().filter_map(arn).collect()
    }

    fn errands(&mut self, leads: &Leads) -> Errands {
        let may_exist = |key: &Key| kinds::named(key.kind).is_some_and(|kind| !kind.is_listed_whole);
        let mut lookups: BTreeSet<_> = fresh(&leads.tags, &mut self.followed.tags).into_iter().collect();
        lookups.extend(fresh(&leads.missing, &mut self.followed.missing).into_iter().filter(may_exist));
        // Details are added to what a look-up gives, so they wait for the next wave.
        let ready = leads.details.difference(&lookups).cloned().collect();
        Errands { details: fresh(&ready, &mut self.followed.details).into_iter().collect(), lookups }
    }

    async fn read_kind(&self, kind: &Kind, wave: &Wave<'_>, errands: &Errands) -> [Found; 3] {
        let of_kind = |key: &&Key| key.kind == kind.name;
        let look_up = async {
            let ids: Vec<_> = errands.lookups.iter().filter(of_kind).map(|key| key.id.as_str()).collect();
            let mut found = if ids.is_empty() { Vec::new() } else { (kind.look)(&ids).await? };
            found.retain(|resource| errands.lookups.contains(&resource.fact.key));
            Ok(found)
        };
        let complete = async {
            let keys = errands.details.iter().filter(of_kind);
            let candidates: Vec<_> = keys.filter_map(|key| self.stock.get(key)).collect();
            if candidates.is_empty() { Ok(Vec::new()) } else { (kind.details)(wave.reading, candidates).await }
        };
        join!((kind.follow)(wave), look_up, complete).into()
    }

    fn has_failed(&self, kind: &str) -> bool {
        self.stock.misses.iter().any(|miss| miss.kind == kind)
    }

    /// Unless it is among those just `completed`, a resource does not replace an earlier one, which may have details.
    fn take(&mut self, kind: &'static str, found: Found, completed: &BTreeSet<Key>) {
        let resources = found.unwrap_or_else(|error| {
            let is_fatal = error.is_about_credentials() && kind != UNSUPPORTED;
            if !self.has_failed(kind) {
                self.stock.miss(kind, error, if is_fatal { Extent::Account } else { Extent::Kind });
            }
            Vec::new()
        });
        for mut resource in resources {
            let (fact, handle) = (&resource.fact, &mut resource.handle);
            let is_known = self.stock.facts.get(&fact.key).is_some_and(|known| known.tags != Tags::Unread);
            if completed.contains(&fact.key) || !is_known {
                handle.label = handle.label.take().or(fact.tag("Name").and_then(given).map(String::from));
                handle.data.iter_mut().for_each(|data| data.served = served(fact));
                self.stock.add(resource);
                self.has_news = true;
            }
        }
    }
}

/// Those of `wanted` that are not yet in `done`, to which they are added.
fn fresh<T: Clone + Ord>(wanted: &BTreeSet<T>, done: &mut BTreeSet<T>) -> Vec<T> {
    wanted.iter().filter(|&one| done.insert(one.clone())).cloned().collect()
}
