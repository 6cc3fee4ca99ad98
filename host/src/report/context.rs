//! What a report tells besides the ledger: where the run is, and where its rules and its plan come from.

use std::path::PathBuf;

use super::advice::Advice;
use super::units;
use crate::plan::file::{Origin, PlanFile};
use crate::text;

/// The surroundings of a run.
#[derive(Clone, Default)]
pub struct Context {
    /// The name that people know the account by.
    pub alias: Option<String>,
    /// Each khost.toml that was loaded.
    pub configuration: Vec<PathBuf>,
    /// What [`Context::note_plan`] has to say.
    pub plan: Vec<String>,
    pub advice: Vec<Advice>,
    /// Those of the command line. The ledger has those of the last listing.
    pub warnings: Vec<String>,
    /// After a run for leftovers: what else holds the cluster's network.
    pub still_held: Vec<String>,
    /// Whether only what controllers made was looked for.
    pub leftovers: bool,
    /// Whether a question follows the preview.
    pub is_asking: bool,
}

impl Context {
    /// For a plan that is being saved, shown or carried out.
    pub fn note_plan(&mut self, file: &PlanFile) {
        let moment = file.created.as_ref().and_then(|created| created.parse().ok());
        let when = moment.map_or_else(|| "at an unknown time".into(), units::moment);
        let who = file.identity.as_ref().map(|identity| format!(" by {identity}")).unwrap_or_default();
        self.plan = vec![format!("Plan made {when}{who}"), format!("Plan digest: {}", file.digest())];
    }

    pub fn heading(&self, origin: &Origin) -> String {
        format!("Cluster {}{}", origin.cluster, self.place(origin))
    }

    /// `first` is of the first of its regions.
    pub fn sweep_heading(&self, first: Origin, regions: usize) -> String {
        match regions {
            1 => format!("Sweep{}", self.place(&first)),
            _ => format!("Sweep{}, {regions} regions", self.place(&Origin { region: None, ..first })),
        }
    }

    /// ", account 123456789012 (staging), region eu-west-1".
    pub fn place(&self, Origin { account, project, region, .. }: &Origin) -> String {
        let mut alias = self.alias.as_ref().map(|alias| format!(" ({alias})"));
        let mut place = String::new();
        for (name, id) in [("account", account), ("project", project)] {
            place.extend(id.as_ref().map(|id| format!(", {name} {id}{}", alias.take().unwrap_or_default())));
        }
        place.extend(region.as_ref().map(|region| format!(", region {region}")));
        text::clean(&place)
    }

    pub fn sources(&self) -> Vec<String> {
        let whole = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone()).display().to_string();
        let files = Vec::from_iter(self.configuration.iter().map(whole)).join(", ");
        let configuration = if files.is_empty() { "none loaded" } else { &files };
        [vec![format!("Configuration: {configuration}")], self.plan.clone()].concat()
    }
}
