//! `khost sweep --out`: a saved plan for each cluster that would go.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::exit::bad_input;
use crate::fleet::Found;
use crate::job::{Job, surroundings};
use crate::plan::file::PlanFile;
use crate::report::{self, Context};
use crate::text;

pub struct Plans {
    folder: PathBuf,
    saved: RefCell<BTreeSet<PathBuf>>,
}

impl Plans {
    /// Finds out before anything is deleted whether they can be written.
    pub fn prepare(folder: &Path) -> Result<Self> {
        let made = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        made.map_err(|error| bad_input!("cannot write to the folder {}: {error}. Check the path", folder.display()))?;
        Ok(Self { folder: folder.into(), saved: RefCell::default() })
    }

    /// As CLUSTER.REGION.json, or among many accounts CLUSTER.ACCOUNT.REGION.json.
    pub fn save(&self, job: &Job, Found { cluster, plan, .. }: &Found, context: &Context) -> Result<()> {
        let origin = cluster.origin();
        let parts = [&origin.cluster].into_iter().chain(&job.account).chain(&origin.region);
        let path = self.folder.join(text::join(parts, ".").replace(['/', '\\', ':'], "-") + ".json");
        let file = PlanFile::new(&origin, surroundings::stamp(cluster.session, context), &job.policy, plan)?;
        text::write(&path, report::json(&file)?)?;
        self.saved.borrow_mut().insert(path);
        Ok(())
    }

    /// A job that runs every plan in the folder would delete what this sweep spares.
    pub fn warn_of_others(&self) -> Result<()> {
        let (files, saved) = (fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()), self.saved.borrow());
        let is_other = |path: &PathBuf| path.extension().is_some_and(|it| it == "json") && !saved.contains(path);
        for path in BTreeSet::from_iter(files.filter(is_other)) {
            text::note(format_args!(
                "warning: {} is not of this sweep. Remove it if it is an old plan",
                path.display()
            ));
        }
        Ok(())
    }
}
