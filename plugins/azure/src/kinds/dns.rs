//! Public and private zones, their records, and the links from a private zone to networks.

use khost_kit::judge;
use khost_kit::prelude::{Record, Relation};

use crate::arm_type::{Resource, Type, link};
use crate::rules::kind;

const PUBLIC: &str = "2018-05-01";
const PRIVATE: &str = "2020-06-01";

pub static ALL: &[&Type] =
    &[&Type::new(kind::ZONE, PUBLIC), &Type::new(kind::PRIVATE_ZONE, PRIVATE), &RECORD, &PRIVATE_RECORD, &ZONE_LINK];

pub static RECORD: Type = Type { read: record, to_parent: Relation::PartOf, ..Type::new(kind::RECORD, PUBLIC) };

pub static PRIVATE_RECORD: Type =
    Type { read: record, to_parent: Relation::PartOf, ..Type::new(kind::PRIVATE_RECORD, PRIVATE) };

pub static ZONE_LINK: Type = Type {
    read: |record, it| link(it, Relation::Names, record.texts("properties/virtualNetwork/id")),
    ..Type::new(kind::ZONE_LINK, PRIVATE)
};

/// Public and private zones spell the same fields differently.
const VALUES: [&str; 9] = [
    "ARecords/ipv4Address",
    "aRecords/ipv4Address",
    "AAAARecords/ipv6Address",
    "aaaaRecords/ipv6Address",
    "CNAMERecord/cname",
    "cnameRecord/cname",
    "TXTRecords/value",
    "txtRecords/value",
    "targetResource/id",
];

fn record(record: &Record, resource: Resource) -> Resource {
    let zone = resource.fact.detail.parent.as_ref().map(ToString::to_string).unwrap_or_default();
    let sort = resource.id().split('/').nth(2).unwrap_or_default().to_uppercase();
    let mut values: Vec<_> = VALUES.iter().flat_map(|field| record.texts(&format!("properties/{field}"))).collect();
    values.sort_unstable();
    let published = judge::Record::new(&zone, record.text("properties/fqdn"), &sort, values);
    // With other targets it is another record.
    let resource = resource.unique(&published.values.join(" ")).labelled(&format!("{sort} {}", published.name));
    let resource = resource.tagged(record.tags("properties/metadata")).and(|fact| fact.publishing(published));
    resource.implicit(record.flag("properties/isAutoRegistered"))
}
