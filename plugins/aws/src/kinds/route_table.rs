//! Route tables. One goes after its subnets, so that no subnet that stays loses its routes.

use super::prelude::*;
use super::subnet;
use crate::api::ec2::any_of;

pub const KIND: Kind = Kind {
    permits: || {
        let disassociate = EC2.operation("DisassociateRouteTable").subject("AssociationId", "association");
        vec![by_id(EC2, "DeleteRouteTable", "RouteTableId"), disassociate]
    },
    delete: |items| each(items, delete),
    ..ec2_record::few::<Table>(ROUTE_TABLE)
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Table {
    route_table_id: String,
    vpc_id: String,
    association_set: Vec<Association>,
    route_set: Vec<Route>,
    tag_set: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Association {
    route_table_association_id: String,
    subnet_id: String,
    gateway_id: String,
    main: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Route {
    destination_cidr_block: String,
    destination_ipv6_cidr_block: String,
    gateway_id: String,
    nat_gateway_id: String,
    egress_only_internet_gateway_id: String,
    state: String,
}

impl Table {
    fn subnet_links(&self) -> impl Iterator<Item = &Association> {
        self.association_set.iter().filter(|link| !link.subnet_id.is_empty())
    }
}

impl Ec2Record for Table {
    const LIST: List<'static> = List::new("DescribeRouteTables", "routeTableSet").in_pages_of(100);
    const ID_FILTER: Option<&str> = Some("route-table-id");

    fn resource(&self) -> Resource {
        let (links, routes) = (|| self.association_set.iter(), || self.route_set.iter());
        // The same member names VPN gateways, endpoints and `local`.
        let is_internet_gateway = |id: &&String| id.starts_with("igw-");
        Resource::new(ROUTE_TABLE, &self.route_table_id)
            .tagged(self.tag_set.plain())
            .within(&self.vpc_id)
            .refer(UsedBy, SUBNET, links().map(|link| &link.subnet_id))
            .refer(UsedBy, INTERNET_GATEWAY, links().map(|link| &link.gateway_id).filter(is_internet_gateway))
            .refer(Names, INTERNET_GATEWAY, routes().map(|route| &route.gateway_id).filter(is_internet_gateway))
            .refer(Names, NAT_GATEWAY, routes().map(|route| &route.nat_gateway_id))
            .refer(Names, EGRESS_GATEWAY, routes().map(|route| &route.egress_only_internet_gateway_id))
            .implicit(links().any(|link| link.main))
            .select("association", self.subnet_links().map(|link| &link.route_table_association_id))
    }

    fn raw(&self) -> Value {
        let routes = self.route_set.iter().map(|route| {
            json!({
                "DestinationCidrBlock": route.destination_cidr_block,
                "DestinationIpv6CidrBlock": route.destination_ipv6_cidr_block,
                "GatewayId": route.gateway_id,
                "NatGatewayId": route.nat_gateway_id,
                "State": route.state,
            })
        });
        let associations = self.association_set.iter().map(|link| json!({"SubnetId": link.subnet_id}));
        json!({
            "RouteTableId": self.route_table_id,
            "VpcId": self.vpc_id,
            "Routes": Value::from_iter(routes),
            "Associations": Value::from_iter(associations),
        })
    }
}

async fn delete(item: &Item) -> AwsResult<Progress> {
    let call = EC2.call("DeleteRouteTable").with("RouteTableId", item.key.id.as_str());
    if let Err(error) = call.send().await {
        if !error.is(&["DependencyViolation"]) || !drop_dead_links(item).await? {
            return Err(error);
        }
        call.send().await?;
    }
    Ok(Progress::Gone)
}

/// An association should go with its subnet, but in moto it stays. That of a live subnet is never touched.
/// Returns whether there was any.
async fn drop_dead_links(item: &Item) -> AwsResult<bool> {
    let tables: Vec<Table> = Table::LIST.select(any_of("route-table-id", [item.key.id.as_str()]), &Some).await?;
    let is_planned =
        |link: &&Association| selected(item, "association").any(|id| id == link.route_table_association_id);
    let mut links: Vec<_> = tables.iter().flat_map(Table::subnet_links).filter(is_planned).collect();
    let subnets: Vec<_> = links.iter().map(|link| link.subnet_id.as_str()).collect();
    let live = (subnet::KIND.look)(&subnets).await?;
    links.retain(|link| live.iter().all(|subnet| subnet.id() != link.subnet_id));
    let disassociate = async |link: &&Association| {
        EC2.call("DisassociateRouteTable").with("AssociationId", link.route_table_association_id.as_str()).send().await
    };
    each_found(&links, disassociate).await?;
    Ok(!links.is_empty())
}
