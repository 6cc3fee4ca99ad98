//! AWS's JSON protocol, and JSON bodies in general.

use crate::*;

fn events(action: &str, body: &str) -> Request {
    with(&[("X-Amz-Target", &format!("AWSEvents.{action}"))], request("events", "POST /", body))
}

fn removing() -> Call {
    let permit = permit("events", "RemoveTargets", &[("Rule", "id"), ("Ids.*", "target")], &[("Force", "true")], &[]);
    Call::new(Aws, &[("events", "ListRules"), ("sqs", "ListQueues")])
        .deleting(vec![permit], &[&[("id", "r"), ("target", "a"), ("target", "7")]])
}

#[test]
fn the_guard_writes_the_content_type_and_target() {
    let approved = removing().allows(&events("ListRules", r#" {"b": "\u0041", "a": [1, null]} "#));
    let headers = [("content-type", "application/x-amz-json-1.1"), ("x-amz-target", "AWSEvents.ListRules")];
    assert_eq!(approved.request, with(&headers, request("events", "POST /", r#"{"a":[1,null],"b":"A"}"#)));

    let headers = [("x-amz-target", "AmazonSQS.ListQueues"), ("x-amzn-query-mode", "true")];
    let approved = removing().allows(&with(&headers, request("sqs", "POST /", "")));
    assert_eq!((body(&approved), &approved.request.headers[1..]), ("{}", &fields(&headers)[..]));
}

#[test]
fn the_target_alone_names_the_action() {
    let target = |target, line| with(&[("x-amz-target", target)], request("events", line, "{}"));
    removing().refuses(&request("events", "POST /", "{}"), "x-amz-target");
    removing().refuses(&target("AmazonSQS.ListRules", "POST /"), "x-amz-target");
    removing().refuses(&target("AWSEvents.DeleteRule.ListRules", "POST /"), "x-amz-target");
    removing().refuses(&target("AWSEvents.ListRules", "POST /?Action=DeleteRule"), "no query");
    removing().refuses(&target("AWSEvents.ListRules", "GET /"), "only a POST");
    let both = [("x-amz-target", "AWSEvents.ListRules"), ("X-Amz-Target", "AWSEvents.DeleteRule")];
    removing().refuses(&with(&both, request("events", "POST /", "{}")), "twice");
}

#[test]
fn unclear_json_is_refused() {
    let nested = |depth| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    removing().allows(&events("ListRules", &nested(31)));
    for (body, because) in [
        (r#"{"a":1,"a":2}"#, "twice"),
        (r#"{"a":1,"\u0061":2}"#, "twice"),
        (r#"{"x":[{"Ids":1,"ids":2}]}"#, "twice"),
        (r#"{"Ids":1,"Id\u017f":2}"#, "twice"),
        (r#"{} {}"#, "not acceptable JSON"),
        (r#"{"a":"\ud800"}"#, "not acceptable JSON"),
        ("\u{feff}{}", "not acceptable JSON"),
        ("Action=DeleteRule", "not acceptable JSON"),
        ("[]", "must be a JSON object"),
        (&nested(32), "deeper"),
        (&nested(100_000), "not acceptable JSON"),
    ] {
        removing().refuses(&events("ListRules", body), because);
    }
}

#[test]
fn every_field_of_a_write_is_matched() {
    let remove = |rest: &str| events("RemoveTargets", &format!(r#"{{"Rule":"r","Force":true,{rest}}}"#));
    for rest in [r#""Ids":["a"]"#, r#""Ids":["a","7"]"#, r#""Ids":[7]"#] {
        assert_eq!(removing().allows(&remove(rest)).items, [0]);
    }
    for (rest, because) in [
        (r#""Ids":["a","z"]"#, "`z` is not the `target`"),
        (r#""Ids":[]"#, "is empty"),
        (r#""Ids":null"#, "declared shape"),
        (r#""Ids":"a""#, "declared shape"),
        (r#""Ids":[null]"#, "one plain value"),
        (r#""Ids":[7.0]"#, "one plain value"),
        (r#""Ids":[["a"]]"#, "one plain value"),
        (r#""Ids":{"0":"a"}"#, "declared shape"),
        (r#""Ids":{"*":"a"}"#, "declared shape"),
        (r#""Ids.*":"a""#, "not declared"),
        (r#""Ids":["a"],"Ids.1":"z""#, "not declared"),
        (r#""Ids":["a"],"EventBusName":"other""#, "not declared"),
        (r#""Ids":["a"],"Other":{}"#, "not declared"),
    ] {
        removing().refuses(&remove(rest), because);
    }
}

#[test]
fn a_free_subtree_does_not_free_the_bound_fields_in_it() {
    let permit = permit("events", "DeleteArchive", &[("wrap.ruleName", "id")], &[], &["wrap"]);
    let call = Call::new(Aws, &[]).deleting(vec![permit], &[&[("id", "r")]]);
    let delete = |rule: &str| events("DeleteArchive", &format!(r#"{{"wrap":{rule}}}"#));
    call.allows(&delete(r#"{"ruleName":"r","note":{"any":["thing"]},"quick":true}"#));
    for (rule, because) in [
        (r#"{"ruleName":"z"}"#, "is not the `id`"),
        (r#"{"note":"r"}"#, "is missing"),
        (r#"{"ruleName":"r","also":["z"]}"#, "could choose"),
        (r#"{"ruleName":"r","rule_name":"z"}"#, "not declared"),
        (r#"{"ruleName":"r","ruleName.0":"z"}"#, "not declared"),
        (r#"{"ruleName":"r","ruleName[]":"z"}"#, "not declared"),
        (r#""""#, "declared shape"),
    ] {
        call.refuses(&delete(rule), because);
    }
}
