//! Reading a list a page at a time, so that only what is wanted stays in memory.

use std::collections::BTreeSet;

use khost_sdk::cloud::Request;
use khost_sdk::{Error, Result, Value};

use super::record::{damaged, field, id};

/// How often a list by numbers is started while it keeps shrinking.
const STARTS: u32 = 5;

/// How a list goes on. `told` is a path in the answer, and `asked` a query parameter.
#[derive(Clone, Copy)]
pub enum Paging {
    None,
    /// Each page but the last gives the next one's token.
    Token {
        told: &'static str,
        asked: &'static str,
    },
    /// `page` counts from 1, and the parameter `size` asks for `most` entries. The answer has the list's length at
    /// `total`, and perhaps the next page's number at `next`.
    Number {
        size: &'static str,
        most: u32,
        total: &'static str,
        next: Option<&'static str>,
    },
    /// Each page but the last gives the next one's URL, or a list of links in which that has the `rel` `next`.
    Link {
        told: &'static str,
    },
    /// As `Link`, in a field whose name ends in `told`. Only the parameter `asked` is taken from the link, since that may
    /// name another host or drop the list's filters.
    TokenInLink {
        told: &'static str,
        asked: &'static str,
    },
    /// The next page skips as many entries as have been read. The last page is empty.
    Offset {
        asked: &'static str,
    },
    /// The next page starts after the `id` of this one's last entry. The last page is empty.
    Marker {
        asked: &'static str,
    },
}

/// How far one reading of a list has come.
#[derive(Default)]
struct Place {
    pages: u64,
    entries: u64,
    last_id: Option<String>,
    total: Option<u64>,
}

impl Paging {
    /// What `pick` makes of the `entries` of every page that `send` gives.
    pub async fn read<T, E: From<Error>>(
        self,
        first: Request,
        send: impl AsyncFn(Request) -> Result<Value, E>,
        entries: impl Fn(&mut Value) -> Result<Vec<Value>>,
        pick: impl Fn(Value) -> Result<Option<T>>,
    ) -> Result<Vec<T>, E> {
        'starts: for start in 0..STARTS {
            let first = self.sized(&first, start);
            let (mut picked, mut place, mut asked) = (Vec::new(), Place::default(), BTreeSet::new());
            let mut next = Some(first.clone());
            while let Some(request) = next {
                if !asked.insert(request.path.clone()) {
                    return Err(damaged("its pages go in a circle").into());
                }
                let mut page = send(request).await?;
                let listed = entries(&mut page)?;
                if self.has_shrunk(&page, &mut place) {
                    continue 'starts;
                }
                next = self.next(&first, &page, &listed, &mut place)?;
                for entry in listed {
                    picked.extend(pick(entry)?);
                }
            }
            return Ok(picked);
        }
        Err(Error::Transient(format!("the list {} shrinks too fast to be read", first.path)).into())
    }

    /// Within one listing the host answers a repeated read from memory, so each new start takes another page size.
    fn sized(self, first: &Request, start: u32) -> Request {
        let Self::Number { size, most, .. } = self else { return first.clone() };
        first.clone().query(size, &most.saturating_sub(start).max(1).to_string())
    }

    /// That moves unread entries to pages that have been read.
    fn has_shrunk(self, page: &Value, place: &mut Place) -> bool {
        let Self::Number { total, .. } = self else { return false };
        let before = std::mem::replace(&mut place.total, field(page, total).and_then(Value::as_u64));
        place.total.zip(before).is_some_and(|(now, before)| now < before)
    }

    fn next(self, first: &Request, page: &Value, listed: &[Value], place: &mut Place) -> Result<Option<Request>> {
        let last_id = listed.last().and_then(|entry| id(&entry["id"]));
        let is_repeat = last_id.is_some() && last_id == place.last_id;
        (place.pages, place.entries, place.last_id) = (place.pages + 1, place.entries + listed.len() as u64, last_id);
        let (asked, value) = match self {
            Self::None => return Ok(None),
            Self::Link { told } => return Ok(link(field(page, told))?.map(|path| Request { path, ..first.clone() })),
            Self::Token { told, asked } => (asked, token(field(page, told))?),
            Self::TokenInLink { told, asked } => return after_link(first, page, told, asked),
            Self::Offset { .. } if is_repeat => return Err(damaged("its pages go in a circle")),
            Self::Offset { asked } => (asked, (!listed.is_empty()).then(|| place.entries.to_string())),
            Self::Marker { .. } if place.last_id.is_none() && !listed.is_empty() => {
                return Err(damaged("an entry has no `id`"));
            }
            Self::Marker { asked } => (asked, place.last_id.clone()),
            Self::Number { next: Some(next), .. } => {
                let told = field(page, next).ok_or_else(|| damaged(&format!("it has no `{next}`")))?;
                ("page", token(Some(told))?)
            }
            Self::Number { total, .. } => match place.total {
                None => return Err(damaged(&format!("it has no `{total}`"))),
                Some(total) if place.entries >= total && !is_repeat => return Ok(None),
                Some(_) if listed.is_empty() || is_repeat => return Err(damaged("it is shorter than it says")),
                Some(_) => ("page", Some((place.pages + 1).to_string())),
            },
        };
        Ok(value.map(|value| first.clone().query(asked, &value)))
    }
}

fn after_link(first: &Request, page: &Value, told: &str, asked: &str) -> Result<Option<Request>> {
    let links = page.as_object().into_iter().flatten().find(|(name, _)| name.ends_with(told));
    let Some(link) = link(links.map(|(_, links)| links))? else { return Ok(None) };
    let token = link.split(['?', '&']).find_map(|pair| pair.strip_prefix(asked)?.strip_prefix('='));
    let token = token.ok_or_else(|| damaged(&format!("the link to its next page has no `{asked}`")))?;
    // The token is escaped already.
    let mut next = first.clone().query(asked, "");
    next.path.push_str(token);
    Ok(Some(next))
}

fn token(told: Option<&Value>) -> Result<Option<String>> {
    match told {
        None | Some(Value::Null) => Ok(None),
        Some(token @ (Value::String(_) | Value::Number(_))) => Ok(id(token)),
        Some(_) => Err(damaged("what leads to its next page is no text or number")),
    }
}

/// The host takes a whole URL as a path, if it is below the service's endpoint.
fn link(told: Option<&Value>) -> Result<Option<String>> {
    match told {
        Some(Value::Array(links)) => token(links.iter().find(|link| link["rel"] == "next").map(|link| &link["href"])),
        _ => token(told),
    }
}
