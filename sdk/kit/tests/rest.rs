//! Pages, refusals and slow deletions, against answers that each test gives.

use khost_kit::Kind;
use khost_kit::prelude::*;
use khost_kit::sdk::cloud::{Response, answered_by};
use khost_kit::sdk::{self, Claim, Field, Progress, Value, Watch, json};

const API: Api = Api {
    service: "x",
    explain: |failure| {
        if failure.body.text("error/code") == "not_found" {
            failure.cause = Cause::Gone;
        }
    },
    ..Api::PLAIN
};
const THINGS: Collection = Collection::new(&API, "thing", "/things", "things");

/// Each request, as `METHOD PATH`, must be the next of these, and all must be made.
fn against<T>(script: &[(&str, u16, Value)], call: impl Future<Output = T>) -> T {
    let mut script = script.iter();
    let server = |request: &sdk::cloud::Request| {
        let (expected, status, body) = script.next().unwrap_or_else(|| panic!("one more request: {}", request.path));
        assert_eq!(&format!("{} {}", request.method, request.path), expected);
        let headers = Vec::from_iter(body["location"].as_str().map(|link| Field::new("location", link)));
        Response { status: *status, headers, body: body.to_string().into() }
    };
    let result = answered_by(server, call);
    assert_eq!(script.next(), None);
    result
}

fn listed(paging: Paging, pages: &[(&str, Value)]) -> Result<String, String> {
    let script: Vec<_> = pages.iter().map(|(request, page)| (*request, 200, page.clone())).collect();
    let api = Api { paging, ..API };
    let list = api.list(api.request("GET", "/t"), "t", |record| record.required("id").map(Some));
    against(&script, list).map(|ids| ids.concat()).map_err(|failure| failure.error.message().into())
}

fn page(ids: &[u8], mut rest: Value) -> Value {
    rest["t"] = ids.iter().map(|id| json!({"id": id})).collect();
    rest
}

#[test]
fn an_empty_page_is_not_the_end_and_a_circle_is_an_error() {
    let paging = Paging::Token { told: "next", asked: "at" };
    let first = ("GET /t", page(&[], json!({"next": "a b"})));
    assert_eq!(listed(paging, &[first.clone(), ("GET /t?at=a%20b", page(&[1], json!({})))]).unwrap(), "1");
    let again = ("GET /t?at=a%20b", first.1.clone());
    assert!(listed(paging, &[first, again]).unwrap_err().contains("circle"));
}

#[test]
fn only_the_token_is_taken_from_a_link() {
    let paging = Paging::TokenInLink { told: "_links", asked: "at" };
    let link = |rel: &str, href: &str| page(&[1], json!({"t_links": [{"rel": rel, "href": href}]}));
    let pages =
        [("GET /t", link("next", "http://inside/t?flat=1&at=a%20b")), ("GET /t?at=a%20b", link("previous", "?at=z"))];
    assert_eq!(listed(paging, &pages).unwrap(), "11");
    assert!(listed(paging, &[("GET /t", link("next", "http://inside/t?flat=1"))]).unwrap_err().contains("no `at`"));
}

#[test]
fn a_list_by_offsets_ends_with_an_empty_page() {
    let (paging, ids) = (Paging::Offset { asked: "skip" }, |ids: &[u8]| page(ids, json!({})));
    let pages = [("GET /t", ids(&[1, 2])), ("GET /t?skip=2", ids(&[3])), ("GET /t?skip=3", ids(&[]))];
    assert_eq!(listed(paging, &pages).unwrap(), "123");
    assert!(listed(paging, &[("GET /t", ids(&[1])), ("GET /t?skip=1", ids(&[1]))]).unwrap_err().contains("circle"));
}

#[test]
fn a_damaged_page_is_no_list() {
    for damaged in [json!({}), json!({"t": null}), json!({"t": [{}]}), json!({"t": [], "next": {}})] {
        let result = listed(Paging::Token { told: "next", asked: "at" }, &[("GET /t", damaged)]);
        assert!(result.unwrap_err().contains("damaged"));
    }
}

#[test]
fn numbered_pages_start_again_if_the_list_shrinks() {
    let paging = Paging::Number { size: "n", most: 2, total: "total", next: None };
    let first = ("GET /t?n=2", page(&[1, 2], json!({"total": 3})));
    let second = |ids: &[u8], total: u8| ("GET /t?n=2&page=2", page(ids, json!({"total": total})));
    assert_eq!(listed(paging, &[first.clone(), second(&[3], 3)]).unwrap(), "123");
    let anew =
        [("GET /t?n=1", page(&[2], json!({"total": 2}))), ("GET /t?n=1&page=2", page(&[3], json!({"total": 2})))];
    assert_eq!(listed(paging, &[[first.clone(), second(&[], 2)], anew].concat()).unwrap(), "23");
    assert!(listed(paging, &[first.clone(), second(&[], 3)]).is_err());
    assert!(listed(paging, &[first, second(&[1, 2], 3)]).is_err());
}

#[test]
fn links_and_markers_are_followed() {
    let links = json!({"links": [{"rel": "previous", "href": "/p"}, {"rel": "next", "href": "https://x/t?b"}]});
    let pages = [
        ("GET /t", page(&[1], json!({"links": "https://x/t?a"}))),
        ("GET https://x/t?a", page(&[2], links)),
        ("GET https://x/t?b", page(&[3], json!({"links": []}))),
    ];
    assert_eq!(listed(Paging::Link { told: "links" }, &pages).unwrap(), "123");
    let pages = [("GET /t", page(&[1, 2], json!({}))), ("GET /t?marker=2", page(&[], json!({})))];
    assert_eq!(listed(Paging::Marker { asked: "marker" }, &pages).unwrap(), "12");
}

