use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "shop";

    the_cluster_goes_with_all_that_hangs_on_it: "
        ours eks/$          issuer=https://oidc.eks.eu-west-1.amazonaws.com/id/A contains=sg-1
        ours nodes/$/a      uses=eks/$ contains=asg/a
        ours fargate/$/b    uses=eks/$
        ours asg/a          contains=i-1 recreates=i-1
        ours i-1            uses=sg-1
        ours sg-1           owned #aws:eks:cluster-name=$
        ours oidc/oidc.eks.eu-west-1.amazonaws.com/id/A
        unseen oidc/oidc.eks.eu-west-1.amazonaws.com/id/B
        unseen eks/$-staging
        unseen nodes/$-staging/a  uses=eks/$-staging
        control-plane eks/$
        edge nodes/$/a blocks eks/$
        edge oidc/oidc.eks.eu-west-1.amazonaws.com/id/A rests-on eks/$
        edge asg/a takes i-1
        no-edge asg/a recreates i-1
        installers eks
        clusters $ $-staging",

    what_it_only_refers_to_stays: "
        ours   eks/$      in=vpc-1 uses=subnet-1,sg-1 names=role/plane
        ours   nodes/$/a  uses=eks/$ names=role/nodes,lt-1,subnet-1 contains=asg/a
        ours   asg/a      uses=lt-1
        doubtful vpc-1      #Name=$
        doubtful subnet-1   in=vpc-1 #karpenter.sh/discovery=$ #kubernetes.io/role/elb=1
        doubtful sg-1       in=vpc-1 #ClusterName=$
        doubtful lt-1       name=$-workers
        unseen role/plane
        unseen role/nodes
        unseen role/trusting  names=oidc/oidc.eks.eu-west-1.amazonaws.com/id/A",

    a_node_group_takes_its_template_profile_and_ssh_group: "
        ours eks/$
        ours nodes/$/a  uses=eks/$ contains=asg/a,sg-1
        ours asg/a      uses=lt-1 contains=i-1
        ours lt-1       name=eks-0a1b2c3d-0000-1111-2222-333344445555
        ours profile/eks-0a1b2c3d-0000-1111-2222-333344445555  uses=role/nodes
        ours i-1        uses=sg-1,profile/eks-0a1b2c3d-0000-1111-2222-333344445555
        ours sg-1       in=vpc-1
        ours eni-1      in=vpc-1 uses=sg-1 used-by=i-1 #node.k8s.amazonaws.com/instance_id=i-1
        unseen role/nodes
        unseen profile/eks-ffffffff-0000-1111-2222-333344445555  uses=role/nodes
        edge nodes/$/a takes lt-1
        edge nodes/$/a blocks sg-1",

    what_holds_an_unmarked_group_is_found_though_the_group_is_proved_late: "
        ours    eks/$
        ours    sg-1       owned in=vpc-1
        ours    nodes/$/a  uses=eks/$ contains=sg-2
        ours    sg-2       in=vpc-1
        unseen  sg-3       in=vpc-1 names=sg-2
        ours    sgr-1      uses=sg-2 names=sg-3
        blocker eni-1      in=vpc-1 uses=sg-2",

    a_node_groups_marks_outlive_it: "
        ours asg/a  #eks:cluster-name=$
        ours i-1    #aws:eks:cluster-name=$
        ours sg-1   #eks:eks-cluster-name=$
        shared i-2  #aws:eks:cluster-name=$ #eks:cluster-name=other
        expects eks-cluster yes",

    its_interfaces_are_no_blockers: "
        ours   eks/$  contains=sg-1
        ours   sg-1   in=vpc-1
        ours   sg-2   in=vpc-1 owned
        unseen eni-1  in=vpc-1 uses=sg-1,sg-2 managed about=Amazon_EKS_$
        edge eks/$ blocks sg-2
        edge eks/$ takes sg-1",

    nor_are_those_of_its_fargate_pods: "
        ours    eks/$        contains=sg-1
        ours    fargate/$/a  uses=eks/$ names=subnet-1
        ours    sg-1         in=vpc-1
        unseen  eni-1        in=vpc-1 uses=sg-1,subnet-1 managed
        blocker eni-2        in=vpc-1 uses=sg-1,subnet-2 managed
        blocker eni-3        in=vpc-1 uses=sg-1,subnet-1
        edge fargate/$/a blocks sg-1",

    a_neighbours_control_plane_holds_what_its_interfaces_use: "
        ours   subnet-1  in=vpc-1 owned
        unseen eni-1     in=vpc-1 uses=subnet-1 managed about=Amazon_EKS_other
        shared eks/other
        edge eks/other blocks subnet-1",

    a_stranger_in_the_clusters_group_does_not_keep_the_control_plane: "
        ours    eks/$  contains=sg-1
        ours    sg-1   in=vpc-1
        blocker eni-1  in=vpc-1 uses=sg-1 managed about=RDSNetworkInterface
        edge eni-1 blocks sg-1
        no-edge eks/$ takes sg-1",

    the_log_group_needs_the_owned_tag: "
        ours     eks/$
        doubtful logs//aws/eks/$/cluster
        unseen   logs//aws/eks/$/cluster-export
        unseen   logs//aws/containerinsights/$/application",

    and_goes_after_the_control_plane: "
        ours eks/$
        ours logs//aws/eks/$/cluster  owned
        edge eks/$ blocks logs//aws/eks/$/cluster",

    auto_modes_nodes_go_with_the_control_plane: "
        ours     eks/$
        ours     i-1    managed owned #eks:eks-cluster-name=$ #karpenter.sh/nodepool=general
        ours     vol-1  owned #eks:eks-cluster-name=$ used-by=i-1
        doubtful vol-2  #eks:eks-cluster-name=$
        ours     tg/a   #eks:eks-cluster-name=$
        edge eks/$ takes i-1
        no-edge eks/$ recreates i-1",

    a_control_plane_that_stays_stops_the_run: "
        shared eks/$  shared
        ours   i-1    owned
        stop unsafe the EKS cluster $ stays",

    a_stack_that_only_holds_it_stays_and_can_protect_it: "
        ours     eks/$    #aws:cloudformation:stack-id=$
        doubtful stack/$  contains=eks/$,vpc-1 protected
        unseen   vpc-1
        protected eks/$",

    so_can_a_stack_of_any_name: "
        ours   eks/$  #aws:cloudformation:stack-id=platform
        unseen stack/platform  contains=eks/$ protected
        protected eks/$",

    what_it_was_given_goes_after_it: "
        ours eks/$       names=role/plane
        ours nodes/$/a   uses=eks/$ names=subnet-1
        ours role/plane  owned
        ours subnet-1    owned
        edge eks/$ blocks role/plane
        edge nodes/$/a blocks subnet-1",

    iam_that_names_another_region_stays: "
        ours   eks/$
        shared oidc/oidc.eks.us-east-1.amazonaws.com/id/A  owned
        shared role/a  owned names=oidc/oidc.eks.us-east-1.amazonaws.com/id/A
        ours   role/b  owned names=oidc/oidc.eks.eu-west-1.amazonaws.com/id/B",

    add_ons_go_with_the_control_plane: "
        ours   eks/$
        unseen other/arn:aws:eks:eu-west-1:1:addon/$/coredns/1  owned",

    an_interface_shows_a_control_plane_that_could_not_be_listed: "
        ours   sg-1   in=vpc-1 owned
        unseen eni-1  in=vpc-1 uses=sg-1 managed about=Amazon_EKS_$
        expects eks-cluster yes",

    a_capability_goes_first_and_its_role_stays: "
        ours   eks/$
        ours   capability/$/argocd  uses=eks/$,role/a
        unseen role/a
        unseen eks/other
        unseen capability/other/ack  uses=eks/other
        edge capability/$/argocd blocks eks/$",

    the_log_group_is_named_when_the_control_plane_is_gone: "
        doubtful logs//aws/eks/$/cluster
        clusters",

    and_among_leftovers: "
        leftovers
        doubtful logs//aws/eks/$/cluster",

    auto_modes_profile_goes_after_the_control_plane: "
        ours    stack/a     #alpha.eksctl.io/cluster-name=$ contains=eks/$,role/nodes
        ours    eks/$       auto=nodes uses=role/nodes
        ours    role/nodes  used-by=profile/eks_907611235,profile/eks-debug
        ours    profile/eks_907611235  uses=role/nodes
        blocker profile/eks-debug      uses=role/nodes
        edge eks/$ blocks profile/eks_907611235",

    unless_a_neighbour_has_the_same_role: "
        ours    eks/$       auto=nodes uses=role/nodes
        shared  eks/other   auto=nodes uses=role/nodes
        ours    role/nodes  owned used-by=profile/eks_907611235
        blocker profile/eks_907611235  uses=role/nodes",
}
