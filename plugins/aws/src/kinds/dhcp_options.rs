//! DHCP option sets.

use khost_aws_client::ec2::types::DhcpOptions;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Progress, Value, json};

use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select, these};
use crate::writing::each;

pub const NAME: &str = "dhcp-options";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeDhcpOptions"]),
    permits: || vec![by_id("ec2", "DeleteDhcpOptions", "DhcpOptionsId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(DhcpOptions, describe_dhcp_options, dhcp_options, 1000);

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |options: DhcpOptions| {
        let item = listing.item(NAME, options.dhcp_options_id(), tags!(options.tags()));
        let used = listing.vpc.as_ref().is_some_and(|vpc| vpc.blocks.contains(&item.key));
        listing.relevant(item.within(listing.vpc_id().filter(|_| used)))
    };
    select(page, everything(), &pick).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |options: DhcpOptions| {
        let settings = options.dhcp_configurations().iter().map(|setting| {
            let values: Value = setting.values().iter().map(|value| json!({"Value": value.value()})).collect();
            json!({"Key": setting.key(), "Values": values})
        });
        let raw = json!({"DhcpOptionsId": options.dhcp_options_id(), "DhcpConfigurations": Value::from_iter(settings)});
        Some(Seen::new(options.dhcp_options_id(), tags!(options.tags()), raw))
    };
    select(page, these("dhcp-options-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_dhcp_options().dhcp_options_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
