//! A plan as JSON: what `-o json` prints and `--out` saves. Fields are only ever added.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::selection::Wanted;
use super::{Action, Cause, DataRule, Entry, History, Hold, Plan, Policy};
use crate::item::{Claim, Item, Key};
use crate::listing::{self, Listing, Outline, State};
pub use crate::stored::Item as Resource;
use crate::testimony::Statement;
use crate::{bad_input, stored, words};

pub const VERSION: u32 = 1;

/// Where a plan was made, and by what code.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub cluster: String,
    pub account: Option<String>,
    pub project: Option<String>,
    pub region: Option<String>,
    /// The one that was assumed to enter the account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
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
#[derive(Clone, Default)]
pub struct Stamp {
    /// In RFC 3339.
    pub created: Option<String>,
    pub identity: Option<String>,
    pub account_alias: Option<String>,
}

impl From<&Entry> for Resource {
    fn from(entry: &Entry) -> Self {
        let action = if entry.action == Action::Delete { stored::Action::Delete } else { stored::Action::Keep };
        let mut resource = Self::from(entry.item.as_ref());
        (resource.action, resource.why) = (Some(action), entry.why());
        resource
    }
}

impl From<&Resource> for Entry {
    fn from(resource: &Resource) -> Self {
        let mut entry = Self::delete(Arc::new(Item::from(resource)));
        if resource.action != Some(stored::Action::Delete) {
            let cause = if entry.item.claim == Claim::Owned { Cause::Rule } else { Cause::Claim };
            (entry.action, entry.cause) = (Action::Keep, Some(cause));
        }
        entry.reason = resource.why.first().filter(|_| resource.why.len() > entry.why().len()).cloned();
        entry
    }
}

/// Nothing here is flattened or read as a `Value`, either of which takes many times a file's size.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PlanFile {
    version: u32,
    cluster: String,
    account: Option<String>,
    project: Option<String>,
    region: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    role: Option<String>,
    plugins: Vec<PluginUsed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account_alias: Option<String>,
    complete: bool,
    problems: Vec<String>,
    protect: Vec<String>,
    skip_kinds: BTreeSet<String>,
    also: BTreeSet<Key>,
    /// Absent only in the first release's plans.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    installers: Option<BTreeSet<String>>,
    /// These two are absent in plans from before users' data stayed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    networks: Option<BTreeSet<String>>,
    /// Null if there is none, and absent where those two are.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    owner: Option<Option<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    leftovers: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    live: bool,
    /// Saved by `sweep --state gone`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_if_gone: bool,
    /// Absent in plans from before users' data stayed. Nobody asked for its deletion in those either.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    delete_data: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    keep_data: bool,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    unprotect: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    witnessed: Vec<Statement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    resources: Vec<Resource>,
    /// Tells damage, not forgery.
    digest: String,
    #[serde(skip)]
    entries: OnceLock<Vec<Entry>>,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Head {
    version: u32,
}

fn present<'a, D: serde::Deserializer<'a>>(field: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}

fn canonical(value: &impl Serialize) -> Result<Value> {
    let mut value = serde_json::to_value(value)?;
    value.sort_all_objects();
    Ok(value)
}

impl Plan {
    /// What a reader should know, though it stops nothing.
    pub fn warnings(&self) -> Vec<String> {
        [listing::describe(&self.tolerated), self.notes.clone()].concat()
    }
}

impl PlanFile {
    pub fn new(origin: &Origin, stamp: Stamp, policy: &Policy, plan: &Plan) -> Result<Self> {
        let Origin { cluster, account, project, region, role, plugins } = origin.clone();
        let resource = |(entry, hold): (&Entry, Option<Hold>)| {
            let mut resource = Resource::from(entry);
            resource.held = hold.map(|hold| hold.reason);
            resource
        };
        let mut file = Self {
            version: VERSION,
            cluster,
            account,
            project,
            region,
            role,
            plugins,
            created: stamp.created,
            identity: stamp.identity,
            account_alias: stamp.account_alias,
            complete: plan.gaps.is_empty(),
            problems: plan.problems(),
            protect: policy.rules().map(ToString::to_string).collect(),
            skip_kinds: policy.skip_kinds.clone(),
            also: policy.also.clone(),
            installers: Some(plan.installers.clone()),
            state: Some(plan.outline.state.word().into()),
            networks: Some(plan.outline.networks.clone()),
            owner: Some(plan.owner.clone()),
            leftovers: policy.leftovers,
            live: policy.live,
            only_if_gone: policy.selection.wants_gone(),
            delete_data: policy.data == DataRule::Delete,
            keep_data: policy.data == DataRule::Keep,
            unprotect: policy.unprotect.clone(),
            witnessed: policy.testimony.for_plan(plan.items()),
            warnings: plan.warnings(),
            resources: plan.entries.iter().zip(plan.holds(|_| None)).map(resource).collect(),
            digest: String::new(),
            entries: OnceLock::new(),
        };
        file.digest = file.checksum()?;
        Ok(file)
    }

