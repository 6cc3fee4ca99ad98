//! Reads a subscription by its wide lists, in waves. Each wave shows what to keep of the next.

mod zones;

use std::cell::RefCell;
use std::collections::BTreeSet;

use khost_kit::Extent;
use khost_kit::judge::record::is_private;
use khost_kit::judge::{Key, Mark, Protection};
use khost_kit::prelude::{Outlined, Query, Record, Relation, Result, Stock};
use khost_kit::sdk::{Error, Evidence, Explanation, Field, Finding, Operation, join, join_all};

use crate::arm::{self, Arm};
use crate::arm_type::{Resource, Type, link};
use crate::id::Id;
use crate::interest::Interest;
use crate::kinds::{self, compute, general, monitoring, network};
use crate::locks::Locks;
use crate::rules::{self, Detail, Fact, Subscription, kind};
use crate::{permissions, whole_group};

/// These are read even if the list of all resources, which lags, shows none.
static USUAL: [&Type; 7] = [
    &compute::SCALE_SET,
    &compute::MACHINE,
    &compute::DISK,
    &network::NETWORK,
    &network::BALANCER,
    &network::ADDRESS,
    &network::INTERFACE,
];
static RARER: [&Type; 6] = [
    &compute::SNAPSHOT,
    &network::NAT_GATEWAY,
    &network::LINK_SERVICE,
    &network::PRIVATE_ENDPOINT,
    &general::IDENTITY,
    &monitoring::COLLECTION_RULE,
];
const KEEP_TAG: &str = "khost-keep";

pub fn reads() -> Vec<Operation> {
    let read = |parent: &str, list: &str, permission: &str| {
        let path = format!("/resourceGroups/{{group}}/providers/{parent}/{{parent}}/{list}");
        arm::operation("GET", &path, permission)
    };
    let (sets, rules) = ("Microsoft.Compute/virtualMachineScaleSets", "Microsoft.Insights/dataCollectionRules");
    vec![
        read(sets, "virtualMachines", &format!("{sets}/virtualMachines/read")),
        read(rules, "associations", "Microsoft.Insights/dataCollectionRuleAssociations/read"),
        read("Microsoft.Network/dnszones", "recordsets", "Microsoft.Network/dnszones/recordsets/read"),
        read("Microsoft.Network/privateDnsZones", "ALL", "Microsoft.Network/privateDnsZones/ALL/read"),
    ]
}

struct Reading<'a> {
    arm: &'a Arm,
    query: &'a Query,
    stock: Stock<Detail>,
    interest: Interest<'a>,
    /// The groups of the clusters that are not wanted.
    neighbours: BTreeSet<String>,
    /// The kinds of which the subscription has any.
    seen: BTreeSet<&'static str>,
    zones: Vec<Resource>,
}

pub async fn survey(arm: &Arm, region: &str, query: &Query) -> Result<Outlined> {
    let mut outlined = read(arm, query, &[]).await?.survey(query, |facts| Subscription::new(facts, region));
    outlined.0.findings.iter_mut().for_each(spread_from_groups);
    Ok(outlined)
}

/// Reads as for a list of all clusters, and keeps what is near the subjects too.
pub async fn explain(arm: &Arm, region: &str, ids: &[String]) -> Result<Explanation> {
    let subject = |text: &String| {
        let id = Id::new(text);
        if !id.is_explained() || !id.whole().starts_with(&format!("{}/", arm.root)) {
            return Err(Error::Invalid(format!(
                "{text} is not the id of a virtual network, subnet or security group in {}. Give the whole id, as \
                 Terraform or `az` prints it, and its subscription",
                arm.root
            )));
        }
        Ok((text.clone(), id.key()))
    };
    let subjects = ids.iter().map(subject).collect::<Result<Vec<_>>>()?;
    let query = khost_kit::every_cluster();
    let stock = read(arm, &query, &Vec::from_iter(subjects.iter().map(|(_, key)| key))).await?;
    // An id does not say where it is, and its holders' clusters are there.
    let own = subjects.iter().find_map(|(_, key)| stock.facts.get(key)?.detail.region.clone());
    Ok(stock.explain(subjects, |facts| Subscription::new(facts, own.as_deref().unwrap_or(region))))
}

