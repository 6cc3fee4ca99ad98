//! Machines, disks and images.

use khost_kit::prelude::{Record, Relation};

use super::general::acting_as;
use crate::arm_type::{Resource, Type, link};
use crate::rules::{self, kind};

const MACHINES: &str = "2024-07-01";
const DISKS: &str = "2024-03-02";
const GALLERIES: &str = "2024-03-03";

pub static ALL: &[&Type] = &[
    &SCALE_SET,
    &MACHINE,
    &DISK,
    &SNAPSHOT,
    &Type::new(kind::AVAILABILITY_SET, MACHINES),
    &Type::new(kind::PLACEMENT_GROUP, MACHINES),
    &Type::new(kind::IMAGE, MACHINES),
    &Type::new(kind::SSH_KEY, MACHINES),
    &Type::new(kind::GALLERY, GALLERIES),
    &Type::new(kind::GALLERY_IMAGE, GALLERIES),
    &Type::new(kind::IMAGE_VERSION, GALLERIES),
];

pub static SCALE_SET: Type = Type {
    uses: &["proximityPlacementGroup", "virtualMachineProfile/storageProfile/imageReference"],
    read: scale_set,
    ..Type::new(kind::SCALE_SET, MACHINES)
};

pub static MACHINE: Type = Type {
    uses: &["availabilitySet", "proximityPlacementGroup", "virtualMachineScaleSet"],
    read: machine,
    ..Type::new(kind::MACHINE, MACHINES)
};

pub static DISK: Type = Type { read: disk, ..Type::new(kind::DISK, DISKS) };

pub static SNAPSHOT: Type = Type {
    read: |record, snapshot| {
        let source = record.texts("properties/creationData/sourceResourceId");
        link(snapshot, Relation::Names, source).storing(bytes(record), None)
    },
    ..Type::new(kind::SNAPSHOT, DISKS)
};

const INTERFACES: &str = "properties/virtualMachineProfile/networkProfile/networkInterfaceConfigurations/properties";
const OF_INTERFACES: [&str; 7] = [
    "networkSecurityGroup",
    "ipConfigurations/properties/subnet",
    "ipConfigurations/properties/applicationGatewayBackendAddressPools",
    "ipConfigurations/properties/applicationSecurityGroups",
    "ipConfigurations/properties/loadBalancerBackendAddressPools",
    "ipConfigurations/properties/loadBalancerInboundNatPools",
    "ipConfigurations/properties/publicIPAddressConfiguration/properties/publicIPPrefix",
];

fn scale_set(record: &Record, mut set: Resource) -> Resource {
    // The machines of a flexible set are resources of their own.
    set.fact.detail.has_instances = !record.text("properties/orchestrationMode").eq_ignore_ascii_case("flexible");
    let used = OF_INTERFACES.iter().flat_map(|field| record.texts(&format!("{INTERFACES}/{field}/id")));
    acting_as(record.text("identity/principalId"), link(set, Relation::Uses, used))
}

/// The name that Kubernetes knows a machine or an instance by.
pub fn node_name(record: &Record) -> String {
    record.text("properties/osProfile/computerName").to_lowercase()
}

fn machine(record: &Record, mut machine: Resource) -> Resource {
    machine.fact.detail.nodes = vec![node_name(record), machine.fact.name.to_lowercase()];
    for (parts, id, option) in [
        ("storageProfile/osDisk", "managedDisk/id", "deleteOption"),
        ("storageProfile/dataDisks", "managedDisk/id", "deleteOption"),
        ("networkProfile/networkInterfaces", "id", "properties/deleteOption"),
    ] {
        for part in record.values(&format!("properties/{parts}")).into_iter().map(|part| Record(part.clone())) {
            machine = link(machine, Relation::Uses, part.texts(id));
            if part.text(option).eq_ignore_ascii_case("delete") {
                machine = link(machine, Relation::Contains, part.texts(id));
            }
        }
    }
    acting_as(record.text("identity/principalId"), machine)
}

fn bytes(record: &Record) -> Option<u64> {
    record.number("properties/diskSizeGB").map(|size| size.saturating_mul(1 << 30))
}

fn disk(record: &Record, disk: Resource) -> Resource {
    let disk = link(disk, Relation::UsedBy, [record.texts("managedBy"), record.texts("managedByExtended")].concat());
    let is_system = !record.text("properties/osType").is_empty() || rules::is_nodes_own(&disk.fact);
    if is_system && !rules::is_drivers(&disk.fact) {
        return disk;
    }
    let tag = |name| rules::tag(&disk.fact, &format!("kubernetes.io-created-for-pvc-{name}"));
    let served = tag("namespace").zip(tag("name")).map(|(namespace, name)| format!("claim {namespace}/{name}"));
    disk.storing(bytes(record), served)
}
