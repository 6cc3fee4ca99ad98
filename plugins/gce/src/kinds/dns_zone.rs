//! The managed zones of Cloud DNS. One can go once it has only its own NS and SOA.

use khost_kit::judge::Relation;
use khost_kit::judge::record::domain;
use khost_kit::rest::Record;
use khost_kit::sdk::Result;

use crate::api::DNS;
use crate::entity::Entity;
use crate::link::Link;
use crate::record::Resource;
use crate::rules::kind;

pub const KIND: Entity = Entity {
    kind: kind::DNS_ZONE,
    service: DNS,
    path: "managedZones/{id}",
    iam: "dns.managedZones",
    records: "managedZones",
    envelope: "nextPageToken",
    fields: "name,id,dnsName,visibility,labels,creationTime,privateVisibilityConfig",
    page_size: None,
    read,
};

fn read(zone: &Record, project: &str) -> Result<Resource> {
    let mut resource = Resource::new(kind::DNS_ZONE, &zone.required("name")?).global().unique(zone.text("id"));
    resource.fact.detail.domain = domain(&zone.required("dnsName")?);
    resource.fact.detail.is_internal = zone.text("visibility") == "private";
    let networks = zone.texts("privateVisibilityConfig/networks/networkUrl").into_iter().filter_map(Link::parse);
    let resource = resource.refer(Relation::Names, kind::NETWORK, networks.map(|network| network.id_from(project)));
    let clusters = zone.texts("privateVisibilityConfig/gkeClusters/gkeClusterName");
    let resource = resource.refer(Relation::Names, kind::GKE_CLUSTER, clusters);
    Ok(resource.tagged(zone.tags("labels")).made(zone.time("creationTime")))
}
