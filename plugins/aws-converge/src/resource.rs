//! The values that every kind works with.

use khost_judge::names::hashed;
use khost_sdk::converge::{Observation, Problem, Step, Task};
use khost_sdk::{Error, Item, Result, Scope, Value, json};
use serde::de::DeserializeOwned;

use crate::aws::{AwsError, AwsResult};

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::Invalid(error.to_string()))
}

/// A string of a spec or a state, or nothing.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(Into::into)
}

/// None where AWS answers with an empty string for something that is not set.
pub fn filled(text: Option<&str>) -> Option<String> {
    text.filter(|text| !text.is_empty()).map(Into::into)
}

/// The only one of `found`, if any. `what` names them in the plural.
pub fn at_most_one<T>(mut found: Vec<T>, what: &str, id: impl Fn(&T) -> &str) -> Result<Option<T>> {
    if found.len() > 1 {
        let ids = found.iter().map(id).collect::<Vec<_>>().join(", ");
        return Err(Error::Other(format!("there are several {what}: {ids}; remove or retag all but one")));
    }
    Ok(found.pop())
}

/// For a read about something just listed. If that is gone, the listing is out of date and worth repeating.
pub fn vanished(error: AwsError) -> Error {
    if error.is_not_found() { Error::Transient(error.to_string()) } else { error.into() }
}

/// What came of a step's writes. With one of the `later` codes, AWS is not ready for them yet.
pub fn step(written: AwsResult<()>, later: &[&str]) -> Result<Step> {
    match written {
        Ok(()) => Ok(Step::Taken),
        Err(error) if error.is(later) => Ok(Step::Later(error.to_string())),
        Err(error) => Err(error.into()),
    }
}

/// The letters and digits of `name` that fit into `limit` bytes, with a hash that keeps it apart from other names.
pub fn cleaned(name: &str, limit: usize) -> String {
    let hash = hashed(name, 0);
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut kept = if words.is_empty() { "x".into() } else { words.join("-") };
    kept.truncate(limit - hash.len());
    format!("{}{hash}", kept.trim_end_matches('-'))
}

/// Which resource a call is about.
#[derive(Clone, Copy)]
pub struct Who<'a> {
    pub cluster: &'a str,
    pub name: &'a str,
    /// Someone else owns it, so it is only read, and needs none of the cluster's tags.
    pub read_only: bool,
}

impl<'a> Who<'a> {
    pub fn new(scope: &'a Scope, task: &'a Task) -> Self {
        Self { cluster: &scope.cluster, name: &task.name, read_only: task.read_only }
    }

    /// What comes before the cluster's name, if the name is one that no other cluster would give:
    /// `nodes.C` or `a.masters.C`, but not `nodes.b.C`, which is cluster `b.C`'s.
    pub fn group(self) -> Option<&'a str> {
        let group = self.name.strip_suffix(self.cluster)?.strip_suffix('.')?;
        let first = group.strip_suffix(".masters").unwrap_or(group);
        (!first.is_empty() && !first.contains('.')).then_some(group)
    }
}

/// An [`Observation`], parsed.
#[derive(Default)]
pub struct Seen {
    pub wanted: Value,
    /// Null if the resource does not exist.
    pub actual: Value,
    pub outputs: Value,
    pub provisioning: bool,
    pub obsolete: Vec<Item>,
    pub notes: Vec<String>,
    pub state: Value,
    changed: Vec<String>,
}

impl Seen {
    /// A resource that is not known to exist.
    pub fn wanting(wanted: Value) -> Self {
        Self { wanted, outputs: json!({}), ..Self::default() }
    }

    pub fn read(seen: &Observation, changed: &[String]) -> Result<Self> {
        Ok(Self {
            wanted: parse(&seen.wanted)?,
            actual: parse(seen.actual.as_deref().unwrap_or("null"))?,
            outputs: parse(&seen.outputs)?,
            state: parse(&seen.state)?,
            changed: changed.to_vec(),
            ..Self::default()
        })
    }

    pub fn exists(&self) -> bool {
        !self.actual.is_null()
    }

    pub fn differs(&self, field: &str) -> bool {
        self.changed.iter().any(|changed| changed == field)
    }

    pub fn id(&self) -> &str {
        self.outputs["id"].as_str().unwrap_or_default()
    }
}

impl From<Seen> for Observation {
    fn from(seen: Seen) -> Self {
        Self {
            wanted: seen.wanted.to_string(),
            actual: seen.exists().then(|| seen.actual.to_string()),
            outputs: seen.outputs.to_string(),
            ready: !seen.provisioning,
            state: seen.state.to_string(),
            obsolete: seen.obsolete,
            notes: seen.notes,
        }
    }
}

/// An object without its nulls: in `wanted`, those fields are then left alone.
pub fn given(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// The mistakes of one spec.
#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// `path` is joined with dots.
    pub fn add(&mut self, path: &str, message: impl Into<String>) {
        self.0.push(Problem { path: path.split('.').map(Into::into).collect(), message: message.into() });
    }

    pub fn when(&mut self, wrong: bool, path: &str, message: &str) {
        if wrong {
            self.add(path, message);
        }
    }

    /// Requires an EC2 id of the sort that `prefix` marks.
    pub fn id(&mut self, path: &str, id: Option<&str>, prefix: &str) {
        let fits = |id: &str| {
            let digits = id.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('-')).unwrap_or_default();
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_lowercase())
        };
        if let Some(id) = id.filter(|id| !fits(id)) {
            self.add(path, format!("{id:?} is not an id like {prefix}-0abc"));
        }
    }

    pub fn arn(&mut self, path: &str, arn: Option<&str>) {
        if let Some(arn) = arn.filter(|arn| !arn.starts_with("arn:") || arn.contains(char::is_whitespace)) {
            self.add(path, format!("{arn:?} is not an ARN"));
        }
    }

    pub fn address(&mut self, path: &str, address: Option<&str>) {
        if let Some(address) = address.filter(|address| address.parse::<std::net::Ipv4Addr>().is_err()) {
            self.add(path, format!("{address:?} is not an IPv4 address like 192.0.2.1"));
        }
    }

    /// Requires that no two entries of `list` have the same `field`.
    pub fn distinct(&mut self, list: &str, field: &str, values: Vec<String>) {
        for (index, value) in values.iter().enumerate().filter(|(index, value)| values[..*index].contains(value)) {
            self.add(&format!("{list}.{index}.{field}"), format!("`{list}` has {value} twice; remove one"));
        }
    }

    pub fn security_groups(&mut self, groups: &[String]) {
        for (index, group) in groups.iter().enumerate() {
            self.id(&format!("securityGroups.{index}"), Some(group), "sg");
        }
        self.distinct("securityGroups", "", groups.to_vec());
    }
}
