//! What a kind's file is told while the account is read.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::rules::{Interest, Leads};
use khost_kit::{Extent, Miss};
use khost_sdk::Query;

use crate::api::ec2::{Selection, any_of, everything};
use crate::api::{AwsError, AwsResult};
use crate::memo::Memo;
use crate::resource::Resource;

/// One listing of the account, for any number of clusters.
pub struct Reading<'a> {
    pub region: &'a str,
    /// The clusters that are looked for. None stands for all.
    pub clusters: Option<BTreeSet<String>>,
    /// Whether to leave out the reads that only a deletion needs.
    pub brief: bool,
    pub interest: Interest,
    pub memo: RefCell<Memo>,
    /// Refusals that leave a detail unknown, and every kind listed.
    pub misses: RefCell<Vec<Miss>>,
    /// The operations that those were for.
    refused: RefCell<BTreeSet<String>>,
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
            refused: RefCell::default(),
        }
    }

    /// The resource, unless it cannot matter to any cluster that is looked for.
    pub fn keep(&self, resource: Resource) -> Option<Resource> {
        self.interest.matters(&resource.fact).then_some(resource)
    }

    /// Selections for all that EC2 has with a mark of these clusters.
    pub fn marked(&self) -> Vec<Selection> {
        let keys = self.interest.tag_keys();
        // For many clusters the keys are patterns, which `any_of` would take literally.
        if keys.iter().any(|key| key.ends_with('*')) {
            return everything();
        }
        any_of("tag-key", keys.iter().map(String::as_str))
    }

    pub fn warn(&self, error: AwsError) {
        if self.refused.borrow_mut().insert(error.operation.clone()) {
            self.misses.borrow_mut().push(Miss { kind: "", error: error.into(), extent: Extent::Detail });
        }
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
