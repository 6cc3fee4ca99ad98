//! What all of Compute Engine's kinds have in common: how they are declared, listed and looked up.

use std::collections::BTreeMap;

use crate::rules::{Fact, region_of};
use khost_judge::Relation;
use khost_sdk::v0_2::cloud::Request;
use khost_sdk::v0_2::{Description, Error, Item, Permit, Result, Value, try_join_all};

use crate::api::{self, Api, COMPUTE, Failure};
use crate::link::{Level, Link, Place};
use crate::record::{self, Record};
use crate::resource::{Handle, Resource};

/// Items in one `delete` call. Each takes a request of its own, and they are sent side by side.
pub const BATCH: u32 = 50;

pub struct Collection {
    pub kind: &'static str,
    /// Its name in paths.
    pub path: &'static str,
    pub homes: &'static [Home],
    /// Fields with links to what cannot be deleted while this exists.
    pub holds: &'static [&'static str],
    /// Other fields that are read. No more is fetched.
    pub fields: &'static [&'static str],
    /// Adds what only this kind has.
    pub read: fn(&Record, &mut Resource),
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
    /// The first release's role may not list it, and kOps' clusters do without.
    pub is_optional: bool,
}

impl Home {
    pub const fn global(iam: &'static str) -> Self {
        Self { level: Level::Global, iam, extra: &[], is_wide: false, is_optional: false }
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

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub const fn needing(self, extra: &'static [&'static str]) -> Self {
        Self { extra, ..self }
    }
}

impl Collection {
    /// For a kind that has nothing but its name and what it holds.
    pub const PLAIN: Self = Self { kind: "", path: "", homes: &[], holds: &[], fields: &[], read: |_, _| {} };

    pub fn describe(&self, mut manifest: Description, mut permits: Vec<Permit>, max_batch: u32) -> Description {
        for home in self.homes {
            let path = format!("{}/{}", home.level.template(), self.path);
            let [list, delete] = ["list", "delete"].map(|verb| format!("compute.{}.{verb}", home.iam));
            manifest = manifest.read(COMPUTE.operation("GET", &path, &[&list]));
            if home.is_wide {
                manifest = manifest.read(COMPUTE.operation("GET", &format!("aggregated/{}", self.path), &[&list]));
            }
            let permissions = [&[delete.as_str()], home.extra].concat();
            // Binding the level's own name keeps an item from reaching its namesake at another level.
            let permit = COMPUTE
                .operation("DELETE", &format!("{path}/{{name}}"), &permissions)
                .subject("name", selector(home.level));
            permits.push(if home.level == Level::Zonal { permit.parent("zone", "zone") } else { permit });
        }
        manifest.kind(self.kind, max_batch, permits)
    }

    /// The homes that take a list of their own. A list of all zones has the regions too.
    pub fn lists(&self) -> impl Iterator<Item = &Home> {
        let has_zones = self.homes.iter().any(|home| home.level == Level::Zonal);
        self.homes.iter().filter(move |home| !has_zones || home.level != Level::Regional)
    }

    fn mask(&self, more: &[&str]) -> String {
        [&["selfLink", "id", "creationTimestamp"], self.holds, self.fields, more].concat().join(",")
    }

    /// One list. What `keep` does not want is dropped page by page.
    pub async fn list(
        &self,
        api: &Api<'_>,
        home: &Home,
        keep: impl Fn(&Fact) -> bool,
    ) -> Result<Vec<Resource>, Failure> {
        let fields = self.mask(&[]);
        let (place, mask) = if home.is_wide {
            let mask = format!("nextPageToken,unreachables,items/*/warning/code,items/*/{}({fields})", self.path);
            ("aggregated".into(), mask)
        } else {
            (Place { level: home.level, name: api.region }.path(), format!("nextPageToken,items({fields})"))
        };
        let mut request = api.request(COMPUTE, "GET", &format!("{place}/{}", self.path)).query("fields", &mask);
        if home.is_wide {
            // Otherwise an outage in any zone of the world fails the list.
            request = request.query("returnPartialSuccess", "true");
        }
        let read = |record: Record| Some(self.resource(&record)).filter(|resource| keep(&resource.fact));
        self.read_pages(api, request, home.is_wide, read).await
    }

    async fn read_pages<T>(
        &self,
        api: &Api<'_>,
        request: Request,
        is_wide: bool,
        read: impl Fn(Record) -> Option<T>,
    ) -> Result<Vec<T>, Failure> {
        let mut kept = Vec::new();
        api::each_page(request, |mut page| {
            let entries = if is_wide { self.by_place(api, page)? } else { api::take_list(&mut page, "items")? };
            for entry in entries {
                kept.extend(read(Record::new(entry)?));
            }
            Ok(())
        })
        .await?;
        Ok(kept)
    }

