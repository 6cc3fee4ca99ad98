//! Route tables. One goes after its subnets, so that no subnet that stays loses its routes.

use khost_aws_client::ec2::types::RouteTable;
use khost_aws_client::{AwsResult, ec2};
use khost_sdk::{Item, Key, Progress, Value, json};

use super::{internet_gateway, subnet, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{everything, select, these};
use crate::writing::each;

pub const NAME: &str = "route-table";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeRouteTables"]),
    permits: || vec![by_id("ec2", "DeleteRouteTable", "RouteTableId")],
    list: |listing| Box::pin(list(listing)),
    look: |items| Box::pin(look(items)),
    delete: |items| Box::pin(each(items, delete)),
};

ec2_page!(RouteTable, describe_route_tables, route_tables, 100);

/// A table, and the gateways that it leads to.
pub struct Routes {
    pub table: Item,
    /// The table, or for a main table its VPC, if that is the cluster's.
    pub referrer: Option<Key>,
    pub gateways: Vec<String>,
}

fn is_main(table: &RouteTable) -> bool {
    table.associations().iter().any(|association| association.main() == Some(true))
}

fn item(listing: &Listing, table: &RouteTable) -> Item {
    let associations = table.associations().iter();
    listing
        .item(NAME, table.route_table_id(), tags!(table.tags()))
        .reached_from(listing.own_vpc(table.vpc_id()))
        .within(table.vpc_id())
        .blocking(vpc::NAME, table.vpc_id())
        .after(subnet::NAME, associations.clone().filter_map(|association| association.subnet_id()))
        .after(internet_gateway::NAME, associations.filter_map(|association| association.gateway_id()))
}

pub async fn list(listing: &Listing<'_>) -> AwsResult<Vec<Item>> {
    let pick = |table: RouteTable| if is_main(&table) { None } else { listing.relevant(item(listing, &table)) };
    select(page, everything(), &pick).await
}

/// Every table, whoever's, that has a route to a gateway whose id starts with `prefix`. Dead routes count.
pub async fn leading_to(listing: &Listing<'_>, prefix: &str) -> AwsResult<Vec<Routes>> {
    let pick = |record: RouteTable| {
        let targets = record.routes().iter().filter_map(|route| route.nat_gateway_id().or(route.gateway_id()));
        let gateways: Vec<_> = targets.filter(|id| id.starts_with(prefix)).map(String::from).collect();
        let table = item(listing, &record);
        let referrer = if is_main(&record) { listing.own_vpc(record.vpc_id()) } else { Some(table.key.clone()) };
        let referrer = referrer.filter(|_| table.is_owned());
        (!gateways.is_empty()).then_some(Routes { table, referrer, gateways })
    };
    select(page, everything(), &pick).await
}

async fn look(items: &[&Item]) -> AwsResult<Vec<Seen>> {
    let seen = |table: RouteTable| {
        let routes = table.routes().iter().map(|route| {
            json!({
                "DestinationCidrBlock": route.destination_cidr_block(),
                "DestinationIpv6CidrBlock": route.destination_ipv6_cidr_block(),
                "GatewayId": route.gateway_id(),
                "NatGatewayId": route.nat_gateway_id(),
                "State": route.state().map(|state| state.as_str()),
            })
        });
        let associations = table.associations().iter().map(|link| json!({"SubnetId": link.subnet_id()}));
        let raw = json!({
            "RouteTableId": table.route_table_id(),
            "VpcId": table.vpc_id(),
            "Routes": Value::from_iter(routes),
            "Associations": Value::from_iter(associations),
        });
        Some(Seen::new(table.route_table_id(), tags!(table.tags()), raw))
    };
    select(page, these("route-table-id", items), &seen).await
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    ec2().delete_route_table().route_table_id(&item.key.id).send().await?;
    Ok(Progress::Gone)
}
