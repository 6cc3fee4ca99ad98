//! Marks, taking along, and the cluster as a whole.

use crate::rules::scene::{Aws, account, fact};
use khost_judge::scene::Scene;
use khost_judge::{Judge, Question, cases};

cases! {
    Aws, for "dev.example.com";

    a_mark_against_wins: "
        ours   vol-1  owned
        doubtful vol-2  #kubernetes.io/cluster/$=Owned
        shared vol-3  legacy shared
        shared vol-4  owned legacy:prod.example.com
        shared vol-5  owned shared:prod.example.com
        doubtful vol-6  legacy #kubernetes.io/cluster/$=true
        unseen vol-7  owned:a.$
        unseen vol-8  owned:$.au
        why vol-4 names another cluster, KubernetesCluster=prod.example.com",

    what_a_deletion_takes_along_is_in_the_plan: "
        ours   asg/a  owned contains=i-1 recreates=i-1
        ours   i-1    contains=vol-1,vol-2,eni-1
        ours   i-2    owned #aws:autoscaling:groupName=a
        ours   vol-1  used-by=i-1 part-of=i-1
        shared vol-2  used-by=i-1 part-of=i-1 owned:other
        ours   eni-1  used-by=i-1 part-of=i-1
        edge asg/a takes i-2
        edge asg/a recreates i-2
        edge i-1 takes vol-1
        edge i-1 takes vol-2
        no-edge i-1 blocks vol-1",

    what_a_blocker_would_take_along_is_shown_if_it_must_stay: "
        ours    subnet-1  owned in=vpc-1
        blocker i-1       in=vpc-1 uses=subnet-1 contains=vol-1,vol-2,eni-1
        shared  vol-1     shared part-of=i-1
        unseen  vol-2     part-of=i-1
        unseen  eni-1     in=vpc-1 uses=subnet-1 part-of=i-1
        edge i-1 takes vol-1",

    memory_proves_nothing: "
        remember eni-1
        remember fsap-1
        ours    sg-1    owned in=vpc-1
        blocker eni-1   in=vpc-1 uses=sg-1
        unseen fs-1
        doubtful fsap-1  uses=fs-1",

    a_strangers_machine_holds_the_profile_and_so_the_role: "
        ours    role/a     owned used-by=profile/a,profile/b
        ours    profile/a  owned uses=role/a
        shared  i-1        owned:other uses=profile/a
        unseen  i-2        ending uses=profile/a
        blocker profile/b  uses=role/a
        edge i-1 blocks profile/a
        edge profile/a blocks role/a",

    a_strangers_group_holds_the_template: "
        ours    lt-1   owned
        blocker asg/a  uses=lt-1
        edge asg/a blocks lt-1",

    what_cannot_be_deleted_is_named: "
        ours        i-1  owned
        unsupported other/arn:aws:rds:eu-west-1:1:db:orders  owned
        unsupported other/arn:aws:ec2:eu-west-1::snapshot/snap-1  #ebs.csi.aws.com/cluster-name=$
        unseen      other/arn:aws:kms:eu-west-1:1:key/1  shared",

    it_makes_no_cluster_by_itself: "
        unsupported other/arn:aws:rds:eu-west-1:1:db:orders  owned
        clusters",

    a_kops_cluster_shows_no_sign_of_the_other_installers_kinds: "
        ours i-1  owned legacy #eks:eks-cluster-name=$
        expects eks-cluster no
        expects s3-bucket no
        expects log-group no
        expects efs-file-system no
        expects sqs yes",

    machines_in_doubt_stop_the_run: "
        doubtful asg/a   legacy #kubernetes.io/cluster/$=enables-autoscaling
        shared i-1     legacy #kubernetes.io/cluster/$=
        ours   role/a  owned
        stop unsafe neither owned nor shared",

    an_odd_value_on_anything_else_only_keeps_it: "
        doubtful subnet-1  #kubernetes.io/cluster/$=1
        shared i-1       shared
        unseen i-2       #kubernetes.io/cluster/$=1 ending",

    two_vpcs_stop_the_run: "
        ours vpc-1  owned
        ours vpc-2  legacy #Name=$
        stop unsafe vpc-1, vpc-2; choose one",

    a_chosen_vpc_goes_alone: "
        vpc vpc-1
        ours   vpc-1     owned uses=dopt-1
        ours   dopt-1    owned
        ours   subnet-1  owned in=vpc-1
        ours   asg/a     owned names=subnet-1 contains=i-1
        ours   i-1       owned in=vpc-1 contains=vol-1
        ours   vol-1     owned
        shared vpc-2     owned
        shared rtb-2     in=vpc-2
        shared vol-2     owned
        shared role/a    owned",

    the_last_vpc_takes_the_rest: "
        vpc vpc-2
        ours vpc-2  owned
        ours vol-2  owned",

    the_choice_holds_once_that_vpc_is_gone: "
        vpc vpc-1
        remember vpc-1 tagged
        shared vpc-2  owned
        shared vol-2  owned",

    a_vpc_that_does_not_exist_is_invalid: "
        vpc vpc-9
        shared vpc-1  owned
        stop invalid vpc-9, which is not in this region; choose from vpc-1",

    so_is_a_strangers: "
        vpc vpc-2
        shared vpc-1  owned
        unseen vpc-2
        stop invalid where $ has nothing",

    so_is_what_is_no_id: "
        vpc office
        stop invalid must be an id",

    iam_and_dns_stay_if_the_api_is_in_another_region: "
        ours     i-1     owned
        shared   role/a  owned
        shared   A/kops-controller.internal.$  to=172.20.0.1
        doubtful A/api.$  to=api-1.elb.us-west-2.amazonaws.com
        why role/a the same name runs in us-west-2
        clusters $",

    or_if_no_machine_is_here_and_the_roles_were_used_there: "
        ours   vol-1   owned
        shared role/a  owned used-in=us-west-2
        shared role/b  owned used-in=us-east-1
        shared role/c  owned",

    a_machine_here_outweighs_the_roles: "
        ours asg/a   owned
        ours role/a  owned used-in=us-east-1",

    so_does_one_that_this_run_has_ended: "
        remember i-1 tagged
        ours role/a  owned used-in=us-west-2",

    so_does_one_role_that_was_used_here: "
        ours role/a  owned used-in=us-west-2
        ours role/b  owned used-in=eu-west-1",

    with_nothing_here_the_region_is_wrong: "
        shared role/a  owned used-in=us-west-2
        stop invalid give --region us-west-2
        clusters",

    but_not_after_what_was_here_has_gone: "
        remember vol-1 tagged
        shared role/a  owned used-in=us-west-2",

    records_alone_can_show_the_wrong_region: "
        shared   A/kops-controller.internal.$  to=172.20.0.1
        doubtful A/api.$  to=api-1.us-west-2.elb.amazonaws.com
        stop invalid give --region us-west-2",
}

#[test]
fn a_part_that_could_not_be_listed_is_still_an_edge() {
    let group = fact("asg/a owned contains=i-1", "dev");
    let judgement = account(vec![group]).judge(&Question::new("dev"));
    assert_eq!(judgement.verdicts[0].takes_along, [Aws::key("i-1")]);
}
