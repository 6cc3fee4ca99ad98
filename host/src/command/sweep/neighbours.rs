//! Clusters of one account that all go, where one holds a part of another, as its nodes may a subnet.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use tokio::sync::oneshot;

use crate::fleet::Found;
use crate::item::Key;
use crate::session::Cluster;
use crate::teardown::ledger::{Ledger, Record, Status};

/// A resource with its region, which is empty for a global one.
pub type Spot = (String, Key);

fn spot(cluster: &Cluster, record: &Record) -> Spot {
    let item = &record.entry.item;
    (if item.traits.global { String::new() } else { cluster.session.place().region.clone() }, item.key.clone())
}

fn spots(cluster: &Cluster, ledger: &Ledger, counts: impl Fn(&Record) -> bool) -> Vec<Spot> {
    ledger.records.values().filter(|record| counts(record)).map(|record| spot(cluster, record)).collect()
}

/// What holds a part of the cluster, and is not the cluster's.
fn holders(cluster: &Cluster, ledger: &Ledger) -> HashSet<Spot> {
    let keys = ledger.records.values().flat_map(|record| &record.holders);
    let strangers = keys.filter_map(|key| ledger.records.get(key)).filter(|it| !it.entry.item.speaks_for_cluster());
    strangers.map(|record| spot(cluster, record)).collect()
}

/// For a preview: plans each cluster again as if its neighbours had gone as far as they can.
pub async fn foresee(mut doomed: Vec<&mut Found<'_>>) -> Result<()> {
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        let mut going = HashMap::new();
        for Found { cluster, ledger, .. } in doomed.iter().map(|found| &**found) {
            going.extend(spots(cluster, ledger, Record::is_open).into_iter().map(|it| (it, cluster.name.clone())));
        }
        for found in &mut doomed {
            let freeing = holders(&found.cluster, &found.ledger).into_iter();
            let freeing = freeing.filter_map(|spot| Some((going.get(&spot)?.clone(), spot.1)));
            let known = found.policy.going_elsewhere.len();
            found.policy.going_elsewhere.extend(freeing.map(|(cluster, key)| (key, cluster)));
            if found.policy.going_elsewhere.len() > known {
                found.plan_again().await?;
                is_settled = false;
            }
        }
    }
    Ok(())
}

/// Lets a teardown that is held wait for the neighbour that will free it, and for no other.
pub struct Neighbours {
    planned: HashSet<Spot>,
    board: RefCell<Board>,
}

#[derive(Default)]
struct Board {
    /// Teardowns that have not ended, and are not waiting.
    working: usize,
    gone: HashSet<Spot>,
    waiting: Vec<(HashSet<Spot>, oneshot::Sender<()>)>,
}

impl Neighbours {
    pub fn new<'f, 'a: 'f>(doomed: impl Iterator<Item = &'f Found<'a>>) -> Self {
        let (mut planned, mut board) = (HashSet::new(), Board::default());
        for Found { cluster, ledger, .. } in doomed {
            planned.extend(spots(cluster, ledger, Record::remains));
            board.working += 1;
        }
        Self { planned, board: RefCell::new(board) }
    }

    /// To be called at the end of each teardown. Returns true once a holder has gone, so that another one is worth a
    /// try. `awaited` has the holders that have had theirs.
    pub async fn free(&self, cluster: &Cluster<'_>, ledger: &Ledger, awaited: &mut HashSet<Spot>) -> bool {
        let mut wanted = holders(cluster, ledger);
        let can_go_on = ledger.problems.is_empty() && ledger.interruption.is_none();
        wanted.retain(|spot| can_go_on && self.planned.contains(spot) && !awaited.contains(spot));
        let (wake, woken) = oneshot::channel();
        let gone = spots(cluster, ledger, |record| record.status == Status::Gone);
        self.board.borrow_mut().end(gone, (!wanted.is_empty()).then(|| (wanted.clone(), wake)));
        let is_freed = !wanted.is_empty() && woken.await.is_ok();
        awaited.extend(wanted.into_iter().filter(|spot| self.board.borrow().gone.contains(spot)));
        is_freed
    }
}

impl Board {
    fn end(&mut self, gone: Vec<Spot>, waiter: Option<(HashSet<Spot>, oneshot::Sender<()>)>) {
        self.gone.extend(gone);
        self.waiting.extend(waiter);
        self.working -= 1;
        for (_, wake) in self.waiting.extract_if(.., |(wanted, _)| !wanted.is_disjoint(&self.gone)) {
            self.working += usize::from(wake.send(()).is_ok());
        }
        // Nobody is left who could free them.
        if self.working == 0 {
            self.waiting.clear();
        }
    }
}
