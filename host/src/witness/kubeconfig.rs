//! The cluster itself, which knows its volumes' policies and its balancers' addresses. It is only read.

mod client;
mod file;
mod objects;

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use khost_engine::listing::{self, Listing};
use khost_engine::testimony::id::Id;
use khost_engine::testimony::{Says, Statement, Testimony, spellings};

use self::client::Client;
use self::objects::{Exposed, Node, Volume};
use crate::exit::bad_input;
use crate::item::{Evidence, Item};
use crate::plan::Policy;
use crate::session::Session;
use crate::text;

/// Adds what the context says to the policy and the session, if it is the context of `cluster`.
pub async fn hear(
    path: &Path,
    context: Option<&str>,
    cluster: &str,
    session: &mut Session,
    policy: &mut Policy,
) -> Result<()> {
    let client = Client::open(file::context(path, context)?).await?;
    let (nodes, volumes, services, ingresses) = futures::try_join!(
        client.list::<Node>("api/v1/nodes"),
        client.list::<Volume>("api/v1/persistentvolumes"),
        client.list::<Exposed>("api/v1/services"),
        client.list::<Exposed>("apis/networking.k8s.io/v1/ingresses"),
    )?;
    check_identity(&client, &nodes, cluster, session, policy).await?;

    let testimony = Arc::make_mut(&mut policy.testimony);
    testimony.extend(volumes.iter().flat_map(Volume::statements));
    testimony.extend(services.iter().flat_map(|service| service.statements("Service")));
    testimony.extend(ingresses.iter().flat_map(|ingress| ingress.statements("Ingress")));
    session.follow(policy);
    Ok(())
}

/// The account is listed on its own evidence, since a neighbour's word would make its things this cluster's.
async fn check_identity(
    client: &Client,
    nodes: &[Node],
    cluster: &str,
    session: &mut Session,
    policy: &Policy,
) -> Result<()> {
    let host = client.host.as_deref().filter(|host| is_one_servers(host));
    let endpoint =
        host.map(|host| Statement::new(Says::Endpoint, host, format!("the kubeconfig leads to it at {host}")));
    let mut asked = Testimony::default();
    asked.extend(endpoint.clone());
    session.follow(&Policy { leftovers: false, testimony: Arc::new(asked), ..policy.clone() });
    let Listing { items, mut gaps, .. } = session.cluster(cluster).list_sharing(&Arc::default()).await;
    let ours = Vec::from_iter(items.iter().map(Arc::as_ref).filter(|item| item.speaks_for_cluster()));

    let machines = Vec::from_iter(nodes.iter().filter_map(Node::machine));
    let is_confirmed = |endpoint: Statement| {
        let note = Evidence::Note(endpoint.reason);
        ours.iter().any(|item| item.evidence.contains(&note))
    };
    // kOps' names. Private zones let two clusters have the same, so they do not outweigh a stranger's nodes.
    let names = ["api", "api.internal"].map(|label| format!("{label}.{cluster}"));
    let is_named = machines.is_empty() && host.is_some_and(|host| names.iter().any(|name| name == host));
    if is_named || endpoint.is_some_and(is_confirmed) || has_any(&ours, &machines) {
        return Ok(());
    }

    gaps.retain(|gap| !gap.tolerated && !gap.is_waived(&policy.skip_kinds));
    let context = &client.context;
    if !gaps.is_empty() {
        bail!(
            "cannot tell whether the context {context} is that of {cluster}: {}",
            listing::describe(&gaps).join("; ")
        );
    }
    let nodes = match machines.first() {
        Some(first) => format!("none of its nodes, such as {}, is a machine of that cluster", text::clean(first)),
        None => "it has no node with a provider id".into(),
    };
    Err(bad_input!(
        "nothing shows that the context {context} is that of {cluster}: {nodes}, and {} is not known as its endpoint. \
         Nothing was changed. Choose the cluster's own with --context",
        client.server
    ))
}

/// Private addresses repeat from one network to the next, and any cluster can be forwarded to this machine.
fn is_one_servers(host: &str) -> bool {
    match host.parse() {
        Ok(IpAddr::V4(address)) => !address.is_private() && !address.is_loopback() && !address.is_unspecified(),
        Ok(IpAddr::V6(address)) => !address.is_unique_local() && !address.is_loopback() && !address.is_unspecified(),
        Err(_) => host.contains('.'),
    }
}

/// Whether one of the machines is among the items, goes with one, or is a member of one.
fn has_any(items: &[&Item], machines: &[&str]) -> bool {
    let ids = items.iter().flat_map(|item| spellings(item).chain(item.takes_along.iter().map(|key| &key.id)));
    let ids = Vec::from_iter(ids.map(|id| Id::new(id)));
    let mut machines = machines.iter().map(|machine| Id::new(machine.split_once("://").map_or(machine, |(_, id)| id)));
    machines.any(|machine| ids.iter().any(|id| machine.may_be(id) || machine.is_below(id)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::sample::item;

    #[test]
    fn a_node_is_known_by_its_provider_id_on_every_cloud() {
        let set = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/pool";
        let (member, lookalike) =
            (format!("azure://{set}/virtualMachines/0"), format!("azure://{set}2/virtualMachines/0"));
        for (id, ours, neighbours) in [
            ("i-0a1b2c3d", "aws:///us-east-1a/i-0a1b2c3d", "aws:///us-east-1a/i-1a1b2c3d"),
            ("z-a/node", "gce://p/z-a/node", "gce://p/z-b/node"),
            ("42", "hcloud://42", "hcloud://420"),
            ("5e2b-41", "openstack:///5e2b-41", "openstack://RegionOne/5e2b-42"),
            (set, &member, &lookalike),
        ] {
            let machine = item(&format!("machine/{id}"), |_| ());
            assert!(has_any(&[&machine], &[ours]) && !has_any(&[&machine], &[neighbours]), "{id}");
        }
    }

    #[test]
    fn a_private_address_shows_no_cluster() {
        assert!(["203.0.113.7", "2001:db8::1", "api.dev.example.com"].into_iter().all(is_one_servers));
        assert!(!["172.16.0.2", "127.0.0.1", "::1", "fd00::1", "localhost"].into_iter().any(is_one_servers));
    }
}
