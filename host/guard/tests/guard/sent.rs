//! What was parsed is what gets sent. Each property decodes the bytes that leave, as a server would.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::*;

/// Rich in the characters that mean something to some parser.
fn text() -> impl Strategy<Value = String> {
    "[a-c0-1&=+%;/?#.:<>\"'\\\\ \r\n\té😀-]{0,8}"
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(text(), inner, 0..4).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(500) })]

    #[test]
    fn query_parameters_arrive_unchanged(named in btree_map("[X-Z][a-c]{0,2}", text(), 0..5), listed in vec(text(), 0..12)) {
        let mut wanted = named;
        wanted.extend(listed.into_iter().zip(1..).map(|(value, index)| (format!("Filter.{index}.Name"), value)));
        wanted.extend([("Action", "DescribeVpcs"), ("Version", "2016-11-15")].map(|(name, value)| (name.into(), value.into())));
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(wanted.iter().rev()).finish();
        let sent = Call::new(Aws, &[("ec2", "DescribeVpcs")]).allows(&request("ec2", "POST /", &body)).request.body;
        let arrived: Vec<_> = form_urlencoded::parse(&sent).into_owned().collect();
        prop_assert_eq!(arrived.len(), wanted.len());
        prop_assert_eq!(BTreeMap::from_iter(arrived), wanted);
    }

    #[test]
    fn json_arrives_unchanged(value in json()) {
        let wanted = serde_json::json!({"a": value});
        let request = with(&[("x-amz-target", "AWSEvents.ListRules")], request("events", "POST /", &format!("{wanted:#}")));
        let sent = Call::new(Aws, &[("events", "ListRules")]).allows(&request).request.body;
        prop_assert_eq!(serde_json::from_slice::<Value>(&sent).unwrap(), wanted);
    }

    #[test]
    fn xml_text_arrives_unchanged(name in text()) {
        let escaped: String = name.chars().map(|letter| format!("&#{};", u32::from(letter))).collect();
        let approved = route53::deleting(&name).allows(&route53::send(&route53::change("DELETE", &escaped, "A")));
        let document = roxmltree::Document::parse(body(&approved)).unwrap();
        let names = document.descendants().filter(|node| node.has_tag_name("Name"));
        prop_assert_eq!(names.map(|node| node.text().unwrap_or_default()).collect::<Vec<_>>(), [name]);
    }

    #[test]
    fn an_id_stays_one_path_segment(id in text()) {
        let verdict = rest::deleting(&id).check(&request("api", &format!("DELETE /widgets/{}", encode(&id)), ""));
        let plain = id.contains(char::is_alphanumeric) && !id.contains(|letter| "/\\%;?#:\r\n\t".contains(letter));
        prop_assert!(verdict.is_ok() || !plain);
        if let Ok(approved) = verdict {
            let segment = approved.request.path.strip_prefix("/widgets/").unwrap();
            prop_assert!(segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"%-.".contains(&byte)));
            prop_assert!(!["", ".", ".."].contains(&segment));
            prop_assert_eq!(percent_decode_str(segment).decode_utf8().unwrap(), id);
        }
    }

    #[test]
    fn no_mix_of_parameters_gets_a_stranger_through(pairs in vec((
        select(&["InstanceId.1", "InstanceId.1", "InstanceId.2", "InstanceId.01", "instanceId.2", "InstanceId", "Instance%49d.2"][..]),
        select(&["i-1", "i-1", "i-2", "i-9", "i-1%26InstanceId.2%3Di-9"][..]),
    ), 0..3)) {
        let permit = permit("ec2", "TerminateInstances", &[("InstanceId.*", "id")], &[], &[]);
        let call = Call::new(Aws, &[]).deleting(vec![permit], &[&[("id", "i-1")], &[("id", "i-2")]]);
        let rest: String = pairs.iter().map(|(name, value)| format!("&{name}={value}")).collect();
        if let Ok(approved) = call.check(&request("ec2", "POST /", &format!("Action=TerminateInstances{rest}"))) {
            prop_assert!(!body(&approved).contains("i-9"));
            let named: Vec<_> = (0..2).filter(|item| body(&approved).contains(&format!("i-{}", item + 1))).collect();
            prop_assert!(!named.is_empty());
            prop_assert_eq!(approved.items, named);
        }
    }
}
