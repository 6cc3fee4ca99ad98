//! EKS capabilities, such as Argo CD. A control plane cannot go while it has one. What one manages stays.

use super::eks_part::{self, Part};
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
    permits: || eks_part::permit(DELETE.operation().needing(TO_DELETE)),
    look: |ids| Box::pin(eks_part::look(ids, get)),
    status: "DELETING",
    delete: |items| slowly(items, |item| eks_part::call(DELETE, item)),
    ..BASE
};

#[derive(Deserialize)]
struct Answer {
    capability: Part,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    capability_name: String,
}

async fn get(cluster: &str, name: &str) -> AwsResult<Resource> {
    let Answer { capability } = DESCRIBE.call(&[cluster, name]).json().await?;
    Ok(capability.resource(CAPABILITY, "capabilityName", cluster, name))
}

/// Not every partition has the call, and EKS itself refuses a cluster that has one. So a failure stops no run.
pub async fn of_cluster(reading: &Reading<'_>, cluster: &str) -> Vec<Resource> {
    let read = async {
        let pick = |capability: Summary| Some(capability.capability_name);
        let names = LIST.call(&[cluster]).json_list(Paging::by("nextToken", "capabilities"), &pick).await?;
        each_found(&names, async |name: &String| get(cluster, name).await).await
    };
    unless_gone(read.await).map_err(|error| reading.partly(CAPABILITY, error)).ok().flatten().unwrap_or_default()
}
