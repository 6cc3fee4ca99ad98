use super::build::*;
use super::*;
use crate::rules::kind::*;
use khost_judge::{Installer, Relation};

const NAME: &str = "dev.example.com";
const LABEL: &str = "k8s-io-cluster-name";
const STEM: &str = "dev-example-com";
const LONG: &str = "payments-settlement-reconciliation-production-east.in-any-region";

fn named(kind: &'static str, prefix: &str) -> Fact {
    regional(kind, &format!("{prefix}-{STEM}"))
}

#[test]
fn a_whole_cluster_is_ours_whatever_the_shape_of_its_name() {
    for name in [NAME, "dev.k8s.local", "example.com", "dev", &format!("{LONG}.example.com")] {
        let cluster = kops(name);
        let judgement = judge(name, cluster.facts.clone());
        assert_eq!((owned(&judgement), judgement.installers), (keys(&cluster.facts), vec![Installer::Kops]));
    }
}

#[test]
fn machines_and_disks() {
    let cluster = kops(NAME);
    let (template, manager) = (cluster.of(TEMPLATE), cluster.of(MANAGER));
    let instance = || zonal(INSTANCE, "x");
    let theirs = global(TEMPLATE, "theirs").metadata("cluster-name", "other.example.com");
    let boot = zonal(DISK, "boot");
    let with_boot = || instance().metadata("cluster-name", NAME).label(LABEL, STEM).relate(Relation::Contains, &boot);
    let cases = vec![
        (
            "a template's metadata is trimmed",
            vec![(global(TEMPLATE, "old").metadata("cluster-name", "dev.example.com\n"), OURS)],
        ),
        (
            "an instance may have left its group",
            vec![(instance().metadata("cluster-name", NAME).label(LABEL, STEM), OURS)],
        ),
        ("the metadata alone is no proof", vec![(instance().metadata("cluster-name", NAME), DOUBTFUL)]),
        ("nor is the label", vec![(instance().label(LABEL, STEM), DOUBTFUL)]),
        ("old instances have no label", vec![(instance().metadata("cluster-name", NAME).names(template), OURS)]),
        ("a group takes its members along", vec![(instance().relate(Relation::PartOf, manager), OURS)]),
        ("another's label wins", vec![(instance().metadata("cluster-name", NAME).label(LABEL, "other"), SHARED)]),
        (
            "a node from Cluster API has that provider's label",
            vec![(instance().metadata("cluster-name", NAME).label(&format!("capg-cluster-{STEM}"), "owned"), OURS)],
        ),
        (
            "which is another cluster's without the metadata",
            vec![(instance().label(&format!("capg-cluster-{STEM}"), "owned"), UNSEEN)],
        ),
        ("a boot disk goes with its instance", vec![(with_boot(), OURS), (boot.clone(), OURS)]),
        ("unless it has a mark against", vec![(with_boot(), OURS), (boot.clone().label(LABEL, "other"), SHARED)]),
        ("a disk has the label", vec![(regional(DISK, "pvc-1").label(LABEL, STEM), OURS)]),
        ("being attached is no evidence", vec![(zonal(DISK, "catalogue").used_by(&cluster.node), SHARED)]),
        (
            "a disk in another region is a namesake's",
            vec![(placed(DISK, "us-east1-b", "x").label(LABEL, STEM), UNSEEN)],
        ),
        (
            "a manager may be changing clusters",
            vec![(zonal(MANAGER, "m").uses(template).uses(&theirs), SHARED), (theirs.clone(), UNSEEN)],
        ),
        ("one in another region holds the template", vec![(placed(MANAGER, "us-east1-b", "m").uses(template), HOLDER)]),
        ("a stranger's machine holds the account", vec![(instance().uses(cluster.of(SERVICE_ACCOUNT)), HOLDER)]),
        (
            "a neighbour with no machines keeps it",
            vec![
                (theirs.clone().names(cluster.of(SERVICE_ACCOUNT)), UNSEEN),
                (cluster.of(SERVICE_ACCOUNT).clone(), SHARED),
            ],
        ),
        ("a label does not empty a zone", vec![(dns_zone("z", "example.com").label(LABEL, STEM), DOUBTFUL)]),
    ];
    check(NAME, &cluster.facts, cases);
}

