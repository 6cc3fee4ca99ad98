use khost_kit::judge::scene::{Scene, Settings, Words};
use khost_kit::judge::{Judge, Tag, cases};

use super::*;

struct Spot;

impl Scene for Spot {
    type Detail = Detail;
    const KINDS: &[(&str, &str)] = &[("group/", GROUP), ("spec/", LAUNCH_SPEC)];

    fn judge(facts: Vec<Fact<Detail>>, _: &Settings) -> impl Judge<Detail> {
        Rulebook::new(facts, ALL)
    }

    fn tag(word: &str, cluster: &str) -> Option<Tag> {
        match word {
            "owned" | "shared" => Some(Tag::new(format!("kubernetes.io/cluster/{cluster}"), word)),
            "legacy" => Some(Tag::new("KubernetesCluster", cluster)),
            _ => None,
        }
    }

    fn finish(fact: Fact<Detail>, words: &Words) -> Fact<Detail> {
        fact.with(Detail { elsewhere: words.text("region") })
    }
}

cases! {
    Spot, for "dev.example.com";

    either_tag_is_enough_and_a_tag_against_wins: "
        ours   group/a         owned
        ours   group/b         legacy
        shared group/lent.$    legacy shared
        shared group/theirs.$  owned:other
        state running",

    a_name_counts_beside_a_tagged_group: "
        ours   group/a           owned
        ours   group/nodes.$
        unseen group/nodes.b.$
        unseen group/nodes.my-$
        unseen group/far.$       region=us-east-1
        edge group/nodes.$ rests-on group/a",

    a_name_alone_makes_no_cluster: "
        cluster example.com
        doubtful group/api.$
        doubtful spec/1       uses=group/api.$
        state gone
        clusters",

    a_name_with_no_dot_proves_no_group: "
        cluster prod
        ours     group/nodes.$    owned
        doubtful group/billing.$",

    only_kops_names_a_group_of_masters: "
        ours group/a.masters.$
        ours group/nodes.$",

    unless_a_cluster_has_that_name: "
        doubtful group/a.masters.$
        unseen   group/b.masters.$  owned:masters.$",

    launch_specs_go_with_their_ocean: "
        ours   group/o  owned
        ours   spec/1   uses=group/o
        shared spec/2   uses=group/o owned:other
        unseen spec/3   uses=group/p
        edge spec/1 blocks group/o
        edge spec/1 recreates group/o
        edge spec/2 blocks group/o",

    another_regions_groups_stay: "
        ours   group/a  owned
        shared group/b  owned region=us-east-1",

    the_wrong_region_stops_the_run: "
        shared   group/a        owned region=us-east-1
        doubtful group/nodes.$
        stop invalid is in us-east-1
        clusters",
}
