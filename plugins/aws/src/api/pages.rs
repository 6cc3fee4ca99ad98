//! Reading a list a page at a time, so that only what is wanted stays in memory.

use std::collections::BTreeSet;

use khost_sdk::Value;
use serde::de::DeserializeOwned;

use super::call::Call;
use super::error::{AwsError, AwsResult};
use super::xml::Element;

/// What a list's parts are called.
#[derive(Clone, Copy)]
pub struct Paging {
    /// The member of the answer that holds the records.
    pub records: &'static str,
    /// The member that holds the next page's token.
    pub told: &'static str,
    /// The parameter that takes that token.
    pub asked: &'static str,
}

impl Paging {
    /// For a list whose token has one name in both directions.
    pub const fn by(token: &'static str, records: &'static str) -> Self {
        Self { records, told: token, asked: token }
    }

    /// As load balancing and EFS page.
    pub const fn by_next_marker(records: &'static str) -> Self {
        Self { records, told: "NextMarker", asked: "Marker" }
    }
}

/// The tokens that a list has given so far.
#[derive(Default)]
pub struct Tokens(BTreeSet<String>);

impl Tokens {
    /// Fails if `token` has come before, since the list would then never end.
    pub fn note(&mut self, call: &Call, token: String) -> AwsResult<()> {
        if self.0.insert(token) {
            return Ok(());
        }
        Err(AwsError::refusal(call.permission(), "", "AWS gave the same page token twice"))
    }
}

impl Call {
    /// Keeps what `pick` makes of each record of a list in XML.
    pub async fn xml_list<T: DeserializeOwned, R>(
        self,
        paging: Paging,
        pick: &dyn Fn(T) -> Option<R>,
    ) -> AwsResult<Vec<R>> {
        let (mut picked, mut pages) = (Vec::new(), self.pages(paging));
        while pages.has_more() {
            picked.extend(pages.xml().await?.into_iter().filter_map(pick));
        }
        Ok(picked)
    }

    /// The same for a list in JSON.
    pub async fn json_list<T: DeserializeOwned, R>(
        self,
        paging: Paging,
        pick: &dyn Fn(T) -> Option<R>,
    ) -> AwsResult<Vec<R>> {
        let (mut picked, mut pages) = (Vec::new(), self.pages(paging));
        while pages.has_more() {
            picked.extend(pages.json().await?.into_iter().filter_map(pick));
        }
        Ok(picked)
    }

    pub fn pages(self, paging: Paging) -> Pages {
        Pages { call: self, paging, tokens: Tokens::default(), has_more: true }
    }
}

/// A list that is being read.
pub struct Pages {
    /// The call for the next page.
    call: Call,
    paging: Paging,
    tokens: Tokens,
    has_more: bool,
}

impl Pages {
    pub fn has_more(&self) -> bool {
        self.has_more
    }

    /// The next page of a list in XML.
    pub async fn xml<T: DeserializeOwned>(&mut self) -> AwsResult<Vec<T>> {
        let list = self.next_element().await?;
        self.call.read(&list)
    }

    /// The next page of a list in JSON.
    pub async fn json<T: DeserializeOwned>(&mut self) -> AwsResult<Vec<T>> {
        let list = self.next_value().await?;
        self.call.read_json(&list)
    }

    async fn next_element(&mut self) -> AwsResult<Element> {
        let mut page = self.call.element().await?;
        self.turn(page.text_of(self.paging.told), page.text_of("IsTruncated").map(|text| text == "true"))?;
        Ok(page.take(self.paging.records).unwrap_or_default())
    }

    async fn next_value(&mut self) -> AwsResult<Value> {
        let mut page = self.call.object().await?;
        self.turn(page.get(self.paging.told).and_then(Value::as_str), None)?;
        Ok(page.remove(self.paging.records).filter(|list| !list.is_null()).unwrap_or(Value::Array(Vec::new())))
    }

    fn turn(&mut self, token: Option<&str>, truncated: Option<bool>) -> AwsResult<()> {
        match (token.filter(|token| !token.is_empty()), truncated) {
            (None, Some(true)) => return Err(self.call.damaged(&"it says that more follows, and not where")),
            (None, _) | (_, Some(false)) => self.has_more = false,
            (Some(token), _) => {
                self.tokens.note(&self.call, token.into())?;
                self.call = self.call.clone().with(self.paging.asked, token);
            }
        }
        Ok(())
    }
}
