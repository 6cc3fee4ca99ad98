//! Azure's Resource Manager, and the four ways to sign in to it.
//!
//! Microsoft's `azure_identity` has the managed identity's address built in and refuses plain HTTP even on loopback,
//! so no test could keep it on its own machine. Each way is one request or one command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use http::{HeaderMap, HeaderValue, header};
use khost_guard::Request;
use serde_json::{Value, json};
use url::Url;

use super::{
    Account, Call, Credential, Issued, Provider, Received, Refill, Route, Setup, Syntax, Vendor, Verdict, https, rest,
    token, urls,
};
use crate::exit::bad_input;
use crate::teardown::Cadence;
use crate::text::{self, clean, variable};

pub const VENDOR: Vendor = Vendor {
    name: "azure",
    open: |setup| Box::pin(open(setup)),
    any_region: Some("eastus"),
    // Nearly every deletion is an operation, so delays add up along a chain.
    cadence: Cadence { share: 0.1, longest: Duration::from_secs(1), ..rest::VENDOR.cadence },
    policy: Some(role),
    not_found: Some(r#"{"error": {"code": "ResourceNotFound", "message": "The resource was not found."}}"#),
    ..rest::VENDOR
};

const AUTHORITY: &str = "AZURE_AUTHORITY_HOST";
const ENDPOINT: &str = "AZURE_RESOURCE_MANAGER_ENDPOINT";
const METADATA: &str = "AZURE_POD_IDENTITY_AUTHORITY_HOST";
/// Each cloud's hosts for signing in and for Resource Manager.
const CLOUDS: [[&str; 2]; 3] = [
    ["login.microsoftonline.com", "management.azure.com"],
    ["login.chinacloudapi.cn", "management.chinacloudapi.cn"],
    ["login.microsoftonline.us", "management.usgovcloudapi.net"],
];
const SIGN_IN: &str = "Run `az login`, or set AZURE_TENANT_ID and AZURE_CLIENT_ID with AZURE_CLIENT_SECRET or \
                       AZURE_FEDERATED_TOKEN_FILE";
const TOKEN_TIME: Duration = Duration::from_secs(20);
/// Away from Azure, nothing answers at the metadata address.
const METADATA_CONNECT_TIME: Duration = Duration::from_secs(2);
/// For a token that does not say. The Azure CLI promises at least this.
const USUAL_LIFE: Duration = Duration::from_secs(300);

enum Source {
    Application {
        url: Url,
        client: String,
        proof: Proof,
    },
    /// With the header that its server demands.
    Managed {
        url: Url,
        header: (&'static str, String),
    },
    Cli,
}

enum Proof {
    Secret(String),
    /// Kubernetes rotates it, so it is read for each token.
    FederatedFile(PathBuf),
}

struct Azure {
    endpoint: Url,
    subscription: String,
    region: Option<String>,
    sources: Vec<Source>,
    /// The one that gave the first token. A later one could be another caller's.
    chosen: OnceLock<usize>,
}

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let Setup { name, choice, config, .. } = *setup;
    config.refuse_sign_in(name, ENDPOINT)?;
    if !config.services.is_empty() {
        return Err(bad_input!("providers.azure takes no services. Set {ENDPOINT} for another endpoint"));
    }
    let subscription = choice.project.clone().or_else(|| variable("AZURE_SUBSCRIPTION_ID")).unwrap_or_default();
    let subscription = subscription.trim().to_lowercase();
    let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !subscription.split('-').map(str::len).eq([8, 4, 4, 4, 12]) || !subscription.split('-').all(is_hex) {
        let cause = match subscription.as_str() {
            "" => "no Azure subscription is set".into(),
            other => format!("`{}` is not a subscription's id", clean(other)),
        };
        return Err(bad_input!("{cause}. Give --subscription with an id that `az account list` shows"));
    }
    // The portal writes `West Europe`.
    let region = choice.region.clone().or_else(|| variable("AZURE_DEFAULTS_LOCATION"));
    let region = region.map(|region| region.replace(' ', "").to_lowercase());
    let [authority, endpoint] = cloud(variable(AUTHORITY).as_deref(), variable(ENDPOINT).as_deref())?;
    Ok(Box::new(Azure { endpoint, subscription, region, sources: sources(&authority)?, chosen: OnceLock::new() }))
}

/// Where to sign in, and Resource Manager. In a sovereign cloud, either gives the other.
fn cloud(authority: Option<&str>, endpoint: Option<&str>) -> Result<[Url; 2]> {
    let authority = authority.map(|text| secure(text, AUTHORITY)).transpose()?;
    let endpoint = endpoint.map(|text| secure(text, ENDPOINT)).transpose()?;
    let is_named = |hosts: &&[&str; 2]| authority.iter().chain(&endpoint).any(|url| hosts.contains(&url.authority()));
    let [login, management] = CLOUDS.iter().find(is_named).unwrap_or(&CLOUDS[0]);
    Ok([authority.unwrap_or(secure(login, AUTHORITY)?), endpoint.unwrap_or(secure(management, ENDPOINT)?)])
}

/// A secret or a token goes there.
fn secure(text: &str, setting: &str) -> Result<Url> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let url = urls::endpoint(&format!("{scheme}{}", text.trim()), setting)?;
    if urls::is_in_the_clear(&url) {
        return Err(bad_input!("{setting} is plain HTTP, which only this machine's own address may be. Give https://"));
    }
    Ok(url)
}

