//! Single situations that need a clock.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use khost_engine::item::sample::{item, key, tag, tie};
use khost_engine::item::{Claim, Data, Evidence, Fault, Item, Progress, Watch};
use khost_engine::listing::Listing;
use khost_engine::plan::DataRule::{Delete, Keep, Undecided};
use khost_engine::plan::{History, Policy};
use khost_engine::stop::Stop;
use khost_engine::teardown::journal::Journal;
use khost_engine::teardown::ledger::Ledger;
use khost_engine::teardown::{Answers, Cadence, Cloud};
use tokio::time::{Instant, sleep};

use crate::run;
use crate::world::LATENCY;

/// A cloud whose answers depend on the seconds that have passed.
struct Scene<L, A> {
    start: Instant,
    listing_takes: Duration,
    list: L,
    /// Gets the item's id, and whether the call is a write.
    answer: A,
}

impl<L: Fn(u64) -> Vec<Arc<Item>>, A: Fn(&str, bool, u64) -> Progress> Scene<L, A> {
    fn new(list: L, answer: A) -> Self {
        Self { start: Instant::now(), listing_takes: LATENCY, list, answer }
    }

    async fn run(&self) -> Ledger {
        run(self, &Policy::default(), None, &Stop::default()).await
    }

    async fn answers(&self, items: Vec<Arc<Item>>, write: bool) -> Answers {
        sleep(LATENCY).await;
        Ok(items.iter().map(|item| (self.answer)(&item.key.id, write, self.start.elapsed().as_secs())).collect())
    }
}

impl<L: Fn(u64) -> Vec<Arc<Item>>, A: Fn(&str, bool, u64) -> Progress> Cloud for Scene<L, A> {
    fn max_batch(&self, _: &str) -> usize {
        1
    }

    fn cadence(&self, _: &str) -> Cadence {
        Cadence { share: 0.5, shortest: LATENCY, longest: Duration::from_secs(1), always_pending: false }
    }

    fn is_live(&self) -> bool {
        true
    }

