//! What each field of a write does, by the guard's own knowledge. A plugin's word cannot hide a subject.

use crate::route::{Route, Segment};
use crate::ties::{self, LAST_PARAMETER, ROUTE53_RECORD, Tie};
use crate::{Dialect, Field, Operation, Permit, Purpose, Verdict, google, quoted, words};

/// Named like ids, these only keep a repeated request from acting twice.
const REQUEST_IDS: &[&str] = &["requestId", "request_id"];
/// The first words of fields that say how to remove, and never what.
const OPTIONS: &[&str] = &["dry", "force", "should", "skip"];

/// Fields that choose what is removed, though named neither like an id nor after their operation.
const CHOOSERS: &[&str] = &[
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

/// What may keep a resource. Taking one off harms the resource.
const MARKS: &[&str] = &["annotation", "label", "lock", "metadata", "protection", "tag"];

/// The fields that together name one DNS record.
pub struct Record {
    pub name: String,
    pub qualifiers: Vec<String>,
}

/// One permit, with what the guard knows of its operation.
pub struct Roles<'a> {
    dialect: Dialect,
    permit: &'a Permit,
    pub route: Option<Route<'a>>,
    tie: Option<&'static Tie>,
}

impl<'a> Roles<'a> {
    pub fn of(dialect: Dialect, permit: &'a Permit) -> Self {
        let mut roles = Self { dialect, permit, route: Route::parse(&permit.operation.name).ok(), tie: None };
        let ties = || ties::of(dialect, &permit.operation, roles.route.as_ref());
        let binds = |fields: &[Field], tie: &Tie| fields.iter().any(|field| roles.covers(tie.subject, &field.name));
        let declared = ties().find(|tie| binds(&permit.subjects, tie));
        roles.tie = declared.or_else(|| ties().find(|tie| binds(&permit.parents, tie)));
        roles
    }

    pub fn position(&self, field: &str) -> Option<usize> {
        self.route.as_ref()?.placeholders().find(|(_, name)| *name == field).map(|(position, _)| position)
    }

    fn last_parameter(&self) -> Option<(usize, &'a str)> {
        self.route.as_ref()?.placeholders().last()
    }

    /// The last parameter that names a resource. In `/servers/{id}/tags/{key}` and `/servers/{id}/{what}` it is `id`.
    fn subject_position(&self) -> Option<usize> {
        let route = self.route.as_ref()?;
        let holds_resources =
            |collection: &str| !words::split(collection).iter().any(|word| MARKS.contains(&word.as_str()));
        let positions = route.placeholders().map(|(position, _)| position);
        positions.filter(|&position| route.collection(position).is_some_and(holds_resources)).last()
    }

    /// Whether `field` is the one that a tie calls `name`, or is nested in it.
    fn covers(&self, name: &str, field: &str) -> bool {
        if name == LAST_PARAMETER {
            return self.last_parameter().is_some_and(|(_, last)| last == field);
        }
        let nested = field.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        nested && self.position(field).is_none()
    }

    pub fn record(&self) -> Option<Record> {
        let fields = |within: &str, name: &str, qualifiers: &[&str]| Record {
            name: format!("{within}.{name}"),
            qualifiers: qualifiers.iter().map(|qualifier| format!("{within}.{qualifier}")).collect(),
        };
        let route = self.route.as_ref()?;
        match (self.dialect, self.permit.operation.service.as_str(), &route.segments[..]) {
            (Dialect::Aws, "route53", [.., Segment::Literal("rrset")]) => {
                Some(fields(ROUTE53_RECORD, "Name", &["Type", "SetIdentifier"]))
            }
            (Dialect::Google, "dns", [.., Segment::Literal("changes")]) => {
                Some(fields("deletions.*", "name", &["type"]))
            }
            (
                Dialect::Google,
                "dns",
                [.., Segment::Literal("rrsets"), Segment::Placeholder(name), Segment::Placeholder(kind)],
            ) => Some(Record { name: (*name).into(), qualifiers: vec![(*kind).into()] }),
            _ => None,
        }
    }

    /// Whether `field` only says where the subject is.
    pub fn is_parent(&self, field: &str) -> bool {
        if self.record().is_some_and(|record| record.name == field) {
            return false;
        }
        let leads_on = self.position(field).is_some_and(|position| {
            let is_place =
                self.dialect == Dialect::Google && self.route.as_ref().is_some_and(|it| google::is_place(it, position));
            is_place || self.subject_position().is_some_and(|subject| position < subject)
        });
        leads_on || self.tie.is_some_and(|tie| tie.parents.iter().any(|parent| self.covers(parent, field)))
    }

