//! What all of Compute Engine's kinds have in common: how they are listed, reported and deleted.

use std::collections::{BTreeMap, BTreeSet};

use khost_sdk::cloud::Request;
use khost_sdk::{Claim, Description, Error, Evidence, Item, Key, Permit, Progress, Result, Value, try_join_all};

use crate::api::{self, Api, COMPUTE};
use crate::kinds;
use crate::link::{Level, Link, Place};
use crate::operation;
use crate::record::Record;

pub struct Collection {
    pub kind: &'static str,
    /// Its name in paths.
    pub path: &'static str,
    /// Where it can be, each with the name that its IAM permissions have there.
    pub levels: &'static [(Level, &'static str)],
    /// Fields with links to what cannot be deleted while this exists.
    pub holds: &'static [&'static str],
    /// Other fields that are read. No more is fetched.
    pub fields: &'static [&'static str],
    /// Narrows the listing on the server.
    pub filter: Option<&'static str>,
}

impl Collection {
    pub fn describe(&self, manifest: Description, mut permits: Vec<Permit>, max_batch: u32) -> Description {
        let mut manifest = manifest.source(self.kind, &[], &[self.kind]);
        for &(level, iam) in self.levels {
            let (path, list) = (format!("{}/{}", level.template(), self.path), format!("compute.{iam}.list"));
            manifest = manifest.read(COMPUTE.operation("GET", &path, &[&list]));
            let delete = COMPUTE.operation("DELETE", &format!("{path}/{{name}}"), &[&format!("compute.{iam}.delete")]);
            // Binding the level's own name keeps an item from reaching its namesake at another level.
            let mut permit = delete.bind("name", selector_name(level));
            if level == Level::Zonal {
                manifest = manifest.read(COMPUTE.operation("GET", &format!("aggregated/{}", self.path), &[&list]));
                permit = permit.bind("zone", "zone");
            }
            permits.push(permit);
        }
        // Google also checks this permission on the network of a rule or route that is deleted.
        if matches!(self.path, "firewalls" | "routes") {
            permits.iter_mut().for_each(|it| it.operation.permissions.push("compute.networks.updatePolicy".into()));
        }
        manifest.kind(self.kind, max_batch, permits)
    }

    /// All that is global or in the run's region.
    pub async fn list(&self, api: &Api<'_>) -> Result<Vec<Record>> {
        self.list_where(api, |record| record.link().place.is_within_reach(api.region)).await
    }

    /// What `keep` wants. A zonal kind is read from all regions, since that takes one call.
    pub async fn list_where(&self, api: &Api<'_>, keep: impl Fn(&Record) -> bool) -> Result<Vec<Record>> {
        let fields = [&["selfLink", "id", "creationTimestamp"], self.holds, self.fields].concat().join(",");
        self.gather(api, Some(&fields), |record| keep(&record).then(|| record.slim())).await
    }

    /// What `keep` wants, with every field.
    pub async fn list_whole(&self, api: &Api<'_>, keep: impl Fn(&Record) -> bool) -> Result<Vec<Record>> {
        self.gather(api, None, |record| keep(&record).then_some(record)).await
    }

    async fn gather(
        &self,
        api: &Api<'_>,
        fields: Option<&str>,
        keep: impl Fn(Record) -> Option<Record>,
    ) -> Result<Vec<Record>> {
        let aggregated = self.levels.iter().any(|&(level, _)| level == Level::Zonal);
        let places = match aggregated {
            true => vec!["aggregated".into()],
            false => self.levels.iter().map(|&(level, _)| Place { level, name: api.region }.path()).collect(),
        };
        let lists = places.iter().map(async |place| {
            let mut request = api.request(COMPUTE, "GET", &format!("{place}/{}", self.path));
            if let Some(fields) = fields {
                let mask = match aggregated {
                    true => format!("nextPageToken,unreachables,items/*/warning/code,items/*/{}({fields})", self.path),
                    false => format!("nextPageToken,items({fields})"),
                };
                request = request.query("fields", &mask);
            }
            if let Some(filter) = self.filter {
                request = request.query("filter", filter);
            }
            self.read(api, request, &keep).await
        });
        Ok(try_join_all(lists).await?.into_iter().flatten().collect())
    }

