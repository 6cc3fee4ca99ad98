//! JSON bodies. `serde_json::Value` would hide duplicate keys, so the tree is built directly.

use std::{fmt, iter};

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::tree::{Fields, MAX_DEPTH, Node, distinct, names, too_deep};
use crate::verdict::Verdict;

pub fn parse(body: &[u8]) -> Verdict<Fields> {
    match serde_json::from_slice(body).map_err(|error| format!("the body is not acceptable JSON: {error}"))? {
        node if Node::depth(&node) > MAX_DEPTH => Err(too_deep()),
        Node::Map(fields) => Ok(fields),
        _ => Err("the body must be a JSON object".into()),
    }
}

pub fn write(fields: &Fields) -> Vec<u8> {
    object(fields).to_string().into_bytes()
}

fn object(fields: &Fields) -> Value {
    fields.iter().map(|(name, node)| (name, value(node))).collect()
}

fn value(node: &Node) -> Value {
    match node {
        Node::Text(text) => text.as_str().into(),
        Node::Literal(value) => value.clone(),
        Node::List { entries, .. } => entries.iter().map(value).collect(),
        Node::Map(fields) => object(fields),
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Literal(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Literal(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Literal(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Literal(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Literal(value.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<Node, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(access)).map(Node::list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut fields = iter::from_fn(|| access.next_entry().transpose()).collect::<Result<Fields, _>>()?;
        distinct(names(&fields)).map_err(A::Error::custom)?;
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Node::Map(fields))
    }
}
