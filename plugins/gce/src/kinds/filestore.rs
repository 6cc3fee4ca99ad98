//! Filestore's instances. An id is `LOCATION/NAME`. Google refuses to delete one that has snapshots.

use khost_kit::judge::Relation;
use khost_kit::rest::{Record, damaged};
use khost_kit::sdk::Result;

use crate::api::FILE;
use crate::entity::{Entity, located};
use crate::link::Link;
use crate::record::Resource;
use crate::rules::{kind, served};

pub const KIND: Entity = Entity {
    kind: kind::FILESTORE,
    service: FILE,
    path: "locations/{location}/instances/{name}",
    iam: "file.instances",
    records: "instances",
    envelope: "nextPageToken,unreachable",
    fields: "name,state,createTime,labels,deletionProtectionEnabled,fileShares/capacityGb,networks/network",
    page_size: None,
    read,
};

fn read(instance: &Record, project: &str) -> Result<Resource> {
    let ["projects", _, "locations", location, "instances", name] =
        Vec::from_iter(instance.text("name").split('/'))[..]
    else {
        return Err(damaged("it lists a Filestore instance with no usable name"));
    };
    // A name, or a path that may lead to another project.
    let network = instance.text("networks/network");
    let network = Link::parse(network).map_or(network.into(), |link| link.id_from(project));
    let resource = located(kind::FILESTORE, location, name).tagged(instance.tags("labels"));
    let resource = resource.within(&network).refer(Relation::Uses, kind::NETWORK, [&network]);
    let bytes = instance.number("fileShares/capacityGb").and_then(|size| size.checked_mul(1 << 30));
    let claim = served(&resource.fact);
    Ok(resource
        .storing(bytes, claim)
        .made(instance.time("createTime"))
        .unique(instance.text("createTime"))
        .in_state(instance.text("state"), &["DELETING"], &[])
        .protected_if(instance.flag("deletionProtectionEnabled"), "deletion protection is on"))
}