/// Those to try, in order. Credentials that the variables name are the only ones.
fn sources(authority: &Url) -> Result<Vec<Source>> {
    let setting = |name| variable(name).map(|value| value.trim().to_owned());
    let client = setting("AZURE_CLIENT_ID");
    let file = || variable("AZURE_FEDERATED_TOKEN_FILE").map(|path| Proof::FederatedFile(path.into()));
    if let Some(proof) = setting("AZURE_CLIENT_SECRET").map(Proof::Secret).or_else(file) {
        let tenant = setting("AZURE_TENANT_ID").map(|id| id.to_lowercase()).filter(|id| urls::is_host_part(id));
        let (Some(tenant), Some(client)) = (tenant, client) else {
            return Err(bad_input!("AZURE_TENANT_ID or AZURE_CLIENT_ID is missing, or is no id. {SIGN_IN}"));
        };
        let url = urls::below(authority, &format!("/{tenant}/oauth2/v2.0/token"))?;
        return Ok(vec![Source::Application { url, client, proof }]);
    }
    if variable("AZURE_CLIENT_CERTIFICATE_PATH").is_some() {
        return Err(bad_input!(
            "khost cannot sign in with AZURE_CLIENT_CERTIFICATE_PATH. Unset it, and give the certificate to `az login`"
        ));
    }
    let (mut url, version, header) = match (variable("IDENTITY_ENDPOINT"), variable("IDENTITY_HEADER")) {
        (Some(url), Some(key)) => {
            (urls::endpoint(&url, "IDENTITY_ENDPOINT")?, "2019-08-01", ("x-identity-header", key))
        }
        _ => {
            let host = urls::endpoint(&variable(METADATA).unwrap_or("http://169.254.169.254".into()), METADATA)?;
            (urls::below(&host, "/metadata/identity/oauth2/token")?, "2018-02-01", ("metadata", "true".into()))
        }
    };
    url.query_pairs_mut().append_pair("api-version", version).extend_pairs(client.iter().map(|id| ("client_id", id)));
    let managed = Source::Managed { url, header };
    Ok(if client.is_some() { vec![managed, Source::Cli] } else { vec![Source::Cli, managed] })
}

