//! Telling a whole answer from a damaged one. To many parsers, an empty or cut body is an empty list.

use serde::de::IgnoredAny;

use crate::provider::{Response, Syntax};

/// What is wrong with a successful answer, if anything. Only a read must have a body.
pub fn damage(response: &Response, syntax: Syntax, needs_body: bool) -> Option<&'static str> {
    let body = response.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&response.body).trim_ascii();
    if body.is_empty() {
        return (needs_body && response.status == 200 && syntax != Syntax::JsonOrEmpty).then_some("is empty");
    }
    let is_json = || serde_json::from_slice::<IgnoredAny>(body).is_ok();
    let whole = match syntax {
        Syntax::Xml => closes_its_root(body),
        Syntax::Json | Syntax::JsonOrEmpty => is_json(),
        Syntax::Declared => {
            let claims_json =
                response.header("content-type").map_or(matches!(body[0], b'{' | b'['), |it| it.contains("json"));
            !claims_json || is_json()
        }
    };
    (!whole).then_some("is cut short or garbled")
}

/// Not a full parse, which would refuse the control characters that AWS lets into tags and keys.
fn closes_its_root(body: &[u8]) -> bool {
    let mut tags = body.split(|&byte| byte == b'<').skip(1).filter(|tag| !matches!(tag, [b'?' | b'!', ..]));
    let Some(root) = tags.next().filter(|_| body.starts_with(b"<")) else { return false };
    let name = root.split(|byte| byte.is_ascii_whitespace() || matches!(byte, b'>' | b'/')).next().unwrap_or(root);
    let is_bare = tags.next().is_none() && root.ends_with(b"/>");
    // A proxy's own page.
    !name.eq_ignore_ascii_case(b"html") && (is_bare || body.ends_with(&[b"</", name, b">"].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_whole(body: &str, syntax: Syntax, needs_body: bool) -> bool {
        damage(&Response { status: 200, headers: vec![], body: body.to_owned().into() }, syntax, needs_body).is_none()
    }

    #[test]
    fn no_start_of_an_answer_passes_for_the_answer() {
        for (syntax, body) in [
            (Syntax::Xml, "<?xml version=\"1.0\"?>\n<ListResponse xmlns=\"x\"><set/><item>a</item></ListResponse>"),
            (Syntax::Xml, "<VersioningConfiguration xmlns=\"http://x/\"/>"),
            (Syntax::Json, r#"{"QueueUrls":["a",{}]}"#),
            (Syntax::Declared, r#"[{"id":1}]"#),
        ] {
            assert!(is_whole(&format!("{body}\r\n"), syntax, true), "{body}");
            assert_eq!((0..body.len()).find(|&end| is_whole(&body[..end], syntax, true)), None, "{body}");
        }
    }

    #[test]
    fn a_write_needs_no_body_and_a_proxys_page_is_no_answer() {
        assert!(is_whole("", Syntax::Json, false));
        assert!(is_whole("", Syntax::JsonOrEmpty, true) && !is_whole("{", Syntax::JsonOrEmpty, true));
        assert!(is_whole("deleted", Syntax::Declared, false));
        assert!(!is_whole("<!DOCTYPE html><html>Sign in</html>", Syntax::Xml, true));
        assert!(!is_whole("<html>Sign in</html>", Syntax::Json, true));
    }
}
