use khost_kit::judge::cases;

use crate::rules::scene::Azure;

cases! {
    Azure, for "shop";

    the_cluster_takes_its_node_group_and_not_the_users: "
        ours   aks/g/$    nodes-in=n
        ours   rg/n       names=aks/g/$ aks
        unseen rg/g
        unseen disk/g/own
        ours   set/n/pool #aks-managed-poolName=pool uses=subnet/n/aks-vnet-12345678/s
        ours   net/n/aks-vnet-12345678 in=n/aks-vnet-12345678
        ours   subnet/n/aks-vnet-12345678/s
        ours   nsg/n/aks-agentpool-12345678-nsg
        ours   lb/n/kubernetes-internal
        ours   id/n/$-agentpool
        ours   id/n/omsagent-$
        ours   pe/n/kube-apiserver
        ours   nic/n/kube-apiserver.nic part-of=pe/n/kube-apiserver
        ours   pzone/n/1.privatelink.west.azmk8s.io region=none
        ours   ip/n/kubernetes-a1 service provider:kubernetes
        ours   disk/n/pvc-1 claim
        ours   snap/n/s     claim
        ours   sa/n/f1      files
        edge aks/g/$ takes rg/n
        edge rg/n takes disk/n/pvc-1
        control-plane aks/g/$
        installers aks
        networks n/aks-vnet-12345678
        state running",

    whatever_else_is_in_the_node_group_holds_it: "
        ours     aks/g/$ nodes-in=n
        ours     rg/n    names=aks/g/$
        doubtful other/n/microsoft.keyvault/vaults/keys
        doubtful ip/n/reserved provider:kubernetes
        doubtful net/n/aks-vnet-1234567
        doubtful id/n/billing-$
        doubtful disk/n/datasets
        doubtful disk/n/far  claim region=east
        doubtful lb/n/moved  aks #aks-managed-cluster-rg=elsewhere
        shared   vm/n/theirs aks:other
        edge aks/g/$ takes other/n/microsoft.keyvault/vaults/keys
        edge rg/n takes vm/n/theirs",

    what_was_moved_out_of_the_node_group_stays: "
        ours     aks/g/$  nodes-in=n
        doubtful ip/g/out aks
        unseen   set/g/x  #aks-managed-poolName=pool
        unseen   rg/mc_g_$_west
        unseen   net/g/aks-vnet-12345678",

    twins_stop_the_run: "
        ours aks/blue/$
        ours aks/green/$
        stop unsafe blue and green",

    a_namesake_in_another_region_is_a_neighbour: "
        ours   aks/g/$  nodes-in=n
        unseen aks/us/$ nodes-in=m region=east
        unseen rg/m     names=aks/us/$ aks region=east
        unseen lb/m/kubernetes aks region=east
        unseen prom/us/noderecordingrulesrulegroup-$ names=aks/us/$",

    the_wrong_region_stops_the_run: "
        unseen aks/g/$ region=east
        stop invalid --region east",

    but_not_once_the_cluster_here_is_deleted: "
        remember aks/g/$
        unseen aks/us/$ region=east",

    a_short_list_stops_the_run: "
        ours aks/g/$ nodes-in=n
        ours rg/n    names=aks/g/$ blind
        stop unsafe may not see all",

    a_node_group_whose_cluster_is_gone_is_emptied_and_deleted: "
        ours   rg/n names=aks/g/$
        ours   lb/n/kubernetes
        unseen rg/m names=aks/g/$-2
        edge lb/n/kubernetes blocks rg/n
        clusters $ $-2
        state gone",

    cluster_api_may_have_named_it_otherwise: "
        ours aks/g/plane capz nodes-in=n
        ours rg/n        names=aks/g/plane aks:plane capz",

    a_tag_that_aks_copied_gives_no_one_its_node_group: "
        shared aks/g/other kops nodes-in=$
        shared rg/$        kops names=aks/g/other",

    roles_end_after_the_cluster: "
        ours   aks/g/$ nodes-in=n as=p1 uses=id/g/brought
        ours   rg/n    names=aks/g/$
        ours   id/n/$-agentpool as=p2
        unseen id/g/brought as=p3
        ours   role/1  as=p1 on=rg/n
        ours   role/2  as=p2 on=other/hub/registry
        unseen role/3  as=p3 on=net/hub/n
        ours   role/4  as=p4 on=rg/n
        edge rg/n takes role/1
        edge aks/g/$ blocks role/2",

    monitoring_goes_by_the_names_of_the_cli: "
        ours     aks/g/$
        ours     dcr/g/msci-west-$    used-by=aks/g/$
        ours     dcr/g/msprom-east-$  used-by=aks/g/$ uses=dce/g/msprom-east-$ region=east
        ours     dce/g/msprom-east-$  region=east
        unseen   dcr/g/msci-west-$-2
        doubtful dcr/h/msci-west-$
        ours     prom/g/noderecordingrulesrulegroup-win-$ names=aks/g/$
        doubtful prom/g/on-call       names=aks/g/$
        edge aks/g/$ blocks prom/g/noderecordingrulesrulegroup-win-$",

    a_collection_rule_that_another_uses_stays_with_its_endpoint: "
        ours     aks/g/$
        doubtful dcr/g/msprom-west-$ used-by=aks/g/$,aks/g/other uses=dce/g/msprom-west-$
        doubtful dce/g/msprom-west-$",

    a_name_that_was_cut_needs_a_user: "
        cluster a-cluster-whose-name-is-longer-than-the-cli-allows-for-it
        ours     aks/g/$
        ours     dcr/g/msci-west-a-cluster-whose-name-is-longer-than-the-cli-allows-for used-by=aks/g/$
        doubtful dce/g/msprom-west-a-cluster-whose-name-is-longer",

    a_rule_group_names_a_cluster_that_is_gone: "
        ours prom/g/noderecordingrulesrulegroup-$ names=aks/g/$
        ours dcr/g/msci-west-$
        edge dcr/g/msci-west-$ rests-on prom/g/noderecordingrulesrulegroup-$
        clusters $",

    but_not_beside_a_live_one_of_the_name: "
        ours     aks/g/$
        doubtful prom/old/noderecordingrulesrulegroup-$ names=aks/old/$",
}
