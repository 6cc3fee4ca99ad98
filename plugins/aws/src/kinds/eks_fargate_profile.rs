//! EKS's Fargate profiles.

use super::eks_part::{self, Part};
use super::prelude::*;

const LIST: Route = EKS.route("GET /clusters/{cluster}/fargate-profiles", "ListFargateProfiles");
const DESCRIBE: Route = EKS.route("GET /clusters/{cluster}/fargate-profiles/{name}", "DescribeFargateProfile");
const DELETE: Route = EKS.route("DELETE /clusters/{cluster}/fargate-profiles/{name}", "DeleteFargateProfile");

pub const KIND: Kind = Kind {
    name: FARGATE_PROFILE,
    reads: || vec![LIST.operation(), DESCRIBE.operation()],
    permits: || eks_part::permit(DELETE.operation()),
    look: |ids| Box::pin(eks_part::look(ids, get)),
    status: "DELETING",
    delete: |items| slowly(items, |item| eks_part::call(DELETE, item)),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    fargate_profile: Part,
}

async fn get(cluster: &str, name: &str) -> AwsResult<Resource> {
    let Answer { fargate_profile } = DESCRIBE.call(&[cluster, name]).json().await?;
    Ok(fargate_profile.resource(FARGATE_PROFILE, "fargateProfileName", cluster, name))
}

/// EKS deletes a cluster's profiles one at a time, so each waits for the one before.
pub async fn of_cluster(cluster: &str) -> Found {
    let paging = Paging::by("nextToken", "fargateProfileNames");
    let names: Vec<String> = LIST.call(&[cluster]).json_list(paging, &Some).await?;
    let mut profiles = each_found(&names, async |name: &String| get(cluster, name).await).await?;
    profiles.sort_by_key(|profile| (profile.fact.life == Life::Live, profile.fact.name.clone()));
    let mut previous = None;
    let after_previous = |profile: Resource| {
        let earlier = previous.replace(profile.id().to_owned());
        profile.refer(UsedBy, FARGATE_PROFILE, earlier)
    };
    Ok(profiles.into_iter().map(after_previous).collect())
}
