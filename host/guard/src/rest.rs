//! REST requests, whose fields come from the path, the query and a JSON or XML body.

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};

use crate::form::{self, Pairs, RESERVED};
use crate::headers::{self, header};
use crate::profile::Profile;
use crate::route::{METHODS, Route, Segment};
use crate::service::{Protocol, Service};
use crate::tree::{Fields, Node, distinct, likeness, names};
use crate::types::{Field, Operation, Request};
use crate::verdict::{Verdict, quoted};
use crate::{json, xml};

/// An address, such as a service account's, is written as it is, unless a signature covers the path.
const RESERVED_BUT_AT: &AsciiSet = &RESERVED.remove(b'@');
/// So are the slashes of an object's key.
const RESERVED_BUT_SLASH: &AsciiSet = &RESERVED.remove(b'/');
/// Query parameters that some servers obey in place of the HTTP method.
const OVERRIDES: &[&str] = &["method", "httpmethod", "xhttpmethod", "xhttpmethodoverride", "xmethodoverride"];
/// Query parameters that choose who is calling, or on whose account.
const CREDENTIALS: &[&str] =
    &["accesstoken", "accountid", "apikey", "authorization", "bearertoken", "key", "oauthtoken"];

pub struct RestCall<'a> {
    profile: &'a Profile,
    pub service: &'a Service,
    original: &'a Request,
    /// Decoded.
    segments: Vec<String>,
    trailing_slash: bool,
    pub query: Pairs,
    headers: Vec<Field>,
    body_fields: Fields,
    /// Written anew from its fields.
    body: Vec<u8>,
}

