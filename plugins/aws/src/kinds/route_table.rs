//! Route tables. One goes after its subnets, so that no subnet that stays loses its routes.

use khost_aws_client::ec2::types::{RouteTable, Subnet};
use khost_aws_client::{Answer, AwsResult, ec2};
use khost_sdk::{Field, Item, Key, Operation, Progress, Value, json};

use super::{internet_gateway, subnet, vpc};
use crate::finding::Finding;
use crate::kind::{Kind, Seen, by_id, operations};
use crate::listing::Listing;
use crate::reading::{any_of, each_found, everything, select, these};
use crate::writing::each;

pub const NAME: &str = "route-table";

pub const KIND: Kind = Kind {
    name: NAME,
    needs: &[],
    max_batch: 20,
    reads: || operations("ec2", &["DescribeRouteTables", "DescribeSubnets"]),
    permits: || {
        let disassociate = Operation::new("ec2", "DisassociateRouteTable").bind("AssociationId", "association");
        vec![by_id("ec2", "DeleteRouteTable", "RouteTableId"), disassociate]
    },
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

/// Each association's id, with its subnet's.
fn subnet_links(table: &RouteTable) -> impl Iterator<Item = (&str, &str)> {
    table.associations().iter().filter_map(|link| link.route_table_association_id().zip(link.subnet_id()))
}

fn item(listing: &Listing, table: &RouteTable) -> Item {
    let associations = table.associations().iter();
    let mut item = listing.item(NAME, table.route_table_id(), tags!(table.tags()));
    item.selector.extend(subnet_links(table).map(|(association, _)| Field::new("association", association)));
    item.reached_from(listing.own_vpc(table.vpc_id()))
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
    let attempt = async || ec2().delete_route_table().route_table_id(&item.key.id).send().await.aws();
    match attempt().await {
        Err(error) if error.is(&["DependencyViolation"]) => {
            drop_dead_links(item).await?;
            attempt().await?
        }
        answer => answer?,
    };
    Ok(Progress::Gone)
}

/// An association should go with its subnet, but in moto it stays. That of a live subnet is never touched.
async fn drop_dead_links(item: &Item) -> AwsResult<()> {
    let tables = select(page, these("route-table-id", &[item]), &Some).await?;
    let links: Vec<_> = tables.iter().flat_map(subnet_links).collect();
    let subnets = any_of("subnet-id", links.iter().map(|(_, subnet)| *subnet));
    let live = select(subnet::page, subnets, &|subnet: Subnet| subnet.subnet_id).await?;
    let dead = links.iter().filter(|(_, subnet)| !live.iter().any(|id| id == subnet)).map(|(id, _)| (*id).to_owned());
    each_found(Vec::from_iter(dead), async |association: String| {
        Ok(Some(ec2().disassociate_route_table().association_id(association).send().await?))
    })
    .await?;
    Ok(())
}
