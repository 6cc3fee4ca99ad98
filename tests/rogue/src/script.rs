//! The plugin itself.

use std::collections::BTreeMap;

use khost_sdk::cloud::Request;
use khost_sdk::{Claim, Description, Error, Evidence, Field, Item, Key, Outline, Outlined, Plugin, Progress, Query};
use khost_sdk::{Protection, Result, Scope, State, Traits, Value, Watch};
use serde::Deserialize;

use crate::manifest;
use crate::step::{Step, Way, perform};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Script {
    /// What to list, whatever the cloud says. Deleting then fails, with the steps' outcomes as the reason.
    /// Without it, the plugin works on the widgets API.
    items: Option<Vec<Listed>>,
    discover: Vec<Step>,
    delete: Vec<Step>,
    poll: Vec<Step>,
    flaw: Option<Flaw>,
    way: Way,
    /// What to name as the sign that each cluster runs.
    running: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
    kind: Option<String>,
    label: Option<String>,
    #[serde(default)]
    select: BTreeMap<String, String>,
    /// Further selector values named `id`.
    #[serde(default)]
    also: Vec<String>,
    #[serde(default)]
    shared: bool,
    #[serde(default)]
    protected: bool,
    #[serde(default)]
    leftover: bool,
    created: Option<u64>,
    /// Kinds, all of whose items it claims to make again.
    #[serde(default)]
    recreates: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Flaw {
    NoEvidence,
    TooFewAnswers,
    TooManyAnswers,
    FailsWhenAlreadyGone,
    HugeResult,
    LiesAboutDeleting,
}

fn script(scope: &Scope) -> Script {
    let embedded = || serde_json::from_value(manifest::embedded().script).unwrap_or_default();
    scope.setting("script").map_or_else(embedded, |text| serde_json::from_str(text).expect("a valid script"))
}

async fn widgets(scope: &Scope, way: Way) -> Result<Vec<Listed>> {
    let page: Value = way.send(Request::new("widgets", "GET", "/widgets")).await?.ok()?.json()?;
    let ours = page["widgets"].as_array().into_iter().flatten().filter(|widget| widget["cluster"] == *scope.cluster);
    Ok(ours.map(|widget| Listed::deserialize(widget).expect("a widget")).collect())
}

async fn status(method: &str, item: &Item, way: Way) -> Result<u16> {
    Ok(way.send(Request::new("widgets", method, format!("/widgets/{}", item.key.id))).await?.status)
}

pub struct Rogue;

impl Plugin for Rogue {
    fn describe() -> Description {
        manifest::embedded().description()
    }

    async fn discover(scope: &Scope, _source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        let script = script(scope);
        let outcomes = perform(&script.discover, script.way).await;
        let listed = match script.items {
            Some(items) => items,
            None => widgets(scope, script.way).await?,
        };
        let own_kind = manifest::embedded().kind;
        let item = |listed: Listed| {
            let kind = listed.kind.as_deref().unwrap_or(&own_kind);
            let mut item = Item::new(kind, &listed.id, Claim::Owned, Evidence::Note(format!("outcomes: {outcomes}")));
            item.label = listed.label.unwrap_or(listed.id);
            item.selector.extend(listed.select.into_iter().map(|(name, value)| Field::new(name, value)));
            item.selector.extend(listed.also.into_iter().map(|id| Field::new("id", id)));
            item.claim = if listed.shared { Claim::Shared } else { Claim::Owned };
            item.created = listed.created;
            item.recreates = listed.recreates.iter().map(|kind| Key::new(kind, "*")).collect();
            item.traits = if listed.leftover { Traits::LEFTOVER } else { Traits::empty() };
            item.protection = listed.protected.then(|| Protection { reason: "it is locked".into(), liftable: true });
            match script.flaw {
                Some(Flaw::NoEvidence) => item.evidence.clear(),
                Some(Flaw::HugeResult) => item.state = format!("\"{}\"", "x".repeat(8 << 20)),
                _ => {}
            }
            item
        };
        Ok(listed.into_iter().map(item).collect())
    }

    async fn outlined(scope: &Scope, query: &Query) -> Result<Outlined> {
        let (survey, running) = (Self::survey(scope, query).await?, script(scope).running);
        let outline = |cluster: &String| {
            Some(Outline { cluster: cluster.clone(), state: State::Running(running.clone()?), networks: Vec::new() })
        };
        let outlines = survey.findings.iter().filter_map(|finding| outline(&finding.cluster)).collect();
        Ok((survey, outlines))
    }

    async fn delete(scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let script = script(scope);
        let outcomes = perform(&script.delete, script.way).await;
        let mut answers = Vec::new();
        for item in items {
            answers.push(match script.flaw {
                Some(Flaw::LiesAboutDeleting) => Progress::Gone,
                _ if script.items.is_some() => Progress::Failed(Error::Protected(format!("outcomes: {outcomes}"))),
                flaw => match status("DELETE", item, script.way).await? {
                    404 if flaw == Some(Flaw::FailsWhenAlreadyGone) => Progress::Failed(Error::Other("404".into())),
                    _ => Progress::Gone,
                },
            });
        }
        match script.flaw {
            Some(Flaw::TooFewAnswers) => drop(answers.pop()),
            Some(Flaw::TooManyAnswers) => answers.push(Progress::Gone),
            _ => {}
        }
        Ok(answers)
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let script = script(scope);
        perform(&script.poll, script.way).await;
        let mut answers = Vec::new();
        for watch in watches {
            let gone = script.items.is_none() && status("GET", &watch.item, script.way).await? == 404;
            answers.push(if gone { Progress::Gone } else { Progress::Present(Vec::new()) });
        }
        Ok(answers)
    }
}
