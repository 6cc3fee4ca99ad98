//! Finds and deletes a cluster's widgets.

use khost_sdk::cloud::{Request, escape};
use khost_sdk::{
    Claim, Description, Evidence, Field, Item, Operation, Plugin, Progress, Result, Scope, Watch, join_all,
};
use serde::Deserialize;

/// Names `[providers.widgets]` in khost.toml, and is also the name of its one service.
const PROVIDER: &str = "widgets";
const KIND: &str = "widget";

#[derive(Deserialize)]
struct Page {
    widgets: Vec<Widget>,
    next: Option<String>,
}

#[derive(Deserialize)]
struct Widget {
    id: String,
    name: String,
    cluster: Option<String>,
}

struct Widgets;
khost_sdk::export!(Widgets);

impl Plugin for Widgets {
    fn describe() -> Description {
        // The host lets a delete through only if `{id}` is the `id` of an item in the approved plan.
        let delete = Operation::new(PROVIDER, "DELETE /widgets/{id}").bind("id", "id");
        Description::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), PROVIDER)
            .read(Operation::new(PROVIDER, "GET /widgets"))
            .read(Operation::new(PROVIDER, "GET /widgets/{id}"))
            .kind(KIND, 20, vec![delete])
            .source("widgets", &[], &[KIND])
    }

    async fn discover(scope: &Scope, _source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        let ours = list().await?.into_iter().filter(|widget| widget.cluster.as_ref() == Some(&scope.cluster));
        let evidence = Evidence::Tag(Field::new("cluster", &scope.cluster));
        Ok(ours
            .map(|widget| Item::new(KIND, widget.id, Claim::Owned, evidence.clone()).labelled(widget.name))
            .collect())
    }

    async fn delete(_scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        Ok(join_all(items.iter().map(remove)).await.into_iter().map(Progress::from).collect())
    }

    async fn poll(_scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        Ok(join_all(watches.iter().map(|watch| look(&watch.item))).await.into_iter().map(Progress::from).collect())
    }

    async fn clusters(_scope: &Scope) -> Result<Vec<String>> {
        Ok(list().await?.into_iter().filter_map(|widget| widget.cluster).collect())
    }
}

async fn list() -> Result<Vec<Widget>> {
    let first = Request::new(PROVIDER, "GET", "/widgets");
    let (mut widgets, mut request) = (Vec::new(), first.clone());
    loop {
        let page: Page = request.send().await?.ok()?.json()?;
        widgets.extend(page.widgets);
        let Some(next) = page.next else { return Ok(widgets) };
        request = first.clone().query("page", &next);
    }
}

async fn remove(item: &Item) -> Result<Progress> {
    let response = about(item, "DELETE").send().await?;
    match response.status {
        404 => Ok(Progress::Gone),
        409 => Ok(Progress::Blocked("it is in use".into())),
        _ => response.ok().map(|_| Progress::Gone),
    }
}

async fn look(item: &Item) -> Result<Progress> {
    let response = about(item, "GET").send().await?;
    match response.status {
        404 => Ok(Progress::Gone),
        _ => response.ok().map(|_| Progress::Blocked("it still exists".into())),
    }
}

fn about(item: &Item, method: &str) -> Request {
    Request::new(PROVIDER, method, format!("/widgets/{}", escape(&item.key.id)))
}
