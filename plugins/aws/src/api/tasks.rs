//! Asking side by side.

pub use khost_kit::Task;
use khost_sdk::try_join_all;

use super::error::{AwsResult, unless_gone};

/// Every result in order, or the first error.
pub async fn all<R>(tasks: impl IntoIterator<Item: Future<Output = AwsResult<R>>>) -> AwsResult<Vec<R>> {
    let mut boxed: Vec<Task<_>> = Vec::new();
    for task in tasks {
        boxed.push(Box::pin(task));
    }
    try_join_all(boxed).await
}

/// Asks about each input side by side, and leaves out those that are gone.
pub async fn each_found<I, R>(
    inputs: impl IntoIterator<Item = I>,
    ask: impl AsyncFn(I) -> AwsResult<R>,
) -> AwsResult<Vec<R>> {
    let answers = all(inputs.into_iter().map(async |input| unless_gone(ask(input).await))).await?;
    Ok(answers.into_iter().flatten().collect())
}

/// Asks about `size` inputs at a time. One that is gone fails its call, whose inputs are then asked about singly.
pub async fn in_batches<I, R>(
    inputs: &[I],
    size: usize,
    ask: impl AsyncFn(&[I]) -> AwsResult<Vec<R>>,
) -> AwsResult<Vec<R>> {
    let ask_batch = async |batch: &[I]| match unless_gone(ask(batch).await)? {
        Some(found) => Ok(vec![found]),
        None if batch.len() == 1 => Ok(Vec::new()),
        None => each_found(batch.chunks(1), &ask).await,
    };
    Ok(all(inputs.chunks(size).map(ask_batch)).await?.into_iter().flatten().flatten().collect())
}
