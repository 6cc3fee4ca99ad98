//! From what was read, and what could not be, to findings.

use khost_kit::Extent;
use khost_kit::judge::{Key, Tag};
use khost_kit::prelude::*;
use khost_kit::sdk::{Error, State, Wanted};

const RULES: &[Rules] =
    &[Rules { tags: &[TagRule::naming("cluster", None)], machines: &["server"], rare: &["disk"], ..Rules::NONE }];

fn owned(kind: &'static str, cluster: &str) -> Resource {
    Resource::new(kind, cluster).tagged([Tag::new("cluster", cluster)])
}

fn survey(resources: Vec<Resource>, miss: Option<(&'static str, Error, Extent)>) -> Outlined {
    let mut stock = Stock::new(&[]);
    resources.into_iter().for_each(|resource| stock.add(resource));
    miss.into_iter().for_each(|(kind, error, extent)| stock.miss(kind, error, extent));
    let clusters = vec![Wanted { name: "dev".into(), known: Vec::new(), remembered: Vec::new() }];
    let (source, memo) = (String::new(), String::new());
    let query = Query { source, clusters, others: true, brief: false, leftovers: false, skipped_kinds: vec![], memo };
    stock.survey(&query, |facts| Rulebook::new(facts, RULES))
}

/// The kinds of the one gap, and whether it is tolerated.
fn gap(resource: Resource, kind: &'static str, error: Error, extent: Extent) -> (String, bool) {
    let gap = survey(vec![resource], Some((kind, error, extent))).0.findings.remove(0).gaps.remove(0);
    (gap.kinds.join(","), gap.tolerated)
}

#[test]
fn denied_with_no_sign_of_it_is_a_warning() {
    let (denied, server) = (|| Error::Denied(String::new()), || owned("server", "dev"));
    assert_eq!(gap(server(), "disk", denied(), Extent::Kind), ("disk".into(), true));
    assert_eq!(gap(server(), "disk", Error::Other(String::new()), Extent::Kind), ("disk".into(), false));
    assert_eq!(gap(server(), "network", denied(), Extent::Kind), ("network".into(), false));
    let with_disk = server().refer(Relation::Contains, "disk", ["1"]);
    assert_eq!(gap(with_disk, "disk", denied(), Extent::Kind), ("disk,server".into(), false));
    assert_eq!(gap(server(), "network", denied(), Extent::Part), ("network".into(), true));
    assert_eq!(gap(server(), "network", denied(), Extent::Detail), (String::new(), true));
    assert_eq!(gap(server(), "disk", denied(), Extent::Account), (String::new(), false));
}

#[test]
fn a_cluster_is_gone_only_if_its_machines_could_be_read() {
    let state = |kind, miss: Option<&'static str>| {
        let miss = miss.map(|kind| (kind, Error::Denied(String::new()), Extent::Kind));
        survey(vec![owned(kind, "dev")], miss).1.remove(0).state
    };
    assert_eq!(state("server", None), State::Running("server dev".into()));
    assert_eq!(state("network", Some("disk")), State::Gone);
    assert_eq!(state("network", Some("server")), State::Unknown);
}

#[test]
fn other_clusters_are_those_that_own_something() {
    let disputed = owned("server", "a").tagged([Tag::new("cluster", "b")]);
    let (survey, _) = survey(vec![disputed, owned("server", "c"), Resource::new("server", "d-1")], None);
    assert_eq!(Vec::from_iter(survey.findings.iter().map(|finding| &finding.cluster)), ["dev", "c"]);
}

#[test]
fn every_holder_is_explained_with_its_cluster() {
    let mut stock = Stock::new(&[]);
    let resources = [
        Resource::new("network", "n").within("n"),
        owned("server", "dev").within("n").refer(Relation::Contains, "port", ["p"]),
        Resource::new("port", "p").refer(Relation::Uses, "network", ["n"]),
        Resource::new("function", "f").named("thumbnails").within("n"),
        Resource::new("group", "default").within("n").implicit(true),
        owned("server", "far").within("m"),
    ];
    resources.into_iter().for_each(|resource| stock.add(resource));
    let subjects = ["n", "lost"].map(|id| (id.to_owned(), Key::new("network", id)));
    let told = stock.explain(subjects, |facts| Rulebook::new(facts, RULES));
    let [subject] = &told.subjects[..] else { panic!("{:?}", told.subjects) };
    let holders = Vec::from_iter(subject.holders.iter().map(|it| (it.what.as_str(), it.cluster.as_deref())));
    assert_eq!(
        holders,
        [("the function thumbnails", None), ("the port p", Some("dev")), ("the server dev", Some("dev"))]
    );
    assert_eq!(Vec::from_iter(told.outlines.iter().map(|outline| &outline.cluster)), ["dev"]);
}
