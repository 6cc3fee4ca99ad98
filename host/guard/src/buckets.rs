//! An object store's requests, where a query parameter chooses the operation.

use crate::form::Pairs;
use crate::service::Buckets;
use crate::verdict::{Verdict, quoted};
use crate::words::is_made_of;

impl Buckets {
    /// The parameters that could choose an operation.
    pub fn subresources<'a>(&self, query: &'a Pairs) -> impl Iterator<Item = &'a str> {
        query.iter().map(|(name, _)| name.as_str()).filter(|name| !self.parameters.contains(name))
    }

    pub fn screen(&self, segments: &[&str], query: &Pairs) -> Verdict {
        if let Some(second) = self.subresources(query).nth(1) {
            return Err(format!("the parameter {} could choose another operation", quoted(second)));
        }
        let is_bucket = |name: &str| is_made_of(name, "-._") && !self.aliases.iter().any(|end| name.ends_with(end));
        match segments {
            [name, ..] if !is_bucket(name) => Err(format!("{} is not the name of a bucket", quoted(name))),
            // Whatever tidies the URL on its way would lead it out of the bucket.
            [_, key] if key.split(['/', '\\']).any(|part| matches!(part, "." | "..")) => {
                Err("a key with a dot segment cannot stand in a path".into())
            }
            _ => Ok(()),
        }
    }
}
