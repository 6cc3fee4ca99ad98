use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "shop";

    a_stack_needs_the_tag_and_the_exact_name: "
        ours     stack/$-eks-vpc             #displayName=$ contains=vpc-1,subnet-1
        ours     vpc-1                       #displayName=$
        ours     subnet-1                    in=vpc-1 shared
        ours     stack/$-eks-service-role    #displayName=$
        doubtful stack/$-node-instance-role
        doubtful stack/$-billing             #displayName=$
        unseen   stack/$-2-eks-vpc           #displayName=$-2
        installers rancher
        clusters $ $-2",

    so_does_the_template: "
        ours   lt-1  name=rancher-managed-lt-$ #rancher-managed-template=do-not-modify
        unseen lt-2  name=rancher-managed-lt-$
        unseen lt-3  name=rancher-managed-lt-$-2 #rancher-managed-template=do-not-modify",

    its_stacks_wait_for_the_control_plane: "
        ours eks/$                     uses=subnet-1,role/a
        ours stack/$-eks-vpc           #displayName=$ contains=subnet-1
        ours subnet-1
        ours stack/$-eks-service-role  #displayName=$ contains=role/a
        ours role/a
        edge eks/$ blocks stack/$-eks-vpc
        edge eks/$ blocks stack/$-eks-service-role",
}
