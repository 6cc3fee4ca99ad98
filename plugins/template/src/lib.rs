//! Finds and deletes a cluster's widgets. This file reads and deletes; `rules/` says whose a thing is.

mod rules;

use khost_kit::judge::Tag;
use khost_kit::prelude::*;

const PROVIDER: &str = "widgets"; // Names `[providers.widgets]` in khost.toml, and its one service.

/// A record has `id`, `name`, `tags` and `created`, unless this says otherwise.
const API: Api = Api {
    service: PROVIDER,
    paging: Paging::Token { told: "next", asked: "page" },
    // Without the API's own code, a 404 may come from a proxy. The kit then checks the list.
    explain: |failure| {
        if failure.body.text("error/code") == "not_found" {
            failure.cause = Cause::Gone;
        }
    },
    ..Api::PLAIN
};

/// `GET /widgets`, and `GET` and `DELETE /widgets/{id}`. After a deletion it is looked up until it is gone.
const WIDGETS: Collection = Collection {
    // With the cluster among its tags, the rules see it, and khost notices a change of owner.
    read: |record, widget| widget.tagged(record.texts("cluster").into_iter().map(|name| Tag::new("cluster", name))),
    ..Collection::new(&API, rules::WIDGET, "/widgets", "widgets")
};

struct Widgets;
khost_kit::export!(Widgets);

impl Cloud for Widgets {
    type Detail = ();

    fn manifest() -> Description {
        Description::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), PROVIDER)
    }

    fn kinds() -> Kinds {
        vec![&WIDGETS]
    }

    async fn survey(scope: &Scope, query: &Query) -> Result<Outlined> {
        Ok(Stock::list(&Self::kinds(), scope, query).await.survey(query, |facts| Rulebook::new(facts, rules::ALL)))
    }
}
