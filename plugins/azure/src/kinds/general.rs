//! Groups, AKS clusters, identities with their roles, storage accounts, and all that has no kind of its own.

use khost_kit::prelude::{Record, Relation};

use crate::arm;
use crate::arm_type::{Resource, Type, link, owners};
use crate::id::Id;
use crate::rules::kind;

pub static ALL: &[&Type] = &[&GROUP, &CLUSTER, &IDENTITY, &ASSIGNMENT, &STORAGE_ACCOUNT, &RESOURCE];

/// The state of a group or a cluster is the group that its deletion empties.
pub static GROUP: Type = Type {
    read: |record, group| {
        let id = group.id().to_owned();
        link(group, Relation::Names, record.texts("managedBy")).remembering(id)
    },
    ..Type::new(kind::GROUP, arm::VERSION)
};

pub static CLUSTER: Type = Type { read: cluster, ..Type::new(kind::CLUSTER, "2024-09-01") };

pub static IDENTITY: Type = Type {
    read: |record, identity| acting_as(record.text("properties/principalId"), identity),
    ..Type::new(kind::IDENTITY, "2023-01-31")
};

pub static ASSIGNMENT: Type = Type { read: assignment, ..Type::new(kind::ASSIGNMENT, "2022-04-01") };

static STORAGE_ACCOUNT: Type =
    Type { read: |_, account| account.storing(None, None), ..Type::new(kind::STORAGE_ACCOUNT, "2023-05-01") };

/// It has no deletion of its own, and goes only with its group or its parent.
pub static RESOURCE: Type = Type { read: unknown, to_parent: Relation::PartOf, ..Type::new(kind::RESOURCE, "") };

/// Providers whose resources are known to store nothing.
const STATELESS: [&str; 4] =
    ["microsoft.alertsmanagement/", "microsoft.compute/virtualmachine", "microsoft.insights/", "microsoft.network/"];

pub fn acting_as(principal: &str, resource: Resource) -> Resource {
    resource.refer(Relation::Names, kind::PRINCIPAL, [principal.to_lowercase()])
}

fn cluster(record: &Record, mut cluster: Resource) -> Resource {
    let node_group = Some(record.text("properties/nodeResourceGroup").to_lowercase()).filter(|it| !it.is_empty());
    cluster.fact.detail.node_group.clone_from(&node_group);
    let add_ons = record.values("properties/addonProfiles").into_iter().filter_map(|all| all.as_object());
    let identities = add_ons.flat_map(|all| all.values()).filter_map(|it| it["identity"]["resourceId"].as_str());
    let hosts = ["properties/fqdn", "properties/privateFQDN", "properties/azurePortalFQDN"].map(|it| record.text(it));
    let cluster = link(cluster, Relation::Names, identities).at(hosts);
    acting_as(record.text("identity/principalId"), cluster).remembering(node_group)
}

fn assignment(record: &Record, assignment: Resource) -> Resource {
    let scope = Id::new(record.text("id")).scope();
    let place = owners(&assignment, [scope.whole().as_str()]).pop().filter(|_| scope.group().is_some());
    let label = place.as_ref().map_or("on the subscription".into(), |place| format!("on {place}"));
    let mut assignment = acting_as(record.text("properties/principalId"), assignment).labelled(&label);
    assignment.fact.detail.scope = place.clone();
    place.into_iter().fold(assignment, |it, place| it.refer(Relation::Names, place.kind, [place.id]))
}

fn unknown(record: &Record, resource: Resource) -> Resource {
    let full_type = record.text("type");
    if STATELESS.iter().any(|start| full_type.to_lowercase().starts_with(start)) {
        return resource;
    }
    resource.storing(None, Some(format!("whatever a {full_type} stores")))
}
