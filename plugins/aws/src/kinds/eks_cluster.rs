//! EKS control planes. Add-ons and access entries go with one.

use super::prelude::*;
use super::{eks_capability, eks_fargate_profile, eks_node_group};

const LIST: Route = EKS.route("GET /clusters", "ListClusters");
const DESCRIBE: Route = EKS.route("GET /clusters/{name}", "DescribeCluster");
const DELETE: Route = EKS.route("DELETE /clusters/{name}", "DeleteCluster");
const TAGS: TagReads = TagReads {
    // A role may be allowed to describe only its own cluster.
    has_own_policy: true,
    ..TagReads::one_by_one(|batch| Box::pin(each_found(batch, async |one: &Resource| get(one.id()).await)))
};

pub const KIND: Kind = Kind {
    name: EKS_CLUSTER,
    reads: || vec![LIST.operation(), DESCRIBE.operation()],
    permits: || vec![DELETE.operation().subject("name", "id")],
    list: |reading| Box::pin(list(reading)),
    details: |reading, clusters| Box::pin(parts(reading, clusters)),
    look: |names| Box::pin(each_found(names, async |name: &&str| get(name).await)),
    status: "DELETING",
    delete: |items| slowly(items, |item| DELETE.call(&[&item.key.id])),
    ..BASE
};

#[derive(Deserialize)]
struct Answer {
    cluster: Cluster,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Cluster {
    arn: String,
    status: String,
    role_arn: String,
    version: Option<String>,
    endpoint: Option<String>,
    created_at: Option<f64>,
    deletion_protection: Option<bool>,
    resources_vpc_config: Network,
    identity: Option<Identity>,
    compute_config: Option<AutoMode>,
    tags: Option<TagMap>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Network {
    vpc_id: Option<String>,
    subnet_ids: Vec<String>,
    security_group_ids: Vec<String>,
    cluster_security_group_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AutoMode {
    node_role_arn: Option<String>,
}

#[derive(Deserialize)]
struct Identity {
    oidc: Option<Oidc>,
}

#[derive(Deserialize)]
struct Oidc {
    issuer: Option<String>,
}

async fn get(name: &str) -> AwsResult<Resource> {
    let Answer { cluster } = DESCRIBE.call(&[name]).json().await?;
    let (network, endpoint) = (&cluster.resources_vpc_config, cluster.endpoint.as_deref());
    let own_group = &network.cluster_security_group_id;
    let node_role = cluster.compute_config.and_then(|auto| auto.node_role_arn?.rsplit('/').next().map(String::from));
    Ok(Resource::new(EKS_CLUSTER, name)
        .labelled(name)
        .tagged(cluster.tags.unwrap_or_default().plain())
        .incarnated(Time::from_seconds(cluster.created_at))
        .within(network.vpc_id.as_deref().unwrap_or_default())
        .and(|fact| fact.at(endpoint.map(|url| url.trim_start_matches("https://"))))
        .refer(Uses, ROLE, &node_role)
        .with(Detail::ControlPlane { issuer: cluster.identity.and_then(|identity| identity.oidc?.issuer), node_role })
        .refer(Uses, SUBNET, &network.subnet_ids)
        .refer(Uses, SECURITY_GROUP, network.security_group_ids.iter().chain(own_group))
        .refer(Uses, ROLE, cluster.role_arn.rsplit('/').next())
        // EKS tries this group once, and leaves it behind if anything still uses it.
        .running(SECURITY_GROUP, own_group)
        .protected_if(cluster.deletion_protection == Some(true), "deletion protection is on")
        .in_state(&cluster.status, &["deleting"], &[])
        .select(ARN, [&cluster.arn])
        .raw(json!({
            "name": name,
            "arn": cluster.arn,
            "version": cluster.version,
            "endpoint": endpoint,
            "status": cluster.status,
        })))
}

async fn names(call: Call) -> Found {
    let pick = |name: String| Some(Resource::new(EKS_CLUSTER, &name).with_unread_tags());
    call.with("maxResults", 100).json_list(Paging::by("nextToken", "clusters"), &pick).await
}

pub async fn abroad(region: &str) -> Found {
    names(LIST.call(&[]).abroad(region)).await
}

async fn list(reading: &Reading<'_>) -> Found {
    let listed = names(LIST.call(&[])).await?;
    // The ones that are looked for must be read, or their protection would go unseen.
    let is_wanted = |cluster: &Resource| reading.clusters.as_ref().is_none_or(|names| names.contains(cluster.id()));
    let (wanted, others): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_wanted);
    let wanted = each_found(&wanted, async |cluster: &Resource| get(cluster.id()).await);
    let (wanted, mut others) = try_join!(wanted, TAGS.complete(reading, others))?;
    // Of one that the memo knows there are only its tags. It is looked up if it turns out to hold anything.
    others.retain(|cluster| cluster.fact.detail != Detail::None);
    Ok(wanted.into_iter().chain(others).collect())
}

/// The node groups, Fargate profiles and capabilities of these clusters.
async fn parts(reading: &Reading<'_>, clusters: Vec<Resource>) -> Found {
    let of_cluster = async |cluster: &Resource| {
        let name = cluster.id();
        let capabilities =
            async { Ok(if reading.brief { Vec::new() } else { eks_capability::of_cluster(reading, name).await }) };
        let lists = try_join!(eks_node_group::of_cluster(name), eks_fargate_profile::of_cluster(name), capabilities)?;
        Ok(<[_; 3]>::from(lists))
    };
    Ok(each_found(&clusters, of_cluster).await?.into_iter().flatten().flatten().collect())
}