impl<'a> RestCall<'a> {
    pub fn parse(profile: &'a Profile, service: &'a Service, request: &'a Request) -> Verdict<Self> {
        headers::screen(&request.headers, profile.sent_headers)?;
        let mut headers = headers::passed(&request.headers, profile.sent_headers)?;
        if !METHODS.contains(&request.method.as_str()) {
            return Err(format!("the method {} is not allowed", quoted(&request.method)));
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let path = path.strip_prefix('/').ok_or("the path must start with `/`; the host chooses the endpoint")?;
        let (segments, trailing_slash) = split(profile, service, path)?;
        let mut query = form::parse(query.as_bytes());
        query.sort();
        query.iter().try_for_each(|(name, _)| screen_parameter(profile, name))?;
        let (body_fields, body) = if request.body.is_empty() {
            Default::default()
        } else if matches!(request.method.as_str(), "GET" | "HEAD") {
            return Err(format!("a {} takes no body", request.method));
        } else if service.protocol == Protocol::RestXml {
            headers.insert(0, header("content-type", "application/xml"));
            xml::rewrite(&request.body, &service.xml)?
        } else {
            let fields = json::parse(&request.body)?;
            if names(&fields).any(|name| name.eq_ignore_ascii_case("_method")) {
                return Err("the field `_method` would override the method".into());
            }
            headers.insert(0, header("content-type", "application/json"));
            let body = json::write(&fields);
            (fields, body)
        };
        Ok(Self { profile, service, original: request, segments, trailing_slash, query, headers, body_fields, body })
    }

    /// What to call it when no operation matches.
    pub fn label(&self) -> String {
        let path = self.original.path.split('?').next().unwrap_or_default();
        format!("{} {}", self.original.method, path.chars().take(200).collect::<String>())
    }

    /// The path's segments without the verb, if this is a call of `route`.
    pub fn matching(&self, route: &Route, colons: bool) -> Option<Vec<&str>> {
        // The clients of XML APIs disagree about the last slash.
        let slash_fits = self.trailing_slash == route.trailing_slash || self.service.protocol == Protocol::RestXml;
        if route.method != self.original.method || route.segments.len() != self.segments.len() || !slash_fits {
            return None;
        }
        if self.service.buckets.is_some_and(|buckets| buckets.subresources(&self.query).next() != route.subresource) {
            return None;
        }
        let mut values: Vec<&str> = self.segments.iter().map(String::as_str).collect();
        if let (Some(verb), Some(last)) = (route.verb, values.last_mut()) {
            *last = last.strip_suffix(verb)?.strip_suffix(':').filter(|rest| !is_dots(rest))?;
        }
        let root = self.profile.grammar.as_ref().and_then(|grammar| grammar.root_position(route));
        let fits = |(position, (segment, value)): (usize, (&Segment, &&str))| match segment {
            Segment::Literal(text) => text == value || self.profile.ignores_case && text.eq_ignore_ascii_case(value),
            // A colon would start a verb, except in an ARN or in a project of the form `domain:name`.
            Segment::Placeholder(_) => !value.contains(':') || colons || self.profile.arns || root == Some(position),
        };
        route.segments.iter().zip(&values).enumerate().all(fits).then_some(values)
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
        fields.extend_from_slice(&self.body_fields);
        distinct(names(&fields))?;
        Ok(fields)
    }

    pub fn write(&self, route: &Route, values: &[&str]) -> Request {
        let reserved = match (self.service.buckets, self.profile.arns) {
            (Some(_), _) => RESERVED_BUT_SLASH,
            (None, true) => RESERVED,
            (None, false) => RESERVED_BUT_AT,
        };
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
        let (headers, body) = (self.headers.clone(), self.body.clone());
        Request { service: self.original.service.clone(), method: route.method.into(), path, headers, body }
    }
}

fn is_dots(segment: &str) -> bool {
    segment.chars().all(|letter| letter == '.' || letter.is_whitespace())
}

/// The path's decoded segments, and whether a slash follows them.
fn split(profile: &Profile, service: &Service, path: &str) -> Verdict<(Vec<String>, bool)> {
    match path.split_once('/') {
        Some((bucket, key)) if service.buckets.is_some() && !key.is_empty() => {
            Ok((vec![segment(profile, bucket)?, decode(key)?], false))
        }
        None if service.buckets.is_some() && path.is_empty() => Ok((Vec::new(), false)),
        _ => {
            let segments = path.strip_suffix('/').unwrap_or(path).split('/').map(|text| segment(profile, text));
            Ok((segments.collect::<Verdict<_>>()?, path.ends_with('/')))
        }
    }
}

fn decode(encoded: &str) -> Verdict<String> {
    Ok(percent_decode_str(encoded).decode_utf8().map_err(|_| "the path is not UTF-8")?.into_owned())
}

/// Decodes one segment. What a proxy that decodes it again could read as structure is refused.
fn segment(profile: &Profile, encoded: &str) -> Verdict<String> {
    let decoded = decode(encoded)?;
    if is_dots(&decoded) {
        return Err("the path has an empty or dot segment".into());
    }
    let is_arn = profile.arns && decoded.starts_with("arn:") && !decoded.split('/').any(is_dots);
    let structure = if is_arn { "\\%;?#" } else { "/\\%;?#" };
    match decoded.chars().find(|letter| letter.is_control() || structure.contains(*letter)) {
        Some(letter) => Err(format!("a path segment may not hold {letter:?}, encoded or not")),
        None => Ok(decoded),
    }
}

fn screen_parameter(profile: &Profile, name: &str) -> Verdict {
    // PHP reads `.method` as `_method`, and `access.token` as `access_token`.
    let like = likeness(&name.replace('.', ""));
    let is_reserved =
        |word: &&str| *word == like || *word == likeness(name) || word.len() == 1 && name.starts_with(word);
    if OVERRIDES.contains(&like.as_str()) {
        Err(format!("the parameter {} would override the method", quoted(name)))
    } else if CREDENTIALS.contains(&like.as_str())
        || like.starts_with("xamz")
        || like.starts_with("xgoog")
        || profile.reserved_parameters.iter().any(is_reserved)
    {
        Err(format!("the parameter {} is not a plugin's to set", quoted(name)))
    } else {
        Ok(())
    }
}
