use crate::fake::{Fake, document, parse, spec};

#[test]
fn each_mistake_is_named_with_its_line_and_a_way_out() {
    let cases: &[(&[&str], &str)] = &[
        (&["name: a", "name: b, color: red"], "5: box has no field `color`; did you mean `colour`?"),
        (&["nme: a"], "4: box has no field `nme`; did you mean `name`?"),
        (&["size: 1"], "4: box needs the field `name`"),
        (&["name: a, colour: RED"], "4: `colour` cannot be \"RED\"; did you mean `red`?"),
        (&["name: a, colour: xyz"], "4: `colour` cannot be \"xyz\"; choose from red, green"),
        (&["name: a, size: 10"], "4: `size` must be at most 9, but is 10"),
        (&["name: a, size: 1.5"], "4: `size` must be a whole number, but is 1.5"),
        (&["name: a, size: "], "4: `size` must be a whole number, but is empty; give it a value, or remove it"),
        (
            &["name: a, size: 07"],
            "4: `size` must be a whole number, but is the text \"07\"; write it with no quotes or leading zeros",
        ),
        (&["name: a, sealed: no"], "4: `sealed` must be true or false, but is the text \"no\""),
        (&["name: a, tags: {v: 1.10}"], "4: `v` must be text, but is 1.1; put it in quotes"),
        (&["name: a, tags: {$file: x}"], "4: the key `$file` is reserved; choose another"),
        (&["name: a, inside: [x]"], "4: `inside` must be text or {ref: box/NAME}, but is a list"),
        (&["name: a", "name: a"], "5: box/a is already on line 4; rename or remove one"),
        (&["name: 'a '"], "4: the name \"a \" has a space at an end, or an unseen character; remove it"),
        (&["name: outer", "name: b, inside: {ref: box/outr}"], "5: the spec has no `box/outr`; did you mean `outer`?"),
        (&["name: a", "name: b, inside: {ref: a}"], "5: `inside` cannot refer to `a`; write {ref: box/a}"),
        (&["name: a, inside: {ref: box/a}"], "4: the references of box/a form a circle; replace one with an id"),
        (
            &["name: c", "name: a, inside: {ref: box/b}", "name: b, inside: {ref: box/a}"],
            "5: the references of box/a, box/b form a circle; replace one with an id",
        ),
    ];
    for (resources, message) in cases {
        assert_eq!(parse(document(resources)).unwrap_err(), format!("spec.yaml:{message}"));
    }
}

#[test]
fn what_is_not_one_plain_document_is_refused() {
    let good = document(&["name: a"]);
    let cases = [
        (String::new(), "it is empty"),
        (good.replace("version: ", "version:\u{a0}"), ":1: this line has a no-break space"),
        (good.replace("box", "bx"), ":4: unknown kind `bx`; did you mean `box`?"),
        (good.replace("version: 1", "version: 2"), ":1: this khost reads version 1, not 2"),
        (good.replace("demo", "de mo"), ":2: `cluster` cannot hold ' '"),
        (format!("{good}cluster: other\n"), ":5: duplicate"),
        (format!("{good}---\n{good}"), "document"),
        (document(&["name: !Ref a"]), ":4: "),
        (document(&["name: a, tags: {a: x, 'a': y}"]), ":4: duplicate"),
        (format!("{good}#{}", "x".repeat(1 << 20)), "1 MiB at most"),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), "may nest 16 deep"),
        (document(&["name: a"; 501]), ":504: a spec may have 500 resources at most"),
    ];
    for (text, part) in cases {
        let message = parse(text).unwrap_err();
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
    assert!(parse(b"version: 1\ncluster: caf\xe9").unwrap_err().starts_with("spec.yaml:2: this is not UTF-8"));
}

#[test]
fn aliases_cannot_blow_a_small_file_up() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let text = "a0: &a0 x\n".to_owned() + &(1..12).map(level).collect::<String>();
    assert!(parse(text).unwrap_err().contains("100000 values"));
}

#[tokio::test]
async fn encodings_line_ends_and_json_read_alike() {
    let plain = document(&["name: é, tags: {country: no, zip: 01234}"]);
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = r#"{"version": 1, "cluster": "demo",
	"resources": [{"kind": "box", "name": "\u00e9", "tags": {"country": "no", "zip": "01234"}}]}"#;
    for bytes in [format!("\u{feff}{plain}").into_bytes(), plain.replace('\n', "\r\n\r\n").into(), utf16, json.into()] {
        let text = khost_converge::preview(&Fake::default(), &parse(bytes).unwrap()).await.to_string();
        assert!(text.contains("create   box/é\n  + tags.country: \"no\"\n  + tags.zip: \"01234\"\n"), "{text}");
    }
}

#[test]
fn an_accent_may_be_typed_either_way() {
    let either = spec(&["name: cafe\u{301}", "name: q\u{301}, inside: {ref: box/caf\u{e9}}", "name: हिन्दी"]);
    assert_eq!(either.require("box/cafe\u{301}").unwrap(), "box/caf\u{e9}");
    assert!(parse(document(&["name: caf\u{e9}", "name: cafe\u{301}"])).unwrap_err().contains("already on line 4"));
    for unseen in ["\u{301}a", "a\u{200b}", "a\u{fe0f}", "a\u{a0}b"] {
        assert!(parse(document(&[&format!("name: '{unseen}'")])).unwrap_err().contains("unseen"), "{unseen:?}");
    }
}

#[tokio::test]
async fn a_plugins_complaint_gets_its_line() {
    let flaw = khost_converge::Flaw { path: vec!["tags".into(), "bad".into()], message: "no such tag".into() };
    let error =
        spec(&["name: a,\n      tags: {good: x,\n      bad: y}"]).validate(async |_| Ok(vec![flaw.clone()])).await;
    assert_eq!(error.unwrap_err().to_string(), "spec.yaml:6: box/a: no such tag");
}
