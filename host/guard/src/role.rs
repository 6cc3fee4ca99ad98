//! What each field of a write does, by the guard's own knowledge. A plugin's word cannot hide a subject.

use crate::grammar::Pin;
use crate::profile::Profile;
use crate::route::{Route, Segment};
use crate::service::{Names, Removal};
use crate::tree::Node;
use crate::types::{Field, Permit};
use crate::verdict::{Verdict, quoted};
use crate::words;

/// Named like ids, these only keep a repeated request from acting twice.
const REQUEST_IDS: Names = &["requestId", "request_id"];

/// Fields that choose what is removed, though named neither like an id nor after their operation.
const CHOOSERS: Names = &[
    "account",
    "asn",
    "cidr",
    "cluster",
    "filter",
    "handle",
    "namespace",
    "number",
    "prefix",
    "rule",
    "service",
    "target",
];

/// One permit, with what the guard knows of its operation.
pub struct Roles<'a> {
    pub profile: &'a Profile,
    pub permit: &'a Permit,
    pub route: Option<Route<'a>>,
    /// What the profile says that the operation removes, if it knows the operation.
    pub usual_subject: Option<&'static str>,
    /// The profile's row whose subject the permit binds.
    pub known: Option<&'a Removal>,
    /// The segments of the path that the profile's rows speak of.
    labels: Vec<(&'static str, Segment<'a>)>,
}

impl<'a> Roles<'a> {
    pub fn of(profile: &'a Profile, permit: &'a Permit) -> Self {
        let operation = &permit.operation;
        let route = if profile.is_action(operation) { None } else { Route::parse(&operation.name).ok() };
        let labels = |row: &Removal| match &route {
            Some(route) => route.labels(row.operation),
            None => (row.operation == operation.name).then(Vec::new),
        };
        let rows = profile.service(&operation.service).into_iter().flat_map(|service| &service.removals);
        let (rows, mut labels): (Vec<_>, Vec<_>) = rows.filter_map(|row| Some((row, labels(row)?))).unzip();
        let (usual_subject, labels) = (rows.first().map(|row| row.subject), labels.pop().unwrap_or_default());
        let mut roles = Self { profile, permit, route, usual_subject, known: None, labels };
        // Nothing nested in it will do. A server that ignores `UserName.Id` acts on the caller.
        let is_subject = |row: &Removal, field: &Field| {
            roles.covers(row.subject, &field.name) && (row.subject.starts_with('{') || row.subject == field.name)
        };
        let bound_in = |fields: &[Field]| rows.iter().copied().find(|row| fields.iter().any(|it| is_subject(row, it)));
        roles.known = bound_in(&permit.subjects).or_else(|| bound_in(&permit.parents));
        roles
    }

    pub fn position(&self, field: &str) -> Option<usize> {
        self.route.as_ref()?.placeholders().find(|(_, name)| *name == field).map(|(position, _)| position)
    }

    /// The pin of a segment that says where a resource is, rather than which.
    pub fn place(&self, position: usize) -> Option<&Pin> {
        self.profile.grammar.as_ref()?.pin_at(self.route.as_ref()?, position)
    }

    pub fn is_pinned(&self, position: usize) -> bool {
        self.place(position).is_some_and(Pin::is_exact)
    }

    /// The last parameter that names a resource. In `/servers/{id}/tags/{key}` and `/servers/{id}/{what}` it is `id`.
    pub fn subject_position(&self) -> Option<usize> {
        let route = self.route.as_ref()?;
        let names_resource = |&position: &usize| {
            self.place(position).is_none() && route.collection(position).is_some_and(words::is_collection)
        };
        route.placeholders().map(|(position, _)| position).filter(names_resource).last()
    }

