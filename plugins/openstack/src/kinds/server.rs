use khost_kit::prelude::*;

use super::{Collection, Resource, common, in_state};
use crate::api::NOVA;
use crate::rules::kind::{SERVER, VOLUME};

const ATTACHED: &str = "os-extended-volumes:volumes_attached";

pub const KIND: Collection = Collection {
    listed: "/detail",
    record: "server",
    read,
    bonds: Some(ending_volumes),
    ..Collection::new(&NOVA, SERVER, "/servers", "servers")
};

fn read(record: &Record, server: Resource) -> Resource {
    // Nova says DELETED while it still cleans up, and 404 only afterwards.
    let is_deleting = record.text("OS-EXT-STS:task_state") == "deleting" || record.text("status") == "DELETED";
    let server = in_state(common(record, server), if is_deleting { "deleting" } else { record.text("status") });
    let server = server.tagged(record.tags("tags")).refer(Relation::Contains, VOLUME, ending_volumes(record));
    let protection = protection(record);
    server.protected_if(protection.is_some(), protection.unwrap_or_default())
}

fn ending_volumes(server: &Record) -> Vec<String> {
    let ending = server.values(ATTACHED).into_iter().filter(|volume| volume["delete_on_termination"] == true);
    ending.filter_map(|volume| volume["id"].as_str()).map(String::from).collect()
}

fn protection(server: &Record) -> Option<&'static str> {
    // Nova lets an administrator delete a locked server.
    if server.flag("locked") {
        Some("it is locked")
    } else if server.text("status") == "SOFT_DELETED" {
        Some("it is soft-deleted, and keeps its ports and volumes until Nova reclaims it or its deletion is forced")
    } else if server.values(ATTACHED).iter().any(|volume| volume["delete_on_termination"].is_null()) {
        Some("it has volumes, and this Nova is too old to say which would be deleted with it")
    } else {
        None
    }
}
