use khost_converge::Format::Terraform;
use khost_engine::item::Fault;
use serde_json::json;

use crate::fake::Fake;
use crate::render::main_file;
use crate::run::{converge, scripted};

const USER: &str = "name: user, inside: {ref: box/theirs}";

fn theirs(lifecycle: &str) -> String {
    format!("name: theirs, size: 2, lifecycle: {lifecycle}")
}

#[tokio::test(start_paused = true)]
async fn what_is_someone_elses_is_referred_to_and_never_written() {
    // The lifecycle, the size that is found, whether the run goes ahead, and whether it warns.
    let cases = [
        ("exists-and-validates", Some(2), true, false),
        ("exists-and-validates", Some(3), false, false),
        ("exists-and-validates", None, false, false),
        ("exists-and-warn-if-changes", Some(2), true, false),
        ("exists-and-warn-if-changes", Some(3), true, true),
        ("exists-and-warn-if-changes", None, false, false),
        ("ignore", Some(3), true, false),
        ("ignore", None, false, false),
    ];
    for (lifecycle, size, goes_ahead, warns) in cases {
        let cloud = Fake { obsolete: [("theirs", "old")].into(), ..Fake::default() };
        let cloud = size.into_iter().fold(cloud, |cloud, size| cloud.with("theirs", json!({"size": size})));
        let resources = [&theirs(lifecycle), USER];

        let file = main_file(&cloud, &resources, Terraform).await;
        assert_eq!(file.is_ok(), goes_ahead, "{lifecycle} {size:?}");
        assert!(file.iter().all(|file| file.contains(r#""id-theirs""#) && !file.contains(r#""box" "theirs""#)));

        let report = converge(&cloud, &resources, &[]).await;
        assert_eq!(report["outcome"], if goes_ahead { "done" } else { "incomplete" }, "{report}");
        assert_eq!(report["resources"][0]["warnings"] != json!([]), warns, "{report}");
        assert_eq!(*cloud.calls.borrow(), &["write user"][..usize::from(goes_ahead)]);
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_ignored_and_not_referred_to_is_not_even_read() {
    assert_eq!(converge(&Fake::default(), &["name: secret, lifecycle: ignore"], &[]).await["outcome"], "done");
}

#[tokio::test(start_paused = true)]
async fn a_denial_is_a_warning_only_where_the_spec_says_so() {
    let lenient = "lifecycle: warn-if-insufficient-access";
    let denied = || scripted(vec![(false, Err(Fault::Denied("not allowed".into())))]);
    let cases: [(Fake, &[&str], &str); 6] = [
        (Fake::default(), &["name: secret"], "incomplete"),
        (Fake::default(), &[&format!("name: secret, {lenient}")], "done"),
        (denied(), &[&format!("name: theirs, {lenient}")], "done"),
        // What refers to it can go on only if it exists.
        (denied(), &[&format!("name: theirs, {lenient}"), USER], "incomplete"),
        (denied().with("theirs", json!({})), &[&format!("name: theirs, size: 1, {lenient}"), USER], "done"),
        (scripted(vec![(false, Err(Fault::Other("quota".into())))]), &[&format!("name: a, {lenient}")], "incomplete"),
    ];
    for (cloud, resources, outcome) in cases {
        let report = converge(&cloud, resources, &[]).await;
        assert_eq!(report["outcome"], outcome, "{report}");
        assert!(outcome != "done" || report["resources"][0]["warnings"] == json!(["denied: not allowed"]), "{report}");
    }
}
