use khost_kit::judge::cases;

use crate::rules::scene::Azure;

cases! {
    Azure, for "dev";

    kops_owns_a_group_or_network_only_if_that_has_the_clusters_name: "
        shared rg/sandbox      kops
        shared net/sandbox/hub kops
        ours   nsg/sandbox/$   kops
        unseen nsg/sandbox/db
        ours   set/sandbox/n.$ kops
        unseen set/sandbox/m   kops:other
        installers kops",

    a_tags_name_has_no_letter_case: "
        ours vm/g/a #kubernetescluster=$
        ours vm/g/b #Kubernetes.IO_Cluster_DEV=owned",

    an_own_group_is_emptied_first: "
        ours rg/$       capz
        ours vm/$/$-a   capz
        ours disk/$/$-old_osdisk
        unsupported other/$/microsoft.web/sites/x capz
        edge vm/$/$-a blocks rg/$
        no-edge rg/$ takes vm/$/$-a
        edge rg/$ takes other/$/microsoft.web/sites/x",

    a_neighbours_machine_makes_the_group_no_home: "
        ours     rg/$     capz
        shared   vm/$/x   capz:other
        doubtful disk/$/pvc-1 claim
        doubtful lb/$/$",

    machines_in_two_groups_stop_the_run: "
        ours vm/g/a capz
        ours vm/h/b capz
        stop unsafe g and h",

    machines_in_doubt_stop_the_run: "
        doubtful vm/g/a #kubernetes.io_cluster_$=1
        stop unsafe neither",

    a_groups_machines_say_where_it_is: "
        ours   rg/g   capz region=east
        ours   vm/g/a capz
        unseen rg/h   capz
        unseen vm/h/b capz region=east
        unseen pzone/h/z capz region=none",

    what_has_no_region_stays_while_a_namesake_runs: "
        ours   vm/g/a capz
        unseen vm/h/b capz region=east
        shared pzone/dns/z capz region=none",

    a_borrowed_network_stays: "
        ours   vm/g/a openshift
        shared net/hub/n #kubernetes.io_cluster.$=shared
        installers openshift",

    a_stranger_holds_its_subnet_and_no_other: "
        ours    net/g/n capz
        ours    subnet/g/n/a uses=nsg/g/a
        ours    subnet/g/n/b
        ours    nsg/g/a capz
        ours    rule/g/a/ssh
        blocker nic/h/guest uses=subnet/g/n/a
        edge nic/h/guest blocks subnet/g/n/a
        edge subnet/g/n/b blocks net/g/n
        no-edge net/g/n takes subnet/g/n/b
        edge nsg/g/a takes rule/g/a/ssh",

    what_leads_to_our_network_goes: "
        ours   net/g/n capz
        ours   peering/hub/n/to-us   names=net/g/n
        unseen peering/hub/n/to-them names=net/h/n
        ours   link/hub/z/us         names=net/g/n
        unseen link/hub/z/them       names=net/h/n",

    a_role_on_our_group_does_not_wait_for_the_group: "
        ours rg/$    kops
        ours set/$/a kops as=p1
        ours role/1  as=p1 on=rg/$
        ours role/2  as=p2 on=rg/$
        edge set/$/a blocks role/1
        no-edge rg/$ takes role/1
        edge rg/$ takes role/2",

    a_snapshot_goes_only_with_its_group: "
        ours   rg/$     kops
        ours   snap/$/a claim
        shared snap/backups/b kops",

    openshifts_boot_images_are_not_users_data: "
        ours sa/g/$sa       openshift
        ours sa/g/registry1 openshift
        data sa/g/$sa no
        data sa/g/registry1 yes",
}
