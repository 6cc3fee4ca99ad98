//! The query and JSON protocols, where a request names its action.

use crate::headers::{self, header};
use crate::tree::{Fields, likeness, names};
use crate::types::{Field, Request};
use crate::verdict::{Verdict, quoted};
use crate::words::is_made_of;
use crate::{form, json};

const TARGET: &str = "x-amz-target";
/// Asks SQS for the error codes of its older protocol.
const QUERY_MODE: &str = "x-amzn-query-mode";
/// Parameters that carry a credential, or that AWS reads in place of `Action`.
const RESERVED: &[&str] =
    &["awsaccesskeyid", "operation", "securitytoken", "signature", "signaturemethod", "signatureversion"];

pub struct ActionCall {
    pub action: String,
    pub fields: Fields,
    pub request: Request,
}

pub fn is_action(name: &str) -> bool {
    name.len() <= 128 && name.starts_with(|first: char| first.is_ascii_uppercase()) && is_made_of(name, "")
}

/// Parameters may come in the query string, the body or both. They leave as the body of a POST.
pub fn parse_query(request: &Request, version: &str) -> Verdict<ActionCall> {
    headers::screen(&request.headers, &[])?;
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    if path != "/" || !matches!(request.method.as_str(), "GET" | "POST") {
        return Err("this service takes only a GET or POST to `/`".into());
    }
    let mut pairs = [form::parse(query.as_bytes()), form::parse(&request.body)].concat();
    if !pairs.iter().any(|(name, _)| name == "Version") {
        pairs.push(("Version".into(), version.into()));
    }
    let mut fields = form::nest(&pairs)?;
    let mut take = |wanted: &str| {
        let position = names(&fields).position(|name| name == wanted)?;
        fields.remove(position).1.text()
    };
    let action = take("Action").filter(|action| is_action(action)).ok_or("the request names no valid `Action`")?;
    // The two load balancing services share an endpoint and action names.
    if take("Version").as_deref() != Some(version) {
        return Err(format!("`Version` must be {version} for this service"));
    }
    if let Some(name) = names(&fields).find(|name| RESERVED.contains(&likeness(name).as_str())) {
        return Err(format!("the parameter {} is not a plugin's to set", quoted(name)));
    }
    let mut pairs = vec![("Action".into(), action.clone()), ("Version".into(), version.into())];
    fields.iter().for_each(|(name, node)| form::flatten(name.clone(), node, &mut pairs));
    let headers = vec![header("content-type", "application/x-www-form-urlencoded")];
    Ok(ActionCall { action, fields, request: post(request, headers, form::write(&pairs).into_bytes()) })
}

pub fn parse_json(request: &Request, target: &str, version: &str) -> Verdict<ActionCall> {
    headers::screen(&request.headers, &[TARGET, QUERY_MODE])?;
    if request.path != "/" || request.method != "POST" {
        return Err("this service takes only a POST to `/`, with no query".into());
    }
    let action = headers::find(&request.headers, TARGET)
        .and_then(|value| value.strip_prefix(target)?.strip_prefix('.'))
        .filter(|action| is_action(action))
        .ok_or_else(|| format!("the header `{TARGET}` must be `{target}.` and an action"))?;
    let fields = if request.body.is_empty() { Fields::new() } else { json::parse(&request.body)? };
    let mut headers = vec![
        header("content-type", format!("application/x-amz-json-{version}")),
        header(TARGET, format!("{target}.{action}")),
    ];
    if headers::find(&request.headers, QUERY_MODE) == Some("true") {
        headers.push(header(QUERY_MODE, "true"));
    }
    Ok(ActionCall { action: action.into(), request: post(request, headers, json::write(&fields)), fields })
}

fn post(original: &Request, headers: Vec<Field>, body: Vec<u8>) -> Request {
    Request { service: original.service.clone(), method: "POST".into(), path: "/".into(), headers, body }
}
