//! Finds and deletes a cluster's widgets.

use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::v0_2::cloud::{Request, escape};
use khost_sdk::v0_2::*;
use serde::Deserialize;

const PROVIDER: &str = "widgets"; // Names `[providers.widgets]` in khost.toml, and its one service.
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
    created: Option<u64>, // Seconds since 1970. Without it, `khost sweep` cannot tell a cluster's age.
    tags: Option<BTreeMap<String, String>>,
}

/// `--protect tag:` and `khost-keep` see only these. With the cluster among them, khost notices a change of owner.
fn tags(widget: &Widget) -> Vec<Field> {
    let cluster = widget.cluster.iter().map(|cluster| Field::new("cluster", cluster));
    cluster.chain(widget.tags.iter().flatten().map(|(name, value)| Field::new(name, value))).collect()
}

struct Widgets;
export!(Widgets);

impl Plugin for Widgets {
    fn describe() -> Description {
        // The host lets a delete through only if `{id}` is the `id` of an item in the approved plan.
        let delete = Operation::new(PROVIDER, "DELETE /widgets/{id}").subject("id", "id");
        Description::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), PROVIDER)
            .read(Operation::new(PROVIDER, "GET /widgets"))
            .read(Operation::new(PROVIDER, "GET /widgets/{id}"))
            .kind(KIND, 20, vec![delete])
            .source("widgets", &[], &[KIND])
    }

    async fn discover(scope: &Scope, _source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        let ours = list().await?.into_iter().filter(|widget| widget.cluster.as_ref() == Some(&scope.cluster));
        let evidence = Evidence::Tag(Field::new("cluster", &scope.cluster));
        let item = |id: &str| Item::new(KIND, id, Claim::Owned, evidence.clone());
        Ok(ours.map(|it| Item { tags: tags(&it), created: it.created, label: it.name, ..item(&it.id) }).collect())
    }

    async fn clusters(_scope: &Scope) -> Result<Vec<String>> {
        Ok(list().await?.into_iter().filter_map(|widget| widget.cluster).collect())
    }

    async fn delete(_scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        Ok(join_all(items.iter().map(remove)).await.into_iter().map(Progress::from).collect())
    }

    async fn poll(_scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        Ok(join_all(watches.iter().map(|watch| look(&watch.item))).await.into_iter().map(Progress::from).collect())
    }
}

async fn list() -> Result<Vec<Widget>> {
    let first = Request::new(PROVIDER, "GET", "/widgets");
    let (mut widgets, mut request, mut asked) = (Vec::new(), first.clone(), BTreeSet::new());
    while asked.insert(request.path.clone()) {
        let page: Page = request.send().await?.ok()?.json()?;
        widgets.extend(page.widgets);
        let Some(next) = page.next else { return Ok(widgets) };
        request = first.clone().query("page", &next);
    }
    Err(Error::Other("the pages of widgets go in a circle".into()))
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
        _ => Ok(Progress::Present(tags(&response.ok()?.json()?))),
    }
}

fn about(item: &Item, method: &str) -> Request {
    Request::new(PROVIDER, method, format!("/widgets/{}", escape(&item.key.id)))
}
