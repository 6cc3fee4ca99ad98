//! What stays keeps working.

use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "dev.example.com";

    a_strangers_machine_keeps_its_way_out: "
        ours    subnet-1  owned in=vpc-1
        blocker i-1       in=vpc-1 uses=subnet-1
        ours    rtb-1     owned in=vpc-1 used-by=subnet-1 names=nat-1,eigw-1
        ours    nat-1     owned in=vpc-1 uses=subnet-2,eip-1
        ours    nat-2     owned in=vpc-1
        ours    eigw-1    owned in=vpc-1
        ours    subnet-2  owned in=vpc-1
        ours    eip-1     owned
        ours    igw-1     owned in=vpc-1
        edge subnet-1 blocks rtb-1
        edge i-1 blocks nat-1
        edge nat-1 blocks eip-1
        edge nat-1 blocks igw-1
        no-edge i-1 blocks nat-2
        no-edge i-1 blocks eigw-1",

    with_no_public_address_and_no_nat_gateway_it_has_none_but_over_ipv6: "
        ours    subnet-1  owned in=vpc-1
        blocker i-1       in=vpc-1 uses=subnet-1
        blocker i-2       in=vpc-1 uses=subnet-1 at=2001:db8::1
        unseen  rtb-1     in=vpc-1 implicit names=igw-1
        ours    igw-1     owned in=vpc-1
        no-edge i-1 blocks igw-1
        edge i-2 blocks igw-1",

    so_does_a_function_but_not_a_bare_interface: "
        ours    subnet-1  owned in=vpc-1
        blocker eni-1     in=vpc-1 uses=subnet-1 about=AWS_Lambda_VPC_ENI-billing
        blocker eni-2     in=vpc-1 uses=subnet-1
        ours    rtb-1     owned in=vpc-1 used-by=subnet-1 names=nat-1
        ours    nat-1     owned in=vpc-1
        edge eni-1 blocks nat-1
        no-edge eni-2 blocks nat-1",

    our_own_machine_holds_it_only_if_it_stays: "
        ours subnet-1  owned in=vpc-1
        ours i-1       owned in=vpc-1 uses=subnet-1
        ours asg/a     owned contains=i-2
        ours i-2       owned in=vpc-1 uses=subnet-1
        ours rtb-1     owned in=vpc-1 used-by=subnet-1 names=nat-1
        ours nat-1     owned in=vpc-1
        edge i-1 recreates nat-1
        edge asg/a recreates nat-1
        no-edge i-1 blocks nat-1",

    a_strangers_vpc_holds_a_private_zone_and_its_records: "
        ours    zone/p  name=corp.internal private owned names=vpc-1,vpc-2,vpc-3
        ours    A/db.corp.internal@p  to=10.0.0.1
        ours    vpc-1   owned
        blocker vpc-2
        shared  vpc-3   abroad=us-west-2
        edge vpc-2 blocks zone/p
        edge vpc-2 blocks A/db.corp.internal@p
        edge vpc-3 blocks zone/p
        no-edge vpc-1 blocks zone/p",

    one_that_the_cluster_runs_in_or_borrows_does_not: "
        ours   zone/p    name=corp.internal private owned names=vpc-1,vpc-2
        ours   sg-1      owned in=vpc-1
        unseen vpc-1
        shared subnet-2  shared in=vpc-2
        ours   sg-2      owned in=vpc-2
        unseen vpc-2
        edge zone/p blocks sg-1
        no-edge zone/p blocks sg-2",

    nor_does_its_only_one_when_that_is_gone: "
        ours   zone/p  name=corp.internal private owned names=vpc-1
        unseen vpc-1   abroad=eu-west-1",

    our_deleted_one_is_not_listed_for_being_named_by_it: "
        remember vpc-1 tagged
        ours    zone/p  name=corp.internal private owned names=vpc-1,vpc-2
        unseen  vpc-1   abroad=eu-west-1
        blocker vpc-2",

    a_record_that_leads_to_an_address_that_goes_is_named: "
        ours     eip-1  owned at=198.51.100.1
        unseen   eip-2  #team=web at=198.51.100.2
        doubtful A/vpn.example.org  to=198.51.100.1
        unseen   A/www.example.org  to=198.51.100.2",

    a_cluster_is_not_named_in_an_id: "
        cluster vpc
        unseen   vpc-1
        doubtful vpc-2  #Name=vpc-dev",
}
