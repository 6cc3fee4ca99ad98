//! Finds and deletes a cluster's Elastigroups, Oceans and launch specs in Spot's API.

mod kinds;
mod rules;

use khost_kit::prelude::*;
use khost_kit::sdk::Key;

struct Spotinst;
khost_kit::export!(Spotinst);

impl Cloud for Spotinst {
    type Detail = rules::Detail;

    fn manifest() -> Description {
        let manifest = Description::new("spotinst", env!("CARGO_PKG_VERSION"), "spotinst");
        manifest.setting("region", "The cluster's AWS region, such as eu-west-1.", true)
    }

    fn kinds() -> Kinds<rules::Detail> {
        vec![&kinds::GROUPS, &kinds::LAUNCH_SPECS]
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        let stock = Stock::list(&Self::kinds(), scope, query).await;
        let (mut survey, outlines) = stock.survey(query, |facts| Rulebook::new(facts, rules::ALL));
        let items = survey.findings.iter_mut().flat_map(|finding| &mut finding.items);
        for group in items.filter(|item| item.is_owned() && item.key.kind == rules::GROUP) {
            // The AWS plugin's kind. No list here says which instances a group runs.
            group.recreates.push(Key::new("instance", "*"));
            group.takes_along.push(Key::new("instance", "*"));
        }
        Ok((survey, outlines))
    }
}
