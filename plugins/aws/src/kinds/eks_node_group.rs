//! EKS's managed node groups. One takes its scaling groups and its SSH security group along.

use super::eks_part::{self, Part};
use super::prelude::*;

const LIST: Route = EKS.route("GET /clusters/{cluster}/node-groups", "ListNodegroups");
const DESCRIBE: Route = EKS.route("GET /clusters/{cluster}/node-groups/{name}", "DescribeNodegroup");
const DELETE: Route = EKS.route("DELETE /clusters/{cluster}/node-groups/{name}", "DeleteNodegroup");

pub const KIND: Kind = Kind {
    name: NODE_GROUP,
    reads: || vec![LIST.operation(), DESCRIBE.operation()],
    permits: || eks_part::permit(DELETE.operation()),
    look: |ids| Box::pin(eks_part::look(ids, get)),
    status: "DELETING",
    delete: |items| slowly(items, |item| eks_part::call(DELETE, item)),
    ..BASE
};

#[derive(Deserialize)]
struct Answer {
    nodegroup: Group,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    #[serde(flatten)]
    part: Part,
    launch_template: Option<Template>,
    resources: Option<Made>,
}

#[derive(Deserialize)]
struct Template {
    id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Made {
    auto_scaling_groups: Option<Vec<ScalingGroup>>,
    remote_access_security_group: Option<String>,
}

#[derive(Deserialize)]
struct ScalingGroup {
    name: String,
}

async fn get(cluster: &str, name: &str) -> AwsResult<Resource> {
    let Answer { nodegroup: Group { part, launch_template, resources } } =
        DESCRIBE.call(&[cluster, name]).json().await?;
    let made = resources.unwrap_or_default();
    Ok(part
        .resource(NODE_GROUP, "nodegroupName", cluster, name)
        .refer(Names, LAUNCH_CONFIG, launch_template.and_then(|template| template.id))
        .running(SCALING_GROUP, made.auto_scaling_groups.iter().flatten().map(|group| &group.name))
        .running(SECURITY_GROUP, &made.remote_access_security_group))
}

pub async fn of_cluster(cluster: &str) -> Found {
    let names: Vec<String> = LIST.call(&[cluster]).json_list(Paging::by("nextToken", "nodegroups"), &Some).await?;
    each_found(&names, async |name: &String| get(cluster, name).await).await
}
