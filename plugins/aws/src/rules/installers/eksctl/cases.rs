use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "web";

    a_stack_goes_by_its_tag_and_not_its_name: "
        ours   stack/eksctl-$-cluster              #alpha.eksctl.io/cluster-name=$ contains=role/a,lt-1,member/policy
        ours   stack/renamed                       #eksctl.cluster.k8s.io/v1alpha1/cluster-name=$
        unseen stack/eksctl-$-nodegroup-a-cluster  #alpha.eksctl.io/cluster-name=$-nodegroup-a
        unseen stack/eksctl-$-fargate
        ours   role/a  #alpha.eksctl.io/cluster-name=$ uses=member/policy
        ours   lt-1
        ours   member/policy
        installers eksctl
        expects eks-cluster yes",

    membership_beats_a_value_other_than_owned: "
        ours   stack/a   #alpha.eksctl.io/cluster-name=$ contains=subnet-1,subnet-2,subnet-3,asg/a
        ours   subnet-1  #kubernetes.io/cluster/$=
        ours   subnet-2  shared
        shared subnet-3  shared:other
        shared subnet-4  #kubernetes.io/cluster/$=
        ours   asg/a     #kubernetes.io/cluster/$=true contains=i-1,i-2
        ours   i-1       #kubernetes.io/cluster/$=true
        shared i-2       shared
        edge stack/a takes subnet-3",

    the_control_plane_is_left_to_its_stack: "
        ours stack/cluster  #alpha.eksctl.io/cluster-name=$ contains=eks/$,subnet-1,sg-2,eip-9 used-by=stack/nodes
        ours stack/nodes    #alpha.eksctl.io/cluster-name=$ contains=nodes/$/a,role/nodes,asg/b,sg-3
        ours eks/$          uses=subnet-1,sg-2 contains=sg-1
        ours nodes/$/a      uses=eks/$ names=role/nodes
        ours asg/b          contains=i-1
        ours i-1            uses=sg-3,subnet-1
        ours eni-1          uses=sg-3 used-by=i-1 #cluster.k8s.amazonaws.com/name=$
        ours i-2            owned #karpenter.sh/nodepool=a uses=sg-1,profile/$_1
        ours profile/$_1    owned uses=role/nodes
        ours role/nodes
        ours subnet-1
        ours sg-1           in=vpc-1 names=sg-2
        ours sg-2           in=vpc-1 names=sg-3
        ours sg-3           in=vpc-1 names=sg-2
        ours sgr-1          uses=sg-2 names=sg-3
        ours sgr-2          uses=sg-3 names=sg-2
        edge stack/cluster takes eks/$
        no-edge stack/cluster recreates eks/$
        edge stack/nodes blocks stack/cluster
        edge nodes/$/a blocks role/nodes",

    an_address_is_a_member_by_its_ip: "
        ours stack/a  #alpha.eksctl.io/cluster-name=$ contains=eip-198.51.100.1
        ours eip-1    name=eip-198.51.100.1
        edge stack/a takes eip-1",

    a_stack_waits_for_what_holds_its_iam: "
        ours stack/karpenter  #alpha.eksctl.io/cluster-name=$ contains=role/nodes,member/policy
        ours stack/account    #alpha.eksctl.io/cluster-name=$ contains=role/pod
        ours role/nodes
        ours role/pod         uses=member/policy
        ours member/policy
        ours profile/$_1      owned uses=role/nodes
        edge profile/$_1 blocks stack/karpenter
        edge role/pod blocks member/policy",

    a_strangers_stack_that_imports_holds_it: "
        ours    stack/a  #alpha.eksctl.io/cluster-name=$ used-by=stack/b
        blocker stack/b
        edge stack/b blocks stack/a",

    a_nested_stack_goes_only_with_its_parent: "
        ours     stack/a  #alpha.eksctl.io/cluster-name=$
        ours     stack/b  #alpha.eksctl.io/cluster-name=$ part-of=stack/a contains=queue/q
        ours     queue/q
        doubtful stack/c  #alpha.eksctl.io/cluster-name=$ part-of=stack/d
        unseen   stack/d
        edge stack/a takes queue/q",

    what_a_stack_retains_stays_whatever_its_marks: "
        ours   stack/a   #alpha.eksctl.io/cluster-name=$ contains=queue/q names=bucket/b,vol-1,member/key,stack/b
        ours   queue/q
        shared bucket/b
        shared vol-1     owned
        shared member/key
        shared stack/b   #alpha.eksctl.io/cluster-name=$ part-of=stack/a
        why vol-1 the stack a retains it
        no-edge stack/a takes vol-1
        no-edge stack/a takes stack/b",

    so_does_what_a_nested_stack_retains: "
        ours   stack/a  #alpha.eksctl.io/cluster-name=$ contains=stack/b
        ours   stack/b  part-of=stack/a names=bucket/b
        shared bucket/b owned
        no-edge stack/a takes bucket/b",

    a_volume_that_gets_a_snapshot_is_left_to_its_stack: "
        ours stack/a  #alpha.eksctl.io/cluster-name=$ contains=vol-1,vol-2 snapshots=vol-1
        ours vol-1
        ours vol-2
        edge stack/a takes vol-1
        no-edge stack/a recreates vol-1
        edge stack/a recreates vol-2",

    a_role_with_only_its_tag_needs_a_stack_of_this_region: "
        ours     stack/a  #alpha.eksctl.io/cluster-name=$
        doubtful role/b   #alpha.eksctl.io/cluster-name=$
        ours     role/c   #alpha.eksctl.io/cluster-name=$ owned
        why role/b no stack of this region",

    a_role_of_its_stack_goes_wherever_it_was_last_used: "
        ours stack/a  #alpha.eksctl.io/cluster-name=$ contains=role/a
        ours role/a   used-in=us-east-1
        ours oidc/oidc.eks.eu-west-1.amazonaws.com/id/A  #alpha.eksctl.io/cluster-name=$",

    its_tag_proves_an_oidc_provider_of_this_region: "
        ours   oidc/oidc.eks.eu-west-1.amazonaws.com/id/A  #alpha.eksctl.io/cluster-name=$
        shared oidc/oidc.eks.us-west-2.amazonaws.com/id/B  #alpha.eksctl.io/cluster-name=$",

    a_key_pair_goes_before_the_stack_that_it_is_named_after: "
        ours   stack/eksctl-$-nodegroup-a  #alpha.eksctl.io/cluster-name=$
        ours   key/eksctl-$-nodegroup-a-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff
        unseen key/eksctl-$-nodegroup-a-b-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff
        unseen key/eksctl-$-nodegroup-a-admin
        edge key/eksctl-$-nodegroup-a-00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff rests-on stack/eksctl-$-nodegroup-a",

    its_tag_is_not_enough_for_data_outside_a_stack: "
        doubtful vol-1     #alpha.eksctl.io/cluster-name=$
        doubtful bucket/b  #alpha.eksctl.io/cluster-name=$",
}
