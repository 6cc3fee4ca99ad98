use super::build::*;
use super::*;
use crate::rules::kind::*;

const ID: &str = "demo-x7k2p";
const LABEL: &str = "kubernetes-io-cluster-demo-x7k2p";
const DOMAIN: &str = "demo.example.com";

#[test]
fn marks_and_fixed_names() {
    let (cluster, reinstalled) = (openshift(ID, DOMAIN), openshift("demo-m4q9zz", DOMAIN));
    let address = |cluster: &Cluster| cluster.of(FORWARDING_RULE).addresses[0].clone();
    let public = |host: &str, target: &str| record("public", &format!("{host}.{DOMAIN}"), "A", &[target]);
    let operator = |display: &str| account("operator").described(display);
    let cases = vec![
        ("the whole cluster", all(cluster.facts.clone(), OURS)),
        ("not one of the same name and domain", all(reinstalled.facts.clone(), UNSEEN)),
        ("a disk has the label", vec![(zonal(DISK, "pvc-1").label(LABEL, "owned"), OURS)]),
        ("shared keeps it", vec![(zonal(DISK, "x").label(LABEL, "shared"), SHARED)]),
        ("so does a value that no one knows", vec![(zonal(DISK, "x").label(LABEL, "yes"), SHARED)]),
        (
            "the prefix is no proof",
            all(
                vec![zonal(DISK, "demo-x7k2p-backup"), account("demo-x7k2p-ci"), regional(SUBNET, "demo-x7k2p-db")],
                UNSEEN,
            ),
        ),
        (
            "a rule has a fixed name",
            vec![
                (rule("demo-x7k2p-etcd", &["demo-x7k2p-control-plane"]), OURS),
                (rule("demo-x7k2p-ssh", &[&cluster.tag]), UNSEEN),
            ],
        ),
        ("and only the cluster's tags", vec![(rule("demo-x7k2p-api", &[&cluster.tag, "web"]), UNSEEN)]),
        ("a rule claims a Service", all(cluster.service("router"), OURS)),
        ("the id is a hash of the name", vec![(global(HEALTH_CHECK, "k8s-6055e31a27c99296-node"), OURS)]),
        ("an operator's account", vec![(operator("demo-x7k2p-openshift-gcp-ccm"), OURS)]),
        (
            "not that of a cluster whose name starts so",
            vec![
                (operator("demo-x7k2p-openshift-ab12c-openshift-gcp-ccm"), UNSEEN),
                (zonal(DISK, "x").label("kubernetes-io-cluster-demo-x7k2p-openshift-ab12c", "owned"), UNSEEN),
            ],
        ),
        (
            "the private zone is emptied",
            vec![(record("demo-x7k2p-private-zone", &format!("_etcd._tcp.{DOMAIN}"), "SRV", &["x"]), OURS)],
        ),
        ("it needs the label", vec![(dns_zone("demo-x7k2p-private-zone", DOMAIN).internal(), UNSEEN)]),
        ("and the name", vec![(dns_zone("public", "example.com").label(LABEL, "owned"), DOUBTFUL)]),
        ("a public record with a private twin", vec![(public("api", &address(&cluster)), OURS)]),
        ("must lead to this cluster", vec![(public("api", &address(&reinstalled)), UNSEEN)]),
        (
            "and be public",
            vec![(public("api", &address(&cluster)), UNSEEN), (dns_zone("public", "example.com").internal(), UNSEEN)],
        ),
        ("and have the twin", vec![(public("status", &address(&cluster)), UNSEEN)]),
    ];
    check(ID, &[cluster.facts.clone(), reinstalled.facts.clone()].concat(), cases);
}

#[test]
fn the_control_plane_goes_before_the_workers_that_it_would_replace() {
    let cluster = openshift(ID, DOMAIN);
    let judgement = judge(ID, cluster.facts.clone());
    assert_eq!(verdict(&judgement, cluster.of(INSTANCE)).recreates, std::slice::from_ref(&cluster.node.key));
    assert_eq!(verdict(&judgement, &cluster.node).recreates, []);
}

#[test]
fn once_the_labels_are_gone_the_network_and_the_installers_description_tell() {
    let left = without(&openshift(ID, DOMAIN).facts, &[INSTANCE, DNS_ZONE, DNS_RECORD]);
    assert_eq!(owned(&judge(ID, left.clone())), keys(&left));
    assert_eq!(owned(&judge(ID, without(&left, &[NETWORK, ROUTER]))), []);
}
