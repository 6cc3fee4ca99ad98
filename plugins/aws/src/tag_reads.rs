//! Getting the tags of kinds whose lists leave them out, with as few calls as is safe.
//!
//! A resource whose name suggests a cluster is always asked about. For the others the memo answers if it can. If many
//! remain, the Tagging API tells which to ask about. It lags, so the kind is then read only in part.

use std::collections::BTreeMap;

use crate::rules::Likelihood;
use khost_judge::{Tag, Tags};
use khost_sdk::json;

use crate::api::{AwsResult, Call, TagList, Task, in_batches};
use crate::reading::Reading;
use crate::resource::{Found, Resource};
use crate::tagging::{self, Entry};

/// Up to this many resources that are hardly a cluster's are asked about all the same.
const MOST_REMOTE: usize = 50;
const MOST_REREAD: usize = 5;

/// How one kind's tags are read.
pub struct TagReads {
    /// Gives these resources back with their tags.
    pub read: for<'a> fn(&'a [Resource]) -> Task<'a, Found>,
    /// The most for one `read`.
    pub batch: usize,
    /// Whether a resource's own policy can shut out a caller who has the permission.
    pub has_own_policy: bool,
    pub index: Option<Index>,
}

/// How the Tagging API knows a kind.
pub struct Index {
    pub resource_type: &'static str,
    /// What stands between the account and the name in an ARN.
    pub prefix: &'static str,
    /// Up to this many resources are asked about one by one instead, which does not lag.
    pub few: usize,
    /// The one region in which it knows a global kind.
    pub region: Option<&'static str>,
}

/// Tags by name.
type Indexed = BTreeMap<String, Vec<Tag>>;

impl Index {
    pub const fn new(resource_type: &'static str, prefix: &'static str, few: usize) -> Self {
        Self { resource_type, prefix, few, region: None }
    }

    pub async fn read(&self) -> AwsResult<Indexed> {
        let pick = |entry: Entry| Some((entry.resource().strip_prefix(self.prefix)?.into(), entry.tags.plain()));
        let call = tagging::call().with("ResourceTypeFilters", json!([self.resource_type]));
        let call = self.region.into_iter().fold(call, Call::abroad);
        Ok(call.json_list(tagging::PAGING, &pick).await?.into_iter().collect())
    }
}

impl TagReads {
    pub const fn one_by_one(read: for<'a> fn(&'a [Resource]) -> Task<'a, Found>) -> Self {
        Self { read, batch: 1, has_own_policy: false, index: None }
    }

    /// Those of the listed resources that matter, with their tags.
    pub async fn complete(&self, reading: &Reading<'_>, listed: Vec<Resource>) -> Found {
        let (mut done, mut open, mut remote) = (Vec::new(), Vec::new(), Vec::new());
        // A few are read again, in case one has been given a cluster's tag since.
        let noted = listed.iter().filter(|resource| reading.memo.borrow().tags(&resource.fact.key).is_some());
        let is_cheap = noted.count() <= self.batch.max(MOST_REREAD);
        for resource in listed {
            let noted = reading.memo.borrow().tags(&resource.fact.key).filter(|_| !is_cheap);
            match (reading.interest.tags_wanted(&resource.fact), noted) {
                (Likelihood::No, _) => done.push(resource),
                (Likelihood::Possible | Likelihood::Remote, Some(tags)) if !reading.interest.is_marked(&tags) => {
                    done.push(resource.tagged(tags));
                }
                (Likelihood::Remote, None) => remote.push(resource),
                _ => open.push(resource),
            }
        }
        if reading.brief || remote.len() > MOST_REMOTE {
            reading.unread.borrow_mut().extend(remote.iter().filter(|_| !reading.brief).map(|it| it.fact.key.clone()));
            done.extend(remote);
        } else {
            open.extend(remote);
        }
        let indexed = match self.index.as_ref().filter(|index| open.len() > index.few) {
            // It only saves calls, so its failure is none of the listing's.
            Some(index) => index.read().await.ok(),
            None => None,
        };
        done.extend(match indexed {
            Some(indexed) => self.ask_by_index(reading, open, &indexed).await?,
            None => self.ask(reading, &open).await?,
        });
        Ok(done.into_iter().filter_map(|resource| reading.keep(resource)).collect())
    }

    async fn ask_by_index(&self, reading: &Reading<'_>, open: Vec<Resource>, indexed: &Indexed) -> Found {
        let (mut done, mut candidates, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for resource in open {
            let is_likely = is_likely(reading, &resource);
            match indexed.get(&resource.fact.name) {
                Some(tags) if reading.brief => done.push(resource.tagged(tags.clone())),
                _ if is_likely => candidates.push(resource),
                Some(tags) if reading.interest.is_marked(tags) => candidates.push(resource),
                // The rules may yet claim it, and then ask for its tags as they are now.
                Some(_) if reading.interest.matters(&resource.fact) => done.push(resource),
                Some(tags) => done.push(resource.tagged(tags.clone())),
                None => absent.push(resource),
            }
        }
        let trusted = done.first().map(|resource| resource.fact.key.kind);
        let candidates = self.ask(reading, &candidates).await?;
        // What it lacks has no tags, unless it has not caught up with these clusters.
        let is_missed = |resource: &Resource| {
            reading.interest.is_marked(resource.fact.known_tags()) && !indexed.contains_key(&resource.fact.name)
        };
        if candidates.iter().any(is_missed) {
            done.extend(self.ask(reading, &absent).await?);
            absent.clear();
        }
        if let Some(kind) = trusted.or(absent.first().map(|it| it.fact.key.kind)).filter(|_| !reading.brief) {
            reading.partly(kind, tagging::lagging());
        }
        Ok(done.into_iter().chain(candidates).chain(absent).collect())
    }

    async fn ask(&self, reading: &Reading<'_>, resources: &[Resource]) -> Found {
        let read = async |batch: &[Resource]| match (self.read)(batch).await {
            Err(error) if self.has_own_policy && error.is_denied() => {
                let refused = |resource: &Resource| {
                    let mut resource = resource.clone();
                    resource.fact.tags = Tags::Unreadable(error.to_string());
                    resource
                };
                batch.iter().for_each(|resource| reading.partly(resource.fact.key.kind, error.clone()));
                Ok(batch.iter().map(refused).collect())
            }
            answer => answer,
        };
        let mut found = in_batches(resources, self.batch, read).await?;
        for resource in found.iter().filter(|resource| matches!(resource.fact.tags, Tags::Read(_))) {
            reading.memo.borrow_mut().note_tags(&resource.fact.key, resource.fact.known_tags());
        }
        // One that shuts us out, and has no telling name, is a stranger's.
        found.retain(|resource| matches!(resource.fact.tags, Tags::Read(_)) || is_likely(reading, resource));
        Ok(found)
    }
}

fn is_likely(reading: &Reading, resource: &Resource) -> bool {
    let mut unread = resource.fact.clone();
    unread.tags = Tags::Unread;
    matches!(reading.interest.tags_wanted(&unread), Likelihood::Likely)
}
