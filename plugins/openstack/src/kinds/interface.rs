//! A router's interface. It is listed as a port, and removed through its router.

use khost_kit::prelude::*;
use khost_kit::sdk::cloud::escape;
use khost_kit::sdk::{Operation, Progress, json};
use khost_kit::{Kind, Task, each};

use super::{Resource, port};
use crate::api::NEUTRON;
use crate::rules::Detail;
use crate::rules::kind::{INTERFACE, PORT, SUBNET};

const BATCH: u32 = 20;

pub struct Interfaces;

impl Kind<Detail> for Interfaces {
    fn name(&self) -> &'static str {
        INTERFACE
    }

    fn describe(&self, manifest: Description) -> Description {
        let remove = Operation::new(NEUTRON.service, "PUT /v2.0/routers/{id}/remove_router_interface");
        manifest.kind(INTERFACE, BATCH, vec![remove.subject("port_id", "id").parent("id", "router")])
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        Box::pin(async move {
            let ids: Vec<_> = items.iter().map(|item| item.key.id.as_str()).collect();
            port::KIND.matching(scope, "id", &ids).await
        })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        each(items, async move |item| remove(scope, item).await)
    }
}

async fn remove(scope: &Scope, item: &Item) -> Result<Progress> {
    let ports = port::KIND.matching(scope, "network_id", &[&item.state::<String>()?]).await?;
    let Some(interface) = ports.iter().find(|port| port.id() == item.key.id) else { return Ok(Progress::Gone) };
    // Neutron would cut a whole subnet off. Only now does it show which ports outlived their servers.
    let subnets: Vec<_> = interface.fact.referred(SUBNET).collect();
    let mut others = ports.iter().map(|port| &port.fact).filter(|port| port.is(PORT) && !port.implicit);
    if item.is_owned()
        && let Some(user) = others.find(|port| port.referred(SUBNET).any(|subnet| subnets.contains(&subnet)))
    {
        return Ok(Progress::Blocked(format!("{} is still in its subnet", user.key)));
    }
    let path = format!("/v2.0/routers/{}/remove_router_interface", escape(item.selected("router").unwrap_or_default()));
    let answer = NEUTRON.send(NEUTRON.request("PUT", path).json(&json!({"port_id": item.key.id}))).await;
    Ok(answer.map_or_else(Failure::progress, |_| Progress::Gone))
}
