//! A group's deletion takes everything in it, seen or not. An AKS cluster's does that to its node group.

use khost_kit::judge::Key;
use khost_kit::prelude::*;
use khost_kit::rest::{take_list, values};
use khost_kit::sdk::cloud::escape;
use khost_kit::sdk::{Error, Operation, Progress, Value, try_join};

use crate::arm::{self, API, Arm};
use crate::id::Id;
use crate::locks::Locks;

const PERMISSIONS: &str = "/providers/Microsoft.Authorization/permissions";

pub fn reads() -> Vec<Operation> {
    let read = |list, permission| arm::operation("GET", &format!("/resourceGroups/{{group}}{list}"), permission);
    vec![
        read("/resources", "Microsoft.Resources/subscriptions/resourceGroups/resources/read"),
        read(PERMISSIONS, "Microsoft.Authorization/permissions/read"),
    ]
}

fn path(group: &str) -> String {
    format!("/resourceGroups/{}", escape(group))
}

pub async fn members(arm: &Arm, group: &str) -> Result<Vec<Record>> {
    arm.list_in(arm.request("GET", &format!("{}/resources", path(group)), arm::VERSION), |it| Ok(Some(it))).await
}

/// Why the group's lists may be short. They leave out what the caller may not read, with no error.
pub async fn blind_spot(arm: &Arm, group: &str) -> Result<Option<String>> {
    let request = arm.request("GET", &format!("{}{PERMISSIONS}", path(group)), "2022-04-01");
    let send = async |request| API.call(request).await;
    let cause = match API.paging.read(request, send, |page| take_list(page, "value"), |it| Ok(Some(it))).await {
        Ok(roles) if roles.iter().any(reads_all) => return Ok(None),
        Ok(roles) => match roles.iter().find_map(withheld_read) {
            Some(action) => format!("its role withholds {action}"),
            None => "none of its roles there has */read".into(),
        },
        Err(Failure { cause: Cause::Gone, .. }) => return Ok(None),
        Err(Failure { error: Error::Denied(why), .. }) => why,
        Err(failure) => return Err(failure.error),
    };
    Ok(Some(format!(
        "the caller may not see all that is in the resource group {group}, which would be deleted whole: {cause}. \
         Give it the role Reader on that group"
    )))
}

fn actions<'r>(role: &'r Value, list: &str) -> impl Iterator<Item = &'r str> {
    values(role, list).into_iter().filter_map(Value::as_str)
}

fn reads_all(role: &Value) -> bool {
    let is_wide = |action: &str| action == "*" || action.eq_ignore_ascii_case("*/read");
    actions(role, "actions").any(is_wide) && withheld_read(role).is_none()
}

/// A pattern that an action ending in `/read` could match.
fn withheld_read(role: &Value) -> Option<&str> {
    actions(role, "notActions").find(|pattern| {
        let end = pattern.rsplit('*').next().unwrap_or_default().to_lowercase();
        end.ends_with("/read") || "/read".ends_with(&end)
    })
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

#[cfg(test)]
mod tests {
    use khost_kit::sdk::json;

    use super::*;

    #[test]
    fn a_role_must_read_everything() {
        for (action, withheld, is_enough) in [
            ("*", "Microsoft.Authorization/*/Write", true),
            ("*/Read", "Microsoft.Authorization/elevateAccess/Action", true),
            ("*", "Microsoft.KeyVault/*", false),
            ("*", "Microsoft.KeyVault/*/READ", false),
            ("*/read", "Microsoft.Sql/servers/read", false),
            ("Microsoft.Compute/*", "Microsoft.Compute/disks/delete", false),
        ] {
            assert_eq!(reads_all(&json!({"actions": [action], "notActions": [withheld]})), is_enough, "{withheld}");
        }
    }
}
