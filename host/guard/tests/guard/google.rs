//! Google's JSON REST, pinned to the project `ours` and the region `us-east1`.

use crate::*;

const GROUP: &str = "/compute/v1/projects/{project}/zones/{zone}/instanceGroupManagers/{name}";

fn compute(line: &str, body: &str) -> Request {
    request("compute", &line.replacen(" ", " /compute/v1/projects/", 1), body)
}

fn listing() -> Call {
    Call::new(
        Google,
        &[
            ("compute", "GET /compute/v1/projects/{p}/regions/{r}/addresses"),
            ("compute", "GET /compute/v1/projects/{p}/zones/{z}/disks"),
            ("compute", "GET /compute/v1/projects/{p}/locations/{l}/things"),
            ("compute", "GET /compute/v1/projects/{p}/global/networks/{name}"),
            ("compute", "GET /compute/v1/projects/theirs/global/images"),
            ("compute", &format!("POST {GROUP}/listManagedInstances")),
            ("iam", "GET /v1/projects/{project}/serviceAccounts/{name}"),
            ("iam", "POST /v1/projects/{project}/serviceAccounts/{name}:getIamPolicy"),
        ],
    )
}

#[test]
fn the_project_region_and_zone_are_pinned() {
    for path in [
        "ours/regions/us-east1/addresses",
        "ours/zones/us-east1-b/disks",
        "ours/locations/global/things",
        "ours/global/networks/zones",
    ] {
        listing().allows(&compute(&format!("GET {path}?pageToken=a&filter=name%3Db"), ""));
    }
    for (path, because) in [
        ("theirs/regions/us-east1/addresses", "project `theirs`"),
        ("-/regions/us-east1/addresses", "project `-`"),
        ("ours:x/regions/us-east1/addresses", "project `ours:x`"),
        ("theirs/global/images", "project `theirs`"),
        ("ours/regions/us-east4/addresses", "region `us-east4`"),
        ("ours/zones/us-east4-b/disks", "zone"),
        ("ours/zones/us-east10-b/disks", "zone"),
        ("ours/zones/us-east1-/disks", "zone"),
        ("ours/zones/us-east1/disks", "zone"),
        ("ours/locations/us-east4/things", "location"),
        ("ours/zones/us-east1-b/disks?project=theirs", "not a plugin's to set"),
        ("ours/zones/us-east1-b/disks?userProject=theirs", "not a plugin's to set"),
        ("ours/zones/us-east1-b/disks?$httpHeaders=a", "not a plugin's to set"),
        ("ours/zones/us-east1-b/disks?%24req=a", "not a plugin's to set"),
    ] {
        listing().refuses(&compute(&format!("GET {path}"), ""), because);
    }
}

#[test]
fn a_project_may_have_a_domain() {
    let mut call = listing();
    call.guard.settings = [("project".into(), "example.com:ours".into())].into();
    call.allows(&compute("GET example.com:ours/global/networks/n", ""));
    call.refuses(&compute("GET example.com:ours/zones/-b/disks", ""), "zone");
}

#[test]
fn a_custom_verb_matches_only_a_template_that_has_it() {
    let iam = |method, rest| request("iam", &format!("{method} /v1/projects/ours/serviceAccounts/{rest}"), "");
    let approved = listing().allows(&iam("POST", "a%40b.c:getIamPolicy"));
    assert_eq!((approved.request, approved.write), (iam("POST", "a@b.c:getIamPolicy"), false));
    listing().allows(&iam("GET", "a@b.c"));
    for (method, rest) in [
        ("GET", "a:undelete"),
        ("GET", "a%3Aundelete"),
        ("POST", "a:undelete"),
        ("POST", "a:signJwt:getIamPolicy"),
        ("POST", "agetIamPolicy"),
        ("POST", ":getIamPolicy"),
        ("POST", "..:getIamPolicy"),
    ] {
        listing().refuses(&iam(method, rest), "not among");
    }
}

#[test]
fn a_write_is_bound_to_the_zone_and_name_of_one_item() {
    let bound = [("zone", "zone"), ("name", "name"), ("instances.*", "instance")];
    let call = listing().deleting(
        vec![
            permit("compute", &format!("DELETE {GROUP}"), &bound[..2], &[], &["requestId"]),
            permit("compute", &format!("POST {GROUP}/deleteInstances"), &bound, &[], &[]),
        ],
        &[&[("zone", "us-east1-b"), ("name", "a"), ("instance", "i")], &[("zone", "us-east1-c"), ("name", "b")]],
    );
    let group =
        |method, rest, body| compute(&format!("{method} ours/zones/us-east1-b/instanceGroupManagers/{rest}"), body);
    assert_eq!(call.allows(&group("DELETE", "a?requestId=1", "")).items, [0]);
    assert!(call.allows(&group("POST", "a/deleteInstances", r#"{"instances":["i"]}"#)).write);
    assert!(!call.allows(&group("POST", "z/listManagedInstances", "")).write);
    call.refuses(&group("DELETE", "b", ""), "mixes");
    call.refuses(&group("POST", "a/deleteInstances", r#"{"instances":["i","j"]}"#), "is not the `instance`");
    call.refuses(&group("POST", "a/resize", ""), "not among");
    call.refuses(&compute("DELETE theirs/zones/us-east1-b/instanceGroupManagers/a", ""), "project");
}

#[test]
fn a_dns_change_holds_only_deletions() {
    let name = "POST /dns/v1/projects/{project}/managedZones/{zone}/changes";
    let free = ["deletions", "additions"];
    let permit = permit("dns", name, &[("zone", "zone"), ("deletions.*.name", "name")], &[], &free);
    let call = listing().deleting(vec![permit], &[&[("zone", "z"), ("name", "a.")]]);
    let change = |body| request("dns", "POST /dns/v1/projects/ours/managedZones/z/changes", body);
    call.allows(&change(r#"{"deletions":[{"name":"a.","ttl":60,"rrdatas":["x"]}],"additions":[]}"#));
    for (body, because) in [
        (r#"{"deletions":[{"name":"a."}],"additions":[{"name":"a."}]}"#, "only deletions"),
        (r#"{"deletions":[{"name":"a."}],"Additions":{"name":"a."}}"#, "only deletions"),
        (r#"{"deletions":[{"name":"a."},{"name":"b."}]}"#, "is not the `name`"),
        (r#"{"deletions":[{"name":"a."},{"ttl":60}]}"#, "is missing"),
        (r#"{"deletions":[]}"#, "is empty"),
        ("", "is missing"),
    ] {
        call.refuses(&change(body), because);
    }
}