    async fn list(&self, _: Vec<Arc<Item>>) -> Listing {
        sleep(self.listing_takes).await;
        Listing { items: (self.list)(self.start.elapsed().as_secs()), ..Listing::default() }
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Answers {
        self.answers(items, true).await
    }

    async fn poll(&self, watches: Vec<Watch>) -> Answers {
        self.answers(watches.into_iter().map(|watch| watch.item).collect(), false).await
    }
}

/// One item that refuses deletion until then, and how often it was asked.
async fn refusing(until: u64, it: Arc<Item>) -> (Ledger, u32) {
    let (gone, tries) = (Cell::new(false), Cell::new(0));
    let answer = |_: &str, write: bool, seconds: u64| {
        tries.set(tries.get() + u32::from(write));
        gone.set(gone.get() || write && seconds >= until);
        match (gone.get(), write) {
            (true, _) => Progress::Gone,
            (false, true) => Progress::Blocked("busy".into()),
            (false, false) => Progress::Present(Vec::new()),
        }
    };
    let scene = Scene::new(|_| Vec::from_iter((!gone.get()).then(|| it.clone())), answer);
    (scene.run().await, tries.get())
}

#[tokio::test(start_paused = true)]
async fn an_orphan_that_holds_a_pending_item_is_found() {
    let freed = Cell::new(false);
    let list = |seconds| match seconds {
        _ if freed.get() => vec![],
        0..5 => vec![item("group/group", |_| {})],
        _ => vec![item("group/group", |_| {}), item("nic/orphan", |_| {})],
    };
    let answer = |id: &str, write, _| {
        freed.set(freed.get() || id == "orphan" && write);
        if freed.get() { Progress::Gone } else { Progress::Pending(String::new()) }
    };
    let ledger = Scene::new(list, answer).run().await;
    assert!(ledger.is_done() && ledger.deleted() == 2 && ledger.elapsed.unwrap().as_secs() < 60);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_with_no_known_holder_is_waited_out_ever_less_often_until_the_timeout() {
    let (ledger, tries) = refusing(600, item("net/1", |_| {})).await;
    assert!(ledger.is_done() && ledger.elapsed.unwrap().as_secs() < 640 && tries < 60, "{tries}");
    let (ledger, _) = refusing(u64::MAX, item("net/1", |_| {})).await;
    assert_eq!(ledger.interruption.as_deref(), Some("out of time"));
    assert_eq!(ledger.remaining(), ["net/1: still in use: busy"]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_ends_at_once_when_the_other_end_of_its_cycle_has_failed() {
    let group = |id, other| item(id, |it| it.blocks = vec![key(other)]);
    let answer = |id: &str, write, _| match (id, write) {
        (_, false) => Progress::Present(Vec::new()),
        ("1", _) => Progress::Failed(Fault::Denied("no".into())),
        _ => Progress::Blocked("in use".into()),
    };
    let ledger = Scene::new(|_| vec![group("group/1", "group/2"), group("group/2", "group/1")], answer).run().await;
    assert_eq!(ledger.remaining()[1], "group/2: held by group/1, which could not be deleted");
    assert!(ledger.elapsed.unwrap().as_secs() < 10);
}

#[tokio::test(start_paused = true)]
async fn what_becomes_the_cluster_s_during_a_run_stays_and_fails_it() {
    let deleted = Cell::new(false);
    let list = |_| match deleted.get() {
        false => vec![item("disk/1", |it| it.claim = Claim::Doubtful), item("vm/2", |_| {})],
        true => vec![item("disk/1", |_| {})],
    };
    let answer = |id: &str, _, _| {
        assert_eq!(id, "2");
        deleted.set(true);
        Progress::Gone
    };
    assert!(Scene::new(list, answer).run().await.remaining()[0].starts_with("disk/1: became the cluster's"));
}

#[tokio::test(start_paused = true)]
async fn data_whose_proof_went_with_the_cluster_is_deleted_by_the_next_run_that_is_told_to() {
    let (folder, gone) = (tempfile::tempdir().unwrap(), [Cell::new(false), Cell::new(false)]);
    let journal = || Journal::new(folder.path(), &["c"], vec!["plane".into(), "log".into()]);
    let log = item("log/1", |it| (it.evidence, it.data) = (vec![tie(key("plane/0"))], Some(Data::default())));
    let list = |_| if gone[0].get() { vec![] } else { vec![log.clone(), item("plane/0", |_| {})] };
    let answer = |id: &str, write: bool, _| {
        let gone = &gone[id.parse::<usize>().unwrap()];
        gone.set(gone.get() || write);
        if gone.get() { Progress::Gone } else { Progress::Present(Vec::new()) }
    };
    let scene = Scene::new(list, answer);
    for (data, done, is_gone) in [(Undecided, false, false), (Keep, true, false), (Delete, true, true)] {
        let ledger = run(&scene, &Policy { data, ..Policy::default() }, Some(&journal()), &Stop::default()).await;
        assert_eq!((ledger.is_done(), gone[0].get(), gone[1].get()), (done, true, is_gone));
        assert_eq!(ledger.kept_data().count(), usize::from(!is_gone));
    }
}

#[tokio::test(start_paused = true)]
async fn a_record_that_was_pointed_elsewhere_stays_with_its_txt_and_fails_no_saved_plan() {
    let record = |claim, target: &str| item("record/a", |it| (it.claim, it.incarnation) = (claim, Some(target.into())));
    let txt = item("record/txt", |it| it.evidence = vec![tie(key("record/a"))]);
    let saved = Listing { items: vec![record(Claim::Owned, "ours"), txt], ..Listing::default() };
    let entries = Policy::default().plan(saved, &History::default()).unwrap().entries;
    let approved = entries.into_iter().map(|entry| (entry.item.key.clone(), entry)).collect();
    let policy = Policy { approved: Some(approved), ..Policy::default() };
    let answer = |_: &str, write: bool, _| {
        assert!(!write);
        Progress::Present(Vec::new())
    };
    let ledger =
        run(&Scene::new(|_| vec![record(Claim::Doubtful, "theirs")], answer), &policy, None, &Stop::default()).await;
    assert!(ledger.is_done() && ledger.kept(Claim::Doubtful).count() == 2);
}

#[tokio::test(start_paused = true)]
async fn one_stale_answer_is_no_proof_for_what_was_never_deleted() {
    let tagged = item("disk/1", |it| it.evidence = vec![Evidence::Tag(tag("cluster", "owned"))]);
    let saved = Listing { items: vec![tagged], ..Listing::default() };
    let entries = Policy::default().plan(saved, &History::default()).unwrap().entries;
    let approved = entries.into_iter().map(|entry| (entry.item.key.clone(), entry)).collect();
    let policy = Policy { approved: Some(approved), ..Policy::default() };
    for (stale_answers, done) in [(1, false), (u32::MAX, true)] {
        let asked = Cell::new(0);
        let answer = |_: &str, _, _| {
            asked.set(asked.get() + 1);
            if asked.get() <= stale_answers { Progress::Gone } else { Progress::Present(Vec::new()) }
        };
        let ledger = run(&Scene::new(|_| Vec::new(), answer), &policy, None, &Stop::default()).await;
        assert_eq!((ledger.is_done(), ledger.deleted(), ledger.already_gone()), (done, 0, usize::from(done)));
    }
}

#[tokio::test(start_paused = true)]
async fn what_every_listing_shows_is_never_called_gone() {
    let ledger = Scene::new(|_| vec![item("disk/1", |_| {})], |_: &str, _, _| Progress::Gone).run().await;
    assert_eq!(ledger.remaining(), ["disk/1: was reported gone, and then found again"]);
}

#[tokio::test(start_paused = true)]
async fn a_look_that_is_denied_is_made_up_for_by_a_listing_however_slow() {
    let deleted = Cell::new(0);
    let list =
        |_| [item("vm/1", |it| it.blocks = vec![key("disk/2")]), item("disk/2", |_| {})][deleted.get()..].to_vec();
    let answer = |id: &str, write, seconds| match (id, write) {
        ("2", false) if deleted.get() < 2 => Progress::Failed(Fault::Denied("no".into())),
        ("1", _) if seconds < 20 => Progress::Pending(String::new()),
        _ => {
            deleted.set(deleted.get().max(id.parse().unwrap()));
            Progress::Gone
        }
    };
    let scene = Scene { listing_takes: Duration::from_secs(10), ..Scene::new(list, answer) };
    assert!(scene.run().await.is_done());
}
