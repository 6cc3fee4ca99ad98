//! A plan as JSON: what `-o json` prints and `--out` saves. Fields are only ever added.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Action, Cause, Entry, History, Plan, Policy};
use crate::item::{Claim, Item};
use crate::listing::{self, Listing};
use crate::{bad_input, stored};

pub const VERSION: u32 = 1;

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
    pub settings: BTreeMap<String, String>,
}

/// When and by whom a plan was saved. It is for a reviewer, and binds nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stamp {
    /// In RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_alias: Option<String>,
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
    item: stored::Item,
    action: SavedAction,
    why: Vec<String>,
    /// Why its deletion cannot start as things stand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held: Option<String>,
}

impl From<&Entry> for Resource {
    fn from(entry: &Entry) -> Self {
        let action = if entry.action == Action::Delete { SavedAction::Delete } else { SavedAction::Keep };
        Self { item: entry.item.as_ref().into(), action, why: entry.why(), held: None }
    }
}

impl From<&Resource> for Entry {
    fn from(resource: &Resource) -> Self {
        let mut entry = Self::delete(Arc::new(Item::from(&resource.item)));
        if resource.action == SavedAction::Keep {
            let cause = if entry.item.claim == Claim::Owned { Cause::Rule } else { Cause::Claim };
            (entry.action, entry.cause) = (Action::Keep, Some(cause));
        }
        entry.reason = resource.why.first().filter(|_| resource.why.len() > entry.why().len()).cloned();
        entry
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanFile {
    version: u32,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub stamp: Stamp,
    complete: bool,
    problems: Vec<String>,
    protect: Vec<String>,
    skip_kinds: BTreeSet<String>,
    also: BTreeSet<stored::Key>,
    /// Absent only in the first release's plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    installers: Option<BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    leftovers: bool,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    unprotect: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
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

impl Plan {
    /// What a reader should know, though it stops nothing.
    pub fn warnings(&self) -> Vec<String> {
        [listing::describe(&self.tolerated), self.notes.clone()].concat()
    }
}

impl PlanFile {
    pub fn new(origin: &Origin, policy: &Policy, plan: &Plan) -> Result<Self> {
        let holds = plan.holds(|_| false).into_iter().map(|hold| hold.map(|hold| hold.reason));
        let mut file = Self {
            version: VERSION,
            origin: origin.clone(),
            stamp: Stamp::default(),
            complete: plan.gaps.is_empty(),
            problems: plan.problems(),
            protect: policy.rules().map(ToString::to_string).collect(),
            skip_kinds: policy.skip_kinds.clone(),
            also: policy.also.iter().map(stored::Key::from).collect(),
            installers: Some(plan.installers.clone()),
            leftovers: policy.leftovers,
            unprotect: policy.unprotect.clone(),
            warnings: plan.warnings(),
            resources: plan.entries.iter().zip(holds).map(|(entry, held)| Resource { held, ..entry.into() }).collect(),
            digest: String::new(),
        };
        file.digest = digest(serde_json::to_value(&file)?);
        Ok(file)
    }

    pub fn stamped(mut self, stamp: Stamp) -> Result<Self> {
        self.stamp = stamp;
        self.digest = digest(serde_json::to_value(&self)?);
        Ok(self)
    }

    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// `name` is the file's, for errors.
    pub fn parse(name: &str, source: &str) -> Result<Self> {
        let damaged = |cause: String| bad_input!("the plan {name} is damaged: {cause}. Save a new one with --out");
        let document: Value = serde_json::from_str(source).map_err(|error| damaged(error.to_string()))?;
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

    /// What the plan would do if the cloud were as it was when it was saved. `policy` must be confined to it.
    pub fn plan(&self, policy: &Policy) -> Result<Plan> {
        let saved: Vec<Entry> = self.resources.iter().map(Entry::from).collect();
        let listing = Listing {
            items: saved.iter().map(|entry| entry.item.clone()).collect(),
            gaps: Vec::new(),
            installers: self.installers.clone().unwrap_or_default(),
            notes: self.warnings.clone(),
        };
        let mut plan = policy.plan(listing, &History::default())?;
        for (entry, saved) in plan.entries.iter_mut().zip(saved).filter(|(_, saved)| saved.action == Action::Keep) {
            *entry = saved;
        }
        Ok(plan)
    }

    /// Why each deletion could not start when the plan was saved, in the order of its resources. Some of this only
    /// the plugins' manifests could tell.
    pub fn held(&self) -> impl Iterator<Item = Option<&String>> {
        self.resources.iter().map(|resource| resource.held.as_ref())
    }

    /// Confines `policy` to this plan, under the rules that it was made with.
    pub fn confine(&self, policy: &mut Policy) -> Result<()> {
        if let Some(kind) = policy.unprotect.difference(&self.unprotect).next() {
            return Err(bad_input!("the plan was saved without --unprotect {kind}. Save a new one with it"));
        }
        if policy.leftovers && !self.leftovers {
            return Err(bad_input!("the plan was saved without --leftovers. Save a new one with it"));
        }
        for rule in &self.protect {
            policy.standing.push(rule.parse().map_err(|error| bad_input!("{error}"))?);
        }
        policy.skip_kinds.extend(self.skip_kinds.iter().cloned());
        policy.also = self.also.iter().map(Into::into).collect();
        (policy.leftovers, policy.unprotect) = (self.leftovers, self.unprotect.clone());
        let entries = self.resources.iter().map(Entry::from);
        policy.approved = Some(entries.map(|entry| (entry.item.key.clone(), entry)).collect());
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
