//! The JSON Schema of a whole spec, put together from those of its kinds.

use serde_json::{Value, json};

use super::{MAX_RESOURCES, VERSION};
use crate::{Kind, Lifecycle};

/// The top level, with `resource` as the schema of each resource.
pub(super) fn outline(resource: Value) -> Value {
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "khost spec",
        "type": "object",
        "additionalProperties": false,
        "required": ["version", "cluster", "resources"],
        "properties": {
            "$schema": {"type": "string", "description": "Where an editor finds this schema. khost ignores it."},
            "version": {"type": "integer", "minimum": VERSION, "maximum": VERSION},
            "cluster": {"type": "string", "minLength": 1, "description": "The cluster that everything made belongs to."},
            "resources": {"type": "array", "minItems": 1, "maxItems": MAX_RESOURCES, "items": resource},
        },
    })
}

/// A kind's own schema, with the fields that every resource has.
pub(super) fn resource(kind: &Kind) -> Value {
    let mut properties = kind.schema["properties"].as_object().cloned().unwrap_or_default();
    properties.insert("kind".into(), json!({"const": kind.name}));
    let name = json!({"type": "string", "minLength": 1, "description": "Unique within the kind."});
    properties.insert("name".into(), name);
    let lifecycle = "How far khost may go with it. By default it is made and changed to match.";
    properties.insert("lifecycle".into(), json!({"type": "string", "enum": Lifecycle::ALL, "description": lifecycle}));
    let mut required = vec![json!("kind"), json!("name")];
    required.extend(kind.schema["required"].as_array().into_iter().flatten().cloned());
    json!({
        "description": kind.schema["description"].as_str().unwrap_or(&kind.name),
        "type": "object",
        "additionalProperties": false,
        "required": required,
        "properties": properties,
    })
}

/// The schema of a spec of these kinds, for editors.
pub fn json_schema(kinds: &[Kind]) -> Value {
    let names: Vec<_> = kinds.iter().map(|kind| &kind.name).collect();
    // With `oneOf`, editors would list the mistakes of every other kind too.
    let case = |kind: &Kind| json!({"if": {"required": ["kind"], "properties": {"kind": {"const": kind.name}}}, "then": resource(kind)});
    let cases: Vec<_> = kinds.iter().map(case).collect();
    outline(json!({"type": "object", "required": ["kind"], "properties": {"kind": {"enum": names}}, "allOf": cases}))
}
