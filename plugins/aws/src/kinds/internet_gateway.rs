//! Internet gateways. An untagged one follows its VPC.

use khost_aws_client::ec2::types::InternetGateway;
use khost_aws_client::{Answer, AwsResult, ec2};
use khost_sdk::{Item, Progress, Value, json, try_join};

use super::{route_table, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select, text, these};
use crate::writing::each;

pub const NAME: &str = "internet-gateway";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeInternetGateways", "DescribeRouteTables"]),
    permits: || {
        vec![
            by_id("ec2", "DetachInternetGateway", "InternetGatewayId").bind("VpcId", "vpc"),
            by_id("ec2", "DeleteInternetGateway", "InternetGatewayId"),
        ]
    },
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(InternetGateway, describe_internet_gateways, internet_gateways, 1000);

async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let (gateways, tables) = try_join!(select(page, everything(), &Some), route_table::leading_to(listing, "igw-"))?;
    let item = |gateway: &InternetGateway| {
        let id = text(gateway.internet_gateway_id());
        let vpc = gateway.attachments().iter().find_map(|attachment| attachment.vpc_id());
        let mut item = listing.item(NAME, id, tags!(gateway.tags())).within(vpc).blocking(vpc::NAME, vpc);
        if item.is_unclaimed() && (vpc.is_none() || listing.own_vpc(vpc).is_some()) {
            // Between the detach and the delete, only a dead route leads here. So those tables must go later.
            let leads = tables.iter().filter(|routes| {
                routes.gateways.iter().any(|target| target == id)
                    && listing.own_vpc(routes.table.vpc().as_deref()).is_some()
            });
            let referrers = leads.filter_map(|routes| routes.referrer.clone());
            item = item.reached_from(listing.own_vpc(vpc).into_iter().chain(referrers)).within(listing.vpc_id());
        }
        listing.relevant(vpc.into_iter().fold(item, |item, vpc| item.select("vpc", vpc)))
    };
    Ok(gateways.iter().filter_map(item).collect())
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |gateway: InternetGateway| {
        let attachments: Value = gateway.attachments().iter().map(|link| json!({"VpcId": link.vpc_id()})).collect();
        let raw = json!({"InternetGatewayId": gateway.internet_gateway_id(), "Attachments": attachments});
        Some(Seen::new(gateway.internet_gateway_id(), tags!(gateway.tags()), raw))
    };
    select(page, these("internet-gateway-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    if let Some(vpc) = item.selected("vpc") {
        match ec2().detach_internet_gateway().internet_gateway_id(&item.key.id).vpc_id(vpc).send().await.aws() {
            Err(error) if !error.is(&["Gateway.NotAttached"]) && !error.is_not_found() => return Err(error),
            _ => {}
        }
    }
    ec2().delete_internet_gateway().internet_gateway_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
