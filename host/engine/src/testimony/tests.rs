use super::*;
use crate::item::Author;
use crate::item::sample::{add_on, item, key};

fn managed(sort: &str, id: &str) -> Testimony {
    let mut testimony = Testimony::default();
    testimony.extend([Statement { sort: Some(sort.into()), ..Statement::new(Says::Keep, id, "managed") }]);
    testimony
}

fn built_in(text: &str) -> Arc<Item> {
    item(text, |it| it.author = Arc::new(Author { built_in: true, ..Author::default() }))
}

/// A witness's word and id, an item that stays, and a lookalike that does not.
const CASES: &str = "
    aws_vpc vpc-0a1b2c3d vpc/vpc-0a1b2c3d vpc/vpc-0a1b2c3d4
    aws_launch_template lt-0a1b2c3d autoscaling-config/lt-0a1b2c3d autoscaling-config/lt-1a1b2c3d
    aws_iam_role dev iam-role/Dev eks-cluster/dev
    aws_iam_role arn:aws:iam::1:role/team/dev iam-role/dev iam-role/team
    aws_key_pair dev keypair/dev iam-role/dev
    aws_elb arn:aws:elasticloadbalancing:r:1:loadbalancer/api load-balancer/api autoscaling-group/api
    aws_eks_node_group dev:web eks-node-group/dev/web eks-node-group/prod/web
    aws_route53_record Z1/A/*.dev.example.com route53-record/Z1/A/\\052.dev.example.com. route53-record/Z2/A/\\052.dev.example.com.
    google_compute_disk projects/p/zones/z-a/disks/web disk/z-a/web disk/z-b/web
    google_compute_disk projects/p/zones/z-a/disks/web disk/z-a/web instance/z-a/web
    google_compute_firewall projects/p/global/firewalls/dev firewall-rule/dev network/dev
    google_service_account projects/p/serviceAccounts/n@p.iam.example service-account/n@p.iam.example service-account/n
    azurerm_lb /subscriptions/s/resourceGroups/G/providers/N/loadBalancers/k lb//subscriptions/s/resourcegroups/g/providers/n/loadbalancers/k lb//subscriptions/s/resourcegroups/h/providers/n/loadbalancers/k
    azurerm_managed_disk /subscriptions/s/resourceGroups/G/providers/C/disks/d disk/g/d resource-group/g
    hcloud_server 42 server/42 volume/42
    openstack_compute_instance_v2 0a1b2c3d-0000-4000-8000-00000000000a server/0a1b2c3d-0000-4000-8000-00000000000a server/0a1b2c3d-0000-4000-8000-00000000000b
    openstack_compute_keypair_v2 a-b-c-d-e key-pair/a-b-c-d-e server/a-b-c-d-e
    openstack_networking_router_route_v2 r-route-10.1.0.0/24-10.0.0.5 route/r-route-10.1.0.0/24-10.0.0.5 route/r-route-10.2.0.0/24-10.0.0.5
";

#[test]
fn an_id_keeps_its_resource_and_no_lookalike() {
    for case in CASES.trim().lines() {
        let [sort, id, stays, goes] = Vec::from_iter(case.split_whitespace())[..] else { panic!("{case}") };
        let testimony = managed(sort, id);
        assert_eq!(testimony.keeps(&built_in(stays)), Some("managed"), "{case}");
        assert_eq!(testimony.keeps(&built_in(goes)), None, "{case}");
    }
}

#[test]
fn for_a_plugin_file_the_id_alone_decides() {
    let testimony = managed("random_pet", "dev");
    assert_eq!(testimony.keeps(&built_in("eks-cluster/dev")), None);
    assert!(testimony.keeps(&item("widget/dev", |it| it.author = add_on())).is_some());
}

#[test]
fn a_plan_saves_a_keep_for_its_item_alone() {
    let mut testimony = managed("aws_iam_role", "arn:aws:iam::1:role/dev");
    testimony.extend([Statement::new(Says::Keep, "secret", "other"), Statement::new(Says::Keep, "vol-1", "retained")]);
    let stack = item("stack/s", |it| it.takes_along = vec![key("volume/vol-1")]);
    let saved = testimony.for_plan([&*built_in("iam-role/dev"), &stack].into_iter());
    assert_eq!(Vec::from_iter(saved.iter().map(|it| it.id.as_str())), ["dev", "vol-1"]);

    let mut again = Testimony::default();
    again.extend(saved);
    assert!(again.keeps(&item("iam-role/dev", |_| ())).is_some());
    assert!(again.keeps(&item("eks-cluster/dev", |_| ())).is_none());
    assert!(again.keeps_member(&key("volume/vol-1"), &stack).is_some());
}
