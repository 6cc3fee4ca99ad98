//! EKS capabilities, such as Argo CD. A control plane cannot go while it has one. What one manages stays.

use super::prelude::*;

const LIST: Route = EKS.route("GET /clusters/{cluster}/capabilities", "ListCapabilities");
const DESCRIBE: Route = EKS.route("GET /clusters/{cluster}/capabilities/{name}", "DescribeCapability");
const DELETE: Route = EKS.route("DELETE /clusters/{cluster}/capabilities/{name}", "DeleteCapability");
/// A capability has an access entry, and Argo CD also an application in IAM Identity Center.
const TO_DELETE: &[&str] = &[
    "eks:DeleteCapability",
    "eks:DisassociateAccessPolicy",
    "eks:ListAssociatedAccessPolicies",
    "sso:DeleteApplication",
    "sso:DeleteApplicationAccessScope",
    "sso:DeleteApplicationAssignment",
    "sso:DeleteApplicationAuthenticationMethod",
    "sso:DeleteApplicationGrant",
    "sso:DescribeInstance",
    "sso:DescribeRegisteredRegions",
    "sso:ListApplicationAssignments",
];

pub const KIND: Kind = Kind {
    name: CAPABILITY,
    reads: || vec![LIST.operation(), DESCRIBE.operation()],
    permits: || vec![DELETE.operation().needing(TO_DELETE).subject("name", "name").parent("cluster", "cluster")],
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
    capability: Capability,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Capability {
    capability_name: String,
    arn: String,
    status: String,
    role_arn: String,
    created_at: Option<f64>,
    tags: Option<TagMap>,
}

async fn get(cluster: &str, name: &str) -> AwsResult<Resource> {
    let Answer { capability } = DESCRIBE.call(&[cluster, name]).json().await?;
    Ok(Resource::new(CAPABILITY, &format!("{cluster}/{name}"))
        .named(name)
        .tagged(capability.tags.unwrap_or_default().plain())
        .incarnated(Time::from_seconds(capability.created_at))
        .refer(Uses, EKS_CLUSTER, [cluster])
        .refer(Uses, ROLE, capability.role_arn.rsplit('/').next())
        .in_state(&capability.status, &["deleting"], &[])
        .set_back((capability.status == "DELETE_FAILED").then(|| "EKS could not delete it".into()))
        .select("cluster", [cluster])
        .select("name", [name])
        .select(ARN, [&capability.arn])
        .raw(json!({"capabilityName": name, "clusterName": cluster, "status": capability.status})))
}

/// Not every partition has the call, and EKS itself refuses a cluster that has one. So a failure stops no run.
pub async fn of_cluster(reading: &Reading<'_>, cluster: &str) -> Vec<Resource> {
    let read = async {
        let pick = |capability: Capability| Some(capability.capability_name);
        let names = LIST.call(&[cluster]).json_list(Paging::by("nextToken", "capabilities"), &pick).await?;
        each_found(&names, async |name: &String| get(cluster, name).await).await
    };
    unless_gone(read.await).map_err(|error| reading.partly(CAPABILITY, error)).ok().flatten().unwrap_or_default()
}
