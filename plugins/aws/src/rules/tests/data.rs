//! What is users' data, and whether the cluster runs.

use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "dev.example.com";

    etcds_volumes_and_a_nodes_own_disks_are_no_users_data: "
        ours i-1    owned contains=vol-2,vol-3
        ours vol-1  owned #k8s.io/etcd/main=a
        ours vol-2  part-of=i-1
        ours vol-3
        ours vol-4  owned used-by=i-1
        ours vol-5  owned ending
        ours vol-6  owned part-of=i-2
        data vol-6 yes
        data vol-1 no
        data vol-2 no
        data vol-3 no
        data vol-4 yes
        data vol-5 no",

    etcds_volumes_are_known_by_tag_or_name_whatever_their_device: "
        ours i-1    owned
        ours vol-1  owned used-by=i-1 by-driver #k8s.io/etcd/main=a
        ours vol-2  owned #Name=a.etcd-events.$
        ours vol-3  owned #Name=etcd-backup
        data vol-1 no
        data vol-2 no
        data vol-3 yes",

    a_claims_volume_is_data_though_it_ends_with_its_machine: "
        ours i-1    owned contains=vol-1,vol-2,vol-3
        ours vol-1  owned #kubernetes.io/created-for/pvc/name=db
        ours vol-2  #ebs.csi.aws.com/cluster=true
        ours vol-3  by-driver
        data vol-1 yes
        data vol-2 yes
        data vol-3 yes
        edge i-1 takes vol-1",

    a_member_is_data_unless_its_type_holds_nothing: "
        ours stack/a   owned contains=member/a,member/b,member/c,member/d
        ours member/a  type=DynamoDB::Table
        ours member/b  type=Custom::Seed
        ours member/c  type=IAM::ManagedPolicy
        ours member/d  type=EKS::AccessEntry
        data stack/a no
        data member/a yes
        data member/b yes
        data member/c no
        data member/d no",

    a_snapshot_is_named_among_leftovers_too: "
        leftovers
        unsupported other/arn:aws:ec2:eu-west-1::snapshot/snap-1  owned
        unseen      other/arn:aws:rds:eu-west-1:1:db:orders  owned",

    a_claims_volume_on_a_node_is_named_if_it_names_no_cluster: "
        ours     i-1    owned names=vol-1,vol-2
        doubtful vol-1  used-by=i-1 #CSIVolumeName=pvc-1
        unseen   vol-2  used-by=i-1",

    kops_runs_while_it_has_a_machine: "
        leftovers
        unseen i-1  owned legacy in=vpc-1
        state running
        networks vpc-1",

    so_does_any_cluster_whose_machines_are_only_tagged_as_shared: "
        leftovers
        unseen i-1  shared
        state running",

    and_not_once_that_is_ending: "
        ours i-1  owned legacy ending
        state gone",

    eks_runs_though_all_its_nodes_are_karpenters: "
        cluster shop
        leftovers
        unseen eks/$
        ours   i-1  owned #karpenter.sh/nodepool=a
        state running",

    so_does_a_name_without_machines_whose_balancer_has_a_healthy_target: "
        ours lb/front  #elbv2.k8s.aws/cluster=$
        ours tg/pods   #elbv2.k8s.aws/cluster=$ used-by=lb/front healthy
        state running",

    but_not_if_the_target_can_be_a_node_that_outlived_it: "
        ours lb/front  #elbv2.k8s.aws/cluster=$
        ours tg/pods   #elbv2.k8s.aws/cluster=$ used-by=lb/front healthy
        ours i-1       owned #karpenter.sh/nodepool=a
        state gone",

    nodes_that_outlived_its_control_plane_do_not: "
        cluster shop
        ours i-1    owned #karpenter.sh/nodepool=a
        ours asg/a  owned #aws:eks:cluster-name=$
        state gone",
}

#[test]
fn a_volume_tells_what_it_served() {
    let served = |tags| crate::rules::served(&crate::rules::scene::fact(&format!("vol-1 {tags}"), "dev"));
    let claim = "#kubernetes.io/created-for/pvc/name=db-0";
    assert_eq!(served(format!("{claim} #kubernetes.io/created-for/pvc/namespace=shop")).unwrap(), "claim shop/db-0");
    assert_eq!(served(claim.into()).unwrap(), "claim db-0");
    assert_eq!(served("#Name=data".into()), None);
}
