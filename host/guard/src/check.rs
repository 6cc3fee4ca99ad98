//! From a request to a verdict.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::action::{self, ActionCall};
use crate::profile::Profile;
use crate::rest::RestCall;
use crate::role::Roles;
use crate::route::Route;
use crate::service::{Protocol, Service};
use crate::tree::Node;
use crate::types::{Approved, Field, Operation, Permit, Purpose, Refusal, Request, Writes};
use crate::verdict::{Verdict, quoted};
use crate::{floor, reach, secrets};

/// Room for a DNS change of 1,000 long records.
const MAX_BODY: usize = 2 << 20;
/// Room for 1,000 ids in the query.
const MAX_PATH: usize = 64 << 10;

/// Stands for any service of a provider that is not strict about them.
static ANY_SERVICE: LazyLock<Service> = LazyLock::new(|| Service::rest(""));

/// The guard of one provider in one place.
#[derive(Clone, Debug)]
pub struct Guard {
    /// What is particular to the provider.
    pub profile: &'static Profile,
    /// The further services that the user declared.
    pub services: Vec<Service>,
    /// Whether the user says that a colon in a path's parameter is part of an id. Otherwise it could start a verb.
    pub colons: bool,
    /// The run's settings, such as `project` and `region`, to which the profile may pin paths.
    pub settings: BTreeMap<String, String>,
}

enum Call<'a> {
    Action(ActionCall),
    Rest(RestCall<'a>),
}

/// The manifest's entry that a request may be a call of.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Read,
    Removal { permit: &'a Permit, selectors: &'a [Vec<Field>], unprotect: bool },
    Converge,
}

impl Guard {
    /// Decides whether `request` is one of the manifest's `reads` or of this call's `writes`, and writes it anew if so.
    pub fn check(&self, reads: &[Operation], writes: Writes, request: &Request) -> Result<Approved, Refusal> {
        let call = self.parse(request).map_err(|reason| Refusal { operation: None, reason })?;
        let mut entries: Vec<_> = reads.iter().map(|operation| (operation, Entry::Read)).collect();
        match writes {
            Writes::None => {}
            Writes::Teardown { permits, selectors, unprotect } => {
                entries.extend(
                    permits.iter().map(|it| (&it.operation, Entry::Removal { permit: it, selectors, unprotect })),
                );
            }
            Writes::Converge(writes) => entries.extend(writes.iter().map(|operation| (operation, Entry::Converge))),
        }
        // One operation may have several permits. Any of them will do.
        let mut first_refusal = None;
        for (operation, entry) in entries.into_iter().filter(|(operation, _)| operation.service == request.service) {
            match self.attempt(&call, operation, entry) {
                Ok(Some(approved)) => return Ok(approved),
                Ok(None) => {}
                Err(reason) => {
                    first_refusal.get_or_insert(Refusal { operation: Some(operation.name.clone()), reason });
                }
            }
        }
        Err(first_refusal.unwrap_or_else(|| undeclared(writes, request, &call)))
    }

    /// The service that a manifest calls `name`, built in or declared, if a plugin may call it.
    pub fn service(&self, name: &str) -> Verdict<&Service> {
        let Profile { provider, services, strict, .. } = self.profile;
        let found = services.iter().chain(&self.services).find(|service| service.name == name);
        found.or_else(|| (!strict).then(|| &*ANY_SERVICE)).ok_or_else(|| {
            let mut known = Vec::from_iter(services.iter().map(|service| service.name.as_str()));
            known.sort_unstable();
            format!(
                "{} is not one of the services {}. Declare it under [providers.{provider}.services] in khost.toml",
                quoted(name),
                known.join(", ")
            )
        })
    }

