//! Requests, pages and errors, as Google's JSON APIs share them.

use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::v0_2::cloud::{Request, escape};
use khost_sdk::v0_2::{Error, Operation, Result, Scope, Value};
use serde::Deserialize;
use serde_json::Map;

use crate::link::{Link, Place};

/// Names in one filter. Forty of the longest keep a URL under 4 KiB.
const NAMES_PER_FILTER: usize = 40;

pub struct Api<'a> {
    pub project: &'a str,
    pub region: &'a str,
}

/// One of Google's APIs, with the path that leads to a project in it.
#[derive(Clone, Copy)]
pub struct Service {
    name: &'static str,
    root: &'static str,
}

pub const COMPUTE: Service = Service { name: "compute", root: "/compute/v1/projects" };
pub const CONTAINER: Service = Service { name: "container", root: "/v1/projects" };
pub const DNS: Service = Service { name: "dns", root: "/dns/v1/projects" };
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
        Ok(Self { project: scope.require("project")?, region: scope.require("region")? })
    }

    /// For a call that needs no region.
    pub fn anywhere(scope: &'a Scope) -> Result<Self> {
        Ok(Self { project: scope.require("project")?, region: "" })
    }

    /// `path` starts below the project.
    pub fn request(&self, service: Service, method: &str, path: &str) -> Request {
        let path: Vec<_> = path.split('/').map(escape).collect();
        let path = format!("{}/{}/{}", service.root, escape(self.project), path.join("/"));
        Request::new(service.name, method, path.trim_end_matches('/'))
    }
}

/// What went wrong, as far as it changes what to do next.
#[derive(Clone, PartialEq, Eq)]
pub enum Cause {
    NotFound,
    InUse,
    /// Another operation on the resource is running.
    NotReady,
    /// The API is off, in the project of this number or id if Google says which. It may be the credentials' project.
    Disabled(Option<String>),
    BadRequest,
    Other,
}

