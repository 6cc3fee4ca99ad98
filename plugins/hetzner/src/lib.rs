//! Finds and deletes what kOps and a cluster's controllers made on Hetzner Cloud.

mod api;
mod kinds;
mod rules;
mod shutdown;

use khost_kit::prelude::*;

struct Hetzner;
khost_kit::export!(Hetzner);

impl Cloud for Hetzner {
    type Detail = ();
    const SOURCE: &str = "project";

    fn manifest() -> Description {
        Description::new("hetzner", env!("CARGO_PKG_VERSION"), "hetzner")
    }

    fn kinds() -> Kinds {
        kinds::ALL.iter().map(|kind| kind as _).collect()
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        let stock = Stock::list(&Self::kinds(), scope, query).await;
        let (mut survey, outlines) = stock.survey(query, |facts| Rulebook::new(facts, rules::ALL));
        survey.findings.iter_mut().for_each(shutdown::note_servers_with_data);
        Ok((survey, outlines))
    }

    /// The kinds have the names of `hcloud`'s commands.
    fn keep_command(scope: &Scope, item: &Item) -> Option<Vec<String>> {
        let (name, value) = scope.keep_tag();
        let label = format!("{name}={value}");
        Some(["hcloud", &item.key.kind, "add-label", &item.key.id, &label, "--overwrite"].map(String::from).into())
    }
}
