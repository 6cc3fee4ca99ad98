//! What all of Compute Engine's kinds have in common: how they are declared, listed and looked up.

use std::collections::BTreeMap;

pub use khost_kit::judge::Relation;
use khost_kit::rest::{self, Failure, damaged};
use khost_kit::sdk::{Description, Error, Item, Permit, Progress, Result, Scope, Value, Watch, json, try_join_all};
use khost_kit::{Kind, Task, each};

use crate::api::{self, Api, BATCH, COMPUTE};
use crate::link::{Level, Link, Place, collection_of, last_segment, name_filters, reachable};
use crate::operation;
pub use crate::record::{Record, Resource};
pub use crate::rules::kind;
use crate::rules::{Detail, Fact, region_of};

const AGGREGATED: &str = "aggregated";
/// What is read of one that is looked up, if its kind has it.
const STATE: [&str; 5] = ["labels", "properties/labels", "deletionProtection", "status", "users"];

pub struct Collection {
    pub kind: &'static str,
    pub homes: &'static [Home],
    /// Fields with links to what cannot be deleted while this exists.
    pub holds: &'static [&'static str],
    /// Other fields that are read. No more is fetched.
    pub fields: &'static [&'static str],
    /// Adds what only this kind has.
    pub read: fn(&Record, &mut Resource),
    /// Where one stands that still exists, if the kind knows better than its state and ticket tell.
    pub stands: fn(&Watch, &Resource) -> Option<Progress>,
    pub members: Option<Members>,
}

/// How a zonal group's members are read.
pub struct Members {
    pub verb: &'static str,
    pub permissions: &'static [&'static str],
    /// Where an entry names its instance, and what is read of one.
    pub instance: &'static str,
    pub fields: &'static str,
}

impl Members {
    /// The id of each member's instance, if it has one.
    pub async fn of(&self, api: &Api<'_>, group: Link<'_>) -> Result<Vec<Option<String>>, Failure> {
        let request = api.request(COMPUTE, "POST", &format!("{}/{}", group.path(), self.verb)).json(&json!({}));
        let id = |entry: rest::Record| {
            entry.ids(self.instance).pop().map(|instance| format!("{}/{}", group.place.name, last_segment(&instance)))
        };
        let request = request.query("fields", &format!("nextPageToken,items/{}", self.fields));
        api::list_if_exists(request, "items", |entry| Ok(Some(id(entry)))).await
    }
}

/// A level at which a kind exists.
#[derive(Clone, Copy)]
pub struct Home {
    pub level: Level,
    /// The name that its IAM permissions have there.
    iam: &'static str,
    /// What a deletion takes besides `compute.NAME.delete`.
    extra: &'static [&'static str],
    /// One list covers all regions.
    is_wide: bool,
}

impl Home {
    pub const fn global(iam: &'static str) -> Self {
        Self { level: Level::Global, iam, extra: &[], is_wide: false }
    }

    pub const fn regional(iam: &'static str) -> Self {
        Self { level: Level::Regional, ..Self::global(iam) }
    }

    /// Zones are listed together, with those of all other regions, since that takes one call.
    pub const fn zonal(iam: &'static str) -> Self {
        Self { level: Level::Zonal, is_wide: true, ..Self::global(iam) }
    }

    pub const fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub const fn needing(self, extra: &'static [&'static str]) -> Self {
        Self { extra, ..self }
    }
}

impl Collection {
    /// For a kind that has nothing but its name and what it holds.
    pub const PLAIN: Self =
        Self { kind: "", homes: &[], holds: &[], fields: &[], read: |_, _| {}, stands: |_, _| None, members: None };

