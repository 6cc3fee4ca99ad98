use khost_kit::prelude::*;

use super::{Collection, Resource, common, neutron};
use crate::rules::kind::ROUTER;

pub const KIND: Collection = Collection { optional: true, read, ..neutron(ROUTER, "/v2.0/routers", "routers") };

fn read(record: &Record, router: Resource) -> Resource {
    let mut router = common(record, router);
    let routes = record.values("routes").into_iter().cloned().map(Record);
    router.fact.detail.routes = routes.map(|it| (it.text("destination").into(), it.text("nexthop").into())).collect();
    router
}
