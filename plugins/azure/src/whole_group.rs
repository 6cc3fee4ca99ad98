//! A group's deletion takes everything in it, seen or not. An AKS cluster's does that to its node group.

use khost_kit::judge::Key;
use khost_kit::prelude::*;
use khost_kit::sdk::cloud::escape;
use khost_kit::sdk::{Error, Operation, Progress, try_join};

use crate::arm::{self, Arm};
use crate::id::Id;
use crate::locks::Locks;
use crate::permissions;

pub fn reads() -> Vec<Operation> {
    let permission = "Microsoft.Resources/subscriptions/resourceGroups/resources/read";
    vec![arm::operation("GET", "/resourceGroups/{group}/resources", permission)]
}

fn path(group: &str) -> String {
    format!("/resourceGroups/{}", escape(group))
}

pub async fn members(arm: &Arm, group: &str) -> Result<Vec<Record>> {
    arm.list_in(arm.request("GET", &format!("{}/resources", path(group)), arm::VERSION), |it| Ok(Some(it))).await
}

/// Why its deletion could take what the caller cannot see.
pub async fn blind_spot(arm: &Arm, group: &str) -> Result<Option<String>> {
    Ok(permissions::shortfall(arm, &path(group)).await?.map(|cause| {
        format!(
            "the caller may not see all that is in the resource group {group}, which would be deleted whole: {cause}. \
             Give it the role Reader on that group"
        )
    }))
}

/// Lists the group again. Gives the answer for the item whose deletion would now take more than its plan shows.
pub async fn objection(arm: &Arm, group: &str, item: &Item) -> Result<Option<Progress>> {
    let path = path(group);
    let (members, blind, locks) = try_join!(members(arm, group), blind_spot(arm, group), Locks::read(arm, &path))?;
    if let Some(why) = blind {
        return Ok(Some(Progress::Failed(Error::Denied(why))));
    }
    // AKS would stop the control plane before it met the lock.
    if let Some(lock) = locks.against(&format!("{}/resourcegroups/{group}", arm.root)) {
        return Ok(Some(Progress::Failed(Error::Protected(lock.into()))));
    }
    // The list lags, and may still show what went before.
    let planned: Vec<_> = item.takes_along.iter().chain(&item.blocked_by).collect();
    let is_planned = |key: Key| planned.iter().any(|known| known.id == key.id && known.kind == key.kind);
    let mut ids = members.iter().map(|member| Id::new(member.text("id")));
    let newcomer = ids.find(|id| id.parent().is_none() && !is_planned(id.key()));
    Ok(newcomer.map(|id| Progress::Blocked(format!("{} has appeared in the resource group {group}", id.key()))))
}