impl Azure {
    async fn ask(&self, source: &Source) -> Result<Value> {
        let resource = format!("{}/", self.endpoint.origin().ascii_serialization());
        match source {
            Source::Application { url, client, proof } => {
                let mut form = vec![("grant_type", "client_credentials".into()), ("client_id", client.clone())];
                form.push(("scope", format!("{resource}.default")));
                let secret = match proof {
                    Proof::Secret(secret) => ("client_secret", secret.clone()),
                    Proof::FederatedFile(path) => {
                        form.push((
                            "client_assertion_type",
                            "urn:ietf:params:oauth:client-assertion-type:jwt-bearer".into(),
                        ));
                        ("client_assertion", text::read(path, "federated token file", 1)?.trim().into())
                    }
                };
                form.push(secret);
                let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
                let request = https::builder()?.build()?.post(url.clone()).body(body);
                exchange(request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")).await
            }
            Source::Managed { url, header: (name, value) } => {
                let mut url = url.clone();
                url.query_pairs_mut().append_pair("resource", &resource);
                let client = https::builder()?.no_proxy().connect_timeout(METADATA_CONNECT_TIME).build()?;
                exchange(client.get(url).header(*name, value)).await.context("no managed identity")
            }
            Source::Cli => {
                let command = ["az", "account", "get-access-token", "--output", "json"];
                let words = [&command[..], &["--resource", &resource, "--subscription", &self.subscription]].concat();
                let printed = token::run(&Vec::from_iter(words.into_iter().map(String::from)), Path::new(".")).await?;
                serde_json::from_str(&printed).ok().context("`az` printed no JSON")
            }
        }
    }
}

async fn exchange(request: reqwest::RequestBuilder) -> Result<Value> {
    let mut cause = String::new();
    for pause in super::token::PAUSES_MS {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        let sending = request.try_clone().context("the request cannot be repeated")?.timeout(TOKEN_TIME).send();
        let response = sending.await.map_err(reqwest::Error::without_url)?;
        let (status, origin) = (response.status().as_u16(), response.url().origin().ascii_serialization());
        let answer: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
        if status == 200 {
            return Ok(answer);
        }
        // Only the codes, since the description may quote the request.
        let number = answer["error_codes"][0].as_u64().map(|number| format!(", AADSTS{number}")).unwrap_or_default();
        let is_code = |text: &&str| text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let code = answer["error"].as_str().filter(is_code).unwrap_or("no token");
        cause = format!("{origin} answered {status} ({code}{number})");
        if !matches!(status, 408 | 410 | 429 | 500..) {
            break;
        }
    }
    bail!(cause)
}

fn issued(answer: &Value) -> Result<Issued<Credential>> {
    let token = answer["access_token"].as_str().or(answer["accessToken"].as_str());
    let token = token.filter(|token| !token.is_empty()).context("the answer has no token")?;
    let mut bearer = HeaderValue::try_from(format!("Bearer {token}")).context("the token is damaged")?;
    bearer.set_sensitive(true);
    // A managed identity writes numbers as texts.
    let number = |name: &str| answer[name].as_u64().or_else(|| answer[name].as_str()?.parse().ok());
    let until_expiry = || Some(number("expires_on")?.saturating_sub(jiff::Timestamp::now().as_second().unsigned_abs()));
    let lasts = number("expires_in").or_else(until_expiry).map_or(USUAL_LIFE, Duration::from_secs);
    let headers = HeaderMap::from_iter([(header::AUTHORIZATION, bearer)]);
    Ok(Issued { value: Credential { token: Some(token.into()), headers, ..Credential::default() }, lasts: Some(lasts) })
}

/// Azure's code and message.
fn problem(Received { response, .. }: &Received) -> String {
    let error = &response.json()["error"];
    let said = ["code", "message"].into_iter().filter_map(|field| error[field].as_str());
    clean(&Vec::from_iter([response.status.to_string().as_str()].into_iter().chain(said)).join(": "))
}

#[async_trait]
impl Provider for Azure {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        let mut causes = Vec::new();
        let is_open = |(position, _): &(usize, &Source)| self.chosen.get().is_none_or(|chosen| chosen == position);
        for (position, source) in Vec::from_iter(self.sources.iter().enumerate().filter(is_open)) {
            match self.ask(source).await.and_then(|answer| issued(&answer)) {
                Ok(issued) => {
                    self.chosen.get_or_init(|| position);
                    return Ok(issued);
                }
                Err(error) => causes.push(format!("{error:#}")),
            }
        }
        bail!("found no usable Azure credentials: {}. {SIGN_IN}", causes.join("; "))
    }

