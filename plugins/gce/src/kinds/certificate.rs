//! The certificates of HTTPS load balancers. Only their names are read.

use crate::collection::{Collection, Home, kind};

pub const COLLECTION: Collection = Collection {
    kind: kind::CERTIFICATE,
    homes: &[Home::global("sslCertificates"), Home::regional("regionSslCertificates")],
    ..Collection::PLAIN
};