    /// Whether `field` can only name or describe a part of the subject.
    pub fn is_part(&self, field: &str) -> bool {
        let describes_record = self.record().is_some_and(|record| {
            let mut naming = record.qualifiers.iter().chain([&record.name]);
            let touches =
                |name: &String| name.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            self.tie.is_some() && self.position(field).is_none() && !naming.any(touches)
        });
        describes_record || self.tie.is_some_and(|tie| tie.parts.iter().any(|part| self.covers(part, field)))
    }

    /// Whether a free `field` could choose what is harmed. One that wraps a subject is judged in each request.
    fn hides(&self, field: &str) -> bool {
        let wraps = |subject: &Field| subject.name.strip_prefix(field).is_some_and(|rest| rest.starts_with('.'));
        !self.permit.subjects.iter().any(wraps) && self.could_name(field)
    }

    /// Whether `field`, which a request has beside a subject and in a free field, could choose what is harmed.
    pub fn is_second_name(&self, field: &str) -> bool {
        let own_name = field.rsplit('.').next().unwrap_or(field);
        !self.is_part(field) && (self.record().is_some() || words::is_identifier(own_name))
    }

    /// Whether a value in `field`, which is not bound, could choose what is harmed.
    pub fn could_name(&self, field: &str) -> bool {
        if self.is_part(field) || REQUEST_IDS.contains(&field) && self.position(field).is_none() {
            return false;
        }
        let words = words::split(field);
        if self.position(field).is_some() || words::is_identifier(field) || self.record().is_some() {
            return true;
        }
        if words.first().is_some_and(|first| OPTIONS.contains(&first.as_str())) {
            return false;
        }
        // The parent stays, so nothing more in it may be chosen.
        let in_parent = self.tie.is_some_and(|tie| !tie.parents.is_empty());
        // `service` in DeleteService, or `servers` in `POST /servers/delete`.
        let nouns: Vec<String> = match &self.route {
            Some(route) => route.words().flat_map(words::split).collect(),
            None => words::split(&self.permit.operation.name).into_iter().skip(1).collect(),
        };
        in_parent
            || words.iter().any(|word| CHOOSERS.contains(&word.as_str()) || nouns.contains(word) && word != "delete")
    }
}

/// Refuses a permit that could harm what its subjects do not name.
pub fn vet(dialect: Dialect, permit: &Permit) -> Verdict {
    let roles = Roles::of(dialect, permit);
    if let Some(field) = permit.parents.iter().find(|it| !roles.is_parent(&it.name) && !roles.is_part(&it.name)) {
        return Err(format!("calls {} a parent, but it could name what is removed", quoted(&field.name)));
    }
    match permit.free.iter().find(|name| roles.hides(name)) {
        Some(name) => {
            Err(format!("leaves {} free, but it could name what is removed. Make it a subject", quoted(name)))
        }
        None => Ok(()),
    }
}

impl Permit {
    /// Makes a subject of each parent that the guard cannot confirm as one.
    pub fn confirmed(mut self, dialect: Dialect) -> Self {
        let roles = Roles::of(dialect, &self);
        let (parents, subjects): (Vec<_>, Vec<_>) =
            self.parents.iter().cloned().partition(|field| roles.is_parent(&field.name) || roles.is_part(&field.name));
        self.parents = parents;
        self.subjects.extend(subjects);
        self
    }

    /// A permit of interface 0.1.0, which does not tell subjects from parents. A free field that could name a
    /// resource is left out, so that the plugin loads and only a request with that field is refused.
    pub fn inferred(
        dialect: Dialect,
        operation: Operation,
        bound: Vec<Field>,
        fixed: Vec<Field>,
        free: Vec<String>,
    ) -> Self {
        let permit =
            Self { operation, purpose: Purpose::Remove, subjects: Vec::new(), parents: bound, fixed, free: Vec::new() };
        let permit = permit.confirmed(dialect);
        let roles = Roles::of(dialect, &permit);
        let free = free.into_iter().filter(|name| !roles.hides(name)).collect();
        Self { free, ..permit }
    }
}
