//! AWS: endpoints, Signature Version 4, and whose account it is.

mod context_names;
mod credentials;
mod errors;
mod mfa;
mod organisation;
mod regions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Once, OnceLock};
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
use aws_smithy_types::base64;
use aws_types::service_config::ServiceConfigKey;
use http::HeaderValue;
use khost_guard::{Profile, Protocol, Request, Service};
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
    context_names: Some(context_names::EKS),
    organisation: Some(&organisation::Organizations),
    policy: Some(policy),
    // Each operation has a code of its own.
    not_found: None,
    ..rest::VENDOR
};

const SIGN_IN: &str =
    "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws login` or `aws sso login`";
const NO_FIPS: &str = "note: AWS has no FIPS endpoint for the Tagging API, S3's list of buckets, or a bucket with a dot \
                       in its name. Those requests go to the usual endpoint.";
/// The most characters that IAM takes for a managed policy, white space aside.
const MANAGED_POLICY_SIZE: usize = 6144;

struct Aws {
    config: SdkConfig,
    /// The roles to assume by hand, if one of them asks for an MFA code.
    roles: Option<mfa::Chain>,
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
    let (config, roles) = credentials::load(choice.profile.as_deref(), choice.region.as_deref()).await?;
    let region = config.region().ok_or_else(|| bad_input!("no AWS region is set. Give --region"))?.to_string();
    let partition = Partition::of(&region, &options.regions)?;
    let profile = choice.profile.clone().or_else(|| text::variable("AWS_PROFILE"));
    Ok(Box::new(Aws { config, roles, profile, region, partition, declared, endpoints, account: OnceLock::new() }))
}

#[async_trait]
impl Provider for Aws {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        credentials::fetch(&self.config, self.roles.as_ref()).await.map_err(|error| {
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
            region: self.partition.signing_region(service, self.region(call)).into(),
            quota_name: format!("{} {bucket}", service.name),
            refill: None,
            syntax: if is_xml { Syntax::Xml } else { Syntax::Json },
            ..Route::to(self.url(service, call)?)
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
            .region(self.partition.signing_region(service, self.region(call)))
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
        let form = "Action=GetCallerIdentity&Version=2011-06-15".into();
        Some(organisation::post("sts", "application/x-www-form-urlencoded", form))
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
                    ("partition", Some(self.partition.name.clone())),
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

    fn classify(&self, call: &Call, received: &Received) -> Option<Verdict> {
        if errors::is_throttle(&received.response) {
            return Some(Verdict::Throttled);
        }
        // IAM refuses a session token that was issued without MFA, and STS any key in a region that is not enabled.
        let may_be_alone = matches!(call.request.service.as_str(), "iam" | "sts");
        let revoked =
            || errors::revoked(&received.response).map(if may_be_alone { Verdict::Denied } else { Verdict::Rejected });
        errors::wrong_clock(received).or_else(|| errors::expired(received)).map(Verdict::Rejected).or_else(revoked)
    }

    fn reaches(&self, region: &str) -> bool {
        self.partition.could_have(region)
    }
}

impl Aws {
    fn region<'a>(&'a self, call: &'a Call) -> &'a str {
        call.region.as_ref().unwrap_or(&self.region)
    }

    fn service(&self, name: &str) -> Result<&Service> {
        let found = Profile::of("aws").service(name).or_else(|| self.declared.iter().find(|it| it.name == name));
        let found = found.or(Some(&*organisation::SERVICE).filter(|it| it.name == name));
        found.with_context(|| format!("khost does not know the AWS service {name:?}"))
    }

    fn url(&self, service: &Service, call: &Call) -> Result<Url> {
        let path = &call.request.path;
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
        let (bucket, path) = if service.name == "s3" { virtual_hosted(path) } else { (String::new(), path.clone()) };
        let (wants_fips, has_fips) = (self.config.use_fips() == Some(true), has_fips(&service.name, &bucket));
        if wants_fips && !has_fips {
            static NOTED: Once = Once::new();
            NOTED.call_once(|| text::note(NO_FIPS));
        }
        let variant = Variant { fips: wants_fips && has_fips, dual_stack: self.config.use_dual_stack() == Some(true) };
        let host = self.partition.host(service, self.region(call), variant);
        Ok(Url::parse(&format!("https://{bucket}{host}{path}"))?)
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
            headers.insert("x-amz-checksum-sha256", base64::encode(Sha256::digest(&asked.body)).parse()?);
        }
        Ok(())
    }
}

/// The bucket in one of S3's paths, and what follows it.
fn split_bucket(path: &str) -> (&str, &str) {
    let path = path.strip_prefix('/').unwrap_or(path);
    path.split_at(path.find(['/', '?']).unwrap_or(path.len()))
}

/// What goes before the host, and the path. S3 prefers the bucket in the host, but its certificates cover one label only.
fn virtual_hosted(path: &str) -> (String, String) {
    let (bucket, rest) = split_bucket(path);
    if (3..=63).contains(&bucket.len()) && urls::is_host_part(bucket) && !bucket.contains('.') {
        return (format!("{bucket}."), format!("/{}", rest.strip_prefix('/').unwrap_or(rest)));
    }
    (String::new(), path.into())
}

/// AWS's endpoint rules give FIPS hosts for these too, but no such host exists.
fn has_fips(service: &str, bucket_in_host: &str) -> bool {
    service != "tagging" && (service != "s3" || !bucket_in_host.is_empty())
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
    let signing_name = config.signing_name.as_deref().unwrap_or(name);
    let host_prefix = config.host_prefix.as_deref().unwrap_or(signing_name);
    if let Some(odd) = [signing_name, host_prefix].into_iter().find(|text| !urls::is_host_part(text)) {
        return Err(bad_input!("{table}: {odd:?} must be lower-case letters, digits, hyphens and dots"));
    }
    let mut service = Service::new(name, signing_name, protocol);
    (service.global, service.host_prefix) = (config.global, host_prefix.into());
    Ok(service)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_goes_in_the_host_only_if_it_is_one_label() {
        let hosted = |path| <[String; 2]>::from(virtual_hosted(path)).join("HOST");
        assert_eq!(hosted("/logs-1?tagging="), "logs-1.HOST/?tagging=");
        assert_eq!(hosted("/logs-1"), "logs-1.HOST/");
        assert_eq!(hosted("/logs-1//a%01/b?versionId=1"), "logs-1.HOST//a%01/b?versionId=1");
        for path in ["/", "/?max-buckets=9", "/a.b.c", "/Old_Name"] {
            assert_eq!(hosted(path), format!("HOST{path}"));
        }
    }

    #[test]
    fn fips_is_asked_only_of_hosts_that_exist() {
        let fips = |service, path| has_fips(service, &virtual_hosted(path).0);
        assert!(fips("s3", "/logs-1?tagging=") && fips("ec2", "/"));
        assert!(!fips("s3", "/") && !fips("s3", "/a.b.c") && !fips("tagging", "/"));
    }
}
