//! The certificates of HTTPS load balancers. Only their names are read.

use crate::rules::kind;

use crate::collection::{Collection, Home};

pub const COLLECTION: Collection = Collection {
    kind: kind::CERTIFICATE,
    path: "sslCertificates",
    homes: &[Home::global("sslCertificates"), Home::regional("regionSslCertificates")],
    ..Collection::PLAIN
};
