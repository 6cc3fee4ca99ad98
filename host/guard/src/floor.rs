//! The floor that no manifest lowers: reads read, teardown writes remove, and nothing returns a secret.

use crate::action::is_action;
use crate::aws::{Protocol, protocol};
use crate::permit::Shape;
use crate::route::Route;
use crate::tree::{Node, likeness};
use crate::{Dialect, Operation, Permit, Refusal, Verdict, aws_service, google, quoted};

const READING: &[&str] = &["describe", "get", "list"];
const REMOVING: &[&str] =
    &["delete", "deregister", "detach", "disassociate", "release", "remove", "revoke", "terminate"];
/// A name that holds one of these is taken to return what it names.
const SECRETS: &[&str] = &["apikey", "credential", "kubeconfig", "password", "privatekey", "secret", "token"];
/// Google's verbs that sign, or show what a machine printed.
const GOOGLE_WITHHELD: &[&str] = &["getGuestAttributes", "screenshot", "serialPort", "signBlob", "signJwt"];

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
        // KMS has no other way to delete a key.
        Name::Action(action) => starts_with_verb(action, REMOVING) || *action == "ScheduleKeyDeletion",
        Name::Route(route) if route.method == "POST" => {
            dns.is_some() || route.ending().is_some_and(|ending| starts_with_verb(ending, REMOVING))
        }
        Name::Route(route) => route.method == "DELETE" && route.verb.is_none(),
    };
    let shown = quoted(&operation.name);
    if !removes {
        return Err(format!("{shown} is declared for teardown, but does not only remove"));
    }
    not_withheld(dialect, operation, &words(&name))?;
    let mut shape = Shape::of(permit).map_err(|reason| format!("the permit for {shown} {reason}"))?;
    let mut naming: Vec<&str> = permit.bound.iter().map(|field| field.name.as_str()).collect();
    if let Name::Route(route) = &name {
        for (position, placeholder) in route.placeholders() {
            if dialect == Dialect::Google && google::is_pinned(route, position) {
                shape.allow(placeholder);
            } else if !permit.bound.iter().chain(&permit.fixed).any(|field| field.name == placeholder) {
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
    if let Protocol::Query { .. } | Protocol::Json { .. } = protocol(dialect, &operation.service)? {
        let action = is_action(&operation.name).then_some(Name::Action(&operation.name));
        return action.ok_or_else(|| format!("{shown} is not the exact name of one action"));
    }
    let route = Route::parse(&operation.name)?;
    if route.words().any(|word| word.eq_ignore_ascii_case("batch") || word.eq_ignore_ascii_case("graphql")) {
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

/// Whether the first word of `DeleteVolume`, `deleteInstances` or `delete-all` is one of `verbs`.
fn starts_with_verb(name: &str, verbs: &[&str]) -> bool {
    let end = name.char_indices().skip(1).find(|(_, letter)| !letter.is_ascii_lowercase());
    let word = &name[..end.map_or(name.len(), |(index, _)| index)];
    verbs.iter().any(|verb| verb.eq_ignore_ascii_case(word))
}

fn words<'a>(name: &Name<'a>) -> Vec<&'a str> {
    match name {
        Name::Action(action) => vec![action],
        Name::Route(route) => route.words().collect(),
    }
}

fn keeps_secrets(dialect: Dialect, operation: &Operation, name: &Name) -> Verdict {
    let names_secret = words(name).iter().any(|word| {
        let word = word.to_ascii_lowercase().replace(['-', '_', '.'], "");
        SECRETS.iter().any(|secret| word.contains(secret))
    });
    let makes_key = matches!(name, Name::Route(route) if route.method == "POST" && route.ending() == Some("keys"));
    if names_secret || makes_key {
        return Err(format!("{} could return a token or secret", quoted(&operation.name)));
    }
    not_withheld(dialect, operation, &words(name))
}

/// `words` are an action, or the segments of a path.
pub(crate) fn not_withheld(dialect: Dialect, operation: &Operation, words: &[&str]) -> Verdict {
    let withheld = match dialect {
        Dialect::Aws => aws_service(&operation.service).map_or(&[][..], |service| service.withheld),
        Dialect::Google => GOOGLE_WITHHELD,
        Dialect::Rest => &[],
    };
    let starts = |word: &str, start: &str| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    if words.iter().any(|word| withheld.iter().any(|start| starts(word, start))) {
        return Err(format!("{} could return a secret or stored data, or pass data on", quoted(&operation.name)));
    }
    Ok(())
}
