//! The policy, case by case.

use std::sync::Arc;
use std::time::Duration;

use super::Action::{Delete, Keep, Skip};
use super::age::{AgeLimit, Spared};
use super::selection::{Selection, Wanted};
use super::{Action, DataRule, History, Plan, Policy};
use crate::item::sample::{add_on, item, key, tag, tie};
use crate::item::{Claim, Data, Item, Protection, Subject};
use crate::listing::{Listing, Outline, State};

const NOW: u64 = 1_800_000_000;
const OLD: Option<u64> = Some(NOW - 100_000);

fn plan_after(history: &History, policy: &Policy, items: &[Arc<Item>]) -> Plan {
    policy.plan(Listing { items: items.to_vec(), ..Listing::default() }, history).unwrap()
}

fn plan(policy: &Policy, items: &[Arc<Item>]) -> Plan {
    plan_after(&History::default(), policy, items)
}

/// The plan of a run's second listing.
fn replan(policy: &Policy, before: &[Arc<Item>], now: &[Arc<Item>]) -> Plan {
    let mut history = History::default();
    history.learn(&plan(policy, before));
    plan_after(&history, policy, now)
}

fn actions(plan: &Plan) -> Vec<Action> {
    plan.entries.iter().map(|entry| entry.action).collect()
}

fn holders(plan: &Plan) -> Vec<Option<usize>> {
    plan.holds(|_| None).into_iter().map(|hold| Some(hold?.holders[0])).collect()
}

fn protecting(rule: &str) -> Policy {
    Policy { protect: vec![rule.parse().unwrap()], ..Policy::default() }
}

fn approving(items: &[Arc<Item>]) -> Policy {
    let approved = plan(&Policy::default(), items).entries.into_iter().map(|it| (it.item.key.clone(), it));
    Policy { approved: Some(approved.collect()), ..Policy::default() }
}

fn sweeping() -> Policy {
    let now = jiff::Timestamp::from_second(NOW.try_into().unwrap()).unwrap();
    Policy { age: Some(AgeLimit { older_than: Duration::from_secs(3600), now }), ..Policy::default() }
}

fn locked(liftable: bool) -> Option<Protection> {
    Some(Protection { reason: "termination protection is on".into(), liftable })
}

#[test]
fn protection_spreads_to_what_is_held_and_to_the_group() {
    let members = || vec![key("vm/1"), key("vm/2")];
    let group = item("group/1", |it| (it.takes_along, it.recreates) = (members(), members()));
    let in_subnet = |name| item(name, |it| it.blocks = vec![key("subnet/1")]);
    let items = [group, in_subnet("vm/1"), item("vm/2", |_| {}), item("subnet/1", |_| {}), in_subnet("vm/3")];
    let plan = plan(&protecting("vm/1"), &items);
    assert_eq!(actions(&plan), [Keep, Keep, Keep, Keep, Delete]);
    assert_eq!(plan.entries[3].why()[0], "is needed by vm/1, which is kept");
}

#[test]
fn keeping_a_member_keeps_all_that_would_take_it_along() {
    let items = |change: fn(&mut Item)| {
        [
            item("stack/1", |it| it.takes_along = vec![key("vm/1")]),
            item("vm/1", |it| it.takes_along = vec![key("disk/1")]),
            item("disk/1", change),
            item("controller/1", |it| it.recreates = vec![key("disk/1")]),
        ]
    };
    let by_rule = plan(&protecting("tag:backup"), &items(|it| it.tags = vec![tag("backup", "yes")]));
    let by_tag = plan(&Policy::default(), &items(|it| it.tags = vec![tag("Khost-Keep", "")]));
    assert_eq!([actions(&by_rule), actions(&by_tag)], [[Keep, Keep, Keep, Delete]; 2]);
    let shared = plan(&Policy::default(), &items(|it| it.claim = Claim::Shared));
    assert_eq!(holders(&shared), [Some(2), Some(2), None, None]);
}

#[test]
fn a_member_of_a_skipped_kind_keeps_its_group_even_if_it_cannot_be_listed() {
    let groups = [
        item("group/1", |it| it.takes_along = vec![key("vm/1")]),
        item("group/2", |it| it.takes_along = vec![key("vm/*")]),
        item("group/3", |_| {}),
    ];
    let policy = Policy { skip_kinds: ["vm".into()].into(), ..Policy::default() };
    assert_eq!(actions(&plan(&policy, &groups)), [Keep, Keep, Delete]);
}

