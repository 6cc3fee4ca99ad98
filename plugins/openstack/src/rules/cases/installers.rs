use khost_kit::judge::cases;

use crate::rules::scene::OpenStack;

cases! {
    OpenStack, for "dev.example.com";

    kops_marks_servers_ports_and_etcds_volumes: "
        ours     server/1  #k8s=$
        unseen   server/2  #k8s=a.$
        shared   server/3  #k8s=$ kops:other.example.com
        ours     port/1    kops
        ours     vol/1     kops #k8s.io/etcd/main=a/a
        ours     vol/2     kops
        doubtful net/1     kops
        doubtful lb/1      kops
        data vol/1 no
        data vol/2 yes
        installers kops
        state running",

    peoples_words_make_no_cluster: "
        unseen server/1  #k8s=true
        unseen server/3  #k8s=v1.31
        unseen server/2  #k8s=tiny #KopsInstanceGroup=nodes
        unseen net/1     name=prod bare:prod
        ours   net/2     name=$ bare
        clusters $ tiny
        state gone",

    the_bare_tag_counts_only_with_kops_name: "
        ours     net/1     name=$ bare
        ours     subnet/1  name=nova.$ bare
        doubtful net/2     name=$
        unseen   subnet/2  name=nova.$
        shared   subnet/3  name=team bare
        shared   net/3     name=team bare bare:qa.example.com
        unseen   subnet/4  name=nova.a.$ bare bare:a.$
        ours     port/1    kops uses=net/3,subnet/3
        why subnet/3 only borrows",

    a_long_name_is_cut_on_ports: "
        cluster payments-settlement-reconciliation.example.com
        ours   server/1  kops
        ours   port/1    kops:payments-settlement-reconciliation.-qs0149
        unseen port/2    kops:payments-settlement-reconciliation.-000000
        clusters payments-settlement-reconciliation.-000000 $",

    kops_exact_names_go_before_the_last_mark: "
        ours   net/1  name=$ bare
        ours   sg/1   name=nodes.$
        ours   sg/2   name=nodes.$
        unseen sg/3   name=nodes.a.$
        unseen sg/4   name=db.$
        ours   lb/1   name=api.$
        unseen lb/2   name=api.$-eu
        ours   key/kubernetes-dev-example-com-0a_1b_2c
        unseen key/kubernetes-dev-example-com-eu-0a_1b_2c
        unseen key/kubernetes-dev-example-com-de
        edge sg/1 rests-on net/1
        edge key/kubernetes-dev-example-com-0a_1b_2c rests-on net/1",

    with_no_mark_names_prove_nothing: "
        doubtful sg/1      name=api.$
        doubtful lb/1      name=api.$
        doubtful router/1  name=dev-example-com
        doubtful fip/1     about=fip-api.$
        doubtful net/1     name=k8s-clusterapi-cluster-$
        doubtful key/kubernetes-dev-example-com-0a_1b
        clusters",

    a_controllers_mark_is_enough_for_a_name_with_dots: "
        ours vol/1  claim
        ours sg/1   name=nodes.$
        edge sg/1 rests-on vol/1",

    what_stays_does_not_hold_the_last_mark: "
        skip key-pair
        ours    vol/1   kops
        ours    sg/1    name=nodes.$
        blocker port/1  uses=sg/1
        ours    sg/2    name=api.$ #khost-keep=
        ours    key/kubernetes-dev-example-com-0a_1b
        no-edge sg/1 rests-on vol/1
        no-edge sg/2 rests-on vol/1
        no-edge key/kubernetes-dev-example-com-0a_1b rests-on vol/1",

    a_balancer_of_kops_name_that_serves_only_others_stays: "
        ours     port/1  kops ip=s@10.0.0.1
        unseen   port/2  ip=s@10.0.0.2
        ours     lb/1    name=api.$ ip=s@10.0.0.8
        ours     pool/1  names=lb/1 ip=@10.0.0.1
        doubtful lb/2    name=api.$ ip=s@10.0.0.9
        unseen   pool/2  names=lb/2 ip=@10.0.0.2",

    kops_router_has_no_subnet_but_ours: "
        ours     subnet/1  name=nova.$ bare
        ours     router/1  name=dev-example-com
        ours     if/1      uses=router/1,subnet/1
        doubtful router/2  name=dev-example-com
        ours     if/2      uses=router/2,subnet/1
        unseen   if/3      uses=router/2,subnet/9
        ours     router/3  name=dev-example-com
        doubtful router/4  name=dev-example-com-eu",

    kops_addresses_lead_to_ours_or_nowhere: "
        ours     port/1  kops
        unseen   port/2
        ours     lb/1    name=api.$ port=vip
        unseen   port/vip
        ours     fip/1   about=fip-api.$ port=vip
        ours     fip/2   about=fip-nodes-1-dev-example-com port=1
        ours     fip/3   about=fip-nodes-2-dev-example-com
        doubtful fip/4   about=fip-nodes-3-dev-example-com port=2
        unseen   fip/5   about=fip-nodes-1-old-dev-example-com
        unseen   fip/6   about=reserved~for~$ port=1
        edge lb/1 recreates fip/1
        edge port/1 recreates fip/2",

    a_name_that_fits_two_clusters_is_neithers: "
        ours     port/1    kops #KopsInstanceGroup=eu-nodes
        unseen   port/2    kops:dev-example.com
        unseen   port/3    kops:$-eu #KopsInstanceGroup=nodes
        doubtful key/kubernetes-dev-example-com-0a_1b
        doubtful router/1  name=dev-example-com
        doubtful fip/1     about=fip-nodes-1-dev-example-com
        ours     fip/2     about=fip-nodes-2-dev-example-com port=1
        doubtful group/1   name=$-eu-nodes",

    a_server_group_is_named_after_an_instance_group: "
        ours     port/1    kops #KopsInstanceGroup=nodes
        ours     server/1  kops
        unseen   server/2
        ours     group/1   name=$-nodes names=server/1
        ours     group/2   name=$-nodes
        doubtful group/3   name=$-nodes names=server/1,server/2
        doubtful group/4   name=$-databases
        doubtful group/5   name=$-worker
        edge group/1 rests-on port/1",

    cluster_api_describes_what_it_makes: "
        cluster default-shop
        ours     subnet/1  capo uses=net/1
        unseen   subnet/2  capo:$-2
        ours     net/1     name=k8s-clusterapi-cluster-$
        unseen   net/2     name=k8s-clusterapi-cluster-$-2
        ours     sg/1      name=k8s-cluster-$-secgroup-worker about=Cluster~API~managed~group
        unseen   sg/2      name=k8s-cluster-$-secgroup-worker
        unseen   sg/3      name=k8s-cluster-$-secgroup-mine about=Cluster~API~managed~group
        unseen   vol/1     capo
        doubtful group/1   name=$-worker
        doubtful router/1  name=$
        edge net/1 rests-on sg/1
        installers cluster-api",

    a_server_is_known_by_its_port: "
        cluster default-shop
        ours     port/1    capo used-by=server/1
        ours     server/1  name=shop-0
        ours     trunk/1   capo uses=port/1
        ours     vol/1     about=Root~volume~for~shop-0 used-by=server/1
        doubtful vol/2     about=Root~volume~for~db used-by=server/1
        unseen   vol/3     about=Root~volume~for~shop-0
        ours     port/2    capo used-by=server/2
        unseen   port/3    capo:other used-by=server/2
        doubtful server/2
        ours     port/4    capo used-by=server/3
        shared   server/3  openshift:other
        data vol/1 no
        edge server/1 blocks trunk/1
        edge trunk/1 blocks port/1",

    openshift_is_no_second_cluster_to_its_own_provider: "
        cluster prod-x7k2p
        ours     port/1    openshift capo:openshift-cluster-api-guests-$
        ours     port/2    capo:openshift-machine-api-$
        ours     server/1  openshift
        ours     image/1   openshift protected
        unseen   image/2   openshift:prod-8fz2c
        unseen   fip/1     about=api~of~prod port=1
        ours     group/1   name=$-master names=server/1
        doubtful group/2   name=$-worker names=server/9
        doubtful group/3   name=$-masters
        doubtful vol/1     name=$-backup
        protected image/1
        installers openshift
        clusters prod-8fz2c $",

    gardener_marks_only_servers: "
        cluster shoot--web--shop
        ours     server/1  #kubernetes.io-cluster-$=1
        unseen   server/2  #kubernetes.io-cluster-$2=1
        doubtful net/1     name=$
        installers gardener",
}