async fn read(arm: &Arm, query: &Query, subjects: &[&Key]) -> Result<Stock<Detail>> {
    let (stock, mut interest) = (Stock::new(&kinds::all()), Interest::new(query));
    subjects.iter().for_each(|key| interest.add(key));
    let (neighbours, seen, zones) = Default::default();
    let mut reading = Reading { arm, query, stock, interest, neighbours, seen, zones };
    let (locks, shortfall, found) =
        join!(Locks::read(arm, ""), permissions::shortfall(arm, ""), reading.find_clusters());
    let (locks, ()) = (locks?, found?);
    // Azure documents this read only for groups, so its failure says nothing.
    if let Ok(Some(cause)) = shortfall {
        let warning = format!("the caller may not see all of the subscription, so some things may be missed: {cause}");
        reading.stock.miss(kind::RESOURCE, Error::Denied(warning), Extent::Part);
    }
    reading.list_everything().await?;
    reading.read_properties().await;
    reading.read_surroundings().await?;
    reading.read_rivals().await;
    reading.add_unlisted_holders();

    let mut stock = reading.stock;
    for (key, fact) in &mut stock.facts {
        let lock = stock.handles.get(key).and_then(|handle| locks.against(handle.selected("id")?));
        fact.protection = lock.map(|reason| Protection { reason: reason.into(), liftable: false });
    }
    Ok(stock)
}

