//! A kind of resource. Every type is read and deleted at its id, so kinds differ only in their fields.

use std::collections::{BTreeMap, BTreeSet};

use khost_kit::judge::Key;
use khost_kit::prelude::*;
use khost_kit::sdk::cloud::Request;
use khost_kit::sdk::{Error, Progress, Value, try_join_all};
use khost_kit::{Kind, Task, each};

use crate::arm::{self, API, Arm};
use crate::id::{self, Form, Id};
use crate::rules::{Detail, kind};
use crate::{operation, whole_group};

pub type Resource = khost_kit::Resource<Detail>;

/// More than this many are looked up by their lists.
const MOST_BY_ID: usize = 8;
const CREATED: [&str; 5] = [
    "createdTime",
    "properties/timeCreated",
    "properties/createdOn",
    "properties/creationTime",
    "systemData/createdAt",
];
const UNIQUE: [&str; 4] =
    ["properties/resourceGuid", "properties/uniqueId", "properties/vmId", "properties/resourceUID"];

pub struct Type {
    pub kind: &'static str,
    pub version: &'static str,
    /// The fields of `properties` that have the ids of what it holds, and of what holds it.
    pub uses: &'static [&'static str],
    pub used_by: &'static [&'static str],
    /// Adds what no common field says.
    pub read: fn(&Record, Resource) -> Resource,
    /// The children that its record has, each with their field of `properties`.
    pub embeds: &'static [(&'static str, &'static Type)],
    /// How a child stands to its parent: it is `PartOf` it, or `Uses` it and goes first.
    pub to_parent: Relation,
}

impl Type {
    pub const fn new(kind: &'static str, version: &'static str) -> Self {
        let read = |_: &Record, plain| plain;
        Self { kind, version, uses: &[], used_by: &[], read, embeds: &[], to_parent: Relation::Uses }
    }

    /// Also takes a record of the list of all resources, which has no `properties`.
    pub fn resource(&self, record: &Record) -> Resource {
        let id = Id::new(record.text("id"));
        let region = arm::region(record);
        let plain = Resource::of(Fact::new(self.kind, id.key().id)).select("id", [id.whole()]);
        let mut resource = plain.named(record.text("name").rsplit('/').next().unwrap_or_default());
        for (name, value) in Form::of(self.kind).iter().find_map(|form| form.bind(&id)).unwrap_or_default() {
            resource = resource.select(name, [value]);
        }
        if self.kind != kind::ASSIGNMENT {
            resource = resource.refer(Relation::Names, kind::GROUP, id.group().filter(|_| self.kind != kind::GROUP));
            resource.fact.detail.parent = id.parent();
        }
        if let Some(parent) = resource.fact.detail.parent.clone() {
            resource = resource.refer(self.to_parent, parent.kind, [&parent.id]);
            resource.handle.batch = kind::ONE_AT_A_TIME.contains(&self.kind).then_some(parent.id);
        }
        (resource.fact.global, resource.fact.detail.region) = (region.is_none(), region);

        let identities = record.values("identity/userAssignedIdentities").into_iter().filter_map(Value::as_object);
        let resource = link(resource, Relation::Uses, identities.flat_map(|by_id| by_id.keys().map(String::as_str)));
        let ids_in = |fields: &[&str]| -> Vec<&str> {
            fields.iter().flat_map(|field| record.texts(&format!("properties/{field}/id"))).collect()
        };
        let resource = link(link(resource, Relation::Uses, ids_in(self.uses)), Relation::UsedBy, ids_in(self.used_by))
            .tagged(record.tags("tags"))
            .made(CREATED.iter().find_map(|path| record.time(path)))
            .unique(&UNIQUE.map(|path| record.text(path)).concat())
            .in_state(record.text("properties/provisioningState"), &["Deleting"], &[]);
        let subnet = resource.fact.referred(kind::SUBNET).next().map(|subnet| id::collection(&subnet.id).to_owned());
        (self.read)(record, resource.within(&subnet.unwrap_or_default()))
    }

    /// The resource, and then the children in its record.
    pub fn family(&self, record: &Record) -> Vec<Resource> {
        let mut family = vec![self.resource(record)];
        for (field, of_type) in self.embeds {
            for entry in record.values(&format!("properties/{field}")) {
                let mut child = of_type.resource(&Record(entry.clone()));
                (child.fact.global, child.fact.detail.region) = (false, family[0].fact.detail.region.clone());
                family.push(child);
            }
        }
        family
    }

    /// The path of its list in the whole subscription, unless it is a child.
    fn wide_path(&self) -> Option<String> {
        let full_type = Form::of(self.kind).first()?.full_type;
        match self.kind {
            kind::GROUP => Some("/resourceGroups".into()),
            _ => (full_type.split('/').count() == 2).then(|| format!("/providers/{full_type}")),
        }
    }

    /// The families in the subscription of which any member is wanted.
    pub async fn all(&self, arm: &Arm, wants: &dyn Fn(&Fact<Detail>) -> bool) -> Result<Vec<Resource>> {
        let pick = |record| Ok(Some(self.family(&record)).filter(|family| family.iter().any(|it| wants(&it.fact))));
        let request = arm.request("GET", &self.wide_path().unwrap_or_default(), self.version);
        Ok(arm.list(request, pick).await?.concat())
    }

    fn path(&self, item: &Item) -> Result<String> {
        let path = Form::of(self.kind).iter().find_map(|form| form.fill(|name| item.selected(name)));
        path.ok_or_else(|| Error::Other(format!("khost cannot reach {} by its id. Delete it yourself", item.label)))
    }

