//! The floor that no manifest lowers: reads read, teardown writes remove, and nothing returns a secret.

use crate::action::is_action;
use crate::aws::Protocol;
use crate::permit::Shape;
use crate::route::{self, Route};
use crate::tree::{Node, likeness};
use crate::words::starts_with_verb;
use crate::{
    Dialect, Operation, Permit, Purpose, Refusal, Verdict, aws_service, google, quoted, role, s3, secrets, unprotect,
};

const READING: &[&str] = &["describe", "get", "list"];
const REMOVING: &[&str] =
    &["delete", "deregister", "detach", "disassociate", "release", "remove", "revoke", "terminate"];
/// The only ways to delete a key, and to free a user of a device.
const ALSO_REMOVING: &[&str] = &["DeactivateMFADevice", "ScheduleKeyDeletion"];

enum Name<'a> {
    Action(&'a str),
    Route(Route<'a>),
}

/// The operations that add and remove DNS records alike, by what their body holds.
#[derive(Clone, Copy)]
enum DnsChange {
    Route53,
    Google,
}

/// Checks one of a manifest's reads.
pub fn vet_read(dialect: Dialect, operation: &Operation) -> Result<(), Refusal> {
    read(dialect, operation).map_err(|reason| refusal(operation, reason))
}

/// Checks one of a manifest's teardown writes.
pub fn vet_permit(dialect: Dialect, permit: &Permit) -> Result<(), Refusal> {
    removal(dialect, permit).map(drop).map_err(|reason| refusal(&permit.operation, reason))
}

/// Checks one of a manifest's converge writes.
pub fn vet_converge_write(dialect: Dialect, operation: &Operation) -> Result<(), Refusal> {
    converge_write(dialect, operation).map_err(|reason| refusal(operation, reason))
}

fn refusal(operation: &Operation, reason: String) -> Refusal {
    Refusal { operation: Some(quoted(&operation.name).trim_matches('`').into()), reason }
}

pub(crate) fn read(dialect: Dialect, operation: &Operation) -> Verdict {
    let name = name(dialect, operation)?;
    let reads = match &name {
        Name::Action(action) => starts_with_verb(action, READING),
        Name::Route(route) if route.method != "POST" => matches!(route.method, "GET" | "HEAD"),
        Name::Route(route) => match dialect {
            Dialect::Aws => operation.service == "route53" && route.is(&["2013-04-01", "tags", "*"]),
            Dialect::Google => route.ending().is_some_and(|ending| {
                starts_with_verb(ending, &["get", "list"]) || matches!(ending, "testIamPermissions" | "wait")
            }),
            Dialect::Rest => false,
        },
    };
    keeps_secrets(dialect, operation, &name)?;
    if reads { Ok(()) } else { Err(format!("{} is declared as a read, but is not one", quoted(&operation.name))) }
}

pub(crate) fn converge_write(dialect: Dialect, operation: &Operation) -> Verdict {
    keeps_secrets(dialect, operation, &name(dialect, operation)?)
}

/// The shape that a request must have under `permit`, if the floor allows the permit at all.
pub(crate) fn removal(dialect: Dialect, permit: &Permit) -> Verdict<Shape<'_>> {
    let operation = &permit.operation;
    let name = name(dialect, operation)?;
    let dns = dns_change(dialect, operation);
    let removes = match &name {
        Name::Action(action) => starts_with_verb(action, REMOVING) || ALSO_REMOVING.contains(action),
        Name::Route(route) if route.method == "POST" => {
            dns.is_some() || route.ending().is_some_and(|ending| starts_with_verb(ending, REMOVING))
        }
        Name::Route(route) => route.method == "DELETE" && route.verb.is_none(),
    };
    let shown = quoted(&operation.name);
    match permit.purpose {
        Purpose::Remove if removes => secrets::not_withheld(dialect, operation, &name.words())?,
        Purpose::Remove => return Err(format!("{shown} is declared for teardown, but does not only remove")),
        Purpose::Unprotect => {
            keeps_secrets(dialect, operation, &name)?;
            unprotect::vet(permit).map_err(|reason| format!("the permit for {shown} {reason}"))?;
        }
    }
    let mut shape = Shape::of(permit).map_err(|reason| format!("the permit for {shown} {reason}"))?;
    let mut naming: Vec<&str> = permit.subjects.iter().map(|field| field.name.as_str()).collect();
    if let Name::Route(route) = &name {
        for (position, placeholder) in route.placeholders() {
            if dialect == Dialect::Google && google::is_pinned(route, position) {
                shape.allow(placeholder);
            } else if !permit.bound().chain(&permit.fixed).any(|field| field.name == placeholder) {
                return Err(format!("the permit for {shown} must bind {}", quoted(placeholder)));
            }
            if dialect == Dialect::Google && google::is_place(route, position) {
                naming.retain(|field| *field != placeholder);
            }
        }
    }
    let within = match dns {
        Some(DnsChange::Route53) => "ChangeBatch.Changes.*.ResourceRecordSet.",
        Some(DnsChange::Google) => "deletions.*.",
        None => "",
    };
    if !naming.iter().any(|field| field.starts_with(within)) {
        return Err(format!("the permit for {shown} binds no field that names what it removes"));
    }
    role::vet(dialect, permit).map_err(|reason| format!("the permit for {shown} {reason}"))?;
    Ok(shape)
}

