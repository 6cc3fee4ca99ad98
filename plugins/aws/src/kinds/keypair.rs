//! SSH key pairs.

use super::prelude::*;

pub const KIND: Kind = Kind {
    permits: || vec![by_id(EC2, "DeleteKeyPair", "KeyName")],
    list: ec2_record::sifted::<KeyPair>,
    delete: |items| at_once(items, |name| EC2.call("DeleteKeyPair").with("KeyName", name)),
    ..ec2_record::plain::<KeyPair>(KEY_PAIR)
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
    const LIST: List<'static> = List::new("DescribeKeyPairs", "keySet");
    const ID_FILTER: Option<&str> = None;

    fn resource(&self) -> Resource {
        Resource::new(KEY_PAIR, &self.key_name)
            .labelled(&self.key_name)
            .tagged(self.tag_set.plain())
            .made(self.create_time.seconds())
            .unique(&self.key_pair_id)
    }

    fn raw(&self) -> Value {
        json!({"KeyName": self.key_name, "KeyPairId": self.key_pair_id, "KeyFingerprint": self.key_fingerprint})
    }
}
