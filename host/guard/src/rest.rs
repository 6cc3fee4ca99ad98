//! REST requests, whose fields come from the path, the query and a JSON or XML body.

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};

use crate::aws::Protocol;
use crate::form::{self, Pairs, RESERVED};
use crate::headers::{self, header};
use crate::route::{METHODS, Route, Segment};
use crate::tree::{Fields, Node, distinct, likeness, names};
use crate::{Dialect, Operation, Request, Rules, Verdict, google, json, quoted, s3, xml};

/// Google writes the addresses of service accounts as they are.
const RESERVED_BUT_AT: &AsciiSet = &RESERVED.remove(b'@');
/// Query parameters that some servers obey in place of the HTTP method.
const OVERRIDES: &[&str] = &["method", "httpmethod", "xhttpmethod", "xhttpmethodoverride", "xmethodoverride"];
/// Query parameters that choose who is calling, or on whose account.
const CREDENTIALS: &[&str] =
    &["accesstoken", "accountid", "apikey", "authorization", "bearertoken", "key", "oauthtoken"];

enum Body {
    Empty,
    Json(Fields),
    Xml(String, Fields),
}

pub struct RestCall<'a> {
    original: &'a Request,
    is_xml: bool,
    /// Decoded.
    segments: Vec<String>,
    trailing_slash: bool,
    query: Pairs,
    body: Body,
}

