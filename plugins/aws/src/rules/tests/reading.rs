//! What a reader is told to ask for, to keep and to drop.

use crate::rules::scene::{self, Aws, account};
use crate::rules::{Fact, Interest, Likelihood, TagFilter};
use khost_judge::scene::Scene;
use khost_judge::{Question, Tag};

const CLUSTER: &str = "dev.example.com";

fn fact(line: &str) -> Fact {
    scene::fact(line, CLUSTER)
}

#[test]
fn unrelated_things_are_dropped() {
    let interest = Interest::new(&[CLUSTER], false);
    let unrelated = [
        "i-1 owned:other",
        "vol-1",
        "sg-1",
        "role/app",
        "role/masters.other.example.com",
        "profile/app",
        "queue/jobs",
        "lt-1 name=nodes.other.example.com",
        "key/kubernetes.other.example.com",
        "A/www.example.com",
        "MX/mail.$",
        "TXT/a-www.example.com owner=other",
    ];
    for line in unrelated {
        assert!(!interest.matters(&fact(line)), "{line}");
    }
}

#[test]
fn a_census_keeps_every_clusters_things() {
    let interest = Interest::new(&[], true);
    for line in ["i-1 owned:a", "role/masters.a", "key/kubernetes.a", "A/api.a.com", "lt-1 name=nodes.a"] {
        assert!(interest.matters(&fact(line)), "{line}");
    }
    for line in ["i-1", "role/app", "queue/jobs"] {
        assert!(!interest.matters(&fact(line)), "{line}");
    }
}

#[test]
fn tags_are_read_only_where_they_may_tell() {
    let interest = Interest::new(&[CLUSTER], false);
    for (line, wanted) in [
        ("queue/dev-example-com-nth", Likelihood::Likely),
        ("queue/other-nth", Likelihood::No),
        ("queue/jobs", Likelihood::Possible),
        ("rule/$-SpotInterruption", Likelihood::Likely),
        ("rule/$.au-SpotInterruption", Likelihood::No),
        ("rule/backup managed", Likelihood::No),
        ("profile/$_123 uses=role/a", Likelihood::Likely),
        ("profile/app uses=role/a", Likelihood::Remote),
        ("profile/empty", Likelihood::Possible),
        ("oidc/discovery.example.org/$", Likelihood::Likely),
        ("bucket/x$", Likelihood::Possible),
        ("zone/Z", Likelihood::No),
        ("zone/Z name=$", Likelihood::Possible),
    ] {
        assert_eq!(interest.tags_wanted(&fact(line)), wanted, "{line}");
    }
}

#[test]
fn the_queries_name_the_clusters_marks() {
    let interest = Interest::new(&["a"], false);
    assert!(interest.tag_keys().contains(&"kubernetes.io/cluster/a".into()));
    assert!(interest.tag_filters().contains(&TagFilter { key: "KubernetesCluster".into(), values: vec!["a".into()] }));
    assert!(interest.is_marked(&[Tag::new("elbv2.k8s.aws/cluster", "a")]));
    assert!(!interest.is_marked(&[Tag::new("elbv2.k8s.aws/cluster", "b")]));

    let many: Vec<_> = (0..300).map(|number| format!("c{number}")).collect();
    let keys = Interest::new(&many.iter().map(String::as_str).collect::<Vec<_>>(), false).tag_keys();
    assert!(keys.len() < 200 && keys.contains(&"kubernetes.io/cluster/*".into()));
}

#[test]
fn only_a_template_that_is_named_after_the_cluster_is_opened() {
    let facts =
        ["sg-1 legacy", "lt-1 name=nodes.$-20201102141500", "lt-2 name=app", "lt-3 name=nodes.$ owned"].map(fact);
    let leads = account(facts.into()).leads(&[Question::new(CLUSTER)], &[]);
    assert_eq!(Vec::from_iter(leads.details), [Aws::key("lt-1")]);
}
