//! Google Cloud: Application Default Credentials, and gcloud's endpoint overrides.

#[cfg_attr(not(feature = "gce"), path = "google/left_out.rs")]
mod credentials;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use khost_guard::{Protocol, Request, Service};
use serde_json::{Value, json};
use url::Url;

use self::credentials::Credentials;
use super::context_name::{ContextNames, Located};
use super::{
    Account, Call, Credential, Issued, Provider, Quota, Received, Response, Route, Setup, Syntax, Vendor, Verdict,
    rest, urls,
};
use crate::exit::bad_input;
use crate::teardown::Cadence;
use crate::text::{self, clean, variable};

pub const VENDOR: Vendor = Vendor {
    name: "google",
    open: |setup| Box::pin(open(setup)),
    declare: |config| Ok(config.services.keys().map(|name| Service::new(name, name, Protocol::RestJson)).collect()),
    any_region: Some("us-central1"),
    // Every deletion is an operation, so delays add up along a chain.
    cadence: Cadence { share: 0.1, longest: Duration::from_millis(700), always_pending: true, ..rest::VENDOR.cadence },
    context_names: Some(ContextNames { plugin: "gce", parse: gke }),
    policy: Some(role),
    not_found: Some(
        r#"{"error": {"code": 404, "status": "NOT_FOUND", "message": "The resource was not found",
            "errors": [{"domain": "global", "reason": "notFound", "message": "The resource was not found"}]}}"#,
    ),
    ..rest::VENDOR
};

/// The library keeps the token and renews it, so asking often costs nothing.
const ASK_AGAIN: Duration = Duration::from_secs(2);
/// Away from Google, the library keeps trying the metadata server for a minute.
const FIRST_TOKEN_TIME: Duration = Duration::from_secs(10);
const SIGN_IN: &str =
    "Point GOOGLE_APPLICATION_CREDENTIALS at a valid key file, or run `gcloud auth application-default login`";

struct Google {
    credentials: Credentials,
    project: String,
    region: Option<String>,
    /// Whether a list of accounts could have the project by its number, where the run has its id, or the reverse.
    needs_both_names: bool,
    /// Those that khost.toml gives, by service.
    endpoints: BTreeMap<String, Url>,
}

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let Setup { name, choice, config, .. } = *setup;
    config.refuse_sign_in(name, "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE")?;
    config.refuse_protocols(name)?;
    let project = choice.project.clone().or_else(|| variable("CLOUDSDK_CORE_PROJECT"));
    let project = project.or_else(|| variable("GOOGLE_CLOUD_PROJECT"));
    let project = project.filter(|project| !project.is_empty());
    let project =
        project.ok_or_else(|| bad_input!("no Google Cloud project is set, or --project is empty. Give --project"))?;
    if !project.split(':').all(urls::is_host_part) || project.len() < 2 {
        return Err(bad_input!("`{project}` is not a project id. `gcloud projects list` shows yours"));
    }
    if let Some(name) = config.services.keys().find(|name| !urls::is_host_part(name)) {
        return Err(bad_input!("providers.google.services: {name:?} must be what stands before .googleapis.com"));
    }
    let endpoints = urls::of_services(name, config)?;
    let region = choice.region.clone().or_else(|| variable("CLOUDSDK_COMPUTE_REGION"));
    let credentials = Credentials::find().map_err(unusable)?;
    let first = tokio::time::timeout(FIRST_TOKEN_TIME, credentials.headers()).await;
    first.context("no token came in time").flatten().map_err(unusable)?;
    let needs_both_names = setup.accounts.need_both_forms(&project);
    Ok(Box::new(Google { credentials, project, region, needs_both_names, endpoints }))
}

/// `gke_PROJECT_LOCATION_NAME`, where the location is a region such as `us-central1` or one of its zones.
fn gke(name: &str) -> Option<Located<'_>> {
    let ["gke", project, location, cluster] = Vec::from_iter(name.split('_'))[..] else { return None };
    let is_region = |text: &&str| text.contains('-') && text.ends_with(|letter: char| letter.is_ascii_digit());
    let region = [location, location.rsplit_once('-')?.0].into_iter().find(is_region)?;
    (!project.is_empty()).then_some(Located { cluster, region, account: None, project: Some(project) })
}

fn unusable(error: anyhow::Error) -> anyhow::Error {
    bad_input!("found no usable Google credentials: {}. {SIGN_IN}", clean(&format!("{error:#}")))
}

