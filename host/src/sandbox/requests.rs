//! The requests of one call into a plugin, within that call's limits.

use std::collections::HashMap;
use std::sync::Arc;

use khost_guard::Request;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use super::budget::{Overrun, OwnTime};
use crate::config::Limits;
use crate::gateway::{Answer, Port, SendError};
use crate::text::MIB;

/// Requests to one service that are under way, or answered and not yet taken. Counted by service, so that a
/// throttled one holds up no other.
const MOST_AT_ONCE: usize = 64;
/// Further answers wait for the next exchange, so that the guest can drop one page before it gets the next.
const MOST_BYTES_AT_ONCE: usize = 2 * MIB;

struct Answered {
    number: u32,
    answer: Answer,
    request_bytes: usize,
    _turn: Option<OwnedSemaphorePermit>,
}

pub struct Requests {
    port: Option<Arc<Port>>,
    limits: Limits,
    time: Arc<OwnTime>,
    made: usize,
    next_number: u32,
    /// The size of the requests in `started`.
    held_bytes: usize,
    started: JoinSet<Answered>,
    turns: HashMap<String, Arc<Semaphore>>,
}

impl Requests {
    /// With no `port`, every request is refused.
    pub fn new(port: Option<Port>, limits: Limits, time: Arc<OwnTime>) -> Self {
        let (port, started, turns) = (port.map(Arc::new), JoinSet::new(), HashMap::new());
        Self { port, limits, time, made: 0, next_number: 0, held_bytes: 0, started, turns }
    }

    pub async fn send(&mut self, request: Request) -> Result<Answer, Overrun> {
        self.count(1)?;
        let Some(port) = &self.port else { return Ok(closed()) };
        Ok(self.time.excluding(port.send(request)).await)
    }

    /// Starts `requests`, and waits for the first answer to any that was started.
    pub async fn exchange(&mut self, requests: Vec<Request>) -> Result<Vec<(u32, Answer)>, Overrun> {
        self.count(requests.len())?;
        requests.into_iter().try_for_each(|request| self.start(request))?;
        let (mut answers, mut bytes) = (Vec::new(), 0);
        let mut next = self.time.excluding(self.started.join_next()).await;
        while let Some(Ok(Answered { number, answer, request_bytes, .. })) = next {
            self.held_bytes -= request_bytes;
            bytes += answer.as_ref().map_or(0, |response| response.body.len());
            answers.push((number, answer));
            next = if bytes < MOST_BYTES_AT_ONCE { self.started.try_join_next() } else { None };
        }
        Ok(answers)
    }

    /// Sends nothing more, and sees out what is under way, so that the audit log has each outcome.
    pub async fn finish(&mut self) {
        self.turns.values().for_each(|turns| turns.close());
        while self.started.join_next().await.is_some() {}
    }

    fn start(&mut self, request: Request) -> Result<(), Overrun> {
        let header_bytes: usize = request.headers.iter().map(|header| header.name.len() + header.value.len()).sum();
        let request_bytes =
            request.service.len() + request.method.len() + request.path.len() + header_bytes + request.body.len();
        self.held_bytes += request_bytes;
        if self.held_bytes > self.limits.memory() {
            return Err(Overrun::Memory(self.limits.memory_mib.get()));
        }
        let turns = self.turns.entry(request.service.clone()).or_insert_with(|| Arc::new(Semaphore::new(MOST_AT_ONCE)));
        let (port, turns, number) = (self.port.clone(), turns.clone(), self.next_number);
        self.next_number += 1;
        self.started.spawn(async move {
            let turn = turns.acquire_owned().await.ok();
            let answer = match port {
                // Boxed, or spawning would copy this large future down the instance's fresh stack, a page fault at a time.
                Some(port) if turn.is_some() => Box::pin(port.send(request)).await,
                _ => closed(),
            };
            Answered { number, answer, request_bytes, _turn: turn }
        });
        Ok(())
    }

    fn count(&mut self, more: usize) -> Result<(), Overrun> {
        self.made += more;
        let most = self.limits.requests.get();
        if self.made > most as usize { Err(Overrun::Requests(most)) } else { Ok(()) }
    }
}

fn closed() -> Answer {
    Err(SendError::Refused("this call may make no request".into()))
}
