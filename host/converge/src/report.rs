//! What a preview or a run found and did, as data and as text.

use std::fmt;

use khost_engine::item::{Claim, Fault, Item};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::diff::Change;
use crate::spec::reference;
use crate::{Action, Lifecycle, Spec, Task};

const VERSION: u32 = 1;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Everything was compared, and nothing changed.
    Preview,
    /// Everything matches, and what was obsolete is gone.
    Done,
    /// Something failed, or remains.
    Incomplete,
    /// The spec asks for what cannot be. Nothing changed.
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verb {
    None,
    Create,
    Update,
    Replace,
    Delete,
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Planned,
    Done,
    Refused,
    Failed,
    /// The cloud refused it, and its lifecycle makes that a warning.
    Denied,
    Skipped,
    Deleted,
    Kept,
    Remains,
}

/// One resource of the spec.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Entry {
    pub kind: String,
    pub name: String,
    pub lifecycle: Lifecycle,
    pub action: Verb,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub warnings: Vec<String>,
    pub changes: Vec<Change>,
    pub outputs: Map<String, Value>,
}

impl Entry {
    pub fn new(task: &Task) -> Self {
        Self {
            kind: task.kind.clone(),
            name: task.name.clone(),
            lifecycle: task.lifecycle,
            action: Verb::None,
            status: Status::Planned,
            reason: None,
            warnings: Vec::new(),
            changes: Vec::new(),
            outputs: Map::new(),
        }
    }

    pub fn key(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn note(&mut self, action: &Action) {
        (self.action, self.reason) = match action {
            Action::Create => (Verb::Create, None),
            Action::Update => (Verb::Update, None),
            Action::Replace { reason, .. } => (Verb::Replace, Some(reason.clone())),
        };
    }

    pub fn fail(&mut self, failure: Fault) {
        (self.status, self.reason) = match failure {
            Fault::Denied(_) if self.lifecycle == Lifecycle::WarnIfInsufficientAccess => {
                self.warnings.push(failure.to_string());
                (Status::Denied, None)
            }
            Fault::Invalid(cause) => (Status::Refused, Some(cause)),
            failure => (Status::Failed, Some(failure.to_string())),
        };
    }
}

/// One leftover.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Obsolete {
    kind: String,
    id: String,
    name: String,
    action: Verb,
    why: Vec<String>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Obsolete {
    pub fn new(leftover: &Item) -> Self {
        Self {
            kind: leftover.key.kind.clone(),
            id: leftover.key.id.clone(),
            name: leftover.name.clone(),
            action: if leftover.claim == Claim::Owned { Verb::Delete } else { Verb::Keep },
            why: why(leftover),
            status: Status::Planned,
            reason: None,
        }
    }
}

/// Why a leftover goes, or stays.
pub(crate) fn why(leftover: &Item) -> Vec<String> {
    leftover.evidence.iter().map(ToString::to_string).collect()
}

/// The result of `khost apply`. It serialises as the JSON output, and displays as the text.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    version: u32,
    cluster: String,
    /// The account that was read.
    pub account: Option<String>,
    /// The region that was read.
    pub region: Option<String>,
    /// How the run ended.
    pub outcome: Outcome,
    /// Whether the run got past its preview.
    applied: bool,
    pub(crate) resources: Vec<Entry>,
    obsolete: Vec<Obsolete>,
}

impl Report {
    pub(crate) fn new(spec: &Spec, at_best: Outcome, resources: Vec<Entry>, obsolete: Vec<Obsolete>) -> Self {
        let (cluster, applied) = (spec.cluster().into(), at_best == Outcome::Done);
        let (account, region) = (None, None);
        let mut report =
            Self { version: VERSION, cluster, account, region, outcome: at_best, applied, resources, obsolete };
        report.outcome = report.judged(at_best);
        report
    }

    pub(crate) fn judged(&self, at_best: Outcome) -> Outcome {
        let any = |status| {
            self.resources.iter().any(|entry| entry.status == status)
                || self.obsolete.iter().any(|line| line.status == status)
        };
        let is_skipped = self.resources.iter().any(|entry| entry.status == Status::Skipped);
        if any(Status::Refused) {
            Outcome::Refused
        } else if any(Status::Failed) || any(Status::Remains) || is_skipped {
            Outcome::Incomplete
        } else {
            at_best
        }
    }

