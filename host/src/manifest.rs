//! What a plugin offers and asks for; wit/0.2.0/manifest.wit explains the fields.

use std::collections::HashSet;

use khost_guard::{Operation, Permit, Profile};
use serde::Serialize;

/// Far more than a whole cloud's worth, and few enough to match each request against.
const MOST_ENTRIES: usize = 5000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub provider: String,
    pub settings: Vec<Setting>,
    pub reads: Vec<Operation>,
    pub kinds: Vec<Kind>,
    pub sources: Vec<Source>,
    pub task_kinds: Vec<TaskKind>,
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub name: String,
    pub help: String,
    pub required: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kind {
    pub name: String,
    pub permits: Vec<Permit>,
    pub max_batch: u32,
}

#[derive(Debug, Serialize)]
pub struct Source {
    pub name: String,
    pub needs: Vec<String>,
    pub yields: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskKind {
    pub name: String,
    #[serde(skip)]
    pub schema: String,
    pub writes: Vec<Operation>,
    pub rendered_types: Vec<String>,
}

impl Manifest {
    pub fn profile(&self) -> &'static Profile {
        Profile::of(&self.provider)
    }

    pub fn kind(&self, name: &str) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.name == name)
    }

    pub fn permits(&self) -> impl Iterator<Item = &Permit> {
        self.kinds.iter().flat_map(|kind| &kind.permits)
    }

    pub fn converge_writes(&self) -> impl Iterator<Item = &Operation> {
        self.task_kinds.iter().flat_map(|kind| &kind.writes)
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.reads.iter().chain(self.permits().map(|permit| &permit.operation)).chain(self.converge_writes())
    }

    /// Checks its form, and that it asks for nothing below the guard's floor.
    pub fn vet(&self) -> Result<(), String> {
        let links = self.sources.iter().map(|source| 1 + source.needs.len() + source.yields.len()).sum::<usize>();
        let operations = self.operations().count();
        if links + operations + self.kinds.len() + self.task_kinds.len() + self.settings.len() > MOST_ENTRIES {
            return Err(format!("it has more than {MOST_ENTRIES} entries"));
        }
        names("plugin", [&self.name])?;
        names("version", [&self.version])?;
        names("provider", [&self.provider])?;
        names("setting", self.settings.iter().map(|setting| &setting.name))?;
        names("kind", self.kinds.iter().map(|kind| &kind.name))?;
        names("source", self.sources.iter().map(|source| &source.name))?;
        names("task kind", self.task_kinds.iter().map(|kind| &kind.name))?;
        if let Some(kind) = self.sources.iter().flat_map(|source| &source.yields).find(|kind| self.kind(kind).is_none())
        {
            return Err(format!("a source yields the undeclared kind {kind:?}"));
        }
        let profile = self.profile();
        let reads = self.reads.iter().map(|read| (read, profile.vet_read(read)));
        let deletes = self.permits().map(|permit| (&permit.operation, profile.vet_permit(permit)));
        let creates = self.converge_writes().map(|write| (write, profile.vet_converge_write(write)));
        reads.chain(deletes).chain(creates).try_for_each(|(operation, verdict)| {
            verdict.map_err(|refusal| format!("{} {}: {refusal}", operation.service, operation.name))
        })
    }
}

/// Names reach file names, flags and reports, so they are plain and distinct.
fn names<'a>(what: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+ ".contains(c)) && name.trim() == name;
        if !plain || !(1..=64).contains(&name.len()) {
            return Err(format!(
                "the {what} name {name:?} must be 1 to 64 letters, digits, inner spaces or any of -_.+"
            ));
        }
        if !seen.insert(name) {
            return Err(format!("the {what} {name} is declared twice"));
        }
    }
    Ok(())
}
