//! IAM OpenID Connect providers, through which service accounts take on roles.

use khost_aws_client::{AwsResult, iam};
use khost_sdk::{Item, Progress, json};

use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations, stamp};
use crate::listing::Listing;
use crate::reading::{each_found, text};
use crate::writing::each;

pub const NAME: &str = "oidc-provider";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("iam", &["ListOpenIDConnectProviders", "GetOpenIDConnectProvider"]),
    permits: || vec![by_id("iam", "DeleteOpenIDConnectProvider", "OpenIDConnectProviderArn")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let providers = iam().list_open_id_connect_providers().send().await?;
    let arns = providers.open_id_connect_provider_list().iter().filter_map(|entry| entry.arn());
    each_found(arns, async |arn: &str| {
        let provider = iam().get_open_id_connect_provider().open_id_connect_provider_arn(arn).send().await?;
        let item = listing.item(NAME, arn, tags!(provider.tags())).labelled(text(provider.url()));
        Ok(listing.relevant(item.incarnated(provider.create_date())))
    })
    .await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    each_found(items, async |item: &&Item| {
        let arn = item.key.id.as_str();
        let provider = iam().get_open_id_connect_provider().open_id_connect_provider_arn(arn).send().await?;
        let created = stamp(provider.create_date());
        let raw = json!({"Url": provider.url(), "ClientIDList": provider.client_id_list(), "CreateDate": created});
        Ok(Some(Seen::new(arn, tags!(provider.tags()), raw).incarnation(created)))
    })
    .await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    iam().delete_open_id_connect_provider().open_id_connect_provider_arn(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
