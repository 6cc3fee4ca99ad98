//! An API that takes a token in a header, as the configuration file describes it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use khost_guard::Request;
use serde_json::Value;
use url::Url;

use super::token::Source;
use super::{Account, Call, Credential, Issued, Provider, Received, Refill, Route, Setup, Vendor, Verdict, urls};
use crate::config::AccountRead;
use crate::exit::bad_input;
use crate::scope::Choice;
use crate::teardown::Cadence;
use crate::text::{clean, variable};

pub const VENDOR: Vendor = Vendor {
    name: "",
    open: |setup| Box::pin(open(setup)),
    declare: |_| Ok(Vec::new()),
    any_region: None,
    organisation: None,
    context_names: None,
    cadence: Cadence {
        share: 0.5,
        shortest: Duration::from_millis(200),
        longest: Duration::from_millis(1200),
        always_pending: false,
    },
    policy: None,
    not_found: Some("{}"),
};

/// These frame the request or choose its server, so the configuration may not set them.
const OWN_HEADERS: [HeaderName; 4] =
    [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::CONNECTION];

/// The endpoint of a built-in provider, and the variable that replaces it.
#[derive(Clone, Copy)]
pub struct Preset {
    pub endpoint: &'static str,
    pub variable: &'static str,
}

pub struct Rest {
    name: String,
    choice: Choice,
    /// For services that have none of their own.
    endpoint: Option<Url>,
    endpoints: BTreeMap<String, Url>,
    source: Source,
    token_header: HeaderName,
    scheme: String,
    headers: HeaderMap,
    account_read: Option<AccountRead>,
    pub refill: Refill,
    /// Whether a 401 is always about the token, and never about one kind.
    pub plain_401: bool,
    /// A file or a command may move on to another account. Where nothing would show that, the first token serves the
    /// whole run.
    pub keeps_its_token: bool,
}

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let Setup { name, config, .. } = setup;
    let has_endpoint = config.endpoint.is_some() || config.services.values().any(|it| it.endpoint.is_some());
    match Source::configured(setup)? {
        Some(source) if has_endpoint => Ok(Box::new(Rest::new(setup, None, source)?)),
        _ => Err(bad_input!(
            "the provider `{name}` is not configured. Add [providers.{name}] with `endpoint` and `token-env` to khost.toml, and \
             name that file with --config"
        )),
    }
}

impl Rest {
    pub fn new(setup: &Setup, preset: Option<Preset>, source: Source) -> Result<Self> {
        let Setup { name, config, choice, .. } = *setup;
        let from_variable = preset.and_then(|it| Some((variable(it.variable)?, it.variable.to_owned())));
        let from_file = config.endpoint.clone().map(|url| (url, format!("providers.{name}.endpoint")));
        let usual = preset.map(|it| (it.endpoint.to_owned(), String::new()));
        let endpoint = from_variable.or(from_file).or(usual).map(|(url, setting)| urls::endpoint(&url, &setting));
        config.refuse_protocols(name)?;
        if config.account.as_ref().is_some_and(|read| !read.path.starts_with('/')) {
            return Err(bad_input!("providers.{name}.account.path must start with `/`"));
        }
        let token_header =
            config.token_header.as_deref().map_or(Ok(header::AUTHORIZATION), |it| header_name(name, it))?;
        let usual_scheme = if token_header == header::AUTHORIZATION { "Bearer" } else { "" };
        Ok(Self {
            name: name.into(),
            choice: choice.clone(),
            endpoint: endpoint.transpose()?,
            endpoints: urls::of_services(name, config)?,
            plain_401: !matches!(source, Source::Fixed(_)),
            keeps_its_token: config.account.is_none() && config.oauth.is_none(),
            source,
            token_header,
            scheme: config.token_scheme.clone().unwrap_or(usual_scheme.into()),
            headers: fixed_headers(name, &config.headers)?,
            account_read: config.account.clone(),
            refill: Refill::AllAtReset,
        })
    }

