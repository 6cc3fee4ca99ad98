//! Writes that turn a subject's protection off, and can do nothing else.

use crate::route::Route;
use crate::words::{self, starts_with_verb};
use crate::{Permit, Verdict, quoted};

const CHANGING: &[&str] = &["change", "modify", "put", "set", "update"];
const OFF: &[&str] = &["false", "none"];

fn speaks_of_protection(name: &str) -> bool {
    words::split(name).iter().any(|word| word == "protection") || name.starts_with("DisableApi")
}

pub fn vet(permit: &Permit) -> Verdict {
    let name = &permit.operation.name;
    let route = Route::parse(name).ok();
    // A call that is about protection alone, or one that changes only the fields that it is given.
    let (dedicated, partial) = match &route {
        Some(route) => {
            let ending = route.ending().filter(|_| matches!(route.method, "POST" | "PUT" | "PATCH"));
            (ending.is_some_and(speaks_of_protection), route.method == "PATCH")
        }
        None => (
            starts_with_verb(name, CHANGING) && speaks_of_protection(name),
            starts_with_verb(name, &["modify", "update"]),
        ),
    };
    if !dedicated && !partial || permit.fixed.is_empty() {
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
    let in_path = |name: &str| route.iter().flat_map(Route::placeholders).any(|(_, placeholder)| placeholder == name);
    let mut others = permit.bound().filter(|field| !in_path(&field.name));
    let first = others.next();
    let names_subject = route.is_none() && first.is_some_and(|field| words::is_identifier(&field.name));
    match if names_subject { others.next() } else { first } {
        Some(field) => Err(format!("lifts protection, so it may not set {}", quoted(&field.name))),
        None => Ok(()),
    }
}
