use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "prod";

    labels_and_descriptions: "
        ours   net/any  about=capg-cluster-$
        ours   router/any  about=capg-cluster-$
        ours   template/batch  capg
        ours   mig/any  uses=template/batch
        ours   vm/node  capg uses=subnet/custom
        shared subnet/custom  about=ours
        unseen subnet/by-hand  about=capg-cluster-$,_by_hand
        shared vm/lent  #capg-cluster-$=shared
        doubtful disk/pvc-1  used-by=vm/node
        installers cluster-api
        state running",

    fixed_names_at_their_own_level: "
        ours     net/any  about=capg-cluster-$
        ours     front/$-apiserver@global
        ours     tcp-proxy/$-apiserver
        ours     backend/$-api-internal
        ours     group/$-apiserver-us-central1-a
        doubtful address/$-apiserver
        doubtful address/$-api-internal@global
        doubtful group/$-apiserver-us-central1-b
        ours     rule/allow-$-healthchecks  tags=$-control-plane
        unseen   rule/allow-$-cluster  tags=$
        unseen   rule/allow-$-ssh  tags=$-node
        unseen   net/theirs  about=capg-cluster-$-eu
        unseen   front/$-eu-apiserver@global
        edge tcp-proxy/$-apiserver rests-on net/any
        state gone",

    they_count_only_beside_a_mark_whatever_is_remembered: "
        remember address/$-apiserver@global
        doubtful address/$-apiserver@global
        unseen   rule/k8s-fw-<L1>  tags=$",

    and_not_if_they_serve_a_stranger: "
        ours     vm/node  capg
        unseen   group/web
        doubtful check/$-api-internal
        doubtful backend/$-api-internal  uses=group/web,check/$-api-internal
        doubtful front/$-api-internal  uses=backend/$-api-internal",

    openshifts_names_do_not_apply: "
        ours     vm/node  capg
        doubtful account/$-m
        doubtful rule/$-api  tags=$-control-plane",

    a_services_rule_has_the_bare_tag_or_the_roles_in_the_clusters_network: "
        ours   vm/node  capg in=own
        ours   rule/k8s-fw-<L1>  tags=$ in=own
        ours   rule/k8s-roles  tags=$-control-plane,$-node in=own
        shared rule/k8s-fw-<L2>  tags=$ in=corp
        edge rule/k8s-fw-<L1> rests-on vm/node",

    a_tag_that_is_a_neighbours_name_counts_if_that_is_in_another_network: "
        ours   vm/node  capg in=own
        unseen vm/theirs  capg:$-node in=corp
        ours   rule/k8s-fw-<L1>  tags=$-node in=own
        shared rule/k8s-fw-<L2>  tags=$-node in=corp",

    but_not_in_the_same: "
        ours   vm/node  capg in=own
        unseen vm/theirs  capg:$-node in=own
        unseen rule/k8s-fw-<L1>  tags=$-node in=own",

    a_route_rests_on_its_next_hop_or_the_network: "
        ours    net/own  about=capg-cluster-$
        ours    vm/node  capg
        ours    route/kubernetes-<U1>  about=k8s-node-route in=corp names=vm/node
        ours    route/kubernetes-<U2>  about=k8s-node-route uses=net/own names=vm/vanished
        unseen  route/elsewhere  about=k8s-node-route in=corp names=vm/vanished
        blocker route/by-hand  uses=net/own names=vm/vanished
        blocker route/guest-k8s-local-<U1>  about=k8s-node-route uses=net/own names=vm/vanished
        unseen  template/guest  meta=guest.k8s.local
        edge route/kubernetes-<U1> rests-on vm/node",

    a_machine_in_doubt_stops_the_run: "
        doubtful vm/node  #capg-cluster-$=true
        stop unsafe neither owned nor shared",

    so_do_two_networks: "
        ours net/one    about=capg-cluster-$
        ours net/other  about=capg-cluster-$
        stop unsafe two clusters may have that name",

    a_subnet_in_another_region_keeps_the_global_things: "
        shared net/own  about=capg-cluster-$
        shared address/$-apiserver@global
        unseen subnet/nodes@us-east1  about=capg-cluster-$
        stop invalid prod is in us-east1",
}
