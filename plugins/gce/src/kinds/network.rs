//! Networks. One takes along its default routes, and in auto mode its subnets.

use crate::collection::{Collection, Home, Relation, kind};
use crate::record::{Record, Resource, refer};

pub const COLLECTION: Collection = Collection {
    kind: kind::NETWORK,
    homes: &[Home::global("networks")],
    fields: &["autoCreateSubnetworks", "subnetworks"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    let fact = &mut resource.fact;
    fact.network = Some(fact.key.id.clone());
    // These show even the subnets of a region that did not answer.
    for subnet in record.links("subnetworks") {
        let is_automatic = record.flag("autoCreateSubnetworks") && subnet.name == record.name();
        refer(fact, if is_automatic { Relation::Contains } else { Relation::Names }, [subnet]);
    }
}