    /// Its name in paths.
    pub fn path(&self) -> &'static str {
        collection_of(self.kind)
    }

    /// Adds the kind to a manifest, with its own permits and these.
    pub fn declare(&self, mut manifest: Description, mut permits: Vec<Permit>, max_batch: u32) -> Description {
        for home in self.homes {
            let path = format!("{}/{}", home.level.template(), self.path());
            let [list, delete] = ["list", "delete"].map(|verb| format!("compute.{}.{verb}", home.iam));
            manifest = manifest.read(COMPUTE.operation("GET", &path, &[&list]));
            if home.is_wide {
                manifest = manifest.read(COMPUTE.operation("GET", &format!("aggregated/{}", self.path()), &[&list]));
            }
            let permissions = [&[delete.as_str()], home.extra].concat();
            // Binding the level's own name keeps an item from reaching its namesake at another level.
            let permit = COMPUTE
                .operation("DELETE", &format!("{path}/{{name}}"), &permissions)
                .subject("name", selector(home.level));
            permits.push(if home.level == Level::Zonal { permit.parent("zone", "zone") } else { permit });
        }
        if let Some(Members { verb, permissions, .. }) = &self.members {
            let path = format!("zones/{{zone}}/{}/{{name}}/{verb}", self.path());
            manifest = manifest.read(COMPUTE.operation("POST", &path, permissions));
        }
        manifest.kind(self.kind, max_batch, permits)
    }

    /// The homes that take a list of their own. A list of all zones has the regions too.
    pub fn lists(&self) -> impl Iterator<Item = &Home> {
        let has_zones = self.homes.iter().any(|home| home.level == Level::Zonal);
        self.homes.iter().filter(move |home| !has_zones || home.level != Level::Regional)
    }

    fn mask(&self) -> String {
        [&["selfLink", "id", "creationTimestamp", "description"], self.holds, self.fields].concat().join(",")
    }

    /// One list. What `keep` does not want is dropped page by page.
    pub async fn all(
        &self,
        api: &Api<'_>,
        home: &Home,
        keep: impl Fn(&Fact) -> bool,
    ) -> Result<Vec<Resource>, Failure> {
        let place = if home.is_wide { AGGREGATED.into() } else { Place { level: home.level, name: api.region }.path() };
        let pick = |record: Record| Some(self.resource(&record)).filter(|resource| keep(&resource.fact));
        self.pages(api, &place, Some(&self.mask()), None, pick).await
    }

    async fn pages<T>(
        &self,
        api: &Api<'_>,
        place: &str,
        fields: Option<&str>,
        filter: Option<&str>,
        pick: impl Fn(Record) -> Option<T>,
    ) -> Result<Vec<T>, Failure> {
        let is_wide = place == AGGREGATED;
        let mask = fields.map(|fields| match is_wide {
            true => format!("nextPageToken,unreachables,items/*/warning/code,items/*/{}({fields})", self.path()),
            false => format!("nextPageToken,items({fields})"),
        });
        // Without the last, an outage in any zone of the world fails the list.
        let query =
            [("fields", mask.as_deref()), ("filter", filter), ("returnPartialSuccess", is_wide.then_some("true"))];
        let request = api.request(COMPUTE, "GET", &format!("{place}/{}", self.path()));
        let given = query.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let request = given.fold(request, |request, (name, value)| request.query(name, value));
        let entries = |page: &mut Value| if is_wide { self.by_place(api, page) } else { api::items(page) };
        api::pages(request, entries, |entry| Ok(pick(Record::new(entry)?))).await
    }

    /// The entries of a page of all regions. A zone that did not answer is not an empty one.
    fn by_place(&self, api: &Api<'_>, page: &mut Value) -> Result<Vec<Value>> {
        let mut silent: Vec<_> = api::take_list(page, "unreachables")?;
        let places = match page["items"].take() {
            Value::Null => Default::default(),
            Value::Object(places) => places,
            _ => return Err(damaged("its `items` is not by zone")),
        };
        let mut entries = Vec::new();
        for (place, mut list) in places {
            if list["warning"]["code"] == "UNREACHABLE" {
                silent.push(place.into());
            } else if place != "global" {
                entries.extend(api::take_list(&mut list, self.path())?);
            }
        }
        if self.kind == kind::INSTANCE {
            api.silent_zones.borrow_mut().extend(silent.iter().filter_map(Value::as_str).map(String::from));
        }
        let is_ours = |place: &&str| place.split('/').any(|name| region_of(name) == api.region);
        match silent.iter().filter_map(Value::as_str).find(is_ours) {
            Some(place) => Err(Error::Transient(format!("Google could not list the {} of {place}", self.path()))),
            None => Ok(entries),
        }
    }

    /// The records at these links, by id, in few calls. With no `fields` they are whole.
    pub async fn find(
        &self,
        api: &Api<'_>,
        links: &[Link<'_>],
        fields: Option<&str>,
    ) -> Result<BTreeMap<String, Record>> {
        // One list of all zones is cheaper than several of one.
        let mut zones = links.iter().map(|link| link.place).filter(|place| place.level == Level::Zonal);
        let is_spread = zones.next().is_some_and(|first| zones.any(|zone| zone != first));
        let filters = name_filters(links, |link| if is_spread { AGGREGATED.into() } else { link.place.path() });
        let lists = filters.iter().map(|(place, filter)| self.pages(api, place, fields, Some(filter), Some));
        let found = try_join_all(lists).await?.into_iter().flatten();
        let mut found: BTreeMap<_, _> = found.map(|record| (record.link().id(), record)).collect();
        Ok(links.iter().filter_map(|link| found.remove_entry(&link.id())).collect())
    }

    /// The resources at these links, as a listing would give them.
    pub async fn fetch(&self, api: &Api<'_>, links: &[Link<'_>]) -> Result<Vec<Resource>> {
        let records = self.find(api, links, Some(&self.mask())).await?;
        Ok(records.values().map(|record| self.resource(record)).collect())
    }

    fn resource(&self, record: &Record) -> Resource {
        let labels = [record.tags("labels"), record.tags("properties/labels")].concat();
        let resource = self.resource_at(record.link()).tagged(labels).unique(record.text("id"));
        let mut resource = resource.made(record.time("creationTimestamp"));
        let fact = &mut resource.fact;
        fact.network = record.network("network");
        fact.detail.description = record.text("description").into();
        for path in self.holds {
            record.refer(fact, Relation::Uses, path);
        }
        (self.read)(record, &mut resource);
        resource.fact.references.sort();
        resource.fact.references.dedup();
        resource
    }

    /// A resource of which only the link is known. That is its item's state.
    pub fn resource_at(&self, link: Link) -> Resource {
        let mut fact = Fact::new(self.kind, link.id()).named(link.name);
        fact.global = link.place.level == Level::Global;
        fact.detail.region = link.place.region().unwrap_or_default().into();
        let zone = (link.place.level == Level::Zonal).then_some(link.place.name);
        Resource::of(fact).select(selector(link.place.level), [link.name]).select("zone", zone).remembering(link.url())
    }
}

