use khost_kit::judge::scene::{Scene, Settings};
use khost_kit::judge::{Judge, Tag, cases};

use super::*;

struct Hetzner;

impl Scene for Hetzner {
    type Detail = ();
    const KINDS: &[(&str, &str)] =
        &[("lb/", BALANCER), ("key/", KEY), ("net/", NETWORK), ("server/", SERVER), ("vol/", VOLUME)];

    fn judge(facts: Vec<Fact>, _: &Settings) -> impl Judge<()> {
        Rulebook::new(facts, ALL)
    }

    fn tag(word: &str, cluster: &str) -> Option<Tag> {
        match word {
            "owned" => Some(Tag::new(LABEL, cluster)),
            "service" => Some(Tag::new("hcloud-ccm/service-uid", "1")),
            "claim" => Some(Tag::new("managed-by", "csi-driver")),
            _ => None,
        }
    }
}

cases! {
    Hetzner, for "dev.k8s.local";

    the_label_is_enough_and_a_name_is_not: "
        ours     server/1  owned in=7
        unseen   server/2  owned:b.$
        doubtful net/7     name=$ in=7 used-by=server/1
        installers kops
        state running
        networks 7",

    a_stranger_holds_the_network: "
        ours    net/7     owned used-by=server/1,server/2,lb/3
        blocker server/1
        shared  server/2  owned:other
        blocker lb/3
        state gone",

    a_services_balancer_goes_if_it_leads_only_to_the_cluster: "
        ours     server/1  owned
        unseen   server/2  owned:other
        ours     lb/1      service names=server/1
        doubtful lb/2      service names=server/1,server/2
        doubtful lb/3      service names=server/1,server/192.0.2.1
        unseen   lb/4      service names=server/2
        unseen   lb/5      names=server/1
        doubtful lb/6      service
        edge lb/1 rests-on server/1
        leftover lb/1",

    a_claims_volume_is_the_clusters_while_it_is_attached: "
        ours     server/1  owned
        unseen   server/2  owned:other
        ours     vol/1     claim used-by=server/1
        doubtful vol/2     used-by=server/1
        unseen   vol/3     claim used-by=server/2
        doubtful vol/4     claim
        doubtful vol/5     name=pvc-0a1b
        unseen   vol/6     claim owned:other
        unseen   vol/7     name=photos
        edge vol/1 rests-on server/1",

    memory_claims_nothing: "
        remember vol/1
        doubtful vol/1  claim",

    a_run_for_leftovers_leaves_the_rest: "
        leftovers
        unseen server/1  owned
        unseen key/1     owned
        ours   lb/1      service names=server/1
        state running",

    a_key_goes_if_every_other_cluster_has_its_own: "
        ours   key/1     owned
        unseen key/2     owned:other
        unseen server/2  owned:other
        unseen net/3     owned:dead
        clusters dead $ other",

    a_key_stays_if_another_cluster_may_use_it: "
        doubtful key/1     owned
        unseen   server/2  owned:other
        why key/1 the cluster other
        clusters other",
}
