//! AWS: endpoints, Signature Version 4, and whose account it is.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode,
    sign,
};
use aws_sigv4::sign::v4;
use aws_types::service_config::ServiceConfigKey;
use http::HeaderValue;
use khost_guard::{Field, Profile, Protocol, Request, Service};
use sha2::{Digest, Sha256};
use url::Url;

use super::aws_errors::{self, element};
use super::aws_regions::{Partition, Variant};
use super::renewal::Renewing;
use super::{Place, aws_credentials, urls};
use crate::config::{AwsProtocol, ProviderConfig, ServiceConfig};
use crate::exit::bad_input;
use crate::gateway::message::Received;
use crate::gateway::whole::Syntax;
use crate::item::Settings;
use crate::text::{self, clean};

const SIGN_IN: &str =
    "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws login` or `aws sso login`";

pub struct Aws {
    config: SdkConfig,
    region: String,
    partition: &'static Partition,
    declared: Vec<Service>,
    /// Those that khost.toml gives, by service.
    endpoints: BTreeMap<String, Url>,
    pub credentials: Renewing<Credentials>,
    caller: OnceLock<Caller>,
}

struct Caller {
    account: String,
    arn: Option<String>,
}

impl Aws {
    pub async fn new(place: &Place, options: &ProviderConfig) -> Result<Self> {
        let declared = declared(options)?;
        let endpoints = urls::of_services("aws", options)?;
        let config = aws_credentials::load(place.profile.as_deref(), place.region.as_deref()).await?;
        let region = config.region().ok_or_else(|| bad_input!("no AWS region is set. Give --region"))?.to_string();
        let aws = Self {
            partition: Partition::of(&region, &options.regions)?,
            config,
            region,
            declared,
            endpoints,
            credentials: Renewing::new(),
            caller: OnceLock::new(),
        };
        aws.credentials().await.map_err(|error| {
            let profile = place.profile.clone().or_else(|| text::variable("AWS_PROFILE"));
            let profile = profile.map(|name| format!("with the profile `{name}`, ")).unwrap_or_default();
            bad_input!("{}. {SIGN_IN}", clean(&format!("{profile}{error:#}")))
        })?;
        Ok(aws)
    }

    /// Asks whose credentials these are, which also proves them and the endpoint before any plugin runs.
    pub fn account_request() -> Request {
        Request {
            service: "sts".into(),
            method: "POST".into(),
            path: "/".into(),
            headers: vec![Field { name: "content-type".into(), value: "application/x-www-form-urlencoded".into() }],
            body: b"Action=GetCallerIdentity&Version=2011-06-15".into(),
        }
    }

