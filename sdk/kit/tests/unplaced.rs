//! The judge's rules for what no installer's rule placed, and for what stays.

use khost_kit::judge::scene::{Scene, Settings};
use khost_kit::judge::{Judge, cases};
use khost_kit::prelude::*;

const RULES: &[Rules] = &[Rules {
    tags: &[TagRule::naming("cluster", None), TagRule::KUBERNETES],
    order: |report| {
        let inventory = report.inquiry.inventory;
        for machine in inventory.of_kind("machine") {
            inventory.referred(machine, "gateway").for_each(|gateway| report.needs(machine, gateway));
        }
    },
    volumes: &["volume"],
    balancers: &["balancer"],
    ..Rules::NONE
}];

struct Anywhere;

impl Scene for Anywhere {
    type Detail = ();
    const KINDS: &[(&str, &str)] =
        &[("m-", "machine"), ("nat-", "gateway"), ("x-", "thing"), ("vol/", "volume"), ("lb-", "balancer")];
    const RECORD: &str = "record";
    const ZONE: &str = "zone";

    fn judge(facts: Vec<Fact>, _: &Settings) -> impl Judge<()> {
        Rulebook::new(facts, RULES)
    }
}

cases! {
    Anywhere, for "dev";

    what_bears_the_name_is_named: "
        doubtful x-1  #made-for=$
        doubtful x-2  #example.org/$/role=node
        doubtful x-3  name=$-db
        doubtful x-4  name=$
        doubtful x-5  #Name=$_db
        why x-1 made-for=$
        clusters",

    a_part_of_a_word_or_of_a_value_is_not: "
        unseen x-1  name=devops
        unseen x-2  name=my-$
        unseen x-3  #team=$-tools
        unseen x-4  #devops=yes #ladev=yes",

    hyphens_may_stand_for_dots: "
        cluster dev.example.com
        doubtful x-1  name=dev-example-com-db
        unseen   x-2  name=dev-example-org",

    what_is_another_clusters_is_not: "
        unseen   m-1  #cluster=$-2 name=$-2-node contains=x-2
        unseen   x-1  name=$-2-db
        unseen   x-2  name=$-disk
        doubtful x-3  name=$-3-db",

    a_verdict_of_another_rule_stands: "
        ours    x-1  #cluster=$
        blocker x-2  name=$-db uses=x-1
        unseen  x-3  name=$-old ending",

    a_run_for_leftovers_expects_namesakes: "
        leftovers
        unseen x-1  name=$-db",

    a_record_is_named_if_its_address_is_given_up: "
        ours     m-1                #cluster=$ in=n at=192.0.2.1,192.0.2.2,10.0.0.1
        unseen   x-1                at=192.0.2.2
        doubtful A/shop.example.org to=192.0.2.1,192.0.2.9
        unseen   A/lent.example.org to=192.0.2.2
        unseen   A/near.example.org to=10.0.0.1
        why A/shop.example.org goes with machine m-1",

    what_the_host_may_bring_back_has_its_holders: "
        remember nat-1
        remember x-1
        remember x-3
        doubtful nat-1
        blocker  m-1    names=nat-1
        doubtful x-1
        blocker  x-2    uses=x-1
        unseen   x-3    #cluster=other
        unseen   x-4    uses=x-3
        edge m-1 blocks nat-1
        edge x-2 blocks x-1",

    a_witness_proves_a_volume_unless_a_mark_is_against_it: "
        witness volume projects/p/zones/a/disks/ONE
        witness volume two
        witness volume a/three
        witness volume x-1
        ours     vol/a/one
        unseen   vol/b/one
        doubtful vol/a/two
        doubtful vol/b/two
        unseen   vol/a/three  #cluster=other
        unseen   x-1
        leftover vol/a/one
        clusters other",

    a_witness_proves_a_balancer_and_no_machine: "
        witness balancer 192.0.2.1
        witness balancer 192.0.2.2
        witness balancer 192.0.2.3
        witness balancer 10.0.0.1
        ours     m-1   #cluster=$ in=n
        ours     lb-1  at=192.0.2.1 names=m-1
        unseen   m-2   at=192.0.2.2
        doubtful lb-2  at=192.0.2.3 names=m-2
        ours     lb-3  at=10.0.0.1 in=n
        unseen   lb-4  at=10.0.0.1 in=far",

    an_endpoint_adds_evidence_and_claims_nothing: "
        witness endpoint Api.Example.org
        ours   x-1  #cluster=$ at=api.example.org
        unseen x-2  at=api.example.org
        why x-1 the API has",

    an_unknown_value_is_doubtful_and_an_empty_one_lends: "
        doubtful x-1  #kubernetes.io/cluster/$=1
        doubtful x-2  #kubernetes.io/cluster/$=Owned #cluster=$
        shared   x-3  #kubernetes.io/cluster/$=
        shared   x-4  #kubernetes.io/cluster/$=shared
        shared   x-5  #kubernetes.io/cluster/$=1 #cluster=other",

    what_may_be_added_shows_the_parts_that_people_would_miss: "
        ours    x-1    #cluster=$
        blocker x-2    uses=x-1 contains=m-1
        unseen  m-1    contains=vol/1,vol/2,vol/3,vol/4
        unseen  vol/1
        blocker vol/2  #Khost-Keep=true
        blocker vol/3  #kubernetes.io/created-for/pvc/name=data
        shared  vol/4  #cluster=other
        edge x-2 takes vol/2
        edge x-2 takes vol/3
        edge x-2 takes vol/4",

    a_machine_that_stays_keeps_what_it_needs: "
        ours    nat-1  #cluster=$
        blocker m-1    names=nat-1
        ours    m-2    names=nat-1 #cluster=$
        edge    m-1 blocks nat-1
        edge    m-2 recreates nat-1
        no-edge m-2 blocks nat-1",
}
