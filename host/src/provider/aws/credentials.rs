//! The SDK's settings and its chain of credentials.

use anyhow::{Context, Result, ensure};
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::{Connector, tls};
use aws_smithy_runtime_api::client::http::{SharedHttpClient, SharedHttpConnector, http_client_fn};

use super::mfa::Chain;
use crate::provider::https::extra_certificates;
use crate::provider::{Credential, Issued};

pub async fn load(profile: Option<&str>, region: Option<&str>) -> Result<(SdkConfig, Option<Chain>)> {
    let client = credentials_client()?;
    let mut loader = aws_config::defaults(BehaviorVersion::latest()).http_client(client.clone());
    if let Some(profile) = profile {
        loader = loader.profile_name(profile);
    }
    if let Some(region) = region {
        loader = loader.region(Region::new(region.to_owned()));
    }
    let config = loader.load().await;
    // Assuming a role needs the region, which may itself come from the profile.
    let context = aws_config::provider_config::ProviderConfig::default()
        .with_http_client(client)
        .with_region(config.region().cloned())
        .with_use_fips(config.use_fips())
        .with_use_dual_stack(config.use_dual_stack());
    let roles = Chain::find(profile, &context).await;
    let Some(profile) = profile else { return Ok((config, roles)) };
    // As in AWS's own tools, the flag beats keys in the environment, which the default chain tries first.
    let from_profile = ProfileFileCredentialsProvider::builder().configure(&context).profile_name(profile).build();
    Ok((config.into_builder().credentials_provider(SharedCredentialsProvider::new(from_profile)).build(), roles))
}

pub async fn fetch(config: &SdkConfig, roles: Option<&Chain>) -> Result<Issued<Credential>> {
    let chain = config.credentials_provider().context("found no AWS credentials")?;
    let fresh = match roles {
        Some(roles) => roles.assume(config).await?,
        None => chain.provide_credentials().await.context("found no usable AWS credentials")?,
    };
    issued(&fresh)
}

pub fn issued(fresh: &Credentials) -> Result<Issued<Credential>> {
    // The signer panics on what cannot go in a header.
    let in_headers = [fresh.access_key_id(), fresh.session_token().unwrap_or_default()].concat();
    ensure!(
        in_headers.chars().all(|letter| letter.is_ascii_graphic()),
        "the AWS credentials hold a space, a line break or another stray character"
    );
    let lasts = fresh.expiry().map(|expiry| expiry.duration_since(std::time::SystemTime::now()).unwrap_or_default());
    let key = (fresh.access_key_id().into(), fresh.secret_access_key().into());
    let token = fresh.session_token().map(String::from);
    Ok(Issued { value: Credential { key, token, ..Credential::default() }, lasts })
}

/// For the chain's own calls: STS, SSO, container and instance metadata.
/// The SDK's own client would read the system's certificates at once, even for keys that take no call.
fn credentials_client() -> Result<SharedHttpClient> {
    let trust =
        extra_certificates()?.into_iter().fold(tls::TrustStore::default(), tls::TrustStore::with_pem_certificate);
    let context = tls::TlsContext::builder().with_trust_store(trust).build()?;
    Ok(http_client_fn(move |settings, components| {
        let mut connector = Connector::builder().proxy_config(ProxyConfig::from_env());
        connector.set_connector_settings(Some(settings.clone())).set_sleep_impl(components.sleep_impl());
        let connector = connector.tls_provider(tls::Provider::Rustls(CryptoMode::Ring)).tls_context(context.clone());
        SharedHttpConnector::new(connector.build())
    }))
}
