//! The links by which a deletion is followed.

use std::collections::BTreeMap;

use khost_kit::prelude::*;
use khost_kit::sdk::cloud::Response;
use khost_kit::sdk::{Error, Operation, Progress, try_join_all};

use crate::arm::{self, API};
use crate::id::{self, Id};

fn paths() -> Vec<String> {
    let regional = ["operations", "operationResults", "DiskOperations", "capsOperations"]
        .map(|list| format!("/providers/{{namespace}}/locations/{{location}}/{list}/{{operation}}"));
    let of_zones = ["dnsOperationStatuses", "privateDnsOperationStatuses"]
        .map(|list| format!("/resourceGroups/{{group}}/providers/Microsoft.Network/{list}/{{operation}}"));
    regional.into_iter().chain(of_zones).chain(["/operationresults/{operation}".into()]).collect()
}

pub fn reads() -> Vec<Operation> {
    let read = |path: &String| arm::operation("GET", path, "Microsoft.Resources/subscriptions/operationresults/read");
    paths().iter().map(read).collect()
}

/// Where an item stands whose deletion was accepted. Without a link of a known form, it is looked up instead.
pub fn started(response: &Response) -> Progress {
    if response.status != 202 {
        return Progress::Gone;
    }
    let is_known = |link: &&str| {
        let path = link.split('?').next().and_then(|url| url.splitn(4, '/').nth(3));
        let id = Id::new(path.unwrap_or_default());
        paths().iter().any(|known| id::bind(known, &id).is_some())
    };
    let link = ["azure-asyncoperation", "location"].into_iter().filter_map(|name| response.header(name)).find(is_known);
    Progress::Pending(link.unwrap_or_default().into())
}

pub async fn read(links: &[&str]) -> Result<BTreeMap<String, Progress>> {
    let told = try_join_all(links.iter().map(|link| follow(link))).await?;
    Ok(links.iter().zip(told).filter_map(|(&link, progress)| Some((link.into(), progress?))).collect())
}

/// None if only a look-up can tell.
async fn follow(ticket: &str) -> Result<Option<Progress>> {
    let link = ticket.split('#').next().unwrap_or_default();
    let response = match API.send(API.request("GET", link)).await {
        Ok(response) => response,
        Err(failure) if failure.status == 404 || matches!(failure.error, Error::Denied(_)) => return Ok(None),
        Err(failure) if failure.status == 0 => return Err(failure.error),
        // At its end, `Location` answers as the deletion would have.
        Err(failure) => return Ok(Some(failure.progress())),
    };
    let body = Record(response.json().unwrap_or_default());
    Ok(match body.text("status").to_lowercase().as_str() {
        "" if response.status != 202 => None,
        // AKS may send an `error` beside it.
        "succeeded" => Some(Progress::Gone),
        "failed" | "canceled" => Some(failed(body)),
        // Progress shows what follows the `#`.
        _ => Some(Progress::Pending(format!("{link}#Deleting"))),
    })
}

fn failed(body: Record) -> Progress {
    let [status, code, message] = ["status", "error/code", "error/message"].map(|path| body.text(path));
    let said = format!("its deletion ended as {status}: {code}: {message}");
    let error = if code.ends_with("AuthorizationFailed") { Error::Denied(said) } else { Error::Transient(said) };
    let mut failure = Failure { body, ..error.into() };
    arm::explain(&mut failure);
    failure.progress()
}
