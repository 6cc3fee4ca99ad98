//! Whole clusters as their installers make them, and the invariants on seeded projects.

mod build;
mod properties;

use super::kind::*;
use super::scene::{Google, REGION};
use super::{Fact, Project, served};
use build::*;
use khost_judge::{Judge, Judgement, Key, Question, scene};

fn judge(cluster: &str, facts: Vec<Fact>) -> Judgement {
    Project::new(facts, REGION).judge(&Question::new(cluster))
}

fn without(facts: &[Fact], kinds: &[&str]) -> Vec<Fact> {
    facts.iter().filter(|fact| !kinds.contains(&fact.key.kind)).cloned().collect()
}

fn fact(line: &str) -> Fact {
    scene::fact::<Google>(&Vec::from_iter(line.split_whitespace()), "dev.k8s.local")
}

#[test]
fn a_whole_cluster_is_ours_whatever_the_shape_of_its_name() {
    let long = "payments-settlement-reconciliation-production-east.in-any-region.example.com";
    let others = [("shop", gke("shop", REGION, 'a')), ("prod", cluster_api("prod"))];
    let others = others.into_iter().chain([("demo-x7k2p", openshift("demo-x7k2p", "demo.example.com"))]);
    let names = ["dev.example.com", "dev.k8s.local", "example.com", "dev", long];
    for (name, cluster) in names.map(|name| (name, kops_in(name, REGION, None))).into_iter().chain(others) {
        let facts = [cluster.service("web"), cluster.facts].concat();
        let judgement = judge(name, facts.clone());
        let left: Vec<_> = facts.iter().map(|fact| &fact.key).filter(|key| !judgement.owns(key)).collect();
        assert_eq!(left, [] as [&Key; 0], "{name}");
        scene::assert_can_be_carried_out(&judgement);
    }
}

#[test]
fn only_groups_that_no_rule_claims_are_read() {
    let lines = [
        "vm/node kops meta=dev.k8s.local in=corp",
        "group/by-hand unread in=corp",
        "group/k8s-ig--<ID1> unread in=corp",
        "group/k8s-ig--<ID2> unread in=corp",
        "rule/k8s-<ID1>-node-hc tags=any",
    ];
    assert_eq!(Project::new(lines.map(fact).into(), REGION).groups_to_read(), [&fact(lines[3]).key]);
}

#[test]
fn a_description_or_labels_name_the_claim() {
    let about = r#"{"kubernetes.io/created-for/pvc/name":"db-0","kubernetes.io/created-for/pvc/namespace":"shop"}"#;
    let labelled = "share/x #kubernetes_io_created-for_pvc_name=db-0 #kubernetes_io_created-for_pvc_namespace=shop";
    for volume in [zonal(DISK, "x").described(about), fact(labelled)] {
        assert_eq!(served(&volume).as_deref(), Some("claim shop/db-0"));
    }
    assert_eq!(served(&fact("disk/x about=by_hand")), None);
}
