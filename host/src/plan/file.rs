//! A plan as JSON: what `-o json` prints and `--out` saves.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::graph::Graph;
use super::{Action, Entry, Plan, Policy};
use crate::exit::bad_input;
use crate::item::{Item, Key, Settings};
use crate::text;

pub const VERSION: u32 = 1;
const MOST_MIB: usize = 256;

/// Where a plan was made, and by what code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub cluster: String,
    pub account: Option<String>,
    pub project: Option<String>,
    pub region: Option<String>,
    pub plugins: Vec<PluginUsed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PluginUsed {
    pub name: String,
    pub source: String,
    pub sha256: String,
    pub settings: Settings,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedAction {
    Delete,
    Keep,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    #[serde(flatten)]
    item: Arc<Item>,
    action: SavedAction,
    why: Vec<String>,
}

impl From<&Entry> for Resource {
    fn from(entry: &Entry) -> Self {
        let action = if entry.action == Action::Delete { SavedAction::Delete } else { SavedAction::Keep };
        Self { item: entry.item.clone(), action, why: entry.why() }
    }
}

impl From<&Resource> for Entry {
    fn from(Resource { item, action, why }: &Resource) -> Self {
        let action = if *action == SavedAction::Delete { Action::Delete } else { Action::Keep };
        Self { item: item.clone(), action, reason: why.first().filter(|_| why.len() > item.evidence.len()).cloned() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanFile {
    version: u32,
    #[serde(flatten)]
    pub origin: Origin,
    complete: bool,
    problems: Vec<String>,
    protect: Vec<String>,
    skip_kinds: BTreeSet<String>,
    also: BTreeSet<Key>,
    resources: Vec<Resource>,
    /// Tells damage, not forgery.
    digest: String,
}

/// Of the values and not the text, so that line endings, spacing and key order do not matter.
fn digest(mut document: Value) -> String {
    if let Some(fields) = document.as_object_mut() {
        fields.remove("digest");
    }
    document.sort_all_objects();
    hex::encode(Sha256::digest(document.to_string()))
}

impl PlanFile {
    pub fn new(origin: &Origin, policy: &Policy, plan: &Plan) -> Result<Self> {
        let mut file = Self {
            version: VERSION,
            origin: origin.clone(),
            complete: plan.gaps.is_empty(),
            problems: plan.problems(),
            protect: policy.protect.iter().map(ToString::to_string).collect(),
            skip_kinds: policy.skip_kinds.clone(),
            also: policy.also.clone(),
            resources: plan.entries.iter().map(Resource::from).collect(),
            digest: String::new(),
        };
        file.digest = digest(serde_json::to_value(&file)?);
        Ok(file)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        let damaged = |cause: String| bad_input!("the plan {name} is damaged: {cause}. Save a new one with --out");
        let source = text::read(path, "plan", MOST_MIB)?;
        let document: Value = serde_json::from_str(&source).map_err(|error| damaged(error.to_string()))?;
        if let Some(version) = document["version"].as_u64().filter(|&version| version > VERSION.into()) {
            return Err(bad_input!("the plan {name} has version {version}. Upgrade khost to read it"));
        }
        let file = Self::deserialize(&document).map_err(|error| damaged(error.to_string()))?;
        if digest(document) != file.digest {
            return Err(damaged("it was changed after it was saved (to spare something, use --protect)".into()));
        }
        if !file.complete {
            return Err(bad_input!("the plan {name} is incomplete: {}", file.problems.join("; ")));
        }
        Ok(file)
    }

    /// The plan as it was when it was saved.
    pub fn plan(&self) -> Result<Plan> {
        let items: Vec<_> = self.resources.iter().map(|resource| resource.item.clone()).collect();
        Ok(Plan {
            entries: self.resources.iter().map(Entry::from).collect(),
            graph: Graph::new(&items)?,
            gaps: Vec::new(),
        })
    }

    /// Confines `policy` to this plan, under the rules that it was made with.
    pub fn confine(&self, policy: &mut Policy) -> Result<()> {
        for rule in &self.protect {
            policy.protect.push(rule.parse().map_err(|error| bad_input!("{error}"))?);
        }
        policy.skip_kinds.extend(self.skip_kinds.iter().cloned());
        policy.also.clone_from(&self.also);
        policy.approved = Some(self.resources.iter().map(|it| (it.item.key.clone(), it.into())).collect());
        Ok(())
    }

    /// Refuses to run anywhere but where it was made, or with other code.
    pub fn check_origin(&self, now: &Origin) -> Result<()> {
        let refuse = |what: String| Err(bad_input!("the plan {what}. Nothing was changed; save a new plan with --out"));
        if self.origin.cluster != now.cluster {
            return refuse(format!("is for the cluster {}, not {}", self.origin.cluster, now.cluster));
        }
        let hashes = |origin: &Origin| origin.plugins.iter().map(|it| it.sha256.clone()).collect::<BTreeSet<_>>();
        if hashes(&self.origin) != hashes(now) {
            return refuse("was made with other plugins, or other builds of them".into());
        }
        for saved in &self.origin.plugins {
            let settings = now.plugins.iter().find(|it| it.sha256 == saved.sha256).map(|it| &it.settings);
            for (name, value) in &saved.settings {
                let current = settings.and_then(|settings| settings.get(name));
                if current != Some(value) {
                    return refuse(format!("is for {name} {value}, not {}", current.map_or("none", String::as_str)));
                }
            }
        }
        Ok(())
    }
}
