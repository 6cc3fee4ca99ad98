//! AWS: endpoints, Signature Version 4, and whose account it is.

mod credentials;
mod errors;
mod regions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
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
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use self::errors::element;
use self::regions::{Partition, Variant};
use super::{Account, Call, Credential, Issued, Provider, Received, Route, Setup, Syntax, Vendor, Verdict, rest, urls};
use crate::config::{AwsProtocol, ProviderConfig, ServiceConfig};
use crate::exit::bad_input;
use crate::text::{self, clean};

pub const VENDOR: Vendor = Vendor {
    name: "aws",
    open: |setup| Box::pin(open(setup)),
    declare: declared,
    any_region: Some("us-east-1"),
    policy: Some(policy),
    // Each operation has a code of its own.
    not_found: None,
    ..rest::VENDOR
};

const SIGN_IN: &str =
    "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws login` or `aws sso login`";
/// The most characters that IAM takes for a managed policy, white space aside.
const MANAGED_POLICY_SIZE: usize = 6144;

struct Aws {
    config: SdkConfig,
    /// The one that was named, by the flag or the variable.
    profile: Option<String>,
    region: String,
    partition: &'static Partition,
    declared: Vec<Service>,
    /// Those that khost.toml gives, by service.
    endpoints: BTreeMap<String, Url>,
    account: OnceLock<String>,
}

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    let Setup { name, choice, config: options, .. } = *setup;
    options.refuse_sign_in(name, "AWS_ENDPOINT_URL")?;
    let (declared, endpoints) = (declared(options)?, urls::of_services(name, options)?);
    let config = credentials::load(choice.profile.as_deref(), choice.region.as_deref()).await?;
    let region = config.region().ok_or_else(|| bad_input!("no AWS region is set. Give --region"))?.to_string();
    let partition = Partition::of(&region, &options.regions)?;
    let profile = choice.profile.clone().or_else(|| text::variable("AWS_PROFILE"));
    Ok(Box::new(Aws { config, profile, region, partition, declared, endpoints, account: OnceLock::new() }))
}

#[async_trait]
impl Provider for Aws {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        credentials::fetch(&self.config).await.map_err(|error| {
            let profile = self.profile.as_ref().map(|name| format!("with the profile `{name}`, ")).unwrap_or_default();
            anyhow!("{profile}{error:#}. {SIGN_IN}")
        })
    }

    fn route(&self, call: &Call) -> Result<Route> {
        let service = self.service(&call.request.service)?;
        // EC2 alone keeps a bucket for each action.
        let bucket = match (service.name.as_str(), call.write) {
            ("ec2", _) => call.operation.as_str(),
            (_, true) => "write",
            (_, false) => "read",
        };
        let is_xml = matches!(service.protocol, Protocol::Query { .. } | Protocol::RestXml);
        Ok(Route {
            region: self.partition.signing_region(service, &self.region).into(),
            quota_name: format!("{} {bucket}", service.name),
            refill: None,
            syntax: if is_xml { Syntax::Xml } else { Syntax::Json },
            ..Route::to(self.url(service, &call.request.path)?)
        })
    }

    fn sign(&self, call: &Call, credential: &Credential, request: &mut http::Request<Vec<u8>>) -> Result<()> {
        let service = self.service(&call.request.service)?;
        let mut settings = SigningSettings::default();
        if service.name == "s3" {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
            self.add_s3_headers(&call.request, request.headers_mut())?;
        }
        let Credential { key: (id, secret), token, .. } = credential;
        let identity = Credentials::new(id, secret, token.clone(), None, "khost").into();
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
        Ok(())
    }

    /// It also proves the credentials and the endpoint before any plugin runs.
    fn account_request(&self) -> Option<Request> {
        Some(Request {
            method: "POST".into(),
            headers: vec![Field { name: "content-type".into(), value: "application/x-www-form-urlencoded".into() }],
            body: b"Action=GetCallerIdentity&Version=2011-06-15".into(),
            ..super::get("sts", "/")
        })
    }

    fn account(&self, answer: Option<&Received>) -> Result<Account> {
        let received = answer.context("STS was not asked")?;
        if let Some(cause) = errors::wrong_clock(received) {
            return Err(bad_input!("{cause}"));
        }
        let response = &received.response;
        match ["Account", "Code", "Message"].map(|name| element(response, name)) {
            [Some(account), ..] if response.status == 200 => {
                self.account.get_or_init(|| account.clone());
                let settings = super::settings([
                    ("region", Some(self.region.clone())),
                    ("account", Some(account.clone())),
                    ("partition", Some(self.partition.name.to_owned())),
                ]);
                Ok(Account { settings, names: vec![account], caller: element(response, "Arn") })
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

    fn classify(&self, _: &Call, received: &Received) -> Option<Verdict> {
        if errors::is_throttle(&received.response) {
            return Some(Verdict::Throttled);
        }
        errors::wrong_clock(received).or_else(|| errors::expired(received)).map(Verdict::Rejected)
    }
}

impl Aws {
    fn service(&self, name: &str) -> Result<&Service> {
        let found = Profile::of("aws").service(name).or_else(|| self.declared.iter().find(|it| it.name == name));
        found.with_context(|| format!("khost does not know the AWS service {name:?}"))
    }

    fn url(&self, service: &Service, path: &str) -> Result<Url> {
        if let Some(endpoint) = self.endpoints.get(&service.name) {
            return urls::below(endpoint, path);
        }
        let key =
            ServiceConfigKey::builder().service_id(&service.sdk_id).env("AWS_ENDPOINT_URL").profile("endpoint_url");
        let key = key.build()?;
        let configured = self.config.service_config().and_then(|settings| settings.load_config(key));
        if let Some(url) = configured.as_deref().or(self.config.endpoint_url()).filter(|url| !url.is_empty()) {
            return urls::below(&urls::endpoint(url, "AWS_ENDPOINT_URL")?, path);
        }
        let variant = Variant {
            fips: self.config.use_fips() == Some(true),
            dual_stack: self.config.use_dual_stack() == Some(true),
        };
        let host = self.partition.host(service, &self.region, variant);
        let hosted = if service.name == "s3" { virtual_hosted(&host, path) } else { None };
        Ok(Url::parse(&hosted.unwrap_or_else(|| format!("https://{host}{path}")))?)
    }

    fn add_s3_headers(&self, asked: &Request, headers: &mut http::HeaderMap) -> Result<()> {
        // Buckets' names are shared by all accounts, and a stranger's bucket may let anyone in.
        if !split_bucket(&asked.path).0.is_empty() {
            let account = self.account.get().context("the account is not known")?;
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

fn policy(title: &str, permissions: BTreeSet<String>) -> Value {
    let policy =
        json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": permissions, "Resource": "*"}]});
    let size = policy.to_string().len();
    if size > MANAGED_POLICY_SIZE {
        text::note(format_args!(
            "warning: the policy `{title}` has {size} characters, and IAM takes {MANAGED_POLICY_SIZE} for a managed \
             one. Divide its actions between several policies"
        ));
    }
    policy
}

fn declared(options: &ProviderConfig) -> Result<Vec<Service>> {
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
