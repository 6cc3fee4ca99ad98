//! What a kind's file is told while the account is read.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::rules::{Interest, Leads};
use khost_judge::Key;
use khost_kit::{Extent, Miss};
use khost_sdk::{Error, Query};

use crate::api::ec2::{Selection, any_of, everything};
use crate::api::{AwsError, AwsResult, Task};
use crate::memo::Memo;
use crate::resource::{Found, Resource};

/// One listing of the account, for any number of clusters.
pub struct Reading<'a> {
    pub region: &'a str,
    /// The clusters that are looked for. None stands for all.
    pub clusters: Option<BTreeSet<String>>,
    /// Whether to leave out the reads that only a deletion needs.
    pub brief: bool,
    pub interest: Interest,
    pub memo: RefCell<Memo>,
    /// What was refused or left unread, without failing a whole kind.
    pub misses: RefCell<Vec<Miss>>,
    /// The operations and kinds that those are of.
    missed: RefCell<BTreeSet<String>>,
    /// What was listed without its tags, since there were too many.
    pub unread: RefCell<Vec<Key>>,
    /// The addresses that these clusters may give up.
    pub addresses: RefCell<BTreeSet<String>>,
}

impl<'a> Reading<'a> {
    pub fn new(region: &'a str, query: &Query) -> Self {
        let names: Vec<_> = query.clusters.iter().map(|wanted| wanted.name.as_str()).collect();
        Self {
            region,
            clusters: (!query.others).then(|| names.iter().map(|&name| name.into()).collect()),
            brief: query.brief,
            interest: Interest::new(&names, query.others),
            memo: RefCell::new(serde_json::from_str(&query.memo).unwrap_or_default()),
            misses: RefCell::default(),
            missed: RefCell::default(),
            unread: RefCell::default(),
            addresses: RefCell::default(),
        }
    }

    /// The resource, unless it cannot matter to any cluster that is looked for.
    pub fn keep(&self, resource: Resource) -> Option<Resource> {
        let targets = resource.fact.record.as_ref().map_or(&[][..], |record| record.targets());
        let may_dangle = targets.iter().any(|target| self.addresses.borrow().contains(target));
        (may_dangle || self.interest.matters(&resource.fact)).then_some(resource)
    }

    pub fn warn(&self, error: AwsError) {
        if self.missed.borrow_mut().insert(error.operation.clone()) {
            self.misses.borrow_mut().push(Miss { kind: "", error: error.into(), extent: Extent::Detail });
        }
    }

    /// Says that a kind was read only in part, so that the result names it as unchecked.
    pub fn partly(&self, kind: &'static str, error: impl Into<Error>) {
        if self.missed.borrow_mut().insert(kind.into()) {
            self.misses.borrow_mut().push(Miss { kind, error: error.into(), extent: Extent::Part });
        }
    }

    pub fn is_settled(&self, errand: &str, name: &str) -> bool {
        self.memo.borrow().settled.get(errand).is_some_and(|names| names.contains(name))
    }

    pub fn settle(&self, errand: &str, name: &str) {
        self.memo.borrow_mut().settled.entry(errand.into()).or_default().insert(name.into());
    }

    /// Does a read, unless it found nothing earlier in this process.
    pub async fn until_empty(&self, errand: &str, name: &str, read: Task<'_, Found>) -> Found {
        let found = if self.is_settled(errand, name) { Vec::new() } else { read.await? };
        if found.is_empty() {
            self.settle(errand, name);
        }
        Ok(found)
    }

    /// Turns a denial into a warning. For a read that only foretells what AWS would refuse anyway.
    pub fn unless_denied<T>(&self, result: AwsResult<T>) -> AwsResult<Option<T>> {
        match result {
            Err(error) if error.is_denied() => {
                self.warn(error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

/// Selections for all that EC2 has with a mark of these clusters.
pub fn marked(interest: &Interest) -> Vec<Selection> {
    let keys = interest.tag_keys();
    // For many clusters the keys are patterns, which `any_of` would take literally.
    if keys.iter().any(|key| key.ends_with('*')) {
        return everything();
    }
    any_of("tag-key", keys.iter().map(String::as_str))
}

/// Where the facts so far point, less what earlier waves have read.
pub struct Wave<'a> {
    pub reading: &'a Reading<'a>,
    pub leads: &'a Leads,
    /// VPCs in which to look for what holds a cluster's things.
    pub networks: Vec<String>,
    /// The ARNs of instance profiles whose users are wanted.
    pub profiles: Vec<String>,
    /// IP addresses whose holders are wanted.
    pub addresses: Vec<String>,
    /// Zones and names of records.
    pub records: Vec<(String, String)>,
    /// The ids of stacks that are gone.
    pub deleted_stacks: Vec<String>,
    /// Clusters that a stack of CDK may list.
    pub listed_clusters: Vec<String>,
}

impl Wave<'_> {
    pub fn keep(&self, resource: Resource) -> Option<Resource> {
        if self.leads.matters(&resource.fact) { Some(resource) } else { self.reading.keep(resource) }
    }

    /// Selections for all that EC2 has in the VPCs.
    pub fn nearby(&self) -> Vec<Selection> {
        any_of("vpc-id", self.networks.iter().map(String::as_str))
    }
}
