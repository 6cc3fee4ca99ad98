//! A deletion cuts a server's power. So one that has a volume of users' data is shut down first.

use khost_kit::prelude::*;
use khost_kit::rest::Step;
use khost_kit::sdk::cloud::escape;
use khost_kit::sdk::{Finding, Operation, Progress};

use crate::api::API;

/// The state of such a server's item.
const HAS_DATA: &str = "true";
/// A system that hangs never shuts down, so it is asked only this often. The host tries ever more slowly.
const MOST_REQUESTS: usize = 7;

pub const SHUTDOWN: Step = Step {
    reads: || vec![Operation::new(API.service, "GET /servers/{id}/actions")],
    permits: || vec![Operation::new(API.service, "POST /servers/{id}/actions/shutdown").subject("id", "id")],
    run: |item| Box::pin(async { shut_down(item).await.unwrap_or_else(|failure| Some(failure.progress())) }),
};

pub fn note_servers_with_data(finding: &mut Finding) {
    let data = finding.items.iter().filter(|item| item.data.is_some());
    let servers: Vec<_> = data.flat_map(|volume| volume.blocked_by.clone()).collect();
    for server in finding.items.iter_mut().filter(|item| servers.contains(&item.key)) {
        server.state = HAS_DATA.into();
    }
}

async fn shut_down(item: &Item) -> Result<Option<Progress>, Failure> {
    if item.state != HAS_DATA {
        return Ok(None);
    }
    let path = format!("/servers/{}", escape(&item.key.id));
    let server = API.find(API.request("GET", &path), "server").await?.unwrap_or_default();
    if !matches!(server.text("status"), "running" | "stopping") || server.ids("volumes").is_empty() {
        return Ok(None);
    }
    let actions = Record(API.call(API.request("GET", format!("{path}/actions")).query("sort", "id:desc")).await?);
    let requests = actions.texts("actions/command").into_iter().take_while(|&it| it == "shutdown_server").count();
    if requests >= MOST_REQUESTS {
        return Ok(None);
    }
    API.send(API.request("POST", format!("{path}/actions/shutdown"))).await?;
    Ok(Some(Progress::Blocked("it is shutting down, since it has a volume of users' data".into())))
}
