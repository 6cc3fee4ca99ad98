//! EKS's Fargate profiles.

use super::prelude::*;

const LIST: Route = EKS.route("GET /clusters/{cluster}/fargate-profiles", "ListFargateProfiles");
const DESCRIBE: Route = EKS.route("GET /clusters/{cluster}/fargate-profiles/{name}", "DescribeFargateProfile");
const DELETE: Route = EKS.route("DELETE /clusters/{cluster}/fargate-profiles/{name}", "DeleteFargateProfile");

pub const KIND: Kind = Kind {
    name: FARGATE_PROFILE,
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
#[serde(rename_all = "camelCase")]
struct Answer {
    fargate_profile: Profile,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Profile {
    fargate_profile_arn: String,
    status: String,
    pod_execution_role_arn: String,
    created_at: Option<f64>,
    subnets: Option<Vec<String>>,
    tags: Option<TagMap>,
}

async fn get(cluster: &str, name: &str) -> AwsResult<Resource> {
    let Answer { fargate_profile: profile } = DESCRIBE.call(&[cluster, name]).json().await?;
    Ok(Resource::new(FARGATE_PROFILE, &format!("{cluster}/{name}"))
        .named(name)
        .tagged(profile.tags.unwrap_or_default().plain())
        .incarnated(Time::from_seconds(profile.created_at))
        .refer(Uses, EKS_CLUSTER, [cluster])
        .refer(Uses, SUBNET, profile.subnets.unwrap_or_default())
        .refer(Uses, ROLE, profile.pod_execution_role_arn.rsplit('/').next())
        .in_state(&profile.status, &["deleting"], &[])
        .set_back((profile.status == "DELETE_FAILED").then(|| "EKS could not delete it".into()))
        .select("cluster", [cluster])
        .select("name", [name])
        .select(ARN, [&profile.fargate_profile_arn])
        .raw(json!({"fargateProfileName": name, "clusterName": cluster, "status": profile.status})))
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