    /// Whether anything was found that is not as the spec says.
    pub fn differs(&self) -> bool {
        self.resources.iter().any(|entry| entry.action != Verb::None)
            || self.obsolete.iter().any(|line| line.action == Verb::Delete)
    }

    fn summary(&self) -> String {
        let allowed = || self.resources.iter().filter(|entry| entry.status != Status::Denied);
        let count = |verb| allowed().filter(|entry| entry.action == verb).count();
        let is_compared = |entry: &Entry| entry.status != Status::Denied && entry.changes.is_empty();
        let [create, update, replace] = [Verb::Create, Verb::Update, Verb::Replace].map(count);
        let delete = self.obsolete.iter().filter(|line| line.action == Verb::Delete).count();
        match self.outcome {
            Outcome::Preview | Outcome::Done if !self.differs() => if self.resources.iter().all(is_compared) {
                "No differences."
            } else {
                "Nothing to change, but see the warnings."
            }
            .into(),
            Outcome::Preview => {
                let replacements = self.resources.iter().filter(|entry| entry.action == Verb::Replace);
                let flags: String = replacements.map(|entry| format!(" --replace {}", entry.key())).collect();
                format!(
                    "{create} to create, {update} to update, {replace} to replace, {delete} to delete. \
                     Nothing was changed; to go ahead, add --yes{flags}"
                )
            }
            Outcome::Done => format!("{create} created, {update} updated, {replace} replaced, {delete} deleted."),
            Outcome::Incomplete if self.applied => "Incomplete. Mend the causes above and run again.".into(),
            Outcome::Incomplete | Outcome::Refused => {
                "Nothing was changed. Mend the causes above and run again.".into()
            }
        }
    }
}

/// Text from a spec or a cloud, with nothing left that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    let acts = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

fn shown(value: &Value) -> String {
    reference(value).map_or_else(|| value.to_string(), |(key, output)| format!("(the {output} of {key})"))
}

fn word(value: impl fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(formatter, "{}", printable(&text));
        let place = [("account", &self.account), ("region", &self.region)];
        let place: String = place.iter().filter_map(|(what, it)| Some(format!(", {what} {}", it.as_ref()?))).collect();
        line(format!("Cluster {}{place}", self.cluster))?;
        line(String::new())?;
        for entry in &self.resources {
            let label = match (entry.status, entry.action) {
                (Status::Planned | Status::Done, _) if entry.lifecycle == Lifecycle::Ignore => "ignored".into(),
                (Status::Planned | Status::Done, Verb::None) if !entry.changes.is_empty() => "differs".into(),
                (Status::Planned | Status::Done, Verb::None) => "matches".into(),
                (Status::Planned, verb) => word(verb),
                (Status::Done, verb) => word(verb) + "d",
                (status, _) => word(status),
            };
            line(format!("{label:9}{}", entry.key()))?;
            for Change { path, from, to } in &entry.changes {
                let path = path.join(".");
                line(match (from, to) {
                    (Value::Null, to) => format!("  + {path}: {}", shown(to)),
                    (from, Value::Null) => format!("  - {path}: {}", shown(from)),
                    (from, to) => format!("  ~ {path}: {} -> {}", shown(from), shown(to)),
                })?;
            }
            match (&entry.reason, entry.action) {
                (Some(reason), Verb::Replace) => line(format!("  ! a replacement is needed: {reason}"))?,
                (Some(reason), _) => line(format!("  ! {reason}"))?,
                (None, _) => {}
            }
            entry.warnings.iter().try_for_each(|warning| line(format!("  warning: {warning}")))?;
            for (name, value) in entry.outputs.iter().filter(|_| entry.status == Status::Done) {
                line(format!("    {name} = {value}"))?;
            }
        }
        for item in &self.obsolete {
            let label = if item.status == Status::Planned { word(item.action) } else { word(item.status) };
            let why = item.reason.clone().unwrap_or_else(|| item.why.join("; "));
            line(format!("{label:9}{} {}: {why}", item.kind, item.name))?;
        }
        line(String::new())?;
        line(self.summary())
    }
}
