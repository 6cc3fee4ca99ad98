//! From a request to a verdict.

use crate::action::{self, ActionCall};
use crate::aws::{self, Protocol};
use crate::rest::RestCall;
use crate::role::Roles;
use crate::route::Route;
use crate::tree::Node;
use crate::{
    Approved, Declared, Dialect, Field, Operation, Permit, Purpose, Refusal, Request, Rules, Verdict, Writes, floor,
    google, quoted, s3, secrets, subject,
};

/// Room for a DNS change of 1,000 long records.
const MAX_BODY: usize = 2 << 20;
/// Room for 1,000 ids in the query.
const MAX_PATH: usize = 64 << 10;

enum Call<'a> {
    Action(ActionCall),
    Rest(RestCall<'a>),
}

/// The manifest's entry that a request may be a call of.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Read,
    Removal(&'a Permit, &'a [Vec<Field>]),
    Converge,
}

/// Decides whether `request` may be sent, and writes it anew if so.
pub fn check(rules: &Rules, request: &Request) -> Result<Approved, Refusal> {
    let call = parse(rules, request).map_err(|reason| Refusal { operation: None, reason })?;
    let mut entries: Vec<_> = rules.reads.iter().map(|operation| (operation, Entry::Read)).collect();
    match rules.writes {
        Writes::None => {}
        Writes::Teardown { permits, selectors, .. } => {
            entries.extend(permits.iter().map(|permit| (&permit.operation, Entry::Removal(permit, selectors))));
        }
        Writes::Converge(writes) => entries.extend(writes.iter().map(|operation| (operation, Entry::Converge))),
    }
    // One operation may have several permits. Any of them will do.
    let mut first_refusal = None;
    for (operation, entry) in entries.into_iter().filter(|(operation, _)| operation.service == request.service) {
        match attempt(rules, &call, operation, entry) {
            Ok(Some(approved)) => return Ok(approved),
            Ok(None) => {}
            Err(reason) => {
                first_refusal.get_or_insert(Refusal { operation: Some(operation.name.clone()), reason });
            }
        }
    }
    Err(first_refusal.unwrap_or_else(|| undeclared(rules, request, &call)))
}

/// Checks that the provider has `service`, built in or declared by the user.
pub fn vet_service(dialect: Dialect, declared: &Declared, service: &str) -> Result<(), Refusal> {
    protocol(dialect, declared, service).map(drop).map_err(|reason| Refusal { operation: None, reason })
}

fn protocol<'a>(dialect: Dialect, declared: &'a Declared, service: &str) -> Verdict<&'a Protocol> {
    let unknown = |whose: &str, provider: &str, known: Vec<&str>| {
        let (service, known) = (quoted(service), known.join(", "));
        format!(
            "{service} is not one of {whose} services {known}. Declare it under [providers.{provider}.services] in khost.toml"
        )
    };
    match dialect {
        Dialect::Aws => match declared.aws_service(service) {
            Some(service) => Ok(&service.protocol),
            None => Err(unknown("the AWS", "aws", aws::names().collect())),
        },
        Dialect::Google if !google::SERVICES.contains(&service) && !declared.google.iter().any(|it| it == service) => {
            Err(unknown("Google's", "google", google::SERVICES.into()))
        }
        Dialect::Google | Dialect::Rest => Ok(&Protocol::RestJson),
    }
}

fn parse<'a>(rules: &Rules, request: &'a Request) -> Verdict<Call<'a>> {
    if request.body.len() > MAX_BODY {
        return Err(format!("the body is larger than {} MiB", MAX_BODY >> 20));
    }
    if request.path.len() > MAX_PATH {
        return Err(format!("the path is longer than {} KiB", MAX_PATH >> 10));
    }
    if let Some(letter) = request.path.chars().find(|letter| !letter.is_ascii_graphic() || *letter == '#') {
        return Err(format!("the path holds {letter:?}, which must be percent-encoded"));
    }
    Ok(match protocol(rules.dialect, rules.declared, &request.service)? {
        Protocol::Query { version } => Call::Action(action::parse_query(request, version)?),
        Protocol::Json { target, version } => Call::Action(action::parse_json(request, target, version)?),
        rest => Call::Rest(RestCall::parse(rules.dialect, rest, request)?),
    })
}

/// `None` if the call is not one of `operation`.
fn attempt(rules: &Rules, call: &Call, operation: &Operation, entry: Entry) -> Verdict<Option<Approved>> {
    let (fields, request) = match call {
        Call::Action(call) if call.action == operation.name => (call.fields.clone(), call.request.clone()),
        Call::Action(_) => return Ok(None),
        Call::Rest(call) => {
            let Ok(route) = Route::parse(&operation.name) else { return Ok(None) };
            let Some(values) = call.matching(rules, &route) else { return Ok(None) };
            match rules.dialect {
                Dialect::Google => google::pin(rules, &route, &values, matches!(entry, Entry::Read))?,
                dialect if s3::is(dialect, &operation.service) => s3::screen(&values, call.query())?,
                // These paths have no grammar that tells which placeholders could stand for a verb.
                dialect => secrets::screen_path(dialect, operation, &route, &values)?,
            }
            (call.fields(operation, &route, &values)?, call.write(rules.dialect, &route, &values))
        }
    };
    let items = match entry {
        Entry::Read => floor::read(rules.dialect, operation).map(|()| Vec::new())?,
        Entry::Converge => floor::converge_write(rules.dialect, operation).map(|()| Vec::new())?,
        Entry::Removal(permit, selectors) => {
            let (shape, fields) = (floor::removal(rules.dialect, permit)?, Node::Map(fields));
            if permit.purpose == Purpose::Unprotect && !matches!(rules.writes, Writes::Teardown { unprotect: true, .. })
            {
                return Err("it lifts protection, which needs --unprotect for this kind".into());
            }
            floor::only_removes(rules.dialect, operation, &fields)?;
            let items = shape.admit(&fields, &Roles::of(rules.dialect, permit), selectors)?;
            if !items.iter().all(|&item| subject::is_bounded(permit, &selectors[item])) {
                return Err(format!("an item's selector could name over {} resources", subject::MOST_SUBJECTS));
            }
            items
        }
    };
    Ok(Some(Approved { request, operation: operation.name.clone(), write: !matches!(entry, Entry::Read), items }))
}

fn undeclared(rules: &Rules, request: &Request, call: &Call) -> Refusal {
    let name = match call {
        Call::Action(call) => call.action.clone(),
        Call::Rest(call) => call.label(),
    };
    let allowed = match rules.writes {
        Writes::None => "reads, and this call may only read",
        Writes::Teardown { .. } => "reads or this kind's permits",
        Writes::Converge(_) => "reads or this kind's writes",
    };
    let reason = format!("{} of {} is not among the manifest's {allowed}", quoted(&name), quoted(&request.service));
    Refusal { operation: Some(name), reason }
}
