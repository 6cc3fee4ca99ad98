use khost_kit::prelude::*;

use super::{Collection, common};
use crate::api::NOVA;
use crate::rules::kind::{SERVER, SERVER_GROUP};

const API: Api = Api { paging: Paging::Offset { asked: "offset" }, required: &["members"], ..NOVA };

pub const KIND: Collection = Collection {
    record: "server_group",
    read: |record, group| common(record, group).refer(Relation::Names, SERVER, record.ids("members")),
    wait: Wait::AtOnce,
    bonds: Some(|group| group.ids("members")),
    ..Collection::new(&API, SERVER_GROUP, "/os-server-groups", "server_groups")
};