    /// The SHA-256 of its compact JSON with sorted keys and no digest, so that line endings, spacing and key order do
    /// not matter. One resource is turned into that at a time.
    fn checksum(&mut self) -> Result<String> {
        let resources = std::mem::take(&mut self.resources);
        let head = canonical(self)?;
        self.resources = resources;
        let mut hash = Sha256::new();
        let fields = head.as_object().into_iter().flatten().filter(|(name, _)| *name != "digest");
        for (at, (name, value)) in fields.enumerate() {
            hash.update(format!("{}\"{name}\":", if at == 0 { '{' } else { ',' }));
            if name != "resources" {
                hash.update(value.to_string());
                continue;
            }
            hash.update("[");
            for (at, resource) in self.resources.iter().enumerate() {
                hash.update(format!("{}{}", if at == 0 { "" } else { "," }, canonical(resource)?));
            }
            hash.update("]");
        }
        hash.update("}");
        Ok(hex::encode(hash.finalize()))
    }

    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub fn origin(&self) -> Origin {
        let (account, project, region) = (self.account.clone(), self.project.clone(), self.region.clone());
        let (role, plugins) = (self.role.clone(), self.plugins.clone());
        Origin { cluster: self.cluster.clone(), account, project, region, role, plugins }
    }

    /// `name` is the file's, for errors.
    pub fn parse(name: &str, source: &str) -> Result<Self> {
        let damaged = |cause: &str| bad_input!("the plan {name} is damaged: {cause}. Save a new one with --out");
        let unreadable = |error: serde_json::Error| damaged(&words::clean(&error.to_string()));
        let Head { version } = serde_json::from_str(source).map_err(unreadable)?;
        if version > VERSION {
            return Err(bad_input!("the plan {name} has version {version}. Upgrade khost to read it"));
        }
        let mut file: Self = serde_json::from_str(source).map_err(unreadable)?;
        if file.checksum()? != file.digest {
            return Err(damaged("it was changed after it was saved (to spare something, use --protect)"));
        }
        if !file.complete {
            return Err(bad_input!("the plan {name} is incomplete: {}", file.problems.join("; ")));
        }
        Ok(file)
    }

    fn entries(&self) -> &[Entry] {
        self.entries.get_or_init(|| self.resources.iter().map(Entry::from).collect())
    }

    /// What the plan would do if the cloud were as it was when it was saved. `policy` must be confined to it.
    pub fn plan(&self, policy: &Policy) -> Result<Plan> {
        let states = [State::Gone, State::Running(String::new())];
        let state = states.into_iter().find(|it| Some(it.word()) == self.state.as_deref()).unwrap_or(State::Unknown);
        let mut listing = Listing {
            items: self.entries().iter().map(|entry| entry.item.clone()).collect(),
            installers: self.installers.clone().unwrap_or_default(),
            notes: self.warnings.clone(),
            outline: Some(Outline { state, networks: self.networks.clone().unwrap_or_default() }),
            gaps: Vec::new(),
        };
        if !self.delete_data && self.entries().iter().any(|it| it.action == Action::Delete && it.item.data.is_some()) {
            let note = "the plan lists users' data to delete, but was saved without --delete-data. That data stays";
            listing.notes.push(note.into());
        }
        // Whether the cluster runs was judged when the plan was saved, and is again before anything is deleted.
        let mut plan = Policy { live: true, ..policy.clone() }.plan(listing, &History::default())?;
        plan.owner = self.owner.clone().flatten();
        for (entry, saved) in plan.entries.iter_mut().zip(self.entries()) {
            if saved.action == Action::Keep && entry.cause != Some(Cause::Data) {
                *entry = saved.clone();
            }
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
        policy.data = match policy.data {
            DataRule::Delete if !self.delete_data => {
                return Err(bad_input!("the plan was saved without --delete-data. Save a new one with it"));
            }
            DataRule::Undecided if self.delete_data => DataRule::Delete,
            DataRule::Undecided if self.keep_data => DataRule::Keep,
            typed => typed,
        };
        policy.live |= self.live;
        policy.selection.state = self.only_if_gone.then_some(Wanted::Gone);
        policy.digest.get_or_insert_with(|| self.digest.clone());
        for rule in &self.protect {
            policy.standing.push(rule.parse().map_err(|error| bad_input!("{error}"))?);
        }
        Arc::make_mut(&mut policy.testimony).extend(self.witnessed.iter().cloned());
        policy.skip_kinds.extend(self.skip_kinds.iter().cloned());
        policy.also.clone_from(&self.also);
        (policy.leftovers, policy.unprotect) = (self.leftovers, self.unprotect.clone());
        policy.approved = Some(self.entries().iter().map(|entry| (entry.item.key.clone(), entry.clone())).collect());
        Ok(())
    }

    /// Refuses to run anywhere but where it was made, or with other code.
    pub fn check_origin(&self, now: &Origin) -> Result<()> {
        let refuse = |what: String| Err(bad_input!("the plan {what}. Nothing was changed; save a new plan with --out"));
        if self.cluster != now.cluster {
            return refuse(format!("is for the cluster {}, not {}", self.cluster, now.cluster));
        }
        let hashes = |plugins: &[PluginUsed]| plugins.iter().map(|it| it.sha256.clone()).collect::<BTreeSet<_>>();
        if hashes(&self.plugins) != hashes(&now.plugins) {
            return refuse("was made with other plugins, or other builds of them".into());
        }
        for saved in &self.plugins {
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
