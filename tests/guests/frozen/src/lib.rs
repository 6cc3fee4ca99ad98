//! Deletes widgets through version 0.1.0 of the interface, as a plugin built before 0.2 does.

wit_bindgen::generate!({ path: "../../../wit/0.1.0", world: "teardown" });

use exports::khost::plugin::deleter::{self, Progress, Watch};
use exports::khost::plugin::lister;
use exports::khost::plugin::manifest::{self, Description, Kind, Operation, Permit, Source};
use khost::plugin::cloud::{self, Request, Response};
use khost::plugin::types::{Claim, Error, Evidence, Field, Item, Key, Scope};
use serde_json::Value;

const PROVIDER: &str = "widgets";
const KIND: &str = "widget";

struct Frozen;
export!(Frozen);

fn field(name: &str, value: &str) -> Field {
    Field { name: name.into(), value: value.into() }
}

fn request(method: &str, path: String) -> Request {
    Request { service: PROVIDER.into(), method: method.into(), path, headers: Vec::new(), body: Vec::new() }
}

fn other(error: impl std::fmt::Debug) -> Error {
    Error::Other(format!("{error:?}"))
}

/// Each widget's id and cluster.
fn widgets() -> Result<Vec<(String, String)>, Error> {
    let response = cloud::send(&request("GET", "/widgets".into())).map_err(other)?;
    let page: Value = serde_json::from_slice(&response.body).map_err(other)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let widgets = page["widgets"].as_array().ok_or_else(|| other(&page))?;
    Ok(widgets.iter().map(|widget| (text(&widget["id"]), text(&widget["cluster"]))).collect())
}

fn send_each<'a>(method: &str, items: impl Iterator<Item = &'a Item>) -> Result<Vec<Response>, Error> {
    let requests: Vec<_> = items.map(|item| request(method, format!("/widgets/{}", item.key.id))).collect();
    cloud::send_all(&requests).into_iter().map(|answer| answer.map_err(other)).collect()
}

impl manifest::Guest for Frozen {
    fn describe() -> Description {
        let operation = |name: &str| Operation { service: PROVIDER.into(), name: name.into(), permissions: Vec::new() };
        let delete = operation("DELETE /widgets/{id}");
        let permit = Permit { operation: delete, bound: vec![field("id", "id")], fixed: Vec::new(), free: Vec::new() };
        Description {
            name: "frozen".into(),
            version: "0.1.0".into(),
            provider: PROVIDER.into(),
            settings: Vec::new(),
            reads: vec![operation("GET /widgets"), operation("GET /widgets/{id}")],
            kinds: vec![Kind { name: KIND.into(), permits: vec![permit], max_batch: 10 }],
            sources: vec![Source { name: "widgets".into(), needs: Vec::new(), yields: vec![KIND.into()] }],
            task_kinds: Vec::new(),
        }
    }
}

impl lister::Guest for Frozen {
    fn discover(scope: Scope, _source: String, _known: Vec<Item>) -> Result<Vec<Item>, Error> {
        let item = |(id, cluster): (String, String)| Item {
            key: Key { kind: KIND.into(), id: id.clone() },
            selector: vec![field("id", &id)],
            label: id,
            claim: Claim::Owned,
            evidence: vec![Evidence::Tag(field("cluster", &cluster))],
            incarnation: None,
            created: None,
            tags: Vec::new(),
            blocks: Vec::new(),
            blocked_by: Vec::new(),
            recreates: Vec::new(),
            batch: None,
            state: "null".into(),
        };
        Ok(widgets()?.into_iter().filter(|(_, cluster)| *cluster == scope.cluster).map(item).collect())
    }

    fn clusters(_scope: Scope) -> Result<Vec<String>, Error> {
        Ok(widgets()?.into_iter().map(|(_, cluster)| cluster).collect())
    }

    fn dump(_scope: Scope, items: Vec<Item>) -> Result<String, Error> {
        let resources: Vec<_> = items.iter().map(|item| serde_json::json!({"type": KIND, "id": item.key.id})).collect();
        Ok(serde_json::json!({"resources": resources}).to_string())
    }
}

impl deleter::Guest for Frozen {
    fn delete(_scope: Scope, items: Vec<Item>) -> Result<Vec<Progress>, Error> {
        Ok(send_each("DELETE", items.iter())?.iter().map(|_| Progress::Pending(String::new())).collect())
    }

    fn poll(_scope: Scope, watches: Vec<Watch>) -> Result<Vec<Progress>, Error> {
        let progress = |response: &Response| match response.status {
            404 => Progress::Gone,
            _ => Progress::Blocked("it still exists".into()),
        };
        Ok(send_each("GET", watches.iter().map(|watch| &watch.item))?.iter().map(progress).collect())
    }
}