impl Reading<'_> {
    fn facts<'r>(&'r self, kind: &'r str) -> impl Iterator<Item = &'r Fact> {
        self.stock.facts.values().filter(move |fact| fact.is(kind))
    }

    fn path(&self, key: &Key) -> String {
        Id::new(self.stock.handles.get(key).and_then(|handle| handle.selected("id")).unwrap_or_default()).path()
    }

    /// Only the list of all resources has the age of most.
    fn take(&mut self, kind: &'static str, mut list: Result<Vec<Resource>>) {
        for Resource { fact, .. } in list.iter_mut().flatten() {
            fact.created = self.stock.facts.get(&fact.key).and_then(|brief| brief.created).or(fact.created);
        }
        self.stock.take(kind, list);
    }

    /// Nothing can be judged without groups and AKS clusters.
    async fn find_clusters(&mut self) -> Result<()> {
        let (arm, interest) = (self.arm, &self.interest);
        let is_managed = |fact: &Fact| fact.referred(kind::CLUSTER).next().is_some();
        let any_clusters = |it: &Fact| is_managed(it) || !rules::marks(it).is_empty() || interest.wants(it);
        let (groups, clusters, rule_groups) = join!(
            general::GROUP.all(arm, &any_clusters),
            general::CLUSTER.all(arm, &|_| true),
            monitoring::RULE_GROUP.all(arm, &is_managed)
        );
        for cluster in clusters? {
            if self.interest.is_marked(&cluster.fact) || self.interest.is_wanted(&cluster.fact.name) {
                self.interest.add(&cluster.fact.key);
                cluster.fact.detail.node_group.iter().for_each(|it| self.interest.add(&Key::new(kind::GROUP, it)));
            }
            self.stock.add(cluster);
        }
        for group in groups? {
            let (marks, manager) = (rules::marks(&group.fact), self.interest.cluster_named_by(&group.fact));
            if manager.is_some() || marks.iter().any(|mark| mark.proves() && self.interest.is_wanted(&mark.cluster)) {
                manager.into_iter().chain([&group.fact.key]).for_each(|key| self.interest.add(key));
            } else if is_managed(&group.fact) || marks.iter().any(Mark::proves) {
                self.neighbours.insert(group.id().into());
            }
            if self.interest.wants(&group.fact) {
                self.stock.add(group);
            }
        }
        let is_wanted = |group: &Resource| self.interest.cluster_named_by(&group.fact).is_some();
        let rule_groups = rule_groups.map(|all| Vec::from_iter(all.into_iter().filter(is_wanted)));
        for Resource { fact, .. } in rule_groups.iter().flatten() {
            self.interest.cluster_named_by(fact).into_iter().chain([&fact.key]).for_each(|key| self.interest.add(key));
        }
        self.take(kind::RULE_GROUP, rule_groups);
        Ok(())
    }

    /// Finds what is marked, and every member of a cluster's groups, whatever its type.
    async fn list_everything(&mut self) -> Result<()> {
        let (interest, seen) = (&self.interest, RefCell::new(BTreeSet::new()));
        let pick = |record: Record| {
            let resource = kinds::named(Id::new(record.text("id")).key().kind).resource(&record);
            let fact = &resource.fact;
            seen.borrow_mut().insert(fact.key.kind);
            let is_zone = kind::ZONES.contains(&fact.key.kind) && !zones::is_passed_over(fact, &self.neighbours);
            Ok((is_zone || interest.wants(fact) || interest.is_monitoring(fact)).then_some(resource))
        };
        let resources = self.arm.list(self.arm.all_resources(), pick).await?;
        self.seen = seen.take();
        for resource in resources {
            let fact = &resource.fact;
            let is_borrowed = rules::marks(fact).iter().all(Mark::disputes);
            if self.interest.is_marked(fact) && !is_borrowed || self.interest.is_monitoring(fact) {
                self.interest.add(&fact.key);
            }
            if kind::ZONES.contains(&fact.key.kind) {
                self.zones.push(resource.clone());
            }
            if let Some(full) = self.stock.facts.get_mut(&fact.key) {
                full.created = fact.created.or(full.created);
            } else if self.interest.wants(fact) {
                self.stock.add(resource);
            }
        }
        Ok(())
    }

    async fn read_properties(&mut self) {
        let types = Vec::from_iter(USUAL.iter().chain(RARER.iter().filter(|it| self.seen.contains(it.kind))));
        let wants = |fact: &Fact| self.interest.wants(fact);
        let lists = join_all(types.iter().map(|of_type| of_type.all(self.arm, &wants))).await;
        types.iter().zip(lists).for_each(|(of_type, list)| self.take(of_type.kind, list));

        // These may be a cluster's with no mark. A node's routes are in its subnet's table.
        let touching = |kind| self.facts(kind).filter(|fact| self.interest.touches(fact));
        let tied = [kind::BALANCER, kind::DISK, kind::ADDRESS].into_iter().flat_map(touching).map(|fact| &fact.key);
        let tables = touching(kind::SUBNET).flat_map(|subnet| subnet.referred(kind::ROUTE_TABLE));
        Vec::from_iter(tied.chain(tables).cloned()).iter().for_each(|key| self.interest.add(key));
    }

    /// What is known by an address, a principal or a node, and the lists that a single resource has.
    async fn read_surroundings(&mut self) -> Result<()> {
        let (arm, interest) = (self.arm, &self.interest);
        let possible = || self.stock.facts.values().filter(|fact| interest.touches(fact));
        let addresses: BTreeSet<_> = possible().flat_map(|fact| &fact.addresses).collect();
        let principals: BTreeSet<_> = possible().flat_map(|fact| fact.referred(kind::PRINCIPAL)).collect();
        let is_related = |fact: &Fact| {
            let lets_in = fact.detail.destinations.iter().any(|address| addresses.contains(address));
            interest.wants(fact) || lets_in || fact.referred(kind::PRINCIPAL).any(|it| principals.contains(it))
        };
        let types = [&network::SECURITY_GROUP, &network::ROUTE_TABLE, &general::ASSIGNMENT];
        let lists = join_all(types.map(|of_type| of_type.all(arm, &is_related)));

        let owns_network = self.facts(kind::NETWORK).any(|network| interest.has(&network.key));
        let records = join_all(self.zones.iter().map(|zone| zones::records(arm, zone, interest, &addresses)));
        let is_linked = |it: &&Resource| it.fact.is(kind::PRIVATE_ZONE) && (owns_network || interest.has(&it.fact.key));
        let links = join_all(self.zones.iter().filter(is_linked).map(|zone| zones::links(arm, zone, interest)));

        let has_table = |set: &&Fact| {
            let mut subnets = set.referred(kind::SUBNET).filter_map(|key| self.stock.facts.get(key));
            subnets.any(|subnet| subnet.referred(kind::ROUTE_TABLE).next().is_some())
        };
        let sets = self.facts(kind::SCALE_SET).filter(|set| set.detail.has_instances && interest.has(&set.key));
        let sets = join_all(sets.filter(has_table).map(|set| self.with_nodes(&set.key)));
        let collectors = self.facts(kind::COLLECTION_RULE).filter(|rule| interest.is_monitoring(rule));
        let collectors = join_all(collectors.map(|rule| self.with_users(&rule.key)));

        let emptied = interest.groups.iter().filter(|_| !self.query.brief && !self.query.leftovers);
        let spots = join_all(emptied.map(async |group| (group.clone(), whole_group::blind_spot(arm, group).await)));

        let (lists, records, links, sets, collectors, spots) = join!(lists, records, links, sets, collectors, spots);
        types.iter().zip(lists).for_each(|(of_type, list)| self.take(of_type.kind, list));
        records.into_iter().for_each(|(kind, list)| self.take(kind, list));
        for (kind, lists) in [(kind::ZONE_LINK, links), (kind::ROUTE, sets), (kind::COLLECTION_RULE, collectors)] {
            lists.into_iter().for_each(|list| self.take(kind, list));
        }
        for (group, spot) in spots {
            let Some(why) = spot? else { continue };
            // A node group that the caller cannot see at all has no fact.
            let empties = |fact: &Fact| {
                fact.is(kind::GROUP) && fact.key.id == group || fact.detail.node_group.as_ref() == Some(&group)
            };
            self.stock
                .facts
                .values_mut()
                .filter(|fact| empties(fact))
                .for_each(|it| it.detail.blind = Some(why.clone()));
        }
        Ok(())
    }

    /// The scale set, with the names of its instances.
    async fn with_nodes(&self, set: &Key) -> Result<Vec<Resource>> {
        let request =
            self.arm.request("GET", &format!("{}/virtualMachines", self.path(set)), compute::SCALE_SET.version);
        let nodes = self.arm.list_in(request, |instance| Ok(Some(compute::node_name(&instance)))).await?;
        let mut set = Vec::from_iter(self.stock.get(set));
        set.iter_mut().for_each(|set| set.fact.detail.nodes.clone_from(&nodes));
        Ok(set)
    }

    /// The collection rule, with what it is associated with.
    async fn with_users(&self, rule: &Key) -> Result<Vec<Resource>> {
        let (path, version) = (format!("{}/associations", self.path(rule)), monitoring::COLLECTION_RULE.version);
        let scope = |association: Record| Ok(Some(Id::new(association.text("id")).scope().whole()));
        let users = self.arm.list_in(self.arm.request("GET", &path, version), scope).await?;
        let with_users = |rule| link(rule, Relation::UsedBy, users.iter().map(String::as_str));
        Ok(Vec::from_iter(self.stock.get(rule).map(with_users)))
    }

    /// Who else answers where a record or a security rule leads. The host has these lists from the earlier wave.
    async fn read_rivals(&mut self) {
        let facts = || self.stock.facts.values();
        let known: BTreeSet<_> = facts().flat_map(|fact| &fact.addresses).filter(|it| !is_private(it)).collect();
        let records = facts().flat_map(|fact| fact.record.iter().flat_map(|record| record.targets()));
        let rules = facts().filter(|fact| rules::is_services_rule(fact)).flat_map(|rule| &rule.detail.destinations);
        let open: BTreeSet<_> = records.chain(rules).filter(|address| !known.contains(address)).collect();
        if open.is_empty() {
            return;
        }
        let answers = |fact: &Fact| fact.addresses.iter().any(|address| open.contains(address));
        let types = [&network::ADDRESS, &network::BALANCER, &network::INTERFACE];
        let lists = join_all(types.map(|of_type| of_type.all(self.arm, &answers))).await;
        types.iter().zip(lists).for_each(|(of_type, list)| self.take(of_type.kind, list));
    }

    /// A holder may be of a type that is not read, in another subscription, or hidden from the caller.
    fn add_unlisted_holders(&mut self) {
        let remembered = self.query.clusters.iter().flat_map(|wanted| &wanted.remembered);
        let remembered: BTreeSet<_> = remembered.map(|item| (item.key.kind.as_str(), &item.key.id)).collect();
        let held = self.stock.facts.values().filter(|fact| self.interest.has(&fact.key));
        // Lists are not of one moment, so they may name what a teardown has just removed.
        let is_unlisted = |key: &&Key| {
            key.kind != kind::CLUSTER
                && !self.stock.facts.contains_key(key)
                && !remembered.contains(&(key.kind, &key.id))
        };
        let holders =
            BTreeSet::from_iter(held.flat_map(|it| it.related(Relation::UsedBy)).filter(is_unlisted).cloned());
        for key in holders {
            self.stock.add(Resource::of(Fact::new(key.kind, &key.id)).named(rules::last_name(&key)));
        }
    }
}

