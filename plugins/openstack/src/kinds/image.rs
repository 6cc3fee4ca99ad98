use khost_kit::judge::Tag;
use khost_kit::prelude::*;

use super::{Collection, Resource, common};
use crate::api::GLANCE;
use crate::rules::KEEP_TAGS;
use crate::rules::kind::IMAGE;

pub const KIND: Collection = Collection {
    listed: "?owner={project}&limit=1000",
    read,
    wait: Wait::AtOnce,
    ..Collection::new(&GLANCE, IMAGE, "/v2/images", "images")
};

fn read(record: &Record, image: Resource) -> Resource {
    // People may set a property where they mean a tag. Other properties are no tags: snapshots inherit them.
    let kept = KEEP_TAGS.into_iter().filter_map(|name| Some(Tag::new(name, record.0[name].as_str()?)));
    let image = common(record, image).tagged(kept).in_state(record.text("status"), &[], &["deleted", "pending_delete"]);
    image.protected_if(record.flag("protected"), "it is a protected image")
}
