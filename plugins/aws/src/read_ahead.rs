//! A source that reports nothing, and only makes the others faster.
//!
//! Sources wait for each other, so each would add its round trips to those before it. But the host answers a repeated
//! read from memory. So this asks at the very start for all that they will ask whatever the others find.

use std::future::poll_fn;
use std::task::Poll;

use khost_sdk::{Scope, join, join_all};

use crate::kind::Kind;
use crate::kinds::{self, instance, network_interface, volume};
use crate::listing::Listing;

pub const SOURCE: &str = "read-ahead";
/// These lists are long, so their first pages are fetched and not parsed.
const LONG: [&Kind; 3] = [&instance::KIND, &network_interface::KIND, &volume::KIND];

/// Errors are left for the source that they concern to report.
pub async fn read_ahead(scope: &Scope) {
    let blind = Listing::blind(&scope.cluster);
    let is_long = |kind: &Kind| LONG.iter().any(|long| long.name == kind.name);
    let anywhere = join_all(kinds::ALL.iter().map(|kind| begin(kind, &blind, if is_long(kind) { 1 } else { 2 })));
    let in_vpc = async {
        if let Ok(listing) = Listing::start(scope, &[]).await {
            join_all(LONG.map(|kind| begin(kind, &listing, 1))).await;
        }
    };
    join!(anywhere, in_vpc);
}

/// Lists a kind for so many round trips. Each poll is one, since all that is awaited goes out together.
async fn begin(kind: &Kind, listing: &Listing<'_>, mut trips: u8) {
    let mut task = (kind.list)(listing);
    poll_fn(|context| match trips.checked_sub(1) {
        Some(left) => {
            trips = left;
            task.as_mut().poll(context).map(drop)
        }
        None => Poll::Ready(()),
    })
    .await;
}