#[test]
fn what_one_listing_kept_no_later_one_deletes_or_takes_along() {
    let before = ["disk/1", "disk/2"].map(|name| item(name, |it| it.claim = Claim::Shared));
    let now = [
        item("disk/1", |_| {}),
        item("vm/1", |it| it.takes_along = vec![key("disk/2")]),
        item("net/1", |it| it.blocked_by = vec![key("disk/2")]),
    ];
    let plan = replan(&Policy::default(), &before, &now);
    assert_eq!(actions(&plan), [Skip, Delete, Delete, Keep]);
    assert_eq!(holders(&plan), [None, Some(3), None, None]);
}

#[test]
fn a_saved_plan_never_grows() {
    let before = ["a/same", "a/lent", "a/remade", "a/wider", "a/locked"].map(|name| item(name, |it| it.created = OLD));
    let now = [
        before[0].clone(),
        item("a/lent", |it| it.claim = Claim::Shared),
        item("a/remade", |it| it.incarnation = Some("2".into())),
        item("a/wider", |it| it.selector.push(tag("id", "another"))),
        item("a/locked", |it| it.protection = locked(true)),
        item("a/new", |_| {}),
    ];
    assert_eq!(actions(&plan(&approving(&before), &now)), [Delete, Skip, Skip, Skip, Skip, Skip]);
}

#[test]
fn a_saved_plan_leaves_the_records_of_a_successor() {
    let (record, vm) = (item("record/api", |it| it.incarnation = Some("203.0.113.1".into())), |name, created| {
        item(name, |it| it.created = created)
    });
    let policy = approving(&[record.clone(), vm("vm/1", OLD)]);
    for (others, expected) in [
        (vec![], Delete),
        (vec![vm("vm/1", OLD), vm("vm/2", Some(NOW))], Delete),
        (vec![vm("vm/2", Some(NOW))], Skip),
        (vec![vm("vm/1", Some(NOW))], Skip),
    ] {
        assert_eq!(actions(&plan(&policy, &[vec![record.clone()], others].concat()))[0], expected);
    }
}

#[test]
fn a_member_that_is_not_ours_holds_its_group() {
    for claim in [Claim::Shared, Claim::Foreign, Claim::Doubtful] {
        let items = [
            item("group/1", |it| it.recreates = vec![key("vm/1")]),
            item("vm/1", |it| (it.claim, it.blocks) = (claim, vec![key("group/1")])),
        ];
        assert_eq!(holders(&plan(&Policy::default(), &items)), [Some(1), None]);
    }
}

#[test]
fn a_stranger_holds_the_whole_chain_until_it_is_named() {
    for (claim, which) in [(Claim::Foreign, "is not the cluster's"), (Claim::Doubtful, "is doubtful")] {
        let items = [
            item("nic/1", |it| (it.claim, it.blocks) = (claim, vec![key("subnet/1")])),
            item("subnet/1", |it| it.blocks = vec![key("net/1")]),
            item("net/1", |_| {}),
        ];
        let held = plan(&Policy::default(), &items);
        assert_eq!(holders(&held), [None, Some(0), Some(0)]);
        assert_eq!(held.holds(|_| None)[2].as_ref().unwrap().reason, format!("held by nic/1, which {which}"));
        let named = plan(&Policy { also: [key("nic/1")].into(), ..Policy::default() }, &items);
        assert_eq!((actions(&named), holders(&named)), (vec![Delete; 3], vec![None; 3]));
    }
}

#[test]
fn a_protected_control_plane_holds_everything_and_only_its_stack_can_be_unprotected() {
    let items = |on_stack, on_plane| {
        [
            item("stack/1", |it| (it.takes_along, it.protection) = (vec![key("plane/1")], on_stack)),
            item("plane/1", |it| (it.traits.control_plane, it.protection) = (true, on_plane)),
            item("disk/1", |_| {}),
        ]
    };
    let lifting = Policy { unprotect: ["stack".into(), "plane".into()].into(), ..Policy::default() };
    let held = plan(&Policy::default(), &items(locked(true), None));
    assert_eq!(holders(&held), [Some(0); 3]);
    assert!(held.holds(|_| None)[2].as_ref().unwrap().reason.ends_with("--unprotect stack"));
    assert_eq!(holders(&plan(&lifting, &items(locked(true), None))), [None; 3]);
    assert_eq!(holders(&plan(&lifting, &items(locked(false), None))), [Some(0); 3]);
    assert_eq!(holders(&plan(&lifting, &items(None, locked(true)))), [Some(1); 3]);
    assert_eq!(actions(&plan(&protecting("plane/1"), &items(None, None))), [Keep; 3]);
}

