//! What `clusters` and `sweep` say of one account among many.

use serde::Serialize;

use crate::text;

#[derive(Serialize)]
pub struct Standing {
    pub id: String,
    status: Status,
    why: Option<String>,
}

#[derive(PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Read,
    Skipped,
    Failed,
}

impl Standing {
    pub fn read(id: &str) -> Self {
        Self { id: id.into(), status: Status::Read, why: None }
    }

    pub fn skipped(id: &str, why: &str) -> Self {
        Self { id: id.into(), status: Status::Skipped, why: Some(text::clean(why)) }
    }

    pub fn failed(id: &str, why: &str) -> Self {
        Self { id: id.into(), status: Status::Failed, why: Some(text::clean(why)) }
    }

    /// A line for each account that fails the run.
    pub fn problems(all: &[Self]) -> Vec<String> {
        Self::lines(all, &Status::Failed, "failed")
    }

    /// A line for each account that is left out on purpose.
    pub fn omissions(all: &[Self]) -> Vec<String> {
        Self::lines(all, &Status::Skipped, "is skipped")
    }

    fn lines(all: &[Self], status: &Status, verb: &str) -> Vec<String> {
        let line = |it: &Self| Some(format!("account {} {verb}: {}", it.id, it.why.as_ref()?));
        all.iter().filter(|it| it.status == *status).filter_map(line).collect()
    }
}
