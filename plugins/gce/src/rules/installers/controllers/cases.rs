use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "dev.k8s.local";

    a_rule_claims_its_balancer_and_goes_after_it: "
        ours   rule/k8s-fw-<L1>  tags=$-k8s-io-role-node
        ours   http-check/<L1>
        ours   pool/<L1>   uses=http-check/<L1>
        ours   front/<L1>  uses=pool/<L1>
        ours   address/<L1>
        unseen address/<L1>@us-east1
        shared address/storefront  used-by=front/<L1>
        unseen rule/k8s-fw-<L2>  tags=my-$-k8s-io-role-node
        unseen pool/<L2>
        edge pool/<L1> rests-on rule/k8s-fw-<L1>",

    a_health_checks_rule_claims_too: "
        ours rule/k8s-<L1>-http-hc  tags=$-k8s-io-role-node
        ours pool/<L1>
        ours rule/<L2>-hc  tags=$-k8s-io-role-node
        ours backend/<L2>",

    with_no_rule_the_members_tell: "
        ours    vm/node  kops meta=$
        ours    pool/<L1>   uses=http-check/<L1> names=vm/node,vm/vanished
        ours    front/<L1>  uses=pool/<L1>
        ours    http-check/<L1>
        ours    address/<L1>
        shared  address/<L2>  used-by=front/<L1>
        unseen  pool/legacy  names=vm/node
        blocker front/by-hand  uses=pool/<L1>
        edge pool/<L1> rests-on vm/node
        edge http-check/<L1> rests-on pool/<L1>",

    at_least_one_must_be_there_and_no_stranger: "
        ours     vm/node  kops meta=$
        doubtful pool/<L1>   names=vm/vanished
        doubtful front/<L1>  uses=pool/<L1>
        doubtful pool/<L2>   names=vm/node,vm/stranger
        unseen   vm/stranger
        unseen   front/<L2>  uses=pool/<L2>
        doubtful group/k8s-ig--<ID1>  names=vm/node unread",

    a_check_that_a_stranger_uses_too: "
        ours     vm/node  kops meta=$
        ours     pool/<L1>  uses=http-check/<L1> names=vm/node
        doubtful http-check/<L1>
        unseen   pool/theirs  uses=http-check/<L1>",

    two_clusters_claim_one_name: "
        ours     rule/k8s-fw-<L1>  tags=$-k8s-io-role-node
        unseen   rule/<L1>-hc  tags=my-$-k8s-io-role-node
        doubtful pool/<L1>",

    a_rule_with_other_tags_too_claims_nothing: "
        ours     vm/node  kops meta=$ tags=$-k8s-io-role-node
        unseen   rule/k8s-fw-<L1>  tags=$-k8s-io-role-node,web
        unseen   pool/<L1>
        doubtful rule/k8s-fw-<L2>  tags=$-k8s-io-role-node,web
        ours     pool/<L2>  names=vm/node",

    internal_services_share_a_backend_service: "
        ours     rule/k8s-<ID1>-node-hc  tags=$-k8s-io-role-node
        ours     check/k8s-<ID1>-node@global
        ours     group/k8s-ig--<ID1>
        ours     backend/k8s-<ID1>-internal-tcp-nmv1-0a1b  uses=group/k8s-ig--<ID1>,check/k8s-<ID1>-node@global
        ours     front/<L1>  uses=backend/k8s-<ID1>-internal-tcp-nmv1-0a1b
        doubtful check/k8s-<id1>00000000-node@global",

    which_the_groups_members_prove_too: "
        ours     vm/node  kops meta=$
        ours     group/k8s-ig--<ID1>  names=vm/node
        ours     group/k8s-ig--<ID1>@us-central1-b
        ours     backend/k8s-<ID1>-internal-tcp-nmv1-0a1b  uses=group/k8s-ig--<ID1>
        doubtful check/k8s-<ID1>-node@global",

    memory_stands_in_for_no_rule_that_people_took_away: "
        remember rule/k8s-fw-<L1>
        remember pool/<L1>
        remember rule/k8s-fw-<L2>
        remember pool/<L2>
        ours     disk/etcd  kops
        doubtful pool/<L1>
        doubtful rule/k8s-fw-<L2>  tags=moved
        doubtful pool/<L2>",

    an_id_that_two_clusters_use_leaves_it_to_the_members: "
        cluster shop
        ours     gke/$  hash=aaaaaaaa
        ours     vm/node  gke
        unseen   vm/blog  gke:blog
        ours     rule/k8s-fw-l7--<ID1>  tags=gke-$-aaaaaaaa-node
        ours     neg/k8s1-<id1>-web  uid=1 names=vm/node
        ours     backend/k8s1-<id1>-web@global  uses=neg/k8s1-<id1>-web
        doubtful neg/k8s1-<id1>-blog  uid=2 names=vm/blog
        doubtful backend/k8s1-<id1>-blog@global  uses=neg/k8s1-<id1>-blog
        edge rule/k8s-fw-l7--<ID1> blocks neg/k8s1-<id1>-web",

    a_front_that_leads_to_the_cluster_proves_its_redirect_but_a_borrowed_address_nothing: "
        ours   rule/k8s-fw-l7--<ID1>  tags=$-k8s-io-role-node
        ours   backend/k8s1-<id1>-web@global
        ours   map/k8s2-um-<K1>-web  uses=backend/k8s1-<id1>-web@global
        ours   map/k8s2-rm-<K1>-web
        ours   front/k8s2-fr-<K1>-web@global
        shared address/k8s2-fr-<K2>-old@global  used-by=front/k8s2-fr-<K1>-web@global
        unseen map/k8s2-um-<K2>-blog
        unseen rule/k8s2-<K2>-blog  tags=theirs
        edge map/k8s2-rm-<K1>-web rests-on map/k8s2-um-<K1>-web
        expects URLMap yes",

    the_clusters_api_proves_volumes_with_no_label: "
        witness volume projects/p/zones/us-central1-a/disks/ledger
        witness volume us-central1-a/assets
        witness volume theirs
        ours   vm/node  kops meta=$
        ours   disk/ledger
        unseen disk/ledger@us-central1-b
        ours   share/assets
        unseen disk/theirs  kops:other
        leftover disk/ledger
        data disk/ledger yes",

    and_balancers_with_no_rule: "
        witness balancer 34.0.0.1
        witness balancer 34.0.0.2
        witness balancer 34.0.0.3
        witness balancer 34.0.0.4
        ours     vm/node  kops meta=$
        ours     front/<L1>  at=34.0.0.1 uses=pool/<L1>
        ours     pool/<L1>
        ours     front/k8s2-fr-<K1>-web@global  at=34.0.0.2
        ours     front/k8s2-fs-<K1>-web@global  at=34.0.0.2
        ours     map/k8s2-um-<K1>-web
        doubtful front/<L2>  at=34.0.0.3
        doubtful front/by-hand  at=34.0.0.3
        doubtful front/mci-0a1b-fw-web@global  at=34.0.0.4",

    evidence_names_what_it_was_made_for: r#"
        ours rule/k8s-fw-<L1>  tags=$-k8s-io-role-node
        ours front/<L1>  about={"kubernetes.io/service-name":"web/mail"}
        ours map/<L1>    about={"kubernetes.io/ingress-name":"web/site"}
        ours neg/<L1>    about={"namespace":"web","service-name":"api"}
        why front/<L1> the Service web/mail
        why map/<L1> the Ingress web/site
        why neg/<L1> the Service web/api"#,

    leftovers_are_what_controllers_made: "
        cluster dev.example.com
        leftovers
        shared vm/node  kops meta=$ contains=disk/boot in=corp
        unseen disk/boot  kops
        unseen disk/etcd  kops
        ours   disk/pvc-1  kops
        ours   disk/pvc-2  kops used-by=vm/node
        ours   share/pvc-3  kops
        ours   rule/k8s-fw-<L1>  tags=$-k8s-io-role-node
        ours   front/<L1>  at=34.0.0.1
        ours   route/$-<U1>  in=corp names=vm/vanished
        unseen route/$-<U2>  in=corp names=vm/node
        ours   A/shop.$    to=34.0.0.1
        ours   TXT/shop.$  owner=x
        unseen A/kops-controller.internal.$  to=10.0.0.7
        leftover disk/pvc-1
        state running
        networks corp
        expects URLMap no",
}
