use std::time::Duration;

use khost_converge::{Step, apply, preview};
use khost_engine::item::Fault;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::fake::{Fake, spec};

pub async fn converge(cloud: &Fake, resources: &[&str], replace: &[&str]) -> Value {
    let spec = spec(resources);
    let replace: Vec<_> = replace.iter().map(|&key| key.into()).collect();
    json!(apply(cloud, &spec, preview(cloud, &spec).await, &replace).await)
}

pub fn scripted(answers: Vec<(bool, Result<Step, Fault>)>) -> Fake {
    Fake { script: std::cell::RefCell::new(answers.into()), ..Fake::default() }
}

fn lost() -> Result<Step, Fault> {
    Err(Fault::Transient("no answer".into()))
}

#[tokio::test(start_paused = true)]
async fn the_preview_shows_each_field_and_writes_nothing() {
    let cloud = Fake::default().with("a", json!({"size": 1, "colour": "red", "tags": {"old": "x", "same": "y"}}));
    let spec = spec(&[r#"name: a, size: 2, inside: {ref: box/b}, tags: {same: "y", new: "\e[2J"}"#, "name: b"]);
    let expected = r#"Cluster demo

update   box/a
  + inside: (the id of box/b)
  ~ size: 1 -> 2
  + tags.new: "\u001b[2J"
  - tags.old: "x"
create   box/b

1 to create, 1 to update, 0 to replace, 0 to delete. Nothing was changed; to go ahead, add --yes
"#;
    assert_eq!(preview(&cloud, &spec).await.to_string(), expected);
    assert!(cloud.calls.borrow().is_empty());
}

#[tokio::test(start_paused = true)]
async fn references_give_the_order_and_the_rest_runs_side_by_side() {
    let (cloud, start) = (Fake::default(), Instant::now());
    let resources = ["name: a, inside: {ref: box/b}", "name: b", "name: c", "name: d"];
    assert_eq!(converge(&cloud, &resources, &[]).await["outcome"], "done");
    assert_eq!(start.elapsed().as_secs(), 2);
    assert_eq!(cloud.boxes.borrow()["a"].1, json!({"inside": "id-b"}));
    assert_eq!(converge(&cloud, &resources, &[]).await["outcome"], "done");
    assert_eq!(cloud.calls.borrow().len(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_create_that_is_slow_to_show_is_not_repeated() {
    for (lag, answer) in [(50, Ok(Step::Taken)), (12, lost())] {
        let cloud = Fake { lag: Duration::from_secs(lag), ..scripted(vec![(true, answer)]) };
        assert_eq!(converge(&cloud, &["name: a"], &[]).await["outcome"], "done");
        assert_eq!(*cloud.calls.borrow(), ["write a"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_that_was_lost_or_put_off_is_repeated_with_its_token() {
    let cloud = scripted(vec![(false, lost()), (false, Ok(Step::Later("not yet".into())))]);
    assert_eq!(converge(&cloud, &["name: a"], &[]).await["outcome"], "done");
    let tokens = cloud.tokens.borrow();
    assert_eq!(*tokens, vec![tokens[0].clone(); 3]);
}

#[tokio::test(start_paused = true)]
async fn waiting_ends_and_says_for_what() {
    let cases = [
        (scripted(vec![(false, Ok(Step::Later("not yet".into()))); 99]), "gave up after 180 s: not yet"),
        (scripted(vec![(false, Ok(Step::Taken))]), "the cloud took the change, but after 60 s still does not list it"),
        (Fake { provisioning: Duration::from_secs(999), ..Fake::default() }, "time ran out (it was not ready yet)"),
    ];
    for (cloud, reason) in cases {
        let report = converge(&cloud, &["name: a"], &[]).await;
        assert_eq!(report["outcome"], "incomplete");
        assert!(report["resources"][0]["reason"].as_str().unwrap().starts_with(reason), "{report}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_ends_its_own_branch_only() {
    let cloud = scripted(vec![(false, Err(Fault::Other("quota".into())))]).with("c", json!({}));
    let report = converge(&cloud, &["name: a", "name: b, inside: {ref: box/a}", "name: c"], &[]).await;
    let statuses: Vec<_> = (0..3).map(|index| &report["resources"][index]["status"]).collect();
    assert_eq!(statuses, ["failed", "skipped", "done"]);
    assert_eq!(*cloud.calls.borrow(), ["write a"]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_or_an_unapproved_replacement_stops_every_write() {
    for (fields, outcome) in [("name: a, sealed: true", "refused"), ("name: a, colour: red", "incomplete")] {
        let cloud = Fake::default().with("a", json!({}));
        let report = converge(&cloud, &["name: b", fields], &["box/b"]).await;
        assert_eq!((&report["outcome"], &report["applied"]), (&json!(outcome), &json!(false)));
        assert!(cloud.calls.borrow().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn an_approved_replacement_clears_the_way_first() {
    let cloud = Fake::default().with("a", json!({}));
    let report = converge(&cloud, &["name: a, colour: red"], &["box/a"]).await;
    assert_eq!((&report["outcome"], &report["resources"][0]["action"]), (&json!("done"), &json!("replace")));
    assert_eq!(*cloud.calls.borrow(), ["delete a", "write a"]);
}

#[tokio::test(start_paused = true)]
async fn leftovers_go_last_and_only_once_their_users_match() {
    let resources = ["name: a", "name: b, inside: {ref: box/a}"];
    let cloud = Fake { obsolete: [("a", "old"), ("b", "kept")].into(), ..Fake::default() };
    assert_eq!(converge(&cloud, &resources, &[]).await["outcome"], "done");
    assert_eq!(*cloud.calls.borrow(), ["write a", "write b", "delete old"]);

    let failing = scripted(vec![(true, Ok(Step::Taken)), (false, Err(Fault::Other("quota".into())))]);
    let cloud = Fake { obsolete: [("a", "old")].into(), ..failing };
    assert_eq!(converge(&cloud, &resources, &[]).await["obsolete"][0]["status"], "skipped");
    assert_eq!(*cloud.calls.borrow(), ["write a", "write b"]);

    let cloud = Fake { obsolete: [("a", "stuck")].into(), ..Fake::default() };
    let report = converge(&cloud, &resources, &[]).await;
    assert_eq!((&report["outcome"], &report["obsolete"][0]["reason"]), (&json!("incomplete"), &json!("in use")));
}
