//! A record as Route 53 spells it, and in the form in which it is compared.

use std::net::Ipv6Addr;

use khost_sdk::{Value, json};

use crate::aws::route53::types::{AliasTarget, ResourceRecord, ResourceRecordSet};
use crate::aws::{Answer, AwsResult};
use crate::balancing::host;

/// The bytes of one string of a TXT. A longer text takes several.
const MAX_STRING: usize = 255;

pub fn domain(name: &str) -> String {
    name.to_ascii_lowercase().trim_end_matches('.').replace("\\052", "*")
}

/// A TXT's text in quoted strings, with octal escapes.
pub fn quote(text: &str) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    let strings = text.as_bytes().chunks(MAX_STRING).map(|string| string.iter().map(escape).collect::<String>());
    format!("\"{}\"", Vec::from_iter(strings).join("\" \""))
}

fn unquote(quoted: &str) -> String {
    let (mut text, mut is_inside, mut rest) = (Vec::new(), false, quoted.as_bytes());
    loop {
        rest = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                text.push((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'));
                rest
            }
            [b'"', rest @ ..] => {
                is_inside = !is_inside;
                rest
            }
            [b' ', rest @ ..] if !is_inside => rest,
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                text.push(*byte);
                rest
            }
            [] => return String::from_utf8_lossy(&text).into(),
        };
    }
}

/// Spells each value in one way, and sorts them. A reference that is not known yet stays as it is.
pub fn normal(mut form: Value) -> Value {
    let spell = |value: &Value| match (form["type"].as_str(), value.as_str()) {
        (Some("AAAA"), Some(text)) => text.parse::<Ipv6Addr>().map_or(text.into(), |it| it.to_string()).into(),
        (Some("CNAME"), Some(text)) => domain(text).into(),
        _ => value.clone(),
    };
    let mut values: Vec<Value> = form["values"].as_array().into_iter().flatten().map(spell).collect();
    values.sort_by_key(Value::to_string);
    values.dedup();
    form["values"] = crate::render::list(values);
    if let Some(name) = form["alias"]["dnsName"].as_str() {
        form["alias"]["dnsName"] = host(name).into();
    }
    form
}

pub fn form(set: &ResourceRecordSet) -> Value {
    let sort = set.r#type().as_str();
    let value = |record: &ResourceRecord| if sort == "TXT" { unquote(record.value()) } else { record.value().into() };
    let values = Vec::from_iter(set.resource_records().iter().map(value));
    let alias =
        set.alias_target().map(|alias| json!({"dnsName": alias.dns_name(), "hostedZoneId": alias.hosted_zone_id()}));
    normal(json!({"type": sort, "ttl": set.ttl.filter(|_| alias.is_none()), "alias": alias, "values": values}))
}

/// Where a record leads, as far as that is known.
pub fn targets(form: &Value) -> Vec<String> {
    let all = form["values"].as_array().into_iter().flatten().chain([&form["alias"]["dnsName"]]);
    all.filter_map(Value::as_str).map(Into::into).collect()
}

/// The values as Route 53 takes them.
pub fn written(form: &Value) -> Vec<Value> {
    let write = |value: &Value| match value.as_str() {
        Some(text) if form["type"] == "TXT" => quote(text).into(),
        _ => value.clone(),
    };
    form["values"].as_array().into_iter().flatten().map(write).collect()
}

pub fn build(name: &str, form: &Value) -> AwsResult<ResourceRecordSet> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut set = ResourceRecordSet::builder().name(name).r#type(text(&form["type"]).as_str().into());
    if let alias @ Value::Object(_) = &form["alias"] {
        let target = AliasTarget::builder().dns_name(text(&alias["dnsName"])).evaluate_target_health(false);
        set = set.alias_target(target.hosted_zone_id(text(&alias["hostedZoneId"])).build().aws()?);
    }
    for value in written(form) {
        set = set.resource_records(ResourceRecord::builder().value(text(&value)).build().aws()?);
    }
    set.set_ttl(form["ttl"].as_i64()).build().aws()
}