    async fn read(
        &self,
        api: &Api<'_>,
        request: Request,
        keep: impl Fn(Record) -> Option<Record>,
    ) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        api::each_page(request, |mut page| {
            self.check_reached(api, &page)?;
            let values = match page.get_mut("items").and_then(Value::as_object_mut) {
                Some(places) => places.values_mut().flat_map(|place| api::take_list(place, self.path)).collect(),
                None => api::take_list(&mut page, "items"),
            };
            for value in values {
                records.extend(keep(Record::new(value)?));
            }
            Ok(())
        })
        .await?;
        Ok(records)
    }

    /// A zone that did not answer is not an empty one.
    fn check_reached(&self, api: &Api<'_>, page: &Value) -> Result<()> {
        let listed = page["unreachables"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let places = page["items"].as_object().into_iter().flatten();
        let warned = places.filter(|(_, list)| list["warning"]["code"] == "UNREACHABLE").map(|(name, _)| name.as_str());
        let is_ours = |name: &str| name == api.region || name.rsplit_once('-').is_some_and(|it| it.0 == api.region);
        match listed.chain(warned).find(|place| place.split('/').any(is_ours)) {
            Some(place) => Err(Error::Transient(format!("Google could not list the {} of {place}", self.path))),
            None => Ok(()),
        }
    }

    /// The records at these links, by id, in few calls.
    pub async fn find(&self, api: &Api<'_>, links: &[Link<'_>], fields: &[&str]) -> Result<BTreeMap<String, Record>> {
        let mask = format!("nextPageToken,items({})", [&["selfLink", "id"], fields].concat().join(","));
        let lists = api::name_filters(links).into_iter().map(|(place, filter)| {
            let request = api.request(COMPUTE, "GET", &format!("{}/{}", place.path(), self.path));
            self.read(api, request.query("fields", &mask).query("filter", &filter), Some)
        });
        Ok(try_join_all(lists).await?.into_iter().flatten().map(|record| (record.link().id(), record)).collect())
    }

    /// Those of the items that still exist, in the same order.
    pub async fn look_up(&self, api: &Api<'_>, items: &[&Item]) -> Result<Vec<Option<Record>>> {
        let urls = items.iter().map(|item| item.state()).collect::<Result<Vec<String>>>()?;
        let links = urls.iter().map(|url| reachable(api, url)).collect::<Result<Vec<_>>>()?;
        let wanted = ["labels", "deletionProtection", "status"];
        let fields: Vec<_> = wanted.into_iter().filter(|field| self.fields.contains(field)).collect();
        let mut found = self.find(api, &links, &fields).await?;
        let same = |item: &Item, record: &Record| item.incarnation.as_deref().is_none_or(|id| id == record.text("id"));
        Ok(items.iter().map(|item| found.remove(&item.key.id).filter(|record| same(item, record))).collect())
    }

    pub fn key(&self, record: &Record) -> Key {
        Key::new(self.kind, record.link().id())
    }

    /// The keys of what the record holds.
    pub fn held(&self, record: &Record) -> Vec<Key> {
        let links = self.holds.iter().flat_map(|path| record.links(path));
        let keys: BTreeSet<_> = links.flat_map(kinds::keys).map(|key| (key.kind, key.id)).collect();
        keys.into_iter().map(|(kind, id)| Key { kind, id }).collect()
    }

    pub fn item(&self, record: &Record, claim: Claim, evidence: Evidence) -> Item {
        let mut item = self.item_at(record.link(), claim, evidence);
        item.incarnation = record.0["id"].as_str().map(Into::into);
        item.created = record.created();
        item.tags = record.labels();
        item.blocks = self.held(record);
        item
    }

    /// An item of which only the link is known.
    pub fn item_at(&self, link: Link, claim: Claim, evidence: Evidence) -> Item {
        let mut item = Item::new(self.kind, link.id(), claim, evidence).labelled(link.name).with_state(&link.url());
        item.selector.clear();
        item = item.select(selector_name(link.place.level), link.name);
        if link.place.level == Level::Zonal { item.select("zone", link.place.name) } else { item }
    }

    pub async fn delete(&self, api: &Api<'_>, item: &Item) -> Result<Progress> {
        let url: String = item.state()?;
        let link = reachable(api, &url)?;
        match api::call(api.request(COMPUTE, "DELETE", &link.path())).await {
            Ok(started) => Ok(operation::progress(&started)),
            Err(failure) => operation::after_refusal(api, link.place, item, failure).await,
        }
    }
}

fn selector_name(level: Level) -> &'static str {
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
