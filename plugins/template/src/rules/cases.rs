//! `cargo test` runs these. `khost/sdk/judge/src/scene` explains the words.

use khost_kit::judge::scene::{Scene, Settings};
use khost_kit::judge::{Judge, cases};

use super::*;

struct Widgets;

impl Scene for Widgets {
    type Detail = ();
    const KINDS: &[(&str, &str)] = &[("w-", WIDGET)];

    fn judge(facts: Vec<Fact>, _: &Settings) -> impl Judge<()> {
        Rulebook::new(facts, ALL)
    }
}

cases! {
    Widgets, for "demo";

    the_tag_is_enough_and_a_name_is_not: "
        ours     w-1  #cluster=$
        unseen   w-2  #cluster=$-2
        doubtful w-3  name=$-cache",
}
