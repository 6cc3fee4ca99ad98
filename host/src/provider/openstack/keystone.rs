//! Getting a token from Keystone, over the cloud's own TLS.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use jiff::Timestamp;
use khost_guard::Field;
use reqwest::{Certificate, Client, Identity};
use serde_json::{Value, json};
use url::Url;

use super::catalog::{self, Token};
use super::options::Options;
use crate::exit::bad_input;
use crate::provider::token::{PAUSES_MS, from_home};
use crate::provider::{Credential, Issued, Received, Response, https, urls};
use crate::text::{self, clean};

const TOKEN_TIME: Duration = Duration::from_secs(30);
const AUTH_TOKEN: HeaderName = HeaderName::from_static("x-auth-token");
const SUBJECT_TOKEN: HeaderName = HeaderName::from_static("x-subject-token");
/// The field of a grant that says which Keystone gave it.
const GIVER: &str = "content-location";

pub struct Keystone {
    pub client: Client,
    url: Url,
    /// What is posted. With none, the secret is a token that serves as it is.
    login: Option<Value>,
    secret: String,
    /// What to check if it is refused.
    advice: String,
    /// A password that was refused is not sent again, since a few tries lock its user out.
    refusal: OnceLock<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Password,
    Token,
    ApplicationCredential,
}

impl Method {
    fn of(options: &Options) -> Result<Self> {
        let has = |key| options.get(key).is_some();
        let Some(name) = options.get("auth_type") else {
            return Ok(match () {
                () if has("application_credential_id") || has("application_credential_name") => {
                    Self::ApplicationCredential
                }
                () if has("token") && !has("password") => Self::Token,
                () => Self::Password,
            });
        };
        match name.to_lowercase().trim_start_matches("v3") {
            "password" => Ok(Self::Password),
            "token" => Ok(Self::Token),
            "applicationcredential" => Ok(Self::ApplicationCredential),
            _ => Err(bad_input!(
                "khost cannot sign in by the auth_type `{}` of {}. Use an application credential, or auth_type `token` \
                 with what `openstack token issue` gives",
                clean(name),
                options.source
            )),
        }
    }

    /// The key of its secret, and what else may be wrong.
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Password => ("password", "the user, the project, their domains and the user's role there"),
            Self::Token => ("token", "its age and the project"),
            Self::ApplicationCredential => ("application_credential_secret", "the credential's id and its expiry"),
        }
    }

    fn login(self, options: &Options, secret: &str) -> Result<Option<Value>> {
        let no_project =
            || bad_input!("{} has no project_name or project_id. Add one, or give --project", options.source);
        let (name, proof, scope) = match (self, scope(options)) {
            (Self::Password, scope) => {
                let mut user = user(options)?;
                user["password"] = secret.into();
                ("password", json!({"user": user}), Some(scope.ok_or_else(no_project)?))
            }
            (Self::Token, None) => return Ok(None),
            (Self::Token, scope) => ("token", json!({"id": secret}), scope),
            // It is bound to its project, and refused with any scope.
            (Self::ApplicationCredential, _) => {
                let proof = match (options.get("application_credential_id"), options.get("application_credential_name"))
                {
                    (None, Some(name)) => json!({"name": name, "user": user(options)?, "secret": secret}),
                    _ => json!({"id": options.need("application_credential_id")?, "secret": secret}),
                };
                ("application_credential", proof, None)
            }
        };
        let mut auth = json!({"identity": {"methods": [name], name: proof}});
        if let Some(scope) = scope {
            auth["scope"] = scope;
        }
        Ok(Some(json!({"auth": auth})))
    }
}

/// The domain of the `user` or of the `project`.
fn domain(options: &Options, of: &str) -> Value {
    let given = |stem: &str| {
        ["id", "name"].into_iter().find_map(|form| Some(json!({form: options.get(&format!("{stem}_{form}"))?})))
    };
    let found = [&format!("{of}_domain"), "domain", "default_domain"].into_iter().find_map(given);
    found.unwrap_or_else(|| json!({"id": options.get("default_domain").unwrap_or("default")}))
}

fn user(options: &Options) -> Result<Value> {
    Ok(match options.get("user_id") {
        Some(id) => json!({"id": id}),
        None => json!({"name": options.need("username")?, "domain": domain(options, "user")}),
    })
}

fn scope(options: &Options) -> Option<Value> {
    match ["trust_id", "project_id", "project_name"].map(|key| options.get(key)) {
        [Some(trust), ..] => Some(json!({"OS-TRUST:trust": {"id": trust}})),
        [_, Some(id), _] => Some(json!({"project": {"id": id}})),
        [.., name] => Some(json!({"project": {"name": name?, "domain": domain(options, "project")}})),
    }
}

fn client(options: &Options) -> Result<Client> {
    let read = |key| options.get(key).map(|path| text::read(&from_home(Path::new(path)), key, 8)).transpose();
    let source = &options.source;
    let mut builder = https::builder()?;
    if options.is_insecure()? {
        builder = builder.tls_danger_accept_invalid_certs(true);
    } else if let Some(pem) = read("cacert")? {
        let roots = Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|roots| !roots.is_empty());
        builder =
            builder.tls_certs_only(roots.ok_or_else(|| bad_input!("the cacert of {source} holds no PEM certificate"))?);
    }
    let unfit = || bad_input!("the cert and key of {source} are not a PEM certificate and its key, with no passphrase");
    // One file may hold both.
    let pem = Vec::from_iter([read("cert")?, read("key")?].into_iter().flatten()).join("\n");
    if options.get("cert").or(options.get("key")).is_none() {
        return builder.build().context(https::NO_ROOTS);
    }
    builder.identity(Identity::from_pem(pem.as_bytes()).map_err(|_| unfit())?).build().map_err(|_| unfit())
}

