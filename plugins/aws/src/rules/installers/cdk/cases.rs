use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "shop";

    a_stack_that_lists_the_cluster_and_was_asked_to_go_is_ours: "
        ours   stack/Infra  condemned contains=vpc-1
        ours   vpc-1
        unseen member/a     implicit type=Custom::AWSCDK-EKS-Cluster name=$ names=stack/Infra
        unseen stack/Other  condemned
        unseen member/b     implicit type=Custom::AWSCDK-EKS-Cluster name=other names=stack/Other
        installers cdk
        clusters other $",

    otherwise_it_is_doubtful_and_can_protect_the_control_plane: "
        ours     eks/$
        doubtful stack/Infra  protected contains=vpc-1
        unseen   vpc-1
        unseen   member/a     implicit type=Custom::AWSCDK-EKS-Cluster name=$ names=stack/Infra
        data stack/Infra yes
        protected eks/$",

    so_is_one_that_lists_two_clusters: "
        doubtful stack/Infra  condemned
        unseen   member/a     implicit type=Custom::AWSCDK-EKS-Cluster name=$ names=stack/Infra
        unseen   member/b     implicit type=Custom::AWSCDK-EKS-Cluster name=other names=stack/Infra",
}
