//! Requests and pages, as Google's JSON APIs share them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use khost_kit::rest::{self, Cause, Failure, Paging, Record, damaged};
use khost_kit::sdk::cloud::{Request, escape};
use khost_kit::sdk::{Operation, Result, Scope, Value};

use crate::refusal;

/// Items in one `delete` call. Each takes a request of its own, and they are sent side by side.
pub const BATCH: u32 = 50;
const PAGING: Paging = Paging::Token { told: "nextPageToken", asked: "pageToken" };

pub struct Api<'a> {
    pub project: &'a str,
    pub region: &'a str,
    /// The zones of other regions whose instances could not be listed.
    pub silent_zones: RefCell<BTreeSet<String>>,
}

/// One of Google's APIs, with the path that leads to a project in it.
#[derive(Clone, Copy)]
pub struct Service {
    pub name: &'static str,
    root: &'static str,
}

pub const COMPUTE: Service = Service { name: "compute", root: "/compute/v1/projects" };
pub const CONTAINER: Service = Service { name: "container", root: "/v1/projects" };
pub const DNS: Service = Service { name: "dns", root: "/dns/v1/projects" };
pub const FILE: Service = Service { name: "file", root: "/v1/projects" };
pub const IAM: Service = Service { name: "iam", root: "/v1/projects" };
pub const RESOURCE_MANAGER: Service = Service { name: "cloudresourcemanager", root: "/v1/projects" };

impl Service {
    /// An entry of the manifest. `path` starts below the project.
    pub fn operation(self, method: &str, path: &str, permissions: &[&str]) -> Operation {
        let name = format!("{method} {}/{{project}}/{path}", self.root);
        Operation::new(self.name, name.trim_end_matches('/')).needing(permissions)
    }
}

impl<'a> Api<'a> {
    pub fn new(scope: &'a Scope) -> Result<Self> {
        Ok(Self { region: scope.require("region")?, ..Self::anywhere(scope)? })
    }

    /// For a call that needs no region.
    pub fn anywhere(scope: &'a Scope) -> Result<Self> {
        Ok(Self { project: scope.require("project")?, region: "", silent_zones: RefCell::default() })
    }

    /// `path` starts below the project.
    pub fn request(&self, service: Service, method: &str, path: &str) -> Request {
        let path: Vec<_> = path.split('/').map(escape).collect();
        let path = format!("{}/{}/{}", service.root, escape(self.project), path.join("/"));
        Request::new(service.name, method, path.trim_end_matches('/'))
    }
}

/// The answer is always an object. Anything else is damaged, and must not be read as an empty list.
pub async fn call(request: Request) -> Result<Record, Failure> {
    let (service, path, is_deletion) = (request.service.clone(), request.path.clone(), request.method == "DELETE");
    let response =
        rest::Api::PLAIN.send(request).await.map_err(|failure| refusal::explain(failure, &service, &path))?;
    if response.status == 204 && is_deletion {
        return Ok(Record::default());
    }
    match response.json()? {
        answer @ Value::Object(_) => Ok(Record(answer)),
        _ => Err(damaged("it is no JSON object").into()),
    }
}

/// Calls it, and takes "not found" for an answer.
pub async fn call_if_exists(request: Request) -> Result<Option<Record>> {
    match call(request).await {
        Err(failure) if failure.cause == Cause::Gone => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

/// What `pick` makes of the `entries` of every page.
pub async fn pages<T>(
    request: Request,
    entries: impl Fn(&mut Value) -> Result<Vec<Value>>,
    pick: impl Fn(Record) -> Result<Option<T>>,
) -> Result<Vec<T>, Failure> {
    let checked = |page: &mut Value| match (&page["error"], &page["nextPageToken"]) {
        (Value::Null, Value::Null | Value::String(_)) => entries(page),
        _ => Err(damaged("it has an error in place of a list, or a page token that is no text")),
    };
    let send = async |request| Ok(call(request).await?.0);
    PAGING.read(request, send, checked, |entry| pick(Record(entry))).await
}

/// What `pick` makes of the list `field`, whose parent may have just been deleted. It then has nothing.
pub async fn list_if_exists<T>(
    request: Request,
    field: &str,
    pick: impl Fn(Record) -> Result<Option<T>>,
) -> Result<Vec<T>, Failure> {
    match pages(request, |page| take_list(page, field), pick).await {
        Err(failure) if failure.cause == Cause::Gone => Ok(Vec::new()),
        entries => entries,
    }
}

/// Google leaves out a list that is empty.
pub fn take_list(object: &mut Value, field: &str) -> Result<Vec<Value>> {
    if object.is_object() && object.get(field).is_none() { Ok(Vec::new()) } else { rest::take_list(object, field) }
}

/// The entries of one of Compute Engine's plain lists.
pub fn items(page: &mut Value) -> Result<Vec<Value>> {
    take_list(page, "items")
}
