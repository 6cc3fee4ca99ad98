//! Requests, pages and errors, as Google's JSON APIs share them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::cloud::{Request, escape};
use khost_sdk::{Error, Operation, Result, Scope, Value};
use serde::Deserialize;

use crate::link::{Link, Place};
use crate::survey::Project;

/// Names in one filter. Forty of the longest keep a URL under 4 KiB.
const NAMES_PER_FILTER: usize = 40;

pub struct Api<'a> {
    pub cluster: &'a str,
    pub project: &'a str,
    pub region: &'a str,
    /// Kept for a call that surveys more than once.
    pub surveyed: OnceCell<Project>,
}

/// One of Google's APIs, with the path that leads to a project in it.
#[derive(Clone, Copy)]
pub struct Service {
    name: &'static str,
    root: &'static str,
}

pub const COMPUTE: Service = Service { name: "compute", root: "/compute/v1/projects" };
pub const DNS: Service = Service { name: "dns", root: "/dns/v1/projects" };
pub const IAM: Service = Service { name: "iam", root: "/v1/projects" };

impl Service {
    /// An entry of the manifest. `path` starts below the project.
    pub fn operation(self, method: &str, path: &str, permissions: &[&str]) -> Operation {
        Operation::new(self.name, &format!("{method} {}/{{project}}/{path}", self.root)).needing(permissions)
    }
}

impl<'a> Api<'a> {
    pub fn new(scope: &'a Scope) -> Result<Self> {
        Ok(Self {
            cluster: &scope.cluster,
            project: scope.require("project")?,
            region: scope.require("region")?,
            surveyed: OnceCell::new(),
        })
    }

    /// `path` starts below the project.
    pub fn request(&self, service: Service, method: &str, path: &str) -> Request {
        let path: Vec<_> = path.split('/').map(escape).collect();
        Request::new(service.name, method, format!("{}/{}/{}", service.root, escape(self.project), path.join("/")))
    }
}

/// What went wrong, as far as it changes what to do next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    NotFound,
    InUse,
    /// Another operation on the resource is running.
    NotReady,
    Disabled,
    BadRequest,
    Other,
}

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
    /// Compute Engine and Cloud DNS give their reasons here, newer APIs in `details`.
    errors: Vec<Reason>,
    details: Vec<Reason>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reason {
    reason: String,
}

#[derive(Deserialize)]
struct Envelope {
    error: Problem,
}

pub async fn call(request: Request) -> Result<Value, Failure> {
    let service = request.service.clone();
    let response = request.send().await.map_err(Error::from)?;
    match response.status {
        204 => Ok(Value::Null),
        200..300 => Ok(response.json()?),
        // A 404 that is not in Google's form comes from a wrong endpoint, and does not mean gone.
        status => Err(classify(&service, status, response.json::<Envelope>()?.error)),
    }
}

fn classify(service: &str, status: u16, problem: Problem) -> Failure {
    let Problem { message, errors, details } = problem;
    let is = |reasons: &[&str]| errors.iter().chain(&details).any(|given| reasons.contains(&given.reason.as_str()));
    let (cause, error) = match status {
        403 if is(&["accessNotConfigured", "SERVICE_DISABLED"]) => {
            let advice = format!("the API {service}.googleapis.com is disabled; enable it, or check --project");
            (Cause::Disabled, Error::Denied(format!("{advice}: {message}")))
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
        _ if is(&["resourceInUseByAnotherResource"]) => (Cause::InUse, Error::Other(message)),
        _ if is(&["resourceNotReady"]) => (Cause::NotReady, Error::Transient(message)),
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
    let mut request = first.clone();
    loop {
        let page = call(request).await?;
        let token = page["nextPageToken"].as_str().unwrap_or_default().to_owned();
        visit(page)?;
        if token.is_empty() {
            return Ok(());
        }
        request = first.clone().query("pageToken", &token);
    }
}

/// The entries of the list `field` on every page, as far as `keep` wants them.
pub async fn list(request: Request, field: &str, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>, Failure> {
    let mut kept = Vec::new();
    each_page(request, |mut page| {
        kept.extend(take_list(&mut page, field).into_iter().filter(&keep));
        Ok(())
    })
    .await?;
    Ok(kept)
}

pub fn take_list(object: &mut Value, field: &str) -> Vec<Value> {
    object.get_mut(field).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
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
