//! One of a router's static routes, such as the cloud controller makes for each node's pods.

use std::collections::BTreeSet;

use khost_kit::prelude::*;
use khost_kit::sdk::cloud::escape;
use khost_kit::sdk::{Operation, Progress, Value, json};
use khost_kit::{Kind, Task};

use super::{Resource, router};
use crate::api::NEUTRON;
use crate::rules::kind::{ROUTE, ROUTER};
use crate::rules::{Detail, Fact, Place};

const BATCH: u32 = 100;

pub struct Routes;

/// Neutron gives a route no id, so it has the one that Terraform makes up.
pub fn all_of(router: &Fact) -> impl Iterator<Item = Resource> {
    let id = &router.key.id;
    router.detail.routes.iter().map(move |(destination, hop)| {
        let route = Resource::of(Fact::new(ROUTE, format!("{id}-route-{destination}-{hop}")));
        let route = route.named(&format!("{destination} via {hop}")).refer(Relation::Names, ROUTER, [id]);
        let route = route.select("router", [id]).select("destination", [destination]).select("nexthop", [hop]);
        let route = route.with(Detail { places: vec![Place::new("", hop)], ..Detail::default() });
        route.batched(id.clone()).raw(json!({"destination": destination, "nexthop": hop}))
    })
}

impl Kind<Detail> for Routes {
    fn name(&self) -> &'static str {
        ROUTE
    }

    fn describe(&self, manifest: Description) -> Description {
        let remove = Operation::new(NEUTRON.service, "PUT /v2.0/routers/{id}/remove_extraroutes")
            .subject("router.routes.*.destination", "destination")
            .subject("router.routes.*.nexthop", "nexthop")
            .parent("id", "router");
        manifest.kind(ROUTE, BATCH, vec![remove])
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        Box::pin(async move {
            let ids = BTreeSet::from_iter(items.iter().filter_map(|item| item.selected("router")));
            let routers = router::KIND.matching(scope, "id", &Vec::from_iter(ids)).await?;
            Ok(routers.iter().flat_map(|router| all_of(&router.fact)).collect())
        })
    }

    /// The items are one router's. Neutron passes over a route that is gone.
    fn delete<'a>(&'a self, _: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        Box::pin(async move {
            let router = items.iter().find_map(|item| item.selected("router")).unwrap_or_default();
            let route =
                |it: &Item| json!({"destination": it.selected("destination"), "nexthop": it.selected("nexthop")});
            let body = json!({"router": {"routes": Value::from_iter(items.iter().map(route))}});
            let request = NEUTRON.request("PUT", format!("/v2.0/routers/{}/remove_extraroutes", escape(router)));
            let progress = NEUTRON.send(request.json(&body)).await.map_or_else(Failure::progress, |_| Progress::Gone);
            Ok(vec![progress; items.len()])
        })
    }
}
