//! Watching deletions in Compute Engine, with one call a poll however many zones they are in.
//!
//! Deletions of one kind take about equally long. So a poll asks one zone, each in its turn, and asks the others only
//! when something there has changed. A ticket ends in `#` and the number of polls so far, which says whose turn it is.

use std::collections::BTreeSet;

use khost_sdk::v0_2::{Item, Progress, Result, Watch};

use crate::api::Api;
use crate::collection::Collection;
use crate::kinds::instance;
use crate::operation::{self, LEAVING};
use crate::resource::Resource;

struct Watched<'w> {
    item: &'w Item,
    ticket: Option<&'w str>,
    polls: usize,
}

impl<'w> Watched<'w> {
    fn of(watch: &'w Watch) -> Self {
        let parts = watch.ticket.as_deref().map(|ticket| ticket.split_once('#').unwrap_or((ticket, "")));
        let polls = parts.and_then(|(_, polls)| polls.parse().ok()).unwrap_or_default();
        Self { item: &watch.item, ticket: parts.map(|(ticket, _)| ticket), polls }
    }

    /// Its zone or region, or nothing if it is global.
    fn place(&self) -> &'w str {
        self.item.key.id.split_once('/').map_or("", |(place, _)| place)
    }

    /// The answer if nothing has happened.
    fn unchanged(&self) -> Progress {
        Progress::Pending(self.ticket.unwrap_or_default().into())
    }
}

pub async fn poll(api: &Api<'_>, collection: &Collection, watches: &[Watch]) -> Result<Vec<Progress>> {
    let watched: Vec<_> = watches.iter().map(Watched::of).collect();
    let turn = watched.iter().map(|it| it.polls).max().unwrap_or_default();
    let places: BTreeSet<_> = watched.iter().filter(|it| it.ticket.is_some()).map(Watched::place).collect();
    let chosen = turn.checked_rem(places.len()).and_then(|at| places.into_iter().nth(at));
    let is_due = |at: &usize| watched[*at].ticket.is_none() || Some(watched[*at].place()) == chosen;
    let (due, rest): (Vec<_>, Vec<_>) = (0..watched.len()).partition(is_due);

    let mut answers: Vec<_> = watched.iter().map(Watched::unchanged).collect();
    for group in [due, rest] {
        let told = look(api, collection, &Vec::from_iter(group.iter().map(|&at| &watched[at]))).await?;
        let has_news = group.iter().zip(&told).any(|(&at, told)| watched[at].ticket.is_some() && *told != answers[at]);
        for (at, told) in group.into_iter().zip(told) {
            answers[at] = told;
        }
        if !has_news {
            break;
        }
    }
    let counted = |answer| match answer {
        Progress::Pending(ticket) => Progress::Pending(format!("{ticket}#{}", turn.wrapping_add(1))),
        other => other,
    };
    Ok(answers.into_iter().map(counted).collect())
}

/// Reads the operations, then looks up the items that have none.
async fn look(api: &Api<'_>, collection: &Collection, watched: &[&Watched<'_>]) -> Result<Vec<Progress>> {
    let told = operation::read(api, watched.iter().filter_map(|it| it.ticket)).await?;
    let mut answers: Vec<_> = watched.iter().map(|it| told.get(it.ticket?).cloned()).collect();
    let open: Vec<_> = (0..watched.len()).filter(|&at| answers[at].is_none()).collect();
    let items: Vec<_> = open.iter().map(|&at| watched[at].item).collect();
    let mut unmoved = Vec::new();
    for (&at, record) in open.iter().zip(collection.look_up(api, &items).await?) {
        answers[at] = Some(match (record, watched[at].ticket) {
            (None, _) => Progress::Gone,
            (Some(record), None) => Resource::progress(Some(&collection.resource(&record)), watched[at].item),
            (Some(record), Some(LEAVING)) => {
                unmoved.extend((record.text("status") != "STOPPING").then_some(at));
                watched[at].unchanged()
            }
            (Some(_), Some(_)) => Progress::Blocked("its operation is unknown, and it still exists".into()),
        });
    }
    // Such an instance may be draining, or its manager may have given up.
    let items: Vec<_> = unmoved.iter().map(|&at| watched[at].item).collect();
    for (at, is_leaving) in unmoved.into_iter().zip(instance::are_leaving(api, &items).await?) {
        if !is_leaving {
            answers[at] = Some(Progress::Blocked("its group is not deleting it".into()));
        }
    }
    Ok(answers.into_iter().flatten().collect())
}
