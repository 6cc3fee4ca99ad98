//! Building a rendering. The host drops null fields, and prints and escapes the rest.

use khost_sdk::converge::{Block, Format, Rendering};
use khost_sdk::{Value, json};

use crate::tags::Tags;

pub struct Sheet {
    pub format: Format,
    blocks: Vec<Block>,
    outputs: Value,
    notes: Vec<String>,
}

/// A block that was added, to refer to.
pub struct Added(&'static str, String);

impl Added {
    pub fn attribute(&self, name: &str) -> Value {
        json!({"$attribute": name, "type": self.0, "name": self.1})
    }
}

impl Sheet {
    pub fn new(format: Format) -> Self {
        Self { format, blocks: Vec::new(), outputs: json!({}), notes: Vec::new() }
    }

    pub fn add(&mut self, type_name: &'static str, name: &str, body: Value) -> Added {
        self.blocks.push(Block { type_name: type_name.into(), name: name.into(), body: body.to_string() });
        Added(type_name, name.into())
    }

    pub fn output(&mut self, name: &str, value: Value) {
        self.outputs[name] = value;
    }

    /// Each output, with the attribute of `block` that gives it.
    pub fn outputs(&mut self, block: &Added, outputs: &[(&str, &str)]) {
        outputs.iter().for_each(|(name, attribute)| self.output(name, block.attribute(attribute)));
    }

    pub fn note(&mut self, applies: bool, note: &str) {
        self.notes.extend(applies.then(|| note.into()));
    }
}

impl From<Sheet> for Rendering {
    fn from(sheet: Sheet) -> Self {
        Self { blocks: sheet.blocks, outputs: sheet.outputs.to_string(), notes: sheet.notes }
    }
}

/// A nested block of Terraform.
pub fn block(body: Value) -> Value {
    json!({"$block": body})
}

/// Null if there are no entries, so that the field is left out.
pub fn list(entries: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    let entries: Vec<Value> = entries.into_iter().map(Into::into).collect();
    if entries.is_empty() { Value::Null } else { entries.into() }
}

/// Tags or attributes, as CloudFormation takes them.
pub fn pairs(tags: &Tags) -> Value {
    list(tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})))
}
