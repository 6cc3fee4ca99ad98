//! The floor that no manifest lowers: reads read, teardown writes remove their subject, and nothing returns a secret.

use crate::action::is_action;
use crate::permit::Shape;
use crate::profile::Profile;
use crate::role::Roles;
use crate::route::{self, Route, Segment};
use crate::service::{Names, Service, is_among};
use crate::tree::Node;
use crate::types::{Field, Operation, Permit, Purpose};
use crate::verdict::{Verdict, quoted};
use crate::words::{self, REMOVING, speaks_of_protection, starts_with_verb};
use crate::{secrets, unprotect};

const READING: Names = &["describe", "get", "list"];
/// The only ways to delete a key, and to free a user of a device.
const ALSO_REMOVING: Names = &["DeactivateMFADevice", "ScheduleKeyDeletion"];
/// An action on one of these needs no subject: the credential says which it is.
const WHOLES: Names = &["account", "organization"];
/// What servers take for every member of a collection.
const WILDCARDS: Names = &["-", "_all", "all"];

impl Profile {
    /// Checks one of a manifest's reads.
    pub fn vet_read(&self, operation: &Operation) -> Verdict {
        let route = route_of(self, operation)?;
        keeps_secrets(self, operation, route.as_ref())?;
        let is_reading = |verb: &str| starts_with_verb(verb, self.reading_verbs) || self.reading_verbs.contains(&verb);
        let reads = match &route {
            None => starts_with_verb(&operation.name, READING),
            Some(route) if route.method == "POST" => route.ending().is_some_and(is_reading),
            Some(route) => matches!(route.method, "GET" | "HEAD"),
        };
        if reads || is_listed(self, operation, |service| service.reads) {
            return Ok(());
        }
        Err(format!("{} is declared as a read, but is not one", quoted(&operation.name)))
    }

    /// Checks one of a manifest's teardown writes.
    pub fn vet_permit(&self, permit: &Permit) -> Verdict {
        teardown_write(&Roles::of(self, permit)).map(drop)
    }

    /// Checks one of a manifest's converge writes.
    pub fn vet_converge_write(&self, operation: &Operation) -> Verdict {
        keeps_secrets(self, operation, route_of(self, operation)?.as_ref())
    }
}

/// The shape that a request must have under a permit, if the floor allows the permit at all.
pub fn teardown_write<'a>(roles: &Roles<'a>) -> Verdict<Shape<'a>> {
    let Roles { profile, permit, .. } = *roles;
    let (operation, shown) = (&permit.operation, quoted(&permit.operation.name));
    let route = route_of(profile, operation)?;
    match permit.purpose {
        Purpose::Remove if removes(roles) => {
            secrets::not_withheld(profile, operation, &said(operation, route.as_ref()))?
        }
        Purpose::Remove => return Err(format!("{shown} is declared for teardown, but does not only remove")),
        Purpose::Unprotect => keeps_secrets(profile, operation, route.as_ref())?,
    }
    confined(roles).map_err(|reason| format!("the permit for {shown} {reason}"))
}

fn removes(roles: &Roles) -> bool {
    let name = roles.permit.operation.name.as_str();
    roles.usual_subject.is_some()
        || match &roles.route {
            None => starts_with_verb(name, REMOVING) || ALSO_REMOVING.contains(&name),
            Some(route) if route.method == "POST" => {
                route.ending().is_some_and(|verb| starts_with_verb(verb, REMOVING))
            }
            Some(route) => route.method == "DELETE" && route.verb.is_none(),
        }
}

/// Refuses a permit that could do more than its purpose says, or to more than its subjects.
fn confined<'a>(roles: &Roles<'a>) -> Verdict<Shape<'a>> {
    let permit = roles.permit;
    match permit.purpose {
        Purpose::Remove => unprotect::is_absent(roles)?,
        Purpose::Unprotect => unprotect::vet(roles)?,
    }
    let mut shape = Shape::of(permit)?;
    for (position, placeholder) in roles.route.iter().flat_map(Route::placeholders) {
        let is_given = permit.bound().chain(&permit.fixed).any(|field| field.name == placeholder);
        if roles.is_pinned(position) {
            shape.pin(placeholder);
        } else if !is_given && !roles.is_part(placeholder) {
            return Err(format!("must bind {}", quoted(placeholder)));
        }
    }
    roles.vet()?;
    match (roles.usual_subject, &roles.route) {
        (Some(_), _) if roles.known.is_some() => {}
        (Some(subject), _) => return Err(format!("binds no field that names what it removes, which is `{subject}`")),
        (None, Some(route)) => ends_in_subject(roles, route)?,
        (None, None) => takes_subject(roles)?,
    }
    Ok(shape)
}

/// Nothing tells which other fields a server heeds, so the path itself must say what is harmed.
fn ends_in_subject(roles: &Roles, route: &Route) -> Verdict {
    let unfit = || {
        "has a path that does not end in its subject, as `DELETE /widgets/{id}` and `POST /widgets/{id}/delete` do, \
         and khost does not know the operation"
            .to_owned()
    };
    let is_subject = |name: &str| roles.permit.subjects.iter().any(|field| field.name == name);
    let mut rest = &route.segments[roles.subject_position().ok_or_else(unfit)?..];
    loop {
        rest = match rest {
            [Segment::Placeholder(name), rest @ ..] if is_subject(name) => rest,
            [Segment::Literal(word), Segment::Placeholder(_), ..] if words::is_mark(word) => &rest[1..],
            _ => break,
        };
    }
    let verb = match (rest, route.verb) {
        ([], None) => return Ok(()),
        ([], Some(verb)) => verb,
        ([Segment::Literal(verb)] | [Segment::Literal("action" | "actions"), Segment::Literal(verb)], None) => verb,
        _ => return Err(unfit()),
    };
    // `deleteRecords` would take more than its subject's name says.
    let is_plain = match roles.permit.purpose {
        Purpose::Remove => route.method == "POST" && REMOVING.iter().any(|it| it.eq_ignore_ascii_case(verb)),
        Purpose::Unprotect => speaks_of_protection(verb),
    };
    if is_plain { Ok(()) } else { Err(unfit()) }
}

