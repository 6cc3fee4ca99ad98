//! A kind that is listed at a path, and read and deleted at that path and an id.

use std::collections::BTreeMap;

use khost_judge::{Life, Relation};
use khost_sdk::cloud::{Request, escape};
use khost_sdk::{Description, Error, Item, Operation, Permit, Progress, Query, Result, Scope, Value, Watch};
use khost_sdk::{join_all, try_join_all};

use super::api::{Api, Cause, Failure};
use super::record::Record;
use super::wait::Wait;
use crate::item::key;
use crate::kind::{Kind, Task, each, standing};
use crate::resource::Resource;

/// Items in one `delete` call. Each takes a request of its own, and they are sent side by side.
const BATCH: u32 = 20;
/// Values of a filter in one request, so that its URL stays under 2 kB if they are UUIDs.
const MOST_FILTERED: usize = 36;

/// Start from [`Collection::new`], and fill in what differs.
pub struct Collection<D: 'static = ()> {
    pub api: &'static Api,
    pub kind: &'static str,
    /// Such as `/projects/{project}/servers`. A placeholder takes the setting of that name.
    pub path: &'static str,
    /// What follows the path in a listing, such as `/detail` or `?owner={project}`.
    pub listed: &'static str,
    /// Query parameters that narrow the list to any of several values. With `id` among them, one call looks up many.
    pub filters: &'static [&'static str],
    /// Not every installation of the API has the kind, so a 404 for its list means that there are none.
    pub optional: bool,
    /// Where a list's answer has its records.
    pub records: &'static str,
    /// Where the answer for one has it. Empty if that is the record itself.
    pub record: &'static str,
    /// Adds what the API's common fields do not say.
    pub read: fn(&Record, Resource<D>) -> Resource<D>,
    pub wait: Wait,
    /// The API deletes one that is in use. So it is read again first, and waits for any user that the plan lacks.
    pub cuts_off: bool,
    /// The ids of what its deletion would harm too. It is read again first, and waits for a listing if it has gained one.
    pub bonds: Option<fn(&Record) -> Vec<String>>,
    /// The query of each deletion.
    pub options: &'static [(&'static str, &'static str)],
    pub first: Option<Step>,
    pub release: Option<Release>,
}

/// What comes before each attempt to delete, with the calls that it makes.
pub struct Step {
    pub reads: fn() -> Vec<Operation>,
    pub permits: fn() -> Vec<Permit>,
    /// Gives the answer, if the deletion must not follow now.
    pub run: fn(&Item) -> Task<Option<Progress>>,
}

/// A removal that frees a resource whose deletion was refused as in use: `POST PATH/ID/ACTION`.
pub struct Release {
    pub action: &'static str,
    /// The fields of its body.
    pub fields: &'static [&'static str],
    /// Its body, if the resource as it is now needs it.
    pub body: fn(&Record) -> Option<Value>,
}

impl<D: Default> Collection<D> {
    pub const fn new(api: &'static Api, kind: &'static str, path: &'static str, records: &'static str) -> Self {
        let wait = Wait::UntilGone;
        Self {
            api,
            kind,
            path,
            listed: "",
            filters: &[],
            optional: false,
            records,
            record: "",
            read: |_, plain| plain,
            wait,
            cuts_off: false,
            bonds: None,
            options: &[],
            first: None,
            release: None,
        }
    }