    /// The segment of the path that the profile calls `name`.
    pub fn segment(&self, name: &str) -> Option<Segment<'a>> {
        let label = name.strip_prefix('{')?.strip_suffix('}')?;
        self.labels.iter().find(|(known, _)| *known == label).map(|(_, segment)| *segment)
    }

    /// Whether `field` is the one that the profile calls `name`, or is nested in it.
    pub fn covers(&self, name: &str, field: &str) -> bool {
        match self.segment(name) {
            Some(segment) => segment == Segment::Placeholder(field),
            None => is_within(field, name) && self.position(field).is_none(),
        }
    }

    /// The fields that together name one DNS record, if that is what the write removes.
    pub fn record(&self) -> Option<impl Iterator<Item = &'static str>> {
        let known = self.known.filter(|known| !known.qualifiers.is_empty())?;
        Some([known.subject].into_iter().chain(known.qualifiers.iter().copied()))
    }

    /// Whether `field` only says where the subject is.
    pub fn is_parent(&self, field: &str) -> bool {
        let leads_on = |position: usize| {
            self.place(position).is_some() || self.subject_position().is_some_and(|subject| position < subject)
        };
        match self.known {
            Some(known) if self.covers(known.subject, field) => false,
            Some(known) if known.parents.iter().any(|parent| self.covers(parent, field)) => true,
            _ => self.position(field).is_some_and(leads_on),
        }
    }

    /// Whether `field` can only name or describe a part of the subject.
    pub fn is_part(&self, field: &str) -> bool {
        // A lenient server takes `set_identifier` for `SetIdentifier`.
        let loose = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        let holds_name = |name: &str| is_within(&loose(name), &loose(field)) || is_within(&loose(field), &loose(name));
        self.known.is_some_and(|known| known.parts.iter().any(|part| self.covers(part, field)))
            && !self.record().is_some_and(|mut names| names.any(holds_name))
    }

    /// Whether `field`, by its name, could choose what is harmed.
    pub fn could_name(&self, field: &str) -> bool {
        if self.is_part(field) || REQUEST_IDS.contains(&field) && self.position(field).is_none() {
            return false;
        }
        if self.position(field).is_some() || words::is_identifier(field) || self.record().is_some() {
            return true;
        }
        if words::says_how(field) {
            return false;
        }
        // The parent stays, so nothing more in it may be chosen.
        let in_parent = self.known.is_some_and(|known| !known.parents.is_empty());
        // `service` in DeleteService, or `servers` in `POST /servers/delete`.
        let nouns: Vec<String> = match &self.route {
            Some(route) => route.words().flat_map(words::split).collect(),
            None => words::split(&self.permit.operation.name).into_iter().skip(1).collect(),
        };
        let chooses = |word: &String| CHOOSERS.contains(&word.as_str()) || nouns.contains(word) && word != "delete";
        in_parent || words::split(field).iter().any(chooses)
    }

    /// Whether `value` in `field` says how to remove, and cannot say what.
    pub fn is_option(&self, field: &str, value: &str) -> bool {
        if words::is_switch(value) {
            return !words::is_identifier(field) && self.position(field).is_none();
        }
        !self.could_name(field) && (REQUEST_IDS.contains(&field) || words::takes_any_value(field))
    }

    /// Checks what a request really holds in a free field. Whatever its name, a server may take it for an id.
    pub fn admit_free(&self, field: &str, node: &Node) -> Verdict {
        if self.is_part(field) {
            return Ok(());
        }
        let value = match node {
            Node::Map(fields) => {
                return fields.iter().try_for_each(|(name, node)| self.admit_free(&format!("{field}.{name}"), node));
            }
            Node::List { entries, .. } => {
                return entries.iter().try_for_each(|entry| self.admit_free(&format!("{field}.*"), entry));
            }
            Node::Text(text) => text.clone(),
            Node::Literal(value) => value.to_string(),
        };
        if self.is_option(field, &value) && !words::widens(field) && !words::speaks_of_protection(field) {
            return Ok(());
        }
        Err(format!("the free field {} holds {}, which could choose what is harmed", quoted(field), quoted(&value)))
    }

    /// Refuses a permit whose other fields could harm what its subjects do not name.
    pub fn vet(&self) -> Verdict {
        let Permit { subjects, parents, fixed, free, .. } = self.permit;
        if let Some(field) = parents.iter().find(|it| !self.is_parent(&it.name) && !self.is_part(&it.name)) {
            return Err(format!("calls {} a parent, but it could name what is removed", quoted(&field.name)));
        }
        // One that wraps a subject is judged in each request.
        let wraps = |name: &str| subjects.iter().any(|subject| is_within(&subject.name, name));
        if let Some(name) = free.iter().find(|name| !wraps(name) && self.could_name(name)) {
            return Err(format!("leaves {} free, but it could name what is removed. Make it a subject", quoted(name)));
        }
        let mut names = subjects.iter().chain(fixed).map(|field| &field.name).chain(free);
        match names.find(|name| words::widens(name) && !self.is_part(name)) {
            Some(name) => Err(format!("has {}, which could reach beyond its subject", quoted(name))),
            None => Ok(()),
        }
    }
}

/// Whether `field` is `outer`, or is nested in it.
fn is_within(field: &str, outer: &str) -> bool {
    field.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Permit {
    /// Makes a subject of each parent that the guard cannot confirm as one.
    pub fn confirmed(mut self, profile: &Profile) -> Self {
        let roles = Roles::of(profile, &self);
        let (parents, subjects): (Vec<_>, Vec<_>) =
            self.parents.iter().cloned().partition(|field| roles.is_parent(&field.name) || roles.is_part(&field.name));
        self.parents = parents;
        self.subjects.extend(subjects);
        self
    }
}
