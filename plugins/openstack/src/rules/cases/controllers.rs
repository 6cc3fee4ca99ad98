use khost_kit::judge::cases;

use crate::rules::scene::OpenStack;

cases! {
    OpenStack, for "default-shop";

    the_clusters_own_name_is_a_mark: "
        ours   lb/1    service
        ours   fip/1   service
        ours   sg/1    service
        ours   vol/1   claim
        ours   snap/1  claim
        unseen lb/2    service:$-2
        unseen vol/2   claim:$-2
        unseen lb/3    #kube_service_$_web_site= #team=web
        leftover lb/1
        data vol/1 yes
        state gone",

    under_the_default_name_members_decide: "
        ours     port/1  capo ip=a@10.0.0.1
        unseen   port/2  capo:other ip=b@10.0.0.1
        unseen   port/3  ip=a@10.0.0.3
        ours     lb/1    service:kubernetes ip=a@10.0.0.9 port=vip
        ours     pool/1  names=lb/1 ip=@10.0.0.1
        ours     fip/1   service:kubernetes port=vip
        unseen   fip/2   about=reserved port=vip
        unseen   lb/2    service:kubernetes ip=b@10.0.0.9
        unseen   pool/2  names=lb/2 ip=@10.0.0.1
        ours     lb/3    service:kubernetes ip=b@10.0.0.8
        ours     pool/3  names=lb/3 ip=a@10.0.0.1
        doubtful lb/4    service:kubernetes ip=a@10.0.0.7
        unseen   pool/4  names=lb/4 ip=@10.0.0.1,@10.0.0.3
        doubtful lb/5    service:kubernetes ip=a@10.0.0.6
        unseen   pool/5  names=lb/5 ip=@10.0.0.1,@10.0.0.99
        doubtful lb/6    service:kubernetes ip=a@10.0.0.5
        unseen   lb/7    ip=a@10.0.0.4
        unseen   pool/7  names=lb/7 ip=@10.0.0.1
        doubtful fip/3   service:kubernetes
        doubtful sg/1    service:kubernetes
        edge lb/1 rests-on port/1
        edge fip/1 blocks lb/1
        edge lb/1 takes pool/1",

    and_attachments: "
        ours     server/1  openshift
        unseen   server/2
        ours     vol/1     claim:kubernetes used-by=server/1
        ours     snap/1    claim:kubernetes uses=vol/1
        blocker  snap/2    uses=vol/1
        doubtful vol/2     claim:kubernetes used-by=server/1,server/2
        unseen   vol/3     claim:kubernetes used-by=server/2
        doubtful vol/4     claim:kubernetes
        unseen   snap/4    claim:kubernetes uses=vol/4
        doubtful vol/5     name=photos used-by=server/1
        edge vol/1 rests-on server/1",

    the_default_name_is_no_cluster: "
        cluster kubernetes
        doubtful vol/1  claim
        clusters",

    a_third_name_counts_as_the_default_unless_it_is_another_clusters: "
        ours     server/1  openshift
        unseen   server/2  openshift:staging
        ours     vol/1     claim:shop used-by=server/1
        doubtful vol/2     claim:shop
        unseen   vol/3     claim:staging used-by=server/1
        unseen   vol/4     claim:gone
        clusters $ gone staging",

    a_running_clusters_other_name_deletes_nothing: "
        cluster shop
        unseen   port/1    capo:default-shop used-by=server/1
        unseen   server/1
        doubtful vol/1     claim used-by=server/1
        doubtful vol/2     claim
        why vol/2 the cluster default-shop
        clusters default-shop",

    a_sweep_does_not_take_a_short_name_for_a_cluster: "
        ours     port/1  capo
        doubtful vol/1   claim:shop
        unseen   vol/2   claim:shopping
        clusters $ shopping",

    a_neighbours_controllers_may_have_this_clusters_name: "
        cluster shop
        ours     port/1  openshift ip=a@10.0.0.1
        unseen   port/2  capo:default-shop ip=a@10.0.0.2
        ours     lb/1    service ip=a@10.0.0.8
        ours     pool/1  names=lb/1 ip=@10.0.0.1
        doubtful lb/2    service ip=a@10.0.0.9
        unseen   pool/2  names=lb/2 ip=@10.0.0.2
        doubtful vol/1   claim",

    a_volume_that_a_neighbour_mounts_is_held: "
        ours   port/1    capo
        ours   vol/1     claim used-by=server/2
        shared server/2  openshift:other
        edge server/2 blocks vol/1",

    a_cluster_runs_while_its_volumes_are_mounted: "
        ours    vol/1     claim used-by=server/1
        blocker server/1
        state running",

    a_shared_balancer_loses_only_the_clusters_listener_and_its_pool: "
        ours     port/1      capo ip=a@10.0.0.1
        unseen   lb/1        ip=a@10.0.0.9 #kube_service_$_web_site=
        ours     listener/1  service names=lb/1,pool/1
        ours     pool/1      names=lb/1 ip=@10.0.0.1
        unseen   listener/2  names=lb/1,pool/2
        unseen   pool/2      names=lb/1 ip=@10.0.0.1
        doubtful listener/3  service:kubernetes names=lb/1,pool/3
        unseen   pool/3      names=lb/1 ip=@10.0.0.1
        edge pool/1 blocks listener/1
        leftover pool/1",

    a_pool_that_a_strangers_listener_uses_is_held: "
        ours    listener/1  service names=lb/1,pool/1
        blocker listener/2  names=lb/1,pool/1
        ours    pool/1      names=lb/1
        edge listener/2 blocks pool/1",

    a_balancer_takes_its_own_listeners: "
        ours lb/1        capo name=kubeapi
        ours listener/1  name=kubeapi-6443 names=lb/1,pool/1
        ours pool/1      names=lb/1
        ours listener/2  service:kubernetes names=lb/1
        edge lb/1 takes listener/1
        edge lb/1 takes pool/1",

    a_strangers_listener_holds_the_balancer_and_its_address: "
        unseen  port/2      capo:other ip=a@10.0.0.2
        ours    lb/1        service name=site ip=a@10.0.0.9 port=vip
        ours    fip/1       service port=vip
        ours    listener/1  service names=lb/1
        blocker listener/2  name=metrics names=lb/1,pool/2
        blocker pool/2      names=lb/1
        shared  listener/3  service:other names=lb/1
        ours    pool/4      names=lb/1 ip=@10.0.0.77
        edge listener/2 blocks lb/1
        edge lb/1 recreates fip/1
        no-edge lb/1 takes listener/1",

    a_guests_members_do_not_make_the_balancer_the_guests: "
        unseen  port/2      capo:other ip=a@10.0.0.2
        ours    lb/1        service name=site ip=a@10.0.0.9
        shared  listener/2  service:other names=lb/1,pool/2
        blocker pool/2      names=lb/1 ip=@10.0.0.2
        ours    vol/1       claim",

    a_pod_route_goes_with_its_subnet: "
        ours     subnet/1  capo range=10.0.0.0/24
        unseen   subnet/2  range=10.1.0.0/24
        ours     if/1      uses=router/1,subnet/1
        unseen   if/2      uses=router/1,subnet/2
        unseen   router/1
        ours     port/2    capo ip=2@10.1.0.5
        ours     route/1   names=router/1 ip=@10.0.0.5
        doubtful route/2   names=router/1 ip=@10.1.0.5
        unseen   route/3   names=router/1 ip=@10.1.0.6
        unseen   route/4   names=router/2 ip=@10.0.0.5
        edge route/1 blocks if/1
        why route/2 its subnet is not the cluster's",

    a_run_for_leftovers_leaves_the_rest: "
        leftovers
        unseen subnet/1  capo range=10.0.0.0/24
        unseen if/1      uses=router/1,subnet/1
        unseen port/1    capo ip=1@10.0.0.1
        unseen port/2    name=vpn ip=1@10.0.0.2
        ours   route/1   names=router/1 ip=@10.0.0.1
        unseen route/2   names=router/1 ip=@10.0.0.2
        unseen lb/1      capo
        ours   lb/2      service:kubernetes ip=1@10.0.0.9
        ours   pool/2    names=lb/2 ip=@10.0.0.1
        ours   vol/1     claim
        state gone",

    the_clusters_api_proves_what_nothing_else_does: "
        witness volume 1
        witness volume 2
        witness balancer 203.0.113.1
        witness balancer 203.0.113.2
        ours     port/1    capo
        unseen   server/9  openshift:other
        ours     vol/1     claim:kubernetes
        shared   vol/2     claim:other
        ours     lb/1      service:kubernetes port=vip1
        ours     fip/1     service:kubernetes port=vip1 at=203.0.113.1
        doubtful lb/2      port=vip2
        unseen   fip/2     port=vip2 at=203.0.113.2
        why lb/2 no controller made it",
}