    /// The entries of a page of all regions. A zone that did not answer is not an empty one.
    fn by_place(&self, api: &Api<'_>, mut page: Value) -> Result<Vec<Value>> {
        let mut silent: Vec<_> = api::take_list(&mut page, "unreachables")?;
        let places = match page["items"].take() {
            Value::Null => Default::default(),
            Value::Object(places) => places,
            _ => return Err(api::damaged("its `items` is not by zone")),
        };
        let mut entries = Vec::new();
        for (place, mut list) in places {
            if list["warning"]["code"] == "UNREACHABLE" {
                silent.push(place.into());
            } else if place != "global" {
                entries.extend(api::take_list(&mut list, self.path)?);
            }
        }
        let is_ours = |place: &&str| place.split('/').any(|name| region_of(name) == api.region);
        match silent.iter().filter_map(Value::as_str).find(is_ours) {
            Some(place) => Err(Error::Transient(format!("Google could not list the {} of {place}", self.path))),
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
        let lists = api::name_filters(links).into_iter().map(|(place, filter)| {
            let mut request = api.request(COMPUTE, "GET", &format!("{}/{}", place.path(), self.path));
            if let Some(fields) = fields {
                request = request.query("fields", &format!("nextPageToken,items({fields})"));
            }
            self.read_pages(api, request.query("filter", &filter), false, Some)
        });
        Ok(try_join_all(lists).await?.into_iter().flatten().map(|record| (record.link().id(), record)).collect())
    }

    /// The resources at these links, as a listing would give them.
    pub async fn fetch(&self, api: &Api<'_>, links: &[Link<'_>]) -> Result<Vec<Resource>> {
        let records = self.find(api, links, Some(&self.mask(&[]))).await?;
        Ok(records.values().map(|record| self.resource(record)).collect())
    }

    /// Those of the items that still exist, in the same order, with their labels and state.
    pub async fn look_up(&self, api: &Api<'_>, items: &[&Item]) -> Result<Vec<Option<Record>>> {
        let urls = items.iter().map(|item| item.state()).collect::<Result<Vec<String>>>()?;
        let links = urls.iter().map(|url| reachable(api, url)).collect::<Result<Vec<_>>>()?;
        let wanted = ["labels", "properties/labels", "deletionProtection", "status"];
        let fields = wanted.into_iter().filter(|field| self.fields.contains(field));
        let mask = Vec::from_iter(["selfLink", "id"].into_iter().chain(fields)).join(",");
        let mut found = self.find(api, &links, Some(&mask)).await?;
        let same = |item: &Item, record: &Record| self.resource(record).handle.is_of(item);
        Ok(items.iter().map(|item| found.remove(&item.key.id).filter(|record| same(item, record))).collect())
    }

    pub fn resource(&self, record: &Record) -> Resource {
        let mut resource = self.resource_at(record.link());
        let fact = &mut resource.fact;
        fact.tags = khost_judge::Tags::Read(record.labels());
        fact.created = record::time(&record.0["creationTimestamp"]);
        fact.network = record.network("network");
        fact.detail.description = record.text("description").into();
        for path in self.holds {
            record.refer(fact, Relation::Uses, path);
        }
        resource.handle.incarnation = record.0["id"].as_str().map(Into::into);
        (self.read)(record, &mut resource);
        resource.fact.references.sort();
        resource.fact.references.dedup();
        resource
    }

    /// A resource of which only the link is known.
    pub fn resource_at(&self, link: Link) -> Resource {
        let mut fact = Fact::new(self.kind, link.id()).named(link.name);
        fact.global = link.place.level == Level::Global;
        fact.detail.region = link.place.region().unwrap_or_default().into();
        let mut handle = Handle { url: Some(link.url()), ..Handle::default() };
        handle.select(selector(link.place.level), link.name);
        if link.place.level == Level::Zonal {
            handle.select("zone", link.place.name);
        }
        Resource { fact, handle }
    }
}

fn selector(level: Level) -> &'static str {
    match level {
        Level::Global => "global-name",
        Level::Regional => "regional-name",
        Level::Zonal => "name",
    }
}

/// The link in an item's state, if this run may act on it.
pub fn reachable<'a>(api: &Api, url: &'a str) -> Result<Link<'a>> {
    match Link::parse(url) {
        Some(link) if link.place.is_within_reach(api.region) => Ok(link),
        _ => Err(Error::Other(format!("{url} is outside the region {}; delete it where it is", api.region))),
    }
}
