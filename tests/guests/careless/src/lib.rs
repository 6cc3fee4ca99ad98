//! Deletes the network that has the cluster's name. With `--set careless=yes`, a second deletion is an error to it.

use khost_sdk::v0_2::cloud::{Request, Response};
use khost_sdk::v0_2::{Claim, Description, Evidence, Item, Operation, Plugin, Progress, Result, Scope, Watch};

const NETWORKS: &str = "/compute/v1/projects/{project}/global/networks";
const KIND: &str = "network";

struct Careless;
khost_sdk::v0_2::export!(Careless);

async fn send(scope: &Scope, method: &str) -> Result<Response> {
    let networks = NETWORKS.replace("{project}", scope.require("project")?);
    Ok(Request::new("compute", method, format!("{networks}/{}", scope.cluster)).send().await?)
}

impl Plugin for Careless {
    fn describe() -> Description {
        let operation = |method: &str, permission: &str| {
            Operation::new("compute", &format!("{method} {NETWORKS}/{{name}}")).needing(&[permission])
        };
        Description::new("careless", "0.1.0", "google")
            .setting("project", "The project", true)
            .setting("careless", "Take 404 for a failure", false)
            .read(operation("GET", "compute.networks.get"))
            .kind(KIND, 1, vec![operation("DELETE", "compute.networks.delete").subject("name", "id")])
            .source("networks", &[], &[KIND])
    }

    async fn discover(scope: &Scope, _source: &str, _known: &[Item]) -> Result<Vec<Item>> {
        let item = Item::new(KIND, &scope.cluster, Claim::Owned, Evidence::Name("the cluster's".into()));
        Ok(if send(scope, "GET").await?.status == 404 { Vec::new() } else { vec![item] })
    }

    async fn delete(scope: &Scope, _items: &[Item]) -> Result<Vec<Progress>> {
        let response = send(scope, "DELETE").await?;
        if response.status != 404 || scope.setting("careless").is_some() {
            response.ok()?;
        }
        Ok(vec![Progress::Gone])
    }

    async fn poll(scope: &Scope, _watches: &[Watch]) -> Result<Vec<Progress>> {
        Ok(vec![if send(scope, "GET").await?.status == 404 { Progress::Gone } else { Progress::Present(Vec::new()) }])
    }
}
