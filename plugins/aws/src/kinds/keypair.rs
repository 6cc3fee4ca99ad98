//! SSH key pairs.

use crate::rules::kind::KEY_PAIR;
use khost_sdk::{Value, json};
use serde::Deserialize;

use crate::api::ec2::List;
use crate::api::{EC2, Tag, TagList, Time};
use crate::ec2_record::{self, Ec2Record};
use crate::kind::{BASE, Kind, by_id};
use crate::resource::Resource;
use crate::writing::at_once;

pub const KIND: Kind = Kind {
    name: KEY_PAIR,
    reads: || vec![KeyPair::LIST.operation()],
    permits: || vec![by_id(EC2, "DeleteKeyPair", "KeyName")],
    list: ec2_record::sifted::<KeyPair>,
    look: ec2_record::look::<KeyPair>,
    delete: |items| at_once(items, |name| EC2.call("DeleteKeyPair").with("KeyName", name)),
    ..BASE
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KeyPair {
    key_name: String,
    key_pair_id: String,
    key_fingerprint: String,
    create_time: Time,
    tag_set: Vec<Tag>,
}

impl Ec2Record for KeyPair {
    const LIST: List = List::new("DescribeKeyPairs", "keySet");
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(KEY_PAIR, &self.key_name)
            .labelled(&self.key_name)
            .tagged(self.tag_set.plain())
            .made(self.create_time)
            .unique(&self.key_pair_id)
    }

    fn raw(&self) -> Value {
        json!({"KeyName": self.key_name, "KeyPairId": self.key_pair_id, "KeyFingerprint": self.key_fingerprint})
    }
}
