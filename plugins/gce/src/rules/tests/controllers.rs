use super::build::*;
use super::*;
use crate::rules::identifier::{Identifier, in_description};
use crate::rules::kind::*;
use crate::rules::served;

const NAME: &str = "dev.k8s.local";
const ID: &str = "0123456789abcdef";

#[test]
fn services() {
    let (cluster, neighbour) = (kops(NAME), kops("my-dev.k8s.local"));
    let [check_, pool, front, firewall] = cluster.service("web").try_into().unwrap();
    let balancer = vec![check_.clone(), pool.clone(), front.clone()];
    let with_pool =
        |pool: Fact, expected| vec![(pool, expected), (front.clone(), expected), (check_.clone(), expected)];
    let empty = regional(TARGET_POOL, &pool.name).uses(&check_);
    let (stranger, vanished) = (zonal(INSTANCE, "stranger"), zonal(INSTANCE, "vanished"));
    let lent = regional(ADDRESS, "storefront").used_by(&front);
    let ruleless = without(&cluster.internal_service(ID), &[FIREWALL_RULE]);
    let mut cases = vec![
        ("a rule claims its balancer", all(vec![check_.clone(), empty.clone(), front.clone(), firewall.clone()], OURS)),
        ("a neighbour's claims its own", all(neighbour.service("web"), UNSEEN)),
        ("with no rule, the members tell", all(balancer.clone(), OURS)),
        ("a neighbour's members too", all(without(&neighbour.service("web"), &[FIREWALL_RULE]), UNSEEN)),
        ("members that are gone say nothing", with_pool(pool.clone().names(&vanished), OURS)),
        ("at least one must be there", with_pool(empty.clone().names(&vanished), DOUBTFUL)),
        (
            "and no stranger",
            vec![(pool.clone().names(&stranger), DOUBTFUL), (stranger, UNSEEN), (front.clone(), UNSEEN)],
        ),
        ("a pool of the nodes that people made", vec![(regional(TARGET_POOL, "legacy").names(&cluster.node), UNSEEN)]),
        (
            "people's rule on a controller's pool",
            vec![(pool.clone(), OURS), (regional(FORWARDING_RULE, "x").uses(&pool), HOLDER)],
        ),
        (
            "a check that a stranger uses too",
            vec![(pool.clone(), OURS), (check_.clone(), DOUBTFUL), (regional(TARGET_POOL, "x").uses(&check_), UNSEEN)],
        ),
        ("an address with the balancer's name", all(vec![pool.clone(), regional(ADDRESS, &pool.name)], OURS)),
        ("any other was reserved by people", [all(balancer.clone(), OURS), vec![(lent, SHARED)]].concat()),
        (
            "or made for another balancer",
            [all(balancer.clone(), OURS), vec![(regional(ADDRESS, &balancer_name("old")).used_by(&front), SHARED)]]
                .concat(),
        ),
        (
            "a namesake in another region",
            vec![(firewall.clone(), OURS), (placed(ADDRESS, "us-east1", &pool.name), UNSEEN)],
        ),
        (
            "two clusters claim one name",
            vec![
                (firewall.clone(), OURS),
                (rule(&format!("{}-hc", pool.name), &[&neighbour.tag]), UNSEEN),
                (empty.clone(), DOUBTFUL),
            ],
        ),
        (
            "a rule with other tags too",
            vec![(firewall.clone().wearing(&[&cluster.tag, "web"]), UNSEEN), (empty.clone(), UNSEEN)],
        ),
        (
            "is named if the members prove its balancer",
            vec![(firewall.clone().wearing(&[&cluster.tag, "web"]), DOUBTFUL), (pool.clone(), OURS)],
        ),
        ("so is a check that nothing uses", vec![(ruleless[1].clone(), OURS), (ruleless[0].clone(), DOUBTFUL)]),
        ("internal Services share a backend service", all(cluster.internal_service(ID), OURS)),
        ("which the group's members prove too", all(ruleless.clone(), OURS)),
        (
            "with the empty group of another zone",
            all([ruleless.clone(), vec![placed(INSTANCE_GROUP, "us-central1-b", &ruleless[1].name)]].concat(), OURS),
        ),
        (
            "members that were not read",
            vec![(ruleless[1].clone().change(|it| it.detail.has_unknown_members = true), DOUBTFUL)],
        ),
        (
            "an id that only starts alike",
            vec![
                (rule(&format!("k8s-{ID}-node-hc"), &[&cluster.tag]), OURS),
                (global(HEALTH_CHECK, "k8s-0123456700000000-node"), DOUBTFUL),
            ],
        ),
    ];
    for name in [format!("k8s-{}-http-hc", pool.name), format!("{}-hc", pool.name)] {
        cases.push(("a health check's rule claims too", all(vec![rule(&name, &[&cluster.tag]), empty.clone()], OURS)));
    }
    check(NAME, &[cluster.facts, neighbour.facts].concat(), cases);
}

#[test]
fn proof_goes_last_or_is_remembered() {
    let cluster = kops(NAME);
    let service = cluster.service("web");
    let (check, pool, firewall) = (&service[0], &service[1], &service[3]);
    let claimed = judge(NAME, [cluster.facts.clone(), service.clone()].concat());
    assert_eq!(ties(verdict(&claimed, pool)), [&firewall.key]);

    let first = judge(NAME, [&cluster.facts, &service[..3]].concat());
    assert_eq!(ties(verdict(&first, pool)), [&cluster.node.key]);
    assert!(!judge(NAME, vec![check.clone()]).owns(&check.key));
    assert!(ask(&later(NAME, &first), vec![check.clone()]).owns(&check.key));

    let stranger = zonal(INSTANCE, "stranger");
    assert!(!ask(&later(NAME, &first), vec![pool.clone().names(&stranger), stranger]).owns(&pool.key));
}

