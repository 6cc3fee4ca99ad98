use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "dev.example.com";

    the_legacy_tag_alone_counts_as_owned: "
        ours     i-1     legacy
        ours     vol-1   legacy
        ours     dopt-1  legacy
        shared   vol-2   legacy shared
        doubtful bucket/state  legacy
        installers kops",

    a_legacy_tag_on_a_volume_does_not_show_kops: "
        ours vol-1  legacy owned
        installers",

    a_network_with_only_the_legacy_tag_needs_its_name_or_our_vpc: "
        ours vpc-1     legacy #Name=$
        ours subnet-1  legacy in=vpc-1
        ours nat-1     legacy in=vpc-1 uses=subnet-1
        ours eigw-1    legacy in=vpc-1
        ours subnet-2  legacy in=vpc-2 #Name=eu-west-1a.$
        unseen vpc-2",

    hand_tagged_subnets_stay_with_what_they_lead_to: "
        doubtful vpc-1     legacy #Name=office
        doubtful subnet-1  legacy in=vpc-1 #Name=x$ #AssociatedNatgateway=nat-1 #AssociatedElasticIp=198.51.100.1
        doubtful rtb-1     legacy in=vpc-1 used-by=subnet-1 names=nat-1
        doubtful igw-1     legacy in=vpc-1
        unseen   nat-1     in=vpc-1 uses=subnet-1,eip-1
        unseen   eip-1     name=198.51.100.1
        ours     sg-1      legacy owned in=vpc-1
        why subnet-1 by hand",

    untagged_iam_goes_by_its_exact_name: "
        ours   sg-1               legacy
        ours   role/masters.$     inline used-by=profile/masters.$
        ours   profile/masters.$  uses=role/masters.$
        ours   role/nodes.$
        ours   profile/bastions.$
        unseen role/auditors.$    inline
        unseen role/masters.a.$   inline
        unseen role/masters.$-2   inline
        why role/masters.$ masters.<cluster>
        edge role/masters.$ rests-on sg-1
        edge profile/masters.$ blocks role/masters.$
        installers kops",

    a_shortened_name_is_told_by_its_hash: "
        cluster nthsqsresources.longclustername.example.com
        doubtful rule/nthsqsresources.longclustername.e-fkbaoh-ASGLifecycle
        unseen   rule/nthsqsresources.longclustername.e-fkbao0-ASGLifecycle",

    a_role_beside_tagged_ones_was_supplied: "
        ours     role/masters.$   owned inline
        doubtful role/nodes.$     inline
        doubtful profile/nodes.$  uses=role/nodes.$
        why role/nodes.$ would have tagged",

    it_still_was_once_the_tagged_ones_are_gone: "
        remember role/masters.$ tagged
        doubtful role/nodes.$  inline",

    a_role_with_only_managed_policies_or_another_path_was_supplied: "
        ours     sg-1             legacy
        ours     role/masters.$   inline attached
        doubtful role/nodes.$     attached
        doubtful profile/nodes.$  uses=role/nodes.$
        doubtful role/bastions.$  inline path=/platform/
        doubtful profile/bastions.$  path=/platform/",

    a_name_never_beats_a_mark_against: "
        shared role/masters.$     inline shared
        unseen role/nodes.$       inline owned:other
        shared profile/nodes.$    unreadable
        unseen key/kubernetes.$   legacy:other",

    a_common_name_with_no_sign_is_doubtful: "
        cluster prod
        doubtful role/nodes.$  inline
        doubtful key/kubernetes.$",

    another_installers_mark_is_no_sign_of_kops: "
        cluster prod
        ours     eks/$
        ours     sg-1  owned
        doubtful lt-1  name=nodes.$ names=sg-1
        doubtful role/masters.$  inline
        doubtful role/nodes.$  inline
        doubtful key/kubernetes.$",

    a_common_name_counts_beside_a_sign: "
        cluster prod
        ours i-1  legacy
        ours role/nodes.$  inline
        ours key/kubernetes.$",

    a_key_pair_has_the_name_alone_or_with_a_fingerprint: "
        ours   i-1  owned
        ours   key/kubernetes.$
        ours   key/kubernetes.$-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff
        unseen key/kubernetes.$-2-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff
        unseen key/kubernetes.$-2
        unseen key/kubernetes.$-00
        unseen key/kubernetes.$-break-glass
        unseen key/kubernetes.a.$",

    a_bare_key_pair_makes_no_cluster: "
        doubtful key/kubernetes.$",

    a_launch_configuration_needs_the_name_and_our_group: "
        ours   sg-1  legacy
        ours   lt-1  name=nodes.$ names=sg-1
        ours   lt-2  name=a.masters.$-20201102141500 names=sg-1
        ours   lt-3  name=nodes.$-20201102141500123400000001 names=sg-1
        unseen lt-4  name=renamed names=sg-1
        unseen lt-5  name=nodes.$-copy names=sg-1
        unseen lt-6  name=nodes.$-2-20201102141500 names=sg-1
        doubtful lt-7  name=batch.$ names=sg-2
        unseen lt-9  name=nodes.eu.$ names=sg-2
        unseen lt-8  name=nodes.x$ names=sg-1
        edge lt-1 rests-on sg-1
        no-edge lt-1 blocks sg-1",

    a_template_that_a_strangers_group_uses_stays: "
        ours     sg-1       owned
        doubtful lt-1       name=batch.$ names=sg-1
        ours     asg/nodes  owned uses=lt-1
        unseen   asg/batch  uses=lt-1
        why lt-1 autoscaling-group batch launches from it",

    a_stack_of_the_name_needs_a_mark: "
        cluster prod
        ours     i-1       owned
        doubtful stack/$   contains=queue/orders
        unseen   queue/orders",

    or_a_marked_member: "
        cluster prod
        ours stack/$  contains=sg-1,queue/jobs
        ours sg-1     owned
        ours queue/jobs
        edge stack/$ takes queue/jobs
        edge stack/$ recreates sg-1",

    a_stack_of_another_name_does_not_follow_its_member: "
        ours   sg-1  owned
        unseen stack/network  contains=sg-1",

    a_stack_of_the_name_alone_is_no_cluster: "
        cluster prod
        doubtful stack/$
        clusters",

    a_shared_member_keeps_the_stack_that_would_take_it: "
        cluster prod
        ours   stack/$  legacy contains=vol-1
        shared vol-1    shared
        edge stack/$ takes vol-1",

    queues_and_rules_go_only_by_their_tags: "
        ours     queue/dev-example-com-nth  owned
        ours     rule/$-ASGLifecycle        owned
        doubtful rule/$-SpotInterruption
        shared   rule/$-InstanceStateChange unreadable
        doubtful rule/$-billing
        unseen   queue/dev-example-com-au-nth  owned:$.au
        ours     queue/jobs  owned",

    with_no_mark_the_masters_role_is_doubtful: "
        doubtful role/masters.$  inline
        ours     vol-1  owned #CSIVolumeName=pvc-1",

    a_tagged_role_outlasts_the_marks_beside_a_supplied_one: "
        ours     role/masters.$  owned
        doubtful role/nodes.$    inline
        ours     vpc-1           owned
        ours     vol-1           owned #CSIVolumeName=pvc-1
        edge vpc-1 blocks role/masters.$
        no-edge vol-1 blocks role/masters.$",

    but_not_if_that_shows_by_itself_that_it_was_supplied: "
        ours     role/masters.$  owned
        doubtful role/nodes.$    attached
        ours     vpc-1           owned
        no-edge vpc-1 blocks role/masters.$",

    an_eks_clusters_namesakes_stay_once_its_control_plane_is_gone: "
        cluster prod
        ours     sg-1  owned
        doubtful lt-1  name=nodes.$ names=sg-1
        doubtful role/masters.$  inline
        doubtful key/kubernetes.$-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff",
}

#[test]
fn a_machines_roles_are_in_its_tags() {
    let tags = ["k8s.io/role/node", "Name", "k8s.io/role/master"].map(|name| khost_judge::Tag::new(name, "1"));
    assert_eq!(super::node_roles(&tags), ["master", "node"]);
}