    fn named_account(&self, AccountRead { path, field, .. }: &AccountRead, answer: &Received) -> Result<String> {
        let (name, status) = (&self.name, answer.response.status);
        if status != 200 {
            return Err(bad_input!(
                "`{name}` answered {status} to GET {path}. Check the token, and providers.{name}.account"
            ));
        }
        match answer.response.json().pointer(&format!("/{}", field.replace('.', "/"))) {
            Some(Value::String(account)) if !account.trim().is_empty() => Ok(clean(account)),
            Some(Value::Number(account)) => Ok(account.to_string()),
            _ => Err(bad_input!(
                "the answer to GET {path} has no text or number at `{field}`. Check providers.{name}.account.field"
            )),
        }
    }
}

#[async_trait]
impl Provider for Rest {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        let Issued { value: token, lasts } =
            self.source.fetch().await.with_context(|| format!("found no usable token for `{}`", self.name))?;
        let mut value = HeaderValue::try_from(format!("{} {token}", self.scheme.trim()).trim_start())?;
        value.set_sensitive(true);
        let mut headers = self.headers.clone();
        headers.insert(&self.token_header, value);
        let is_final = self.keeps_its_token;
        let value = Credential { token: Some(token), headers, is_final, ..Credential::default() };
        Ok(Issued { value, lasts: lasts.filter(|_| !is_final) })
    }

    fn route(&self, Call { request, .. }: &Call) -> Result<Route> {
        let (name, service) = (&self.name, clean(&request.service));
        let endpoint = self.endpoints.get(&request.service).or(self.endpoint.as_ref()).ok_or_else(|| {
            bad_input!("the service `{service}` has no endpoint. Add [providers.{name}.services.{service}] with `endpoint` to khost.toml")
        })?;
        Ok(Route { refill: Some(self.refill), ..Route::to(urls::below(endpoint, &request.path)?) })
    }

    fn account_request(&self) -> Option<Request> {
        let read = self.account_read.as_ref()?;
        Some(super::get(read.service.as_ref().unwrap_or(&self.name), &read.path))
    }

    fn account(&self, answer: Option<&Received>) -> Result<Account> {
        let endpoint = self.endpoint.iter().chain(self.endpoints.values()).next().map(Url::to_string);
        let named =
            self.account_read.as_ref().zip(answer).map(|(read, it)| self.named_account(read, it)).transpose()?;
        let settings = super::settings([
            // With no account to name, the endpoint is what binds plans and journals to one place.
            ("account", named.clone().or(endpoint.clone())),
            // Accounts at two endpoints may share an id, as in two of AWS's partitions.
            ("partition", endpoint.filter(|_| named.is_some())),
            ("region", self.choice.region.clone()),
            ("project", self.choice.project.clone().filter(|project| !project.is_empty())),
        ]);
        Ok(Account { settings, names: Vec::from_iter(named), caller: None })
    }

    fn classify(&self, _: &Call, received: &Received) -> Option<Verdict> {
        let name = &self.name;
        let cause = format!("`{name}` refused the token (401). It is wrong or has expired: renew it, and run again");
        match received.response.status {
            // Some say 403 for a spent quota.
            403 if received.wait.is_some() => Some(Verdict::Throttled),
            401 if self.plain_401 => Some(Verdict::Rejected(cause)),
            401 => Some(Verdict::Denied(cause)),
            _ => None,
        }
    }
}

fn header_name(provider: &str, text: &str) -> Result<HeaderName> {
    let name = text.trim().parse().ok().filter(|name| !OWN_HEADERS.contains(name));
    name.ok_or_else(|| bad_input!("providers.{provider} names {text:?}, which is not a header that can be set"))
}

fn fixed_headers(provider: &str, given: &BTreeMap<String, String>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static("application/json"))]);
    for (name, value) in given {
        let stray = |_| {
            bad_input!(
                "providers.{provider}.headers: the value of {name:?} holds a line break or another stray character"
            )
        };
        headers.insert(header_name(provider, name)?, value.parse().map_err(stray)?);
    }
    Ok(headers)
}
