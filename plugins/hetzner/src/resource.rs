//! What the plugin reads of a resource. One record serves all six kinds.

use std::collections::BTreeMap;

use chrono::DateTime;
use khost_sdk::v0_2::{Claim, Data, Error, Evidence, Field, Item, Key, Result};
use serde::{Deserialize, Serialize};

pub const SERVER: &str = "server";
pub const NETWORK: &str = "network";
const VOLUME: &str = "volume";
const LOAD_BALANCER: &str = "load-balancer";

/// A kind, with the names that the API has for one of it and for many.
#[derive(Clone, Copy)]
pub struct Collection {
    pub kind: &'static str,
    pub singular: &'static str,
    pub plural: &'static str,
}

pub const COLLECTIONS: [Collection; 6] = [
    Collection { kind: SERVER, singular: "server", plural: "servers" },
    Collection { kind: VOLUME, singular: "volume", plural: "volumes" },
    Collection { kind: LOAD_BALANCER, singular: "load_balancer", plural: "load_balancers" },
    Collection { kind: NETWORK, singular: "network", plural: "networks" },
    Collection { kind: "firewall", singular: "firewall", plural: "firewalls" },
    Collection { kind: "ssh-key", singular: "ssh_key", plural: "ssh_keys" },
];

impl Collection {
    pub fn of(key: &Key) -> Result<Self> {
        let found = COLLECTIONS.into_iter().find(|collection| collection.kind == key.kind);
        found.ok_or_else(|| Error::Other(format!("there is no kind {}", key.kind)))
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Resource {
    #[serde(skip)]
    pub kind: &'static str,
    pub id: u64,
    pub name: String,
    pub labels: BTreeMap<String, String>,
    created: Option<String>,
    status: Option<String>,
    protection: Option<Protection>,
    /// A volume's, in GB.
    size: Option<u64>,
    /// The server that a volume is attached to.
    pub server: Option<u64>,
    /// The members of a network.
    servers: Option<Vec<u64>>,
    load_balancers: Option<Vec<u64>>,
    /// What a firewall is applied to.
    applied_to: Option<Vec<Target>>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Protection {
    delete: bool,
}

/// A server, or a label selector with the servers that it matches.
#[derive(Clone, Deserialize, Serialize)]
struct Target {
    server: Option<Reference>,
    applied_to_resources: Option<Vec<Target>>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Reference {
    pub id: u64,
}

impl Resource {
    pub fn of_kind(self, kind: &'static str) -> Self {
        Self { kind, ..self }
    }

    pub fn key(&self) -> Key {
        Key::new(self.kind, self.id.to_string())
    }

    pub fn tags(&self) -> Vec<Field> {
        self.labels.iter().map(|(name, value)| Field::new(name, value)).collect()
    }

    pub fn is_being_deleted(&self) -> bool {
        self.status.as_deref() == Some("deleting")
    }

    /// The servers and balancers that must be gone before it can go.
    pub fn users(&self) -> impl Iterator<Item = Key> {
        let targets = self.applied_to.iter().flatten();
        let matched = targets.clone().flat_map(|target| target.applied_to_resources.iter().flatten());
        let shielded = targets.chain(matched).filter_map(|target| Some(&target.server.as_ref()?.id));
        let servers = self.server.iter().chain(self.servers.iter().flatten()).chain(shielded);
        // A server has a field of that name too, for the balancers that lead to it. Those do not hold it.
        let balancers = self.load_balancers.iter().flatten().filter(|_| self.kind == NETWORK);
        let servers = servers.map(|id| Key::new(SERVER, id.to_string()));
        servers.chain(balancers.map(|id| Key::new(LOAD_BALANCER, id.to_string())))
    }

    pub fn item(&self, claim: Claim, evidence: Evidence) -> Item {
        let mut item = Item::new(self.kind, self.id.to_string(), claim, evidence).labelled(&self.name).with_state(self);
        item.tags = self.tags();
        item.created = self.created.as_deref().and_then(seconds);
        if self.kind == VOLUME {
            item.data = Some(Data { bytes: self.size.map(|size| size.saturating_mul(1 << 30)), served: None });
        }
        match self.protection {
            Some(Protection { delete: true }) => item.protected("deletion protection is on"),
            _ => item,
        }
    }
}

fn seconds(time: &str) -> Option<u64> {
    DateTime::parse_from_rfc3339(time).ok()?.timestamp().try_into().ok()
}