#[test]
fn names() {
    let cluster = kops(NAME);
    let corp = global(NETWORK, "corp");
    let apps = named(SUBNET, "apps").uses(&corp);
    let user = global(TEMPLATE, "apps").metadata("cluster-name", NAME).names(&apps);
    let (holder, tag) = (regional(BACKEND_SERVICE, "by-hand").uses(cluster.of(MANAGER)), cluster.tag.as_str());
    let (pool, rest, stranger) = (named(TARGET_POOL, "api"), regional(TARGET_POOL, "rest"), zonal(INSTANCE, "web"));
    let front = named(FORWARDING_RULE, "api").label(LABEL, "other");
    let exact = vec![
        named(TARGET_POOL, "api"),
        global(HTTP_HEALTH_CHECK, &format!("api-{STEM}")),
        named(BACKEND_SERVICE, "kops-controller"),
        named(HEALTH_CHECK, "etcd-main"),
        named(FORWARDING_RULE, "cilium-etcd-us-central1"),
        named(ADDRESS, "etcd-us-central1").internal(),
        account(&format!("bastion-{STEM}")),
    ];
    let cases = vec![
        ("kOps' exact names", all(exact, OURS)),
        (
            "at kOps' level only",
            all([BACKEND_SERVICE, HEALTH_CHECK, ADDRESS].map(|it| global(it, &format!("api-{STEM}"))).into(), UNSEEN),
        ),
        ("and in this region", vec![(placed(ADDRESS, "us-east1", &format!("api-{STEM}")), UNSEEN)]),
        (
            "another prefix is people's",
            all(vec![named(ADDRESS, "shop"), named(ROUTER, "vpn"), named(ADDRESS, "api-x")], UNSEEN),
        ),
        ("a label beats a name", vec![(named(FORWARDING_RULE, "api").label(LABEL, "other"), UNSEEN)]),
        (
            "so does a stranger behind it",
            vec![
                (named(FORWARDING_RULE, "api").uses(&pool), DOUBTFUL),
                (pool.clone().names(&stranger), DOUBTFUL),
                (stranger.clone(), UNSEEN),
            ],
        ),
        ("but not beside a node", vec![(pool.clone().names(&stranger).names(&cluster.node), OURS), (stranger, UNSEEN)]),
        ("or a stranger's pool", vec![(named(FORWARDING_RULE, "api").uses(&rest), DOUBTFUL), (rest, UNSEEN)]),
        ("or another network", vec![(named(ROUTER, "nat").uses(&corp), DOUBTFUL)]),
        ("or a neighbour's rule on it", vec![(named(ADDRESS, "api").used_by(&front), DOUBTFUL), (front, UNSEEN)]),
        ("a subnet in the cluster's network", vec![(named(SUBNET, "apps").uses(&cluster.network), OURS)]),
        ("a subnet that a template uses", vec![(apps.clone(), OURS), (user, OURS), (corp.clone(), SHARED)]),
        ("any other could be a longer name's", vec![(apps.clone(), DOUBTFUL)]),
        (
            "the longest known name wins",
            vec![
                (named(SUBNET, "us-central1-my").uses(&cluster.network), HOLDER),
                (global(TEMPLATE, "t").metadata("cluster-name", "my-dev.example.com"), UNSEEN),
            ],
        ),
        (
            "a rule needs the name and the tags",
            vec![(rule("monitoring", &[tag]), UNSEEN), (rule(&format!("x-{STEM}"), &[]), UNSEEN)],
        ),
        ("all the tags", vec![(rule(&format!("x-{STEM}"), &[tag, "web"]), UNSEEN)]),
        ("never a tag's prefix", vec![(rule(&format!("x-{STEM}"), &[&format!("{tag}-2")]), UNSEEN)]),
        (
            "what holds a holder is named",
            vec![(regional(FORWARDING_RULE, "x").uses(&holder), HOLDER), (holder, HOLDER)],
        ),
    ];
    check(NAME, &cluster.facts, cases);
}