fn sensitive(token: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(token).ok().context("the token holds a stray character")?;
    value.set_sensitive(true);
    Ok(value)
}

impl Keystone {
    pub fn new(options: &Options) -> Result<Self> {
        let given = options.url(options.need("auth_url")?, &format!("the auth_url of {}", options.source))?;
        let method = Method::of(options)?;
        let (key, others) = method.keys();
        let secret = options.need(key)?;
        Ok(Self {
            login: method.login(options, secret)?,
            client: client(options)?,
            url: urls::below(&catalog::base(given, "identity", ""), "/v3/auth/tokens")?,
            secret: secret.into(),
            advice: format!("In {}, check the {key}, {others}", options.source),
            refusal: OnceLock::new(),
        })
    }

    pub async fn sign_in(&self) -> Result<Issued<Credential>> {
        let mut cause = String::new();
        for pause in PAUSES_MS {
            if let Some(refusal) = self.refusal.get() {
                bail!("{refusal}");
            }
            tokio::time::sleep(Duration::from_millis(pause)).await;
            let (headers, response) = self.ask().await?;
            let (url, status) = (&self.url, response.status);
            match status {
                200 | 201 => return self.issued(&headers, response),
                408 | 429 | 500.. => cause = format!("{url} answered {status}. Try again later"),
                401 if headers.contains_key("openstack-auth-receipt") => {
                    bail!("Keystone asks this user for a second factor. Use an application credential")
                }
                // Its words for a 400 quote the request.
                400 => bail!("Keystone finds the login malformed (400). {}", self.advice),
                _ => match response.json()["error"]["message"].as_str().filter(|_| matches!(status, 401..=404)) {
                    Some(said) => {
                        let cause =
                            format!("Keystone refused the login ({status}: {}). {}", self.safe(said), self.advice);
                        bail!("{}", self.refusal.get_or_init(|| cause));
                    }
                    None => bail!("{url} answered {status}, and not as Keystone does. Check auth_url"),
                },
            }
        }
        bail!(cause)
    }

    async fn ask(&self) -> Result<(HeaderMap, Response)> {
        let request = match &self.login {
            Some(login) => {
                let request = self.client.post(self.url.clone()).body(login.to_string());
                request.header(header::CONTENT_TYPE, "application/json")
            }
            None => {
                let token = sensitive(&self.secret)?;
                self.client.get(self.url.clone()).header(AUTH_TOKEN, token.clone()).header(SUBJECT_TOKEN, token)
            }
        };
        let exchange = async {
            let answer = request.header(header::ACCEPT, "application/json").timeout(TOKEN_TIME).send().await?;
            let (status, headers) = (answer.status().as_u16(), answer.headers().clone());
            let giver = Field { name: GIVER.into(), value: self.url.to_string() };
            anyhow::Ok((headers, Response { status, headers: vec![giver], body: answer.bytes().await? }))
        };
        exchange.await.map_err(|error| {
            let (origin, cause) = (self.url.origin().ascii_serialization(), error.root_cause().to_string());
            let tls = if self.url.scheme() == "https" {
                ". A private CA goes in cacert, and a client's certificate in cert and key"
            } else {
                ""
            };
            bad_input!("cannot reach Keystone at {origin} ({cause}). Check auth_url and the network{tls}")
        })
    }

    /// A server's words, in case they quote the secret.
    fn safe(&self, said: &str) -> String {
        let blanked = khost_guard::redact(said.as_bytes(), &self.secret).unwrap_or(said.into());
        String::from_utf8_lossy(&blanked).replace(&self.secret, "[redacted]").chars().take(200).collect()
    }

    fn issued(&self, headers: &HeaderMap, response: Response) -> Result<Issued<Credential>> {
        let given = headers.get(SUBJECT_TOKEN).and_then(|token| token.to_str().ok());
        let token = given.or(self.login.is_none().then_some(&self.secret));
        let token = token.with_context(|| format!("{} gave no token. Check auth_url", self.url))?;
        let body = response.json();
        let time = |field: &str| body["token"][field].as_str()?.parse::<Timestamp>().ok();
        // By Keystone's own clock, if the token is new.
        let start = time("issued_at").filter(|_| self.login.is_some()).unwrap_or_else(Timestamp::now);
        let lasts = time("expires_at").map(|end| end.duration_since(start).try_into().unwrap_or_default());
        let accept = (header::ACCEPT, HeaderValue::from_static("application/json"));
        let credential = Credential {
            token: Some(token.into()),
            headers: HeaderMap::from_iter([(AUTH_TOKEN, sensitive(token)?), accept]),
            grant: Some(Received { response, skew: None, wait: None }),
            ..Credential::default()
        };
        Ok(Issued { value: credential, lasts })
    }

    /// A run has one token for all its regions, so another region's Keystone may have given it.
    pub fn token_in(&self, Received { response, .. }: &Received) -> Result<Token> {
        if response.header(GIVER) != Some(self.url.as_str()) {
            return Err(bad_input!("these regions have different auth_urls. Run khost once for each"));
        }
        let token = serde_json::from_value(response.json()["token"].take());
        token.map_err(|_| bad_input!("the answer of {} does not describe a token. Check auth_url", self.url))
    }
}
