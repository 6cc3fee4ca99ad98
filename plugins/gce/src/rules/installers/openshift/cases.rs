use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "demo-x7k2p";

    labels_and_fixed_names: "
        ours     disk/pvc-1  openshift
        ours     share/pvc-2  openshift
        unseen   share/pvc-3  openshift:demo-m4q9z
        unseen   share/homes
        shared   disk/lent  #kubernetes-io-cluster-$=shared
        doubtful disk/odd   #kubernetes-io-cluster-$=yes
        doubtful disk/$-backup
        ours     subnet/$-worker-subnet
        doubtful subnet/$-db
        ours     account/$-m
        doubtful account/$-ci
        ours     group/$-master-us-central1-a
        ours     backend/$-api-internal  in=corp
        ours     rule/$-etcd  tags=$-control-plane
        doubtful rule/$-ssh   tags=$-worker
        doubtful rule/$-api   tags=$-worker,web
        ours     rule/k8s-fw-<L1>  tags=$-control-plane,$-worker
        ours     pool/<L1>
        ours     check/k8s-6055e31a27c99296-node@global
        installers openshift
        state gone",

    the_control_plane_goes_before_the_workers_that_it_would_replace: "
        ours vm/master  openshift tags=$-control-plane
        ours vm/worker  openshift tags=$-worker
        edge vm/master recreates vm/worker
        no-edge vm/worker recreates vm/master",

    an_accounts_display_name_is_a_mark: "
        ours     account/$-m  about=$-master-node
        ours     account/demo-openshift-i-4fj2k  about=$-openshift-ingress-gcp
        unseen   account/copy  about=$-worker-node
        unseen   account/longer  about=$-openshift-ab12c-openshift-gcp-ccm
        unseen   account/installer  about=my-openshift-installer
        ours     subnet/$-master-subnet
        installers openshift
        clusters demo-x7k2p demo-x7k2p-openshift-ab12c",

    an_id_alone_is_none: "
        doubtful account/$-m",

    the_accounts_stay_while_the_cluster_runs_in_another_region: "
        shared account/$-m  about=$-master-node
        unseen vm/master@us-east1-b  openshift
        stop invalid is in us-east1",

    with_no_labels_the_network_and_the_installers_description_tell: "
        ours net/any  about=capg-cluster-$
        ours subnet/$-worker-subnet  uses=net/any about=Created_By_OpenShift_Installer
        ours account/$-w
        installers cluster-api openshift",

    the_layout_of_releases_that_used_terraform: "
        ours vm/master  openshift tags=$-master
        ours net/$-network  about=Created_By_OpenShift_Installer
        ours router/$-router  about=Created_By_OpenShift_Installer uses=net/$-network
        ours http-check/$-api
        ours pool/$-api  uses=http-check/$-api names=vm/master
        ours front/$-api  uses=pool/$-api
        ours address/$-cluster-public-ip  used-by=front/$-api
        ours rule/$-etcd  tags=$-master",

    but_not_a_network_that_people_named_so: "
        ours     disk/pvc-1  openshift
        doubtful net/$-network",

    the_private_zone_is_emptied_and_proves_its_public_twins: "
        ours     zone/$-private-zone  openshift internal domain=demo.example.com
        ours     front/$-apiserver@global  at=34.0.0.1
        ours     SRV/_etcd._tcp.demo.example.com@$-private-zone  to=x
        ours     A/api.demo.example.com@$-private-zone  to=10.0.0.2
        ours     A/*.apps.demo.example.com@$-private-zone  to=10.0.0.3
        ours     A/api.demo.example.com  to=34.0.0.1
        unseen   A/*.apps.demo.example.com  to=34.0.0.2
        doubtful A/status.demo.example.com  to=34.0.0.1
        doubtful zone/public  openshift domain=example.com",

    with_no_private_zone_the_public_records_are_named: "
        ours     disk/pvc-1  openshift
        ours     front/$-apiserver@global  at=34.0.0.1
        doubtful A/api.demo.example.com  to=34.0.0.1
        doubtful zone/$-private-zone  internal domain=other.example.com",
}
