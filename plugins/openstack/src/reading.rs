//! Reads a project in two waves: every list, and then what the lists lead to.

use std::collections::BTreeSet;

use khost_kit::Task;
use khost_kit::judge::Key;
use khost_kit::prelude::*;
use khost_kit::sdk::{Error, Explanation, join_all, try_join_all};

use crate::api::NEUTRON;
use crate::kinds::{self, Resource, pool, port, route, server};
use crate::login::Login;
use crate::rules::kind::{NETWORK, POOL, PORT, ROUTER, SECURITY_GROUP, SERVER, SUBNET};
use crate::rules::{Detail, Fact, Project};

type Stock = khost_kit::Stock<Detail>;

pub async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
    let (login, project) = (Login::get().await?, scope.require("project")?);
    let stock = read(scope, query, &login).await?;
    let (mut survey, outlines) = stock.survey(query, |facts| Project::new(facts, project, &query.skipped_kinds));
    survey.findings.iter_mut().for_each(|finding| finding.gaps.extend(login.unsearched()));
    Ok((survey, outlines))
}

pub async fn explain(scope: &Scope, ids: &[String]) -> Result<Explanation> {
    let is_id = |id: &str| id.len() >= 32 && id.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
    if let Some(id) = ids.iter().find(|id| !is_id(id)) {
        return Err(Error::Invalid(format!("`{id}` is not the id of a network, subnet or security group")));
    }
    let query = khost_kit::every_cluster();
    let (stock, project) = (read(scope, &query, &Login::get().await?).await?, scope.require("project")?);
    // An id does not tell its kind. Of each three, at most one exists.
    let keys =
        |id: &String| [NETWORK, SUBNET, SECURITY_GROUP].map(|kind| (id.clone(), Key::new(kind, id.to_lowercase())));
    Ok(stock.explain(ids.iter().flat_map(keys), |facts| Project::new(facts, project, &[])))
}

async fn read(scope: &Scope, query: &Query, login: &Login) -> Result<Stock> {
    let project = scope.require("project")?;
    if !login.has(NEUTRON.service) {
        let region = scope.require("region")?;
        return Err(Error::Invalid(format!("the catalog has no network service in {region}; check the region")));
    }
    let mut stock = Stock::list(&kinds::all(|service| login.has(service)), scope, query).await;
    let own = |kind| stock.facts.values().filter(move |fact| fact.is(kind) && !fact.detail.is_foreign(project));

    let networks: Vec<_> = own(NETWORK).map(|network| network.key.id.as_str()).collect();
    let pools = own(POOL).filter(|pool| pool.detail.has_members).filter_map(|pool| stock.get(&pool.key));
    let unlisted = own(PORT).flat_map(|port| port.referred(SERVER)).filter(|key| !stock.facts.contains_key(key));
    let can_ask = login.has(server::KIND.api.service) && stock.misses.iter().all(|miss| miss.kind != SERVER);
    let second: [Task<_>; 3] = [
        // Other projects' ports in this one's networks.
        Box::pin(port::KIND.matching(scope, "network_id", &networks)),
        Box::pin(try_join_all(pools.map(pool::with_members))),
        Box::pin(servers(scope, unlisted.filter(|_| can_ask).collect())),
    ];
    let lists = join_all(second).await;
    let routes: Vec<_> = own(ROUTER).flat_map(|router: &Fact| route::all_of(router)).collect();

    routes.into_iter().for_each(|route| stock.add(route));
    [PORT, POOL, SERVER].into_iter().zip(lists).for_each(|(kind, list)| stock.take(kind, list));
    Ok(stock)
}

/// A port's server may be another project's, or soft-deleted. No list shows those.
async fn servers(scope: &Scope, keys: BTreeSet<&Key>) -> Result<Vec<Resource>> {
    let found = try_join_all(keys.into_iter().map(|key| server::KIND.one(scope, &key.id))).await?;
    Ok(found.into_iter().flatten().collect())
}
