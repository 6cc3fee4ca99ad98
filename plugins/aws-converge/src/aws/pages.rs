//! Reading a list to its end.

use std::collections::HashSet;

use super::{AwsError, AwsResult};

/// Calls `page` with each token in turn, starting with none, until it returns no next token.
/// Only the token tells the end: AWS may send an empty page in the middle of a list.
pub async fn each_page(mut page: impl AsyncFnMut(Option<String>) -> AwsResult<Option<String>>) -> AwsResult<()> {
    let mut followed = HashSet::new();
    let mut token = None;
    while let Some(next) = page(token).await?.filter(|next| !next.is_empty()) {
        if !followed.insert(next.clone()) {
            return Err(AwsError::refusal("", "", "AWS gave the same page token twice, so the list has no end"));
        }
        token = Some(next);
    }
    Ok(())
}