    fn placeholders(&self) -> impl Iterator<Item = &'static str> {
        placeholders(self.path)
    }

    /// The list's path, without its query.
    fn below_list(&self) -> &'static str {
        self.listed.split('?').next().unwrap_or_default()
    }

    fn request(&self, scope: &Scope, method: &str, below: &str) -> Result<Request> {
        let fill = |path: String, name: &str| Ok(path.replace(&format!("{{{name}}}"), &escape(scope.require(name)?)));
        let template = [self.path, below].concat();
        placeholders(&template).try_fold(template.clone(), fill).map(|path| self.api.request(method, path))
    }

    fn resource(&self, scope: &Scope, record: Record) -> Result<Resource<D>> {
        let api = self.api;
        let id = record.required(api.id)?;
        let name = Some(record.text(api.name)).filter(|name| !name.is_empty()).unwrap_or(&id);
        let plain = Resource::new(self.kind, &id).named(name).tagged(record.tags(api.tags));
        let plain = self.placeholders().fold(plain, |plain, name| plain.select(name, scope.setting(name)));
        let plain = plain.remembering(self.bonds.map(|bonds| bonds(&record)));
        Ok((self.read)(&record, plain.made(record.time(api.created))).raw(record.0))
    }

    async fn all(&self, scope: &Scope, pick: impl Fn(Resource<D>) -> Option<Resource<D>>) -> Result<Vec<Resource<D>>> {
        let pick = |record| self.resource(scope, record).map(&pick);
        match self.api.list(self.request(scope, "GET", self.listed)?, self.records, pick).await {
            Err(failure) if self.optional && is_bare_404(&failure) => Ok(Vec::new()),
            list => Ok(list?),
        }
    }

    /// Those that have one of these values for one of its `filters`, and with no other filter.
    pub async fn matching(&self, scope: &Scope, filter: &str, values: &[&str]) -> Result<Vec<Resource<D>>> {
        let list = async |values: &[&str]| {
            let request = self.request(scope, "GET", self.below_list())?;
            let request = values.iter().fold(request, |request, value| request.query(filter, value));
            self.api.list(request, self.records, |record| self.resource(scope, record).map(Some)).await
        };
        Ok(try_join_all(values.chunks(MOST_FILTERED).map(list)).await?.into_iter().flatten().collect())
    }

    /// None if the API says that it is gone.
    pub async fn one(&self, scope: &Scope, id: &str) -> Result<Option<Resource<D>>, Failure> {
        let found = self.api.find(self.request(scope, "GET", &format!("/{}", escape(id)))?, self.record).await?;
        Ok(found.map(|record| self.resource(scope, record)).transpose()?)
    }

    /// A 404 without the API's own code may come from a proxy or a wrong path, so the list has the last word.
    async fn in_list(&self, scope: &Scope, items: &[&Item]) -> Result<Vec<Resource<D>>> {
        self.all(scope, |resource| items.iter().any(|item| item.key.id == resource.id()).then_some(resource)).await
    }

    async fn remove(&self, scope: &Scope, item: &Item) -> Result<Progress> {
        let needs_a_look = self.cuts_off || self.bonds.is_some() || item.incarnation.is_some();
        if needs_a_look && let Err(instead) = self.recheck(scope, item).await {
            return Ok(instead);
        }
        if let Some(step) = &self.first
            && let Some(instead) = (step.run)(item).await
        {
            return Ok(instead);
        }
        let request = self.request(scope, "DELETE", &below(item))?;
        let request = self.options.iter().fold(request, |request, (name, value)| request.query(name, value));
        Ok(match self.api.send(request).await {
            Ok(response) => self.wait.started(&response),
            Err(failure) if is_bare_404(&failure) && self.in_list(scope, &[item]).await?.is_empty() => Progress::Gone,
            Err(failure) if failure.cause == Cause::Blocked => {
                self.release(scope, item).await.err().unwrap_or_else(|| failure.progress())
            }
            Err(failure) => failure.progress(),
        })
    }

    /// Its record as it is now, or the answer if it must not be touched.
    async fn recheck(&self, scope: &Scope, item: &Item) -> Result<Record, Progress> {
        let found = self.look(scope, &[item]).await.map_err(Progress::Failed)?;
        let found = found.into_iter().find(|found| found.id() == item.key.id && found.handle.is_of(item));
        let Resource { fact, handle } = found.ok_or(Progress::Gone)?;
        if fact.life != Life::Live {
            return Err(Progress::Pending(String::new()));
        }
        if let Some(protection) = &fact.protection {
            return Err(Progress::Failed(Error::Protected(protection.reason.clone())));
        }
        let record = Record(handle.raw);
        if let Some(bonds) = self.bonds {
            let known: Vec<String> = item.state().unwrap_or_default();
            return match bonds(&record).into_iter().find(|id| !known.contains(id)) {
                Some(newcomer) => Err(Progress::Blocked(format!("{newcomer} has joined it since it was listed"))),
                None => Ok(record),
            };
        }
        match fact.related(Relation::UsedBy).find(|user| !item.blocked_by.contains(&key(user))) {
            Some(newcomer) => Err(Progress::Blocked(format!("{newcomer} uses it"))),
            None => Ok(record),
        }
    }

    /// Clears the way for the next attempt.
    async fn release(&self, scope: &Scope, item: &Item) -> Result<(), Progress> {
        let Some(Release { action, body, .. }) = &self.release else { return Ok(()) };
        let Some(body) = body(&self.recheck(scope, item).await?) else { return Ok(()) };
        let request = self.request(scope, "POST", &format!("{}/{action}", below(item))).map_err(Progress::Failed)?;
        match self.api.send(request.json(&body)).await {
            // What is gone may be only a part of it.
            Err(failure) if failure.cause != Cause::Gone => Err(failure.progress()),
            _ => Ok(()),
        }
    }
}

fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn below(item: &Item) -> String {
    format!("/{}", escape(&item.key.id))
}

fn is_bare_404(failure: &Failure) -> bool {
    failure.status == 404 && failure.cause == Cause::Other
}

impl<D: Default> Kind<D> for Collection<D> {
    fn name(&self) -> &'static str {
        self.kind
    }

    fn describe(&self, manifest: Description) -> Description {
        let operation =
            |method, below: &str| Operation::new(self.api.service, &format!("{method} {}{below}", self.path));
        let permit = |method, below: &str| {
            self.placeholders().fold(operation(method, below).subject("id", "id"), |it, name| it.parent(name, name))
        };
        let release = self.release.iter().map(|it| permit("POST", &format!("/{{id}}/{}", it.action)).allow(it.fields));
        let deletion = self.options.iter().fold(permit("DELETE", "/{id}"), |it, (name, value)| it.fix(name, value));
        let permits = [deletion].into_iter().chain(release);
        let permits = permits.chain(self.first.iter().flat_map(|step| (step.permits)())).collect();
        let manifest = self.first.iter().flat_map(|step| (step.reads)()).fold(manifest, Description::read);
        let mut manifest = manifest.read(operation("GET", self.below_list()).repeating(self.filters));
        if !self.filters.contains(&"id") {
            manifest = manifest.read(operation("GET", "/{id}"));
        }
        self.wait.describe(self.api, manifest).kind(self.kind, BATCH, permits)
    }

    fn list<'a>(&'a self, scope: &'a Scope, _: &'a Query) -> Task<'a, Result<Vec<Resource<D>>>> {
        Box::pin(self.all(scope, |resource| Some(resource.raw(Value::Null))))
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource<D>>>> {
        Box::pin(async move {
            if self.filters.contains(&"id") {
                let ids: Vec<_> = items.iter().map(|item| item.key.id.as_str()).collect();
                return self.matching(scope, "id", &ids).await;
            }
            let (mut found, mut unsure) = (Vec::new(), Vec::new());
            let answers = join_all(items.iter().map(|item| self.one(scope, &item.key.id))).await;
            for (item, answer) in items.iter().zip(answers) {
                match answer {
                    Err(failure) if is_bare_404(&failure) => unsure.push(*item),
                    answer => found.extend(answer?),
                }
            }
            if !unsure.is_empty() {
                found.extend(self.in_list(scope, &unsure).await?);
            }
            Ok(found)
        })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        each(items, async move |item| self.remove(scope, item).await)
    }

    fn operations<'a>(&'a self, _: &'a Scope, tickets: &'a [&'a str]) -> Task<'a, Result<BTreeMap<String, Progress>>> {
        Box::pin(self.wait.read(self.api, tickets))
    }

    fn standing(&self, watch: &Watch, found: Option<&Resource<D>>) -> Progress {
        match standing(watch, found) {
            // The API took its deletion, and need not show that one is under way.
            Progress::Present(_) if watch.ticket.as_deref() == Some("") => Progress::Pending(String::new()),
            progress => progress,
        }
    }
}