impl Kind<Detail> for Collection {
    fn name(&self) -> &'static str {
        self.kind
    }

    fn describe(&self, manifest: Description) -> Description {
        self.declare(manifest, Vec::new(), BATCH)
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        Box::pin(async move {
            let api = Api::new(scope)?;
            let urls = items.iter().map(|item| item.state()).collect::<Result<Vec<String>>>()?;
            let links = urls.iter().map(|url| reachable(url, api.region)).collect::<Result<Vec<_>>>()?;
            let fields = STATE.into_iter().filter(|field| self.fields.contains(field));
            let mask = Vec::from_iter(["selfLink", "id"].into_iter().chain(fields)).join(",");
            let setback = || Some("its operation is unknown, and it still exists".into());
            let found = self.find(&api, &links, Some(&mask)).await?.into_values();
            Ok(found.map(|record| self.resource(&record).set_back(setback()).raw(record.0.0)).collect())
        })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        each(items, async move |item| operation::delete(&Api::new(scope)?, item).await)
    }

    fn operations<'a>(&'a self, scope: &'a Scope, urls: &'a [&'a str]) -> Task<'a, Result<BTreeMap<String, Progress>>> {
        Box::pin(async move { operation::read(&Api::new(scope)?, urls).await })
    }

    fn standing(&self, watch: &Watch, found: Option<&Resource>) -> Progress {
        let same = found.filter(|found| found.handle.is_of(&watch.item));
        same.and_then(|found| (self.stands)(watch, found)).unwrap_or_else(|| khost_kit::standing(watch, found))
    }
}

fn selector(level: Level) -> &'static str {
    match level {
        Level::Global => "global-name",
        Level::Regional => "regional-name",
        Level::Zonal => "name",
    }
}
