//! What Azure Monitor has for a cluster's logs and metrics.

use khost_kit::prelude::Relation;

use crate::arm_type::{Type, link};
use crate::rules::kind;

pub static ALL: &[&Type] = &[&COLLECTION_RULE, &Type::new(kind::COLLECTION_ENDPOINT, "2023-03-11"), &RULE_GROUP];

pub static COLLECTION_RULE: Type = Type {
    read: |record, rule| link(rule, Relation::Uses, record.texts("properties/dataCollectionEndpointId")),
    ..Type::new(kind::COLLECTION_RULE, "2023-03-11")
};

pub static RULE_GROUP: Type = Type {
    read: |record, group| link(group, Relation::Names, record.texts("properties/scopes")),
    ..Type::new(kind::RULE_GROUP, "2023-03-01")
};
