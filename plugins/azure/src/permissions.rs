//! What the caller may read. A list leaves out the rest, with no error.

use khost_kit::prelude::*;
use khost_kit::rest::{take_list, values};
use khost_kit::sdk::{Error, Operation, Value};

use crate::arm::{self, API, Arm};

const LIST: &str = "/providers/Microsoft.Authorization/permissions";

pub fn reads() -> Vec<Operation> {
    let read = |scope| arm::operation("GET", &format!("{scope}{LIST}"), "Microsoft.Authorization/permissions/read");
    ["", "/resourceGroups/{group}"].map(read).into()
}

/// Why the lists of the group at this path may be short. The empty path is the subscription.
pub async fn shortfall(arm: &Arm, path: &str) -> Result<Option<String>> {
    let request = arm.request("GET", &format!("{path}{LIST}"), "2022-04-01");
    let send = async |request| API.call(request).await;
    match API.paging.read(request, send, |page| take_list(page, "value"), |it| Ok(Some(it))).await {
        Ok(roles) if roles.iter().any(reads_all) => Ok(None),
        Ok(roles) => Ok(Some(match roles.iter().find_map(withheld_read) {
            Some(action) => format!("its role withholds {action}"),
            None => "none of its roles there has */read".into(),
        })),
        Err(Failure { cause: Cause::Gone, .. }) => Ok(None),
        Err(Failure { error: Error::Denied(why), .. }) => Ok(Some(why)),
        Err(failure) => Err(failure.error),
    }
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
