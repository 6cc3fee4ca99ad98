//! Finds and deletes what kOps made for a cluster on Hetzner Cloud. It uses only what any plugin's author has.

mod api;
mod ownership;
mod resource;

use khost_sdk::v0_2::{
    Description, Error, Item, Operation, Plugin, Progress, Query, Result, Scope, Survey, Watch, join_all, try_join_all,
};

use crate::api::{Reply, SERVICE};
use crate::resource::{COLLECTIONS, Collection, NETWORK};

struct Hetzner;
khost_sdk::v0_2::export!(Hetzner);

impl Plugin for Hetzner {
    fn describe() -> Description {
        let operation = |name: String| Operation::new(SERVICE, &name);
        let mut manifest = Description::new("hetzner", env!("CARGO_PKG_VERSION"), SERVICE)
            .source("project", &[], &COLLECTIONS.map(|collection| collection.kind))
            .read(operation("GET /actions/{id}".into()));
        for Collection { kind, plural, .. } in COLLECTIONS {
            manifest = manifest
                .read(operation(format!("GET /{plural}")))
                .read(operation(format!("GET /{plural}/{{id}}")))
                .kind(kind, 20, vec![operation(format!("DELETE /{plural}/{{id}}")).subject("id", "id")]);
        }
        manifest
    }

    /// Reads the project once, however many clusters are asked for.
    async fn survey(_scope: &Scope, query: &Query) -> Result<Survey> {
        let resources = try_join_all(COLLECTIONS.map(api::list)).await?.concat();
        Ok(Survey { findings: ownership::findings(&resources, query), gaps: Vec::new(), memo: "null".into() })
    }

    async fn delete(_scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        Ok(join_all(items.iter().map(delete)).await.into_iter().map(Progress::from).collect())
    }

    async fn poll(_scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        Ok(join_all(watches.iter().map(poll)).await.into_iter().map(Progress::from).collect())
    }

    /// The kinds have the names of `hcloud`'s commands.
    fn keep_command(_scope: &Scope, item: &Item) -> Option<Vec<String>> {
        Some(["hcloud", &item.key.kind, "add-label", &item.key.id, "khost-keep=true"].map(String::from).into())
    }
}

async fn delete(item: &Item) -> Result<Progress> {
    // Hetzner does not refuse to delete a network in use. It cuts off whatever has joined since the listing.
    if item.key.kind == NETWORK {
        let Some(network) = api::get(&item.key).await? else { return Ok(Progress::Gone) };
        if let Some(newcomer) = network.users().find(|user| !item.blocked_by.contains(user)) {
            return Ok(Progress::Blocked(format!("{} {} is in it", newcomer.kind, newcomer.id)));
        }
    }
    Ok(match api::delete(&item.key).await? {
        Reply::Done | Reply::NotFound => Progress::Gone,
        Reply::Started(action) => Progress::Pending(action.to_string()),
        Reply::InUse(reason) => Progress::Blocked(reason),
    })
}

async fn poll(Watch { item, ticket }: &Watch) -> Result<Progress> {
    // A server leaves the API at once, but holds its volumes until the action ends.
    if let Some(id) = ticket.as_ref().filter(|id| !id.is_empty())
        && let Some(action) = api::action(id).await?
    {
        return match (action.status.as_str(), action.error) {
            ("success", _) => Ok(Progress::Gone),
            (_, Some(problem)) => Err(Error::Transient(format!("the action {id} failed: {problem}"))),
            _ => Ok(Progress::Pending(id.clone())),
        };
    }
    Ok(match api::get(&item.key).await? {
        None => Progress::Gone,
        Some(resource) if resource.is_being_deleted() => Progress::Pending(String::new()),
        Some(resource) => Progress::Present(resource.tags()),
    })
}
