//! The service accounts that kOps makes for each role.

use std::collections::BTreeSet;

use khost_sdk::{Claim, Description, Evidence, Item, Progress, Result, Value};

use crate::api::{self, Api, IAM};
use crate::names::Stem;
use crate::record::Record;
use crate::survey::{Survey, kept, name_rule, note};

pub const KIND: &str = "ServiceAccount";
const ROLES: [&str; 3] = ["control-plane", "node", "bastion"];
/// The longest id of an account.
const LIMIT: usize = 30;

pub fn describe(manifest: Description) -> Description {
    let delete = IAM.operation("DELETE", "serviceAccounts/{account}", &["iam.serviceAccounts.delete"]);
    manifest
        .read(IAM.operation("GET", "serviceAccounts", &["iam.serviceAccounts.list"]))
        .read(IAM.operation("GET", "serviceAccounts/{account}", &["iam.serviceAccounts.get"]))
        .source(KIND, &[], &[KIND])
        .kind(KIND, super::BATCH, vec![delete.bind("account", "id")])
}

async fn list(api: &Api<'_>) -> Result<Vec<Value>> {
    let request = api.request(IAM, "GET", "serviceAccounts").query("pageSize", "100");
    Ok(api::list(request.query("fields", "nextPageToken,accounts(email,uniqueId)"), "accounts", |_| true).await?)
}

fn id_of(email: &str) -> &str {
    email.split('@').next().unwrap_or(email)
}

fn accounts_of(machine: &Record) -> Vec<&str> {
    machine.texts(&machine.setting("serviceAccounts/email"))
}

pub async fn discover(api: &Api<'_>) -> Result<Vec<Item>> {
    let (survey, accounts) = Survey::with(api, list(api)).await?;
    let in_use: BTreeSet<_> = survey.machines().flat_map(accounts_of).collect();
    let items = accounts.iter().filter_map(|account| {
        let email = account["email"].as_str()?;
        let item = |claim: Claim, evidence: Evidence| {
            let mut item = Item::new(KIND, email, claim, evidence).labelled(id_of(email));
            item.incarnation = account["uniqueId"].as_str().map(Into::into);
            item
        };
        let uses = |machine: &&Record| accounts_of(machine).contains(&email);
        let is_named = |role: &&&str| survey.stem.suffixed(role, LIMIT).is_some_and(|id| id == id_of(email));
        let Some(role) = ROLES.iter().find(is_named) else {
            let why = "the cluster uses it, but it is not named for the cluster";
            return in_use.contains(email).then(|| item(Claim::Shared, note(why)));
        };
        let item = survey.global(item(Claim::Owned, name_rule(role)));
        let mut users = survey.project.machines().filter(uses).filter_map(Record::cluster_name);
        Some(match users.find(|&cluster| cluster != api.cluster) {
            Some(cluster) => kept(item, format!("the cluster {cluster} uses it too")),
            None => item,
        })
    });
    Ok(items.collect())
}

/// The clusters that an account's id gives away. `node-` and `bastion-` start too many other ids.
pub async fn stems(api: &Api<'_>) -> Result<Vec<Stem>> {
    let accounts = list(api).await?;
    Ok(accounts.iter().filter_map(|it| Stem::after(ROLES[0], id_of(it["email"].as_str()?), LIMIT)).collect())
}

pub async fn read(api: &Api<'_>, item: &Item) -> Result<Option<Value>> {
    let account = api::call_if_exists(api.request(IAM, "GET", &format!("serviceAccounts/{}", item.key.id))).await?;
    Ok(account.filter(|account| item.incarnation.as_deref().is_none_or(|id| account["uniqueId"] == id)))
}

pub async fn delete(api: &Api<'_>, item: &Item) -> Result<Progress> {
    api::call_if_exists(api.request(IAM, "DELETE", &format!("serviceAccounts/{}", item.key.id))).await?;
    Ok(Progress::Gone)
}

pub async fn poll(api: &Api<'_>, item: &Item) -> Result<Progress> {
    Ok(read(api, item).await?.map_or(Progress::Gone, |_| Progress::Blocked("it still exists".into())))
}
