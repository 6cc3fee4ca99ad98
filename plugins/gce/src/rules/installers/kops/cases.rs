use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "dev.example.com";

    a_machine_needs_the_label_and_the_metadata: "
        ours     template/nodes  meta=$
        ours     vm/left-its-group  kops meta=$
        doubtful vm/metadata  meta=$
        doubtful vm/label     kops
        ours     vm/old       meta=$ names=template/nodes
        shared   vm/theirs    meta=$ kops:other
        ours     vm/added     meta=$ capg
        unseen   vm/cluster-apis  capg
        installers kops
        state running",

    a_disk_has_the_label_or_ends_with_a_machine: "
        ours   vm/node      kops meta=$ contains=disk/boot,disk/barred
        ours   disk/boot
        shared disk/barred  kops:other
        ours   disk/pvc-1@us-central1  kops
        shared disk/catalogue  used-by=vm/node
        unseen disk/copy@us-east1-b  kops
        edge vm/node takes disk/boot",

    all_is_users_data_but_for_etcds_disks_and_a_machines_own: "
        ours vm/node  kops meta=$ contains=disk/boot,disk/pvc-1,disk/restored
        ours disk/boot
        ours disk/pvc-1
        ours disk/restored  claim
        ours disk/saved-boot-disk  kops
        ours disk/going  kops ending
        ours disk/a-etcd-main-$  kops #k8s-io-etcd-main=a
        ours disk/pvc-2  kops #k8s-io-etcd-main=a
        ours share/assets  kops
        data disk/boot no
        data disk/going no
        data disk/a-etcd-main-$ no
        data disk/pvc-1 yes
        data disk/pvc-2 yes
        data disk/restored yes
        data disk/saved-boot-disk yes
        data share/assets yes",

    a_group_is_emptied_at_once_and_a_control_plane_restores_routes: "
        ours template/masters  kops meta=$
        ours mig/a-masters-$   uses=template/masters
        ours vm/master  kops meta=$ #k8s-io-role-control-plane= part-of=mig/a-masters-$
        ours vm/bare    part-of=mig/a-masters-$
        ours route/$-<U1>  names=vm/master
        edge mig/a-masters-$ recreates vm/master
        edge mig/a-masters-$ takes vm/master
        edge vm/master blocks mig/a-masters-$
        edge vm/master recreates route/$-<U1>",

    a_group_that_people_named_stays_with_its_machines: "
        ours     template/nodes  kops meta=$
        doubtful mig/batch    uses=template/nodes
        doubtful vm/batch-x1  kops meta=$ names=template/nodes part-of=mig/batch
        doubtful mig/batch-$  uses=template/nodes
        edge mig/batch blocks template/nodes",

    a_group_may_be_changing_clusters: "
        ours   template/nodes   meta=$
        unseen template/theirs  meta=other.example.com
        shared mig/a-nodes-$    uses=template/nodes,template/theirs
        state gone",

    an_account_stays_for_whoever_runs_with_it: "
        ours    template/nodes  meta=$
        ours    account/node-$
        blocker vm/batch@us-east1-b  uses=account/node-$
        shared  account/bastion-$
        unseen  template/theirs  meta=other.example.com names=account/bastion-$",

    a_label_does_not_empty_a_zone: "
        doubtful zone/Z  kops domain=example.com",

    exact_names_at_their_own_level_and_in_this_region: "
        ours   template/nodes  meta=$ in=$
        ours   net/$
        ours   pool/api-$
        ours   http-check/api-$
        ours   backend/kops-controller-$
        ours   check/etcd-main-$
        ours   front/cilium-etcd-us-central1-$
        ours   address/etcd-us-central1-$  internal
        ours   account/bastion-$
        unseen backend/api-$@global
        unseen address/api-$@global
        unseen address/api-$@us-east1
        unseen address/shop-$
        unseen router/vpn-$
        unseen front/api-$  kops:other
        networks dev-example-com",

    a_common_name_rests_on_the_mark: "
        ours template/nodes  meta=$
        ours address/api-$
        ours net/$
        ours router/nat-$  uses=net/$
        edge address/api-$ rests-on template/nodes
        edge router/nat-$ rests-on template/nodes
        no-edge net/$ rests-on template/nodes",

    a_stranger_behind_a_name_beats_it: "
        ours     template/nodes  meta=$
        doubtful front/api-$  uses=pool/api-$
        doubtful pool/api-$   names=vm/web
        unseen   vm/web
        doubtful address/api-$  used-by=front/theirs
        unseen   front/theirs   kops:other",

    but_not_beside_a_node: "
        ours   vm/node     kops meta=$
        ours   pool/api-$  names=vm/web,vm/node
        unseen vm/web",

    another_network_beats_it_too: "
        ours     net/$
        doubtful router/nat-$  uses=net/corp",

    also_once_the_cluster_has_gone: "
        doubtful router/nat-$  uses=net/corp",

    a_subnets_own_name_is_free: "
        ours     template/nodes  meta=$ names=subnet/used-$
        ours     net/$
        ours     subnet/apps-$  uses=net/$
        ours     subnet/used-$  uses=net/corp
        shared   net/corp
        doubtful subnet/other-$  uses=net/corp
        blocker  subnet/us-central1-my-$  uses=net/$
        unseen   template/theirs  meta=my-$",

    a_rule_needs_the_name_and_only_the_tags: "
        ours   rule/ssh-$       tags=$-k8s-io-role-node
        unseen rule/monitoring  tags=$-k8s-io-role-node
        unseen rule/all-$
        unseen rule/web-$  tags=$-k8s-io-role-node,web
        unseen rule/x-$    tags=$-k8s-io-role-node-2",

    what_holds_a_holder_is_named: "
        ours    template/nodes  meta=$
        ours    mig/a-nodes-$   uses=template/nodes
        blocker backend/by-hand  uses=mig/a-nodes-$
        blocker front/by-hand    uses=backend/by-hand",

    and_so_is_data_that_it_would_take_along: "
        ours    subnet/us-central1-$
        blocker vm/batch  uses=subnet/us-central1-$ contains=disk/boot,disk/kept,disk/pvc-1
        unseen  disk/boot
        blocker disk/kept  #khost-keep=yes
        blocker disk/pvc-1  used-by=vm/batch
        data disk/pvc-1 yes
        edge vm/batch takes disk/pvc-1",

    what_only_bears_the_name_is_named: "
        ours     template/nodes  meta=$
        doubtful disk/backup  #cluster=dev-example-com
        doubtful vm/$-jump
        unseen   vm/$-far@us-east1-b
        unseen   vm/unrelated",

    people_name_things_after_their_domain: "
        cluster example.com
        doubtful net/$
        doubtful address/api-$
        doubtful router/nat-$
        doubtful account/node-$
        unseen   A/api.$  to=198.51.100.1",

    under_a_countrys_registry_too: "
        cluster example.co.uk
        doubtful net/$
        doubtful account/node-$",

    a_name_that_only_kops_chooses_shows_the_cluster: "
        cluster example.com
        ours subnet/us-central1-$  uses=net/$
        ours net/$
        ours address/api-$
        edge net/$ rests-on subnet/us-central1-$",

    below_a_domain_the_network_does: "
        cluster dev.example.de
        ours net/$",

    but_never_api: "
        doubtful address/api-$",

    with_no_dot_the_metadata_is_no_mark: "
        cluster shop
        unseen   template/hadoop  meta=$
        ours     vm/gkes  gke meta=$
        doubtful net/$
        doubtful subnet/us-central1-$
        doubtful account/control-plane-$
        installers gke",

    but_it_is_beside_a_roles_tag: "
        cluster shop
        ours template/nodes  meta=$ tags=$-k8s-io-role-node
        ours net/$
        edge net/$ rests-on template/nodes",

    and_so_is_a_label_or_a_rule: "
        cluster shop
        ours disk/etcd  kops
        ours rule/ssh-$  tags=$-k8s-io-role-node
        ours account/control-plane-$",

    memory_claims_nothing: "
        cluster shop
        remember net/$
        remember template/nodes tagged
        doubtful net/$",

    routes: "
        ours     vm/node  kops meta=$ in=corp
        ours     route/$-<U1>  in=corp names=vm/node
        ours     route/$-<U2>  in=corp names=vm/vanished
        unseen   route/to-office  in=corp names=vm/node
        unseen   vm/neighbour  kops:other meta=other in=corp",

    a_route_to_a_stranger_or_another_region_stays: "
        ours     net/$
        doubtful route/$-<U1>  in=corp names=vm/gateway
        unseen   vm/gateway
        blocker  route/$-<U2>  uses=net/$ names=vm/far@us-east1-b",

    so_does_a_dead_one_in_a_neighbours_network: "
        ours     net/$
        unseen   vm/neighbour  kops:other meta=other in=theirs
        doubtful route/$-<U1>  in=theirs names=vm/vanished no-hop",

    two_long_names_that_start_alike_leave_each_others_routes: "
        cluster payments-settlement-reconciliation-green.k8s.local
        ours     vm/node  kops meta=$ in=corp
        unseen   template/blue  meta=payments-settlement-reconciliation-blue.k8s.local in=corp
        ours     route/payments-settlement-reconc-<U1>  in=corp names=vm/node
        doubtful route/payments-settlement-reconc-<U2>  in=corp names=vm/vanished no-hop
        edge route/payments-settlement-reconc-<U1> rests-on vm/node",

    also_when_only_the_others_rules_are_left: "
        cluster payments-settlement-reconciliation-green.k8s.local
        ours     vm/node  kops meta=$ in=corp
        unseen   rule/blue  tags=payments-settlement-reconciliation-blue-0a1b2c-k8s-io-role-node
        doubtful route/payments-settlement-reconc-<U2>  in=corp names=vm/vanished no-hop",

    with_no_such_twin_googles_warning_is_enough: "
        cluster payments-settlement-reconciliation-green.k8s.local
        ours    vm/node  kops meta=$ in=corp
        unseen  route/payments-settlement-reconc-<U1>  in=corp names=vm/not-listed-yet
        ours    route/payments-settlement-reconc-<U2>  in=corp names=vm/vanished no-hop",

    records_go_by_where_they_lead: "
        ours     vm/master  kops meta=$ at=10.0.0.7
        ours     front/x    kops at=34.0.0.1
        ours     A/kops-controller.internal.$  to=10.0.0.7
        ours     A/shop.$      to=34.0.0.1
        ours     TXT/a-shop.$  owner=x
        unseen   A/grafana.$   to=198.51.100.1
        ours     A/api.$       to=198.51.100.1
        doubtful A/bastion.$   to=34.0.0.2
        unseen   front/theirs@us-east1  at=34.0.0.2",

    one_under_another_name_that_leads_to_the_cluster_is_named: "
        cluster dev.k8s.local
        ours     vm/node  kops meta=$ at=34.0.0.1
        doubtful A/www.example.org  to=34.0.0.1
        unseen   A/ftp.example.org  to=34.0.0.2",

    api_stays_if_the_cluster_publishes_nothing: "
        ours     vm/master  kops meta=$
        doubtful A/api.$  to=198.51.100.1",

    or_if_a_cluster_below_has_the_same_name_for_its_own: "
        ours   A/kops-controller.internal.$  to=10.0.0.7
        unseen template/theirs  meta=internal.$
        shared A/api.internal.$  to=198.51.100.1",

    global_things_stay_while_another_region_has_the_name: "
        ours   vm/here  kops meta=$
        unseen vm/there@us-east1-b  kops meta=$
        shared template/nodes  meta=$
        shared net/$
        shared account/node-$
        shared A/kops-controller.internal.$  to=10.0.0.7",

    also_if_it_has_no_machines_there: "
        ours   vm/here  kops meta=$
        shared template/nodes  meta=$ names=subnet/x@us-east1
        unseen mig/b-nodes-$@us-east1-b  uses=template/nodes",

    with_nothing_here_the_region_is_wrong: "
        unseen vm/there@us-east1-b  kops meta=$
        shared account/node-$
        shared A/kops-controller.internal.$  to=10.0.0.7
        stop invalid is in us-east1, not us-central1",

    a_disk_there_shows_that_too: "
        unseen disk/etcd@us-east1-b  kops
        shared net/$
        stop invalid is in us-east1",

    unless_the_cluster_was_here: "
        remember net/$
        unseen   disk/copy@us-east1-b  kops
        ours     net/$",

    what_is_in_this_region_still_goes: "
        unseen vm/there@us-east1-b  kops meta=$
        ours   disk/stray  kops",

    a_name_that_differs_only_in_dots_stops_the_run: "
        cluster dev-example.com
        shared  template/nodes  kops meta=dev.example.com
        stop invalid cannot be told from the cluster dev.example.com",

    a_census_gives_full_names_and_no_strangers: "
        ours   template/nodes  kops meta=$
        ours   vm/added  meta=$ capg
        unseen disk/etcd  kops:lost.example.org
        unseen net/office
        unseen net/last-k8s-local
        unseen template/hadoop  meta=data.example.com
        clusters dev.example.com last.k8s.local lost-example-org",
}
