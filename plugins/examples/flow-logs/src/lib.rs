//! Deletes the flow logs of the VPCs that the built-in `aws` plugin finds. Run it beside that plugin.
//!
//! `aws` has the kind `flow-log` too. When a file declares a built-in kind, khost uses the file's.

use std::collections::BTreeSet;

use chrono::DateTime;
use khost_sdk::v0_2::cloud::Request;
use khost_sdk::v0_2::{Claim, Description, Error, Evidence, Field, Item, Key, Operation, Plugin, Progress};
use khost_sdk::v0_2::{Result, Scope, Watch, try_join_all};
use roxmltree::{Document, Node};

const KIND: &str = "flow-log";

struct FlowLogs;
khost_sdk::v0_2::export!(FlowLogs);

impl Plugin for FlowLogs {
    fn describe() -> Description {
        Description::new("flow-logs", env!("CARGO_PKG_VERSION"), "aws")
            .setting("region", "The AWS region", true)
            .read(Operation::new("ec2", "DescribeFlowLogs"))
            .kind(KIND, 1, vec![Operation::new("ec2", "DeleteFlowLogs").subject("FlowLogId.*", "id")])
            .source("flow-logs", &["vpc"], &[KIND])
    }

    async fn discover(scope: &Scope, _source: &str, known: &[Item]) -> Result<Vec<Item>> {
        let vpcs = known.iter().filter(|vpc| vpc.is_owned());
        Ok(try_join_all(vpcs.map(|vpc| find(scope, "resource-id", &vpc.key.id))).await?.concat())
    }

    async fn delete(_scope: &Scope, items: &[Item]) -> Result<Vec<Progress>> {
        let remove = async |item: &Item| {
            let response = ec2("DeleteFlowLogs").query("FlowLogId.1", &item.key.id).send().await?;
            // EC2 may report a failure inside a success, so a poll has the last word.
            if !String::from_utf8_lossy(&response.body).contains("InvalidFlowLogId.NotFound") {
                return response.ok().map(|_| Progress::Pending(String::new()));
            }
            Ok(Progress::Gone)
        };
        try_join_all(items.iter().map(remove)).await
    }

    async fn poll(scope: &Scope, watches: &[Watch]) -> Result<Vec<Progress>> {
        let found = try_join_all(watches.iter().map(|watch| find(scope, "flow-log-id", &watch.item.key.id))).await?;
        let progress =
            |logs: &Vec<Item>| logs.first().map_or(Progress::Gone, |log| Progress::Present(log.tags.clone()));
        Ok(found.iter().map(progress).collect())
    }
}

/// The host adds `Version`, moves the parameters into the body and signs.
fn ec2(action: &str) -> Request {
    Request::new("ec2", "POST", "/").query("Action", action)
}

async fn find(scope: &Scope, filter: &str, value: &str) -> Result<Vec<Item>> {
    let first = ec2("DescribeFlowLogs").query("Filter.1.Name", filter).query("Filter.1.Value.1", value);
    let (mut items, mut request, mut asked) = (Vec::new(), first.clone(), BTreeSet::new());
    while asked.insert(request.path.clone()) {
        let body = request.send().await?.ok()?.body;
        let body = String::from_utf8_lossy(&body);
        let page = Document::parse(&body).map_err(|error| Error::Other(error.to_string()))?;
        if !page.root_element().has_tag_name("DescribeFlowLogsResponse") {
            return Err(Error::Other("the answer is not a list of flow logs".into()));
        }
        items.extend(entries(page.root_element(), "flowLogSet").map(|log| item(scope, log)));
        match text(page.root_element(), "nextToken") {
            "" => return Ok(items),
            token => request = first.clone().query("NextToken", token),
        }
    }
    Err(Error::Other("the pages of flow logs go in a circle".into()))
}

fn item(scope: &Scope, log: Node) -> Item {
    let vpc = text(log, "resourceId");
    let tags: Vec<_> = entries(log, "tagSet").map(|tag| Field::new(text(tag, "key"), text(tag, "value"))).collect();
    let not_ours = |tag: &&Field| match tag.name.strip_prefix("kubernetes.io/cluster/") {
        Some(cluster) => cluster != scope.cluster || tag.value != "owned",
        None => tag.name == "KubernetesCluster" && tag.value != scope.cluster,
    };
    let id = text(log, "flowLogId");
    let item = match tags.iter().find(not_ours) {
        Some(tag) => Item::new(KIND, id, Claim::Shared, Evidence::Tag(tag.clone())),
        None => Item::new(KIND, id, Claim::Owned, Evidence::tie(Key::new("vpc", vpc), format!("logs the VPC {vpc}"))),
    };
    let created = DateTime::parse_from_rfc3339(text(log, "creationTime")).ok();
    Item { tags, created: created.and_then(|time| time.timestamp().try_into().ok()), ..item.blocking("vpc", [vpc]) }
}

fn entries<'a>(parent: Node<'a, 'a>, list: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent
        .children()
        .filter(move |node| node.has_tag_name(list))
        .flat_map(|set| set.children())
        .filter(Node::is_element)
}

fn text<'a>(parent: Node<'a, 'a>, name: &str) -> &'a str {
    parent.children().find(|node| node.has_tag_name(name)).and_then(|node| node.text()).unwrap_or_default()
}
