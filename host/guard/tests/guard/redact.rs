//! Tokens that a server echoes.

use khost_guard::redact;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const TOKEN: &str = "fake/to+ken&%41=";

fn blanked(text: &str) -> Option<String> {
    redact(text.as_bytes(), TOKEN).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn a_token_is_blanked_in_each_spelling_and_the_rest_is_kept() {
    for echo in [
        TOKEN,
        r"fake\/to+ken&%41=",
        r"fake\u002Fto\u002bken\u0026%41\u003d",
        r"fake\\\/to+ken&%41=",
        "fake%2Fto%2bken%26%2541%3D",
        "fake%252Fto%252Bken%2526%252541%253D",
        "fake%5C%2Fto%2Bken%26%2541%3D",
        "fake&#x2F;to&#43;ken&amp;%41&equals;",
        "fake/to ken&%41=",
    ] {
        let text = format!(r#"{{"a%20b":"\"{echo}\"","c":"{echo}&amp;"}}"#);
        assert_eq!(blanked(&text).as_deref(), Some(r#"{"a%20b":"\"[redacted]\"","c":"[redacted]&amp;"}"#), "{echo}");
    }
}

#[test]
fn other_text_and_placeholders_are_left_alone() {
    assert_eq!(blanked(r"fake%2Fto%2Bke \u00 & % \"), None);
    assert_eq!(redact(b"testing", "testing"), None);
}

/// Writes each character in the way that its choice says.
fn escape(text: &str, choices: &[u8]) -> String {
    let spell = |(byte, choice): (u8, &u8)| match choice {
        0 if !b"%\\&".contains(&byte) => char::from(byte).to_string(),
        1 => format!("\\u{byte:04x}"),
        2 => format!("&#{byte};"),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().zip(choices.iter().cycle()).map(spell).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(200) })]

    #[test]
    fn no_mix_of_escapes_hides_a_token(layers in prop::collection::vec(prop::collection::vec(0..4_u8, 1..9), 0..4)) {
        let echo = layers.iter().fold(TOKEN.to_owned(), |text, choices| escape(&text, choices));
        prop_assert_eq!(blanked(&format!("<{echo}>")), Some("<[redacted]>".into()));
    }
}