    /// Takes the answer to [`Self::account_request`].
    pub fn settings(&self, received: &Received) -> Result<Settings> {
        if let Some(cause) = aws_errors::wrong_clock(received) {
            return Err(bad_input!("{cause}"));
        }
        let response = &received.response;
        match ["Account", "Code", "Message"].map(|name| element(response, name)) {
            [Some(account), ..] if response.status == 200 => {
                let caller = self.caller.get_or_init(|| Caller { account, arn: element(response, "Arn") });
                let place =
                    [("region", &*self.region), ("account", &caller.account), ("partition", self.partition.name)];
                Ok(place.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
            }
            [_, Some(code), message] => Err(bad_input!(
                "AWS refused the credentials ({code}: {}). Renew them, and check that the region is enabled. {SIGN_IN}",
                message.unwrap_or_default()
            )),
            _ => Err(anyhow!(
                "the endpoint answered {} and does not look like AWS. Check AWS_ENDPOINT_URL",
                response.status
            )),
        }
    }

    pub fn identity(&self) -> Option<&str> {
        self.caller.get()?.arn.as_deref()
    }

    fn service(&self, name: &str) -> Result<&Service> {
        let service = Profile::of("aws").service(name).or_else(|| self.declared.iter().find(|it| it.name == name));
        service.with_context(|| format!("khost does not know the AWS service {name:?}"))
    }

    /// The region whose endpoint serves `service`.
    pub fn region_of(&self, service: &str) -> &str {
        self.service(service).map_or(&self.region, |service| self.partition.signing_region(service, &self.region))
    }

    pub fn syntax(&self, service: &str) -> Syntax {
        match self.service(service).map(|service| &service.protocol) {
            Ok(Protocol::Query { .. } | Protocol::RestXml) => Syntax::Xml,
            _ => Syntax::Json,
        }
    }

    pub fn url(&self, request: &Request) -> Result<Url> {
        let service = self.service(&request.service)?;
        if let Some(endpoint) = self.endpoints.get(&service.name) {
            return urls::below(endpoint, &request.path);
        }
        let key =
            ServiceConfigKey::builder().service_id(&service.sdk_id).env("AWS_ENDPOINT_URL").profile("endpoint_url");
        let key = key.build()?;
        let configured = self.config.service_config().and_then(|settings| settings.load_config(key));
        if let Some(url) = configured.as_deref().or(self.config.endpoint_url()).filter(|url| !url.is_empty()) {
            return urls::below(&urls::endpoint(url, "AWS_ENDPOINT_URL")?, &request.path);
        }
        let variant = Variant {
            fips: self.config.use_fips() == Some(true),
            dual_stack: self.config.use_dual_stack() == Some(true),
        };
        let host = self.partition.host(service, &self.region, variant);
        let hosted = if service.name == "s3" { virtual_hosted(&host, &request.path) } else { None };
        Ok(Url::parse(&hosted.unwrap_or_else(|| format!("https://{host}{}", request.path)))?)
    }

    async fn credentials(&self) -> Result<Credentials> {
        self.credentials.get(aws_credentials::fetch(&self.config)).await
    }

    /// Returns the session token that the request now carries.
    pub async fn sign(&self, asked: &Request, request: &mut http::Request<Vec<u8>>) -> Result<Option<String>> {
        let (service, credentials) = (self.service(&asked.service)?, self.credentials().await?);
        let mut settings = SigningSettings::default();
        if service.name == "s3" {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
            self.add_s3_headers(asked, request.headers_mut())?;
        }
        let token = credentials.session_token().map(String::from);
        let identity = credentials.into();
        let parameters = v4::SigningParams::builder()
            .identity(&identity)
            .region(self.partition.signing_region(service, &self.region))
            .name(&service.signing_name)
            .time(SystemTime::now())
            .settings(settings)
            .build()?;
        let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let (url, body) = (request.uri().to_string(), SignableBody::Bytes(request.body()));
        let signable = SignableRequest::new(request.method().as_str(), url, headers, body)?;
        let (signature, _) = sign(signable, &parameters.into())?.into_parts();
        signature.apply_to_request_http1x(request);
        Ok(token)
    }

    fn add_s3_headers(&self, asked: &Request, headers: &mut http::HeaderMap) -> Result<()> {
        // Buckets' names are shared by all accounts, and a stranger's bucket may let anyone in.
        if !split_bucket(&asked.path).0.is_empty() {
            let account = &self.caller.get().context("the account is not known")?.account;
            headers.insert("x-amz-expected-bucket-owner", account.parse()?);
        }
        // Deleting objects needs a checksum of the list.
        if !asked.body.is_empty() {
            headers.insert("x-amz-sdk-checksum-algorithm", HeaderValue::from_static("SHA256"));
            headers.insert(
                "x-amz-checksum-sha256",
                aws_smithy_types::base64::encode(Sha256::digest(&asked.body)).parse()?,
            );
        }
        Ok(())
    }
}

/// The bucket in one of S3's paths, and the query with its question mark.
fn split_bucket(path: &str) -> (&str, &str) {
    let (bucket, query) = path.split_at(path.find('?').unwrap_or(path.len()));
    (bucket.trim_matches('/'), query)
}

/// S3 prefers the bucket in the host, and its FIPS endpoints need it there. Its certificates cover one label only.
fn virtual_hosted(host: &str, path: &str) -> Option<String> {
    let (bucket, query) = split_bucket(path);
    let is_label = (3..=63).contains(&bucket.len())
        && bucket.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    is_label.then(|| format!("https://{bucket}.{host}/{query}"))
}

pub fn declared(options: &ProviderConfig) -> Result<Vec<Service>> {
    // A built-in service may be given an endpoint, and keeps its own protocol and floor.
    let added = options.services.iter().filter(|(name, _)| Profile::of("aws").service(name).is_none());
    added.map(|(name, config)| declare(name, config)).collect()
}

fn declare(name: &str, config: &ServiceConfig) -> Result<Service> {
    let table = format!("providers.aws.services.{}", clean(name));
    let missing = |key: &str| bad_input!("{table} needs `{key}`. The service's API model, or its reference, gives it");
    let json = |version: &str| {
        let target = config.target.clone().ok_or_else(|| missing("target"))?;
        anyhow::Ok(Protocol::Json { target, version: version.into() })
    };
    let protocol = match config.protocol.ok_or_else(|| missing("protocol"))? {
        AwsProtocol::Query => {
            Protocol::Query { version: config.api_version.clone().ok_or_else(|| missing("api-version"))? }
        }
        AwsProtocol::Json10 => json("1.0")?,
        AwsProtocol::Json11 => json("1.1")?,
        AwsProtocol::RestJson => Protocol::RestJson,
    };
    let mut service = Service::new(name, config.signing_name.as_deref().unwrap_or(name), protocol);
    service.global = config.global;
    if let Some(prefix) = &config.host_prefix {
        service.host_prefix.clone_from(prefix);
    }
    if let Some(odd) = [&service.signing_name, &service.host_prefix].into_iter().find(|text| !urls::is_host_part(text))
    {
        return Err(bad_input!("{table}: {odd:?} must be lower-case letters, digits, hyphens and dots"));
    }
    Ok(service)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_goes_in_the_host_only_if_it_is_one_label() {
        let hosted = |path| virtual_hosted("s3.test", path);
        assert_eq!(hosted("/logs-1?tagging=").as_deref(), Some("https://logs-1.s3.test/?tagging="));
        assert_eq!(hosted("/logs-1").as_deref(), Some("https://logs-1.s3.test/"));
        assert_eq!(["/", "/?max-buckets=9", "/a.b.c", "/Old_Name"].map(hosted), [None, None, None, None]);
    }
}
