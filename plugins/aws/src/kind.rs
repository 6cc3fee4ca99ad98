//! What each kind of resource provides.

use std::pin::Pin;

use khost_aws_client::{AwsResult, DateTime};
use khost_sdk::{Field, Item, Operation, Permit, Progress, Value};

use crate::listing::Listing;

/// Work in progress, boxed so that all kinds have one type.
pub type Task<'a, T> = Pin<Box<dyn Future<Output = AwsResult<T>> + 'a>>;

/// One kind of resource, under kOps' name for it.
pub struct Kind {
    pub name: &'static str,
    /// The kinds that its listing must be shown.
    pub needs: &'static [&'static str],
    /// The most items for one `delete`.
    pub max_batch: u32,
    pub reads: fn() -> Vec<Operation>,
    pub permits: fn() -> Vec<Permit>,
    /// What is the cluster's, what it borrows, and what holds either.
    pub list: for<'a> fn(&'a Listing<'a>) -> Task<'a, Vec<Item>>,
    /// Reads items afresh. Those that are gone are left out; others may be added.
    pub look: for<'a> fn(&'a [&'a Item]) -> Task<'a, Vec<Seen>>,
    /// Answers once for each item, in order.
    pub delete: for<'a> fn(&'a [Item]) -> Task<'a, Vec<Progress>>,
}

/// A resource as it is now.
pub struct Seen {
    pub id: String,
    pub tags: Vec<Field>,
    pub incarnation: Option<String>,
    pub progress: Progress,
    /// The main fields of its record, under AWS's names.
    pub raw: Value,
}

impl Seen {
    pub fn new<'a>(id: impl Into<Option<&'a str>>, tags: Vec<Field>, raw: Value) -> Self {
        let progress = Progress::Blocked("it still exists".into());
        Self { id: id.into().unwrap_or_default().into(), tags, incarnation: None, progress, raw }
    }

    /// Says whether AWS is deleting it.
    pub fn ending(mut self, ending: bool) -> Self {
        if ending {
            self.progress = pending();
        }
        self
    }

    pub fn incarnation(mut self, incarnation: Option<impl Into<String>>) -> Self {
        self.incarnation = incarnation.map(Into::into);
        self
    }
}

/// The answer for a deletion that AWS has accepted and not finished.
pub fn pending() -> Progress {
    Progress::Pending("deleting".into())
}

/// A time in RFC 3339.
pub fn stamp(time: Option<&DateTime>) -> Option<String> {
    time.map(ToString::to_string)
}

/// Operations of one service.
pub fn operations(service: &str, names: &[&str]) -> Vec<Operation> {
    names.iter().map(|name| Operation::new(service, name)).collect()
}

/// The permit of an action whose one field is the item's id.
pub fn by_id(service: &str, action: &str, field: &str) -> Permit {
    Operation::new(service, action).bind(field, "id")
}
