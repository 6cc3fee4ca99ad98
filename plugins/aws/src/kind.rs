//! What each kind of resource provides.

use std::collections::BTreeMap;

use khost_sdk::{Description, Item, Operation, Permit, Progress, Result, Scope, Watch};

use crate::api::{AwsError, AwsResult, Service, Task};
use crate::reading::{Reading, Wave};
use crate::resource::{Found, Resource};
use crate::rules::Detail;
use crate::writing::{Outcomes, may_be_under_way, progress};

type ByTicket = BTreeMap<String, Progress>;

pub struct Kind {
    pub name: &'static str,
    pub reads: fn() -> Vec<Operation>,
    pub permits: fn() -> Vec<Permit>,
    /// The most items for one `delete`.
    pub max_batch: u32,
    /// The first wave: all that can be found knowing only the clusters' names.
    pub list: for<'a> fn(&'a Reading<'a>) -> Task<'a, Found>,
    /// Whether `list` and `details` give all that the judge could ask for, so that what they lack does not exist.
    pub is_listed_whole: bool,
    /// Later waves: what the facts so far point to.
    pub follow: for<'a> fn(&'a Wave<'a>) -> Task<'a, Found>,
    /// The costly reads, for candidates only. Gives them back completed, with whatever hangs on them.
    pub details: for<'a> fn(&'a Reading<'a>, Vec<Resource>) -> Task<'a, Found>,
    /// The kind that goes unlisted if `details` fails, if not this one.
    pub details_kind: Option<&'static str>,
    /// Reads resources afresh, with their tags. Those that are gone are left out; others may be added.
    pub look: for<'a> fn(&'a [&'a str]) -> Task<'a, Found>,
    /// The selector value that `look` takes, if not the id.
    pub looked_up_by: Option<&'static str>,
    /// What these tickets of its deletions say, where a look at the resource cannot tell.
    pub tickets: for<'a> fn(&'a [&'a str]) -> Task<'a, AwsResult<ByTicket>>,
    /// What a look means, where that is not as for other kinds. It is given the usual answer and what was found.
    pub standing: fn(&Watch, Progress, &Resource) -> Progress,
    /// AWS's word for one that is being deleted.
    pub status: &'static str,
    pub delete: for<'a> fn(&'a [Item]) -> Task<'a, Outcomes>,
}

/// What a kind does unless its file says otherwise: it finds nothing, and deletes nothing.
pub const BASE: Kind = Kind {
    name: "",
    reads: Vec::new,
    permits: Vec::new,
    max_batch: 20,
    list: |_| Box::pin(async { Ok(Vec::new()) }),
    is_listed_whole: false,
    follow: |_| Box::pin(async { Ok(Vec::new()) }),
    details: |_, _| Box::pin(async { Ok(Vec::new()) }),
    details_kind: None,
    look: |_| Box::pin(async { Ok(Vec::new()) }),
    looked_up_by: None,
    tickets: |_| Box::pin(async { Ok(BTreeMap::new()) }),
    standing: |_, usual, _| usual,
    status: "deleting",
    delete: |items| {
        let refusal = AwsError::refusal("", "", "khost cannot delete this kind; remove it yourself");
        Box::pin(async move { Ok(vec![Err(refusal); items.len()]) })
    },
};

impl Kind {
    /// The host shows a ticket to the user.
    fn with_status(&self, progress: Progress) -> Progress {
        match progress {
            Progress::Pending(ticket) if ticket.is_empty() => Progress::Pending(self.status.into()),
            other => other,
        }
    }

    /// Looks items up, by whichever value this kind takes.
    pub async fn look_at(&self, items: &[&Item]) -> Found {
        let value = |item: &&'_ Item| self.looked_up_by.and_then(|name| item.selected(name)).map(String::from);
        let mut values: Vec<_> = items.iter().map(|item| value(item).unwrap_or(item.key.id.clone())).collect();
        values.sort();
        values.dedup();
        if values.is_empty() {
            return Ok(Vec::new());
        }
        (self.look)(&values.iter().map(String::as_str).collect::<Vec<_>>()).await
    }
}

impl khost_kit::Kind<Detail> for Kind {
    fn name(&self) -> &'static str {
        self.name
    }

    fn describe(&self, manifest: Description) -> Description {
        (self.reads)().into_iter().fold(manifest, Description::read).kind(self.name, self.max_batch, (self.permits)())
    }

    fn look<'a>(&'a self, _: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        Box::pin(async { Ok(self.look_at(items).await?) })
    }

    fn delete<'a>(&'a self, _: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        Box::pin(async {
            let outcomes: Vec<_> = items.iter().zip((self.delete)(items).await?).collect();
            let in_doubt = outcomes.iter().filter(|(_, outcome)| outcome.as_ref().is_err_and(may_be_under_way));
            // If this fails too, the refusals stand.
            let seen = self.look_at(&Vec::from_iter(in_doubt.map(|(item, _)| *item))).await.ok();
            Ok(outcomes
                .into_iter()
                .map(|(item, outcome)| self.with_status(progress(item, outcome, seen.as_deref())))
                .collect())
        })
    }

    fn standing(&self, watch: &Watch, found: Option<&Resource>) -> Progress {
        let standing = |found| (self.standing)(watch, khost_kit::standing(watch, Some(found)), found);
        self.with_status(found.map_or(Progress::Gone, standing))
    }

    fn operations<'a>(&'a self, _: &'a Scope, tickets: &'a [&'a str]) -> Task<'a, Result<BTreeMap<String, Progress>>> {
        Box::pin(async { Ok((self.tickets)(tickets).await?) })
    }
}

/// The permit of an action whose subject is the item's id.
pub fn by_id(service: Service, action: &str, field: &str) -> Permit {
    service.operation(action).subject(field, "id")
}