    fn parse<'a>(&'a self, request: &'a Request) -> Verdict<Call<'a>> {
        if request.body.len() > MAX_BODY {
            return Err(format!("the body is larger than {} MiB", MAX_BODY >> 20));
        }
        if request.path.len() > MAX_PATH {
            return Err(format!("the path is longer than {} KiB", MAX_PATH >> 10));
        }
        if let Some(letter) = request.path.chars().find(|letter| !letter.is_ascii_graphic() || *letter == '#') {
            return Err(format!("the path holds {letter:?}, which must be percent-encoded"));
        }
        let service = self.service(&request.service)?;
        Ok(match &service.protocol {
            Protocol::Query { version } => Call::Action(action::parse_query(request, version)?),
            Protocol::Json { target, version } => Call::Action(action::parse_json(request, target, version)?),
            Protocol::RestJson | Protocol::RestXml => Call::Rest(RestCall::parse(self.profile, service, request)?),
        })
    }

    /// `None` if the call is not one of `operation`.
    fn attempt(&self, call: &Call, operation: &Operation, entry: Entry) -> Verdict<Option<Approved>> {
        let (fields, request) = match call {
            Call::Action(call) if call.action == operation.name => (call.fields.clone(), call.request.clone()),
            Call::Action(_) => return Ok(None),
            Call::Rest(call) => {
                let Ok(route) = Route::parse(&operation.name) else { return Ok(None) };
                let Some(values) = call.matching(&route, self.colons) else { return Ok(None) };
                self.screen_path(call, operation, &route, &values, entry)?;
                (call.fields(operation, &route, &values)?, call.write(&route, &values))
            }
        };
        let items = match entry {
            Entry::Read => self.profile.vet_read(operation).map(|()| Vec::new())?,
            Entry::Converge => self.profile.vet_converge_write(operation).map(|()| Vec::new())?,
            Entry::Removal { permit, selectors, unprotect } => {
                let (roles, fields) = (Roles::of(self.profile, permit), Node::Map(fields));
                let shape = floor::teardown_write(&roles)?;
                if permit.purpose == Purpose::Unprotect && !unprotect {
                    return Err("it lifts protection, which needs --unprotect for this kind".into());
                }
                floor::only_removes(&roles, &fields)?;
                let items = shape.admit(&fields, &roles, selectors)?;
                floor::stays_in(self.settings.get("account").or(self.settings.get("project")), &roles, &fields)?;
                if !items.iter().all(|&item| reach::is_bounded(permit, &selectors[item])) {
                    return Err(format!("an item's selector could name over {} resources", reach::MOST_SUBJECTS));
                }
                items
            }
        };
        Ok(Some(Approved { request, operation: operation.name.clone(), write: !matches!(entry, Entry::Read), items }))
    }

    /// The rules for what the path's placeholders really hold.
    fn screen_path(
        &self,
        call: &RestCall,
        operation: &Operation,
        route: &Route,
        values: &[&str],
        entry: Entry,
    ) -> Verdict {
        if let Some(grammar) = &self.profile.grammar {
            return grammar.pin(&self.settings, route, values, matches!(entry, Entry::Read));
        }
        if let Some(buckets) = &call.service.buckets {
            return buckets.screen(values, &call.query);
        }
        secrets::not_withheld(self.profile, operation, values)?;
        if self.profile.knows_paths(&operation.service) {
            return Ok(());
        }
        if let Entry::Removal { permit, .. } = entry {
            route.placeholders().try_for_each(|(position, _)| floor::names_one(values[position], permit.purpose))?;
        }
        secrets::screen_path(route, values)
    }
}

fn undeclared(writes: Writes, request: &Request, call: &Call) -> Refusal {
    let name = match call {
        Call::Action(call) => call.action.clone(),
        Call::Rest(call) => call.label(),
    };
    let allowed = match writes {
        Writes::None => "reads, and this call may only read",
        Writes::Teardown { .. } => "reads or this kind's permits",
        Writes::Converge(_) => "reads or this kind's writes",
    };
    let reason = format!("{} of {} is not among the manifest's {allowed}", quoted(&name), quoted(&request.service));
    Refusal { operation: Some(name), reason }
}
