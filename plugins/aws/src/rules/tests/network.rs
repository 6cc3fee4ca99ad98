//! Unmarked parts of a network, and what holds a VPC.

use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "dev.example.com";

    in_our_vpc_a_table_is_ours_and_the_rest_are_blockers: "
        ours    vpc-1   owned
        ours    rtb-1   in=vpc-1
        unseen  rtb-2   in=vpc-1 implicit
        shared  rtb-3   in=vpc-1 owned:other
        unseen  sg-0    in=vpc-1 implicit
        blocker sg-1    in=vpc-1
        blocker i-1     in=vpc-1
        blocker eni-1   in=vpc-1
        blocker vpce-1  in=vpc-1
        blocker acl-1   in=vpc-1
        blocker pcx-1   uses=vpc-1,vpc-2 owned
        blocker tgw-1   in=vpc-1
        blocker vgw-1   in=vpc-1
        unseen  fl-1    names=vpc-1
        unseen  tg/a    in=vpc-1
        edge pcx-1 blocks vpc-1",

    a_borrowed_vpc_gives_nothing: "
        shared vpc-1  legacy shared #Name=$
        unseen rtb-1  in=vpc-1 names=igw-1
        unseen igw-1  in=vpc-1
        unseen vpce-1 in=vpc-1 name=com.amazonaws.eu-west-1.guardduty-data #GuardDutyManaged=true
        ours   rtb-2  in=vpc-1 owned names=igw-1",

    marked_holders_and_guard_dutys_go_with_our_vpc: "
        ours    vpc-1     owned
        ours    subnet-1  owned in=vpc-1
        ours    acl-1     owned in=vpc-1 used-by=subnet-1
        ours    fl-1      owned names=vpc-1
        ours    vpce-1    in=vpc-1 name=com.amazonaws.eu-west-1.guardduty-data #GuardDutyManaged=true names=eni-1
        unseen  eni-1     in=vpc-1 uses=subnet-1,sg-1 managed sort=vpc_endpoint
        ours    sg-1      in=vpc-1 name=GuardDutyManagedSecurityGroup-vpc-1 #GuardDutyManaged=true
        blocker sg-2      in=vpc-1 name=mine #GuardDutyManaged=true
        edge vpce-1 blocks sg-1
        edge subnet-1 blocks acl-1
        no-edge fl-1 blocks vpc-1",

    an_internet_gateway_goes_before_the_table_that_leads_to_it: "
        ours    vpc-1  owned
        ours    igw-1  in=vpc-1
        ours    rtb-1  in=vpc-1 names=igw-1
        ours    lb/a   in=vpc-1 owned public
        ours    lb/b   in=vpc-1 owned
        blocker i-1    in=vpc-1 public
        edge igw-1 rests-on rtb-1
        edge lb/a blocks igw-1
        edge i-1 blocks igw-1
        no-edge lb/b blocks igw-1",

    a_dead_route_leads_to_a_detached_one: "
        ours   vpc-1  owned
        ours   rtb-1  in=vpc-1 names=igw-1,igw-2
        ours   igw-1
        unseen igw-2  in=vpc-2
        unseen igw-3",

    the_table_that_shows_a_gateway_borrowed_goes_last: "
        ours   rtb-1  owned names=nat-1 #AssociatedNatgateway=nat-1
        ours   rtb-2  owned names=nat-1
        shared nat-1
        edge rtb-2 blocks rtb-1",

    only_kops_leaves_an_untagged_gateway_in_a_borrowed_subnet: "
        unseen   subnet-1  in=vpc-1
        ours     rtb-1     owned in=vpc-1 names=nat-1
        doubtful nat-1     in=vpc-1 uses=subnet-1
        ours     rtb-2     owned #KubernetesCluster=$ in=vpc-1 names=nat-2
        ours     nat-2     in=vpc-1 uses=subnet-1",

    a_nat_gateway_is_reached_by_a_route_or_a_tag: "
        ours   subnet-1  owned in=vpc-1 #AssociatedNatgateway=nat-1
        ours   rtb-1     owned in=vpc-1 names=nat-2
        ours   nat-1     in=vpc-1 uses=subnet-1,eip-1 names=eni-1
        unseen eni-1     in=vpc-1 uses=subnet-1 managed sort=nat_gateway
        ours   nat-2     in=vpc-1
        unseen nat-3     in=vpc-1 uses=eip-3
        ours   eip-1     on=eni-1 used-by=eni-1
        unseen eip-3
        edge nat-2 rests-on rtb-1
        edge eip-1 rests-on subnet-1
        edge nat-1 blocks eip-1",

    a_table_that_names_it_shows_that_it_is_borrowed: "
        ours   subnet-1  owned #AssociatedNatgateway=nat-1
        ours   rtb-1     owned names=nat-1 #AssociatedNatgateway=nat-1
        shared nat-1     uses=eip-1
        unseen eip-1",

    so_does_a_strangers_route_to_it_in_a_strangers_subnet: "
        ours     rtb-1  owned in=vpc-1 names=nat-1
        unseen   rtb-2  in=vpc-1 names=nat-1
        doubtful nat-1  in=vpc-1 uses=subnet-1",

    a_strangers_subnet_holds_the_gateways_that_it_routes_through: "
        ours    nat-1     owned in=vpc-1
        ours    igw-1     owned in=vpc-1
        ours    eigw-1    owned in=vpc-1
        unseen  rtb-1     in=vpc-1 used-by=subnet-1 names=nat-1,eigw-1
        unseen  rtb-2     in=vpc-1 implicit names=igw-1
        blocker subnet-1  in=vpc-1
        blocker subnet-2  in=vpc-1
        edge subnet-1 blocks nat-1
        edge subnet-1 blocks eigw-1
        edge subnet-2 blocks igw-1
        no-edge subnet-1 blocks igw-1",

    an_address_is_named_by_a_subnet_or_a_volume: "
        ours subnet-1  legacy #Name=a.$ #AssociatedElasticIp=198.51.100.1
        ours subnet-3  legacy owned #AssociatedElasticIp=198.51.100.3
        doubtful eip-3 name=198.51.100.3
        ours vol-1     owned #kubernetes.io/master-ip=198.51.100.2
        ours eip-1     name=198.51.100.1
        ours eip-2     name=198.51.100.2
        edge eip-2 rests-on vol-1",

    on_any_other_gateway_it_is_borrowed: "
        ours     subnet-1  owned #AssociatedElasticIp=198.51.100.1
        ours     subnet-2  owned #AssociatedElasticIp=198.51.100.2
        ours     nat-1     owned uses=eip-1
        unseen   nat-2     uses=eip-2
        shared   eip-1     name=198.51.100.1
        doubtful eip-2     name=198.51.100.2",

    an_ended_gateway_still_leads_to_its_address: "
        ours   rtb-1  owned names=nat-1,nat-2
        unseen nat-1  ended uses=eip-1
        unseen nat-2  ended uses=eip-2 names=eni-2
        ours   eip-1
        unseen eip-2  on=eni-9
        edge eip-1 rests-on rtb-1",

    a_rule_that_names_our_group_is_revoked_once_nothing_uses_that: "
        ours   sg-1   owned in=vpc-1
        unseen sg-2   in=vpc-1 names=sg-1,sg-3
        unseen sg-3   in=vpc-1 owned:other names=sg-1
        ours   sgr-1  uses=sg-1 names=sg-2
        unseen sgr-2  uses=sg-3 names=sg-2
        ours   sgr-3  uses=sg-1 names=sg-3 owned:other
        ours   i-1    owned uses=sg-1
        edge i-1 blocks sgr-1
        edge sgr-1 blocks sg-1",

    a_balancer_stands_for_its_interfaces: "
        ours    subnet-1  owned in=vpc-1
        blocker lb/a      in=vpc-1 uses=subnet-1
        unseen  eni-1     in=vpc-1 uses=subnet-1 managed about=ELB_a
        unseen  eni-2     in=vpc-1 uses=subnet-1 managed about=ELB_net/gone/1
        unseen  eni-4     in=vpc-1 uses=subnet-1 managed sort=vpc_endpoint
        blocker eni-3     in=vpc-1 uses=subnet-1 about=ELB_lookalike",
}
