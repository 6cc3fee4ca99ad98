//! Resource Manager's requests, pages and refusals. Paths here start below the subscription.

use std::cell::RefCell;
use std::collections::BTreeSet;

use khost_kit::prelude::*;
use khost_kit::sdk::cloud::{Request, escape};
use khost_kit::sdk::{Operation, try_join};

/// Of the subscription, its groups and its list of all resources.
pub const VERSION: &str = "2022-12-01";
pub const ROOT: &str = "/subscriptions/{subscription}";

pub const API: Api = Api { service: "management", paging: Paging::Link { told: "nextLink" }, explain, ..Api::PLAIN };

const GONE: &[&str] =
    &["NotFound", "ParentResourceNotFound", "ResourceGroupNotFound", "ResourceNotFound", "RoleAssignmentNotFound"];
/// Nothing of a provider can exist where that is not registered, or not offered.
const UNREGISTERED: &[&str] =
    &["InvalidResourceNamespace", "MissingSubscriptionRegistration", "SubscriptionNotRegistered"];
/// Parts of the codes for what is in use or busy. Networking gives most of them the status 400.
const PASSING: &[&str] = &[
    "AnotherOperationInProgress",
    "CannotBeDeleted",
    "CannotDelete",
    "DeletionBlocked",
    "InUse",
    "PreventDelete",
    "ReservedForAnother",
    "RetryableError",
];

pub fn explain(failure: &mut Failure) {
    let code = failure.body.text("error/code");
    if failure.status == 404 && GONE.contains(&code) {
        failure.cause = Cause::Gone;
    } else if code == "ScopeLocked" {
        failure.cause = Cause::Protected;
    } else if PASSING.iter().any(|part| code.contains(part)) {
        failure.cause = Cause::Blocked;
    }
}

pub fn operation(method: &str, path: &str, permission: &str) -> Operation {
    Operation::new(API.service, &format!("{method} {ROOT}{path}")).needing(&[permission])
}

pub fn reads() -> Vec<Operation> {
    vec![
        operation("GET", "", "Microsoft.Resources/subscriptions/read"),
        operation("GET", "/resources", "Microsoft.Resources/subscriptions/resources/read"),
    ]
}

pub struct Arm {
    /// The subscription's id, as a path.
    pub root: String,
}

impl Arm {
    pub fn new(scope: &Scope) -> Result<Self> {
        Ok(Self { root: format!("/subscriptions/{}", escape(scope.require("project")?)) })
    }

    pub fn request(&self, method: &str, path: &str, version: &str) -> Request {
        API.request(method, format!("{}{path}", self.root)).query("api-version", version)
    }

    /// What `pick` makes of a list in the whole subscription.
    pub async fn list<T>(&self, request: Request, pick: impl Fn(Record) -> Result<Option<T>>) -> Result<Vec<T>> {
        match API.list(request, "value", pick).await {
            Err(failure) if UNREGISTERED.contains(&failure.body.text("error/code")) => Ok(Vec::new()),
            list => Ok(list?),
        }
    }

    /// The same in a group or a resource, which may have gone.
    pub async fn list_in<T>(&self, request: Request, pick: impl Fn(Record) -> Result<Option<T>>) -> Result<Vec<T>> {
        match API.list(request, "value", pick).await {
            Err(failure) if failure.cause == Cause::Gone => Ok(Vec::new()),
            list => Ok(list?),
        }
    }

    /// Of every type, with tags and no properties.
    pub fn all_resources(&self) -> Request {
        self.request("GET", "/resources", VERSION).query("$expand", "createdTime")
    }

    /// Every subscription has some sixty regions, and each would be read by the same lists.
    pub async fn regions_in_use(&self) -> Result<Vec<String>> {
        let regions = RefCell::new(BTreeSet::new());
        let note = |record: Record| {
            regions.borrow_mut().extend(region(&record));
            Ok(None::<()>)
        };
        let groups = self.request("GET", "/resourceGroups", VERSION);
        try_join!(self.list(groups, note), self.list(self.all_resources(), note))?;
        Ok(regions.take().into_iter().collect())
    }

    /// It is only a courtesy, so a failure is none.
    pub async fn display_name(&self) -> Option<String> {
        let subscription = API.call(self.request("GET", "", VERSION)).await.ok()?;
        subscription["displayName"].as_str().map(String::from)
    }
}

/// Some providers write `West Europe` for `westeurope`.
pub fn region(record: &Record) -> Option<String> {
    Some(record.text("location").replace(' ', "").to_lowercase()).filter(|it| !it.is_empty() && it != "global")
}
