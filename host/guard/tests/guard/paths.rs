//! What a path's parameters and query may hold, and the services that the user declares.

use khost_guard::{Protocol, Service};

use crate::*;

#[test]
fn the_floor_looks_at_the_real_path() {
    let reads = ["GET /clusters/{id}", "GET /clusters/{id}/{detail}", "GET /me/{what}"].map(|name| ("api", name));
    let call = Call::new(Rest, &reads);
    for path in ["/clusters/token-service", "/clusters/batch", "/clusters/secrets-2/nodes", "/me/quota"] {
        call.allows(&request("api", &format!("GET {path}"), ""));
    }
    for path in [
        "/clusters/1/kubeconfig",
        "/clusters/1/%6Bube-Config",
        "/clusters/1/admin_kubeconfig.yaml",
        "/clusters/credentials",
        "/clusters/kubeconfig.yaml",
        "/me/personal_access_tokens",
    ] {
        call.refuses(&request("api", &format!("GET {path}"), ""), "token or secret");
    }
    call.refuses(&request("api", "GET /me/graphql", ""), "batch endpoint");
}

#[test]
fn an_arn_is_one_segment_on_aws_alone() {
    let line = "GET /tags/arn%3Aaws%3Aeks%3Aeu-west-1%3A1%3Acluster%2Fdev";
    let aws = Call::new(Aws, &[("eks", "GET /tags/{arn}")]);
    assert_eq!(format!("GET {}", aws.allows(&request("eks", line, "")).request.path), line);
    aws.refuses(&request("eks", "GET /tags/arn%3A%2F..%2F..%2Fclusters", ""), "may not hold");
    aws.refuses(&request("eks", "GET /tags/a%2Fb", ""), "may not hold");
    Call::new(Rest, &[("eks", "GET /tags/{arn}")]).refuses(&request("eks", line, ""), "may not hold");
}

#[test]
fn a_parameter_repeats_only_where_declared_and_each_value_is_matched() {
    let mut permit = permit("api", "DELETE /widgets/{id}", &[("id", "id"), ("part.*", "part")], &[], &[]);
    let selectors: [Pairs; 1] = [&[("id", "w"), ("part", "a"), ("part", "b")]];
    let delete = |query: &str| request("api", &format!("DELETE /widgets/w?{query}"), "");
    Call::new(Rest, &[]).deleting(vec![permit.clone()], &selectors).refuses(&delete("part=a&part=b"), "twice");
    permit.operation.repeats.push("part".into());
    let call = Call::new(Rest, &[]).deleting(vec![permit], &selectors);
    call.allows(&delete("part=b&part=a"));
    call.allows(&delete("part=b"));
    call.refuses(&delete("part=a&part=c"), "is not the `part`");
    call.refuses(&delete("part=a&PART=c"), "twice");
}

#[test]
fn a_colon_is_part_of_an_id_only_if_the_user_says_so() {
    let mut call = Call::new(Rest, &[("api", "GET /things/{urn}")]);
    call.refuses(&request("api", "GET /things/do:droplet:1", ""), "not among");
    call.guard.colons = true;
    assert_eq!(call.allows(&request("api", "GET /things/do:droplet:1", "")).request.path, "/things/do%3Adroplet%3A1");
    call.refuses(&request("api", "GET /things/1:getAccessToken", ""), "token or secret");
}

#[test]
fn a_declared_service_is_held_to_the_floor() {
    let mut aws = Call::new(Aws, &[("lambda", "GET /2015-03-31/functions"), ("lambda", "GET /2015-03-31/tokens")]);
    let list = request("lambda", "GET /2015-03-31/functions", "");
    aws.refuses(&list, "[providers.aws.services]");
    aws.guard.services.push(Service::new("lambda", "lambda", Protocol::RestJson));
    aws.allows(&list);
    aws.refuses(&request("lambda", "GET /2015-03-31/tokens", ""), "token or secret");

    let mut google = Call::new(Google, &[("redis", "GET /v1/projects/{project}/locations/{place}/instances")]);
    let list = |place: &str| request("redis", &format!("GET /v1/projects/{place}/instances"), "");
    google.refuses(&list("ours/locations/-"), "[providers.google.services]");
    google.guard.services.push(Service::new("redis", "redis", Protocol::RestJson));
    google.allows(&list("ours/locations/-"));
    google.refuses(&list("theirs/locations/-"), "not this run's");
}

#[test]
fn only_a_read_may_name_every_location() {
    let clusters = "/v1/projects/{project}/locations/{place}/clusters";
    let permit =
        permit("container", &format!("DELETE {clusters}/{{name}}"), &[("place", "place"), ("name", "id")], &[], &[]);
    let call = Call::new(Google, &[("container", &format!("GET {clusters}"))]);
    let call = call.deleting(vec![permit], &[&[("place", "-"), ("place", "us-east1-b"), ("id", "dev")]]);
    call.allows(&request("container", "GET /v1/projects/ours/locations/-/clusters", ""));
    call.allows(&request("container", "DELETE /v1/projects/ours/locations/us-east1-b/clusters/dev", ""));
    call.refuses(&request("container", "DELETE /v1/projects/ours/locations/-/clusters/dev", ""), "not this run's");
}
