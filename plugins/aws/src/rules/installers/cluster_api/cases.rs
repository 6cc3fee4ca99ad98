use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "capi";

    its_own_tag_is_enough: "
        ours   vpc-1  #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned
        ours   vpce-1 #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned in=vpc-1
        unseen vpc-2  #sigs.k8s.io/cluster-api-provider-aws/cluster/$-2=owned
        shared vpc-3  #sigs.k8s.io/cluster-api-provider-aws/cluster/$=shared
        unseen role/nodes.cluster-api-provider-aws.sigs.k8s.io  inline
        installers cluster-api",

    it_beats_a_value_other_than_owned: "
        ours   subnet-1  #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned shared
        ours   i-1       #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned #kubernetes.io/cluster/$=yes
        shared subnet-2  shared",

    it_does_not_beat_another_clusters_mark: "
        shared subnet-1  #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned shared:other",

    it_is_not_enough_for_data: "
        doubtful bucket/b  #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned
        shared   vol-1     #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned shared
        ours     vol-2     #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned owned",

    it_would_have_tagged_a_route_table: "
        ours     vpc-1  #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned
        doubtful rtb-1  in=vpc-1
        unseen   rtb-2  in=vpc-1 implicit
        ours     rtb-3  in=vpc-1 names=nat-1 #sigs.k8s.io/cluster-api-provider-aws/cluster/$=owned
        doubtful nat-1  in=vpc-1
        edge rtb-1 blocks vpc-1",
}
