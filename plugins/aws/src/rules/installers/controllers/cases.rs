use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "shop";

    each_controllers_tag_is_a_mark: "
        ours lb/a   #elbv2.k8s.aws/cluster=$
        ours tg/a   #ingress.k8s.aws/cluster=$
        ours lt-1   #karpenter.k8s.aws/cluster=$
        ours eni-1  #cluster.k8s.amazonaws.com/name=$
        unseen lb/b   #elbv2.k8s.aws/cluster=$-2
        shared lb/c   #elbv2.k8s.aws/cluster=$ owned:other
        shared lb/d   #elbv2.k8s.aws/cluster=$ shared
        unseen tg/bound",

    these_are_no_marks: "
        doubtful sg-1    #karpenter.sh/discovery=$
        doubtful rule/a  #ClusterName=$
        doubtful i-1     #Name=$
        unseen vol-1   #ebs.csi.aws.com/cluster=true
        unseen fsap-1  #efs.csi.aws.com/cluster=true
        clusters",

    a_volume_needs_the_owned_tag: "
        ours     i-1    owned
        ours     vol-1  #ebs.csi.aws.com/cluster-name=$ owned used-by=i-1
        doubtful vol-2  #ebs.csi.aws.com/cluster-name=$
        unseen   vol-3  #CSIVolumeName=pvc-1 used-by=i-1
        shared   vol-4  #ebs.csi.aws.com/cluster-name=other owned
        edge i-1 blocks vol-1",

    an_interface_of_the_cni_needs_only_our_groups_and_no_strangers_machine: "
        ours     sg-1   owned in=vpc-1
        ours     i-1    owned
        ours     eni-1  in=vpc-1 #node.k8s.amazonaws.com/instance_id=i-0 uses=sg-1
        ours     eni-2  in=vpc-1 #node.k8s.amazonaws.com/instance_id=i-1 uses=sg-1 used-by=i-1
        doubtful eni-3  in=vpc-1 #node.k8s.amazonaws.com/instance_id=i-0 uses=sg-1,sg-2
        doubtful eni-4  in=vpc-1 #node.k8s.amazonaws.com/instance_id=i-2 uses=sg-1 used-by=i-2
        unseen   eni-5  in=vpc-1 #node.k8s.amazonaws.com/instance_id=i-0
        blocker  eni-6  in=vpc-1 uses=sg-1
        shared   eni-7  in=vpc-1 #node.k8s.amazonaws.com/instance_id=i-0 uses=sg-1 #cluster.k8s.amazonaws.com/name=b
        edge eni-1 rests-on sg-1",

    karpenters_nodes_wait_for_those_that_it_runs_on: "
        ours eks/$
        ours nodes/$/a    uses=eks/$
        ours fargate/$/b  uses=eks/$
        ours asg/c        owned
        ours i-1          owned #karpenter.sh/nodepool=default
        ours i-2          owned
        edge nodes/$/a blocks i-1
        edge fargate/$/b blocks i-1
        edge asg/c blocks i-1
        no-edge asg/c blocks i-2",

    karpenters_profile_names_its_region: "
        ours   i-1  owned
        ours   profile/$_1  owned uses=role/nodes #topology.kubernetes.io/region=eu-west-1
        shared profile/$_2  owned uses=role/nodes #topology.kubernetes.io/region=us-east-1
        shared profile/$_3  owned uses=role/nodes path=/karpenter/us-east-1/$/1/
        unseen role/nodes",

    leftovers_name_the_cluster_and_bear_a_sign: "
        leftovers
        ours   lb/a   #elbv2.k8s.aws/cluster=$ uses=subnet-1,sg-1
        ours   lb/b   owned #kubernetes.io/service-name=default/web
        ours   sg-1   #elbv2.k8s.aws/cluster=$ in=vpc-1
        ours   sg-2   owned name=k8s-elb-a1b2 in=vpc-1
        ours   i-1    owned #karpenter.sh/nodepool=a contains=vol-9
        ours   vol-9
        ours   lt-1   #karpenter.k8s.aws/cluster=$
        ours   profile/$_1  owned #karpenter.k8s.aws/ec2nodeclass=a
        ours   eni-1  owned #eks:eni:owner=eks-vpc-resource-controller
        ours   vol-1  owned #CSIVolumeName=pvc-1
        ours   vol-4  owned #karpenter.sh/nodepool=a
        ours   fsap-1 owned #efs.csi.aws.com/cluster=true
        unseen lb/terraform  owned
        unseen vol-2     owned #ebs.csi.aws.com/cluster-name=$
        unseen vol-3     #CSIVolumeName=pvc-3
        unseen subnet-1  owned in=vpc-1
        unseen subnet-2  shared in=vpc-1
        unseen asg/a     owned contains=i-2
        unseen i-2       owned #karpenter.sh/nodepool=a
        unseen role/a    owned",

    what_the_cluster_itself_names_is_a_leftover_unless_a_tag_is_against_it: "
        leftovers
        witness volume aws://eu-west-1a/vol-1
        witness volume vol-2
        witness volume fsap-1
        witness balancer a.eu-west-1.elb.amazonaws.com
        witness balancer 198.51.100.1
        ours   vol-1
        unseen vol-2   owned:other
        ours   fsap-1  uses=fs-1
        unseen fs-1
        ours   lb/a    at=a.eu-west-1.elb.amazonaws.com #ingress.k8s.aws/stack=web/site
        unseen eip-1   at=198.51.100.1
        data vol-1 yes
        why lb/a made for the Ingress web/site",

    leftovers_spare_a_stacks_members: "
        leftovers
        unseen stack/a  #alpha.eksctl.io/cluster-name=$ contains=eks/$,tg/a protected
        unseen eks/$
        unseen tg/a     #elbv2.k8s.aws/cluster=$
        unseen tg/b     #elbv2.k8s.aws/cluster=$ #aws:cloudformation:stack-id=other",

    leftovers_revoke_only_rules_that_name_a_group_that_goes: "
        leftovers
        ours   sg-1   #elbv2.k8s.aws/cluster=$ in=vpc-1
        unseen sg-2   owned in=vpc-1 names=sg-1
        unseen sg-3   in=vpc-1 names=sg-2
        ours   sgr-1  uses=sg-1 names=sg-2
        unseen sgr-2  uses=sg-2 names=sg-3",

    an_interface_stays_while_a_node_that_stays_has_it: "
        leftovers
        unseen i-1    owned
        unseen eni-1  #cluster.k8s.amazonaws.com/name=$ used-by=i-1
        ours   i-2    owned #karpenter.sh/nodepool=a
        ours   eni-2  #cluster.k8s.amazonaws.com/name=$ used-by=i-2",

    a_volume_on_a_node_that_stays_is_held: "
        leftovers
        shared  i-1    owned
        ours    vol-1  owned #CSIVolumeName=pvc-1 used-by=i-1
        edge i-1 blocks vol-1",

    an_interface_that_names_no_cluster_is_no_proven_leftover: "
        leftovers
        unseen   sg-1   owned in=vpc-1
        doubtful eni-1  in=vpc-1 uses=sg-1 #node.k8s.amazonaws.com/instance_id=i-0",

    the_group_of_a_control_plane_that_is_gone_is_a_leftover: "
        leftovers
        ours sg-1  name=eks-cluster-sg-$-123 owned #aws:eks:cluster-name=$ in=vpc-1",

    but_not_while_the_control_plane_is_there: "
        leftovers
        unseen eks/$  contains=sg-1
        unseen sg-1   name=eks-cluster-sg-$-123 owned #aws:eks:cluster-name=$ in=vpc-1",

    nor_while_something_that_stays_uses_it: "
        leftovers
        unseen sg-1  name=eks-cluster-sg-$-123 owned #aws:eks:cluster-name=$ in=vpc-1
        unseen i-1   in=vpc-1 uses=sg-1",

    a_protected_control_plane_guards_its_leftovers_too: "
        leftovers
        ours eks/$  protected
        ours vol-1  owned #CSIVolumeName=pvc-1
        control-plane eks/$",
}
