//! Seeded projects, each with one cluster of any installer beside neighbours of all, named alike.

use fastrand::Rng;
use khost_kit::judge::invariants::{self, Cloud, World};
use khost_kit::judge::scene::{self, assert_can_be_carried_out};
use khost_kit::judge::{Judge, Judgement, Question, Tag};

use super::kind::*;
use super::scene::OpenStack;
use super::{Detail, Fact, Project};

/// In these, `%` sets a cluster's ids apart, `^` is its subnet, `*` its controllers' name and `&` its own with hyphens.
const KOPS: [&str; 2] = [
    "net/%     name=$ bare
     subnet/%  name=nova.$ bare uses=net/% range=10.0.0.0/16
     router/%  name=&",
    "server/%  #k8s=$ #KopsInstanceGroup=nodes
     port/%    kops #KopsInstanceGroup=nodes used-by=server/% ip=^@10.0.%.1 uses=sg/%
     sg/%      name=nodes.$
     group/%   name=$-nodes names=server/%
     key/kubernetes-&-0a_1b
     vol/%e    kops #k8s.io/etcd/main=a used-by=server/%
     fip/%n    about=fip-nodes-1-& port=%
     lb/%a     name=api.$ ip=^@10.0.%.8 port=%a
     fip/%a    about=fip-api.$ port=%a",
];
const CLUSTER_API: [&str; 2] = [
    "net/%     name=k8s-clusterapi-cluster-$
     subnet/%  capo uses=net/% range=10.0.0.0/16
     router/%  capo",
    "server/%  name=node-% contains=vol/%r
     port/%    capo used-by=server/% ip=^@10.0.%.1 uses=sg/%
     trunk/%   capo uses=port/%
     sg/%      name=k8s-cluster-$-secgroup-worker about=Cluster~API~managed~group
     vol/%r    about=Root~volume~for~node-% used-by=server/%",
];
const OPENSHIFT: [&str; 2] = [
    "net/%     openshift
     subnet/%  openshift capo:openshift-cluster-api-guests-$ uses=net/% range=10.0.0.0/16
     router/%  openshift",
    "server/%  openshift
     port/%    openshift used-by=server/% ip=^@10.0.%.1 uses=sg/%
     sg/%      openshift
     image/%   openshift
     group/%   name=$-worker names=server/%",
];
const ROUTING: &str = "
    if/%     uses=router/%,subnet/%
    route/%  names=router/% ip=@10.0.%.1";
const CONTROLLERS: &str = "
    lb/%        service:* ip=^@10.0.%.9 port=%v
    listener/%  service:* names=lb/%,pool/%
    pool/%      names=lb/% ip=@10.0.%.1
    fip/%       service:* port=%v
    vol/%       claim:* used-by=server/%
    snap/%      claim:* uses=vol/%";
/// Beside the cluster whose number is 0.
const PEOPLE: &str = "
    subnet/team  name=team bare range=10.0.0.0/16
    router/team  name=&
    if/team      uses=router/team,subnet/team
    vol/photos   name=$-photos used-by=server/0
    vol/twin     claim project=twin
    fip/kept     about=reserved~for~$ port=0
    sg/admins    name=$-admins
    group/db     name=$-db
    key/&-deploy
    lb/mine      ip=team@10.0.9.9
    pool/mine    names=lb/mine ip=team@10.0.0.1,0@10.0.0.1";

fn facts(text: &str, cluster: &str) -> Vec<Fact> {
    let text = text.replace('$', cluster).replace('&', &cluster.replace('.', "-"));
    let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace())).filter(|words| !words.is_empty());
    lines.map(|words| scene::fact::<OpenStack>(&words, cluster)).collect()
}

fn cluster(rng: &mut Rng, name: &str, number: usize) -> Vec<Fact> {
    let [network, machines] = if name.contains('.') { KOPS } else { [CLUSTER_API, OPENSHIFT][rng.usize(..2)] };
    let (subnet, own) = if rng.bool() { ("%", [network, ROUTING]) } else { ("team", ["", ""]) };
    let text = [own[0], own[1], machines, CONTROLLERS].join("\n").replace('^', subnet);
    facts(&text.replace('%', &number.to_string()).replace('*', ["$", "kubernetes", "site"][rng.usize(..3)]), name)
}

impl Cloud for OpenStack {
    type Detail = Detail;

    fn world(rng: &mut Rng) -> World<Detail> {
        let name = ["shop", "shop-x7k2p", "shop.example.com", "e2e.k8s.local"][rng.usize(..4)];
        let alike = [format!("my-{name}"), format!("{name}-2"), format!("eu.{name}"), format!("{name}.eu")];
        let own = cluster(rng, name, 0);
        let mut others: Vec<_> = alike.iter().zip(1..).flat_map(|(name, number)| cluster(rng, name, number)).collect();
        others.extend(facts(PEOPLE, name));
        // A neighbour may be half deleted.
        if rng.bool() {
            others.retain(|fact| fact.key.id != "1" || !matches!(fact.key.kind, SERVER | PORT));
        }
        let judgement = <Self as Cloud>::judge([own.clone(), others.clone()].concat(), name);
        assert_can_be_carried_out(&judgement);
        own.iter().for_each(|fact| assert!(judgement.owns(&fact.key), "{name} leaks {}", fact.key));
        World { cluster: name.into(), own, others }
    }

    fn judge(facts: Vec<Fact>, cluster: &str) -> Judgement {
        Project::new(facts, "home", &[]).judge(&Question::new(cluster))
    }

    fn mark_against(fact: &mut Fact, _: &str, rng: &mut Rng) -> bool {
        if rng.bool() || matches!(fact.key.kind, BALANCER | LISTENER | POOL) {
            fact.detail.project = Some("twin".into());
        } else {
            *fact = fact.clone().tagged([Tag::new("openshiftClusterID", "another")]);
        }
        true
    }
}

#[test]
fn the_invariants_hold() {
    invariants::check::<OpenStack>(0..100);
}
