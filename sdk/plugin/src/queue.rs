//! Collects the requests that are being awaited, so that they leave the sandbox together.

use std::cell::RefCell;
use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use crate::bindings::khost::plugin::cloud::{Request, Response, SendError, exchange};

type Answer = Result<Response, SendError>;

/// Where a queued request's answer goes, and whom to tell.
#[derive(Default)]
struct Slot {
    answer: RefCell<Option<Answer>>,
    waker: RefCell<Option<Waker>>,
}

impl Slot {
    fn fill(&self, answer: Answer) {
        self.answer.replace(Some(answer));
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

thread_local! {
    static QUEUE: RefCell<Vec<(Request, Rc<Slot>)>> = const { RefCell::new(Vec::new()) };
}

pub async fn send(request: Request) -> Answer {
    let slot = Rc::new(Slot::default());
    QUEUE.with_borrow_mut(|queue| queue.push((request, slot.clone())));
    poll_fn(|context| {
        slot.waker.replace(Some(context.waker().clone()));
        slot.answer.take().map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

/// Runs a call to its end. Whenever it can get no further, `exchange` gets all that it has queued, and fills slots.
fn run<T>(call: impl Future<Output = T>, mut exchange: impl FnMut(Vec<Request>, Vec<Rc<Slot>>)) -> T {
    let mut call = pin!(call);
    loop {
        if let Poll::Ready(result) = call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
        // A request whose future was dropped, as after an error in `try_join`, is not sent.
        let wanted = QUEUE.take().into_iter().filter(|(_, slot)| Rc::strong_count(slot) > 1);
        let (requests, slots) = wanted.unzip();
        exchange(requests, slots);
    }
}

/// Runs a call to its end. Each request is answered as soon as the cloud has, whatever else is under way.
pub fn block_on<T>(call: impl Future<Output = T>) -> T {
    let (mut under_way, mut numbers) = (HashMap::new(), 0..);
    run(call, |requests, slots| {
        under_way.extend(slots.into_iter().zip(&mut numbers).map(|(slot, number)| (number, slot)));
        for answer in exchange(&requests) {
            if let Some(slot) = under_way.remove(&answer.number) {
                slot.fill(answer.outcome);
            }
        }
    })
}

/// For native tests: runs a call to its end, with `server` in place of the host and the cloud.
pub fn answered_by<T>(mut server: impl FnMut(&Request) -> Response, call: impl Future<Output = T>) -> T {
    run(call, |requests, slots| requests.iter().zip(slots).for_each(|(request, slot)| slot.fill(Ok(server(request)))))
}
