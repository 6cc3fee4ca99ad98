//! APIs that take a token in a header: the built-in ones below, and those of the configuration file.

use std::collections::BTreeMap;

use anyhow::Result;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use khost_guard::Request;
use serde_json::Value;
use url::Url;

use super::renewal::Renewing;
use super::token::Source;
use super::{Place, spotinst, urls};
use crate::config::{AccountRead, ProviderConfig};
use crate::exit::bad_input;
use crate::gateway::message::Response;
use crate::gateway::wait::Refill;
use crate::item::Settings;
use crate::text::{clean, variable};

/// A provider that needs no configuration.
struct BuiltIn {
    name: &'static str,
    endpoint: &'static str,
    endpoint_env: &'static str,
    token_env: &'static str,
    refill: Refill,
    /// Whether a 401 is always about the token, and never about one kind.
    plain_401: bool,
}

const BUILT_IN: [BuiltIn; 2] = [
    BuiltIn {
        name: "hetzner",
        endpoint: "https://api.hetzner.cloud/v1",
        endpoint_env: "HCLOUD_ENDPOINT",
        token_env: "HCLOUD_TOKEN",
        refill: Refill::Steadily,
        plain_401: true,
    },
    BuiltIn {
        name: "spotinst",
        endpoint: "https://api.spotinst.io",
        endpoint_env: "SPOTINST_ENDPOINT_URL",
        token_env: "SPOTINST_TOKEN",
        refill: Refill::AllAtReset,
        plain_401: false,
    },
];

/// These frame the request or choose its server, so the configuration may not set them.
const OWN_HEADERS: [HeaderName; 4] =
    [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::CONNECTION];

pub struct Rest {
    name: String,
    /// For services that have none of their own.
    endpoint: Option<Url>,
    endpoints: BTreeMap<String, Url>,
    source: Source,
    pub token: Renewing<String>,
    token_header: HeaderName,
    scheme: String,
    headers: HeaderMap,
    /// Spotinst's, sent with every request.
    account: Option<String>,
    account_read: Option<AccountRead>,
    pub refill: Refill,
    plain_401: bool,
}

impl Rest {
    pub async fn new(name: &str, config: &ProviderConfig, client: &reqwest::Client) -> Result<Self> {
        let built_in = BUILT_IN.iter().find(|provider| provider.name == name);
        let unconfigured = || {
            bad_input!(
                "the provider `{name}` is not configured. Add [providers.{name}] with `endpoint` and `token-env` to khost.toml"
            )
        };
        let from_file = config.endpoint.clone().map(|url| (url, format!("providers.{name}.endpoint")));
        let from_variable = built_in.and_then(|it| Some((variable(it.endpoint_env)?, it.endpoint_env.to_owned())));
        let usual = built_in.map(|it| (it.endpoint.to_owned(), String::new()));
        let endpoint =
            from_variable.or(from_file).or(usual).map(|(url, setting)| urls::endpoint(&url, &setting)).transpose()?;
        let endpoints = urls::of_services(name, config)?;
        if endpoint.is_none() && endpoints.is_empty() {
            return Err(unconfigured());
        }

        let names_other_source =
            config.token_file.is_some() || config.token_command.is_some() || config.oauth.is_some();
        let (source, account) = match built_in {
            Some(it) if name == "spotinst" && !names_other_source => {
                let (token, account) = spotinst::credentials(config.token_env.as_deref().unwrap_or(it.token_env))?;
                (Source::Fixed(token), account)
            }
            _ => {
                let usual = || built_in.map_or_else(|| Err(unconfigured()), |it| Source::variable(name, it.token_env));
                let account = variable("SPOTINST_ACCOUNT").filter(|_| name == "spotinst");
                (Source::configured(name, config, client)?.map_or_else(usual, Ok)?, account)
            }
        };

        let token_header =
            config.token_header.as_deref().map_or(Ok(header::AUTHORIZATION), |it| header_name(name, it))?;
        let usual_scheme = if token_header == header::AUTHORIZATION { "Bearer" } else { "" };
        let rest = Self {
            name: name.into(),
            endpoint,
            endpoints,
            plain_401: built_in.map_or(!matches!(source, Source::Fixed(_)), |it| it.plain_401),
            source,
            token: Renewing::new(),
            token_header,
            scheme: config.token_scheme.clone().unwrap_or(usual_scheme.into()),
            headers: fixed_headers(name, config)?,
            account,
            account_read: config.account.clone(),
            refill: built_in.map_or(Refill::AllAtReset, |it| it.refill),
        };
        let signed = rest.sign(&mut HeaderMap::new()).await;
        signed.map_err(|error| bad_input!("found no usable token for `{name}`: {}", clean(&format!("{error:#}"))))?;
        Ok(rest)
    }

