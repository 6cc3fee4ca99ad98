//! One line of a ledger, as docs/janitor.md describes it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

use crate::item::Item;
use crate::scope::Place;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub version: u32,
    pub time: Moment,
    #[serde(flatten)]
    pub cluster: Address,
    pub owner: Option<String>,
    /// Tells the cluster from earlier and later ones at its address.
    pub incarnation: String,
    #[serde(flatten)]
    pub event: Happening,
}

/// A cluster's name in its place.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub provider: String,
    pub account: String,
    pub region: String,
    #[serde(rename = "cluster")]
    pub name: String,
}

impl Address {
    pub fn new(place: &Place, name: &str) -> Self {
        let Place { provider, account, region } = place.clone();
        Self { provider, account, region, name: name.into() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Happening {
    FirstSeen {
        /// Whether it followed another of its name, and what is new in it has no date.
        undated: bool,
        fingerprints: Fingerprints,
    },
    /// The same cluster has these too, such as nodes in the place of others.
    Grew { fingerprints: Fingerprints },
    /// These have gone by other hands, so a resource that looks like one of them is new.
    Shrank { fingerprints: Fingerprints },
    Notice {
        keep_tags: BTreeSet<String>,
        /// Of what was to go.
        fingerprints: Fingerprints,
    },
    /// Someone asked to keep the cluster, so the notices before this one no longer count.
    Withdrawn,
    /// Written before the request, so that a kill cannot hide it.
    Deleting { resources: Vec<Resource> },
    Deleted {
        #[serde(flatten)]
        resource: Resource,
        fingerprint: Fingerprint,
    },
    /// A sweep found nothing of it.
    Absent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    pub kind: String,
    pub id: String,
    /// In bytes, for users' data whose size the cloud tells.
    pub size: Option<u64>,
}

impl From<&Item> for Resource {
    fn from(item: &Item) -> Self {
        Self { kind: item.key.kind.clone(), id: item.key.id.clone(), size: item.data.as_ref().and_then(|it| it.bytes) }
    }
}

/// Stands for one resource, and not for a later one with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint([u8; 8]);

pub type Fingerprints = BTreeSet<Fingerprint>;

impl Fingerprint {
    pub fn of(item: &Item) -> Self {
        let life = item.incarnation.clone().or(item.created.map(|it| it.to_string())).unwrap_or_default();
        let digest = Sha256::digest([item.key.kind.as_str(), &item.key.id, &life].join("\0"));
        Self(std::array::from_fn(|at| digest[at]))
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&hex::encode(self.0))
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        hex::FromHex::from_hex(String::deserialize(text)?).map(Self).map_err(de::Error::custom)
    }
}

/// In RFC 3339, always of one length, so that lines sort by it as text.
#[derive(Clone, Copy, Debug)]
pub struct Moment(pub Timestamp);

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("{:.6}", self.0))
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        String::deserialize(text)?.parse().map(Self).map_err(de::Error::custom)
    }
}
