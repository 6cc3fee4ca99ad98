//! Reserved addresses of the API and etcd load balancers.

use khost_sdk::{Claim, Evidence, Item, Key, Result, try_join};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::{self, forwarding_rule, subnet};
use crate::link::{Level, Link};
use crate::record::Record;
use crate::survey::{Survey, name_rule, note};

pub const COLLECTION: Collection = Collection {
    kind: "Address",
    path: "addresses",
    levels: &[(Level::Regional, "addresses")],
    holds: &["network", "subnetwork"],
    fields: &["addressType", "labels", "users"],
    filter: None,
};

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let lists = async { try_join!(COLLECTION.list(api), forwarding_rule::COLLECTION.list(api)) };
    let (survey, (addresses, rules)) = Survey::with(api, lists).await?;
    let rules = forwarding_rule::items(&survey, &rules);
    let items = addresses.iter().filter_map(|address| {
        // A forwarding rule gives its address as a number, so the edge comes from this side.
        let users: Vec<Key> = address.links("users").into_iter().flat_map(kinds::keys).collect();
        let rule = rules.iter().find(|rule| rule.is_owned() && users.contains(&rule.key));
        let evidence = survey.named(address, &["api"]).or_else(|| internal(&survey, address, rule));
        let mut item = match evidence {
            Some(evidence) => survey.owned(&COLLECTION, address, evidence),
            None if rule.is_some() => {
                COLLECTION.item(address, Claim::Shared, note("reserved by someone else and lent to the cluster"))
            }
            None => {
                subnet_part(&survey, address)?;
                let why = "its name ends like the cluster's, but so could a longer cluster name";
                COLLECTION.item(address, Claim::Foreign, note(why))
            }
        };
        item.blocked_by = users;
        Some(item)
    });
    Ok(items.collect())
}

/// The middle of `api-<subnet>-<cluster>` or `etcd-<subnet>-<cluster>`, for an internal address.
fn subnet_part<'a>(survey: &Survey, address: &'a Record) -> Option<&'a str> {
    let prefix = survey.prefix_of(address.name()).filter(|_| address.text("addressType") == "INTERNAL")?;
    prefix.strip_prefix("api-").or(prefix.strip_prefix("etcd-"))
}

/// The middle of the name is free, so something else must agree that the end is the whole cluster name.
fn internal(survey: &Survey, address: &Record, rule: Option<&Item>) -> Option<Evidence> {
    let part = subnet_part(survey, address)?;
    let subnet = address.links("subnetwork").pop();
    let fits = |subnet: Link| subnet.name == part || subnet::evidence(survey, subnet).is_some();
    if part == survey.api.region || subnet.is_some_and(fits) {
        return survey.prefix_of(address.name()).map(name_rule);
    }
    // This would be the default subnet's name, followed by the start of a longer cluster name.
    let reads_otherwise = part.starts_with(&format!("{}-", survey.api.region));
    let templates = subnet.filter(|_| !reads_otherwise).map(|it| survey.users("networkInterfaces/subnetwork", it));
    let template = templates.and_then(|keys| keys.into_iter().next());
    template.or(rule.map(|rule| rule.key.clone())).map(Evidence::Via)
}
