use super::build::*;
use super::*;
use crate::rules::kind::*;

const NAME: &str = "dev.example.com";

fn beside(cluster: &Cluster, more: &[&Fact]) -> Judgement {
    judge(NAME, cluster.facts.iter().chain(more.iter().copied()).cloned().collect())
}

#[test]
fn a_subnet_that_people_added_keeps_the_router() {
    let cluster = kops(NAME);
    let team = regional(SUBNET, "team").uses(&cluster.network);
    let router = cluster.of(ROUTER).clone().uses(&cluster.subnet).uses(&team);
    let network = cluster.network.clone().used_by(&team);
    let protection = verdict(&beside(&cluster, &[&team, &router, &network]), &router).protection.clone();
    assert!(protection.is_some_and(|it| it.reason.contains("team") && !it.liftable));
}

#[test]
fn one_that_the_cluster_borrows_does_not() {
    let cluster = kops(NAME);
    let team = regional(SUBNET, "team").uses(&cluster.network);
    let template = cluster.of(TEMPLATE).clone().names(&team);
    let router = cluster.of(ROUTER).clone().uses(&team);
    let for_both = router.clone().uses(&cluster.subnet);
    assert_eq!(verdict(&beside(&cluster, &[&team, &template, &for_both]), &router).protection, None);
    assert_eq!(verdict(&beside(&cluster, &[&team, &router]), &router).protection, None, "with no machine left in it");
}

#[test]
fn a_nat_for_all_subnets_is_held_by_a_strangers_in_its_region() {
    let cluster = kops(NAME);
    let mut router = cluster.of(ROUTER).clone();
    router.detail.serves_all_subnets = true;
    let near = regional(SUBNET, "team").uses(&cluster.network);
    let far = placed(SUBNET, "us-east1", "team").uses(&cluster.network);
    let judgement = beside(&cluster, &[&near, &far, &router]);
    let holders = judgement.verdicts.iter().filter(|it| it.blocks.contains(&router.key));
    assert_eq!(Vec::from_iter(holders.map(|it| &it.key)), [&near.key]);
}
