//! EC2's lists and their filters.

use std::collections::BTreeSet;

use khost_sdk::Operation;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::call::Call;
use super::error::{AwsError, AwsResult};
use super::pages::Paging;
use super::service::EC2;
use super::tasks::all;

/// EC2 takes 200 filter values a call. This leaves room for a filter on the state.
const FILTER_VALUES: usize = 190;
/// Up to this many records are cheaper to read at once than to ask for in several ways.
const SHORT_LIST: u32 = 200;

/// Passes a record that has any of the values.
#[derive(Clone)]
pub struct Filter {
    name: String,
    values: Vec<String>,
}

/// The filters of one call. A record must pass all of them.
pub type Selection = Vec<Filter>;

/// The one selection that matches all.
pub fn everything() -> Vec<Selection> {
    vec![Selection::new()]
}

/// A filter for exactly these values. To EC2, `*` and `?` would be wildcards.
pub fn filter(name: &str, values: &[&str]) -> Filter {
    let literal = |value: &&str| value.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?");
    Filter { name: name.into(), values: values.iter().map(literal).collect() }
}

/// Selections that together match any of `values`, and none if there are no values.
/// Unlike a list of ids, a filter does not fail when one of them is gone.
pub fn any_of<'a>(name: &str, values: impl IntoIterator<Item = &'a str>) -> Vec<Selection> {
    let values = Vec::from_iter(BTreeSet::from_iter(values));
    values.chunks(FILTER_VALUES).map(|chunk| vec![filter(name, chunk)]).collect()
}

/// One of EC2's `Describe` actions.
#[derive(Clone, Copy)]
pub struct List<'a> {
    action: &'static str,
    /// The element that holds the records.
    records: &'static str,
    page_size: Option<u32>,
    with_managed: bool,
    abroad: Option<&'a str>,
}

impl<'a> List<'a> {
    /// A list that comes whole.
    pub const fn new(action: &'static str, records: &'static str) -> Self {
        Self { action, records, page_size: None, with_managed: false, abroad: None }
    }

    pub const fn in_pages_of(self, size: u32) -> Self {
        Self { page_size: Some(size), ..self }
    }

    /// Includes what a service such as EKS Auto Mode runs, which an account can hide.
    pub const fn with_managed(self) -> Self {
        Self { with_managed: true, ..self }
    }

    pub fn abroad(self, region: &'a str) -> Self {
        Self { abroad: Some(region), ..self }
    }

    pub fn operation(self) -> Operation {
        EC2.operation(self.action)
    }

    pub fn paging(self) -> Paging {
        Paging { records: self.records, told: "nextToken", asked: "NextToken" }
    }

    pub fn call(self, selection: &[Filter]) -> Call {
        let mut call = self.abroad.into_iter().fold(EC2.call(self.action), Call::abroad);
        for (filter, number) in selection.iter().zip(1..) {
            call = call.with(&format!("Filter.{number}.Name"), filter.name.as_str());
            call = call.numbered(&format!("Filter.{number}.Value"), &filter.values);
        }
        if self.with_managed {
            call = call.with("IncludeManagedResources", true);
        }
        self.page_size.into_iter().fold(call, |call, size| call.with("MaxResults", size))
    }

    /// Runs the selections side by side to their last pages, and keeps what `pick` makes of each record.
    pub async fn select<T: DeserializeOwned, R>(
        self,
        selections: Vec<Selection>,
        pick: &dyn Fn(T) -> Option<R>,
    ) -> AwsResult<Vec<R>> {
        let lists = selections.iter().map(|selection| self.call(selection).xml_list(self.paging(), pick));
        Ok(all(lists).await?.into_iter().flatten().collect())
    }

    /// As `select`, but `pick` may also be shown other records: a short list is read whole, in one call.
    pub async fn search<T: DeserializeOwned, R>(
        self,
        common: &[Filter],
        selections: Vec<Selection>,
        pick: &dyn Fn(T) -> Option<R>,
    ) -> AwsResult<Vec<R>> {
        let mut pages = self.in_pages_of(SHORT_LIST).call(common).pages(self.paging());
        let first = pages.xml().await?;
        if !pages.has_more() {
            return Ok(first.into_iter().filter_map(pick).collect());
        }
        self.select(narrowed(selections, common), pick).await
    }
}

/// Adds filters to each selection.
pub fn narrowed(selections: Vec<Selection>, more: &[Filter]) -> Vec<Selection> {
    selections.into_iter().map(|selection| [&selection, more].concat()).collect()
}

/// A security group, where a record names one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Group {
    pub group_id: String,
    pub group_name: String,
}

/// A gateway's link to a VPC.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VpcAttachment {
    pub vpc_id: String,
    pub state: String,
}

/// The VPC that a gateway is attached to, or an empty id.
pub fn attached_vpc(attachments: &[VpcAttachment]) -> &str {
    attachments.iter().find(|link| link.state != "detached").map_or("", |link| &link.vpc_id)
}

/// Says whether a service runs the resource, and alone may delete it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Operator {
    pub managed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BatchAnswer {
    unsuccessful: Vec<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    error: FailureReason,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FailureReason {
    code: String,
    message: String,
}

/// Sends a deletion that reports a refusal inside a successful answer.
pub async fn send_batch(call: Call) -> AwsResult<()> {
    match call.xml::<BatchAnswer>().await?.unsuccessful.first() {
        Some(Failure { error }) => Err(AwsError::refusal(call.permission(), &error.code, &error.message)),
        None => Ok(()),
    }
}
