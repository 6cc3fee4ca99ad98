//! One name in the regions of one account, where the clusters share their IAM and DNS.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use jiff::Timestamp;

use crate::fleet::Found;
use crate::item::Key;
use crate::plan::age::Spared;
use crate::report::sweep::Row;
use crate::session::Cluster;
use crate::teardown::ledger::{Ledger, Record};

pub struct Namesakes<'a> {
    /// Never empty.
    pub found: Vec<Found<'a>>,
    /// Why they all stay, once that is decided.
    pub spared: Option<Spared>,
}

impl<'a> Namesakes<'a> {
    pub fn group(found: Vec<Found<'a>>) -> Vec<Self> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        found.into_iter().for_each(|it| groups.entry(it.name_in_account()).or_default().push(it));
        groups.into_values().map(|found| Self { found, spared: None }).collect()
    }

    /// A global resource that stays for one of them stays for all.
    pub async fn keep_global_resources(&mut self) -> Result<()> {
        if self.found.len() == 1 {
            return Ok(());
        }
        let mut staying = HashMap::new();
        for Found { cluster, ledger, .. } in &self.found {
            let is_in_use = ledger.records.values().any(|it| !it.is_open() && it.entry.item.traits.control_plane);
            staying.extend(global(cluster, ledger, |record| is_in_use || !record.is_open()));
        }
        for here in &mut self.found {
            // What stays here by itself keeps its own reason, and fails the sweep if it is held.
            let mut kept_elsewhere = staying.clone();
            kept_elsewhere.retain(|key, _| here.ledger.records.get(key).is_some_and(Record::is_open));
            if !kept_elsewhere.is_empty() {
                here.policy.kept_elsewhere = kept_elsewhere;
                here.plan_again().await?;
            }
        }
        Ok(())
    }

    /// A reason to spare the name in one region spares it in all.
    pub fn decide(&mut self) {
        self.spared = self.found.iter().filter_map(reason_to_spare).min();
    }

    pub fn spared_rows(&self, now: Timestamp, yes: bool) -> Vec<Row> {
        let Some(why) = &self.spared else { return Vec::new() };
        let source = self.found.iter().find(|it| reason_to_spare(it).as_ref() == Some(why));
        let region = source.and_then(|it| it.cluster.session.setting("region")).unwrap_or_default();
        let row = |found: &Found| {
            let mut summary = found.summary(now);
            let why = match (reason_to_spare(found), why) {
                // What could not be listed of it does not matter to a sweep that is not after it.
                (Some(own @ Spared::Unchosen(_)), _) => {
                    summary.problems.clear();
                    own
                }
                (_, Spared::Unchosen(why)) => {
                    Spared::Unchosen(format!("it has a namesake in {region}, and there {why}"))
                }
                _ => why.clone(),
            };
            Row::spared(summary, &why, &found.ledger, yes)
        };
        self.found.iter().filter(|it| !it.is_empty()).map(row).collect()
    }
}

fn reason_to_spare(found: &Found) -> Option<Spared> {
    match &found.plan.spared {
        Some(Spared::Unchosen(_)) => found.plan.spared.clone(),
        _ if !found.ledger.problems.is_empty() => Some(Spared::Unlisted),
        reason => reason.clone(),
    }
}

/// The global resources that `stay`, each with the reason that another region gives for it.
pub fn global(cluster: &Cluster, ledger: &Ledger, stays: impl Fn(&Record) -> bool) -> Vec<(Key, String)> {
    let reason = format!("it is global, and stays for {}", cluster.session.place().region);
    let kept = ledger.records.iter().filter(|(_, record)| record.entry.item.traits.global && stays(record));
    kept.map(|(key, _)| (key.clone(), reason.clone())).collect()
}
