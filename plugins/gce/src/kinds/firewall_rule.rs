//! Firewall rules, and the load balancers of Kubernetes that only these rules tie to a cluster.

use std::collections::BTreeMap;

use khost_sdk::{Evidence, Item, Key, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::link::Level;
use crate::names::is_hex;
use crate::record::Record;
use crate::survey::{Survey, note};

pub const COLLECTION: Collection = Collection {
    kind: "FirewallRule",
    path: "firewalls",
    levels: &[(Level::Global, "firewalls")],
    holds: &["network"],
    fields: &["targetTags"],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, ()) = Survey::with(api, async { Ok(()) }).await?;
    let items = owned(&survey).map(|rule| {
        let why = format!("targets only the cluster's tags: {}", rule.texts("targetTags").join(", "));
        let mut item = survey.owned(&COLLECTION, rule, note(why));
        let rule =
            if survey.stem.prefix_of(rule.name()).is_some() { "<purpose>-<cluster>" } else { "made by Kubernetes" };
        item.evidence.push(Evidence::Name(rule.into()));
        survey.global(item)
    });
    Ok(items.collect())
}

/// The tags are exact, so they settle which cluster a name ends with.
fn owned<'a>(survey: &'a Survey) -> impl Iterator<Item = &'a Record> {
    survey.project.firewalls.iter().filter(|rule| {
        let name = rule.name();
        let is_named = survey.stem.prefix_of(name).is_some() || name.starts_with("k8s-") || balancer(name).is_some();
        is_named && rule.texts("targetTags").iter().all(|tag| survey.stem.is_role_tag(tag))
    })
}

/// The name of the Service's load balancer that a rule was made for.
fn balancer(rule: &str) -> Option<&str> {
    let external_check = || rule.strip_prefix("k8s-")?.strip_suffix("-http-hc");
    let name = rule.strip_prefix("k8s-fw-").or_else(external_check).or(rule.strip_suffix("-hc"))?;
    is_hex(name.strip_prefix('a')?, 31).then_some(name)
}

/// The id that Kubernetes gave the cluster, from the rule for its nodes' health check.
fn cluster_id(rule: &str) -> Option<&str> {
    let (id, ending) = rule.strip_prefix("k8s-")?.split_once('-')?;
    (is_hex(id, 16) && matches!(ending, "node-http-hc" | "node-hc")).then_some(id)
}

/// The names that the cluster's rules lay claim to.
pub struct Claims<'a> {
    survey: &'a Survey<'a>,
    rules: BTreeMap<String, Vec<Key>>,
}

impl<'a> Claims<'a> {
    pub fn of(survey: &'a Survey) -> Self {
        let mut rules = BTreeMap::<_, Vec<_>>::new();
        for rule in owned(survey) {
            let shared =
                cluster_id(rule.name()).into_iter().flat_map(|id| [format!("k8s-{id}-node"), format!("k8s-ig--{id}")]);
            for name in shared.chain(balancer(rule.name()).map(Into::into)) {
                rules.entry(name).or_default().push(COLLECTION.key(rule));
            }
        }
        Self { survey, rules }
    }

    /// The item for a claimed record. The rules are all its evidence, so they must outlast it even if it is stuck.
    pub fn item(&self, collection: &Collection, record: &Record) -> Option<Item> {
        let rules = self.rules.get(record.name())?;
        let mut item = self.survey.owned(collection, record, Evidence::Via(rules.first()?.clone()));
        if item.is_owned() {
            item.blocks.extend(rules.iter().cloned());
        }
        Some(item)
    }

    /// The item for a record that is claimed, or that kOps named with one of `prefixes`.
    pub fn or_named(&self, collection: &Collection, record: &Record, prefixes: &[&str]) -> Option<Item> {
        let named = || Some(self.survey.owned(collection, record, self.survey.named(record, prefixes)?));
        self.item(collection, record).or_else(named)
    }
}