fn item() -> Item {
    Item::new("thing", "1", Claim::Owned, sdk::Evidence::Note("given".into()))
}

fn scope() -> Scope {
    Scope { cluster: "c".into(), settings: vec![Field::new("project", "p 1")] }
}

fn deleted(kind: &Collection, script: &[(&str, u16, Value)]) -> Progress {
    against(script, kind.delete(&scope(), &[item()])).unwrap().remove(0)
}

fn polled(kind: &Collection, ticket: Option<&str>, script: &[(&str, u16, Value)]) -> Progress {
    let watches = [Watch { item: item(), ticket: ticket.map(String::from) }];
    against(script, kind.poll(&scope(), &watches)).map(|mut answers| answers.remove(0)).into()
}

fn pending(ticket: &str) -> Progress {
    Progress::Pending(ticket.into())
}

#[test]
fn a_202_is_not_gone() {
    let at_once = Collection { wait: Wait::AtOnce, ..THINGS };
    assert_eq!(deleted(&at_once, &[("DELETE /things/1", 204, json!(null))]), Progress::Gone);
    assert_eq!(deleted(&at_once, &[("DELETE /things/1", 202, json!(null))]), pending(""));
    assert_eq!(deleted(&THINGS, &[("DELETE /things/1", 204, json!(null))]), pending(""));
    let there = [("GET /things/1", 200, json!({"id": 1}))];
    assert_eq!(polled(&THINGS, Some(""), &there), pending(""));
    assert_eq!(polled(&THINGS, None, &there), Progress::Present(Vec::new()));
}

#[test]
fn a_404_is_gone_only_by_the_apis_code_or_by_the_list() {
    let list = |status, things| ("GET /things", status, json!({"things": things}));
    for method in ["DELETE", "GET"] {
        let request = &format!("{method} /things/1");
        let ask = |script: &[_]| if method == "GET" { polled(&THINGS, None, script) } else { deleted(&THINGS, script) };
        assert_eq!(ask(&[(request, 404, json!({"error": {"code": "not_found"}}))]), Progress::Gone);
        let bare = (request.as_str(), 404, json!("no such page"));
        assert_eq!(ask(&[bare.clone(), list(200, json!([{"id": 2}]))]), Progress::Gone);
        assert_ne!(ask(&[bare.clone(), list(200, json!([{"id": 1}]))]), Progress::Gone);
        assert_ne!(ask(&[bare, list(404, json!([]))]), Progress::Gone);
    }
}

#[test]
fn an_operation_is_watched_and_a_forgotten_one_leaves_it_to_a_look() {
    let kind = Collection { wait: Wait::Operation(&Operations::PLAIN), ..THINGS };
    assert_eq!(deleted(&kind, &[("DELETE /things/1", 202, json!({"id": 7}))]), pending("7"));
    let at = |status| polled(&kind, Some("7"), &[("GET /operations/7", 200, json!({"status": status}))]);
    assert_eq!((at("running"), at("done")), (pending("7"), Progress::Gone));
    assert!(matches!(at("failed"), Progress::Failed(sdk::Error::Transient(_))));
    let forgotten = [("GET /operations/7", 404, json!({})), ("GET /things/1", 200, json!({"id": 1}))];
    assert_eq!(polled(&kind, Some("7"), &forgotten), Progress::Present(Vec::new()));
}

#[test]
fn a_link_is_watched_until_it_stops_answering_202() {
    let kind = Collection { wait: Wait::Link { header: "location", read: "GET /o/{id}" }, ..THINGS };
    assert_eq!(deleted(&kind, &[("DELETE /things/1", 202, json!({"location": "/o/7"}))]), pending("/o/7"));
    assert_eq!(polled(&kind, Some("/o/7"), &[("GET /o/7", 202, json!(null))]), pending("/o/7"));
    assert!(matches!(polled(&kind, Some("/o/7"), &[("GET /o/7", 409, json!({}))]), Progress::Blocked(_)));
    let ended = [("GET /o/7", 200, json!(null)), ("GET /things/1", 404, json!({"error": {"code": "not_found"}}))];
    assert_eq!(polled(&kind, Some("/o/7"), &ended), Progress::Gone);
}

#[test]
fn a_later_resource_of_the_same_id_is_left_alone() {
    let kind = Collection { read: |record, thing| thing.unique(record.text("uid")), ..THINGS };
    let items = [Item { incarnation: Some("old".into()), ..item() }];
    let answers = against(&[("GET /things/1", 200, json!({"id": 1, "uid": "new"}))], kind.delete(&scope(), &items));
    assert_eq!(answers.unwrap(), [Progress::Gone]);
}

#[test]
fn a_placeholder_takes_its_setting_and_is_bound_in_the_manifest() {
    let kind = Collection { path: "/{project}/things", ..THINGS };
    assert_eq!(deleted(&kind, &[("DELETE /p%201/things/1", 202, json!(null))]), pending(""));
    let permit = kind.describe(Description::new("x", "1", "x")).kinds.remove(0).permits.remove(0);
    assert_eq!(permit.operation.name, "DELETE /{project}/things/{id}");
    assert_eq!(
        (permit.subjects, permit.parents),
        (vec![Field::new("id", "id")], vec![Field::new("project", "project")])
    );
}

#[test]
fn times_are_read_in_any_zone() {
    let times =
        ["2024-03-01T12:00:00Z", "2024-03-01T12:00:00.5+0000", "2024-03-01T04:00:00-08:00", "2024-03-01T12:00:00"];
    assert_eq!(times.map(khost_kit::seconds), [Some(1_709_294_400); 4]);
    assert_eq!(["", "soon", "1960-01-01T00:00:00Z"].map(khost_kit::seconds), [None; 3]);
}
