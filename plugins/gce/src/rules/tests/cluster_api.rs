use super::build::*;
use super::*;
use crate::rules::kind::*;

const MARK: &str = "capg-cluster-prod";

#[test]
fn marks_and_fixed_names() {
    let (cluster, neighbour) = (cluster_api("prod"), cluster_api("prod-eu"));
    let template = global(TEMPLATE, "batch").label(MARK, "owned");
    let internal =
        [FORWARDING_RULE, ADDRESS, BACKEND_SERVICE, HEALTH_CHECK].map(|it| regional(it, "prod-api-internal"));
    let (corp, for_roles) = (global(NETWORK, "corp"), rule("k8s-x", &["prod-control-plane", "prod-node"]));
    let guest = kops_in("guest.k8s.local", REGION, Some(&cluster.network)).of(TEMPLATE).clone();
    let (stranger, check_) = (zonal(INSTANCE_GROUP, "web"), regional(HEALTH_CHECK, "prod-api-internal"));
    let backend = regional(BACKEND_SERVICE, "prod-api-internal").uses(&stranger).uses(&check_);
    let cases = vec![
        ("the whole cluster", all(cluster.facts.clone(), OURS)),
        ("a prefix is no proof", all([neighbour.facts.clone(), neighbour.service("web")].concat(), UNSEEN)),
        ("a machine pool", all(vec![zonal(MANAGER, "any").uses(&template), template], OURS)),
        ("shared keeps it", vec![(zonal(INSTANCE, "x").label(MARK, "shared"), SHARED)]),
        (
            "the description must be exact",
            vec![(regional(SUBNET, "x").described("capg-cluster-prod, by hand"), UNSEEN)],
        ),
        ("a custom one leaves no proof", vec![(cluster.subnet.clone().described("ours"), SHARED)]),
        ("the internal balancer", all(internal.into(), OURS)),
        (
            "each at its own level",
            all(vec![regional(ADDRESS, "prod-apiserver"), global(ADDRESS, "prod-api-internal")], UNSEEN),
        ),
        ("a group is named for its own zone", vec![(zonal(INSTANCE_GROUP, "prod-apiserver-us-central1-b"), UNSEEN)]),
        (
            "a rule has a fixed name",
            vec![
                (rule("allow-prod-healthchecks", &["prod-control-plane"]), OURS),
                (rule("allow-prod-ssh", &["prod-node"]), UNSEEN),
            ],
        ),
        ("and the roles' tags", vec![(rule("allow-prod-healthchecks", &["prod"]), UNSEEN)]),
        (
            "a Service's rule has the bare tag, or the roles'",
            all([cluster.service("web"), vec![for_roles]].concat(), OURS),
        ),
        (
            "but not one that is a neighbour's name",
            vec![
                (rule("k8s-x", &["prod-node"]), UNSEEN),
                (zonal(INSTANCE, "x").label("capg-cluster-prod-node", "owned"), UNSEEN),
            ],
        ),
        ("nor one in another network", vec![(rule("k8s-x", &["prod"]).uses(&corp), SHARED)]),
        (
            "a fixed name that serves a stranger",
            vec![
                (stranger.clone(), UNSEEN),
                (backend.clone(), DOUBTFUL),
                (check_.clone(), DOUBTFUL),
                (regional(FORWARDING_RULE, "prod-api-internal").uses(&backend), DOUBTFUL),
            ],
        ),
        ("a route to an instance", vec![(route("kubernetes", &corp, &cluster.node), OURS)]),
        ("a dead one in the cluster's network", vec![(dead_route("kubernetes", &cluster.network), OURS)]),
        ("not in any other", vec![(dead_route("kubernetes", &corp), UNSEEN)]),
        ("nor without the description", vec![(dead_route("kubernetes", &cluster.network).described(""), HOLDER)]),
        ("nor a guest's", vec![(dead_route("guest-k8s-local", &cluster.network), HOLDER), (guest, UNSEEN)]),
        ("a volume has no mark", vec![(zonal(DISK, "pvc-1").used_by(&cluster.node), DOUBTFUL)]),
        (
            "OpenShift's names do not apply",
            all(vec![account("prod-m"), rule("prod-api", &["prod-control-plane"])], UNSEEN),
        ),
    ];
    check("prod", &[cluster.facts.clone(), neighbour.facts.clone()].concat(), cases);
}

#[test]
fn fixed_names_count_only_beside_a_mark_which_goes_last() {
    let cluster = cluster_api("prod");
    let unmarked = [without(&cluster.facts, &[INSTANCE, NETWORK, SUBNET, ROUTER]), cluster.service("web")].concat();
    assert_eq!(owned(&judge("prod", unmarked)), []);
    let witness = |facts| ties(verdict(&judge("prod", facts), cluster.of(ADDRESS)))[0].clone();
    assert_eq!(witness(cluster.facts.clone()), cluster.network.key);
    assert_eq!(witness(without(&cluster.facts, &[NETWORK, SUBNET, ROUTER])), cluster.node.key);
}

#[test]
fn what_outlasts_every_mark_is_remembered() {
    let cluster = cluster_api("prod");
    let first = judge("prod", [cluster.facts.clone(), cluster.service("web")].concat());
    let left = [cluster.service("web"), vec![cluster.of(ADDRESS).clone()]].concat();
    assert_eq!(owned(&ask(&later("prod", &first), left.clone())), keys(&left));
}

#[test]
fn a_cluster_in_doubt_stops_the_run() {
    let with = |fact: Fact| stop_of("prod", [cluster_api("prod").facts, vec![fact]].concat());
    assert!(with(zonal(INSTANCE, "x").label(MARK, "true")).contains("neither owned nor shared"));
    assert!(with(global(NETWORK, "second").described(MARK)).contains("two clusters may have that name"));
}

#[test]
fn a_cluster_in_another_region_keeps_its_global_things() {
    let global_things: Vec<_> = cluster_api("prod").facts.into_iter().filter(|fact| fact.global).collect();
    for sign in [
        placed(SUBNET, "us-east1", "x").described(MARK),
        placed(ROUTER, "us-east1", "x").described(MARK),
        placed(INSTANCE, "us-east1-b", "x").label(MARK, "owned"),
    ] {
        let facts = [global_things.clone(), vec![sign]].concat();
        assert_eq!(owned(&judge("prod", facts.clone())), []);
        assert!(stop_of("prod", facts).contains("prod is in us-east1"));
    }
}
