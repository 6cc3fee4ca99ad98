//! Forwarding rules: the front of each load balancer.

use khost_sdk::{Item, Result};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::firewall_rule::Claims;
use crate::link::Level;
use crate::record::Record;
use crate::survey::Survey;

pub const COLLECTION: Collection = Collection {
    kind: "ForwardingRule",
    path: "forwardingRules",
    levels: &[(Level::Regional, "forwardingRules")],
    holds: &["target", "backendService", "network", "subnetwork"],
    fields: &["labels"],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, rules) = Survey::with(api, COLLECTION.list(api)).await?;
    Ok(items(&survey, &rules))
}

pub fn items(survey: &Survey, rules: &[Record]) -> Vec<Item> {
    // kOps labels a rule in a second call, and older versions not at all.
    let internal =
        ["api", "kops-controller", "cilium-etcd", "etcd"].map(|use_| format!("{use_}-{}", survey.api.region));
    let prefixes: Vec<&str> = internal.iter().map(String::as_str).chain(["api"]).collect();
    let claims = Claims::of(survey);
    let items = rules.iter().filter_map(|rule| match survey.labelled(rule) {
        Some(label) => Some(survey.owned(&COLLECTION, rule, label)),
        None => claims.or_named(&COLLECTION, rule, &prefixes),
    });
    items.collect()
}
