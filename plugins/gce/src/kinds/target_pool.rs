//! Target pools, of external pass-through load balancers.

use crate::rules::kind;
use khost_kit::judge::Relation;

use crate::collection::{Collection, Home};
use crate::record::{Record, Resource};

pub const COLLECTION: Collection = Collection {
    kind: kind::TARGET_POOL,
    path: "targetPools",
    homes: &[Home::regional("targetPools")],
    holds: &["healthChecks", "backupPool"],
    fields: &["instances"],
    read,
    ..Collection::PLAIN
};

fn read(record: &Record, resource: &mut Resource) {
    record.refer(&mut resource.fact, Relation::Names, "instances");
}
