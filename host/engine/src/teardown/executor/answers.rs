//! What each answer of a plugin means for its item.

use tokio::time::Instant;

use super::{Answered, Call, Executor};
use crate::item::{Claim, Fault, Field, Progress};
use crate::plan::Action;
use crate::teardown::ledger::Status;
use crate::teardown::node::{Look, Phase};
use crate::teardown::{Cloud, Event};

/// Unanswered polls in a row. Each has been retried by the gateway already.
const MOST_SILENCES: u32 = 3;
/// How many listings get the chance to show the tags that a look by id found.
const MOST_SURPRISES: u32 = 3;

/// For the answer to a `delete` call.
fn may_have_acted(answer: &Progress) -> bool {
    matches!(answer, Progress::Gone | Progress::Pending(_) | Progress::Failed(Fault::Transient(_)))
}

impl<C: Cloud> Executor<'_, C> {
    pub(super) fn take(&mut self, Answered { call, asked, items, answers }: Answered) {
        if let Some(lane) = self.schedule.lanes.get_mut(&items[0].key.kind) {
            lane.deletes -= usize::from(call == Call::Delete);
            if call == Call::Poll {
                (lane.polls, lane.last_poll) = (lane.polls - 1, Some(Instant::now()));
                self.schedule.polls_have_changed();
            }
        }
        let positions: Vec<_> = items.iter().map(|item| self.schedule.plan.graph.position(&item.key)).collect();
        let is_stopped = self.run.stop.reason().is_some();
        let answers = match answers {
            Ok(answers) => answers,
            Err(fault) if is_stopped => vec![Progress::Failed(fault); items.len()],
            // One bad item must not fail its neighbours.
            Err(fault) if items.len() > 1 && call != Call::Look && !matches!(fault, Fault::Transient(_)) => {
                return self.split(call, &Vec::from_iter(positions.into_iter().flatten()));
            }
            Err(fault) => vec![Progress::Failed(fault); items.len()],
        };
        for (at, answer) in positions.into_iter().zip(answers) {
            let Some(at) = at else { continue };
            tracing::trace!(item = %self.schedule.item(at).key, ?call, ?answer, "answered");
            let is_cut_short = is_stopped && matches!(answer, Progress::Failed(_));
            match (call, self.schedule.nodes[at].phase) {
                (_, Phase::Calling) if is_cut_short => self.cut_short(at, &answer),
                _ if is_cut_short => {}
                (Call::Look, _) => self.take_look(at, asked, answer),
                (Call::Delete, Phase::Calling) | (Call::Poll, Phase::Pending) => self.take_progress(at, asked, answer),
                // It is left to a taker, and something waits for it.
                (Call::Poll, Phase::Waiting) => match answer {
                    Progress::Gone => self.gone(at, asked),
                    Progress::Pending(_) => self.accept(at, asked),
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// For a deletion that failed after a stop, and so most likely by it. The stop's reason is told once, elsewhere.
    fn cut_short(&mut self, at: usize, answer: &Progress) {
        if !may_have_acted(answer) {
            self.note_refusal(at);
        }
        let unanswered = || Status::Unanswered("the run stopped before its deletion was accepted".into());
        self.record(at, |record| record.status = record.refusal.clone().map_or_else(unanswered, Status::Blocked));
    }

    fn split(&mut self, call: Call, batch: &[usize]) {
        for half in batch.chunks(batch.len().div_ceil(2).max(1)) {
            if call == Call::Poll {
                if !self.over {
                    self.call(call, half);
                }
                continue;
            }
            self.halves += 1;
            for &at in half {
                self.note_refusal(at);
                self.schedule.nodes[at].half = self.halves;
                if self.schedule.nodes[at].barred {
                    self.give_up(at, None);
                } else {
                    self.schedule.enqueue(at);
                }
            }
        }
    }

    /// The answer to a deletion, or to a poll of one.
    fn take_progress(&mut self, at: usize, asked: Instant, answer: Progress) {
        let was_polled = self.schedule.nodes[at].phase == Phase::Pending;
        if !was_polled && !may_have_acted(&answer) {
            self.note_refusal(at);
        }
        let node = &mut self.schedule.nodes[at];
        self.pace.changed |= !was_polled;
        match answer {
            Progress::Gone => self.gone(at, asked),
            Progress::Pending(ticket) if was_polled => (node.ticket, node.silences) = (Some(ticket), 0),
            Progress::Pending(ticket) => self.pending(at, asked, ticket),
            Progress::Failed(Fault::Transient(_)) if was_polled && node.silences < MOST_SILENCES => node.silences += 1,
            // A read that lags shows it as it was before the deletion.
            Progress::Present(_) if was_polled && node.silences < MOST_SILENCES => node.silences += 1,
            Progress::Present(_) => self.refused(at, Status::Unanswered("its deletion had no effect".into())),
            Progress::Blocked(reason) => self.refused(at, Status::Blocked(reason)),
            Progress::Failed(Fault::Transient(reason)) => self.refused(at, Status::Unanswered(reason)),
            Progress::Failed(fault) => self.give_up(at, Some(fault)),
        }
    }

    /// The answer to a look before a write.
    fn take_look(&mut self, at: usize, asked: Instant, answer: Progress) {
        let outlived_taker = self.schedule.was_carried(at);
        let is_retagged = matches!(&answer, Progress::Present(tags) if !self.schedule.item(at).has_tags(tags));
        let node = &mut self.schedule.nodes[at];
        if node.look == Look::ById {
            node.look = Look::None;
        }
        if node.phase == Phase::Over || node.is_under_way() {
            return;
        }
        match answer {
            // The last check asks again, so nothing rests on this one answer.
            Progress::Gone => self.gone(at, asked),
            Progress::Pending(ticket) if outlived_taker => self.pending(at, asked, ticket),
            Progress::Present(tags) if is_retagged => self.retagged(at, asked, tags),
            Progress::Present(_) | Progress::Pending(_) | Progress::Blocked(_) => node.seen = node.seen.max(asked),
            Progress::Failed(fault @ Fault::Protected(_)) => self.give_up(at, Some(fault)),
            Progress::Failed(_) => self.ask_listing(at, asked),
        }
    }

    fn retagged(&mut self, at: usize, asked: Instant, tags: Vec<Field>) {
        tracing::debug!(item = %self.schedule.item(at).key, "its tags have changed since it was listed");
        let gained = self.schedule.item(at).gained_tags(&tags);
        let node = &mut self.schedule.nodes[at];
        node.surprises += 1;
        if node.surprises <= MOST_SURPRISES {
            node.other_tags = Some(tags);
            self.ask_listing(at, asked);
        } else if gained {
            self.give_up(
                at,
                Some(Fault::Protected("it has tags that no listing shows, so it cannot be judged".into())),
            );
        } else {
            node.seen = asked;
        }
    }

    fn ask_listing(&mut self, at: usize, asked: Instant) {
        let node = &mut self.schedule.nodes[at];
        (node.look, node.needs) = (Look::ByListing, node.needs.max(asked));
        if node.phase == Phase::Queued {
            self.schedule.set_phase(at, Phase::Waiting);
        }
        self.pace.wanted = true;
    }

    fn pending(&mut self, at: usize, asked: Instant, ticket: String) {
        let node = &mut self.schedule.nodes[at];
        (node.ticket, node.silences, node.pending_since) = (Some(ticket), 0, Instant::now());
        self.schedule.set_phase(at, Phase::Pending);
        self.record(at, |record| record.refusal = None);
        self.carry(at);
        self.accept(at, asked);
        self.schedule.watch(at);
        let first_pause = self.run.cloud.cadence(&self.schedule.item(at).key.kind).shortest;
        let lane = self.schedule.lane(at);
        lane.slow = true;
        lane.poll_within(first_pause);
    }

    /// What is left to the item's deletion is on its way too.
    fn carry(&mut self, at: usize) {
        for member in self.schedule.plan.graph.carried_by(at) {
            if self.schedule.nodes[member].phase == Phase::Waiting {
                self.schedule.begin(member);
                self.record(member, |record| record.status = Status::Deleting);
            }
        }
    }

    fn accept(&mut self, at: usize, asked: Instant) {
        let freed = self.schedule.accept(at, asked);
        self.note_waits(at, freed);
    }

    fn note_waits(&mut self, at: usize, freed: Vec<usize>) {
        for other in freed {
            let key = self.schedule.item(at).key.clone();
            self.record(other, |record| record.after = Some(key));
        }
    }

    fn gone(&mut self, at: usize, asked: Instant) {
        let plan = self.schedule.plan.clone();
        let item = &plan.entries[at].item;
        if self.schedule.nodes[at].is_under_way() {
            self.carry(at);
        }
        let freed = self.schedule.finish(at, asked);
        self.note_waits(at, freed);
        self.pace.changed = true;
        if let Some(record) = self.ledger.records.get_mut(&item.key) {
            if record.is_first_end() {
                self.pace.progress();
            }
            // It may have been kept too late, when its deletion was under way.
            (record.entry.action, record.entry.cause) = (Action::Delete, None);
            (record.status, record.ended) = (Status::Gone, Some(self.start.elapsed()));
            record.checked = item.claim == Claim::Unsupported;
            tracing::debug!(item = %item.key, already = record.was_already_gone(), "gone");
            (self.run.observe)(if record.was_already_gone() { Event::AlreadyGone(item) } else { Event::Gone(item) });
        }
        // No plugin can look these up, so the end of their taker has to speak for them.
        for &member in &plan.graph.members[at] {
            let is_open = self.schedule.nodes[member].phase != Phase::Over;
            if is_open && plan.entries[member].item.claim == Claim::Unsupported {
                self.gone(member, asked);
            }
        }
    }

    fn refused(&mut self, at: usize, status: Status) {
        tracing::debug!(item = %self.schedule.item(at).key, ?status, "refused");
        if self.schedule.nodes[at].barred {
            return self.give_up(at, None);
        }
        if self.schedule.rest(at) {
            self.pace.progress();
        }
        let refusal = if let Status::Blocked(reason) = &status { Some(reason.clone()) } else { None };
        self.record(at, |record| (record.status, record.refusal) = (status, refusal));
    }

    /// What waits for the item goes on waiting, until the next listing names it as the holder.
    fn give_up(&mut self, at: usize, fault: Option<Fault>) {
        self.schedule.set_phase(at, Phase::Over);
        self.pace.changed = true;
        self.pace.progress();
        let plan = self.schedule.plan.clone();
        // Nothing may take it along, or name it, before then either.
        for other in plan.graph.all_takers(at).into_iter().chain(plan.graph.namers[at].iter().copied()) {
            let node = &self.schedule.nodes[other];
            if node.phase != Phase::Over && !node.is_under_way() {
                self.schedule.set_phase(other, Phase::Over);
            }
        }
        let Some(fault) = fault else { return };
        tracing::debug!(item = %plan.entries[at].item.key, ?fault, "failed");
        (self.run.observe)(Event::Failed(&plan.entries[at].item, &fault));
        let now = self.start.elapsed();
        self.record(at, |record| (record.status, record.ended) = (Status::Failed(fault), Some(now)));
    }
}
