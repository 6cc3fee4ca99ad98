use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "shop";

    the_cluster_takes_its_pools_along_and_starts_before_its_balancers: "
        ours   gke/$  hash=aaaaaaaa uses=subnet/apps contains=mig/gke-$-pool-grp in=corp
        ours   template/gke-$-pool  gke tags=gke-$-aaaaaaaa-node
        ours   mig/gke-$-pool-grp   uses=template/gke-$-pool
        ours   vm/node  gke tags=gke-$-aaaaaaaa-node part-of=mig/gke-$-pool-grp
        ours   rule/gke-$-aaaaaaaa-all  tags=gke-$-aaaaaaaa-node
        ours   route/gke-$-aaaaaaaa-<U1>  names=vm/vanished
        ours   pool/<L1>  names=vm/node
        shared subnet/apps
        control-plane gke/$
        edge gke/$ takes template/gke-$-pool
        edge gke/$ takes vm/node
        edge gke/$ takes rule/gke-$-aaaaaaaa-all
        edge gke/$ recreates pool/<L1>
        edge pool/<L1> rests-on gke/$
        no-edge mig/gke-$-pool-grp recreates vm/node
        installers gke
        state running
        networks corp",

    one_that_is_being_deleted_does_not_run: "
        ours gke/$  hash=aaaaaaaa ending
        ours vm/node  gke
        state gone",

    a_claims_disk_that_ends_with_a_node_is_part_of_the_clusters_deletion: "
        ours gke/$  hash=aaaaaaaa
        ours vm/node  gke contains=disk/pvc-1
        ours disk/pvc-1
        edge gke/$ takes vm/node
        edge vm/node takes disk/pvc-1",

    what_people_made_for_it_stays: "
        ours     gke/$  hash=aaaaaaaa
        doubtful router/nat-$
        doubtful account/node-$
        doubtful net/$
        unseen   rule/gke-$-allow-webhooks  tags=gke-$-aaaaaaaa-node
        unseen   rule/k8s-both  tags=gke-$-aaaaaaaa-node,gke-blog-bbbbbbbb-node
        ours     template/gke-$-pool  gke
        doubtful mig/batch  uses=template/gke-$-pool
        doubtful vm/batch-x1  gke part-of=mig/batch
        no-edge gke/$ takes mig/batch",

    the_chain_from_the_node_tag_to_an_ingress: "
        ours    gke/$  hash=aaaaaaaa
        ours    rule/k8s-fw-l7--<ID1>  tags=gke-$-aaaaaaaa-node
        ours    neg/k8s1-<id1>-web  uid=1
        ours    neg/chosen  uid=1
        ours    check/k8s1-<id1>-web@global
        ours    backend/k8s1-<id1>-web@global  uses=neg/k8s1-<id1>-web,check/k8s1-<id1>-web@global
        ours    map/k8s2-um-<K1>-web  uses=backend/k8s1-<id1>-web@global
        ours    cert/k8s2-cr-<K1>-web
        ours    proxy/k8s2-ts-<K1>-web  uses=map/k8s2-um-<K1>-web,cert/k8s2-cr-<K1>-web
        ours    front/k8s2-fs-<K1>-web@global  uses=proxy/k8s2-ts-<K1>-web
        shared  address/storefront@global  used-by=front/k8s2-fs-<K1>-web@global
        blocker backend/mesh@global  uses=neg/k8s1-<id1>-web
        unseen  rule/k8s-fw-l7--<ID2>  tags=gke-$-2-bbbbbbbb-node
        unseen  neg/k8s1-<id2>-web  uid=2
        unseen  map/k8s2-um-<K2>-web
        edge cert/k8s2-cr-<K1>-web rests-on gke/$",

    a_service_with_subsetting: "
        ours gke/$  hash=aaaaaaaa
        ours rule/k8s2-<K1>-l4-shared-hc-fw  tags=gke-$-aaaaaaaa-node
        ours check/k8s2-<K1>-l4-shared-hc@global
        ours front/k8s2-udp-<K1>-default-dns
        ours neg/chosen  uid=1",

    an_older_ingress_has_the_id_cut_short: "
        ours gke/$  hash=aaaaaaaa
        ours rule/k8s-fw-l7--<ID1>  tags=gke-$-aaaaaaaa-node
        ours backend/k8s-be-30080--<ID1>@global
        ours map/k8s-um-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx--<id1>10
        ours map/k8s-um-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx--110  uses=backend/k8s-be-30080--<ID1>@global",

    a_balancer_on_a_node_pools_group_goes_before_the_cluster: "
        ours gke/$  hash=aaaaaaaa contains=mig/gke-$-pool-grp
        ours mig/gke-$-pool-grp
        ours rule/k8s-fw-l7--<ID1>  tags=gke-$-aaaaaaaa-node
        ours backend/k8s-be-30080--<ID1>@global  uses=mig/gke-$-pool-grp
        ours map/k8s-um-web--<ID1>  uses=backend/k8s-be-30080--<ID1>@global
        edge gke/$ recreates rule/k8s-fw-l7--<ID1>
        no-edge gke/$ recreates map/k8s-um-web--<ID1>",

    an_endpoint_group_with_a_chosen_name_goes_by_its_members: "
        ours     vm/node  gke in=corp
        unseen   vm/blog  gke:blog
        ours     neg/one    names=vm/node
        doubtful neg/both   names=vm/node,vm/blog
        doubtful neg/empty  in=corp",

    a_volume_needs_a_location_in_the_region: "
        ours     vm/node  gke
        unseen   vm/blog  gke:blog
        ours     disk/pvc-1  gke of=us-central1-f
        ours     share/pvc-2  gke
        unseen   disk/pvc-3  gke of=us-central10
        doubtful disk/pvc-4  gke of=
        doubtful disk/pvc-5
        doubtful disk/pvc-6  used-by=vm/node
        unseen   disk/pvc-7  used-by=vm/blog",

    one_from_before_the_csi_driver_has_the_whole_name_and_hash: "
        ours     disk/gke-$-aaaaaaaa-dyna-pvc-<U1>  claim
        ours     disk/gke-$-aaaaaaaa-dynamic-pvc-<U1>  claim
        ours     rule/gke-$-aaaaaaaa-all  tags=gke-$-aaaaaaaa-node
        doubtful disk/gke-$-aaaaaaaa-dyna-pvc-<U2>
        unseen   disk/gke-$-bbbbbbbb-dyna-pvc-<U1>@us-east1-b  claim
        unseen   disk/gke-$-2-cccccccc-dy-pvc-<U1>  claim
        doubtful disk/gke-$-staging-ddddd-pvc-<U1>  claim
        state gone
        clusters shop shop-2",

    unless_that_may_be_a_longer_name_cut_short: "
        cluster loadtests
        ours    disk/gke-$-aaaaaaaa-pvc-<U1>  claim
        shared  disk/gke-$-20240101-pvc-<U1>  claim
        shared  disk/gke-$-0a1b2c3d-pvc-<U1>  claim
        unseen  gke/$-0a1b2c3d",

    what_a_rule_claims_puts_a_deleted_cluster_in_the_region: "
        ours     rule/gke-$-aaaaaaaa-all  tags=gke-$-aaaaaaaa-node
        ours     rule/k8s-fw-<L1>  tags=gke-$-aaaaaaaa-node
        ours     pool/<L1>
        doubtful rule/gke-$-bbbbbbbb-all  tags=gke-$-bbbbbbbb-node
        doubtful rule/k8s-fw-<L2>  tags=gke-$-bbbbbbbb-node
        unseen   pool/<L2>@europe-west1
        clusters shop",

    a_disk_in_another_region_settles_it: "
        unseen rule/gke-$-bbbbbbbb-all  tags=gke-$-bbbbbbbb-node
        unseen disk/pvc-1@europe-west1-b  gke of=europe-west1 hash=bbbbbbbb",

    a_lone_rule_is_a_dead_clusters_if_its_network_is_only_here: "
        shared   net/here
        unseen   subnet/nodes  uses=net/here
        ours     rule/k8s-<ID1>-node-http-hc  tags=gke-$-aaaaaaaa-node uses=net/here
        unseen   subnet/wide  uses=net/wide
        unseen   subnet/wide@us-east1  uses=net/wide
        doubtful rule/k8s-<ID2>-node-http-hc  tags=gke-$-bbbbbbbb-node uses=net/wide
        doubtful rule/k8s-fw-<L1>  tags=gke-$-cccccccc-node uses=net/here
        doubtful rule/gke-$-cccccccc-all  tags=gke-$-cccccccc-node uses=net/here",

    an_earlier_listing_tells_only_where_the_cluster_was: "
        remember rule/gke-$-aaaaaaaa-all
        remember map/k8s2-um-<K1>-web
        ours     rule/gke-$-aaaaaaaa-all  tags=gke-$-aaaaaaaa-node
        doubtful map/k8s2-um-<K1>-web",

    a_namesake_in_another_region_is_a_neighbour: "
        ours    gke/$@us-central1-f  hash=aaaaaaaa
        shared  gke/$@us-east1  hash=bbbbbbbb
        unseen  vm/kops@us-east1-b  kops meta=$
        shared  template/kops  kops meta=$
        installers gke",

    with_nothing_here_the_region_is_wrong: "
        shared  gke/$@us-east1-b  hash=bbbbbbbb
        stop invalid shop is in us-east1, not us-central1",

    two_in_one_region_stop_the_run: "
        ours gke/$  hash=aaaaaaaa
        ours gke/$@us-central1-a  hash=bbbbbbbb
        stop unsafe one name in one region",

    so_do_another_installers_machines: "
        ours gke/$  hash=aaaaaaaa
        ours vm/node  kops meta=$
        stop unsafe of another cluster that runs",

    a_stem_is_no_name: "
        cluster shop.example.com
        ours    vm/node  kops meta=$
        unseen  vm/gkes  gke:shop-example-com",

    leftovers_leave_the_cluster_and_its_pools: "
        leftovers
        unseen gke/$  hash=aaaaaaaa
        unseen rule/gke-$-aaaaaaaa-all  tags=gke-$-aaaaaaaa-node
        ours   rule/k8s-fw-<L1>  tags=gke-$-aaaaaaaa-node
        ours   pool/<L1>
        ours   disk/pvc-1  gke
        state running",
}