#[async_trait]
impl Provider for Google {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        let mut headers = self.credentials.headers().await?;
        // The library reads this variable only for credentials that it finds by itself.
        if let Some(project) = variable("GOOGLE_CLOUD_QUOTA_PROJECT") {
            headers.insert("x-goog-user-project", project.parse().context("GOOGLE_CLOUD_QUOTA_PROJECT is no project")?);
        }
        let bearer = headers.get(http::header::AUTHORIZATION).context("no token")?.to_str()?;
        let token = bearer.rsplit(' ').next().map(String::from);
        Ok(Issued { value: Credential { token, headers, ..Credential::default() }, lasts: Some(ASK_AGAIN) })
    }

    fn route(&self, Call { request, operation, .. }: &Call) -> Result<Route> {
        let service = &request.service;
        let setting = format!("CLOUDSDK_API_ENDPOINT_OVERRIDES_{}", service.to_uppercase());
        let endpoint = match (self.endpoints.get(service), variable(&setting)) {
            (Some(endpoint), _) => endpoint.clone(),
            (None, Some(endpoint)) => urls::endpoint(&endpoint, &setting)?,
            (None, None) => Url::parse(&format!("https://{service}.googleapis.com"))?,
        };
        // For the older APIs, gcloud's override includes the base path.
        let has_base = endpoint.path().trim_end_matches('/').ends_with("/v1");
        let below_base = request.path.strip_prefix(&format!("/{service}/v1")).filter(|_| has_base);
        Ok(Route {
            // Google groups methods in ways that it does not publish, and a probe for each costs little.
            quota_name: format!("{service} {operation}"),
            quota: Quota::Window,
            refill: None,
            syntax: Syntax::Json,
            ..Route::to(urls::below(&endpoint, below_base.unwrap_or(&request.path))?)
        })
    }

    /// Every path names the project, so no token can lead to another.
    fn account_request(&self) -> Option<Request> {
        self.needs_both_names.then(|| super::get("cloudresourcemanager", &format!("/v1/projects/{}", self.project)))
    }

    fn account(&self, answer: Option<&Received>) -> Result<Account> {
        let other_name = answer.map(|received| self.other_name(&received.response)).transpose()?;
        let key = variable("GOOGLE_APPLICATION_CREDENTIALS").and_then(|path| read_key(Path::new(&path)).ok());
        Ok(Account {
            settings: super::settings([("project", Some(self.project.clone())), ("region", self.region.clone())]),
            names: [self.project.clone()].into_iter().chain(other_name).collect(),
            caller: key.and_then(|key| key["client_email"].as_str().map(clean)),
        })
    }

    fn classify(&self, _: &Call, Received { response, .. }: &Received) -> Option<Verdict> {
        if is_throttle(&response.json()["error"]) {
            return Some(Verdict::Throttled);
        }
        let cause = "they have expired or were revoked, or this machine's clock is wrong";
        (response.status == 401)
            .then(|| Verdict::Rejected(format!("Google refused the credentials (401): {cause}. {SIGN_IN}")))
    }

    /// GKE describes an older cluster together with the key and password of its administrator.
    fn withhold_secrets(&self, call: &Call, response: &mut Response) {
        if call.request.service == "container"
            && let Ok(mut body) = serde_json::from_slice(&response.body)
        {
            remove_master_auth(&mut body);
            response.body = body.to_string().into();
        }
    }
}

impl Google {
    fn other_name(&self, response: &Response) -> Result<String> {
        let (project, body) = (&self.project, response.json());
        let field = if project.bytes().all(|byte| byte.is_ascii_digit()) { "projectId" } else { "projectNumber" };
        body[field].as_str().map(clean).ok_or_else(|| {
            bad_input!(
                "cannot check the project {project} against the lists of accounts, since Google gave no {field} ({}: \
                 {}). That takes the Cloud Resource Manager API and the permission resourcemanager.projects.get",
                response.status,
                clean(body["error"]["message"].as_str().unwrap_or("no message"))
            )
        })
    }
}

fn read_key(path: &Path) -> Result<Value> {
    // The parser's message may quote the key.
    serde_json::from_str(&text::read(path, "credentials file", 1)?)
        .map_err(|_| anyhow!("{} is not JSON", path.display()))
}

/// A 403 may also be a denial or a disabled API, which are the plugin's to read.
fn is_throttle(error: &Value) -> bool {
    let mut causes = ["errors", "details"].into_iter().filter_map(|list| error[list].as_array()).flatten();
    causes.any(|cause| {
        matches!(cause["reason"].as_str(), Some("rateLimitExceeded" | "userRateLimitExceeded" | "RATE_LIMIT_EXCEEDED"))
    })
}

fn remove_master_auth(value: &mut Value) {
    match value {
        Value::Array(entries) => entries.iter_mut().for_each(remove_master_auth),
        Value::Object(fields) => {
            fields.retain(|name, _| !matches!(name.as_str(), "masterAuth" | "master_auth"));
            fields.values_mut().for_each(remove_master_auth);
        }
        _ => {}
    }
}

fn role(title: &str, mut permissions: BTreeSet<String>) -> Value {
    // Every call takes it if the credentials have a quota project.
    permissions.insert("serviceusage.services.use".into());
    json!({"title": title, "stage": "GA", "includedPermissions": permissions})
}