impl<'a> RestCall<'a> {
    pub fn parse(dialect: Dialect, protocol: &Protocol, request: &'a Request) -> Verdict<Self> {
        headers::screen(&request.headers, &[])?;
        if !METHODS.contains(&request.method.as_str()) {
            return Err(format!("the method {} is not allowed", quoted(&request.method)));
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let path = path.strip_prefix('/').ok_or("the path must start with `/`; the host chooses the endpoint")?;
        let trimmed = path.strip_suffix('/');
        let is_xml = *protocol == Protocol::RestXml;
        let segments = match path {
            "" if is_xml => Vec::new(),
            _ => trimmed.unwrap_or(path).split('/').map(|text| segment(dialect, text)).collect::<Verdict<_>>()?,
        };
        let mut query = form::parse(query.as_bytes());
        query.sort();
        query.iter().try_for_each(|(name, _)| screen_parameter(dialect, name))?;
        let body = if request.body.is_empty() {
            Body::Empty
        } else if matches!(request.method.as_str(), "GET" | "HEAD") {
            return Err(format!("a {} takes no body", request.method));
        } else if is_xml {
            let (root, fields) = xml::parse(&request.body, xml::namespace(&request.service))?;
            Body::Xml(root, fields)
        } else {
            let fields = json::parse(&request.body)?;
            if names(&fields).any(|name| name.eq_ignore_ascii_case("_method")) {
                return Err("the field `_method` would override the method".into());
            }
            Body::Json(fields)
        };
        Ok(Self { original: request, is_xml, segments, trailing_slash: trimmed.is_some(), query, body })
    }

    /// What to call it when no operation matches.
    pub fn label(&self) -> String {
        let path = self.original.path.split('?').next().unwrap_or_default();
        format!("{} {}", self.original.method, path.chars().take(200).collect::<String>())
    }

    /// The path's segments without the verb, if this is a call of `route`.
    pub fn matching(&self, rules: &Rules, route: &Route) -> Option<Vec<&str>> {
        // Route 53's own clients disagree about the last slash.
        let slash_fits = self.trailing_slash == route.trailing_slash || self.is_xml;
        if route.method != self.original.method || route.segments.len() != self.segments.len() || !slash_fits {
            return None;
        }
        if s3::is(rules.dialect, &self.original.service) && s3::subresource(&self.query) != route.subresource {
            return None;
        }
        let mut values: Vec<&str> = self.segments.iter().map(String::as_str).collect();
        if let (Some(verb), Some(last)) = (route.verb, values.last_mut()) {
            *last = last.strip_suffix(verb)?.strip_suffix(':').filter(|rest| !is_dots(rest))?;
        }
        let fits = |(position, (segment, value)): (usize, (&Segment, &&str))| match segment {
            Segment::Literal(text) => text == value,
            // A colon would start a verb, except in an ARN or in a project of the form `domain:name`.
            Segment::Placeholder(_) => {
                !value.contains(':')
                    || rules.declared.colons
                    || rules.dialect == Dialect::Aws
                    || rules.dialect == Dialect::Google && google::project_position(route) == Some(position)
            }
        };
        route.segments.iter().zip(&values).enumerate().all(fits).then_some(values)
    }

    pub fn query(&self) -> &Pairs {
        &self.query
    }

    /// The placeholders, the query and the body as one set of fields. A parameter that may repeat is a list.
    pub fn fields(&self, operation: &Operation, route: &Route, values: &[&str]) -> Verdict<Fields> {
        let text = |value: &str| Node::Text(value.into());
        let mut fields: Fields =
            route.placeholders().map(|(position, name)| (name.into(), text(values[position]))).collect();
        for group in self.query.chunk_by(|a, b| a.0 == b.0) {
            let (name, values) = (&group[0].0, group.iter().map(|(_, value)| text(value)));
            if operation.repeats.contains(name) {
                fields.push((name.clone(), Node::list(values.collect())));
            } else if route.subresource != Some(name) || group.len() > 1 {
                fields.extend(values.map(|value| (name.clone(), value)));
            }
        }
        if let Body::Json(body) | Body::Xml(_, body) = &self.body {
            fields.extend(body.iter().cloned());
        }
        distinct(names(&fields))?;
        Ok(fields)
    }

    pub fn write(&self, dialect: Dialect, route: &Route, values: &[&str]) -> Request {
        let reserved = if dialect == Dialect::Aws { RESERVED } else { RESERVED_BUT_AT };
        let mut path: String =
            values.iter().map(|value| format!("/{}", utf8_percent_encode(value, reserved))).collect();
        if let Some(verb) = route.verb {
            path.extend([":", verb]);
        }
        if self.trailing_slash || path.is_empty() {
            path.push('/');
        }
        if !self.query.is_empty() {
            path.extend(["?", &form::write(&self.query)]);
        }
        let (headers, body) = match &self.body {
            Body::Empty => (Vec::new(), Vec::new()),
            Body::Json(fields) => (vec![header("content-type", "application/json")], json::write(fields)),
            Body::Xml(root, fields) => (
                vec![header("content-type", "application/xml")],
                xml::write(root, xml::namespace(&self.original.service), fields),
            ),
        };
        Request { service: self.original.service.clone(), method: route.method.into(), path, headers, body }
    }
}

fn is_dots(segment: &str) -> bool {
    segment.chars().all(|letter| letter == '.' || letter.is_whitespace())
}

/// Decodes one segment. What a proxy that decodes it again could read as structure is refused.
fn segment(dialect: Dialect, encoded: &str) -> Verdict<String> {
    let decoded = percent_decode_str(encoded).decode_utf8().map_err(|_| "the path is not UTF-8")?;
    if is_dots(&decoded) {
        return Err("the path has an empty or dot segment".into());
    }
    // AWS takes an ARN as one segment, slashes and all.
    let is_arn = dialect == Dialect::Aws && decoded.starts_with("arn:") && !decoded.split('/').any(is_dots);
    let structure = if is_arn { "\\%;?#" } else { "/\\%;?#" };
    match decoded.chars().find(|letter| letter.is_control() || structure.contains(*letter)) {
        Some(letter) => Err(format!("a path segment may not hold {letter:?}, encoded or not")),
        None => Ok(decoded.into_owned()),
    }
}

fn screen_parameter(dialect: Dialect, name: &str) -> Verdict {
    // PHP reads `.method` as `_method`, and `access.token` as `access_token`.
    let like = likeness(&name.replace('.', ""));
    if OVERRIDES.contains(&like.as_str()) {
        Err(format!("the parameter {} would override the method", quoted(name)))
    } else if CREDENTIALS.contains(&like.as_str())
        || like.starts_with("xamz")
        || like.starts_with("xgoog")
        || dialect == Dialect::Google && google::reserves(name)
    {
        Err(format!("the parameter {} is not a plugin's to set", quoted(name)))
    } else {
        Ok(())
    }
}