#[test]
fn a_run_for_leftovers_takes_nothing_else_and_nothing_that_the_rest_needs() {
    let leftover = |name| item(name, |it| it.traits.leftover = true);
    let items = [
        item("plane/1", |it| it.recreates = vec![key("balancer/1")]),
        item("vm/1", |it| it.blocks = vec![key("nic/1")]),
        leftover("nic/1"),
        leftover("balancer/1"),
    ];
    let plan = plan(&Policy { leftovers: true, ..Policy::default() }, &items);
    assert_eq!((actions(&plan), holders(&plan)), (vec![Keep, Keep, Keep, Delete], vec![None; 4]));
}

#[test]
fn what_khost_cannot_delete_stays_unless_it_is_taken_along() {
    let unsupported = |name| item(name, |it| it.claim = Claim::Unsupported);
    let items = [item("stack/1", |it| it.takes_along = vec![key("key/1")]), unsupported("key/1"), unsupported("db/1")];
    assert_eq!(actions(&plan(&Policy::default(), &items)), [Delete, Delete, Keep]);
    assert_eq!(actions(&plan(&protecting("key/1"), &items)), [Keep; 3]);
}

#[test]
fn no_write_may_name_what_stays_and_each_name_counts() {
    let writer =
        item("tags/t-1", |it| (it.author, it.subjects) = (add_on(), ["t-1", "v-1"].map(Subject::named).into()));
    assert_eq!((writer.weight(), writer.also_names()), (2, vec!["v-1"]));
    let plan = plan(&protecting("kind:volume"), &[item("volume/v-1", |_| {}), writer]);
    assert_eq!(holders(&plan), [None, Some(0)]);
    assert!(plan.notes[0].contains("add-on calls tags/t-1 owned"));
}

#[test]
fn a_plugin_cannot_make_another_s_resources_look_old() {
    let group = item("group/1", |it| (it.author, it.created, it.recreates) = (add_on(), OLD, vec![key("disk/*")]));
    for created in [Some(NOW), None] {
        assert!(plan(&sweeping(), &[group.clone(), item("disk/1", |it| it.created = created)]).spared.is_some());
    }
    let own = item("disk/1", |it| (it.author, it.created) = (add_on(), Some(NOW)));
    assert_eq!(plan(&sweeping(), &[group, own]).spared, None);
}

#[test]
fn a_sweep_judges_age_and_claims_at_every_listing() {
    let (net, old) = (item("net/1", |_| {}), item("vm/1", |it| it.created = OLD));
    let orphan = item("nic/1", |it| it.evidence = vec![tie(key("net/1"))]);
    for (newcomer, expected) in [
        (orphan, [Delete, Delete]),
        (item("net/2", |_| {}), [Delete, Skip]),
        (item("vm/2", |it| it.created = Some(NOW + 5)), [Skip, Skip]),
        (item("vm/2", |it| (it.created, it.tags) = (OLD, vec![tag("keep-until", "2999-01-01")])), [Skip, Skip]),
    ] {
        assert_eq!(actions(&replan(&sweeping(), &[net.clone(), old.clone()], &[net.clone(), newcomer])), expected);
    }
}

#[test]
fn only_a_rule_of_the_command_line_must_match() {
    let disk = item("disk/1", |_| {});
    let typo = protecting("tag:bakcup");
    assert!(typo.check_matches([&*disk].into_iter()).is_err());
    assert!(Policy { standing: typo.protect, ..Policy::default() }.check_matches([&*disk].into_iter()).is_ok());
}

fn with_data(name: &str, claim: Claim) -> Arc<Item> {
    item(name, |it| (it.claim, it.data) = (claim, Some(Data::default())))
}

#[test]
fn users_data_keeps_what_would_take_it_along_and_not_its_proof_or_its_maker() {
    let items = [
        with_data("disk/1", Claim::Owned),
        item("vm/1", |it| (it.takes_along, it.blocks) = (vec![key("disk/1")], vec![key("net/1")])),
        item("net/1", |_| {}),
        with_data("table/1", Claim::Unsupported),
        item("stack/1", |it| it.takes_along = vec![key("table/1")]),
        item("log/1", |it| (it.evidence, it.data) = (vec![tie(key("role/1"))], Some(Data::default()))),
        item("role/1", |_| {}),
        item("plane/1", |it| (it.recreates, it.blocks) = (vec![key("log/1")], vec![key("log/1")])),
    ];
    for plan in [plan(&Policy::default(), &items), replan(&Policy::default(), &items, &items)] {
        assert_eq!(actions(&plan), [Keep, Keep, Keep, Keep, Keep, Keep, Delete, Delete]);
        assert_eq!(plan.entries.iter().filter(|entry| entry.is_kept_data()).count(), 3);
        assert_eq!(holders(&plan), [None; 8]);
    }
    assert_eq!(actions(&plan(&Policy { data: DataRule::Delete, ..Policy::default() }, &items)), [Delete; 8]);
}

