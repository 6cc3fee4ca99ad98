//! Writes that turn a subject's protection off: they can do nothing else, and no other write can do that.

use crate::role::Roles;
use crate::route::Route;
use crate::types::Permit;
use crate::verdict::{Verdict, quoted};
use crate::words::{self, REMOVING, speaks_of_protection, starts_with_verb};

const CHANGING: &[&str] = &["change", "disable", "modify", "put", "set", "update"];
const OFF: &[&str] = &["false", "none"];

/// Refuses a removal whose operation or fields speak of protection.
pub fn is_absent(roles: &Roles) -> Verdict {
    let Permit { operation, fixed, free, .. } = roles.permit;
    let mut said = match &roles.route {
        _ if roles.usual_subject.is_some() => Vec::new(),
        Some(route) => route.words().collect(),
        None => vec![operation.name.as_str()],
    };
    said.extend(roles.permit.bound().chain(fixed).map(|field| field.name.as_str()));
    said.extend(fixed.iter().map(|field| field.value.as_str()).chain(free.iter().map(String::as_str)));
    match said.into_iter().find(|word| speaks_of_protection(word)) {
        Some(word) => Err(format!("could lift protection by {}, so its purpose must be `unprotect`", quoted(word))),
        None => Ok(()),
    }
}

pub fn vet(roles: &Roles) -> Verdict {
    let (permit, name) = (roles.permit, roles.permit.operation.name.as_str());
    // A call is about protection alone, or changes only the fields that it is given.
    let (dedicated, partial) = match &roles.route {
        Some(route) if matches!(route.method, "GET" | "HEAD") => (false, false),
        Some(route) => (last_word(route).is_some_and(speaks_of_protection), route.method == "PATCH"),
        None => (
            (starts_with_verb(name, CHANGING) || starts_with_verb(name, REMOVING)) && speaks_of_protection(name),
            starts_with_verb(name, &["modify", "update"]),
        ),
    };
    let takes_away =
        |verb: &str| starts_with_verb(verb, REMOVING) || starts_with_verb(verb, &["disable", "unlock", "unprotect"]);
    let needs_no_field = dedicated
        && roles
            .route
            .as_ref()
            .map_or(takes_away(name), |it| it.method == "DELETE" || it.ending().is_some_and(takes_away));
    if !dedicated && !partial || permit.fixed.is_empty() && !needs_no_field {
        return Err("must turn protection off, by a fixed field of a call that changes it".into());
    }
    let turns_off = |name: &str, value: &str| OFF.contains(&value) && (dedicated || speaks_of_protection(name));
    if let Some(field) = permit.fixed.iter().find(|field| !turns_off(&field.name, &field.value)) {
        return Err(format!("sets {}, which does not turn protection off", quoted(&field.name)));
    }
    if let Some(name) = permit.free.first() {
        return Err(format!("lifts protection, so {} may not be free", quoted(name)));
    }
    // A further bound field would set whatever the selector holds.
    let mut others = permit.bound().filter(|field| roles.position(&field.name).is_none());
    let first = others.next();
    let names_subject = roles.route.is_none() && first.is_some_and(|field| words::is_identifier(&field.name));
    match if names_subject { others.next() } else { first } {
        Some(field) => Err(format!("lifts protection, so it may not set {}", quoted(&field.name))),
        None => Ok(()),
    }
}

/// What a route acts on: its ending, or for a DELETE the collection of its last parameter, as in `locks/{lock}`.
fn last_word<'a>(route: &Route<'a>) -> Option<&'a str> {
    if route.method == "DELETE" { route.words().last() } else { route.ending() }
}
