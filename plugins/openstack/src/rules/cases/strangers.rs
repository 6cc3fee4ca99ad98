use khost_kit::judge::cases;

use crate::rules::scene::OpenStack;

cases! {
    OpenStack, for "shop";

    a_strangers_port_holds_its_subnet_with_the_way_out: "
        ours    subnet/1  capo range=10.0.0.0/24
        ours    router/1  capo
        ours    if/1      uses=router/1,subnet/1
        ours    route/1   names=router/1 ip=@10.0.0.7
        blocker port/1    name=db ip=1@10.0.0.7
        unseen  port/2    implicit ip=1@10.0.0.2
        edge port/1 blocks subnet/1
        edge port/1 blocks if/1
        edge port/1 blocks route/1
        edge if/1 blocks router/1
        edge if/1 recreates subnet/1",

    a_strangers_subnet_holds_the_router_and_the_network: "
        ours    router/1  capo
        ours    net/1     openshift used-by=subnet/2
        blocker subnet/2
        blocker if/2      uses=router/1,subnet/2
        unseen  route/1   names=router/1 ip=@203.0.113.1",

    a_server_stands_for_the_ports_that_nova_made: "
        ours    subnet/1  capo
        ours    server/1  openshift
        unseen  port/1    used-by=server/1 ip=1@10.0.0.1
        blocker port/2    name=storage used-by=server/1 ip=1@10.0.0.2
        blocker server/3
        unseen  port/3    used-by=server/3 ip=1@10.0.0.3
        ours    lb/1      service:kubernetes ip=1@10.0.0.9
        ours    pool/1    names=lb/1 ip=@10.0.0.1
        edge server/1 blocks subnet/1
        edge server/3 blocks subnet/1
        edge lb/1 rests-on server/1",

    a_balancer_stands_for_its_ports: "
        ours    subnet/1   capo
        ours    subnet/2   capo
        ours    sg/1       openshift
        blocker lb/1       port=vip ip=1@10.0.0.9
        unseen  port/vip   owner=Octavia ip=1@10.0.0.9 uses=sg/1
        unseen  port/a     name=octavia-lb-vrrp-1 project=octavia ip=1@10.0.0.8
        shared  port/b     name=octavia-lb-vrrp-2 project=octavia ip=2@10.1.0.8
        edge lb/1 blocks sg/1
        expects load-balancer yes",

    without_a_sign_of_octavia_it_may_be_denied: "
        ours port/1  capo
        expects load-balancer no
        expects volume yes",

    another_projects_resource_is_never_ours: "
        ours   subnet/1  capo project=home
        unseen subnet/2  capo project=twin
        unseen lb/1      service project=twin
        unseen image/1   openshift project=
        shared port/1    capo project=twin ip=1@10.0.0.1
        shared if/1      project=twin uses=router/9,subnet/1
        ours   port/2    capo used-by=server/2
        shared server/2  openshift project=twin
        why server/2 another project
        state gone",

    an_address_that_people_moved_to_a_stranger_is_held: "
        ours    fip/1   capo port=1
        blocker port/1  name=db
        edge port/1 blocks fip/1",

    a_kept_address_holds_nothing: "
        ours port/1  capo ip=a@10.0.0.1
        ours lb/1    service:kubernetes ip=a@10.0.0.9 port=vip
        ours pool/1  names=lb/1 ip=@10.0.0.1
        ours fip/1   service:kubernetes port=vip #khost-keep=
        no-edge fip/1 blocks lb/1
        no-edge fip/1 rests-on lb/1",

    a_server_takes_the_volumes_that_end_with_it: "
        ours    server/1  openshift contains=vol/1,vol/2,vol/3
        ours    vol/1     used-by=server/1
        ours    vol/2     used-by=server/1 claim
        ours    vol/3     used-by=server/1
        blocker snap/3    uses=vol/3
        data vol/1 no
        data vol/2 yes
        edge server/1 takes vol/2
        no-edge server/1 takes vol/3",

    a_locked_server_is_protected_and_needs_its_port: "
        ours server/1  openshift protected
        ours port/1    openshift used-by=server/1
        protected server/1
        edge server/1 blocks port/1",

    what_people_took_over_does_not_come_back: "
        remember fip/1
        remember fip/2
        unseen   port/1  name=gateway
        shared   fip/1   service:kubernetes port=1
        doubtful fip/2   service:kubernetes",

    memory_claims_nothing: "
        remember vol/1
        doubtful vol/1  claim:kubernetes",
}
