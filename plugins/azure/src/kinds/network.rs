//! Networks, and what is in them. Azure shows most links from both ends, so a holder of any type is seen.

use khost_kit::judge::Key;
use khost_kit::judge::record::canonical;
use khost_kit::prelude::{Record, Relation};

use crate::arm_type::{Resource, Type, link, owners};
use crate::id;
use crate::rules::kind;

const fn plain(kind: &'static str) -> Type {
    Type::new(kind, "2024-05-01")
}

pub static ALL: &[&Type] = &[
    &NETWORK,
    &SUBNET,
    &PEERING,
    &SECURITY_GROUP,
    &SECURITY_RULE,
    &ROUTE_TABLE,
    &ROUTE,
    &BALANCER,
    &ADDRESS,
    &NAT_GATEWAY,
    &INTERFACE,
    &LINK_SERVICE,
    &PRIVATE_ENDPOINT,
    &plain(kind::APPLICATION_GROUP),
    &plain(kind::APPLICATION_GATEWAY),
    &plain(kind::BASTION),
    &plain(kind::ADDRESS_PREFIX),
];

pub static NETWORK: Type = Type {
    read: |_, network| {
        let id = network.id().to_owned();
        network.within(&id)
    },
    embeds: &[("subnets", &SUBNET), ("virtualNetworkPeerings", &PEERING)],
    ..plain(kind::NETWORK)
};

/// It goes before its network, so that one which is in use holds only its own security group, table and gateway.
static SUBNET: Type = Type {
    uses: &["networkSecurityGroup", "routeTable", "natGateway"],
    used_by: &["ipConfigurations", "ipConfigurationProfiles", "privateEndpoints", "applicationGatewayIPConfigurations"],
    read: |record, subnet| {
        let network = id::collection(subnet.id()).to_owned();
        let services = record.texts("properties/serviceAssociationLinks/properties/link");
        link(subnet, Relation::UsedBy, services).within(&network)
    },
    ..plain(kind::SUBNET)
};

static PEERING: Type = Type {
    read: |record, peering| link(peering, Relation::Names, record.texts("properties/remoteVirtualNetwork/id")),
    to_parent: Relation::PartOf,
    ..plain(kind::PEERING)
};

pub static SECURITY_GROUP: Type = Type {
    used_by: &["subnets", "networkInterfaces"],
    embeds: &[("securityRules", &SECURITY_RULE)],
    ..plain(kind::SECURITY_GROUP)
};

static SECURITY_RULE: Type = Type {
    uses: &["sourceApplicationSecurityGroups", "destinationApplicationSecurityGroups"],
    read: security_rule,
    to_parent: Relation::PartOf,
    ..plain(kind::SECURITY_RULE)
};

pub static ROUTE_TABLE: Type =
    Type { used_by: &["subnets"], embeds: &[("routes", &ROUTE)], ..plain(kind::ROUTE_TABLE) };

static ROUTE: Type = Type {
    read: |record, route| {
        let ends = ["addressPrefix", "nextHopIpAddress"].map(|field| record.text(&format!("properties/{field}")));
        route.unique(&ends.join(" to "))
    },
    to_parent: Relation::PartOf,
    ..plain(kind::ROUTE)
};

pub static BALANCER: Type = Type {
    uses: &[
        "frontendIPConfigurations/properties/publicIPAddress",
        "frontendIPConfigurations/properties/publicIPPrefix",
        "frontendIPConfigurations/properties/subnet",
    ],
    used_by: &["backendAddressPools/properties/backendIPConfigurations"],
    read: balancer,
    ..plain(kind::BALANCER)
};

pub static ADDRESS: Type = Type {
    uses: &["publicIPPrefix"],
    used_by: &["ipConfiguration", "natGateway"],
    // An alias record leads to the id.
    read: |record, address| {
        address.at(["properties/ipAddress", "properties/dnsSettings/fqdn", "id"].map(|it| record.text(it)))
    },
    ..plain(kind::ADDRESS)
};

pub static NAT_GATEWAY: Type =
    Type { uses: &["publicIpAddresses", "publicIpPrefixes"], used_by: &["subnets"], ..plain(kind::NAT_GATEWAY) };

pub static INTERFACE: Type = Type {
    uses: &[
        "networkSecurityGroup",
        "ipConfigurations/properties/subnet",
        "ipConfigurations/properties/publicIPAddress",
        "ipConfigurations/properties/applicationGatewayBackendAddressPools",
        "ipConfigurations/properties/applicationSecurityGroups",
        "ipConfigurations/properties/loadBalancerBackendAddressPools",
        "ipConfigurations/properties/loadBalancerInboundNatRules",
    ],
    used_by: &["virtualMachine"],
    read: interface,
    ..plain(kind::INTERFACE)
};

pub static LINK_SERVICE: Type = Type {
    uses: &["loadBalancerFrontendIpConfigurations", "ipConfigurations/properties/subnet"],
    used_by: &["privateEndpointConnections/properties/privateEndpoint"],
    ..plain(kind::LINK_SERVICE)
};

pub static PRIVATE_ENDPOINT: Type = Type {
    uses: &["subnet"],
    read: |record, endpoint| {
        let services = record.texts("properties/privateLinkServiceConnections/properties/privateLinkServiceId");
        link(endpoint, Relation::Uses, services)
    },
    ..plain(kind::PRIVATE_ENDPOINT)
};

/// Clusters share a rule by adding their addresses to it, which makes it another rule.
fn security_rule(record: &Record, mut rule: Resource) -> Resource {
    let given =
        ["properties/destinationAddressPrefix", "properties/destinationAddressPrefixes"].map(|it| record.texts(it));
    let one_address = |range: &str| canonical(range.strip_suffix("/32").unwrap_or(range));
    let mut destinations: Vec<_> = given.concat().into_iter().filter(|it| !it.is_empty()).map(one_address).collect();
    destinations.sort();
    rule.fact.detail.destinations.clone_from(&destinations);
    rule.unique(&destinations.join(" "))
}

fn balancer(record: &Record, mut balancer: Resource) -> Resource {
    let name = balancer.fact.name.to_lowercase();
    for pool in record.values("properties/backendAddressPools").into_iter().map(|pool| Record(pool.clone())) {
        if pool.text("name").eq_ignore_ascii_case(name.strip_suffix("-internal").unwrap_or(&name)) {
            let mut members = owners(&balancer, pool.texts("properties/backendIPConfigurations/id"));
            let bare = pool.texts("properties/loadBalancerBackendAddresses/properties/ipAddress");
            members.extend(bare.into_iter().map(|address| Key::new(kind::RESOURCE, address)));
            balancer.fact.detail.pool = members;
        }
    }
    balancer.at(record.texts("properties/frontendIPConfigurations/properties/privateIPAddress"))
}

fn interface(record: &Record, interface: Resource) -> Resource {
    let wholes = ["properties/privateEndpoint/id", "properties/privateLinkService/id"].map(|path| record.texts(path));
    let addresses = record.values("properties/ipConfigurations/properties/publicIPAddress").into_iter();
    let ending = addresses.filter(|it| it["properties"]["deleteOption"] == "Delete").filter_map(|it| it["id"].as_str());
    link(link(interface, Relation::PartOf, wholes.concat()), Relation::Contains, ending)
        .at(record.texts("properties/ipConfigurations/properties/privateIPAddress"))
}