    /// The read that names the account, if the user gave one.
    pub fn account_request(&self) -> Result<Option<Request>> {
        let Some(read) = &self.account_read else { return Ok(None) };
        if !read.path.starts_with('/') {
            return Err(bad_input!("providers.{}.account.path must start with `/`", self.name));
        }
        let service = read.service.clone().unwrap_or_else(|| self.name.clone());
        Ok(Some(Request {
            service,
            method: "GET".into(),
            path: read.path.clone(),
            headers: Vec::new(),
            body: Vec::new(),
        }))
    }

    /// `answer` is that to [`Self::account_request`].
    pub fn settings(&self, place: &Place, answer: Option<&Response>) -> Result<Settings> {
        let endpoint = self.endpoint.iter().chain(self.endpoints.values()).next().map(Url::to_string);
        let (account, partition) = match self.account_read.as_ref().zip(answer) {
            // Accounts at two endpoints may share an id, as in two of AWS's partitions.
            Some((read, answer)) => (Some(self.named_account(read, answer)?), endpoint),
            // With no account to name, the endpoint is what binds plans and journals to one place.
            None => (self.account.clone().or(endpoint), None),
        };
        let settings = [
            ("account", account),
            ("partition", partition),
            ("region", place.region.clone()),
            ("project", place.project.clone()),
        ];
        Ok(settings.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect())
    }

    pub fn names_account(&self) -> bool {
        self.account.is_some() || self.account_read.is_some()
    }

    fn named_account(&self, AccountRead { path, field, .. }: &AccountRead, answer: &Response) -> Result<String> {
        let name = &self.name;
        if answer.status != 200 {
            return Err(bad_input!(
                "`{name}` answered {} to GET {path}. Check the token, and providers.{name}.account",
                answer.status
            ));
        }
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        match body.pointer(&format!("/{}", field.replace('.', "/"))) {
            Some(Value::String(account)) if !account.trim().is_empty() => Ok(clean(account)),
            Some(Value::Number(account)) => Ok(account.to_string()),
            _ => Err(bad_input!(
                "the answer to GET {path} has no text or number at `{field}`. Check providers.{name}.account.field"
            )),
        }
    }

    pub fn url(&self, request: &Request) -> Result<Url> {
        let (name, service) = (&self.name, clean(&request.service));
        let endpoint = self.endpoints.get(&request.service).or(self.endpoint.as_ref()).ok_or_else(|| {
            bad_input!("the service `{service}` has no endpoint. Add [providers.{name}.services.{service}] with `endpoint` to khost.toml")
        })?;
        let mut url = urls::below(endpoint, &request.path)?;
        if let Some(account) = &self.account {
            url.query_pairs_mut().append_pair("accountId", account);
        }
        Ok(url)
    }

    /// Returns the token that the request now carries.
    pub async fn sign(&self, headers: &mut HeaderMap) -> Result<Option<String>> {
        let token = self.token.get(self.source.fetch()).await?;
        let mut credential = HeaderValue::try_from(format!("{} {token}", self.scheme.trim()).trim_start())?;
        credential.set_sensitive(true);
        headers.extend(self.headers.clone());
        headers.insert(&self.token_header, credential);
        Ok(Some(token))
    }

    /// The cause and the cure, if `response` refuses the token itself.
    pub fn rejection(&self, response: &Response) -> Option<String> {
        (response.status == 401 && self.plain_401).then(|| {
            format!("`{}` refused the token (401). It is wrong or has expired: renew it, and run again", self.name)
        })
    }
}

fn header_name(provider: &str, text: &str) -> Result<HeaderName> {
    let name = text.trim().parse().ok().filter(|name| !OWN_HEADERS.contains(name));
    name.ok_or_else(|| bad_input!("providers.{provider} names {text:?}, which is not a header that can be set"))
}

fn fixed_headers(provider: &str, config: &ProviderConfig) -> Result<HeaderMap> {
    let mut headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static("application/json"))]);
    for (name, value) in &config.headers {
        let stray = |_| {
            bad_input!(
                "providers.{provider}.headers: the value of {name:?} holds a line break or another stray character"
            )
        };
        headers.insert(header_name(provider, name)?, value.parse().map_err(stray)?);
    }
    Ok(headers)
}
