use super::build::*;
use super::*;
use crate::rules::kind::*;
use khost_judge::Installer;

/// UIDs of `kube-system`, each with its hash as Python's hashlib gives it.
pub const SYSTEMS: [(&str, &str); 2] = [("uid-1", "21swm96b"), ("uid-2", "vuex8ky3")];
pub const IDS: [&str; 2] = ["0123456789abcdef", "fedcba9876543210"];
const LIVE: [&str; 4] = [GKE_CLUSTER, MANAGER, INSTANCE, TEMPLATE];

pub fn ingress_of(cluster: &Cluster, which: usize) -> Vec<Fact> {
    ingress(cluster, IDS[which], SYSTEMS[which].0, SYSTEMS[which].1)
}

#[test]
fn a_live_cluster() {
    let (cluster, neighbour) = (gke("shop", REGION, 'a'), gke("shop-2", REGION, 'b'));
    let ((uid, system), tag) = (SYSTEMS[0], cluster.tag.as_str());
    let ingress = ingress_of(&cluster, 0);
    let group = |name: &str| zonal(ENDPOINT_GROUP, name).uses(&cluster.subnet);
    let beside_ingress = |fact: Fact, expected| [all(ingress.clone(), OURS), vec![(fact, expected)]].concat();
    let subsetting = vec![
        rule(&format!("k8s2-{system}-l4-shared-hc-fw"), &[tag]),
        global(HEALTH_CHECK, &format!("k8s2-{system}-l4-shared-hc")),
        regional(FORWARDING_RULE, &format!("k8s2-udp-{system}-default-dns-abcdefgh")),
        with_uid(group("chosen"), uid),
    ];
    let cut = |digits: usize| format!("k8s-um-{}--{}0", "x".repeat(53 - digits), &IDS[0][..digits]);
    let older = vec![
        rule(&format!("k8s-fw-l7--{}", IDS[0]), &[tag]),
        global(BACKEND_SERVICE, &format!("k8s-be-30080--{}", IDS[0])),
        global(URL_MAP, &cut(9)),
    ];
    let barely = global(URL_MAP, &cut(2)).uses(&older[1]);
    let disk = || zonal(DISK, "pvc-x").label("goog-k8s-cluster-name", "shop");
    let people = vec![regional(ROUTER, "nat-shop"), account("node-shop"), global(NETWORK, "shop")];
    let cases = vec![
        ("the cluster and its node pools", all(cluster.facts.clone(), OURS)),
        ("never its network", all(vec![cluster.subnet.clone()], SHARED)),
        ("nor what has kOps' names", all(people, DOUBTFUL)),
        ("a neighbour's things", all([neighbour.facts.clone(), ingress_of(&neighbour, 1)].concat(), UNSEEN)),
        ("the chain from the node tag to an Ingress", all(ingress.clone(), OURS)),
        ("a Service", all(cluster.service("web"), OURS)),
        ("a Service with subsetting", all(subsetting, OURS)),
        ("an older Ingress, with the id cut short", all([older, vec![barely]].concat(), OURS)),
        ("a group with a chosen name and the UID", beside_ingress(with_uid(group("chosen"), uid), OURS)),
        ("or only the cluster's nodes", vec![(group("chosen").names(&cluster.node), OURS)]),
        ("but not others too", vec![(group("chosen").names(&cluster.node).names(&neighbour.node), DOUBTFUL)]),
        ("an empty group proves nothing", vec![(group("chosen"), DOUBTFUL)]),
        (
            "the nodes lead to an Ingress with no rule",
            all([vec![ingress[0].clone().names(&cluster.node)], ingress[1..8].into()].concat(), OURS),
        ),
        (
            "an address that an Ingress only names",
            beside_ingress(global(ADDRESS, "storefront").used_by(&ingress[7]), SHARED),
        ),
        (
            "a backend service that people made",
            beside_ingress(global(BACKEND_SERVICE, "mesh").uses(&ingress[0]), HOLDER),
        ),
        ("a rule that people wrote for the nodes", vec![(rule("gke-shop-allow-webhooks", &[tag]), UNSEEN)]),
        ("a rule for two clusters", vec![(rule("k8s-x", &[tag, &neighbour.tag]), UNSEEN)]),
        ("a disk in a zone of the region", vec![(disk().label("goog-k8s-cluster-location", "us-central1-f"), OURS)]),
        ("a disk of a namesake", vec![(disk().label("goog-k8s-cluster-location", "us-central10"), UNSEEN)]),
        ("a disk with no location", vec![(disk(), DOUBTFUL)]),
        (
            "a disk with no labels",
            all(vec![zonal(DISK, "pvc-1"), zonal(DISK, "pvc-2").used_by(&cluster.node)], DOUBTFUL),
        ),
        ("unless it has a live owner", vec![(zonal(DISK, "pvc-1").used_by(&neighbour.node), UNSEEN)]),
        ("a route to a node that is gone", vec![(dead_route("gke-shop-aaaaaaaa", &cluster.network), OURS)]),
    ];
    check("shop", &[cluster.facts.clone(), neighbour.facts.clone()].concat(), cases);
}

