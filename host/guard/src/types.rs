//! What the guard is asked, and what it answers.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

/// A name with a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
}

/// One API operation of a manifest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// The provider's service, such as `ec2`.
    pub service: String,
    /// An action, or a method and a path template.
    pub name: String,
    /// The provider's permissions that the plugin says it takes.
    pub permissions: Vec<String>,
    /// The query parameters that a REST call may give more than once.
    #[serde(default)]
    pub repeats: Vec<String>,
}

/// What a teardown write is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// Removing its subject, or a part of it.
    Remove,
    /// Turning off its subject's protection.
    Unprotect,
}

/// A teardown write, and how its fields tie it to an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permit {
    /// What is called.
    pub operation: Operation,
    /// What it is for.
    pub purpose: Purpose,
    /// The request fields that name what is harmed, each with the name of the selector value that it must equal.
    pub subjects: Vec<Field>,
    /// The same for fields that only say where the subject is.
    pub parents: Vec<Field>,
    /// Request fields, each with the value that it must have.
    pub fixed: Vec<Field>,
    /// Optional request fields, which may hold only options or parts of the subject.
    pub free: Vec<String>,
}

impl Permit {
    /// Every field that must equal a selector value.
    pub fn bound(&self) -> impl Iterator<Item = &Field> {
        self.parents.iter().chain(&self.subjects)
    }
}

/// With `bound`, which readers of `plugin inspect -o json` rely on.
impl Serialize for Permit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut permit = serializer.serialize_struct("Permit", 7)?;
        permit.serialize_field("operation", &self.operation)?;
        permit.serialize_field("purpose", &self.purpose)?;
        permit.serialize_field("bound", &Vec::from_iter(self.bound()))?;
        permit.serialize_field("subjects", &self.subjects)?;
        permit.serialize_field("parents", &self.parents)?;
        permit.serialize_field("fixed", &self.fixed)?;
        permit.serialize_field("free", &self.free)?;
        permit.end()
    }
}

/// A request as a plugin wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The provider's service.
    pub service: String,
    /// The HTTP method.
    pub method: String,
    /// The path with its query.
    pub path: String,
    /// The HTTP headers.
    pub headers: Vec<Field>,
    /// The HTTP body.
    pub body: Vec<u8>,
}

/// The writes that one call into a plugin may make.
#[derive(Clone, Copy, Debug)]
pub enum Writes<'a> {
    /// Listing, polling and rendering.
    None,
    /// Deleting one batch.
    Teardown {
        /// The permits of the batch's kind.
        permits: &'a [Permit],
        /// The selector of each item in the batch.
        selectors: &'a [Vec<Field>],
        /// Whether the user allowed lifting this kind's protection.
        unprotect: bool,
    },
    /// Converging, where a create has no id to confine it to.
    Converge(&'a [Operation]),
}

/// A request that may be sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Approved {
    /// Written anew from what was parsed, so that equal requests have equal bytes.
    pub request: Request,
    /// The name of the manifest's operation that it matched.
    pub operation: String,
    /// Whether it changes anything.
    pub write: bool,
    /// For a teardown write, the positions in `selectors` of the items that it names.
    pub items: Vec<usize>,
}

/// Why a request is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// The operation, if parsing got that far.
    pub operation: Option<String>,
    /// The rule that was broken, in plain words.
    pub reason: String,
}
