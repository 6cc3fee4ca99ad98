//! Checks a tree against a JSON Schema, and turns it into a task's JSON.
//!
//! It knows `type`, `enum`, `anyOf`, `properties`, `additionalProperties`, `required`, `items`, `minItems`,
//! `minLength`, `minimum` and `maximum`, and khost's own `x-ref` and `x-file`.

use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::node::{Body, Node, Pair};
use super::{MAX_BYTES, Problem, composed, suggest};

/// A reference as written, before it is known to lead anywhere.
pub(super) struct Link {
    pub line: u64,
    pub target: String,
}

pub(super) struct Checker<'a> {
    /// What file names are relative to.
    pub folder: &'a Path,
    pub problems: Vec<Problem>,
    pub links: Vec<Link>,
    /// The bytes of named files that may still be read.
    pub allowance: usize,
}

fn types(schema: &Value) -> Vec<&str> {
    match (&schema["type"], schema["anyOf"].as_array()) {
        (Value::String(name), _) => vec![name],
        (Value::Array(names), _) => names.iter().filter_map(Value::as_str).collect(),
        (_, Some(choices)) => choices.iter().flat_map(types).collect(),
        _ => Vec::new(),
    }
}

fn fits(node: &Node, schema: &Value) -> bool {
    let types = types(schema);
    let is = |name: &str| match &node.body {
        Body::Map(_) => name == "object",
        Body::List(_) => name == "array",
        Body::Scalar(Value::Null) => name == "null",
        Body::Scalar(Value::Bool(_)) => name == "boolean",
        Body::Scalar(Value::Number(number)) => name == "number" || name == "integer" && !number.is_f64(),
        Body::Scalar(_) => name == "string",
    };
    types.is_empty() || types.into_iter().any(is)
}

fn is_whole(text: &str) -> bool {
    text.parse::<i64>().is_ok()
}

fn expected(schema: &Value) -> String {
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(expected).collect::<Vec<_>>().join(" or ");
    }
    let phrase = |name| match (name, schema["x-ref"]["kind"].as_str()) {
        (_, Some(kind)) => format!("{{ref: {kind}/NAME}}"),
        _ if schema["x-file"] == true => "{file: PATH}".into(),
        ("object", _) => "a mapping".into(),
        ("array", _) => "a list".into(),
        ("string", _) => "text".into(),
        ("integer", _) => "a whole number".into(),
        ("boolean", _) => "true or false".into(),
        (other, _) => format!("a {other}"),
    };
    types(schema).into_iter().map(phrase).collect::<Vec<_>>().join(" or ")
}

fn mismatch(node: &Node, schema: &Value, label: &str) -> String {
    let takes = |name| types(schema).contains(&name);
    let (found, hint) = match &node.body {
        Body::Scalar(Value::Null) => ("empty".into(), "; give it a value, or remove it"),
        Body::List(_) => ("a list".into(), ""),
        Body::Map(_) if takes("array") => ("a mapping".into(), "; start each entry with `- `"),
        Body::Map(_) => ("a mapping".into(), ""),
        Body::Scalar(value) if takes("array") => (value.to_string(), "; put it in [brackets]"),
        Body::Scalar(Value::String(text)) => {
            let bare = takes("integer") && is_whole(text) || takes("boolean") && text.parse::<bool>().is_ok();
            (format!("the text {text:?}"), if bare { "; write it with no quotes or leading zeros" } else { "" })
        }
        Body::Scalar(value) => (value.to_string(), if takes("string") { "; put it in quotes" } else { "" }),
    };
    format!("{label} must be {}, but is {found}{hint}", expected(schema))
}

