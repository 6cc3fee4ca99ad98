//! OpenStack's profile.

use crate::*;

const INTERFACE: &str = "PUT /v2.0/routers/{id}/remove_router_interface";
const ROUTES: &str = "PUT /v2.0/routers/{id}/remove_extraroutes";
const DESTINATION: (&str, &str) = ("router.routes.*.destination", "destination");
const NEXT_HOP: (&str, &str) = ("router.routes.*.nexthop", "nexthop");

fn on_router(name: &str, subjects: Pairs, free: &[&str]) -> Permit {
    Permit { parents: fields(&[("id", "router")]), ..permit("network", name, subjects, &[], free) }
}

fn deleting(permit: Permit, selector: Pairs) -> Call {
    Call::new(OpenStack, &[]).deleting(vec![permit], &[selector])
}

#[test]
fn only_a_microversion_is_sent() {
    let call = Call::new(OpenStack, &[("compute", "GET /servers/detail")]);
    let list = |headers| with(headers, request("compute", "GET /servers/detail", ""));
    let sent = call.allows(&list(&[("OpenStack-API-Version", "compute 2.26")])).request.headers;
    assert_eq!(sent, fields(&[("openstack-api-version", "compute 2.26")]));
    call.refuses(&list(&[("openstack-api-version", "2.1\r\nx: y")]), "odd value");
    call.refuses(&list(&[("x-auth-token", "mine")]), "not allowed");
    call.refuses(&list(&[("x-service-token", "mine")]), "not allowed");
}

#[test]
fn no_parameter_leaves_the_project_or_the_user() {
    let call = Call::new(OpenStack, &[("compute", "GET /os-keypairs")]);
    let list = |query| request("compute", &format!("GET /os-keypairs?{query}"), "");
    call.allows(&list("project_id=ours&marker=a"));
    for query in ["all_tenants=1", "All_Projects", "user_id=bob"] {
        call.refuses(&list(query), "not a plugin's to set");
    }
}

#[test]
fn only_a_balancer_cascades_and_nothing_is_forced() {
    for (service, list, option, because) in [
        ("load-balancer", "/v2/lbaas/loadbalancers", "cascade", ""),
        ("block-storage", "/volumes", "", ""),
        ("block-storage", "/volumes", "cascade", "only of its subject"),
        ("block-storage", "/volumes", "Cascade", "only of its subject"),
        ("block-storage", "/snapshots", "cascade", "only of its subject"),
        ("block-storage", "/volumes", "force", "not a plugin's to set"),
    ] {
        let fixed = Vec::from_iter((!option.is_empty()).then_some((option, "true")));
        let permit = permit(service, &format!("DELETE {list}/{{id}}"), &[("id", "id")], &fixed, &[]);
        let query = if option.is_empty() { String::new() } else { format!("?{option}=true") };
        let verdict = deleting(permit, &[("id", "a")]).check(&request(service, &format!("DELETE {list}/a{query}"), ""));
        expect(&format!("{list}{query}"), verdict.map(drop), because);
    }
}

#[test]
fn no_other_write_is_a_removal() {
    for (service, name) in [
        ("compute", "POST /servers/{id}/action"),
        ("block-storage", "POST /volumes/{id}/action"),
        ("network", "PUT /v2.0/routers/{id}"),
        ("network", "PUT /v2.0/routers/{id}/add_router_interface"),
        ("compute", INTERFACE),
    ] {
        let verdict = OpenStack.profile().vet_permit(&permit(service, name, &[("id", "id")], &[], &[]));
        expect(name, verdict, "does not only remove");
    }
}

#[test]
fn an_interface_is_bound_to_its_port_and_its_router() {
    let call = deleting(on_router(INTERFACE, &[("port_id", "id")], &[]), &[("id", "p"), ("router", "r")]);
    let put = |router, body| request("network", &INTERFACE.replace("{id}", router), body);
    call.allows(&put("r", r#"{"port_id":"p"}"#));
    call.refuses(&put("r", r#"{"port_id":"other"}"#), "is not the `id`");
    call.refuses(&put("other", r#"{"port_id":"p"}"#), "is not the `router`");
    call.refuses(&put("r", r#"{"port_id":"p","subnet_id":"s"}"#), "not declared");
    call.refuses(&put("r", "{}"), "is missing");
    let vet = |subjects, free| OpenStack.profile().vet_permit(&on_router(INTERFACE, subjects, free));
    expect("by subnet", vet(&[("subnet_id", "id")], &[]), "");
    expect("unbound", vet(&[], &[]), "could name what is removed");
    expect("free", vet(&[("port_id", "id")], &["subnet_id"]), "could name what is removed");
}

#[test]
fn a_route_is_bound_to_its_destination_next_hop_and_router() {
    let permits = [on_router(ROUTES, &[DESTINATION, NEXT_HOP], &[])];
    let ours = [("router", "r"), ("destination", "10.1.0.0/24"), ("nexthop", "10.0.0.5")];
    let call = deleting(permits[0].clone(), &ours);
    let put = |routes: &str| request("network", &ROUTES.replace("{id}", "r"), &format!(r#"{{"router":{routes}}}"#));
    call.allows(&put(r#"{"routes":[{"destination":"10.1.0.0/24","nexthop":"10.0.0.5"}]}"#));
    call.refuses(&put(r#"{"routes":[{"destination":"10.1.0.0/24","nexthop":"10.0.0.6"}]}"#), "is not the `nexthop`");
    call.refuses(&put(r#"{"routes":[{"destination":"0.0.0.0/0","nexthop":"10.0.0.5"}]}"#), "is not the `destination`");
    call.refuses(&put(r#"{"routes":[]}"#), "is empty");
    let free = on_router(ROUTES, &[DESTINATION], &[NEXT_HOP.0]);
    expect("free", OpenStack.profile().vet_permit(&free), "could name what is removed");

    let subjects = |selector: Pairs| OpenStack.profile().subjects(&permits, &fields(selector));
    let [route] = &subjects(&ours)[..] else { panic!("a route is one subject") };
    assert!(route.overlaps(route));
    for (position, value) in ["other", "10.2.0.0/24", "10.0.0.6"].into_iter().enumerate() {
        let mut other = ours;
        other[position].1 = value;
        assert!(!route.overlaps(&subjects(&other)[0]), "{other:?}");
    }
}

#[test]
fn no_read_returns_a_secret_or_stored_data() {
    for (service, name, because) in [
        ("image", "GET /v2/images/{id}", ""),
        ("image", "GET /v2/images/{id}/file", "stored data"),
        ("compute", "GET /servers/{id}/os-server-password", "token or secret"),
        ("compute", "GET /os-console-auth/{id}", "stored data"),
        ("block-storage", "GET /backups/{id}/export_record", "stored data"),
        ("key-manager", "GET /v1/secrets/{id}/payload", "token or secret"),
        ("object-store", "GET /backups/{object}", "stored data"),
    ] {
        expect(name, OpenStack.profile().vet_read(&operation(service, name)), because);
    }
    let call = Call::new(OpenStack, &[("image", "GET /v2/images/{id}/{what}")]);
    call.allows(&request("image", "GET /v2/images/a/members", ""));
    call.refuses(&request("image", "GET /v2/images/a/file", ""), "stored data");
}