#[test]
fn what_one_listing_kept_as_data_is_named_as_data_to_the_end() {
    for now in [item("disk/1", |_| {}), item("disk/1", |it| it.claim = Claim::Doubtful)] {
        assert!(replan(&Policy::default(), &[with_data("disk/1", Claim::Owned)], &[now]).entries[0].is_kept_data());
    }
}

#[test]
fn data_that_would_stay_anyway_asks_for_no_choice() {
    let items =
        [with_data("disk/1", Claim::Owned), with_data("db/1", Claim::Unsupported), with_data("disk/2", Claim::Shared)];
    assert!(!plan(&protecting("disk/1"), &items).entries.iter().any(|entry| entry.is_kept_data()));
}

#[test]
fn keep_until_protects_in_a_run_until_it_has_passed() {
    for (until, expected) in [("2999-01-01", Keep), ("next week", Keep), ("2001-01-01", Delete)] {
        let plan = plan(&Policy::default(), &[item("disk/1", |it| it.tags = vec![tag("Keep-Until", until)])]);
        assert_eq!(actions(&plan), [expected]);
        assert_eq!(plan.entries[0].why()[0].contains(until), expected == Keep);
    }
}

#[test]
fn leftovers_are_refused_unless_the_cluster_is_gone_or_the_user_insists() {
    let refuses = |states: &[Option<State>], items: &[Arc<Item>], live| {
        let mut listing = Listing::default();
        for state in states {
            listing.add_outline(state.clone().map(|state| Outline { state, networks: [].into() }), items);
        }
        !Policy { leftovers: true, live, ..Policy::default() }
            .plan(listing, &History::default())
            .unwrap()
            .gaps
            .is_empty()
    };
    let (running, plane) =
        (Some(State::Running("vm/1".into())), [item("plane/1", |it| it.traits.control_plane = true)]);
    assert!(refuses(&[running.clone(), Some(State::Gone)], &[], false) && !refuses(&[running], &[], true));
    assert!(refuses(&[Some(State::Unknown)], &[], false) && !refuses(&[Some(State::Gone), None], &[], false));
    assert!(refuses(&[None], &plane, false) && !refuses(&[None], &[], false));
}

#[test]
fn every_holder_is_named() {
    let stranger = |name, held| item(name, |it| (it.claim, it.blocks) = (Claim::Foreign, vec![key(held)]));
    let subnet = item("subnet/1", |it| it.blocks = vec![key("net/1")]);
    let items = [
        stranger("nic/1", "subnet/1"),
        stranger("nic/2", "subnet/1"),
        stranger("vpn/1", "net/1"),
        subnet,
        item("net/1", |_| {}),
    ];
    let hold = plan(&Policy::default(), &items).holds(|_| None).remove(4).unwrap();
    assert_eq!(hold.holders, [2, 0, 1]);
    assert!(["vpn/1", "nic/1", "nic/2"].iter().all(|holder| hold.reason.contains(holder)));
}

#[test]
fn only_a_sweep_that_asks_for_an_age_needs_one() {
    let (mut policy, undated) = (sweeping(), [item("net/1", |_| {})]);
    assert_eq!(plan(&policy, &undated).spared, Some(Spared::UnknownAge));
    policy.age = policy.age.map(|limit| AgeLimit { older_than: Duration::ZERO, ..limit });
    assert_eq!(plan(&policy, &undated).spared, None);
}

#[test]
fn what_a_built_in_plugin_knows_for_keeping_counts_whatever_a_file_says_of_its_kind() {
    let overruled = |policy: &Policy, said: Option<Claim>, change: fn(&mut Item)| {
        let of_file = said.map(|claim| item("plane/1", |it| (it.author, it.claim) = (add_on(), claim)));
        let mut listing = Listing { items: Vec::from_iter(of_file), ..Listing::default() };
        listing.items.extend([item("vm/1", |it| it.created = OLD), with_data("table/1", Claim::Unsupported)]);
        listing.overrule(vec![item("plane/1", |it| {
            it.traits.control_plane = true;
            change(it);
        })]);
        policy.plan(listing, &History::default()).unwrap()
    };
    let run = Policy::default();
    for said in [None, Some(Claim::Owned), Some(Claim::Doubtful), Some(Claim::Shared), Some(Claim::Unsupported)] {
        assert!(holders(&overruled(&run, said, |it| it.protection = locked(false)))[2].is_some(), "{said:?}");
        assert_eq!(actions(&overruled(&run, said, |it| it.tags = vec![tag("khost-keep", "")])), [Keep; 3]);
        assert!(overruled(&sweeping(), said, |it| it.tags = vec![tag("keep-until", "2999-01-01")]).spared.is_some());
        assert!(overruled(&sweeping(), said, |it| it.created = Some(NOW)).spared.is_some());
        assert_eq!(actions(&overruled(&run, said, |it| it.takes_along = vec![key("table/1")]))[..2], [Keep; 2]);
        assert_eq!(actions(&overruled(&run, said, |_| {}))[2], Delete);
    }
}