impl Checker<'_> {
    pub fn refuse(&mut self, line: u64, message: impl Into<String>) -> Value {
        self.problems.push(Problem::new(line, message));
        Value::Null
    }

    /// `label` names the node in messages.
    pub fn check(&mut self, node: &Node, schema: &Value, label: &str) -> Value {
        if !fits(node, schema) {
            return self.refuse(node.line, mismatch(node, schema, label));
        }
        if let Some(choice) = schema["anyOf"].as_array().into_iter().flatten().find(|choice| fits(node, choice)) {
            // Where a number or a keyword will do, "5" is more likely a quoted number than a misspelt keyword.
            if choice["enum"].is_array() && types(schema).contains(&"integer") && node.text().is_some_and(is_whole) {
                return self.refuse(node.line, mismatch(node, &json!({"type": "integer"}), label));
            }
            return self.check(node, choice, label);
        }
        match &node.body {
            Body::Scalar(value) => self.scalar(node.line, value, schema, label),
            Body::List(nodes) if schema["minItems"].as_u64() > Some(nodes.len() as u64) => {
                self.refuse(node.line, format!("{label} needs {} or more entries", schema["minItems"]))
            }
            Body::List(nodes) => {
                nodes.iter().map(|node| self.check(node, &schema["items"], &format!("an entry of {label}"))).collect()
            }
            Body::Map(pairs) => {
                let object = Value::Object(self.object(node.line, pairs, schema, label));
                match (object["ref"].as_str(), object["file"].as_str()) {
                    (Some(_), _) if schema["x-ref"].is_object() && pairs.len() > 1 => {
                        self.refuse(node.line, format!("{label} takes no other field beside `ref`"))
                    }
                    (Some(target), _) if schema["x-ref"].is_object() => {
                        self.link(node.line, &composed(target), schema, label)
                    }
                    (_, Some(name)) if schema["x-file"] == true => self.file(node.line, name),
                    _ => object,
                }
            }
        }
    }

    fn scalar(&mut self, line: u64, value: &Value, schema: &Value, label: &str) -> Value {
        if let Some(allowed) = schema["enum"].as_array().filter(|allowed| !allowed.contains(value)) {
            let hint = suggest(value.as_str().unwrap_or_default(), allowed.iter().filter_map(Value::as_str));
            return self.refuse(line, format!("{label} cannot be {value}{hint}"));
        }
        let past = |bound: &str, is_past: fn(&f64, &f64) -> bool| {
            value.as_f64().zip(schema[bound].as_f64()).is_some_and(|(number, bound)| is_past(&number, &bound))
        };
        if past("minimum", f64::lt) {
            self.refuse(line, format!("{label} must be at least {}, but is {value}", schema["minimum"]))
        } else if past("maximum", f64::gt) {
            self.refuse(line, format!("{label} must be at most {}, but is {value}", schema["maximum"]))
        } else if value.as_str().is_some_and(|text| schema["minLength"].as_u64() > Some(text.chars().count() as u64)) {
            self.refuse(line, format!("{label} needs {} or more characters", schema["minLength"]))
        } else {
            value.clone()
        }
    }

    fn object(&mut self, line: u64, pairs: &[Pair], schema: &Value, label: &str) -> Map<String, Value> {
        let known = || schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        let mut object = Map::new();
        let mut hints = String::new();
        for Pair { key, line, value } in pairs {
            let inner = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
            if *inner == false {
                let hint = suggest(key, known());
                self.refuse(*line, format!("{label} has no field `{key}`{hint}"));
                hints += &hint;
            } else if ["$ref", "$file", "$block", "$attribute"].contains(&key.as_str()) {
                self.refuse(*line, format!("the key `{key}` is reserved; choose another"));
            } else if object.insert(key.clone(), self.check(value, inner, &format!("`{key}`"))).is_some() {
                self.refuse(*line, format!("{label} has `{key}` twice; remove one"));
            }
        }
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            // A misspelt field is one mistake, not two.
            if !object.contains_key(name) && !hints.contains(&format!("mean `{name}`")) {
                self.refuse(line, format!("{label} needs the field `{name}`"));
            }
        }
        object
    }

    fn link(&mut self, line: u64, target: &str, schema: &Value, label: &str) -> Value {
        let kind = schema["x-ref"]["kind"].as_str().unwrap_or_default();
        let (written, name) = target.split_once('/').unwrap_or(("", target));
        if written != kind {
            return self.refuse(line, format!("{label} cannot refer to `{target}`; write {{ref: {kind}/{name}}}"));
        }
        self.links.push(Link { line, target: target.into() });
        let marker = |output: &str| json!({"$ref": target, "output": output});
        match &schema["x-ref"]["output"] {
            Value::Array(outputs) => outputs.iter().filter_map(Value::as_str).map(|it| (it, marker(it))).collect(),
            output => marker(output.as_str().unwrap_or("id")),
        }
    }

    fn file(&mut self, line: u64, name: &str) -> Value {
        let path = self.folder.join(name);
        let mut bytes = Vec::new();
        let limit = self.allowance.min(MAX_BYTES);
        match std::fs::File::open(&path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)) {
            Err(error) => self.refuse(line, format!("cannot read {}: {error}", path.display())),
            Ok(size) if size > limit => {
                self.refuse(line, format!("{name} is too large: a file may have 1 MiB, and all of them 16 MiB"))
            }
            Ok(size) => {
                self.allowance -= size;
                json!({"$file": BASE64_STANDARD.encode(bytes)})
            }
        }
    }
}
