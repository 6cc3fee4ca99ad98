//! Spot's lists, as two kinds. The host adds the token and the account.

use std::collections::BTreeSet;

use khost_kit::judge::{Tag, bears};
use khost_kit::prelude::*;
use khost_kit::rest::damaged;
use khost_kit::sdk::cloud::escape;
use khost_kit::sdk::{Error, Operation, Progress, Value, json, try_join_all};
use khost_kit::{Kind, Task, each};

use crate::rules::{Detail, GROUP, LAUNCH_SPEC};

type Found = Result<Vec<Resource<Detail>>>;

/// Their HTTP status is not documented, so the code alone decides.
const NOT_FOUND: [&str; 3] = ["GROUP_DOESNT_EXIST", "CLUSTER_DOESNT_EXIST", "CANT_GET_OCEAN_LAUNCH_SPEC"];
/// Starts the names of the groups that an Ocean manages and removes itself.
const INTERNAL: &str = "spotinst::ocean::";
/// The field of a launch spec's state that has its Ocean's id.
const OF_OCEAN: &str = "launch-specs";

const API: Api = Api {
    service: "spotinst",
    problem: &["response/errors/code", "response/errors/message"],
    explain: |failure| {
        if failure.body.texts("response/errors/code").iter().any(|code| NOT_FOUND.contains(code)) {
            failure.cause = Cause::Gone;
        }
    },
    ..Api::PLAIN
};

/// One of Spot's lists. It has no pages, and covers all regions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct List {
    kind: &'static str,
    path: &'static str,
    /// The selector value that has the ids of its entries.
    selector: &'static str,
}

const ELASTIGROUPS: List = List { kind: GROUP, path: "/aws/ec2/group", selector: "elastigroup" };
const OCEANS: List = List { kind: GROUP, path: "/ocean/aws/k8s/cluster", selector: "ocean" };
const SPECS: List = List { kind: LAUNCH_SPEC, path: "/ocean/aws/k8s/launchSpec", selector: "launch-spec" };

pub struct Lists(&'static [List]);

/// kOps counts Elastigroups and Oceans as one kind.
pub const GROUPS: Lists = Lists(&[ELASTIGROUPS, OCEANS]);
pub const LAUNCH_SPECS: Lists = Lists(&[SPECS]);

impl List {
    /// Launch specs are listed for one Ocean.
    async fn read(&self, scope: &Scope, ocean: Option<&str>) -> Found {
        let request = ocean.iter().fold(API.request("GET", self.path), |request, id| request.query("oceanId", id));
        let records = match API.call(request).await {
            Ok(answer) => entries(answer)?,
            Err(_) if is_gone(ocean).await => Vec::new(),
            Err(failure) => return Err(failure.error),
        };
        let is_wanted = |record: &Record| {
            !record.text("name").to_lowercase().starts_with(INTERNAL)
                && ocean.is_none_or(|id| record.text("oceanId") == id)
        };
        let region = scope.require("region")?;
        Ok(records.into_iter().filter(is_wanted).map(|record| self.resource(record, region)).collect())
    }

    fn resource(&self, record: Record, region: &str) -> Resource<Detail> {
        // Those that it gives its instances.
        let tags = ["compute/launchSpecification/tags", "tags"].into_iter().flat_map(|path| record.values(path));
        let tag = |tag: &Value| Some(Tag::new(tag["tagKey"].as_str()?, tag["tagValue"].as_str().unwrap_or_default()));
        let resource = Resource::new(self.kind, record.text("id")).select(self.selector, [record.text("id")]);
        let resource = resource.named(record.text("name")).tagged(tags.filter_map(tag)).made(record.time("createdAt"));
        let resource = match record.text("oceanId") {
            ocean if *self == SPECS => {
                resource.refer(Relation::Uses, GROUP, [ocean]).remembering(json!({OF_OCEAN: ocean}))
            }
            _ => resource.with(Detail { elsewhere: elsewhere(&record, region) }),
        };
        resource.raw(record.0)
    }
}

/// A list that is missing or short is no answer. Read as empty, it would pass for proof that all is gone.
fn entries(answer: Value) -> Result<Vec<Record>> {
    let answer = Record(answer);
    let records: Vec<_> = answer.values("response/items").into_iter().cloned().map(Record).collect();
    let count = answer.number("response/count");
    let is_list = answer.0["response"]["items"].is_array() || count == Some(0);
    let is_whole = records.len() as u64 >= count.unwrap_or(0) && records.iter().all(|it| !it.text("id").is_empty());
    let is_sound = is_list && is_whole && answer.values("response/errors").is_empty();
    if is_sound { Ok(records) } else { Err(damaged("it is not a whole list")) }
}

/// An Ocean that is gone has no launch specs, whichever code says so.
async fn is_gone(ocean: Option<&str>) -> bool {
    let Some(id) = ocean else { return false };
    let oceans = API.call(API.request("GET", OCEANS.path)).await.map_err(Error::from).and_then(entries);
    oceans.is_ok_and(|oceans| oceans.iter().all(|ocean| ocean.text("id") != id))
}

/// An Elastigroup may name its zones in place of a region.
fn elsewhere(record: &Record, region: &str) -> Option<String> {
    let zones = record.texts("compute/availabilityZones/name");
    let is_here = |zone: &&str| zone.strip_prefix(region).is_some_and(|rest| !rest.starts_with(char::is_numeric));
    match record.text("region") {
        "" if zones.iter().any(is_here) => None,
        "" => Some(format!("{}, not {region}", zones.first().unwrap_or(&"another region"))),
        own => (own != region).then(|| format!("{own}, not {region}")),
    }
}

impl Lists {
    fn list_of(&self, item: &Item) -> &'static List {
        self.0.iter().find(|list| item.selected(list.selector).is_some()).unwrap_or(&self.0[0])
    }

    async fn remove(&self, scope: &Scope, item: &Item) -> Result<Progress> {
        let list = self.list_of(item);
        let request = API.request("DELETE", format!("{}/{}", list.path, escape(&item.key.id)));
        // Otherwise an Ocean that is only a template keeps its last launch spec.
        let request = if *list == SPECS { request.query("forceDelete", "true") } else { request };
        let is_unlisted = |found: Vec<Resource<Detail>>| found.iter().all(|other| other.id() != item.key.id);
        Ok(match API.send(request).await {
            Ok(response) => Wait::AtOnce.started(&response),
            // Spot does not document its answer to a second deletion, so an unknown one is checked against the list.
            Err(it) if it.cause == Cause::Other && self.look(scope, &[item]).await.is_ok_and(is_unlisted) => {
                Progress::Gone
            }
            Err(failure) => failure.progress(),
        })
    }
}