#[test]
fn no_mark_no_cluster() {
    let people = vec![
        global(NETWORK, "example-com"),
        regional(ADDRESS, "api-example-com"),
        regional(ROUTER, "nat-example-com"),
        account("node-example-com"),
    ];
    let telltale = regional(SUBNET, "us-central1-example-com");
    let cases = vec![
        ("people name things after their domain", all(people.clone(), DOUBTFUL)),
        ("and publish api", vec![(record("z", "api.example.com", "A", &["198.51.100.1"]), UNSEEN)]),
        ("a name that only kOps chooses shows the cluster", all([people, vec![telltale]].concat(), OURS)),
    ];
    check("example.com", &[], cases);
    check(
        NAME,
        &[],
        vec![
            ("a network goes last", vec![(global(NETWORK, STEM), OURS)]),
            ("but api is common", vec![(named(ADDRESS, "api"), DOUBTFUL)]),
        ],
    );
}

#[test]
fn a_name_with_no_dot_needs_a_mark_of_kops() {
    let names = vec![global(NETWORK, "shop"), regional(SUBNET, "us-central1-shop"), account("control-plane-shop")];
    let template = || global(TEMPLATE, "t").metadata("cluster-name", "shop");
    let signs = [
        ("a stranger's disk", zonal(DISK, "shop"), DOUBTFUL),
        ("other tools write the metadata", template(), DOUBTFUL),
        ("GKE's mark is none of kOps'", gke("shop", REGION, 'a').node, DOUBTFUL),
        ("a label", zonal(DISK, "d").label(LABEL, "shop"), OURS),
        ("a role's tag", rule("ssh-shop", &["shop-k8s-io-role-node"]), OURS),
        ("the metadata beside a role's tag", template().wearing(&["shop-k8s-io-role-node"]), OURS),
    ];
    for (rule, sign, expected) in signs {
        check("shop", &[sign], vec![(rule, all(names.clone(), expected))]);
    }

    let cluster = kops("shop");
    let first = judge("shop", cluster.facts.clone());
    assert_eq!(ties(verdict(&first, &cluster.network)), [&cluster.of(TEMPLATE).key]);
    assert!(ask(&later("shop", &first), vec![cluster.network.clone()]).owns(&cluster.network.key));
}

#[test]
fn routes() {
    let (cluster, corp) = (kops(NAME), global(NETWORK, "corp"));
    let stranger = zonal(INSTANCE, "gateway");
    let unsure = dead_route(STEM, &corp).change(|route| route.detail.is_hop_missing = false);
    let cases = vec![
        ("a dead one in a shared network", vec![(dead_route(STEM, &corp), OURS)]),
        ("a list may lag behind a new node", vec![(unsure, UNSEEN)]),
        ("one to a stranger", vec![(route(STEM, &corp, &stranger), UNSEEN), (stranger, UNSEEN)]),
        ("one to another region", vec![(route(STEM, &cluster.network, &placed(INSTANCE, "us-east1-b", "x")), HOLDER)]),
        ("one that people made", vec![(global(ROUTE, "to-office").uses(&corp).names(&cluster.node), UNSEEN)]),
    ];
    check(NAME, &cluster.facts, cases);
    let (green, blue) = (format!("{LONG}-green.k8s.local"), kops(&format!("{LONG}-blue.k8s.local")));
    let cases = vec![(
        "a dead one in the network of a cluster with the same prefix",
        vec![(dead_route(LONG, &blue.network), SHARED)],
    )];
    check(&green, &[kops(&green).facts, blue.facts].concat(), cases);
}

#[test]
fn records() {
    let cluster = kops(NAME);
    let node = cluster.node.clone().at(["10.0.0.7"]);
    let front = cluster.service("web")[2].clone().at(["34.0.0.1"]);
    let host = |host: &str, target: &str| record("z", &format!("{host}.{NAME}"), "A", &[target]);
    let note = record("z", &format!("a-shop.{NAME}"), "TXT", &["\"heritage=external-dns,external-dns/owner=x\""]);
    let proof = || (host("kops-controller.internal", "10.0.0.7"), OURS);
    let stranger = |region| placed(FORWARDING_RULE, region, "public").at(["34.0.0.2"]);
    let cases = vec![
        ("a Service's, with its note", all(vec![host("shop", "34.0.0.1"), note], OURS)),
        ("people's", vec![(host("grafana", "198.51.100.1"), UNSEEN), proof()]),
        ("api, if the cluster publishes", vec![(host("api", "198.51.100.1"), OURS), proof()]),
        ("not otherwise", vec![(host("api", "198.51.100.1"), DOUBTFUL)]),
        (
            "nor if it leads to a stranger",
            vec![(host("api", "34.0.0.2"), DOUBTFUL), (stranger(REGION), UNSEEN), proof()],
        ),
        ("in any region", vec![(host("api", "34.0.0.2"), DOUBTFUL), (stranger("us-east1"), UNSEEN), proof()]),
        (
            "a cluster below has the same name for its api",
            vec![
                (host("api.internal", "198.51.100.1"), SHARED),
                (global(TEMPLATE, "t").metadata("cluster-name", &format!("internal.{NAME}")), UNSEEN),
                proof(),
            ],
        ),
    ];
    check(NAME, &[cluster.facts.clone(), cluster.service("web"), vec![node, front]].concat(), cases);
}

