//! From a ledger to what a report says.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use khost_engine::listing::State;

use super::Report;
use super::view::{Row, Section, View, Wait};
use crate::item::{Claim, EVERY, Item, Key};
use crate::plan::Action;
use crate::plan::graph::{Graph, Link};
use crate::teardown::ledger::{Record, Status};
use crate::text::{clean, count, join};

/// How many resources one sentence names. Each also has a row of its own.
const MOST_NAMED: usize = 5;

/// "a, b and 3 more".
fn some_of(keys: impl IntoIterator<Item = impl ToString>) -> String {
    let keys: Vec<_> = keys.into_iter().collect();
    let named: Vec<_> = keys.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    let more = (keys.len() > MOST_NAMED).then(|| format!(" and {} more", keys.len() - MOST_NAMED));
    named.join(", ") + &more.unwrap_or_default()
}

/// Positions by kind. What has the control plane comes first, then what takes most along, then what goes last.
fn order(records: &[&Record], members: &[Vec<usize>], depths: &[usize]) -> Vec<usize> {
    let item = |at: usize| &records[at].entry.item;
    let size =
        |at: usize| (members[at].iter().chain([&at]).any(|&it| item(it).traits.control_plane), members[at].len());
    let mut largest = HashMap::new();
    for (at, &depth) in depths.iter().enumerate() {
        let known = largest.entry(&item(at).key.kind).or_insert((size(at), depth));
        *known = (size(at), depth).max(*known);
    }
    let mut order: Vec<_> = (0..records.len()).collect();
    order.sort_by_cached_key(|&at| {
        let Item { key, name, data, .. } = &**item(at);
        let served = data.as_ref().and_then(|data| data.served.as_ref());
        (served.is_none(), served, Reverse(largest[&key.kind]), &key.kind, Reverse(size(at)), name)
    });
    order
}

fn line_style(link: Link) -> &'static str {
    match link {
        Link::Blocks => "solid",
        Link::Recreates => "dashed",
        Link::TakesAlong => "bold",
        Link::Evidence => "dotted",
    }
}

/// "Label: list." for each list that has anything.
fn labelled<const N: usize>(lists: [(&str, String); N]) -> Vec<String> {
    lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(label, list)| format!("{label}: {list}.")).collect()
}

impl<'a> Report<'a> {
    pub fn view(self) -> Result<View> {
        Ok(View {
            cluster: self.origin.cluster.clone(),
            heading: self.context.heading(self.origin),
            about: self.about(),
            rows: self.rows()?,
            problems: self.ledger.problems.clone(),
            warnings: self.warnings(),
            obstacles: self.obstacles(),
            caveats: self.caveats(),
            unknowns: self.unknowns(),
            advice: self.context.advice.clone(),
            summary: self.summary(),
            elapsed: self.ledger.elapsed,
        })
    }

    fn about(self) -> Vec<String> {
        let ledger = self.ledger;
        let state = match &ledger.outline.state {
            State::Running(sign) if !sign.is_empty() => format!("running ({sign})"),
            state => state.word().into(),
        };
        let facts = [
            ("State", state),
            ("Networks", join(&ledger.outline.networks, ", ")),
            ("Owner", ledger.owner.clone().unwrap_or_default()),
            ("Installed by", join(&ledger.installers, ", ")),
        ];
        let known = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
        known.map(|(label, fact)| format!("{label}: {fact}")).chain(self.context.sources()).collect()
    }

    fn rows(self) -> Result<Vec<Row>> {
        let records: Vec<_> = self.ledger.records.values().collect();
        let items: Vec<Arc<Item>> = records.iter().map(|record| record.first_seen.clone()).collect();
        let graph = Graph::new(&items)?;
        let depths = graph.depths();
        let members = Vec::from_iter((0..records.len()).map(|at| graph.all_members(at)));
        let order = order(&records, &members, &depths);
        let mut place_of = vec![0; records.len()];
        order.iter().enumerate().for_each(|(place, &at)| place_of[at] = place);
        let critical: BTreeSet<_> = self.ledger.critical_path().into_iter().map(|it| &it.entry.item.key).collect();
        let now = Timestamp::now().as_second().unsigned_abs();

        let row = |at: usize| {
            let (record, item) = (records[at], &records[at].entry.item);
            let is_critical = critical.contains(&item.key);
            let waits = graph.earlier[at].iter().map(|edge| Wait {
                on: place_of[edge.other],
                line: line_style(edge.link),
                cyclic: edge.cyclic,
                critical: is_critical && record.after.as_ref() == Some(&items[edge.other].key),
            });
            let evidence = item.evidence.iter().map(ToString::to_string);
            // A taker has more members than any of them, unless they take each other along.
            let is_whole = |&taker: &usize| {
                members[taker].len() > members[at].len() && self.section(records[taker]) == self.section(record)
            };
            let whole = graph.takers[at].iter().copied().filter(is_whole).min_by_key(|&taker| members[taker].len());
            Row {
                part_of: whole.map(|taker| place_of[taker]),
                kind: item.key.kind.clone(),
                id: item.key.id.clone(),
                name: item.name.clone(),
                section: self.section(record),
                status: if record.was_already_gone() { "gone" } else { self.status(record) },
                age_seconds: item.created.map(|created| now.saturating_sub(created)),
                data: item.data.clone(),
                why: record.entry.reason.iter().cloned().chain(evidence).map(|why| clean(&why)).collect(),
                takes_along: Self::taken_along(record, graph.members[at].iter().map(|&member| &items[member].key)),
                effects: self.effects(record, &graph),
                depth: depths[at],
                waits: waits.collect(),
                started: record.started,
                ended: record.ended,
                critical: is_critical,
            }
        };
        Ok(order.into_iter().map(row).collect())
    }