#[test]
fn a_cluster_that_is_gone() {
    let [cluster, earlier] = ['a', 'b'].map(|digit| gke("shop", REGION, digit));
    let (far, tenant) = (gke("shop", "europe-west1-b", 'c'), gke("shop", REGION, 'd'));
    let rules = |cluster: &Cluster| vec![cluster.of(FIREWALL_RULE).clone()];
    let unclaimed = without(&ingress_of(&cluster, 0), &[FIREWALL_RULE]);
    let cases = vec![
        ("a disk puts its rules in the region", all(without(&cluster.facts, &LIVE), OURS)),
        (
            "so does what a rule claims, for each earlier cluster",
            all([rules(&cluster), ingress_of(&cluster, 0), rules(&earlier), earlier.service("web")].concat(), OURS),
        ),
        (
            "other rules may be another project's",
            all([rules(&tenant), tenant.service("web")[3..].into()].concat(), DOUBTFUL),
        ),
        (
            "or claim things in another region",
            [
                all(rules(&far), DOUBTFUL),
                all(without(&ingress_of(&far, 1), &[FIREWALL_RULE]), UNSEEN),
                all(ingress_of(&far, 1)[8..].into(), DOUBTFUL),
            ]
            .concat(),
        ),
        ("a disk there settles it", all([without(&far.facts, &LIVE), ingress_of(&far, 1)].concat(), UNSEEN)),
        ("with no rules and no nodes, nothing is proved", all(unclaimed, DOUBTFUL)),
    ];
    check("shop", &[], cases);
}

#[test]
fn namesakes() {
    let cluster = gke("shop", "us-central1-f", 'a');
    for far in [gke("shop", "us-east1", 'b').facts, kops_in("shop", "us-east1", None).facts] {
        let judgement = judge("shop", [cluster.facts.clone(), far].concat());
        assert_eq!((owned(&judgement), judgement.stops), (keys(&cluster.facts), vec![]));
        assert_eq!(judgement.installers, [Installer::Gke]);
    }
    let elsewhere = judge("shop", gke("shop", "us-east1", 'b').facts);
    assert_eq!((owned(&elsewhere), elsewhere.verdicts.len(), elsewhere.stops), (vec![], 1, vec![]));
    assert!(
        stop_of("shop", [cluster.facts.clone(), gke("shop", REGION, 'b').facts].concat())
            .contains("one name in one region")
    );
    assert!(stop_of("shop", [cluster.facts, kops("shop").facts].concat()).contains("of another cluster that runs"));
    check(
        "shop.example.com",
        &kops("shop.example.com").facts,
        vec![("a stem is no name", all(gke("shop-example-com", REGION, 'a').facts, UNSEEN))],
    );
}

#[test]
fn the_cluster_takes_its_pools_along_and_starts_before_its_balancers() {
    let cluster = gke("shop", REGION, 'a');
    let service = without(&cluster.service("web"), &[FIREWALL_RULE]);
    let judgement = judge("shop", [cluster.facts.clone(), service.clone()].concat());
    let control_plane = verdict(&judgement, cluster.of(GKE_CLUSTER));
    assert!(control_plane.traits.control_plane);
    assert_eq!(control_plane.takes_along, keys(&without(&cluster.facts, &[GKE_CLUSTER, DISK])));
    assert_eq!(control_plane.recreates, keys(&service));
    assert_eq!(verdict(&judgement, cluster.of(MANAGER)).recreates, []);
    assert_eq!(ties(verdict(&judgement, &service[1])), [] as [&Key; 0]);
}

#[test]
fn a_balancer_on_a_node_pools_group_goes_before_the_cluster() {
    let cluster = gke("shop", REGION, 'a');
    let backend = global(BACKEND_SERVICE, &format!("k8s-be-30080--{}", IDS[0])).uses(cluster.of(MANAGER));
    let map = global(URL_MAP, &format!("k8s-um-web--{}", IDS[0])).uses(&backend);
    let claim = rule(&format!("k8s-fw-l7--{}", IDS[0]), &[&cluster.tag]);
    let judgement = judge("shop", [cluster.facts.clone(), vec![backend.clone(), map, claim.clone()]].concat());
    assert!(judgement.owns(&backend.key));
    assert_eq!(verdict(&judgement, cluster.of(GKE_CLUSTER)).recreates, [claim.key]);
}

#[test]
fn what_gkes_own_deletion_no_longer_proves_is_remembered() {
    let cluster = gke("shop", REGION, 'a');
    let ingress = ingress_of(&cluster, 0);
    let first = judge("shop", [cluster.facts.clone(), ingress.clone()].concat());
    let newcomer = global(URL_MAP, &format!("k8s2-rm-{}-default-web-abcdefgh", SYSTEMS[0].1));
    let left = [&ingress[1..8], &[newcomer, cluster.of(FIREWALL_RULE).clone()]].concat();
    assert_eq!(owned(&judge("shop", left.clone())), []);
    assert_eq!(owned(&ask(&later("shop", &first), left.clone())), keys(&left));
}

#[test]
fn leftovers_leave_the_cluster_and_its_pools() {
    let cluster = gke("shop", REGION, 'a');
    let made = [ingress_of(&cluster, 0), cluster.service("web"), vec![cluster.of(DISK).clone()]].concat();
    let judgement = ask(&Question { leftovers: true, ..Question::new("shop") }, [cluster.facts, made.clone()].concat());
    assert_eq!((owned(&judgement), judgement.verdicts.len()), (keys(&made), made.len()));
}

#[test]
fn a_census_has_live_and_deleted_clusters() {
    let facts =
        [gke("shop", REGION, 'a').facts, without(&gke("blog", ZONE, 'b').facts, &LIVE), cluster_api("prod").facts];
    assert_eq!(Vec::from_iter(Project::new(facts.concat(), REGION).names()), ["blog", "prod", "shop"]);
}
