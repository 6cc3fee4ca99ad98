//! Seeded projects, each with one cluster of any installer beside neighbours of all, named alike.

use fastrand::Rng;

use super::*;
use crate::rules::Detail;
use crate::rules::scene::{IN_ZONE as ZONE, SYSTEMS, as_read};
use khost_judge::invariants::{self, Cloud, World};

const LONG: &str = "payments-settlement-reconciliation-production-east-and-more";

/// A cluster with what its controllers made, some of whose rules may be lost. `which` sets its identifiers apart.
fn lived_in(rng: &mut Rng, name: &str, which: usize) -> Vec<Fact> {
    let corp = global(NETWORK, "corp");
    let installer = if name.contains('.') { 0 } else { rng.u8(..4) };
    let cluster = match installer {
        0 => kops_in(name, REGION, rng.bool().then_some(&corp)),
        1 => gke(name, if rng.bool() { REGION } else { ZONE }, char::from(b'1' + which as u8)),
        2 => cluster_api(name),
        _ => openshift(name, &format!("{name}.example.org")),
    };
    let mut made = [cluster.service("web"), cluster.internal_service(&hex(name, 16))].concat();
    if installer == 1 && which < 2 {
        let (id, uid) = (hex(&format!("ingress{name}"), 16), format!("uid-{}", which + 1));
        made.extend(ingress(&cluster, &id, &uid, SYSTEMS[which]));
    }
    made.retain(|fact| !fact.is(FIREWALL_RULE) || rng.u8(..3) > 0);
    let mut facts = [cluster.facts, made].concat();
    if which > 0 && rng.u8(..3) == 0 {
        facts = without(&facts, &[GKE_CLUSTER, MANAGER, INSTANCE, TEMPLATE]);
    }
    facts
}

impl Cloud for Google {
    type Detail = Detail;

    fn world(rng: &mut Rng) -> World<Detail> {
        let first = rng.choice(["dev", "shop-x7k2p", LONG]).unwrap();
        let domain =
            rng.choice(if first == LONG { &[".example.com"][..] } else { &["", "", ".k8s.local", ".example.com"] });
        let domain = domain.unwrap();
        let cluster = format!("{first}{domain}");
        let own = lived_in(rng, &cluster, 0);
        let alike =
            [format!("my-{cluster}"), format!("{first}-2{domain}"), format!("{cluster}-eu"), format!("eu.{cluster}")];
        let mut others: Vec<_> = alike.iter().zip(1..).flat_map(|(name, which)| lived_in(rng, name, which)).collect();

        let any = |kind: &str| own.iter().find(|fact| fact.is(kind)).unwrap();
        let (node, stem) = (any(INSTANCE), &cluster.replace('.', "-")[..cluster.len().min(40)]);
        let stranger = zonal(INSTANCE, &format!("{stem}-db")).wearing(&[stem]);
        others.extend([
            global(NETWORK, "corp"),
            regional(TARGET_POOL, "by-hand").names(node),
            regional(TARGET_POOL, &balancer_name("mixed")).names(node).names(&stranger),
            regional(FORWARDING_RULE, "by-hand").uses(any(TARGET_POOL)),
            rule("monitoring", &[&node.detail.network_tags[0]]),
            zonal(DISK, "pvc-unlabelled").used_by(node),
            zonal(DISK, &format!("{stem}-backup")),
            regional(ADDRESS, &format!("web-{stem}")),
            zonal(INSTANCE, "unrelated"),
            stranger,
        ]);
        World { cluster, own, others }
    }

    fn judge(facts: Vec<Fact>, cluster: &str) -> Judgement {
        judge(cluster, facts)
    }

    fn mark_against(fact: &mut Fact, cluster: &str, rng: &mut Rng) -> bool {
        let marks = [
            ("k8s-io-cluster-name".to_owned(), "another"),
            ("capg-cluster-another".to_owned(), "owned"),
            (format!("kubernetes-io-cluster-{cluster}"), "shared"),
            ("goog-k8s-cluster-name".to_owned(), "another"),
        ];
        let (name, value) = rng.choice(marks).unwrap();
        let mut labels = fact.known_tags().to_vec();
        labels.retain(|label| label.name != name);
        labels.push(khost_judge::Tag::new(name, value));
        fact.tags = khost_judge::Tags::Read(labels);
        true
    }
}

#[test]
fn the_invariants_hold() {
    invariants::check::<Google>(0..40);
}

#[test]
fn what_a_reader_drops_changes_no_verdict() {
    for seed in 0..40 {
        let World { cluster, own, others } = Google::world(&mut Rng::with_seed(seed));
        let facts = [own, others].concat();
        let kept = as_read(&facts, &Question::new(&cluster));
        assert!(kept.iter().all(|fact| fact.name != "unrelated"), "seed {seed}");
        assert_eq!(judge(&cluster, kept), judge(&cluster, facts), "seed {seed}");
    }
}