#[derive(Clone)]
pub struct Failure {
    pub cause: Cause,
    pub error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { cause: Cause::Other, error }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Failure {
    pub fn message(&self) -> &str {
        let (Error::Transient(text)
        | Error::Denied(text)
        | Error::Protected(text)
        | Error::Invalid(text)
        | Error::Other(text)) = &self.error;
        text
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    message: String,
    status: String,
    /// Compute Engine and Cloud DNS give their reasons here, newer APIs in `details`.
    errors: Vec<Reason>,
    details: Vec<Reason>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reason {
    reason: String,
    metadata: Value,
}

#[derive(Deserialize)]
struct Envelope {
    error: Problem,
}

/// The answer is always an object. Anything else is damaged, and must not be read as an empty list.
pub async fn call(request: Request) -> Result<Value, Failure> {
    let (service, is_deletion) = (request.service.clone(), request.method == "DELETE");
    let response = request.send().await.map_err(Error::from)?;
    match response.status {
        204 if is_deletion => Ok(Value::Object(Map::new())),
        200..300 => match response.json::<Value>()? {
            answer @ Value::Object(_) => Ok(answer),
            _ => Err(damaged("it is no JSON object").into()),
        },
        // A 404 that is not in Google's form comes from a wrong endpoint, and does not mean gone.
        status => Err(classify(&service, status, response.json::<Envelope>()?.error)),
    }
}

pub fn damaged(how: &str) -> Error {
    Error::Other(format!("Google's answer is damaged: {how}; check the endpoint and any proxy"))
}

/// The project that a disabled API is disabled in.
fn consumer(message: &str, details: &[Reason]) -> Option<String> {
    let in_details = details.iter().find_map(|detail| detail.metadata["consumer"].as_str()?.strip_prefix("projects/"));
    let in_message = || message.split_once("has not been used in project ")?.1.split(' ').next();
    in_details.or_else(in_message).map(String::from)
}

fn classify(service: &str, status: u16, problem: Problem) -> Failure {
    let Problem { message, status: condition, errors, details } = problem;
    let is = |reasons: &[&str]| errors.iter().chain(&details).any(|given| reasons.contains(&given.reason.as_str()));
    let (cause, error) = match status {
        403 if is(&["accessNotConfigured", "SERVICE_DISABLED"]) => {
            let advice = format!("the API {service}.googleapis.com is disabled; enable it, or check --project");
            (Cause::Disabled(consumer(&message, &details)), Error::Denied(format!("{advice}: {message}")))
        }
        403 if is(&["quotaExceeded", "dailyLimitExceeded"]) => {
            (Cause::Other, Error::Other(format!("a quota is used up; raise it, or run again later: {message}")))
        }
        403 if is(&["CONSUMER_INVALID"]) || message.starts_with("Permission denied on resource project") => {
            let advice = "the project does not exist, or these credentials cannot see it; check --project";
            (Cause::Other, Error::Invalid(format!("{advice}: {message}")))
        }
        401 => (Cause::Other, Error::Denied(format!("Google did not accept the credentials: {message}"))),
        403 => (Cause::Other, Error::Denied(message)),
        404 => (Cause::NotFound, Error::Other(message)),
        _ if is(&["resourceInUseByAnotherResource", "containerNotEmpty"]) => (Cause::InUse, Error::Other(message)),
        _ if is(&["resourceNotReady"]) => (Cause::NotReady, Error::Transient(message)),
        _ if service == CONTAINER.name && (condition == "ABORTED" || message.contains("incompatible operation")) => {
            (Cause::NotReady, Error::Transient(message))
        }
        _ if message.contains("protected against deletion") => (Cause::Other, Error::Protected(message)),
        400 => (Cause::BadRequest, Error::Other(message)),
        _ => (Cause::Other, Error::Other(format!("status {status}: {message}"))),
    };
    Failure { cause, error }
}

/// Calls it, and takes "not found" for an answer.
pub async fn call_if_exists(request: Request) -> Result<Option<Value>> {
    match call(request).await {
        Err(failure) if failure.cause == Cause::NotFound => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

/// Hands over one page at a time, up to the last. An empty page is not the end.
pub async fn each_page(first: Request, mut visit: impl FnMut(Value) -> Result<()>) -> Result<(), Failure> {
    let (mut request, mut tokens) = (first.clone(), BTreeSet::new());
    loop {
        let page = call(request).await?;
        let token = match &page["nextPageToken"] {
            Value::Null => String::new(),
            Value::String(token) => token.clone(),
            _ => return Err(damaged("its page token is no text").into()),
        };
        if !page["error"].is_null() {
            return Err(damaged("it has an error in place of a list").into());
        }
        visit(page)?;
        if token.is_empty() {
            return Ok(());
        }
        request = first.clone().query("pageToken", &token);
        if !tokens.insert(token) {
            return Err(damaged("a page token repeats, so the list would never end").into());
        }
    }
}

/// What `read` makes of the entries of the list `field`, on every page.
pub async fn list<T>(
    request: Request,
    field: &str,
    read: impl Fn(Value) -> Result<Option<T>>,
) -> Result<Vec<T>, Failure> {
    let mut kept = Vec::new();
    each_page(request, |mut page| {
        for entry in take_list(&mut page, field)? {
            kept.extend(read(entry)?);
        }
        Ok(())
    })
    .await?;
    Ok(kept)
}

/// As `list`, where the parent may have just been deleted. It then has nothing.
pub async fn list_if_exists<T>(
    request: Request,
    field: &str,
    read: impl Fn(Value) -> Result<Option<T>>,
) -> Result<Vec<T>, Failure> {
    match list(request, field, read).await {
        Err(failure) if failure.cause == Cause::NotFound => Ok(Vec::new()),
        entries => entries,
    }
}

/// Google leaves out a list that is empty.
pub fn take_list(object: &mut Value, field: &str) -> Result<Vec<Value>> {
    let object = object.as_object_mut().ok_or_else(|| damaged("a list is in no JSON object"))?;
    match object.remove(field) {
        None => Ok(Vec::new()),
        Some(Value::Array(entries)) => Ok(entries),
        Some(_) => Err(damaged(&format!("its `{field}` is no list"))),
    }
}

/// A field without which an entry cannot be told from others. Leaving the entry out would hide a leak.
pub fn required<'v>(entry: &'v Value, field: &str) -> Result<&'v str> {
    entry[field].as_str().ok_or_else(|| damaged(&format!("an entry has no `{field}`")))
}

/// Filters for Compute Engine's lists that let only these links' names through, each with the place to list.
pub fn name_filters<'a>(links: &[Link<'a>]) -> Vec<(Place<'a>, String)> {
    let mut places = BTreeMap::<_, BTreeSet<_>>::new();
    for link in links {
        places.entry(link.place).or_default().insert(format!("(name = \"{}\")", link.name));
    }
    let mut filters = Vec::new();
    for (place, terms) in places {
        filters.extend(Vec::from_iter(terms).chunks(NAMES_PER_FILTER).map(|terms| (place, terms.join(" OR "))));
    }
    filters
}
