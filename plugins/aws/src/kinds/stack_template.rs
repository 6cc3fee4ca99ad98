//! What a stack's template says is to become of each member. No other call tells.

use std::collections::BTreeMap;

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

pub async fn fates(stack: &str) -> AwsResult<Fates> {
    // At this stage macros and loops have been expanded.
    let call = CLOUDFORMATION.call(GET).with("StackName", stack).with("TemplateStage", "Processed");
    let Answer { template_body } = call.xml().await?;
    // Few templates have a policy, and the others should not be able to stop a run.
    if !template_body.contains("DeletionPolicy") {
        return Ok(Fates::new());
    }
    // The parser's own message would quote the template, which may hold secrets.
    let unreadable = |_| call.damaged(&format!("the template of {stack} cannot be read"));
    let template: Template = serde_saphyr::from_str(&template_body).map_err(unreadable)?;
    Ok(template.resources.into_iter().map(|(name, declaration)| (name, declaration.fate())).collect())
}
