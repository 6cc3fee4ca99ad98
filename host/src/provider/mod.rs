//! All that the host knows of each provider. A new one is a file with a [`Provider`] and a [`Vendor`], and a line in
//! [`VENDORS`].

mod aws;
#[cfg(feature = "azure")]
mod azure;
pub mod context_name;
mod google;
mod hetzner;
pub mod https;
mod message;
#[cfg(feature = "openstack")]
mod openstack;
pub mod organisation;
mod rest;
mod spotinst;
mod token;
mod urls;

use std::collections::BTreeSet;

use anyhow::Result;
use async_trait::async_trait;
use futures::future::BoxFuture;
use khost_guard::{Request, Service};
use serde_json::Value;

use self::context_name::ContextNames;
pub use self::message::*;
use self::organisation::Organisation;
use crate::config::ProviderConfig;
use crate::item::Settings;
use crate::scope::{Accounts, Choice, Place};
use crate::teardown::Cadence;

static VENDORS: &[Vendor] = &[
    aws::VENDOR,
    #[cfg(feature = "azure")]
    azure::VENDOR,
    google::VENDOR,
    hetzner::VENDOR,
    #[cfg(feature = "openstack")]
    openstack::VENDOR,
    spotinst::VENDOR,
];

/// The provider that a manifest names. One that is not built in is a REST API of the configuration file.
pub fn vendor(name: &str) -> &'static Vendor {
    VENDORS.iter().find(|vendor| vendor.name == name).unwrap_or(&rest::VENDOR)
}

type Opening<'a> = BoxFuture<'a, Result<Box<dyn Provider>>>;

/// What is known of a provider without signing in.
pub struct Vendor {
    pub name: &'static str,
    pub open: for<'a> fn(&'a Setup) -> Opening<'a>,
    /// The services that the configuration adds to the guard's.
    pub declare: fn(&ProviderConfig) -> Result<Vec<Service>>,
    /// A region that every account has, in which to ask for the others.
    pub any_region: Option<&'static str>,
    /// For `--role` and `--org`.
    pub organisation: Option<&'static dyn Organisation>,
    pub context_names: Option<ContextNames>,
    pub cadence: Cadence,
    pub policy: Option<WritePolicy>,
    /// The body of its 404 for what is gone, where one fits every operation. Only `khost plugin check` uses it.
    pub not_found: Option<&'static str>,
}

/// From a title and permissions to a document in the provider's own format.
pub type WritePolicy = fn(&str, BTreeSet<String>) -> Value;

/// What the user said about a provider.
pub struct Setup<'a> {
    pub name: &'a str,
    pub choice: &'a Choice,
    pub config: &'a ProviderConfig,
    pub accounts: &'a Accounts,
}

/// Whom a credential belongs to.
#[derive(Clone, Default)]
pub struct Account {
    /// What plugins are told of where they are.
    pub settings: Settings,
    /// All that the account is known by. Empty if nothing tells it from another at the same endpoint.
    pub names: Vec<String>,
    /// An ARN, or a service account's address.
    pub caller: Option<String>,
}

impl Account {
    pub fn place(&self, provider: &str) -> Place {
        let account = self.names.first().or(self.settings.get("account"));
        let [account, region] = [account, self.settings.get("region")].map(|it| it.cloned().unwrap_or_default());
        Place { provider: provider.into(), account, region }
    }
}

/// One provider in one region. The defaults suit a REST API that takes a token.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The gateway keeps it, and asks again when it runs out or is refused. An error says how to sign in.
    async fn fetch(&self) -> Result<Issued<Credential>>;

    fn route(&self, call: &Call) -> Result<Route>;

    /// The answer to a call that needs no request, since signing in has told it.
    fn own_answer(&self, _call: &Call) -> Option<Response> {
        None
    }

    fn sign(&self, _call: &Call, credential: &Credential, request: &mut http::Request<Vec<u8>>) -> Result<()> {
        request.headers_mut().extend(credential.headers.clone());
        Ok(())
    }

    /// The read that names the account, if one is needed. It is sent again whenever the credential changes.
    fn account_request(&self) -> Option<Request>;

    /// `answer` is that to [`Self::account_request`], or with no such read the credential's grant.
    fn account(&self, answer: Option<&Received>) -> Result<Account>;

    /// What an answer of 400 or more means, where its status alone does not tell.
    fn classify(&self, call: &Call, received: &Received) -> Option<Verdict>;

    /// Whether a plugin may read in `region` too, by calling `SERVICE@REGION`.
    fn reaches(&self, _region: &str) -> bool {
        false
    }

    /// Takes out of an answer the secrets that no plugin may see.
    fn withhold_secrets(&self, _call: &Call, _response: &mut Response) {}

    /// Its own client, if it has its own certificates. See [`https::builder`].
    fn client(&self) -> Option<&reqwest::Client> {
        None
    }
}

/// The settings that have a value.
fn settings<const N: usize>(values: [(&str, Option<String>); N]) -> Settings {
    values.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

pub fn get(service: &str, path: &str) -> Request {
    Request { service: service.into(), method: "GET".into(), path: path.into(), headers: Vec::new(), body: Vec::new() }
}
