//! REST with XML bodies.

use crate::*;

const CHANGE: &str = "POST /2013-04-01/hostedzone/{Id}/rrset";
const LINE: &str = "POST /2013-04-01/hostedzone/Z1/rrset";

pub fn deleting(name: &str) -> Call {
    let set = "ChangeBatch.Changes.*.ResourceRecordSet";
    let bound = [("Id", "zone"), (&*format!("{set}.Name"), "name"), (&*format!("{set}.Type"), "type")];
    // Even a permit that frees `Action` cannot create.
    let permit = permit("route53", CHANGE, &bound, &[], &["ChangeBatch"]);
    Call::new(Aws, &[("route53", "GET /2013-04-01/hostedzone/{Id}/rrset"), ("route53", "POST /2013-04-01/tags/{Type}")])
        .deleting(
            vec![permit],
            &[&[("zone", "Z1"), ("name", name), ("type", "A")], &[("zone", "Z1"), ("name", "b."), ("type", "TXT")]],
        )
}

pub fn change(action: &str, name: &str, kind: &str) -> String {
    let records = "<ResourceRecords><ResourceRecord><Value>\"x\"</Value></ResourceRecord></ResourceRecords>";
    let set = format!("<ResourceRecordSet><Name>{name}</Name><Type>{kind}</Type>{records}</ResourceRecordSet>");
    format!("<Change><Action>{action}</Action>{set}</Change>")
}

fn document(changes: &str) -> String {
    let (root, namespace) = ("ChangeResourceRecordSetsRequest", "https://route53.amazonaws.com/doc/2013-04-01/");
    format!("<{root} xmlns=\"{namespace}\"><ChangeBatch><Changes>{changes}</Changes></ChangeBatch></{root}>")
}

pub fn send(changes: &str) -> Request {
    request("route53", LINE, &document(changes))
}

#[test]
fn deletions_of_the_batch_pass_with_or_without_the_last_slash() {
    let changes = change("DELETE", "a.", "A") + &change("DELETE", "b.", "TXT");
    let spaced = format!("<?xml version=\"1.0\"?>\r\n{}\r\n", document(&changes).replace("><", ">\r\n <"));
    for (line, text) in [(LINE, document(&changes)), (&format!("{LINE}/"), spaced)] {
        let approved = deleting("a.").allows(&request("route53", line, &text));
        assert_eq!((body(&approved), &approved.items[..]), (document(&changes).as_str(), &[0, 1][..]));
    }
}

#[test]
fn a_change_holds_only_deletions_of_the_batch() {
    let good = change("DELETE", "a.", "A");
    for (changes, because) in [
        (change("CREATE", "a.", "A"), "only deletions"),
        (change("delete", "a.", "A"), "only deletions"),
        (good.clone() + &change("UPSERT", "b.", "TXT"), "only deletions"),
        (good.replace("<Action>DELETE</Action>", ""), "only deletions"),
        (good.replace("</Action>", "</Action><Action>CREATE</Action>"), "twice"),
        (good.replace("</Action>", "</Action><action>CREATE</action>"), "twice"),
        (good.clone() + "<Other/>", "only deletions"),
        (String::new(), "only deletions"),
        (good.clone() + &change("DELETE", "z.", "A"), "`z.` is not the `name`"),
        (change("DELETE", "a.", "TXT"), "mixes"),
        (good.replace("<Type>A</Type>", ""), "is missing"),
    ] {
        deleting("a.").refuses(&send(&changes), because);
    }
    deleting("a.").refuses(&request("route53", &LINE.replace("Z1", "Z2"), &document(&good)), "is not the `zone`");
    let decoy = document(&good).replace("<ChangeBatch>", "<Id>Z2</Id><ChangeBatch>");
    deleting("a.").refuses(&request("route53", LINE, &decoy), "twice");
}

#[test]
fn xml_is_only_elements_and_text() {
    let good = document(&change("DELETE", "a.", "A"));
    for (text, because) in [
        (format!("<!DOCTYPE a [<!ENTITY e \"a.\">]>{good}"), "no DTD"),
        (good.replace("a.<", "a.<!-- -->z.<"), "no DTD"),
        (good.replace("a.<", "<![CDATA[a.]]><"), "no DTD"),
        (good.replace("a.<", "a.<?x y?><"), "no DTD"),
        (good.replace("a.<", "&e;<"), "not XML"),
        (good.replace("a.<", "a.<B/><"), "mixes text"),
        (good.replace("<Name>", "<Name id=\"z\">"), "no attribute"),
        (good.replace("<Name>", "<Name xmlns=\"urn:z\">"), "no attribute"),
        (good.replace("https://route53", "urn:other"), "foreign namespace"),
        (good.clone() + &good, "not XML"),
        ("<a>".repeat(100_000), "deeper"),
        ("<a b=\"/>\">".repeat(100_000), "no attribute"),
        ("{}".into(), "not XML"),
    ] {
        deleting("a.").refuses(&request("route53", LINE, &text), because);
    }
}

#[test]
fn listing_tags_is_a_read_but_changing_them_is_not() {
    let ids = "<R><ResourceIds><ResourceId>Z1</ResourceId><ResourceId>Z2</ResourceId></ResourceIds></R>";
    assert!(!deleting("a.").allows(&request("route53", "POST /2013-04-01/tags/hostedzone", ids)).write);
    deleting("a.").refuses(&request("route53", "POST /2013-04-01/tags/hostedzone/Z1", ids), "not among");
}

#[test]
fn a_thousand_records_of_one_zone_pass() {
    let mut call = deleting("a.");
    let names: Vec<_> = (0..1000).map(|number| format!("r{number}.")).collect();
    call.selectors = names.iter().map(|name| fields(&[("zone", "Z1"), ("name", name), ("type", "A")])).collect();
    let changes: String = names.iter().map(|name| change("DELETE", name, "A")).collect();
    assert_eq!(call.allows(&send(&changes)).items.len(), 1000);
}
