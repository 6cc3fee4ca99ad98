//! The errors of AWS that are the host's to act on, in every protocol.

use std::time::Duration;

use aws_runtime::retries::classifiers::THROTTLING_ERRORS;

use crate::provider::{Received, Response};
use crate::text::clean;

const UNKNOWN_KEY: [&str; 3] = ["InvalidAccessKeyId", "InvalidClientTokenId", "UnrecognizedClientException"];
const EXPIRED: [&str; 4] = ["ExpiredToken", "ExpiredTokenException", "RequestExpired", "TokenRefreshRequired"];
/// What a signature with the wrong time gets. Each has other causes too.
const BAD_SIGNATURES: [&str; 4] =
    ["AuthFailure", "InvalidSignatureException", "RequestExpired", "SignatureDoesNotMatch"];
/// AWS allows five minutes.
const MOST_SKEW: Duration = Duration::from_secs(240);

pub fn element(response: &Response, name: &str) -> Option<String> {
    let document = roxmltree::Document::parse(str::from_utf8(&response.body).ok()?).ok()?;
    document.descendants().find(|node| node.tag_name().name() == name)?.text().map(clean)
}

pub fn code(response: &Response) -> Option<String> {
    let from_json = || Some(response.json()["__type"].as_str()?.rsplit('#').next()?.to_owned());
    let from_header = || Some(response.header("x-amzn-errortype")?.split(':').next()?.to_owned());
    element(response, "Code").or_else(from_json).or_else(from_header)
}

pub fn is_throttle(response: &Response) -> bool {
    code(response).is_some_and(|code| THROTTLING_ERRORS.contains(&&*code))
}

/// The cause and the cure, if this machine's clock spoiled the signature.
pub fn wrong_clock(received: &Received) -> Option<String> {
    let code = code(&received.response)?;
    let body = String::from_utf8_lossy(&received.response.body);
    let skew = received.skew.filter(|skew| *skew > MOST_SKEW);
    let says_so = matches!(&*code, "RequestTimeTooSkewed" | "RequestInTheFuture")
        || body.contains("Signature expired")
        || body.contains("Signature not yet current");
    if !(says_so || skew.is_some() && BAD_SIGNATURES.contains(&&*code)) {
        return None;
    }
    let by = skew.map(|skew| format!(" by about {} minutes", (skew.as_secs() + 30) / 60)).unwrap_or_default();
    Some(format!(
        "this machine's clock is wrong{by}, so AWS refuses its requests ({code}). Set the clock, and run again"
    ))
}

/// The same, if the credentials have run out.
pub fn expired(received: &Received) -> Option<String> {
    let code = code(&received.response).filter(|code| EXPIRED.contains(&code.as_str()))?;
    // EC2 has one code for both causes, and only the server's time tells them apart.
    let also = if code == "RequestExpired" && received.skew.is_none() { ", check this machine's clock" } else { "" };
    Some(format!("the AWS credentials have expired ({code}). Renew them{also}, and run again"))
}

/// The same, if AWS no longer knows the key.
pub fn revoked(response: &Response) -> Option<String> {
    // With a 400, EC2's code is about an address or an interface that another service holds.
    let is_about_key =
        |code: &String| UNKNOWN_KEY.contains(&&**code) || code == "AuthFailure" && response.status != 400;
    let code = code(response).filter(is_about_key)?;
    Some(format!(
        "AWS no longer accepts the credentials ({code}): they were revoked or deleted. Sign in, and run again"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throttle_is_told_by_its_code_in_every_protocol() {
        for (body, throttle) in [
            ("<Response><Errors><Error><Code>RequestLimitExceeded</Code></Error></Errors></Response>", true),
            ("<ErrorResponse xmlns='x'><Error><Code>Throttling</Code></Error></ErrorResponse>", true),
            (r#"{"__type":"com.amazonaws.sqs#RequestThrottled"}"#, true),
            ("<Error><Code>LimitExceeded</Code><Message>Throttling</Message></Error>", false),
            ("<Error><Code>SlowDown</Code></Error>", true),
            ("Throttling", false),
        ] {
            assert_eq!(is_throttle(&Response { status: 400, headers: vec![], body: body.into() }), throttle, "{body}");
        }
    }

    #[test]
    fn a_wrong_clock_is_told_from_expired_credentials() {
        for (code, message, skew, cause) in [
            ("SignatureDoesNotMatch", "Signature expired: 1 is now earlier than 2", None, "clock is wrong,"),
            ("SignatureDoesNotMatch", "Check your secret key", Some(1), ""),
            ("RequestTimeTooSkewed", "", Some(3600), "wrong by about 60 minutes"),
            ("AuthFailure", "", Some(900), "wrong by about 15 minutes"),
            ("AuthFailure", "", Some(0), ""),
            ("RequestExpired", "", Some(900), "clock is wrong"),
            ("RequestExpired", "", Some(0), "Renew them, and"),
            ("RequestExpired", "", None, "Renew them, check this machine's clock"),
            ("ExpiredToken", "", Some(900), "have expired"),
            ("AccessDenied", "", Some(900), ""),
        ] {
            let body = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
            let response = Response { status: 403, headers: vec![], body: body.into() };
            let received = Received { response, skew: skew.map(Duration::from_secs), wait: None };
            let said = wrong_clock(&received).or_else(|| expired(&received)).unwrap_or_default();
            assert!(said.contains(cause) && said.is_empty() == cause.is_empty(), "{code}: {said}");
        }
    }
}
