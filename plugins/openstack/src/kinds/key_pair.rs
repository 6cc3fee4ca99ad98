//! A key pair belongs to the user, and its id is its name.

use khost_kit::prelude::*;

use super::Collection;
use crate::api::NOVA;
use crate::rules::kind::KEY_PAIR;

const API: Api = Api { id: "keypair/name", ..NOVA };

pub const KIND: Collection = Collection {
    read: |record, key| key.unique(record.text("keypair/fingerprint")),
    wait: Wait::AtOnce,
    ..Collection::new(&API, KEY_PAIR, "/os-keypairs", "keypairs")
};