#[test]
fn global_things_stay_while_another_region_has_the_name() {
    let (here, there) = (kops(NAME), kops_in(NAME, "us-east1", None));
    let judgement = judge(NAME, [there.facts.clone(), here.facts.clone()].concat());
    let local: Vec<_> = here.facts.iter().filter(|fact| !fact.global || fact.is(ROUTE)).cloned().collect();
    assert_eq!((owned(&judgement), verdict(&judgement, &here.network).claim), (keys(&local), Claim::Shared));

    assert!(stop_of(NAME, there.facts.clone()).contains("is in us-east1, not us-central1"));
    assert!(stop_of(NAME, without(&there.facts, &[INSTANCE, SUBNET])).contains("is in us-east1"));
    let disk = zonal(DISK, "stray").label(LABEL, STEM);
    check(NAME, &there.facts, vec![("what is in this region still goes", vec![(disk, OURS)])]);
}

#[test]
fn a_namesake_with_no_machines_keeps_the_global_things_too() {
    let (here, there) = (kops(NAME), kops_in(NAME, "us-east1", None));
    let idle = without(&there.facts, &[INSTANCE, SUBNET, DISK]);
    assert_eq!(verdict(&judge(NAME, [idle, here.facts.clone()].concat()), &here.network).claim, Claim::Shared);

    let only_disks = without(&there.facts, &[INSTANCE, SUBNET, MANAGER, TEMPLATE]);
    assert!(stop_of(NAME, only_disks).contains("is in us-east1"));
}

#[test]
fn a_disk_that_was_copied_to_another_region_is_no_namesake() {
    let (cluster, copy) = (kops(NAME), placed(DISK, "us-east1-b", "copy").label(LABEL, STEM));
    let first = judge(NAME, [cluster.facts.clone(), vec![copy.clone()]].concat());
    assert_eq!(owned(&first), keys(&cluster.facts));
    assert!(ask(&later(NAME, &first), vec![copy, cluster.network.clone()]).owns(&cluster.network.key));
}

#[test]
fn a_name_that_differs_only_in_dots_stops_the_run() {
    assert!(stop_of("dev-example.com", kops(NAME).facts).contains("cannot be told from the cluster dev.example.com"));
}

#[test]
fn a_group_is_emptied_at_once_and_a_control_plane_restores_routes() {
    let cluster = kops(NAME);
    let master = cluster.node.clone().label("k8s-io-role-control-plane", "");
    let judgement = judge(NAME, [cluster.facts.clone(), vec![master.clone()]].concat());
    let (manager, master) = (verdict(&judgement, cluster.of(MANAGER)), verdict(&judgement, &master));
    assert_eq!((&manager.recreates, &manager.takes_along), (&vec![master.key.clone()], &vec![master.key.clone()]));
    assert!(master.blocks.contains(&manager.key) && master.recreates == [cluster.of(ROUTE).key.clone()]);
}

#[test]
fn a_census_gives_full_names_and_no_strangers() {
    let added = zonal(INSTANCE, "x").metadata("cluster-name", NAME).label(&format!("capg-cluster-{STEM}"), "owned");
    let facts = [
        kops(NAME).facts,
        without(&kops("lost.example.org").facts, &[INSTANCE, TEMPLATE]),
        vec![added, global(NETWORK, "office"), global(NETWORK, "last-k8s-local")],
        vec![global(TEMPLATE, "hadoop").metadata("cluster-name", "data.example.com")],
    ];
    let names = Project::new(facts.concat(), REGION).names();
    assert_eq!(Vec::from_iter(names), [NAME, "last.k8s.local", "lost-example-org"]);
}
