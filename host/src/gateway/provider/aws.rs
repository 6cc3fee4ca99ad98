//! AWS: the SDK's credential chain and endpoint settings, and Signature Version 4.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Builder, Connector, tls};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_types::service_config::ServiceConfigKey;
use khost_guard::{Approved, AwsService, Field, Request};
use tokio::sync::Mutex;
use url::Url;

use super::aws_regions::Partition;
use super::{Place, Provider};
use crate::config::ProviderConfig;
use crate::exit::bad_input;
use crate::gateway::transport::Repeat;
use crate::gateway::{Response, Transport};
use crate::item::Settings;
use crate::text::{self, clean};

/// Credentials are renewed this long before they expire.
const RENEWAL: Duration = Duration::from_secs(120);
const SIGN_IN: &str = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws sso login`";
const THROTTLES: [&str; 10] = [
    "EC2ThrottledException",
    "PriorRequestNotComplete",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
];

pub struct Aws {
    config: SdkConfig,
    region: String,
    partition: &'static Partition,
    credentials: Mutex<Option<Credentials>>,
}

pub async fn connect(place: &Place, options: &ProviderConfig, transport: &Transport) -> Result<(Provider, Settings)> {
    let mut loader = aws_config::defaults(BehaviorVersion::latest()).http_client(credentials_client()?);
    if let Some(profile) = &place.profile {
        // As in AWS's own tools, the flag beats keys in the environment, which the default chain tries first.
        let region = place.region.clone().map(Region::new);
        let context = aws_config::provider_config::ProviderConfig::default().with_http_client(credentials_client()?);
        let from_profile = aws_config::profile::ProfileFileCredentialsProvider::builder();
        let from_profile = from_profile.configure(&context.with_region(region)).profile_name(profile).build();
        loader = loader.profile_name(profile).credentials_provider(from_profile);
    }
    if let Some(region) = &place.region {
        loader = loader.region(Region::new(region.clone()));
    }
    let config = loader.load().await;
    let region = config.region().ok_or_else(|| bad_input!("no AWS region is set. Give --region"))?.to_string();
    let partition = Partition::of(&region, &options.regions)?;
    let aws = Aws { config, region: region.clone(), partition, credentials: Mutex::new(None) };
    aws.credentials().await.map_err(|error| {
        let profile = place.profile.clone().or_else(|| text::variable("AWS_PROFILE"));
        let profile = profile.map(|name| format!("with the profile `{name}`, ")).unwrap_or_default();
        bad_input!("{}. {SIGN_IN}", clean(&format!("{profile}{error:#}")))
    })?;

    let provider = Provider::Aws(Box::new(aws));
    let account = account(&provider, transport).await?;
    let place = [("region", Some(&*region)), ("account", Some(&account)), ("partition", Some(partition.name))];
    Ok((provider, super::settings(place)))
}

/// Certificates to trust besides the system's.
pub fn extra_certificates() -> Result<Option<Vec<u8>>> {
    text::variable("AWS_CA_BUNDLE").map(|path| text::read_bytes(Path::new(&path), "AWS_CA_BUNDLE", 8)).transpose()
}

/// For the chain's own calls: STS, SSO, container and instance metadata.
fn credentials_client() -> Result<SharedHttpClient> {
    let trust =
        extra_certificates()?.into_iter().fold(tls::TrustStore::default(), tls::TrustStore::with_pem_certificate);
    let context = tls::TlsContext::builder().with_trust_store(trust).build()?;
    Ok(Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(settings.cloned()).set_sleep_impl(components.and_then(|it| it.sleep_impl()));
        connector.tls_provider(tls::Provider::Rustls(CryptoMode::Ring)).tls_context(context.clone()).build()
    }))
}

/// Asks whose credentials these are, which also proves them and the endpoint before any plugin runs.
async fn account(provider: &Provider, transport: &Transport) -> Result<String> {
    let request = Request {
        service: "sts".into(),
        method: "POST".into(),
        path: "/".into(),
        headers: vec![Field { name: "content-type".into(), value: "application/x-www-form-urlencoded".into() }],
        body: b"Action=GetCallerIdentity&Version=2011-06-15".into(),
    };
    provider.url(&request)?;
    let approved = Approved { request, operation: "GetCallerIdentity".into(), write: false, items: Vec::new() };
    let response = transport.send(provider, &approved, Repeat::Freely).await?;
    match ["Account", "Code", "Message"].map(|name| element(&response, name)) {
        [Some(account), ..] if response.status == 200 => Ok(account),
        [_, Some(code), message] => Err(bad_input!(
            "AWS refused the credentials ({code}: {}). Renew them, and check that the region is enabled. {SIGN_IN}",
            message.unwrap_or_default()
        )),
        _ => {
            Err(anyhow!("the endpoint answered {} and does not look like AWS. Check AWS_ENDPOINT_URL", response.status))
        }
    }
}

fn element(response: &Response, name: &str) -> Option<String> {
    let document = roxmltree::Document::parse(str::from_utf8(&response.body).ok()?).ok()?;
    document.descendants().find(|node| node.tag_name().name() == name)?.text().map(clean)
}

pub fn is_throttle(response: &Response) -> bool {
    let from_json = || {
        let body: serde_json::Value = serde_json::from_slice(&response.body).ok()?;
        Some(body["__type"].as_str()?.rsplit('#').next()?.to_owned())
    };
    let from_header = || {
        let header = response.headers.iter().find(|header| header.name == "x-amzn-errortype")?;
        Some(header.value.split(':').next()?.to_owned())
    };
    element(response, "Code").or_else(from_json).or_else(from_header).is_some_and(|code| THROTTLES.contains(&&*code))
}

fn service(name: &str) -> Result<&'static AwsService> {
    khost_guard::aws_service(name).with_context(|| format!("khost does not know the AWS service {name:?}"))
}

impl Aws {
    pub fn url(&self, request: &Request) -> Result<Url> {
        let service = service(&request.service)?;
        let key =
            ServiceConfigKey::builder().service_id(&service.sdk_id).env("AWS_ENDPOINT_URL").profile("endpoint_url");
        let key = key.build()?;
        let configured = self.config.service_config().and_then(|settings| settings.load_config(key));
        let endpoint = match configured.as_deref().or(self.config.endpoint_url()).filter(|url| !url.is_empty()) {
            Some(url) => super::endpoint(url, "AWS_ENDPOINT_URL")?,
            // Their names follow no rule, and falling back to the plain endpoint would break a compliance promise.
            None if self.config.use_fips() == Some(true) => {
                return Err(bad_input!(
                    "khost does not pick FIPS endpoints. Set AWS_ENDPOINT_URL_<SERVICE> for {}",
                    service.sdk_id
                ));
            }
            None => Url::parse(&format!("https://{}", self.partition.locate(service, &self.region).0))?,
        };
        super::below(&endpoint, &request.path)
    }

    async fn credentials(&self) -> Result<Credentials> {
        let mut cached = self.credentials.lock().await;
        let lasts = |it: &&Credentials| it.expiry().is_none_or(|expiry| expiry > SystemTime::now() + RENEWAL);
        if let Some(credentials) = cached.as_ref().filter(lasts) {
            return Ok(credentials.clone());
        }
        let chain = self.config.credentials_provider().context("found no AWS credentials")?;
        let fresh = chain.provide_credentials().await.context("found no usable AWS credentials")?;
        // The signer panics on what cannot go in a header.
        if !fresh
            .access_key_id()
            .chars()
            .chain(fresh.session_token().unwrap_or_default().chars())
            .all(|c| c.is_ascii_graphic())
        {
            return Err(anyhow!("the AWS credentials hold a space, a line break or another stray character"));
        }
        Ok(cached.insert(fresh).clone())
    }

    pub async fn sign(&self, service_name: &str, request: &mut http::Request<Vec<u8>>) -> Result<Option<String>> {
        let (service, credentials) = (service(service_name)?, self.credentials().await?);
        let token = credentials.session_token().map(String::from);
        let identity = credentials.into();
        let parameters = v4::SigningParams::builder()
            .identity(&identity)
            .region(self.partition.locate(service, &self.region).1)
            .name(&service.signing_name)
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()?;
        let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let (url, body) = (request.uri().to_string(), SignableBody::Bytes(request.body()));
        let signable = SignableRequest::new(request.method().as_str(), url, headers, body)?;
        let (signature, _) = sign(signable, &parameters.into())?.into_parts();
        signature.apply_to_request_http1x(request);
        Ok(token)
    }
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
            ("Throttling", false),
        ] {
            assert_eq!(is_throttle(&Response { status: 400, headers: vec![], body: body.into() }), throttle, "{body}");
        }
    }
}
