//! Profiles with `mfa_serial`, a key that the SDK ignores.

use anyhow::{Context, Result, ensure};
use aws_config::SdkConfig;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::profile::{Profile, ProfileFileCredentialsProvider};
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::os_shim_internal::{Env, Fs};

use crate::text;

/// Roles that are assumed one with the other's keys.
pub struct Chain {
    first_keys: SharedCredentialsProvider,
    /// The first to be assumed is last.
    roles: Vec<Profile>,
}

impl Chain {
    /// The chain of the profile in force, if any role in it needs a code. The SDK reports what is wrong with the files.
    pub async fn find(named: Option<&str>, context: &ProviderConfig) -> Option<Self> {
        if named.is_none() && text::variable("AWS_ACCESS_KEY_ID").is_some() {
            return None;
        }
        let named = named.map(|name| name.to_owned().into());
        let profiles = aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), named).await.ok()?;
        let (mut roles, mut profile) = (Vec::<Profile>::new(), profiles.get_profile(profiles.selected_profile())?);
        let first_keys = loop {
            if let Some(keys) = own_keys(profile).filter(|_| !roles.is_empty()) {
                break SharedCredentialsProvider::new(keys);
            }
            let is_role = profile.get("role_arn").is_some() && !roles.contains(profile);
            match (profile.get("source_profile"), profile.get("credential_source")) {
                (Some(source), _) if is_role => {
                    roles.push(profile.clone());
                    profile = profiles.get_profile(source)?;
                }
                (None, Some("Environment")) if is_role => {
                    roles.push(profile.clone());
                    break SharedCredentialsProvider::new(EnvironmentVariableCredentialsProvider::new());
                }
                _ => {
                    let by_sdk = ProfileFileCredentialsProvider::builder().configure(context);
                    break SharedCredentialsProvider::new(by_sdk.profile_name(profile.name()).build());
                }
            }
        };
        roles.iter().any(|role| role.get("mfa_serial").is_some()).then_some(Self { first_keys, roles })
    }

    pub async fn assume(&self, config: &SdkConfig) -> Result<Credentials> {
        let mut keys = self.first_keys.provide_credentials().await.context("found no usable AWS credentials")?;
        for role in self.roles.iter().rev() {
            let setting = |key: &str| role.get(key).map(String::from);
            let code = match setting("mfa_serial") {
                Some(device) => Some(ask_for_code(&device, role.name()).await?),
                None => None,
            };
            let sts = aws_sdk_sts::config::Builder::from(config).credentials_provider(keys).build();
            let request = aws_sdk_sts::Client::from_conf(sts)
                .assume_role()
                .set_role_arn(setting("role_arn"))
                .role_session_name(role.get("role_session_name").unwrap_or("khost"))
                .set_external_id(setting("external_id"))
                .set_duration_seconds(role.get("duration_seconds").and_then(|seconds| seconds.parse().ok()))
                .set_serial_number(setting("mfa_serial"))
                .set_token_code(code);
            let refused = || format!("cannot assume the role of the profile `{}`, which takes MFA", role.name());
            let granted = request.send().await.with_context(refused)?.credentials.with_context(refused)?;
            let (token, expiry) = (Some(granted.session_token), granted.expiration.try_into().ok());
            keys = Credentials::new(granted.access_key_id, granted.secret_access_key, token, expiry, "khost");
        }
        Ok(keys)
    }
}

fn own_keys(profile: &Profile) -> Option<Credentials> {
    let (id, secret) = (profile.get("aws_access_key_id")?, profile.get("aws_secret_access_key")?);
    Some(Credentials::new(id, secret, profile.get("aws_session_token").map(String::from), None, "khost"))
}

async fn ask_for_code(device: &str, profile: &str) -> Result<String> {
    text::note(format_args!("Enter the MFA code for {device}:"));
    let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await?.transpose()?;
    let code = line.unwrap_or_default().replace(char::is_whitespace, "");
    ensure!(
        code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit()),
        "`mfa_serial` asks for an MFA code of six digits, and standard input gave none. Run in a terminal, or use the \
         keys that `aws configure export-credentials --profile {profile} --format env` prints"
    );
    Ok(code)
}