fn choosing(state: Option<Wanted>, tags: &[&str]) -> Policy {
    let tags = tags.iter().map(|tag| tag.parse().unwrap()).collect();
    Policy { selection: Selection { state, tags, is_settled: false }, ..sweeping() }
}

fn plan_in(state: State, history: &History, policy: &Policy, items: &[Arc<Item>]) -> Plan {
    let outline = Some(Outline { state, networks: [].into() });
    policy.plan(Listing { items: items.to_vec(), outline, ..Listing::default() }, history).unwrap()
}

#[test]
fn a_state_chooses_at_first_and_only_a_return_to_life_stops_a_teardown() {
    let (items, running) = ([item("disk/1", |it| it.created = OLD)], State::Running("plane/1".into()));
    // What is wanted, what is found, and whether the cluster goes at the first listing and at a later one.
    for (wanted, state, at_first, later) in [
        (Wanted::Gone, State::Gone, true, true),
        (Wanted::Gone, State::Unknown, false, false),
        (Wanted::Gone, running.clone(), false, false),
        (Wanted::Running, running, true, true),
        (Wanted::Running, State::Unknown, false, true),
        (Wanted::Running, State::Gone, false, true),
    ] {
        let (policy, mut history) = (choosing(Some(wanted), &[]), History::default());
        assert_eq!(
            plan_in(state.clone(), &history, &policy, &items).spared.is_none(),
            at_first,
            "{wanted:?} {state:?}"
        );
        history.learn(&plan(&sweeping(), &items));
        let expected = if later { Delete } else { Skip };
        assert_eq!(actions(&plan_in(state.clone(), &history, &policy, &items)), [expected], "{wanted:?} {state:?}");
    }
}

#[test]
fn controllers_work_that_is_global_or_in_use_is_no_proof_of_a_gone_cluster() {
    let leftover =
        |name, global| item(name, |it| (it.created, it.traits.leftover, it.traits.global) = (OLD, true, global));
    let user = |used, claim| item("vm/1", |it| (it.claim, it.blocks) = (claim, vec![key(used)]));
    let (disk, subnet) = (leftover("disk/1", false), item("subnet/1", |it| it.created = OLD));
    for (items, goes) in [
        (vec![leftover("record/1", true)], false),
        (vec![leftover("record/1", true), disk.clone()], true),
        (vec![item("role/1", |it| (it.created, it.traits.global) = (OLD, true))], true),
        (vec![disk.clone(), user("disk/1", Claim::Foreign)], false),
        (vec![disk, subnet, user("subnet/1", Claim::Foreign)], true),
    ] {
        let plan = plan_in(State::Gone, &History::default(), &choosing(Some(Wanted::Gone), &[]), &items);
        assert_eq!(plan.spared.is_none(), goes, "{:?}", plan.spared);
    }
}

#[test]
fn a_tag_counts_on_the_control_plane_or_else_on_anything_owned() {
    let tagged =
        |name, claim| item(name, |it| (it.created, it.claim, it.tags) = (OLD, claim, vec![tag("env", "test")]));
    let plane =
        item("plane/1", |it| (it.created, it.traits.control_plane, it.tags) = (OLD, true, vec![tag("env", "prod")]));
    let (disk, bare) = (tagged("disk/1", Claim::Owned), item("disk/2", |it| it.created = OLD));
    for (wanted, items, goes) in [
        ("env=test", vec![disk.clone(), bare.clone()], true),
        ("env=TEST", vec![disk.clone()], false),
        ("env=test", vec![disk.clone(), plane.clone()], false),
        ("env", vec![disk, plane], true),
        ("env", vec![tagged("vpc/1", Claim::Shared), bare], false),
    ] {
        assert_eq!(plan(&choosing(None, &[wanted]), &items).spared.is_none(), goes, "{wanted}");
    }
}
