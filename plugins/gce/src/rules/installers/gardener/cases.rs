use crate::rules::scene::Google;

khost_judge::cases! {
    Google, for "shoot--core--web";

    fixed_names_count_beside_the_label: "
        ours     vm/node  gardener tags=$ uses=subnet/$-nodes in=corp
        ours     disk/pvc-1  gardener
        ours     subnet/$-nodes  uses=net/corp
        shared   net/corp
        ours     rule/$-allow-internal-access
        ours     rule/$-allow-health-checks
        doubtful rule/$-allow-ssh
        unseen   vm/theirs  gardener:$-2
        unseen   subnet/$-2-nodes
        edge subnet/$-nodes rests-on disk/pvc-1
        installers gardener
        state running
        networks corp
        clusters shoot--core--web shoot--core--web-2",

    a_network_of_its_name_is_its_own: "
        ours vm/node  gardener
        ours net/$
        ours router/$-cloud-router  uses=net/$
        ours account/$",

    so_is_what_controllers_made_for_its_tag: "
        ours   vm/node  gardener tags=$
        ours   rule/k8s-fw-<L1>  tags=$
        ours   pool/<L1>
        unseen rule/k8s-fw-<L2>  tags=$-2
        unseen pool/<L2>
        ours   route/$-<U1>  about=k8s-node-route names=vm/node
        ours   route/$-<U2>  about=k8s-node-route names=vm/vanished",

    with_no_label_they_are_only_named: "
        doubtful subnet/$-nodes
        doubtful address/web  gardener",

    the_label_is_no_mark_for_any_other_name: "
        cluster web
        doubtful vm/node  gardener",
}
