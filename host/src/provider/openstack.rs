//! OpenStack. Keystone's token names the project, which is the account, and every service's endpoint.

mod answers;
mod catalog;
mod files;
mod keystone;
mod options;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use async_trait::async_trait;
use khost_guard::Request;
use serde_json::{Value, json};

use self::answers::Strangers;
use self::catalog::Catalog;
use self::keystone::Keystone;
use self::options::Options;
use super::{
    Account, Call, Credential, Issued, Provider, Received, Response, Route, Setup, Syntax, Vendor, Verdict, rest, urls,
};
use crate::exit::bad_input;

pub const VENDOR: Vendor = Vendor {
    name: "openstack",
    open: |setup| Box::pin(open(setup)),
    // No name is every cloud's. This stands for the usual region, or else the catalog's first.
    any_region: Some(""),
    policy: Some(access_rules),
    ..rest::VENDOR
};

/// The service that tells a plugin what the token said. No cloud is asked.
const CATALOG: &str = "catalog";

struct OpenStack {
    options: Options,
    keystone: Keystone,
    /// Of the first token.
    catalog: OnceLock<Catalog>,
    strangers: Strangers,
}

async fn open(setup: &Setup<'_>) -> Result<Box<dyn Provider>> {
    // An outside plugin may be given a token and endpoints, as for any REST API.
    if setup.config.signs_in() {
        return (rest::VENDOR.open)(setup).await;
    }
    if !setup.config.services.is_empty() {
        return Err(bad_input!("providers.openstack takes no services. Set TYPE_endpoint_override in clouds.yaml"));
    }
    let options = files::load(setup.choice)?;
    let keystone = Keystone::new(&options)?;
    Ok(Box::new(OpenStack { options, keystone, catalog: OnceLock::new(), strangers: Strangers::default() }))
}

#[async_trait]
impl Provider for OpenStack {
    async fn fetch(&self) -> Result<Issued<Credential>> {
        self.keystone.sign_in().await
    }

    fn route(&self, call: &Call) -> Result<Route> {
        let catalog = self.catalog.get().context("not signed in")?;
        let url = urls::below(catalog.endpoint(&call.request.service)?, &call.request.path)?;
        if call.write {
            self.strangers.spare(&call.request)?;
        }
        let syntax = if call.write { Syntax::Declared } else { Syntax::Json };
        // Every region has the same paths, so without this one's list would serve for another.
        Ok(Route { syntax, region: catalog.region.clone(), ..Route::to(url) })
    }

    fn own_answer(&self, Call { request, .. }: &Call) -> Option<Response> {
        let catalog = self.catalog.get().filter(|_| request.service == CATALOG)?;
        let status = if request.method == "GET" && request.path == "/login" { 200 } else { 404 };
        Some(Response { status, headers: Vec::new(), body: catalog.summary().to_string().into() })
    }

    fn account_request(&self) -> Option<Request> {
        None
    }

    fn account(&self, grant: Option<&Received>) -> Result<Account> {
        let token = self.keystone.token_in(grant.context("not signed in")?)?;
        let caller = Some(token.user.name.clone());
        let catalog = Catalog::new(token, &self.options)?;
        let (project, region) = (catalog.project.clone(), catalog.region.clone());
        // A renewed token is only asked whose it is, which the gateway then compares.
        if self.catalog.get().is_none() {
            self.options.confirm(&project.id, &project.name)?;
        }
        self.catalog.get_or_init(|| catalog);
        let settings = super::settings([("project", Some(project.id.clone())), ("region", Some(region))]);
        Ok(Account { settings, names: vec![project.id, project.name], caller })
    }

    /// A call that the access rules do not allow gets the same 401 as a token that has run out.
    fn classify(&self, call: &Call, received: &Received) -> Option<Verdict> {
        let service = &call.request.service;
        let cause = || format!("OpenStack's {service} service refuses each new token (401). Check the login's roles");
        (received.response.status == 401).then(|| Verdict::Denied(cause()))
    }

    fn withhold_secrets(&self, call: &Call, response: &mut Response) {
        let Some(mut body) = answers::parsed(response) else { return };
        if let Some(catalog) = self.catalog.get() {
            self.strangers.note(&call.request.service, &body, &catalog.project.id);
        }
        if answers::remove_secrets(&mut body) {
            response.body = body.to_string().into();
        }
    }

    fn client(&self) -> Option<&reqwest::Client> {
        Some(&self.keystone.client)
    }
}

/// For `openstack application credential create --access-rules`. A call is a service, a method and a path.
fn access_rules(_title: &str, calls: BTreeSet<String>) -> Value {
    let mut rules = BTreeSet::new();
    for call in &calls {
        let [service, method, path] = Vec::from_iter(call.splitn(3, ' '))[..] else { continue };
        let segments = path.split('/').skip(1).map(|segment| if segment.starts_with('{') { "*" } else { segment });
        // A rule is held to the whole path, and each cloud puts its own before a service's, or none.
        let start = if catalog::version_in_endpoint(service).is_some() { "/**/" } else { "/**" };
        let path = format!("{start}{}", Vec::from_iter(segments).join("/"));
        // A service heeds only the rules for the type that its operator gave it.
        let types = catalog::types(service).take(2).filter(|_| service != CATALOG);
        rules.extend(types.map(|service| (service, path.clone(), method)));
    }
    rules.iter().map(|(service, path, method)| json!({"service": service, "method": method, "path": path})).collect()
}
