//! The JSON Schema of a kind's spec.

use khost_sdk::Value;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

/// Self-contained, as the host requires.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(RecursiveTransform(tighten)).into_generator().into_root_schema_for::<T>().into()
}

/// An unknown field is a typo, and an empty value is a line left unfinished.
fn tighten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if schema.contains_key("properties") {
        schema.insert("additionalProperties".into(), false.into());
    }
    for key in ["type", "enum"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !choice.is_null() && choice != "null");
        }
    }
    if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    // A 32-bit field takes no larger number, and the host can only say on which line if the schema does.
    if schema.remove("format").is_some_and(|format| format == "int32") {
        schema.entry("maximum").or_insert(i32::MAX.into());
    }
    schema.remove("default");
}

/// Text that is one of `choices`.
pub fn one_of(choices: &[&str]) -> Schema {
    json_schema!({"type": "string", "enum": choices})
}

/// Text, or a reference to that output of a resource of `kind`.
pub fn text_or(output: &str, kind: &str) -> Schema {
    json_schema!({"anyOf": [{"type": "string"}, {
        "type": "object",
        "x-ref": {"kind": kind, "output": output},
        "required": ["ref"],
        "properties": {"ref": {"type": "string", "pattern": format!("^{kind}/")}},
    }]})
}

/// Text, or the name of a file.
pub fn text_or_file(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": "string"}, {
        "type": "object",
        "x-file": true,
        "required": ["file"],
        "properties": {"file": {"type": "string", "description": "Relative to the spec's folder."}},
    }]})
}
