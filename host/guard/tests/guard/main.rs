//! Tables of allowed and refused requests for each rule, and properties of what is sent.

mod floor;
mod google;
mod json;
mod openstack;
mod paths;
mod query;
mod redact;
mod removals;
mod rest;
mod route53;
mod s3;
mod sent;
mod subjects;
mod unprotect;

use Cloud::{Aws, Google, Hetzner, OpenStack, Rest};
use khost_guard::{Approved, Field, Guard, Operation, Permit, Profile, Purpose, Refusal, Request, Writes};

#[derive(Clone, Copy)]
enum Cloud {
    Aws,
    Google,
    Hetzner,
    OpenStack,
    Rest,
}

impl Cloud {
    fn profile(self) -> &'static Profile {
        Profile::of(["aws", "google", "hetzner", "openstack", "any other"][self as usize])
    }
}

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn fields(pairs: Pairs) -> Vec<Field> {
    pairs.iter().map(|&(name, value)| Field { name: name.into(), value: value.into() }).collect()
}

fn operation(service: &str, name: &str) -> Operation {
    let permissions = if name.contains('/') { vec!["some.permission".into()] } else { Vec::new() };
    Operation { service: service.into(), name: name.into(), permissions, repeats: Vec::new() }
}

fn permit(service: &str, name: &str, bound: Pairs, fixed: Pairs, free: &[&str]) -> Permit {
    let free = free.iter().map(|&name| name.into()).collect();
    let (operation, purpose) = (operation(service, name), Purpose::Remove);
    Permit { operation, purpose, subjects: fields(bound), parents: Vec::new(), fixed: fields(fixed), free }
}

/// `line` is a method and a path.
fn request(service: &str, line: &str, body: &str) -> Request {
    let (method, path) = line.split_once(' ').unwrap();
    Request {
        service: service.into(),
        method: method.into(),
        path: path.into(),
        headers: Vec::new(),
        body: body.into(),
    }
}

fn with(headers: Pairs, request: Request) -> Request {
    Request { headers: fields(headers), ..request }
}

/// One call into a plugin: deleting if it has permits, converging if it has writes, and else listing.
#[derive(Clone)]
struct Call {
    guard: Guard,
    reads: Vec<Operation>,
    permits: Vec<Permit>,
    selectors: Vec<Vec<Field>>,
    writes: Vec<Operation>,
    unprotect: bool,
}

impl Call {
    fn new(cloud: Cloud, reads: Pairs) -> Self {
        let reads = reads.iter().map(|(service, name)| operation(service, name)).collect();
        let settings = [("region", "us-east1"), ("project", "ours")].map(|(name, value)| (name.into(), value.into()));
        Self {
            guard: Guard { profile: cloud.profile(), services: Vec::new(), colons: false, settings: settings.into() },
            reads,
            permits: Vec::new(),
            selectors: Vec::new(),
            writes: Vec::new(),
            unprotect: false,
        }
    }

    fn deleting(self, permits: Vec<Permit>, selectors: &[Pairs]) -> Self {
        Self { permits, selectors: selectors.iter().map(|selector| fields(selector)).collect(), ..self }
    }

    fn converging(self, writes: Pairs) -> Self {
        Self { writes: Self::new(Rest, writes).reads, ..self }
    }

    fn check(&self, request: &Request) -> Result<Approved, Refusal> {
        let writes = match (&self.permits[..], &self.writes[..]) {
            ([], []) => Writes::None,
            ([], writes) => Writes::Converge(writes),
            (permits, _) => Writes::Teardown { permits, selectors: &self.selectors, unprotect: self.unprotect },
        };
        self.guard.check(&self.reads, writes, request)
    }

    #[track_caller]
    fn allows(&self, request: &Request) -> Approved {
        let approved = self.check(request).unwrap_or_else(|refusal| panic!("{}: {refusal}", show(request)));
        assert_eq!(self.check(&approved.request).as_ref(), Ok(&approved), "what is sent must parse the same");
        approved
    }

    #[track_caller]
    fn refuses(&self, request: &Request, because: &str) {
        match self.check(request) {
            Ok(_) => panic!("{} was allowed", show(request)),
            Err(refusal) => assert!(refusal.reason.contains(because), "{}: {refusal}", show(request)),
        }
    }
}

fn show(request: &Request) -> String {
    format!("{} {} {}", request.method, request.path, request.body.escape_ascii()).chars().take(600).collect()
}

fn body(approved: &Approved) -> &str {
    str::from_utf8(&approved.request.body).unwrap()
}

/// An empty `because` means allowed.
#[track_caller]
fn expect(name: &str, verdict: Result<(), impl std::fmt::Display>, because: &str) {
    match verdict {
        Ok(()) => assert_eq!(because, "", "{name} was allowed"),
        Err(refusal) => assert!(!because.is_empty() && refusal.to_string().contains(because), "{name}: {refusal}"),
    }
}
