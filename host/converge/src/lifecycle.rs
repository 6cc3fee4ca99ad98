//! How far khost may go with one resource of a spec.

use khost_engine::item::Fault;
use serde::{Deserialize, Serialize};

use crate::Observation;
use crate::diff::Change;

/// kOps' five lifecycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lifecycle {
    /// Made and changed to match.
    #[default]
    Sync,
    /// Left alone. It is read only if another resource refers to it.
    Ignore,
    /// As `Sync`, but a denial is a warning.
    WarnIfInsufficientAccess,
    /// Someone else's. It must exist and match.
    ExistsAndValidates,
    /// Someone else's. It must exist, and a difference is a warning.
    ExistsAndWarnIfChanges,
}

impl Lifecycle {
    pub(crate) const ALL: [Self; 5] = [
        Self::Sync,
        Self::Ignore,
        Self::WarnIfInsufficientAccess,
        Self::ExistsAndValidates,
        Self::ExistsAndWarnIfChanges,
    ];

    /// Whether someone else owns the resource, so that it is never written or declared.
    pub fn only_reads(self) -> bool {
        !matches!(self, Self::Sync | Self::WarnIfInsufficientAccess)
    }

    /// Judges what was read of someone else's resource: a failure, a warning, or neither.
    pub(crate) fn verdict(self, seen: &Observation, changes: &[Change]) -> Result<Option<String>, Fault> {
        let fields = crate::diff::fields(changes).join(", ");
        match self {
            _ if seen.actual.is_none() => {
                Err(Fault::Other("it does not exist, and its `lifecycle` does not let khost make it".into()))
            }
            _ if changes.is_empty() => Ok(None),
            Self::ExistsAndValidates => {
                Err(Fault::Other(format!("it differs in {fields}; ask its owner to change it, or change the spec")))
            }
            Self::ExistsAndWarnIfChanges => Ok(Some(format!("it differs in {fields}, and is left as it is"))),
            _ => Ok(None),
        }
    }
}
