//! Target pools, of external pass-through load balancers.

use crate::collection::{Collection, Home, Record, Relation, Resource, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::TARGET_POOL,
    homes: &[Home::regional("targetPools")],
    holds: &["healthChecks", "backupPool"],
    fields: &["instances"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    record.refer(&mut resource.fact, Relation::Names, "instances");
}
