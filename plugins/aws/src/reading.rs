//! Reading AWS's lists a page at a time.

use std::collections::BTreeSet;

use khost_aws_client::ec2::types::Filter;
use khost_aws_client::{AwsResult, each_page};
use khost_sdk::{Item, try_join_all};

use crate::kind::Task;

/// EC2 takes 200 filter values a call. This leaves room for a filter on the state.
const FILTER_VALUES: usize = 190;

/// The filters of one EC2 call. A record must pass all of them.
pub type Query = Vec<Filter>;
/// Fetches one page of records and the token of the next.
pub type Page<T> = fn(Query, Option<String>) -> Task<'static, (Vec<T>, Option<String>)>;

/// Defines `page`, a [`Page`] of an EC2 operation.
macro_rules! ec2_page {
    ($record:ty, $operation:ident, $list:ident, $size:literal) => {
        ec2_page!($record, $operation, $list, $size, set_filters);
    };
    ($record:ty, $operation:ident, $list:ident, $size:literal, $set_filters:ident) => {
        pub fn page(
            query: $crate::reading::Query,
            token: Option<String>,
        ) -> $crate::kind::Task<'static, (Vec<$record>, Option<String>)> {
            Box::pin(async {
                let request = khost_aws_client::ec2().$operation().$set_filters((!query.is_empty()).then_some(query));
                let page = request.max_results($size).set_next_token(token).send().await?;
                Ok((page.$list.unwrap_or_default(), page.next_token))
            })
        }
    };
}

/// Any service's tags as fields. Each service has a type of its own for them.
macro_rules! tags {
    ($tags:expr) => {
        $tags
            .iter()
            .map(|tag| khost_sdk::Field::new($crate::reading::text(tag.key()), $crate::reading::text(tag.value())))
            .collect::<Vec<_>>()
    };
}

/// A member that the SDK may or may not type as optional.
pub fn text<'a>(member: impl Into<Option<&'a str>>) -> &'a str {
    member.into().unwrap_or_default()
}

pub fn filter(name: &str, values: &[&str]) -> Filter {
    Filter::builder().name(name).set_values(Some(values.iter().map(|&value| value.into()).collect())).build()
}

/// The one query that matches all.
pub fn everything() -> Vec<Query> {
    vec![Query::new()]
}

/// Queries that together match any of `values`, and none if there are no values.
/// Unlike a list of ids, a filter does not fail when one of them is gone.
pub fn any_of<'a>(name: &str, values: impl IntoIterator<Item = &'a str>) -> Vec<Query> {
    // Sorted, so that sources ask in the same bytes and share the answer.
    let values = Vec::from_iter(BTreeSet::from_iter(values));
    values.chunks(FILTER_VALUES).map(|chunk| vec![filter(name, chunk)]).collect()
}

/// Queries for these items, by the filter that takes their ids.
pub fn these(name: &str, items: &[&Item]) -> Vec<Query> {
    any_of(name, items.iter().map(|item| item.key.id.as_str()))
}

/// Runs the queries side by side to their last pages, and keeps only what `pick` makes of each record.
pub async fn select<T, R>(page: Page<T>, queries: Vec<Query>, pick: &dyn Fn(T) -> Option<R>) -> AwsResult<Vec<R>> {
    let run = async |query: Query| {
        let mut picked = Vec::new();
        each_page(async |token| {
            let (records, next) = page(query.clone(), token).await?;
            picked.extend(records.into_iter().filter_map(pick));
            Ok(next)
        })
        .await?;
        AwsResult::Ok(picked)
    };
    Ok(try_join_all(queries.into_iter().map(run)).await?.into_iter().flatten().collect())
}

/// `None` where AWS says that the resource does not exist, as when it went between two calls.
pub fn unless_gone<T>(result: AwsResult<T>) -> AwsResult<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// Asks about each input side by side, and leaves out those that are gone or give nothing.
pub async fn each_found<I, R>(
    inputs: impl IntoIterator<Item = I>,
    ask: impl AsyncFn(I) -> AwsResult<Option<R>>,
) -> AwsResult<Vec<R>> {
    let answers = try_join_all(inputs.into_iter().map(async |input| unless_gone(ask(input).await))).await?;
    Ok(answers.into_iter().flatten().flatten().collect())
}
