//! What an EKS cluster's node groups, Fargate profiles and capabilities have in common. An id is `cluster/name`.

use khost_sdk::Operation;

use super::prelude::*;

/// The members that every part's record has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Part {
    #[serde(alias = "nodegroupArn", alias = "fargateProfileArn")]
    arn: String,
    status: String,
    #[serde(alias = "nodeRole", alias = "podExecutionRoleArn")]
    role_arn: String,
    created_at: Option<f64>,
    subnets: Option<Vec<String>>,
    health: Option<Health>,
    tags: Option<TagMap>,
}

#[derive(Deserialize)]
struct Health {
    issues: Option<Vec<Issue>>,
}

#[derive(Deserialize)]
struct Issue {
    message: Option<String>,
}

impl Part {
    /// `name_member` is what EKS calls the name of such a part.
    pub fn resource(self, kind: &'static str, name_member: &str, cluster: &str, name: &str) -> Resource {
        let issues = self.health.and_then(|health| health.issues).into_iter().flatten();
        let issues: Vec<_> = issues.filter_map(|issue| issue.message).collect();
        let cause = if issues.is_empty() { String::new() } else { format!(": {}", issues.join("; ")) };
        Resource::new(kind, &format!("{cluster}/{name}"))
            .named(name)
            .tagged(self.tags.unwrap_or_default().plain())
            .incarnated(Time::from_seconds(self.created_at))
            .refer(Uses, EKS_CLUSTER, [cluster])
            .refer(Uses, SUBNET, self.subnets.unwrap_or_default())
            .refer(Uses, ROLE, self.role_arn.rsplit('/').next())
            .in_state(&self.status, &["deleting"], &[])
            .set_back((self.status == "DELETE_FAILED").then(|| format!("EKS could not delete it{cause}")))
            .select("cluster", [cluster])
            .select("name", [name])
            .select(ARN, [&self.arn])
            .raw(json!({name_member: name, "clusterName": cluster, "status": self.status}))
    }
}

pub fn permit(delete: Operation) -> Vec<Permit> {
    vec![delete.subject("name", "name").parent("cluster", "cluster")]
}

pub fn call(route: Route, item: &Item) -> Call {
    route.call(&item.key.id.split('/').collect::<Vec<_>>())
}

/// `get` takes the names of a cluster and of its part.
pub async fn look(ids: &[&str], get: impl AsyncFn(&str, &str) -> AwsResult<Resource>) -> Found {
    let names = ids.iter().filter_map(|id| id.split_once('/'));
    each_found(names, async |(cluster, name): (&str, &str)| get(cluster, name).await).await
}
