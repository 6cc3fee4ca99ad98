//! GKE's clusters. An id is `LOCATION/NAME`.

use khost_kit::judge::Relation;
use khost_kit::rest::Record;
use khost_kit::sdk::Result;

use crate::api::CONTAINER;
use crate::entity::{Entity, located};
use crate::link::Link;
use crate::record::{Resource, refer};
use crate::rules::kind;

pub const KIND: Entity = Entity {
    kind: kind::GKE_CLUSTER,
    service: CONTAINER,
    path: "locations/{location}/clusters/{name}",
    iam: "container.clusters",
    records: "clusters",
    envelope: "missingZones",
    fields: "name,id,location,status,statusMessage,createTime,endpoint,controlPlaneEndpointsConfig/dnsEndpointConfig/endpoint,resourceLabels,networkConfig(network,subnetwork),nodePools/instanceGroupUrls",
    page_size: None,
    read,
};

fn read(cluster: &Record, project: &str) -> Result<Resource> {
    let mut resource = located(kind::GKE_CLUSTER, &cluster.required("location")?, &cluster.required("name")?);
    let fact = &mut resource.fact;
    fact.detail.cluster_id = cluster.text("id").into();
    let links = |path: &str| cluster.texts(path).into_iter().filter_map(Link::parse);
    refer(fact, Relation::Contains, links("nodePools/instanceGroupUrls"));
    fact.network = links("networkConfig/network").next().map(|network| network.id_from(project));
    let places = links("networkConfig/network").chain(links("networkConfig/subnetwork"));
    refer(fact, Relation::Uses, places.filter(|place| place.project == project));
    let resource =
        resource.at(["endpoint", "controlPlaneEndpointsConfig/dnsEndpointConfig/endpoint"].map(|it| cluster.text(it)));
    let resource = resource.tagged(cluster.tags("resourceLabels")).made(cluster.time("createTime"));
    Ok(resource.unique(cluster.text("id")).in_state(cluster.text("status"), &["STOPPING"], &[]))
}
