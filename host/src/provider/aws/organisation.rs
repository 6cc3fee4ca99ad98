//! AWS Organizations' list of accounts, and STS's AssumeRole.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use khost_guard::{Field, Protocol, Request, Service};
use serde::Deserialize;
use serde_json::json;

use super::credentials;
use super::errors::{self, element};
use crate::exit::bad_input;
use crate::provider::organisation::{Entry, Member, Organisation};
use crate::provider::{self, Account, Call, Issued, Response};
use crate::text::clean;

const TARGET: &str = "AWSOrganizationsV20161128";

/// The host's own. No plugin can call it.
pub static SERVICE: LazyLock<Service> = LazyLock::new(|| {
    let protocol = Protocol::Json { target: TARGET.into(), version: "1.1".into() };
    let mut service = Service::new("organizations", "organizations", protocol);
    service.global = true;
    service
});

pub struct Organizations;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    accounts: Vec<Listed>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    id: String,
    state: Option<String>,
    /// What `state` replaces.
    status: Option<String>,
}

impl Organisation for Organizations {
    fn is_account(&self, id: &str) -> bool {
        id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit())
    }

    fn check_role(&self, role: &str) -> Result<()> {
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "_+=,.@-".contains(letter))
        };
        if role.split('/').all(is_name) {
            return Ok(());
        }
        Err(bad_input!("--role {}: give the role's name, or PATH/NAME, and not its ARN", clean(role)))
    }

    fn list(&self, page: Option<&str>) -> Call {
        let body = page.map_or(json!({}), |token| json!({"NextToken": token})).to_string();
        let mut request = post(&SERVICE.name, "application/x-amz-json-1.1", body);
        request.headers.push(Field { name: "x-amz-target".into(), value: format!("{TARGET}.ListAccounts") });
        Call::read("ListAccounts", request)
    }

    fn members(&self, answer: &Response) -> Result<(Vec<Member>, Option<String>)> {
        if answer.status != 200 {
            return Err(bad_input!(
                "cannot list the organisation's accounts ({}). That takes organizations:ListAccounts, in the management \
                 account or a delegated administrator's. Or leave --org out, and name the accounts with --account",
                refusal(answer)
            ));
        }
        let page: Page = serde_json::from_slice(&answer.body).context("cannot read the organisation's accounts")?;
        let member = |Listed { id, state, status }: Listed| {
            anyhow::ensure!(self.is_account(&id), "the organisation lists `{}`, which is no account's id", clean(&id));
            let state = state.or(status).with_context(|| format!("the organisation gives {id} no state"))?;
            Ok(Member { id, inactive: (state != "ACTIVE").then(|| clean(&state)) })
        };
        let members = page.accounts.into_iter().map(member).collect::<Result<_>>()?;
        Ok((members, page.next_token.filter(|token| !token.is_empty())))
    }

    fn enter(&self, caller: &Account, account: &str, role: &str) -> Call {
        let partition = caller.settings.get("partition").map_or("aws", String::as_str);
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", "AssumeRole"), ("Version", "2011-06-15"), ("RoleSessionName", "khost")])
            .append_pair("RoleArn", &format!("arn:{partition}:iam::{account}:role/{role}"))
            .finish();
        Call::read("AssumeRole", post("sts", "application/x-www-form-urlencoded", form))
    }

    fn entry(&self, answer: &Response) -> Result<Entry> {
        match errors::code(answer).as_deref() {
            _ if answer.status == 200 => {}
            Some("AccessDenied") => return Ok(Entry::Denied(refusal(answer))),
            _ => bail!("{}", refusal(answer)),
        }
        // Not by `element`, which would cut a long token short.
        let document = str::from_utf8(&answer.body).ok().and_then(|text| roxmltree::Document::parse(text).ok());
        let field = |name: &str| {
            let node = document.iter().flat_map(|it| it.descendants()).find(|node| node.tag_name().name() == name);
            node.and_then(|node| node.text()).map(str::trim).with_context(|| format!("STS's answer has no {name}"))
        };
        let expiry: Timestamp = field("Expiration")?.parse().context("STS's answer has no date of expiry")?;
        let (id, secret, token) = (field("AccessKeyId")?, field("SecretAccessKey")?, field("SessionToken")?);
        let keys =
            aws_credential_types::Credentials::new(id, secret, Some(token.into()), expiry.try_into().ok(), "khost");
        let Issued { value, lasts } = credentials::issued(&keys)?;
        Ok(Entry::Granted(Issued { value: value.into(), lasts }))
    }
}

pub fn post(service: &str, content_type: &str, body: String) -> Request {
    let headers = vec![Field { name: "content-type".into(), value: content_type.into() }];
    Request { method: "POST".into(), headers, body: body.into(), ..provider::get(service, "/") }
}

fn refusal(answer: &Response) -> String {
    let body = answer.json();
    let in_json = ["Message", "message"].into_iter().find_map(|name| body[name].as_str().map(String::from));
    let code = errors::code(answer).unwrap_or_else(|| answer.status.to_string());
    let message = element(answer, "Message").or(in_json).unwrap_or("no message".into());
    clean(&format!("{code}: {}", message.trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_said_to_be_active_is() {
        let read = |fields: &str| {
            let body = format!(r#"{{"Accounts": [{{"Id": "111111111111"{fields}}}]}}"#);
            let page = Organizations.members(&Response { status: 200, headers: Vec::new(), body: body.into() });
            page.map(|(members, _)| members[0].inactive.is_none()).ok()
        };
        assert_eq!(read(r#", "State": "ACTIVE""#), Some(true));
        assert_eq!(read(r#", "Status": "ACTIVE""#), Some(true));
        assert_eq!(read(r#", "Status": "SUSPENDED""#), Some(false));
        assert_eq!(read(r#", "State": "PENDING_ACTIVATION", "Status": "ACTIVE""#), Some(false));
        assert_eq!(read(""), None);
    }
}
