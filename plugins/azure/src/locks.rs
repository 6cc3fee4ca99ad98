//! Locks. Both levels forbid deletion, and khost never removes one.

use std::collections::BTreeMap;

use khost_kit::prelude::*;
use khost_kit::sdk::Operation;

use crate::arm::{self, Arm};
use crate::id::Id;

const LIST: &str = "/providers/Microsoft.Authorization/locks";

pub fn reads() -> Vec<Operation> {
    let read = |scope| arm::operation("GET", &format!("{scope}{LIST}"), "Microsoft.Authorization/locks/read");
    ["", "/resourceGroups/{group}"].map(read).into()
}

/// By the id of its scope and a slash, each lock in words.
#[derive(Default)]
pub struct Locks(BTreeMap<String, String>);

impl Locks {
    /// Those at, above and below the group at this path. The empty path is the subscription.
    pub async fn read(arm: &Arm, path: &str) -> Result<Self> {
        let entry = |lock: Record| {
            let scope = Id::new(lock.text("id")).scope();
            let place = if scope.group().is_some() { scope.owner().to_string() } else { "the subscription".into() };
            Ok(Some((scope.whole() + "/", format!("the lock {} is on {place}", lock.text("name")))))
        };
        let request = arm.request("GET", &format!("{path}{LIST}"), "2020-05-01");
        let locks = if path.is_empty() { arm.list(request, entry).await } else { arm.list_in(request, entry).await };
        Ok(Self(locks?.into_iter().collect()))
    }

    /// One that is on the resource, above it, or on something in it.
    pub fn against(&self, id: &str) -> Option<&str> {
        let id = format!("{id}/");
        let above = id.match_indices('/').find_map(|(end, _)| self.0.get(&id[..=end]));
        let inside = self.0.range(id.clone()..).next().filter(|(scope, _)| scope.starts_with(&id));
        above.or(inside.map(|(_, words)| words)).map(String::as_str)
    }
}
