//! S3, where a query parameter chooses the operation. Only buckets can be named, so no object can be read.

use crate::form::Pairs;
use crate::route::{Route, Segment};
use crate::{Dialect, Verdict, quoted};

/// What may be asked of a bucket, by method and sub-resource.
const BUCKET_OPERATIONS: &[(&str, Option<&str>)] = &[
    ("HEAD", None),
    ("GET", Some("list-type")),
    ("GET", Some("location")),
    ("GET", Some("object-lock")),
    ("GET", Some("tagging")),
    ("GET", Some("uploads")),
    ("GET", Some("versioning")),
    ("GET", Some("versions")),
    ("POST", Some("delete")),
    ("DELETE", None),
];

/// The parameters that page and filter. S3 could take any other for a sub-resource.
const PARAMETERS: &[&str] = &[
    "bucket-region",
    "continuation-token",
    "delimiter",
    "encoding-type",
    "key-marker",
    "max-buckets",
    "max-keys",
    "max-uploads",
    "prefix",
    "start-after",
    "upload-id-marker",
    "version-id-marker",
];

/// Such a name is an access point or a directory bucket, which may lead elsewhere.
const ALIAS_ENDINGS: &[&str] = &["-s3alias", "--ol-s3", "--x-s3", "--table-s3", ".mrap"];

pub fn is(dialect: Dialect, service: &str) -> bool {
    dialect == Dialect::Aws && service == "s3"
}

pub fn vet(route: &Route) -> Verdict {
    let operation = (route.method, route.subresource);
    let offered = match route.segments[..] {
        [] => operation == ("GET", None),
        [Segment::Placeholder(_)] => BUCKET_OPERATIONS.contains(&operation),
        _ => false,
    };
    if offered && route.verb.is_none() {
        return Ok(());
    }
    Err("is not offered: of S3, a plugin may only list, empty and delete buckets".into())
}

fn subresources(query: &Pairs) -> impl Iterator<Item = &str> {
    query.iter().map(|(name, _)| name.as_str()).filter(|name| !PARAMETERS.contains(name))
}

pub fn subresource(query: &Pairs) -> Option<&str> {
    subresources(query).next()
}

pub fn screen(segments: &[&str], query: &Pairs) -> Verdict {
    if let Some(second) = subresources(query).nth(1) {
        return Err(format!("the parameter {} could choose another operation", quoted(second)));
    }
    let is_bucket = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
            && !ALIAS_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    match segments.first() {
        Some(name) if !is_bucket(name) => Err(format!("{} is not the name of a bucket", quoted(name))),
        _ => Ok(()),
    }
}
