//! A pool takes its members and its health monitor along.

use khost_kit::prelude::*;
use khost_kit::sdk::Operation;
use khost_kit::sdk::cloud::escape;

use super::{Collection, Resource, octavia, provisioned};
use crate::api::OCTAVIA;
use crate::rules::Place;
use crate::rules::kind::{BALANCER, POOL};

pub const KIND: Collection = Collection { read, ..octavia(POOL, "/v2/lbaas/pools", "pools") };

fn read(record: &Record, pool: Resource) -> Resource {
    let mut pool = provisioned(record, pool).refer(Relation::Names, BALANCER, record.ids("loadbalancers/id"));
    pool.fact.detail.has_members = !record.values("members").is_empty();
    pool
}

pub fn members_read() -> Operation {
    Operation::new(OCTAVIA.service, "GET /v2/lbaas/pools/{id}/members")
}

pub async fn with_members(mut pool: Resource) -> Result<Resource> {
    let request = OCTAVIA.request("GET", format!("{}/{}/members", KIND.path, escape(pool.id())));
    let place = |member: Record| Ok(Some(Place::new(member.text("subnet_id"), &member.required("address")?)));
    pool.fact.detail.places = match OCTAVIA.list(request, "members", place).await {
        // A member may have gone between two pages, so this proves nothing of the pool.
        Err(failure) if failure.cause == Cause::Gone => vec![Place::default()],
        members => members?,
    };
    Ok(pool)
}