impl Kind<Detail> for Lists {
    fn name(&self) -> &'static str {
        self.0[0].kind
    }

    fn describe(&self, manifest: Description) -> Description {
        let operation = |name: String| Operation::new(API.service, &name);
        let permits = self.0.iter().map(|list| {
            let permit = operation(format!("DELETE {}/{{id}}", list.path)).subject("id", list.selector);
            if *list == SPECS { permit.fix("forceDelete", "true") } else { permit }
        });
        let manifest = self.0.iter().fold(manifest, |it, list| it.read(operation(format!("GET {}", list.path))));
        manifest.kind(self.name(), 20, permits.collect())
    }

    fn list<'a>(&'a self, scope: &'a Scope, query: &'a Query) -> Task<'a, Found> {
        Box::pin(async move {
            if self.name() == GROUP {
                return Ok(try_join_all(self.0.iter().map(|list| list.read(scope, None))).await?.concat());
            }
            let may_be_wanted = |Resource { fact, .. }: &&Resource<Detail>| {
                let fits = |name: &str| fact.name.ends_with(name) || bears(fact, name).is_some();
                fact.detail.elsewhere.is_none() && (query.others || query.clusters.iter().any(|it| fits(&it.name)))
            };
            let oceans = OCEANS.read(scope, None).await?;
            let specs = oceans.iter().filter(may_be_wanted).map(|ocean| SPECS.read(scope, Some(ocean.id())));
            Ok(try_join_all(specs).await?.concat())
        })
    }

    fn look<'a>(&'a self, scope: &'a Scope, items: &'a [&'a Item]) -> Task<'a, Found> {
        Box::pin(async move {
            let ocean = |item: &Item| Some(item.state::<Value>().ok()?[OF_OCEAN].as_str()?.to_owned());
            let lists: BTreeSet<_> = items.iter().map(|item| (self.list_of(item), ocean(item))).collect();
            Ok(try_join_all(lists.iter().map(|(list, ocean)| list.read(scope, ocean.as_deref()))).await?.concat())
        })
    }

    fn delete<'a>(&'a self, scope: &'a Scope, items: &'a [Item]) -> Task<'a, Result<Vec<Progress>>> {
        each(items, async move |item| self.remove(scope, item).await)
    }
}
