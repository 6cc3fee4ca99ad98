//! DNS records under the cluster's name.

use crate::rules::scene::Aws;
use khost_judge::cases;

cases! {
    Aws, for "dev.example.com";

    a_common_name_makes_no_cluster: "
        cluster example.com
        unseen A/api.$      to=198.51.100.7
        unseen A/bastion.$  to=198.51.100.8
        unseen A/api.internal.$  to=10.0.0.1
        installers",

    a_name_that_only_kops_would_choose_does: "
        ours A/kops-controller.internal.$  to=172.20.0.1
        ours A/api.$  to=203.0.113.123
        edge A/api.$ rests-on A/kops-controller.internal.$
        installers kops",

    a_record_whose_every_target_is_ours_goes_before_them: "
        ours   lb/a   owned at=a.eu-west-1.elb.amazonaws.com
        ours   i-1    owned at=198.51.100.1,2001:db8::1
        ours   eip-1  owned at=198.51.100.2
        ours   A/echo.apps.$   to=dualstack.A.eu-west-1.elb.amazonaws.com.
        ours   CNAME/book.$    to=a.eu-west-1.elb.amazonaws.com
        ours   A/both.$        to=198.51.100.1,198.51.100.2
        ours   AAAA/six.$      to=2001:0db8:0:0:0:0:0:1
        doubtful A/mixed.$       to=198.51.100.1,198.51.100.9
        unseen CNAME/forms.$   to=forms.example.org
        unseen MX/mail.$       to=198.51.100.1
        doubtful A/$             to=198.51.100.1
        doubtful A/www.x$        to=198.51.100.1
        unseen A/empty.$
        why CNAME/book.$ leads only to load-balancer a
        edge CNAME/book.$ rests-on lb/a",

    a_gossip_cluster_has_no_records: "
        cluster dev.k8s.local
        ours   lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        doubtful A/api.$  to=a.eu-west-1.elb.amazonaws.com
        unseen A/kops-controller.internal.$  to=172.20.0.1",

    kops_names_need_a_cluster_that_publishes: "
        ours     i-1  owned
        doubtful A/api.$      to=198.51.100.40
        doubtful A/bastion.$  to=198.51.100.41
        doubtful A/api.internal.$  to=10.9.9.9",

    the_internal_api_shows_that_by_its_machine: "
        ours i-1  owned in=vpc-1 at=172.20.0.1
        ours A/api.internal.$  to=172.20.0.1
        ours A/bastion.$       to=198.51.100.41
        edge A/bastion.$ rests-on A/api.internal.$
        edge A/api.internal.$ rests-on i-1",

    or_by_the_placeholder: "
        ours A/api.internal.$  to=203.0.113.123
        ours A/api.$           to=203.0.113.123",

    a_machine_need_not_wait_for_a_record_that_its_name_proves: "
        ours i-1  owned in=vpc-1 at=172.20.0.1
        ours A/api.internal.$  to=172.20.0.1
        ours A/kops-controller.internal.$  to=172.20.0.1
        no-edge A/api.internal.$ rests-on i-1
        edge A/api.internal.$ rests-on A/kops-controller.internal.$",

    only_these_names_and_types_count: "
        ours   A/etcd-a.internal.$         to=172.20.0.1
        ours   AAAA/api.$                  to=2001:db8::1
        ours   TXT/api.$                   to=text
        ours   TXT/aaaa-api.$              to=text
        ours   TXT/cname-api.internal.$    to=text
        unseen CNAME/bastion.$             to=jump.example.org
        unseen A/etcd-a.$                  to=172.20.0.1
        unseen A/etcd-a.b.internal.$       to=172.20.0.1
        unseen A/etcd-a.internal.b.$       to=172.20.0.1
        unseen A/api.b.$                   to=172.20.0.1
        unseen A/a-api.$                   to=172.20.0.1
        unseen TXT/_acme-challenge.api.$   to=proof",

    an_alias_of_a_service_that_is_not_listed_stays: "
        ours     A/kops-controller.internal.$  to=172.20.0.1
        doubtful A/api.$      to=d1.cloudfront.net
        doubtful TXT/api.$    to=text
        ours     A/bastion.$  to=gone.eu-west-1.elb.amazonaws.com
        why A/api.$ d1.cloudfront.net, which is no balancer or machine",

    a_name_with_a_live_strangers_target_stays_whole: "
        ours     A/kops-controller.internal.$  to=172.20.0.1
        unseen   lb/shop  at=shop.elb.eu-west-1.amazonaws.com
        doubtful A/api.$        to=shop.elb.eu-west-1.amazonaws.com
        doubtful AAAA/api.$     to=2001:db8::1
        doubtful TXT/a-api.$    owner=shop
        unseen   eni-1  at=198.51.100.9
        doubtful A/bastion.$    to=198.51.100.9
        why A/api.$ load-balancer shop, which is not the cluster's",

    a_nested_clusters_api_is_not_our_internal_one: "
        ours     i-1   owned
        unseen   lb/a  owned:internal.$ at=a.elb.eu-west-1.amazonaws.com
        doubtful A/api.internal.$  to=a.elb.eu-west-1.amazonaws.com
        unseen   A/kops-controller.internal.internal.$  to=172.20.0.1",

    nor_is_its_record_whose_old_address_one_of_our_machines_has: "
        ours     i-1  owned at=172.20.0.1
        doubtful A/api.internal.a.$     to=172.20.0.1
        doubtful A/etcd-a.internal.a.$  to=172.20.0.1
        unseen   A/etcd-b.internal.a.$  to=172.20.0.2",

    a_private_host_name_repeats_with_its_address: "
        ours   i-1    owned in=vpc-1 at=10.0.0.1,ip-10-0-0-1.ec2.internal
        unseen eni-2  in=vpc-2 at=10.0.0.1
        unseen CNAME/db.$  to=ip-10-0-0-1.ec2.internal",

    a_private_address_that_a_stranger_has_too_proves_nothing: "
        ours   i-1    owned in=vpc-1 at=10.0.0.1,10.0.0.2
        unseen eni-2  in=vpc-2 at=10.0.0.1
        unseen A/db.$     to=10.0.0.1
        ours   A/cache.$  to=10.0.0.2",

    for_kops_names_only_a_stranger_in_our_network_counts: "
        ours     i-1    owned in=vpc-1
        unseen   eni-2  in=vpc-2 at=10.0.0.2
        unseen   eni-3  in=vpc-1 at=10.0.0.3
        ours     A/kops-controller.internal.$  to=10.0.0.2
        doubtful A/api.internal.$              to=10.0.0.3",

    external_dns_notes_follow_their_record_whatever_their_owner: "
        ours   lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        ours   A/web.$          to=a.eu-west-1.elb.amazonaws.com
        ours   TXT/web.$        owner=default
        ours   TXT/cname-web.$  owner=default
        unseen TXT/web.$@other  owner=default
        unseen A/docs.$         to=198.51.100.1
        unseen TXT/a-docs.$     owner=default
        ours   A/shop.$         to=a.eu-west-1.elb.amazonaws.com
        unseen TXT/shop.$       to=v=spf1
        edge TXT/web.$ rests-on A/web.$",

    memory_proves_no_record: "
        remember A/web.$
        remember A/bastion.$
        doubtful A/web.$      to=unlisted.eu-west-1.elb.amazonaws.com
        doubtful A/bastion.$  to=198.51.100.1",

    a_name_of_kops_that_was_pointed_elsewhere_is_doubtful: "
        replaced A/api.$
        replaced A/api.internal.$
        ours     A/kops-controller.internal.$  to=172.20.0.1
        doubtful A/api.$           to=unlisted.eu-west-1.elb.amazonaws.com
        ours     A/api.internal.$  to=203.0.113.123",

    so_is_one_that_another_external_dns_keeps: "
        ours     A/kops-controller.internal.$  to=172.20.0.1
        doubtful A/bastion.$      to=198.51.100.1
        doubtful TXT/a-bastion.$  owner=office
        ours     A/api.$          to=198.51.100.2
        ours     TXT/a-api.$      owner=kops-$",

    a_note_in_the_zone_above_follows_its_record: "
        unseen zone/Z    name=example.com
        doubtful zone/own  name=$
        unseen zone/sub  name=web.$
        ours   lb/a  owned at=a.eu-west-1.elb.amazonaws.com
        ours   A/web.$@sub      to=a.eu-west-1.elb.amazonaws.com
        ours   TXT/a-web.$@own  owner=default",
}