    fn section(self, record: &Record) -> Section {
        let item = &record.entry.item;
        match (record.entry.action, item.claim) {
            (Action::Keep, _) if record.entry.is_kept_data() => Section::KeptData,
            (Action::Keep, Claim::Doubtful) => Section::Doubtful,
            (Action::Keep, Claim::Unsupported) => Section::Unsupported,
            _ if self.ledger.is_stuck(record) => Section::Held,
            (Action::Keep | Action::Skip, _) => Section::Keep,
            _ if record.was_already_gone() => Section::AlreadyGone,
            _ if item.data.is_some() => Section::Data,
            _ => Section::Delete,
        }
    }

    fn taken_along<'k>(record: &Record, members: impl Iterator<Item = &'k Key>) -> Option<String> {
        let members = some_of(members);
        (record.entry.action == Action::Delete && !members.is_empty()).then(|| format!("takes along {members}"))
    }

    /// What a deletion does that no row of its own shows, so it is told in full.
    fn effects(self, record: &Record, graph: &Graph) -> Vec<String> {
        if record.entry.action != Action::Delete {
            return Vec::new();
        }
        let item = &record.entry.item;
        let unlisted = item.takes_along.iter().filter(|key| key.id != EVERY && graph.position(key).is_none());
        let unlisted = unlisted.map(|key| format!("takes along {key}"));
        let named = item.also_names().into_iter().map(|name| format!("its writes also name {name}"));
        let lifted = item.protection.iter().filter(|_| self.ledger.lifts(record));
        unlisted.chain(named).chain(lifted.map(|it| format!("its protection is lifted: {}", it.reason))).collect()
    }

    fn obstacles(self) -> Vec<String> {
        let relevant = |record: &&Record| self.ledger.is_stuck(record);
        let sentence = |record: &Record| {
            let joint = if matches!(record.status, Status::Held(_)) { " is" } else { ":" };
            Some(format!("{}{joint} {}", record.entry.item.key, record.obstacle()?))
        };
        let mut sentences: Vec<_> = self.ledger.records.values().filter(relevant).filter_map(sentence).collect();
        let can_be_named = |claim| self.ledger.kept(claim).next().is_some();
        if !sentences.is_empty() && (can_be_named(Claim::Foreign) || can_be_named(Claim::Doubtful)) {
            sentences.push("Remove what is not the cluster's, or name it with --also KIND/ID.".into());
        }
        sentences
    }

    fn caveats(self) -> Vec<String> {
        let ledger = self.ledger;
        let going = || ledger.deletions().filter(|record| !record.was_already_gone());
        let keys = |test: &dyn Fn(&Record) -> bool| {
            some_of(going().filter(|record| test(record)).map(|record| &record.entry.item.key))
        };
        let also_named = (ledger.also_named() > 0).then(|| count(ledger.also_named(), "resource"));
        let claims = |records: Vec<&Record>| {
            some_of(BTreeSet::from_iter(records.iter().filter_map(|it| it.entry.item.data.as_ref()?.served.as_ref())))
        };
        let held = Vec::from_iter(ledger.records.values().filter(|it| matches!(it.status, Status::Held(_))));
        let holders = some_of(BTreeSet::from_iter(held.iter().flat_map(|record| &record.holders)));
        let by = if holders.is_empty() { holders } else { format!(", by {holders}") };
        let held = (!held.is_empty()).then(|| count(held.len(), "resource") + &by);
        let lists = [
            ("Data that goes is from", claims(going().filter(|record| !ledger.is_stuck(record)).collect())),
            ("Data that stays is from", claims(ledger.kept_data().collect())),
            ("Held", held.unwrap_or_default()),
            ("Known by name, with no tag", keys(&|record| record.entry.item.goes_by_name())),
            ("Protection lifted by --unprotect", keys(&|record| self.ledger.lifts(record))),
            ("Also named by these deletions' writes", also_named.unwrap_or_default()),
        ];
        let mut caveats = [labelled(lists), self.unknowns(), self.context.still_held.clone()].concat();
        if !self.is_preview() && ledger.is_clear() {
            let plugins = join(self.origin.plugins.iter().map(|it| &it.name), ", ");
            let by_id = if ledger.gone() > 0 { "each deleted resource by its id, and " } else { "" };
            let kinds = if ledger.unchecked.is_empty() { "every kind" } else { "every other kind" };
            caveats.push(format!("Checked: {by_id}a listing of {kinds} known to {plugins}."));
        }
        caveats
    }

    fn unknowns(self) -> Vec<String> {
        let kept = |claim| some_of(self.unplaced(claim).map(|record| &record.entry.item.key));
        labelled([
            ("Doubtful, and staying", kept(Claim::Doubtful)),
            ("Staying, since khost cannot delete them", kept(Claim::Unsupported)),
            ("Not checked", join(&self.ledger.unchecked, ", ")),
        ])
    }

    /// What stays with this claim, and not as users' data.
    fn unplaced(self, claim: Claim) -> impl Iterator<Item = &'a Record> {
        self.ledger.kept(claim).filter(|record| !record.entry.is_kept_data())
    }

    /// What a run that has nothing more to delete knows of what is left.
    fn verdict(self, kept: usize) -> String {
        let scope = if self.ledger.unchecked.is_empty() { "" } else { " of the kinds that were checked" };
        let unplaced = self.unplaced(Claim::Doubtful).chain(self.unplaced(Claim::Unsupported)).count();
        if self.ledger.awaits_choice() {
            "Users' data is left: choose with --delete-data or --keep-data.".into()
        } else if unplaced > 0 {
            format!("Still there, and perhaps the cluster's: {}, named above.", count(unplaced, "resource"))
        } else if self.context.leftovers {
            format!("Verified: nothing else that controllers made is left{scope}.")
        } else {
            format!("Verified: nothing{} is left{scope}.", if kept > 0 { " else" } else { "" })
        }
    }

    /// The closing line.
    fn summary(self) -> String {
        let ledger = self.ledger;
        let number = |test: fn(&Record) -> bool| ledger.records.values().filter(|record| test(record)).count();
        let kept = number(|record| record.entry.action == Action::Keep);
        let Some(elapsed) = ledger.elapsed else {
            let doomed = ledger.deletions().count();
            let held = match number(|record| matches!(record.status, Status::Held(_))) {
                0 => String::new(),
                held => format!(" ({held} held)"),
            };
            let next = match (ledger.problems.is_empty(), doomed) {
                (false, _) => " This plan cannot be run as it is.",
                (true, 0) => "",
                _ if self.context.is_asking => "",
                _ => " Nothing was changed; add --yes to delete.",
            };
            return format!("{doomed} to delete{held}, {kept} to keep.{next}");
        };
        let mut deleted = format!("Deleted {} in {:.1} s", count(ledger.deleted(), "resource"), elapsed.as_secs_f64());
        if ledger.already_gone() > 0 {
            deleted += &format!(" ({} already gone)", ledger.already_gone());
        }
        let left = number(Record::remains);
        let is_ours = |it: &Record| it.entry.action == Action::Delete || it.entry.item.claim == Claim::Owned;
        let found_nothing = !ledger.records.values().any(|it| is_ours(it) || it.entry.is_kept_data());
        let and_kept = if kept == 0 { String::new() } else { format!(", and kept {kept}") };
        match &ledger.interruption {
            Some(reason) => format!("Stopped: {reason}. {deleted}, with {left} left. Run the same command to finish."),
            None if ledger.is_clear() && found_nothing => {
                let sought = if self.context.leftovers { "no leftovers" } else { "nothing" };
                format!(
                    "Found {sought} of the cluster to delete{and_kept}. If you expected more, check the name, the region and the account."
                )
            }
            None if ledger.is_clear() => format!("{deleted}{and_kept}. {}", self.verdict(kept)),
            None if left == 0 => format!("{deleted}, but could not verify that nothing is left."),
            None => format!("{deleted}, with {left} left."),
        }
    }
}