    async fn records(&self, arm: &Arm, items: &[&Item]) -> Result<Vec<Record>> {
        if self.kind == kind::RESOURCE {
            // Each type has its own versions, which the list of a group's members spares us.
            let ids = Vec::from_iter(items.iter().map(|item| Id::new(item.selected("id").unwrap_or_default())));
            let groups: Option<BTreeSet<_>> = ids.iter().map(Id::group).collect();
            let groups = groups.ok_or_else(|| Error::Other("no list shows it. Delete it yourself".into()))?;
            return Ok(try_join_all(groups.into_iter().map(|group| whole_group::members(arm, group))).await?.concat());
        }
        let paths = items.iter().map(|item| self.path(item)).collect::<Result<Vec<_>>>()?;
        let get = |path: &str| -> Request { arm.request("GET", path, self.version) };
        if items.len() <= MOST_BY_ID {
            let found = try_join_all(paths.iter().map(|path| API.find(get(path), ""))).await?;
            return Ok(found.into_iter().flatten().collect());
        }
        let ids: BTreeSet<_> = items.iter().map(|item| &item.key.id).collect();
        let pick = |record: Record| Ok(ids.contains(&Id::new(record.text("id")).key().id).then_some(record));
        if let Some(path) = self.wide_path() {
            return arm.list(get(&path), pick).await;
        }
        let lists: BTreeSet<_> = paths.iter().map(|path| id::collection(path)).collect();
        Ok(try_join_all(lists.into_iter().map(|list| arm.list_in(get(list), pick))).await?.concat())
    }

    async fn remove(&self, arm: &Arm, item: &Item) -> Result<Progress> {
        let request = arm.request("DELETE", &self.path(item)?, self.version);
        let emptied: Option<String> = item.state()?;
        if self.kind == kind::CLUSTER && emptied.is_none() {
            return Ok(Progress::Blocked("the list of AKS clusters does not show its node group yet".into()));
        }
        if let Some(group) = emptied
            && let Some(instead) = whole_group::objection(arm, &group, item).await?
        {
            return Ok(instead);
        }
        Ok(API.send(request).await.map_or_else(Failure::progress, |response| operation::started(&response)))
    }

    /// For children of one parent. A further request would only be refused, and cost quota.
    async fn remove_in_turn(&self, arm: &Arm, items: &[Item]) -> Vec<Progress> {
        let (mut answers, mut is_busy) = (Vec::new(), false);
        for item in items {
            if is_busy {
                answers.push(Progress::Blocked("its parent takes one change at a time".into()));
                continue;
            }
            let answer = Progress::from(self.remove(arm, item).await);
            is_busy = match &answer {
                Progress::Blocked(why) => why.contains("AnotherOperationInProgress"),
                answer => matches!(answer, Progress::Pending(_)),
            };
            answers.push(answer);
        }
        answers
    }
}

/// The keys of the resources that have these ids, or parts with them.
pub fn owners<'t>(resource: &Resource, ids: impl IntoIterator<Item = &'t str>) -> Vec<Key> {
    let own = Id::new(resource.handle.selected("id").unwrap_or_default());
    let ids = ids.into_iter().filter(|id| id.starts_with('/'));
    ids.map(|id| Id::new(id).owner_seen_from(&own)).filter(|key| *key != resource.fact.key).collect()
}

pub fn link<'t>(resource: Resource, relation: Relation, ids: impl IntoIterator<Item = &'t str>) -> Resource {
    let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
    owners(&resource, ids).into_iter().for_each(|key| by_kind.entry(key.kind).or_default().push(key.id));
    by_kind.into_iter().fold(resource, |resource, (kind, ids)| resource.refer(relation, kind, ids))
}

impl Kind<Detail> for Type {
    fn name(&self) -> &'static str {
        self.kind
    }

    fn describe(&self, mut manifest: Description) -> Description {
        let mut permits = Vec::new();
        for form in Form::of(self.kind) {
            let call =
                |method, path: &str, action| arm::operation(method, path, &format!("{}/{action}", form.full_type));
            let list = self.wide_path().unwrap_or_else(|| id::collection(&form.path).into());
            manifest = manifest.read(call("GET", &list, "read")).read(call("GET", &form.path, "read"));
            if let [parents @ .., subject] = &form.placeholders()[..] {
                let permit = call("DELETE", &form.path, "delete").subject(subject, subject);
                permits.push(
                    parents.iter().fold(permit, |it, name| it.parent(name, name)).fix("api-version", self.version),
                );
            }
        }
        manifest.kind(self.kind, if kind::ONE_AT_A_TIME.contains(&self.kind) { 400 } else { 20 }, permits)
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Result<Vec<Resource>>> {
        Box::pin(async move {
            let records = self.records(&Arm::new(scope)?, items).await?.into_iter();
            let of_kind = records.filter(|record| Id::new(record.text("id")).key().kind == self.kind);
            Ok(of_kind.map(|record| self.resource(&record).raw(record.0)).collect())
        })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        if kind::ONE_AT_A_TIME.contains(&self.kind) {
            return Box::pin(async move { Ok(self.remove_in_turn(&Arm::new(scope)?, items).await) });
        }
        each(items, async move |item| self.remove(&Arm::new(scope)?, item).await)
    }

    fn operations<'a>(&'a self, _: &'a Scope, links: &'a [&'a str]) -> Task<'a, Result<BTreeMap<String, Progress>>> {
        Box::pin(operation::read(links))
    }
}
