//! `khost sweep --out`: a saved plan for each cluster that would go.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::exit::bad_input;
use crate::fleet::Found;
use crate::job::surroundings;
use crate::plan::Policy;
use crate::plan::file::PlanFile;
use crate::report::{self, Context};
use crate::text;

/// Finds out before anything is deleted whether they can be written.
pub fn prepare(folder: &Path) -> Result<()> {
    let made = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map(drop);
    made.map_err(|error| bad_input!("cannot write to the folder {}: {error}. Check the path", folder.display()))
}

/// Warns of other plans in the folder, since a job that runs them all would delete what this sweep spares.
pub fn save<'a>(
    folder: &Path,
    doomed: impl Iterator<Item = &'a Found<'a>>,
    policy: &Policy,
    context: &Context,
) -> Result<()> {
    let mut saved = BTreeSet::new();
    for Found { cluster, plan, .. } in doomed {
        let origin = cluster.origin();
        let region = origin.region.as_ref().map(|region| format!(".{}", region.replace('/', "-"))).unwrap_or_default();
        let path = folder.join(format!("{}{region}.json", origin.cluster));
        let file = PlanFile::new(&origin, surroundings::stamp(cluster.session, context), policy, plan)?;
        text::write(&path, report::json(&file)?)?;
        saved.insert(path);
    }
    let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let is_other = |path: &PathBuf| path.extension().is_some_and(|it| it == "json") && !saved.contains(path);
    for path in BTreeSet::from_iter(files.filter(is_other)) {
        text::note(format_args!("warning: {} is not of this sweep. Remove it if it is an old plan", path.display()));
    }
    Ok(())
}
