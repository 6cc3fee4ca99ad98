//! Reading a list to its end.

use crate::{AwsError, AwsResult};

/// Calls `page` with each token in turn, starting with none, until it returns no next token.
/// Only the token tells the end: AWS may send an empty page in the middle of a list.
pub async fn each_page(mut page: impl AsyncFnMut(Option<String>) -> AwsResult<Option<String>>) -> AwsResult<()> {
    let mut token = None;
    loop {
        let next = page(token.clone()).await?.filter(|next| !next.is_empty());
        if next.is_none() {
            return Ok(());
        }
        if next == token {
            return Err(AwsError::other("AWS gave the same page token twice, so the list has no end"));
        }
        token = next;
    }
}
