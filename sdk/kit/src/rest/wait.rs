//! How to tell that a deletion has ended. A 202 never means gone.

use std::collections::BTreeMap;

use khost_sdk::cloud::{Response, escape};
use khost_sdk::{Description, Error, Operation, Progress, Result, try_join_all};

use super::api::{Api, Cause, Failure};
use super::record::{Record, damaged, field, take_list};

#[derive(Clone, Copy)]
pub enum Wait {
    /// Look the resource up until it is gone.
    UntilGone,
    /// Any success but a 202 means that it is gone.
    AtOnce,
    /// The answer names an operation, which has a status.
    Operation(&'static Operations),
    /// The answer has a URL in this header, which answers 202 until the end. `read` is that URL's operation in the
    /// manifest, such as `GET /operations/{id}`.
    Link { header: &'static str, read: &'static str },
}

pub struct Operations {
    /// Where a deletion's answer has the operation's id.
    pub started: &'static str,
    /// One is read at `PATH/ID`.
    pub path: &'static str,
    /// Where the answer has it, or with `many` the list of them.
    pub record: &'static str,
    /// Set if `PATH?id=…&id=…` reads many at once, to the most that it takes.
    pub many: Option<usize>,
    /// Where an operation has its status, and the values that end it.
    pub status: &'static str,
    pub done: &'static [&'static str],
    pub failed: &'static [&'static str],
}

impl Operations {
    pub const PLAIN: Self = Self {
        started: "id",
        path: "/operations",
        record: "",
        many: None,
        status: "status",
        done: &["done"],
        failed: &["failed"],
    };

    async fn read(&self, api: &Api, tickets: &[&str]) -> Result<Vec<(String, Progress)>, Failure> {
        if self.many.is_none() {
            let answer = api.call(api.request("GET", format!("{}/{}", self.path, escape(tickets[0])))).await?;
            let operation = Record(field(&answer, self.record).cloned().unwrap_or_default());
            return Ok(vec![self.progress(api, tickets[0].into(), &operation)?]);
        }
        let request = tickets.iter().fold(api.request("GET", self.path), |request, id| request.query("id", id));
        let operations = take_list(&mut api.call(request).await?, self.record)?.into_iter().map(Record);
        Ok(operations.map(|it| self.progress(api, it.required("id")?, &it)).collect::<Result<_>>()?)
    }

    fn progress(&self, api: &Api, id: String, operation: &Record) -> Result<(String, Progress)> {
        let status = operation.required(self.status)?;
        let progress = if self.done.contains(&status.as_str()) {
            Progress::Gone
        } else if self.failed.contains(&status.as_str()) {
            let said = api.problem.iter().flat_map(|path| operation.ids(path)).collect::<Vec<_>>().join(": ");
            Progress::Failed(Error::Transient(format!("its deletion {id} ended as {status}: {said}")))
        } else {
            Progress::Pending(id.clone())
        };
        Ok((id, progress))
    }
}

impl Wait {
    pub fn describe(self, api: &Api, manifest: Description) -> Description {
        let operation = |name: &str| Operation::new(api.service, name);
        match self {
            Self::UntilGone | Self::AtOnce => manifest,
            Self::Link { read, .. } => manifest.read(operation(read)),
            Self::Operation(Operations { path, many: None, .. }) => {
                manifest.read(operation(&format!("GET {path}/{{id}}")))
            }
            Self::Operation(Operations { path, .. }) => {
                manifest.read(operation(&format!("GET {path}")).repeating(&["id"]))
            }
        }
    }

    /// Where an item stands whose deletion had this success. With the empty ticket it is looked up.
    pub fn started(self, response: &Response) -> Progress {
        let answer = response.json().map(Record);
        let ticket = match self {
            Self::AtOnce | Self::Operation(_) if response.status == 200 && answer.is_err() => {
                return Progress::Failed(damaged("it says 200 to a deletion, and is no JSON"));
            }
            Self::AtOnce if response.status != 202 => return Progress::Gone,
            Self::AtOnce | Self::UntilGone => None,
            Self::Link { header, .. } => response.header(header).map(String::from),
            Self::Operation(it) => answer.and_then(|answer| answer.required(it.started)).ok(),
        };
        Progress::Pending(ticket.unwrap_or_default())
    }

    /// What the operations behind these tickets say, but for those that are forgotten or leave it to a look-up.
    pub async fn read(self, api: &Api, tickets: &[&str]) -> Result<BTreeMap<String, Progress>> {
        let most = if let Self::Operation(Operations { many: Some(most), .. }) = self { *most } else { 1 };
        let read = async |tickets: &[&str]| {
            let told = match self {
                Self::UntilGone | Self::AtOnce => Ok(Vec::new()),
                Self::Link { .. } => follow(api, tickets[0]).await,
                Self::Operation(operations) => operations.read(api, tickets).await,
            };
            match told {
                Err(failure) if failure.status == 404 || failure.cause == Cause::Gone => Ok(Vec::new()),
                told => told.map_err(Error::from),
            }
        };
        Ok(try_join_all(tickets.chunks(most).map(read)).await?.into_iter().flatten().collect())
    }
}

/// At its end a link answers as the deletion would have, had it waited.
async fn follow(api: &Api, link: &str) -> Result<Vec<(String, Progress)>, Failure> {
    let progress = match api.send(api.request("GET", link)).await {
        Ok(response) if response.status == 202 => Progress::Pending(link.into()),
        Ok(_) => return Ok(Vec::new()),
        Err(failure) if matches!(failure.status, 0 | 404) => return Err(failure),
        Err(failure) => failure.progress(),
    };
    Ok(vec![(link.into(), progress)])
}