fn made(cluster: &Cluster, id: &str, uid: &str) -> Vec<Fact> {
    let Some(Identifier::System(hash)) = in_description(&with_uid(zonal(ENDPOINT_GROUP, "x"), uid)) else { panic!() };
    ingress(cluster, id, uid, &hash)
}

#[test]
fn an_id_that_two_clusters_use_leaves_it_to_the_members() {
    let (shop, blog) = (gke("shop", REGION, 'a'), gke("blog", REGION, 'b'));
    let mut ours = made(&shop, ID, "one");
    ours[0] = ours[0].clone().names(&shop.node);
    let name = format!("{}-blog", ours[0].name);
    let group = with_uid(zonal(ENDPOINT_GROUP, &name), "two").names(&blog.node);
    let theirs = vec![global(BACKEND_SERVICE, &name).uses(&group), group];
    let first = judge("shop", [shop.facts.clone(), blog.facts.clone(), ours.clone(), theirs.clone()].concat());
    assert_eq!(owned(&first), keys(&[shop.facts, ours].concat()));
    assert!(theirs.iter().all(|fact| verdict(&first, fact).claim == Claim::Doubtful));
    assert_eq!(owned(&ask(&later("shop", &first), [blog.facts, theirs].concat())), []);
}

#[test]
fn a_front_that_leads_to_the_cluster_proves_its_redirect_at_once() {
    let shop = gke("shop", REGION, 'a');
    let mut ours = made(&shop, ID, "one");
    ours[0] = ours[0].clone().described("");
    ours.push(global(URL_MAP, &ours[3].name.replace("-um-", "-rm-")));
    check("shop", &shop.facts, vec![("by the hash in its name", all(ours, OURS))]);
}

#[test]
fn an_address_that_an_ingress_took_over_from_a_neighbour_proves_nothing() {
    let (shop, blog) = (gke("shop", REGION, 'a'), gke("blog", REGION, 'b'));
    let (ours, theirs) = (made(&shop, ID, "one"), made(&blog, "fedcba9876543210", "two"));
    let address = global(ADDRESS, &format!("{}2", theirs[6].name)).used_by(&ours[7]);
    let facts = [shop.facts.clone(), blog.facts, ours.clone(), theirs, vec![address.clone()]].concat();
    let expected = keys(&[shop.facts, ours].concat());

    let first = judge("shop", facts.clone());
    assert_eq!(owned(&first), expected);

    let mut question = later("shop", &first);
    question.remembered.push(Remembered { key: address.key.clone(), tagged: false });
    let mut second = owned(&ask(&question, facts));
    second.retain(|key| *key != address.key);
    assert_eq!(second, expected);
}

#[test]
fn leftovers_are_what_controllers_made() {
    let name = "dev.example.com";
    let cluster = kops(name);
    let mut made = cluster.service("web");
    made[2] = made[2].clone().at(["34.0.0.1"]);
    let volume = |name: &str| zonal(DISK, name).label("k8s-io-cluster-name", "dev-example-com");
    made.extend([
        volume("pvc-1"),
        volume("pvc-2").used_by(&cluster.node),
        dead_route("dev-example-com", &cluster.network),
        record("z", "shop.dev.example.com", "A", &["34.0.0.1"]),
        record("z", "shop.dev.example.com", "TXT", &["heritage=external-dns"]),
    ]);
    let api = record("z", "kops-controller.internal.dev.example.com", "A", &["10.0.0.7"]);
    let question = Question { leftovers: true, ..Question::new(name) };
    let judgement = ask(&question, [cluster.facts.clone(), made.clone(), vec![api]].concat());
    assert_eq!(owned(&judgement), keys(&made));
    assert!(judgement.owned().all(|verdict| verdict.traits.leftover));
    assert_eq!(verdict(&judgement, &cluster.node).claim, Claim::Shared);
}

#[test]
fn only_groups_that_no_rule_claims_are_read() {
    let cluster = kops(NAME);
    let unread = |fact: Fact| fact.change(|it| it.detail.has_unknown_members = it.is(INSTANCE_GROUP));
    let service: Vec<_> = cluster.internal_service(ID).into_iter().map(unread).collect();
    let by_hand = unread(zonal(INSTANCE_GROUP, "by-hand").uses(&cluster.subnet));
    let to_read = |more: Vec<Fact>| {
        let project = Project::new([cluster.facts.clone(), vec![by_hand.clone()], more].concat(), REGION);
        project.groups_to_read().into_iter().cloned().collect::<Vec<_>>()
    };
    assert_eq!(to_read(service.clone()), []);
    assert_eq!(to_read(without(&service, &[FIREWALL_RULE])), [service[1].key.clone()]);
}

#[test]
fn a_disks_description_names_its_claim() {
    let description =
        r#"{"kubernetes.io/created-for/pvc/name":"db-0","kubernetes.io/created-for/pvc/namespace":"shop"}"#;
    assert_eq!([description, "{}", "by hand"].map(served), [Some("claim shop/db-0".into()), None, None]);
}
