//! JSON REST, of a third party or of AWS.

use crate::*;

fn api(line: &str) -> Request {
    request("api", line, "")
}

pub fn deleting(id: &str) -> Call {
    let permit = permit("api", "DELETE /widgets/{id}", &[("id", "id")], &[], &["reason"]);
    Call::new(Rest, &[("api", "GET /widgets"), ("api", "GET /widgets/{id}"), ("api", "GET /shelves/")])
        .deleting(vec![permit], &[&[("id", id)]])
}

#[test]
fn paths_and_queries_leave_in_one_spelling() {
    for (line, sent) in [
        ("GET /widgets?", "/widgets"),
        ("GET /widgets?b=x+y&a=1;c=2&flag", "/widgets?a=1%3Bc%3D2&b=x%20y&flag="),
        ("GET /%77idgets/a%20b*", "/widgets/a%20b%2A"),
        ("GET /widgets/caf%c3%a9", "/widgets/caf%C3%A9"),
        ("GET /shelves/", "/shelves/"),
        ("DELETE /widgets/w%2D1?reason=old", "/widgets/w-1?reason=old"),
    ] {
        assert_eq!(deleting("w-1").allows(&api(line)).request.path, sent);
    }
}

#[test]
fn path_tricks_are_refused() {
    for (path, because) in [
        ("widgets", "must start with `/`"),
        ("http://127.0.0.1/widgets", "must start with `/`"),
        ("@127.0.0.1/widgets", "must start with `/`"),
        ("//127.0.0.1/widgets", "empty or dot"),
        ("/widgets//", "empty or dot"),
        ("/widgets/.", "empty or dot"),
        ("/widgets/..", "empty or dot"),
        ("/widgets/%2e%2E", "empty or dot"),
        ("/widgets/..%20", "empty or dot"),
        ("/widgets/w-1/../../admin", "empty or dot"),
        ("/widgets/..;", "may not hold ';'"),
        ("/widgets/a%2Fb", "may not hold '/'"),
        ("/widgets/a%252Fb", "may not hold '%'"),
        ("/widgets/a\\b", "may not hold"),
        ("/widgets/a%5Cb", "may not hold"),
        ("/widgets/a%3Fb", "may not hold '?'"),
        ("/widgets/a%00", "may not hold"),
        ("/widgets/a%0D%0A", "may not hold"),
        ("/widgets/%c0%af", "not UTF-8"),
        ("/widgets/a#b", "percent-encoded"),
        ("/widgets/.\t.", "percent-encoded"),
        ("/widgets/a HTTP/1.1", "percent-encoded"),
        ("/widgets/", "not among"),
        ("/shelves", "not among"),
        ("/Widgets", "not among"),
        ("/widgets/w-1/owner", "not among"),
        ("/widgets/w-1:reveal", "not among"),
        ("/widgets/w-1%3Areveal", "not among"),
    ] {
        deleting("w-1").refuses(&api(&format!("GET {path}")), because);
    }
}

#[test]
fn the_method_cannot_be_overridden() {
    let call = deleting("w-1");
    for name in ["_method", "%5Fmethod", ".method", "_METHOD", "$httpMethod", "x-http-method-override", "_method[]"] {
        call.refuses(&api(&format!("GET /widgets/w-9?{name}=DELETE")), "override");
    }
    for name in ["X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override", "X-Original-URL"] {
        call.refuses(&with(&[(name, "DELETE")], api("GET /widgets/w-9")), "not allowed");
    }
    call.refuses(&request("api", "DELETE /widgets/w-1", r#"{"_method":"PUT"}"#), "override");
    call.refuses(&request("api", "GET /widgets", "{}"), "takes no body");
    call.refuses(&api("delete /widgets/w-1"), "not allowed");
    call.refuses(&api("CONNECT /widgets"), "not allowed");
    call.refuses(&api("PUT /widgets/w-1"), "not among");
}

#[test]
fn a_plugin_cannot_choose_the_credential_or_the_account() {
    for name in ["access_token", "key", "api_key", "accountId", "ACCOUNTID", "X-Amz-Credential", "x-goog-user-project"]
    {
        deleting("w-1").refuses(&api(&format!("GET /widgets?{name}=x")), "not a plugin's to set");
    }
    deleting("w-1").allows(&api("GET /widgets?pageToken=x&keyword=y"));
    deleting("w-1").refuses(&request("other", "GET /widgets", ""), "not among");
}

#[test]
fn path_query_and_body_are_one_set_of_fields() {
    let call = deleting("w-1");
    assert_eq!(call.allows(&request("api", "DELETE /widgets/w-1", r#"{"reason":["any"]}"#)).items, [0]);
    for (line, body, because) in [
        ("DELETE /widgets/w-9", "", "`w-9` is not the `id`"),
        ("DELETE /widgets/w-9?reason=w-1", "", "`w-9` is not the `id`"),
        ("DELETE /widgets/w-9?id=w-1", "", "twice"),
        ("DELETE /widgets/w-1?ID=w-9", "", "twice"),
        ("DELETE /widgets/w-1", r#"{"id":"w-9"}"#, "twice"),
        ("DELETE /widgets/w-1?reason=a", r#"{"reason":"b"}"#, "twice"),
        ("GET /widgets?page=1&page=2", "", "twice"),
        ("DELETE /widgets/w-1?id[]=w-9", "", "not declared"),
        ("DELETE /widgets/w-1?cascade=true", "", "not declared"),
        ("DELETE /widgets/w-1", r#"{"also":"w-9"}"#, "not declared"),
    ] {
        call.refuses(&request("api", line, body), because);
    }
}

#[test]
fn aws_rest_json_follows_the_same_rules() {
    let permit = permit("eks", "DELETE /clusters/{name}", &[("name", "id")], &[], &[]);
    let call = Call::new(Aws, &[("eks", "GET /clusters/{name}")]).deleting(vec![permit], &[&[("id", "a")]]);
    assert_eq!(call.allows(&request("eks", "GET /clusters/a:b@c", "")).request.path, "/clusters/a%3Ab%40c");
    call.allows(&request("eks", "DELETE /clusters/a", ""));
    call.refuses(&request("eks", "DELETE /clusters/b", ""), "is not the `id`");
    call.refuses(&request("eks", "GET /clusters/a?X-Amz-Signature=x", ""), "not a plugin's to set");
}

#[test]
fn a_refusal_is_short_and_printable() {
    let id = "\u{1b}[2J\u{202e}".repeat(1000);
    let refusal =
        deleting("w-1").check(&request("api", "DELETE /widgets/w-1", &serde_json::json!({id: 1}).to_string()));
    let reason = refusal.unwrap_err().reason;
    assert!(reason.is_ascii() && !reason.contains('\u{1b}') && reason.len() < 1000, "{reason}");
}
