//! What the other regions show.

use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "dev.example.com";

    iam_and_dns_stay_while_a_namesake_runs_there: "
        unseen region/us-west-2  runs=$
        ours   i-1     owned
        shared role/a  owned
        shared A/kops-controller.internal.$  to=172.20.0.1
        why role/a the same name runs in us-west-2",

    with_nothing_at_all_here_the_region_is_wrong: "
        unseen region/us-west-2  runs=$
        stop invalid give --region us-west-2",

    another_cluster_there_does_not_count: "
        unseen region/us-west-2  runs=other
        ours   role/a  owned",

    nor_does_a_sign_that_points_to_a_region_that_was_read: "
        unseen region/us-west-2
        ours   role/a  owned used-in=us-west-2",

    but_one_that_points_to_another_does: "
        unseen region/us-west-2
        shared role/a  owned used-in=us-west-2
        shared role/b  owned used-in=us-east-2
        stop invalid give --region us-east-2",

    a_machine_there_holds_its_profile: "
        ours   profile/a  owned
        shared i-1        abroad=us-west-2 uses=profile/a
        edge i-1 blocks profile/a",

    what_was_made_for_this_region_goes_beside_a_namesake: "
        cluster shop
        unseen region/us-west-2  runs=$
        ours   eks/$
        ours   nodes/$/a    uses=eks/$ contains=asg/eks-a-0a1b2c3d-0000-1111-2222-333344445555
        ours   asg/eks-a-0a1b2c3d-0000-1111-2222-333344445555
        ours   profile/eks-0a1b2c3d-0000-1111-2222-333344445555
        ours   profile/$_1  owned #topology.kubernetes.io/region=eu-west-1
        ours   stack/a      #alpha.eksctl.io/cluster-name=$ contains=role/a
        ours   role/a
        shared role/b       owned",
}
