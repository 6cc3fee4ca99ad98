//! What a profile can say that no built-in one says yet.

use crate::grammar::{Grammar, Pin};
use crate::headers::header;
use crate::service::Removal;
use crate::{Approved, Guard, Operation, Permit, Profile, Purpose, Request, Service, Writes};

fn guard() -> Guard {
    let removals = vec![
        Removal::of("PUT /routers/{router}/remove_interface", "port").within(&["{router}"]),
        Removal { demands: Some(("action", "terminate")), ..Removal::of("POST /servers/{id}/action", "{id}") }
            .with(&["action"]),
    ];
    let root = Pin { after: "tenants", setting: "project", values: &["{}"], in_reads: &[] };
    let profile = Profile {
        services: vec![Service { removals, ..Service::rest("api") }],
        grammar: Some(Grammar { root, places: &[], lone: &[], double: &[], extensions: &["grants"] }),
        sent_headers: &["api-version"],
        ignores_case: true,
        ..Profile::plain()
    };
    let settings = [("project".into(), "ours".into())].into();
    Guard { profile: Box::leak(Box::new(profile)), services: Vec::new(), colons: false, settings }
}

fn permit(method: &str, path: &str, subject: &str, parent: Option<&str>, free: &[&str]) -> Permit {
    let name = format!("{method} /tenants/{{tenant}}/{path}");
    Permit {
        operation: Operation { service: "api".into(), name, permissions: Vec::new(), repeats: Vec::new() },
        purpose: Purpose::Remove,
        subjects: vec![header(subject, "id")],
        parents: Vec::from_iter(parent.map(|name| header(name, "in"))),
        fixed: Vec::new(),
        free: free.iter().map(ToString::to_string).collect(),
    }
}

fn send(line: &str, version: &str, body: &str) -> Result<Approved, String> {
    let permits = [
        permit("PUT", "routers/{r}/remove_interface", "port", Some("r"), &[]),
        permit("POST", "servers/{id}/action", "id", None, &["action"]),
    ];
    let selectors = [vec![header("id", "a"), header("in", "r")]];
    let (method, path) = line.split_once(' ').unwrap();
    let headers = vec![header("API-Version", version)];
    let request =
        Request { service: "api".into(), method: method.into(), path: path.into(), headers, body: body.into() };
    let writes = Writes::Teardown { permits: &permits, selectors: &selectors, unprotect: false };
    guard().check(&[], writes, &request).map_err(|refusal| refusal.reason)
}

#[test]
fn a_profile_adds_pins_headers_and_removals() {
    let (detach, act) = ("PUT /tenants/ours/routers/r/remove_interface", "POST /tenants/ours/servers/a/action");
    let approved = send(detach, "network 2.1", r#"{"port":"a"}"#).unwrap();
    assert!(approved.write && approved.request.headers.contains(&header("api-version", "network 2.1")));
    send(act, "1", r#"{"action":"terminate"}"#).unwrap();
    send(&detach.replace("routers", "Routers"), "1", r#"{"port":"a"}"#).unwrap();
    for (line, version, body, because) in [
        (detach, "1", r#"{"port":"b"}"#, "is not the `id`"),
        (detach, "1\r\nhost: other", r#"{"port":"a"}"#, "odd value"),
        (&detach.replace("ours", "theirs"), "1", r#"{"port":"a"}"#, "tenant `theirs`"),
        (act, "1", r#"{"action":"rebuild"}"#, "only deletions"),
    ] {
        let reason = send(line, version, body).unwrap_err();
        assert!(reason.contains(because), "{reason}");
    }
}

#[test]
fn a_placeholder_stands_for_a_collection_only_on_the_way_to_an_extension() {
    let vet = |path| guard().profile.vet_read(&permit("GET", path, "id", None, &[]).operation);
    vet("{type}/{name}/grants/{id}").unwrap();
    for path in ["{type}/{name}/disks/{id}", "{type}/{name}/grants", "servers/{name}/grants/{id}/{what}"] {
        assert!(vet(path).unwrap_err().contains("may not stand for a collection"), "{path}");
    }
}
