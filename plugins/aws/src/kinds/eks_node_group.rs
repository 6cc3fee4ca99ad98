//! EKS's managed node groups. One takes its scaling groups and its SSH security group along.

use super::prelude::*;

const LIST: Route = EKS.route("GET /clusters/{cluster}/node-groups", "ListNodegroups");
const DESCRIBE: Route = EKS.route("GET /clusters/{cluster}/node-groups/{name}", "DescribeNodegroup");
const DELETE: Route = EKS.route("DELETE /clusters/{cluster}/node-groups/{name}", "DeleteNodegroup");

pub const KIND: Kind = Kind {
    name: NODE_GROUP,
    reads: || vec![LIST.operation(), DESCRIBE.operation()],
    permits: || vec![DELETE.operation().subject("name", "name").parent("cluster", "cluster")],
    look: |ids| {
        let names = ids.iter().filter_map(|id| id.split_once('/'));
        Box::pin(each_found(names, async |(cluster, name): (&str, &str)| get(cluster, name).await))
    },
    status: "DELETING",
    delete: |items| slowly(items, |item| DELETE.call(&item.key.id.split('/').collect::<Vec<_>>())),
    ..BASE
};

#[derive(Deserialize)]
struct Answer {
    nodegroup: Group,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    nodegroup_arn: String,
    status: String,
    node_role: String,
    created_at: Option<f64>,
    subnets: Option<Vec<String>>,
    launch_template: Option<Template>,
    resources: Option<Parts>,
    health: Option<Health>,
    tags: Option<TagMap>,
}

#[derive(Deserialize)]
struct Template {
    id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parts {
    auto_scaling_groups: Option<Vec<ScalingGroup>>,
    remote_access_security_group: Option<String>,
}

#[derive(Deserialize)]
struct ScalingGroup {
    name: String,
}

#[derive(Deserialize)]
struct Health {
    issues: Option<Vec<Issue>>,
}

#[derive(Deserialize)]
struct Issue {
    message: Option<String>,
}

async fn get(cluster: &str, name: &str) -> AwsResult<Resource> {
    let Answer { nodegroup: group } = DESCRIBE.call(&[cluster, name]).json().await?;
    let parts = group.resources.unwrap_or_default();
    let issues = group.health.and_then(|health| health.issues).into_iter().flatten();
    let issues: Vec<_> = issues.filter_map(|issue| issue.message).collect();
    let setback = (group.status == "DELETE_FAILED").then(|| format!("EKS could not delete it: {}", issues.join("; ")));
    Ok(Resource::new(NODE_GROUP, &format!("{cluster}/{name}"))
        .named(name)
        .tagged(group.tags.unwrap_or_default().plain())
        .incarnated(Time::from_seconds(group.created_at))
        .refer(Uses, EKS_CLUSTER, [cluster])
        .refer(Uses, SUBNET, group.subnets.unwrap_or_default())
        .refer(Uses, ROLE, group.node_role.rsplit('/').next())
        .refer(Names, LAUNCH_CONFIG, group.launch_template.and_then(|template| template.id))
        .running(SCALING_GROUP, parts.auto_scaling_groups.iter().flatten().map(|group| &group.name))
        .running(SECURITY_GROUP, &parts.remote_access_security_group)
        .in_state(&group.status, &["deleting"], &[])
        .set_back(setback)
        .select("cluster", [cluster])
        .select("name", [name])
        .select(ARN, [&group.nodegroup_arn])
        .raw(json!({"nodegroupName": name, "clusterName": cluster, "status": group.status})))
}

pub async fn of_cluster(cluster: &str) -> Found {
    let names: Vec<String> = LIST.call(&[cluster]).json_list(Paging::by("nextToken", "nodegroups"), &Some).await?;
    each_found(&names, async |name: &String| get(cluster, name).await).await
}
