//! What a stack's template says is to become of each member. No other call tells.

use std::collections::BTreeMap;

use serde_saphyr::DuplicateKeyPolicy;

use super::prelude::*;

pub const GET: &str = "GetTemplate";

/// A member's `DeletionPolicy`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Deleted,
    /// The stack takes a snapshot of it first.
    Snapshotted,
    Retained,
}

/// By logical id.
pub type Fates = BTreeMap<String, Fate>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    #[serde(default)]
    template_body: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Template {
    resources: BTreeMap<String, Declaration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Declaration {
    deletion_policy: Option<serde_json::Value>,
}

impl Declaration {
    fn fate(&self) -> Fate {
        match self.deletion_policy.as_ref().map(serde_json::Value::as_str) {
            None | Some(Some("Delete")) => Fate::Deleted,
            Some(Some("Snapshot")) => Fate::Snapshotted,
            // Also a function, whose value only CloudFormation knows.
            Some(_) => Fate::Retained,
        }
    }
}

/// None if the template cannot be parsed. The parser's message would quote it, and it may hold secrets.
fn parse(template: &str) -> Option<Fates> {
    // Few templates have a policy, and the others should not be able to stop a run.
    if !template.contains("DeletionPolicy") {
        return Some(Fates::new());
    }
    // CloudFormation takes the last of a repeated key.
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    let template: Template = serde_saphyr::from_str_with_options(template, options).ok()?;
    Some(template.resources.into_iter().map(|(name, declaration)| (name, declaration.fate())).collect())
}

/// The inner error says why they are not known: any member may then be retained.
pub async fn fates(stack: &str) -> AwsResult<Result<Fates, String>> {
    // At this stage macros and loops have been expanded.
    match CLOUDFORMATION.call(GET).with("StackName", stack).with("TemplateStage", "Processed").xml().await {
        Err(error) if error.is_denied() => Ok(Err(format!("the permission {} is missing", error.operation))),
        answer => answer.map(|Answer { template_body }| parse(&template_body).ok_or("it cannot be parsed".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_a_repeated_key_counts() {
        let template = "
Resources:
  Logs: {DeletionPolicy: Delete}
  Logs: {DeletionPolicy: Retain}
  Work:
    DeletionPolicy: Retain
    Properties: {Name: a, Name: !Ref b}
    DeletionPolicy: Delete";
        let fates = parse(template).unwrap();
        assert!(fates["Logs"] == Fate::Retained && fates["Work"] == Fate::Deleted);
    }
}