/// What a member should show of the group that it is in.
fn spread_from_groups(Finding { items, .. }: &mut Finding) {
    let owned = |kind: &'static str| items.iter().filter(move |item| item.is_owned() && item.key.kind == kind);
    let keep_tag = |tags: &[Field]| tags.iter().find(|tag| tag.name.eq_ignore_ascii_case(KEEP_TAG)).cloned();
    let kept: Vec<_> = owned(kind::GROUP).filter_map(|it| Some((it.key.id.clone(), keep_tag(&it.tags)?))).collect();
    let node_groups: Vec<String> = owned(kind::CLUSTER).filter_map(|cluster| cluster.state().ok()).collect();
    for item in items.iter_mut().filter(|item| item.is_owned()) {
        let Some((group, _)) = item.key.id.split_once('/') else { continue };
        if let Some((_, tag)) = kept.iter().find(|(id, _)| id == group).filter(|_| keep_tag(&item.tags).is_none()) {
            item.tags.push(tag.clone());
            item.evidence.push(Evidence::Note(format!("its resource group has the tag {KEEP_TAG}")));
        }
        if item.data.is_some() && node_groups.iter().any(|id| id == group) {
            let advice = "AKS deletes it with the node group, so moving it out also lets the cluster go";
            item.evidence.insert(0, Evidence::Note(advice.into()));
        }
    }
}
