//! What each kind of resource provides.

use khost_sdk::v0_2::{Item, Operation, Permit, Progress};

use crate::api::{AwsError, AwsResult, Service, Task};
use crate::reading::{Reading, Wave};
use crate::resource::Resource;

pub type Found = AwsResult<Vec<Resource>>;
/// What came of deleting each item, in order.
pub type Outcomes = Vec<AwsResult<Progress>>;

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
    delete: |items| {
        let refusal = AwsError::refusal("", "", "khost cannot delete this kind; remove it yourself");
        Box::pin(async move { vec![Err(refusal); items.len()] })
    },
};

impl Kind {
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

/// The permit of an action whose subject is the item's id.
pub fn by_id(service: Service, action: &str, field: &str) -> Permit {
    service.operation(action).subject(field, "id")
}
