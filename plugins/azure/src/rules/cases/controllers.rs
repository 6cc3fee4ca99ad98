use khost_kit::judge::cases;

use crate::rules::scene::Azure;

cases! {
    Azure, for "dev";

    a_disk_goes_by_what_has_it_attached: "
        ours     vm/g/a capz
        unseen   vm/g/b
        ours     disk/g/a_osdisk used-by=vm/g/a
        ours     disk/h/pvc-1    claim used-by=vm/g/a
        doubtful disk/g/pvc-2    claim used-by=vm/g/a,vm/g/b
        unseen   disk/g/pvc-3    claim used-by=vm/g/b
        doubtful disk/g/pvc-4    claim
        doubtful disk/g/datasets used-by=vm/g/a
        edge disk/h/pvc-1 rests-on vm/g/a",

    a_balancer_goes_by_its_pool: "
        ours     set/g/a kops
        unseen   set/g/b
        ours     lb/g/$          pool=set/g/a uses=ip/g/a,ip/g/b
        ours     ip/g/a          service provider:kubernetes
        unseen   ip/g/b
        doubtful lb/g/$-internal pool=set/g/a,set/g/b
        doubtful lb/h/$",

    an_address_needs_the_tag_of_a_service: "
        ours     ip/g/a service provider
        doubtful ip/g/b provider
        unseen   ip/g/c service provider:kubernetes",

    a_route_is_named_after_a_node_in_that_nodes_table: "
        ours   set/g/a kops nodes=a000000 uses=subnet/hub/n/s
        unseen subnet/hub/n/s uses=table/hub/t
        ours   route/hub/t/a000000____102440024
        unseen route/hub/t/a000001
        unseen route/hub/u/a000000
        edge set/g/a blocks route/hub/t/a000000____102440024",

    a_security_rule_goes_if_it_leads_only_to_us: "
        ours     ip/g/a service provider at=192.0.2.1
        ours     lb/g/i kops at=10.0.0.9 in=hub/n
        unseen   nsg/hub/near
        unseen   subnet/hub/n/s uses=nsg/hub/near in=hub/n
        ours     rule/hub/near/k8s-azure-lb_1 to=192.0.2.1,10.0.0.9
        doubtful rule/hub/near/k8s-azure-lb_2 to=192.0.2.1,192.0.2.2
        unseen   rule/hub/near/office         to=192.0.2.1
        unseen   rule/hub/far/k8s-azure-lb_3  to=10.0.0.9",

    a_record_needs_our_address_and_a_note: "
        ours     ip/g/a service provider at=192.0.2.1
        ours     rec/dns/example.com/a/web      to=192.0.2.1
        ours     rec/dns/example.com/txt/a-web  owner=default
        doubtful rec/dns/example.com/a/by-hand  to=192.0.2.1
        unseen   rec/dns/example.com/a/old      to=192.0.2.7
        unseen   rec/dns/example.com/txt/a-old  owner=default
        edge rec/dns/example.com/a/web blocks ip/g/a",

    or_the_clusters_name_as_its_owner: "
        unseen   ip/g/theirs at=192.0.2.2
        ours     rec/dns/example.com/a/web         to=192.0.2.1
        ours     rec/dns/example.com/txt/a-web     owner=$
        doubtful rec/dns/example.com/a/moved       to=192.0.2.2
        unseen   rec/dns/example.com/txt/a-moved   owner=$
        doubtful rec/dns/example.com/cname/cdn     to=x.azurefd.net
        unseen   rec/dns/example.com/txt/cname-cdn owner=$
        ours     rec/dns/example.com/txt/a-lone    owner=$",

    unless_a_namesake_may_be_meant: "
        ours     aks/g/$
        unseen   aks/us/$ region=east
        doubtful rec/dns/example.com/a/web     to=192.0.2.1
        unseen   rec/dns/example.com/txt/a-web owner=$",

    or_the_same_name_in_our_private_zone: "
        ours     ip/g/a openshift at=192.0.2.1
        ours     pzone/g/ocp.example.com openshift region=none
        ours     prec/g/ocp.example.com/a/api  to=10.0.0.4
        ours     prec/g/ocp.example.com/a/shop to=10.0.0.4
        ours     rec/dns/example.com/a/api.ocp  to=192.0.2.1
        unseen   rec/dns/example.com/a/shop.ocp to=192.0.2.9",

    a_locked_record_does_not_hold_its_address: "
        ours ip/g/a service provider at=192.0.2.1
        ours rec/dns/example.com/a/web     to=192.0.2.1 protected
        ours rec/dns/example.com/txt/a-web owner=default protected
        no-edge rec/dns/example.com/a/web blocks ip/g/a
        edge ip/g/a blocks rec/dns/example.com/a/web",

    a_run_for_leftovers_takes_what_controllers_made: "
        leftovers
        unseen rg/$       kops
        unseen nsg/$/$    kops
        ours   lb/$/$
        unseen lb/$/api   kops
        ours   ip/$/a     service provider
        ours   disk/$/pvc claim
        unseen snap/$/s   claim
        state gone",

    but_nothing_from_a_live_node_group: "
        leftovers
        unseen aks/g/$ nodes-in=n
        unseen rg/n    names=aks/g/$
        unseen disk/n/pvc claim
        state running",

    the_clusters_api_proves_a_volume_and_no_reserved_address: "
        witness volume /subscriptions/s/resourceGroups/Data/providers/Microsoft.Compute/disks/pvc-1
        witness balancer 192.0.2.1
        witness balancer 192.0.2.2
        ours     disk/data/pvc-1
        unseen   disk/other/pvc-1
        ours     ip/g/a service at=192.0.2.1
        doubtful ip/g/b at=192.0.2.2",
}
