//! `khost run --confirm`: ask for the cluster's name, and hold the run to the plan that was shown.

use std::io;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::oneshot;

use crate::exit::bad_input;
use crate::job::cluster_name;
use crate::plan::file::{Origin, PlanFile, Stamp};
use crate::plan::{Action, Plan, Policy};
use crate::text;

/// Succeeds only if the next line of standard input is `name`.
pub async fn ask(name: &str) -> Result<()> {
    text::note(format_args!("To delete exactly this, type the cluster's name ({name}):"));
    let (answer, answered) = oneshot::channel();
    // Not the runtime's thread, which Ctrl-C would have to wait for.
    std::thread::spawn(move || answer.send(io::stdin().lines().next()));
    let Ok(Some(Ok(typed))) = answered.await else {
        return Err(bad_input!("standard input gave no name, so nothing was changed. In a script, use --yes"));
    };
    if cluster_name::parse(&typed).is_ok_and(|typed| typed == name) {
        return Ok(());
    }
    Err(bad_input!("`{}` is not the cluster's name, so nothing was changed", text::clean(&typed)))
}

/// The policy under which no more than `shown` can go.
pub fn confined(origin: &Origin, policy: &Policy, shown: &Plan) -> Result<Policy> {
    // The cluster is listed again, and its deletions counted anew.
    let mut confined = Policy { admitted: Arc::default(), ..policy.clone() };
    PlanFile::new(origin, Stamp::default(), policy, shown)?.confine(&mut confined)?;
    // What a saved plan does not cover is still unfinished business, and not something that the user chose to keep.
    if let Some(approved) = &mut confined.approved {
        for skipped in shown.entries.iter().filter(|entry| entry.action == Action::Skip) {
            approved.remove(&skipped.item.key);
        }
    }
    Ok(confined)
}
