use khost_kit::prelude::*;

use super::{Collection, octavia, provisioned};
use crate::rules::kind::{BALANCER, LISTENER, POOL};

pub const KIND: Collection = Collection {
    read: |record, listener| {
        let listener = provisioned(record, listener).refer(Relation::Names, BALANCER, record.ids("loadbalancers/id"));
        listener.refer(Relation::Names, POOL, record.ids("default_pool_id"))
    },
    ..octavia(LISTENER, "/v2/lbaas/listeners", "listeners")
};
