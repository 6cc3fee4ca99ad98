//! The difference between what is and what should be, field by field.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::Observation;
use crate::spec::reference;

/// One value that differs. Null stands for not set.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Change {
    /// The keys that lead to it.
    pub path: Vec<String>,
    pub from: Value,
    pub to: Value,
}

impl Change {
    /// Whether what is wanted depends on a resource that does not exist yet.
    pub fn is_pending(&self) -> bool {
        fn refers(value: &Value) -> bool {
            match value {
                Value::Array(values) => values.iter().any(refers),
                Value::Object(fields) => reference(value).is_some() || fields.values().any(refers),
                _ => false,
            }
        }
        refers(&self.to)
    }
}

pub(crate) fn changes(seen: &Observation) -> Vec<Change> {
    let mut changes = Vec::new();
    for (name, wanted) in &seen.wanted {
        compare(vec![name.clone()], field(seen.actual.as_ref(), name), wanted, &mut changes);
    }
    changes
}

/// The top-level fields that the changes touch.
pub(crate) fn fields(changes: &[Change]) -> Vec<String> {
    let mut fields: Vec<_> = changes.iter().map(|change| change.path[0].clone()).collect();
    fields.dedup();
    fields
}

fn field<'a>(object: Option<&'a Map<String, Value>>, name: &str) -> &'a Value {
    object.and_then(|object| object.get(name)).unwrap_or(&Value::Null)
}

fn compare(path: Vec<String>, from: &Value, to: &Value, changes: &mut Vec<Change>) {
    if from == to {
        return;
    }
    let opens = |value: &Value| value.is_null() || value.is_object() && reference(value).is_none();
    let names: BTreeSet<_> = [from, to].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    // An empty entry of a map, such as a subnet with no address, is a value; an empty field is none.
    if opens(from) && opens(to) && (path.len() == 1 || !names.is_empty()) {
        for name in names {
            let path = path.iter().chain([name]).cloned().collect();
            compare(path, field(from.as_object(), name), field(to.as_object(), name), changes);
        }
    } else {
        changes.push(Change { path, from: from.clone(), to: to.clone() });
    }
}