/// The part of the floor that depends on a request's body.
pub(crate) fn only_removes(dialect: Dialect, operation: &Operation, fields: &Node) -> Verdict {
    let only_deletions = match dns_change(dialect, operation) {
        None => true,
        Some(DnsChange::Route53) => {
            let changes = fields.get("ChangeBatch").and_then(|batch| batch.get("Changes")?.entries());
            let deletes = |change: &Node| change.get("Action").and_then(Node::text).as_deref() == Some("DELETE");
            changes.is_some_and(|changes| changes.iter().all(deletes) && changes.iter().all(has_one_action))
        }
        Some(DnsChange::Google) => alike(fields, "additions").all(|node| node.entries().is_some_and(<[_]>::is_empty)),
    };
    if only_deletions { Ok(()) } else { Err("in a teardown, a DNS change may hold only deletions".into()) }
}

fn has_one_action(change: &Node) -> bool {
    alike(change, "action").count() == 1
}

/// The fields that a server might take for `name`.
fn alike<'a>(node: &'a Node, name: &'a str) -> impl Iterator<Item = &'a Node> {
    let fields = if let Node::Map(fields) = node { fields.as_slice() } else { &[] };
    fields.iter().filter(move |(key, _)| likeness(key) == name).map(|(_, node)| node)
}

fn dns_change(dialect: Dialect, operation: &Operation) -> Option<DnsChange> {
    let route = Route::parse(&operation.name).ok().filter(|route| route.method == "POST")?;
    match (dialect, operation.service.as_str()) {
        (Dialect::Aws, "route53") if route.is(&["2013-04-01", "hostedzone", "*", "rrset"]) => Some(DnsChange::Route53),
        (Dialect::Google, "dns") if route.is(&["dns", "*", "projects", "*", "managedZones", "*", "changes"]) => {
            Some(DnsChange::Google)
        }
        _ => None,
    }
}

fn name(dialect: Dialect, operation: &Operation) -> Verdict<Name<'_>> {
    let shown = quoted(&operation.name);
    // These end up in the policies that `khost plugin policy` prints.
    let is_exact = |text: &String| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/".contains(&byte))
    };
    if let Some(permission) = operation.permissions.iter().find(|permission| !is_exact(permission)) {
        return Err(format!("{shown} asks for {}, which is not one exact permission", quoted(permission)));
    }
    if !is_exact(&operation.service) {
        return Err(format!("{} is not the name of a service", quoted(&operation.service)));
    }
    let takes_actions = dialect == Dialect::Aws
        && match aws_service(&operation.service) {
            Some(service) => matches!(service.protocol, Protocol::Query { .. } | Protocol::Json { .. }),
            // The user may declare it by the time the plugin runs.
            None => !operation.name.contains('/'),
        };
    if takes_actions {
        let action = is_action(&operation.name).then_some(Name::Action(&operation.name));
        return action.ok_or_else(|| format!("{shown} is not the exact name of one action"));
    }
    let route = Route::parse(&operation.name)?;
    if s3::is(dialect, &operation.service) {
        s3::vet(&route).map_err(|reason| format!("{shown} {reason}"))?;
    } else if route.subresource.is_some() || route.segments.is_empty() || route.words().next().is_none() {
        return Err(route::malformed(&operation.name));
    }
    if route.words().any(secrets::is_batch) {
        return Err(format!("{shown} is a batch endpoint, which could carry any request"));
    }
    if dialect == Dialect::Google {
        google::vet(&operation.service, &route).map_err(|reason| format!("in {shown}, {reason}"))?;
    }
    if dialect != Dialect::Rest && operation.permissions.is_empty() {
        return Err(format!("{shown} must name the permissions that it takes"));
    }
    Ok(Name::Route(route))
}

impl<'a> Name<'a> {
    fn words(&self) -> Vec<&'a str> {
        match self {
            Self::Action(action) => vec![action],
            Self::Route(route) => route.words().collect(),
        }
    }
}

fn keeps_secrets(dialect: Dialect, operation: &Operation, name: &Name) -> Verdict {
    let makes_key = matches!(name, Name::Route(route) if route.method == "POST" && route.ending() == Some("keys"));
    if makes_key || secrets::named(dialect, operation, &name.words()) {
        return Err(format!("{} could return a token or secret", quoted(&operation.name)));
    }
    secrets::not_withheld(dialect, operation, &name.words())
}
