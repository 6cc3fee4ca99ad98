//! Spot's paths and envelope. The host adds the token and the account.

use chrono::DateTime;
use khost_sdk::cloud::{Request, escape};
use khost_sdk::{Claim, Error, Evidence, Item, Operation, Permit, Result, Value};
use serde::{Deserialize, Serialize};

use crate::marks;

const SERVICE: &str = "spotinst";
/// Their HTTP status is not documented, so the code alone decides.
const NOT_FOUND: [&str; 3] = ["GROUP_DOESNT_EXIST", "CLUSTER_DOESNT_EXIST", "CANT_GET_OCEAN_LAUNCH_SPEC"];

/// One list of Spot's API. It is also the state of each item in it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Collection {
    Elastigroups,
    Oceans,
    /// Those of the Ocean with this id.
    LaunchSpecs(String),
}

impl Collection {
    fn path(&self) -> &'static str {
        match self {
            Self::Elastigroups => "/aws/ec2/group",
            Self::Oceans => "/ocean/aws/k8s/cluster",
            Self::LaunchSpecs(_) => "/ocean/aws/k8s/launchSpec",
        }
    }

    fn selector(&self) -> &'static str {
        match self {
            Self::Elastigroups => "elastigroup",
            Self::Oceans => "ocean",
            Self::LaunchSpecs(_) => "launch-spec",
        }
    }

    pub fn read(&self) -> Operation {
        Operation::new(SERVICE, &format!("GET {}", self.path()))
    }

    pub fn permit(&self) -> Permit {
        let permit = Operation::new(SERVICE, &format!("DELETE {}/{{id}}", self.path())).bind("id", self.selector());
        if let Self::LaunchSpecs(_) = self { permit.fix("forceDelete", "true") } else { permit }
    }

    pub fn deletion(&self, id: &str) -> Request {
        let request = Request::new(SERVICE, "DELETE", format!("{}/{}", self.path(), escape(id)));
        // Otherwise an Ocean that is only a template keeps its last launch spec.
        if let Self::LaunchSpecs(_) = self { request.query("forceDelete", "true") } else { request }
    }

    /// Spot's lists have no pages.
    pub async fn list(&self) -> Result<Vec<Value>> {
        let request = Request::new(SERVICE, "GET", self.path());
        let Self::LaunchSpecs(ocean) = self else { return call(request).await.map_err(|refusal| refusal.error) };
        let refusal = match call(request.query("oceanId", ocean)).await {
            Ok(specs) => return Ok(specs.into_iter().filter(|spec| spec["oceanId"] == *ocean).collect()),
            Err(refusal) => refusal,
        };
        // An Ocean that is gone has no launch specs, whichever code says so.
        match call(Request::new(SERVICE, "GET", Self::Oceans.path())).await {
            Ok(oceans) if oceans.iter().all(|it| it["id"] != *ocean) => Ok(Vec::new()),
            _ => Err(refusal.error),
        }
    }

    /// The item for a record that `evidence` makes the cluster's, unless its tags say otherwise.
    pub fn item(&self, kind: &str, record: &Value, cluster: &str, evidence: Evidence) -> Result<Item> {
        let id =
            record["id"].as_str().ok_or_else(|| Error::Other(format!("Spot listed {} with no id", record["name"])))?;
        let mut item = Item::new(kind, id, Claim::Owned, evidence).select(self.selector(), id).with_state(self);
        item.label = record["name"].as_str().unwrap_or(id).into();
        item.tags = marks::tags(record);
        item.created = record["createdAt"].as_str().and_then(seconds);
        if let Some(why) = marks::objection(record, cluster) {
            item.claim = Claim::Shared;
            item.evidence.push(Evidence::Note(why));
        }
        Ok(item)
    }
}

fn seconds(time: &str) -> Option<u64> {
    // `%#z` takes both `Z` and `+0000`.
    DateTime::parse_from_str(time, "%Y-%m-%dT%H:%M:%S%.f%#z").ok()?.timestamp().try_into().ok()
}

pub struct Refusal {
    pub is_not_found: bool,
    pub error: Error,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { is_not_found: false, error }
    }
}

#[derive(Deserialize)]
struct Envelope {
    response: Body,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    items: Option<Vec<Value>>,
    count: Option<usize>,
    errors: Vec<Problem>,
}

impl Body {
    /// A list that is missing or short is no answer. Read as empty, it would pass for proof that all is gone.
    fn list(self) -> Option<Vec<Value>> {
        let items = self.items.or_else(|| (self.count == Some(0)).then(Vec::new))?;
        let is_whole = items.len() >= self.count.unwrap_or(0) && items.iter().all(|item| item["id"].is_string());
        (is_whole && self.errors.is_empty()).then_some(items)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    code: String,
    message: String,
}

pub async fn call(request: Request) -> Result<Vec<Value>, Refusal> {
    let (is_delete, what) = (request.method == "DELETE", format!("{} {}", request.method, request.path));
    let response = request.send().await.map_err(Error::from)?;
    if response.status == 200 {
        let items = if is_delete { Some(Vec::new()) } else { response.json::<Envelope>()?.response.list() };
        return Ok(items.ok_or_else(|| Error::Other(format!("Spot's answer to {what} is not a whole list")))?);
    }
    // The status must be reported even if a proxy wrote the body.
    let problems = response.json::<Envelope>().map(|envelope| envelope.response.errors).unwrap_or_default();
    let details: String = problems.iter().map(|problem| format!(", {}: {}", problem.code, problem.message)).collect();
    let message = format!("Spot answered {what} with status {}{details}", response.status);
    let error = match response.status {
        401 | 403 => Error::Denied(format!("{message}; check the token, its permissions and the account")),
        _ => Error::Other(message),
    };
    Err(Refusal { is_not_found: problems.iter().any(|problem| NOT_FOUND.contains(&problem.code.as_str())), error })
}
