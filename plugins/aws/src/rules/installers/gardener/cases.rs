use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "shoot--team--api";

    the_value_one_is_owned_beside_a_name_of_the_clusters: "
        ours   i-1       #kubernetes.io/cluster/$=1 #Name=$-pool-z1-5d4f
        ours   vpc-1     #kubernetes.io/cluster/$=1 #Name=$
        ours   sg-1      #kubernetes.io/cluster/$=1 name=$-nodes
        doubtful subnet-1  #kubernetes.io/cluster/$=1 #Name=office
        doubtful subnet-2  #kubernetes.io/cluster/$=1 #Name=$2
        doubtful subnet-3  #kubernetes.io/cluster/$=2 #Name=$-nodes
        installers gardener
        state running",

    and_only_for_such_a_cluster: "
        cluster api
        doubtful i-1  #kubernetes.io/cluster/$=1 #Name=$-pool
        stop unsafe neither owned nor shared",

    the_nodes_role_and_profile_go_before_a_mark: "
        ours     vpc-1            owned
        ours     role/$-nodes     used-by=profile/$-nodes
        ours     profile/$-nodes  uses=role/$-nodes
        doubtful role/$-admins
        edge role/$-nodes rests-on vpc-1",

    with_no_mark_they_are_doubtful: "
        doubtful role/$-nodes
        clusters",
}