/// An action fails without the field that names what it removes, unless it has no such field.
fn takes_subject(roles: &Roles) -> Verdict {
    let Permit { operation, subjects, fixed, .. } = roles.permit;
    let is_whole = words::split(&operation.name).get(1).is_some_and(|noun| WHOLES.contains(&noun.as_str()));
    if is_whole || is_listed(roles.profile, operation, |service| service.unbounded) {
        return Err("acts on the whole account, whatever its subject".into());
    }
    if subjects.is_empty() || !subjects.iter().chain(fixed).any(|field| roles.could_name(&field.name)) {
        return Err("binds no field that names what it removes".into());
    }
    Ok(())
}

/// Holds the real value of a placeholder in a teardown write to one resource, where the API's paths are not known.
pub fn names_one(value: &str, purpose: Purpose) -> Verdict {
    if value.contains(['*', ',']) || WILDCARDS.iter().any(|word| word.eq_ignore_ascii_case(value.trim())) {
        return Err(format!("{} in a path could name more than one resource", quoted(value)));
    }
    if purpose == Purpose::Remove && words::is_protection(value) {
        return Err(format!("a path with {} could lift protection, which a removal may not", quoted(value)));
    }
    Ok(())
}

/// The part of the floor that depends on a request's body, for an operation that can also add or change.
pub fn only_removes(roles: &Roles, fields: &Node) -> Verdict {
    let Some(known) = roles.known else { return Ok(()) };
    let is_met = known.demands.is_none_or(|(field, wanted)| {
        fields.all_at(field, &|node| node.and_then(Node::text).as_deref() == Some(wanted))
    });
    let is_empty =
        |node: Option<&Node>| node.is_none_or(|it| matches!(it, Node::List { entries, .. } if entries.is_empty()));
    if is_met && known.forbids.iter().all(|field| fields.all_at(field, &is_empty)) {
        return Ok(());
    }
    Err("in a teardown, this call may hold only deletions, and only of its subject".into())
}

/// Refuses a teardown write that names a resource of another account than the run's.
pub fn stays_in(account: Option<&String>, roles: &Roles, fields: &Node) -> Verdict {
    let Some(accounts_in) = roles.profile.accounts_in else { return Ok(()) };
    for Field { name, .. } in roles.permit.bound().chain(&roles.permit.fixed) {
        let is_ours = |value: String| accounts_in(name, &value).iter().all(|id| Some(id) == account);
        if !fields.all_at(name, &|node| node.and_then(Node::text).is_none_or(is_ours)) && !roles.is_part(name) {
            return Err(format!("the field {} names another account than this run's", quoted(name)));
        }
    }
    Ok(())
}

/// Checks how an operation is declared. It has no route if it is an action.
fn route_of<'a>(profile: &Profile, operation: &'a Operation) -> Verdict<Option<Route<'a>>> {
    let shown = quoted(&operation.name);
    // These end up in the policies that `khost plugin policy` prints.
    let is_exact = |text: &String| !text.is_empty() && words::is_made_of(text, "-_.:/");
    if let Some(permission) = operation.permissions.iter().find(|permission| !is_exact(permission)) {
        return Err(format!("{shown} asks for {}, which is not one exact permission", quoted(permission)));
    }
    if !is_exact(&operation.service) {
        return Err(format!("{} is not the name of a service", quoted(&operation.service)));
    }
    if profile.is_action(operation) {
        let action = is_action(&operation.name).then_some(None);
        return action.ok_or_else(|| format!("{shown} is not the exact name of one action"));
    }
    let (route, service) = (Route::parse(&operation.name)?, profile.service(&operation.service));
    let has_buckets = service.is_some_and(|service| service.buckets.is_some());
    if !has_buckets && (route.subresource.is_some() || route.words().next().is_none()) {
        return Err(route::malformed(&operation.name));
    }
    if route.words().any(secrets::is_batch) {
        return Err(format!("{shown} is a batch endpoint, which could carry any request"));
    }
    if let Some(grammar) = &profile.grammar {
        grammar.vet(&route, service.and_then(|it| it.base)).map_err(|reason| format!("in {shown}, {reason}"))?;
    }
    if profile.strict && operation.permissions.is_empty() {
        return Err(format!("{shown} must name the permissions that it takes"));
    }
    Ok(Some(route))
}

fn is_listed(profile: &Profile, operation: &Operation, list: fn(&Service) -> Names) -> bool {
    profile.service(&operation.service).is_some_and(|service| is_among(list(service), &operation.name))
}

/// An action, or the words of a path.
fn said<'a>(operation: &'a Operation, route: Option<&Route<'a>>) -> Vec<&'a str> {
    route.map_or_else(|| vec![operation.name.as_str()], |route| route.words().collect())
}

fn keeps_secrets(profile: &Profile, operation: &Operation, route: Option<&Route>) -> Verdict {
    let words = said(operation, route);
    let makes_key = route.is_some_and(|route| route.method == "POST" && route.ending() == Some("keys"));
    let is_named = words.iter().any(|word| secrets::holds_secret(word));
    if makes_key || is_named && !is_listed(profile, operation, |service| service.harmless) {
        return Err(format!("{} could return a token or secret", quoted(&operation.name)));
    }
    secrets::not_withheld(profile, operation, &words)
}
