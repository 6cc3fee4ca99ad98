//! IAM OpenID Connect providers, through which service accounts take on roles.

use super::prelude::*;

const ID: &str = "OpenIDConnectProviderArn";
const TAGS: TagReads =
    TagReads::one_by_one(|batch| Box::pin(each_found(batch, async |one: &Resource| get(one.id()).await)));
/// IAM's default quota is 100 providers, and it answers about ten calls a second.
const INDEX: Index = Index { region: Some("us-east-1"), ..Index::new("iam:oidc-provider", "oidc-provider/", 100) };

pub const KIND: Kind = Kind {
    name: OIDC_PROVIDER,
    reads: || IAM.operations(&["ListOpenIDConnectProviders", "GetOpenIDConnectProvider"]),
    permits: || vec![by_id(IAM, "DeleteOpenIDConnectProvider", ID)],
    list: |reading| Box::pin(list(reading)),
    look: |arns| Box::pin(each_found(arns, async |arn: &&str| get(arn).await)),
    delete: |items| at_once(items, |arn| IAM.call("DeleteOpenIDConnectProvider").with(ID, arn)),
    ..BASE
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    arn: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Provider {
    url: String,
    #[serde(rename = "ClientIDList")]
    clients: Vec<String>,
    create_date: Time,
    tags: Vec<Tag>,
}

fn resource(arn: &str) -> Resource {
    let name = arn.split_once(":oidc-provider/").map_or(arn, |(_, name)| name);
    Resource::new(OIDC_PROVIDER, arn).named(name).global().with_unread_tags()
}

async fn list(reading: &Reading<'_>) -> Found {
    let (call, paging) = (IAM.call("ListOpenIDConnectProviders"), Paging::by("Marker", "OpenIDConnectProviderList"));
    let listed = call.xml_list(paging, &|entry: Entry| Some(resource(&entry.arn))).await?;
    let is_in_main_partition = listed.iter().all(|provider| provider.id().starts_with("arn:aws:"));
    TagReads { index: is_in_main_partition.then_some(INDEX), ..TAGS }.complete(reading, listed).await
}

async fn get(arn: &str) -> AwsResult<Resource> {
    let provider: Provider = IAM.call("GetOpenIDConnectProvider").with(ID, arn).xml().await?;
    let created = provider.create_date;
    let raw = json!({"Url": provider.url, "ClientIDList": provider.clients, "CreateDate": created.stamp()});
    Ok(resource(arn).tagged(provider.tags.plain()).incarnated(created).raw(raw))
}
