//! A kind outside Compute Engine, whose resources are read and deleted one at a time.

use std::collections::BTreeMap;

use khost_kit::rest::{Failure, Record};
use khost_kit::sdk::{Description, Error, Item, Progress, Result, Scope, Watch, try_join_all};
use khost_kit::{Kind, Task, each};

use crate::api::{self, Api, BATCH, Service};
use crate::link::last_segment;
use crate::record::Resource;
use crate::refusal;
use crate::rules::{Detail, Fact, region_of};

const OPERATION: &str = "locations/{location}/operations/{operation}";

pub struct Entity {
    pub kind: &'static str,
    pub service: Service,
    /// Below the project. Each placeholder is a selector's name, and the last is the resource's own.
    pub path: &'static str,
    /// How its permissions start.
    pub iam: &'static str,
    /// Where a list has its records, what else is read of that list, and of each record.
    pub records: &'static str,
    pub envelope: &'static str,
    pub fields: &'static str,
    /// For a list whose pages would be short.
    pub page_size: Option<&'static str>,
    /// Takes the project's id too.
    pub read: fn(&Record, &str) -> Result<Resource>,
}

/// A resource whose id is `LOCATION/NAME`.
pub fn located(kind: &'static str, location: &str, name: &str) -> Resource {
    let mut fact = Fact::new(kind, format!("{location}/{name}")).named(name);
    fact.detail.region = region_of(location).into();
    Resource::of(fact).select("name", [name]).select("location", [location])
}

impl Entity {
    /// A kind that has locations is deleted by an operation there.
    fn has_operations(&self) -> bool {
        self.path.starts_with("locations/")
    }

    fn collection(&self) -> &str {
        self.path.rsplit_once('/').unwrap_or_default().0
    }

    fn path_of(&self, item: &Item) -> String {
        item.selector.iter().fold(self.path.into(), |path, it| path.replace(&format!("{{{}}}", it.name), &it.value))
    }

    /// Those of all locations, since a region's own list leaves out its zones'.
    pub async fn all(&self, api: &Api<'_>, project_id: &str) -> Result<Vec<Resource>, Failure> {
        let request = api.request(self.service, "GET", &self.collection().replace("{location}", "-"));
        let request = self.page_size.iter().fold(request, |request, size| request.query("pageSize", size));
        let request = request.query("fields", &format!("{},{}({})", self.envelope, self.records, self.fields));
        let entries = |page: &mut _| {
            let silent = [api::take_list(page, "missingZones")?, api::take_list(page, "unreachable")?].concat();
            let mut places = silent.iter().filter_map(|place| place.as_str()).map(last_segment);
            match places.find(|place| region_of(place) == api.region) {
                Some(place) => Err(Error::Transient(format!("Google could not list the {} of {place}", self.records))),
                None => api::take_list(page, self.records),
            }
        };
        api::pages(request, entries, |record| (self.read)(&record, project_id).map(Some)).await
    }

    async fn one(&self, scope: &Scope, item: &Item) -> Result<Option<Resource>> {
        let mut request = Api::new(scope)?.request(self.service, "GET", &self.path_of(item));
        if self.has_operations() {
            // A whole GKE cluster has its certificates and keys too.
            request = request.query("fields", self.fields);
        }
        let Some(record) = api::call_if_exists(request).await? else { return Ok(None) };
        let setback = "its deletion has ended, and it is still there".to_owned();
        Ok(Some((self.read)(&record, scope.require("project")?)?.set_back(Some(setback)).raw(record.0)))
    }

    async fn remove(&self, scope: &Scope, item: &Item) -> Result<Progress> {
        // The wait for an upgrade can be long, so each attempt first checks that this is still the same one.
        if self.has_operations() {
            match self.standing(&Watch { item: item.clone(), ticket: None }, self.one(scope, item).await?.as_ref()) {
                Progress::Present(_) => {}
                settled => return Ok(settled),
            }
        }
        match api::call(Api::new(scope)?.request(self.service, "DELETE", &self.path_of(item))).await {
            Ok(operation) if self.has_operations() => {
                let (location, name) = (item.selected("location").unwrap_or_default(), operation.required("name")?);
                Ok(progress(&operation, &format!("locations/{location}/operations/{}", last_segment(&name))))
            }
            Ok(_) => Ok(Progress::Gone),
            Err(failure) => Ok(failure.progress()),
        }
    }
}

/// An operation's ticket is its path, and its error has one of gRPC's codes.
fn progress(operation: &Record, ticket: &str) -> Progress {
    const PERMISSION_DENIED: u64 = 7;
    const PASSING: [u64; 4] = [4, 10, 13, 14];
    if operation.text("status") != "DONE" && !operation.flag("done") {
        return Progress::Pending(ticket.into());
    }
    let message = format!("Google could not delete it: {}", operation.text("error/message"));
    match operation.number("error/code").unwrap_or_default() {
        0 => Progress::Gone,
        PERMISSION_DENIED => Progress::Failed(Error::Denied(message)),
        code if PASSING.contains(&code) => Progress::Failed(Error::Transient(message)),
        _ if refusal::says_busy(&message) => Progress::Blocked(message),
        _ => Progress::Failed(Error::Other(message)),
    }
}

impl Kind<Detail> for Entity {
    fn name(&self) -> &'static str {
        self.kind
    }

    fn describe(&self, mut manifest: Description) -> Description {
        let operation = |method, path, verb| self.service.operation(method, path, &[&format!("{}.{verb}", self.iam)]);
        let name = last_segment(self.path).trim_matches(['{', '}']);
        let mut permit = operation("DELETE", self.path, "delete").subject(name, name);
        if self.has_operations() {
            let permission = format!("{}.operations.get", self.service.name);
            manifest = manifest.read(self.service.operation("GET", OPERATION, &[&permission]));
            permit = permit.parent("location", "location");
        }
        let manifest = manifest.read(operation("GET", self.collection(), "list"));
        manifest.read(operation("GET", self.path, "get")).kind(self.kind, BATCH, vec![permit])
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        let found = try_join_all(items.iter().map(|item| self.one(scope, item)));
        Box::pin(async { Ok(found.await?.into_iter().flatten().collect()) })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        each(items, async move |item| self.remove(scope, item).await)
    }

    fn operations<'a>(
        &'a self,
        scope: &'a Scope,
        paths: &'a [&'a str],
    ) -> Task<'a, Result<BTreeMap<String, Progress>>> {
        let read = async move |path: &&str| -> Result<_> {
            let Some(operation) = api::call_if_exists(Api::new(scope)?.request(self.service, "GET", path)).await?
            else {
                return Ok(None);
            };
            operation.required("name")?;
            Ok(Some((path.to_string(), progress(&operation, path))))
        };
        Box::pin(async move { Ok(try_join_all(paths.iter().map(read)).await?.into_iter().flatten().collect()) })
    }
}