    fn route(&self, Call { request, operation, write, .. }: &Call) -> Result<Route> {
        let (quota, remaining, a_second) = if *write {
            ("deletes", "x-ms-ratelimit-remaining-subscription-deletes", 10)
        } else {
            ("reads", "x-ms-ratelimit-remaining-subscription-reads", 25)
        };
        Ok(Route {
            quota_name: quota.into(),
            refill: Some(Refill::Counted { remaining, each: Duration::from_secs(1) / a_second }),
            syntax: if is_of_operation(operation) { Syntax::JsonOrEmpty } else { Syntax::Json },
            ..Route::to(urls::below(&self.endpoint, &request.path)?)
        })
    }

    /// Every path names the subscription. This only tells a wrong one from one that is empty.
    fn account_request(&self) -> Option<Request> {
        Some(super::get("management", &format!("/subscriptions/{}?api-version=2022-12-01", self.subscription)))
    }

    fn account(&self, answer: Option<&Received>) -> Result<Account> {
        let subscription = &self.subscription;
        if let Some(received) = answer.filter(|received| !matches!(received.response.status, 200 | 403)) {
            return Err(bad_input!(
                "cannot use the subscription {subscription} ({}). Check --subscription, and the tenant that you signed \
                 in to",
                problem(received)
            ));
        }
        let settings = super::settings([("project", Some(subscription.clone())), ("region", self.region.clone())]);
        Ok(Account { settings, names: vec![subscription.clone()], caller: None })
    }

    fn classify(&self, _: &Call, received: &Received) -> Option<Verdict> {
        let cause = || format!("Azure refused the credentials ({}). {SIGN_IN}", problem(received));
        (received.response.status == 401).then(|| Verdict::Rejected(cause()))
    }
}

/// Whether a read is of one operation, in `operations`, `operationResults` or the like. It may end with no body.
fn is_of_operation(read: &str) -> bool {
    let mut segments = read.rsplit('/');
    let is_one = segments.next().is_some_and(|last| last.starts_with('{'));
    is_one && segments.next().is_some_and(|list| list.to_lowercase().contains("operation"))
}

/// A custom role, for `az role definition create`.
fn role(title: &str, permissions: BTreeSet<String>) -> Value {
    // A list leaves out what the caller may not read, and a group's deletion would take that unseen.
    let writes = permissions.into_iter().filter(|permission| !permission.ends_with("/read"));
    json!({
        "Name": title,
        "IsCustom": true,
        "Description": format!("What `{title}` needs"),
        "Actions": Vec::from_iter(["*/read".to_owned()].into_iter().chain(writes)),
        "AssignableScopes": ["/subscriptions/SUBSCRIPTION_ID"],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_host_of_a_sovereign_cloud_gives_the_other() {
        for (authority, endpoint, expected) in [
            (None, None, CLOUDS[0]),
            (Some("login.chinacloudapi.cn"), None, CLOUDS[1]),
            (Some(" https://Login.MicrosoftOnline.us/"), None, CLOUDS[2]),
            (None, Some("https://management.usgovcloudapi.net/"), CLOUDS[2]),
            (Some("login.example.com"), Some("arm.example.com"), ["login.example.com", "arm.example.com"]),
        ] {
            let urls = cloud(authority, endpoint).unwrap().map(String::from);
            assert_eq!(urls, expected.map(|host| format!("https://{host}/")));
        }
    }

    #[test]
    fn plain_http_is_only_for_loopback() {
        for (url, is_allowed) in [
            ("http://127.0.0.1:9", true),
            ("http://[::1]:9", true),
            ("http://localhost", true),
            ("http://example.com", false),
        ] {
            assert_eq!(secure(url, AUTHORITY).is_ok(), is_allowed, "{url}");
        }
    }
}
