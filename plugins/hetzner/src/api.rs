//! Hetzner's requests, pages and error codes. The host adds the endpoint and the token.

use std::collections::BTreeMap;
use std::fmt;

use khost_sdk::v0_2::cloud::{Request, Response, escape};
use khost_sdk::v0_2::{Error, Key, Result, Value};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::resource::{Collection, Reference, Resource};

/// The provider, and its one service.
pub const SERVICE: &str = "hetzner";
/// The first is the most that Hetzner gives.
const PAGE_SIZES: [u32; 5] = [50, 49, 48, 47, 46];

#[derive(Deserialize)]
pub struct Action {
    pub status: String,
    pub error: Option<Problem>,
}

#[derive(Deserialize)]
pub struct Problem {
    code: String,
    message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.message, self.code)
    }
}

#[derive(Deserialize)]
struct Pagination {
    next_page: Option<u64>,
    total_entries: Option<u64>,
}

/// What Hetzner says to a deletion.
pub enum Reply {
    Done,
    NotFound,
    /// With the id of the action.
    Started(u64),
    InUse(String),
}

pub async fn list(collection: Collection) -> Result<Vec<Resource>> {
    // Within one listing the host answers a repeated read from memory, so each new start takes another page size.
    for page_size in PAGE_SIZES {
        if let Some(resources) = read_pages(collection, page_size).await? {
            return Ok(resources);
        }
    }
    Err(Error::Transient(format!("{} are being deleted too fast to be listed", collection.plural)))
}

/// `None` if the list shrank meanwhile, which moves unread entries to pages that have been read.
async fn read_pages(Collection { kind, plural, .. }: Collection, size: u32) -> Result<Option<Vec<Resource>>> {
    let first = Request::new(SERVICE, "GET", format!("/{plural}")).query("per_page", &size.to_string());
    let (mut found, mut page, mut total) = (BTreeMap::new(), 1, None);
    loop {
        let body: Value = first.clone().query("page", &page.to_string()).send().await?.ok()?.json()?;
        let resources: Vec<Resource> = part(&body, &format!("/{plural}"))?;
        found.extend(resources.into_iter().map(|resource| (resource.id, resource.of_kind(kind))));
        let Pagination { next_page, total_entries } = part(&body, "/meta/pagination")?;
        if total_entries.zip(total).is_some_and(|(now, before)| now < before) {
            return Ok(None);
        }
        total = total_entries;
        page = match next_page {
            None => return Ok(Some(found.into_values().collect())),
            Some(next) if next > page => next,
            Some(next) => return Err(Error::Other(format!("page {page} of {plural} leads back to page {next}"))),
        };
    }
}

pub async fn get(key: &Key) -> Result<Option<Resource>> {
    let Collection { kind, singular, plural } = Collection::of(key)?;
    Ok(one::<Resource>(plural, &key.id, singular).await?.map(|resource| resource.of_kind(kind)))
}

pub async fn action(id: &str) -> Result<Option<Action>> {
    one("actions", id, "action").await
}

pub async fn delete(key: &Key) -> Result<Reply> {
    let response = about("DELETE", Collection::of(key)?.plural, &key.id).send().await?;
    if let Some(problem) = problem(&response) {
        match problem.code.as_str() {
            "not_found" => return Ok(Reply::NotFound),
            "protected" => return Err(Error::Protected("deletion protection is on".into())),
            // `service_error` is what a volume that is still attached gets.
            "resource_in_use" | "locked" | "conflict" | "service_error" => {
                return Ok(Reply::InUse(problem.to_string()));
            }
            _ => {}
        }
    }
    match response.ok()? {
        Response { status: 204, .. } => Ok(Reply::Done),
        response => Ok(Reply::Started(part::<Reference>(&response.json()?, "/action")?.id)),
    }
}

async fn one<T: DeserializeOwned>(plural: &str, id: &str, singular: &str) -> Result<Option<T>> {
    let response = about("GET", plural, id).send().await?;
    // The status alone proves nothing: a proxy or a wrong endpoint answers with 404 too.
    if problem(&response).is_some_and(|problem| problem.code == "not_found") {
        return Ok(None);
    }
    part(&response.ok()?.json()?, &format!("/{singular}")).map(Some)
}

fn about(method: &str, plural: &str, id: &str) -> Request {
    Request::new(SERVICE, method, format!("/{plural}/{}", escape(id)))
}

fn problem(response: &Response) -> Option<Problem> {
    part(&response.json().ok()?, "/error").ok()
}

/// A part that the answer must have. One without it is damaged, not empty.
fn part<T: DeserializeOwned>(body: &Value, pointer: &str) -> Result<T> {
    T::deserialize(body.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|error| Error::Other(format!("unreadable answer, at {pointer}: {error}")))
}
