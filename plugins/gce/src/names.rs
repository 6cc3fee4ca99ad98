//! How kOps and Kubernetes derive names from a cluster's name.

use data_encoding::BASE32HEX_NOPAD;
use khost_sdk::{Error, Result};

pub const LABEL: &str = "k8s-io-cluster-name";
pub const ROLE_PREFIX: &str = "k8s-io-role-";
pub const GOSSIP: &str = ".k8s.local";
/// The longest name, label or network tag in Compute Engine.
pub const LIMIT: usize = 63;
const ROLES: [&str; 5] = ["control-plane", "master", "node", "bastion", "apiserver"];
const HASH_LENGTH: usize = 6;
/// What a route's name has room for before a hyphen and a UUID.
const ROUTE_STEM: usize = 26;

/// Whether kOps could have given a cluster this name.
pub fn is_valid(cluster: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    cluster.len() <= 253 && cluster.split('.').all(|label| !label.is_empty() && label.bytes().all(allowed))
}

pub fn check(cluster: &str) -> Result<()> {
    is_valid(cluster).then_some(()).ok_or_else(|| {
        Error::Invalid(format!(
            "`{cluster}` is not a cluster name: use up to 253 lower-case letters, digits, hyphens and inner dots"
        ))
    })
}

/// A cluster's name with hyphens for dots, from which all its other names follow.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stem(String);

impl Stem {
    pub fn of(cluster: &str) -> Self {
        Self(cluster.replace('.', "-"))
    }

    /// The stem in a role's network tag, unless it was shortened to fit.
    pub fn in_tag(tag: &str) -> Option<Self> {
        let (stem, role) = tag.rsplit_once(&format!("-{ROLE_PREFIX}"))?;
        (ROLES.contains(&role) && !is_shortened(stem, tag.len() == LIMIT)).then(|| Self::of(stem))
    }

    /// The stem in a name of at most `limit` characters that starts with `prefix`, unless it was shortened.
    pub fn after(prefix: &str, name: &str, limit: usize) -> Option<Self> {
        let stem = name.strip_prefix(prefix)?.strip_prefix('-')?;
        (!is_shortened(stem, name.len() == limit)).then(|| Self::of(stem))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The stem, or if it is longer than `limit` its start and a hash.
    pub fn fit(&self, limit: usize) -> Option<String> {
        if self.0.len() <= limit {
            return Some(self.0.clone());
        }
        let start = self.0.get(..limit.checked_sub(HASH_LENGTH + 1)?)?;
        Some(format!("{start}-{}", hash(&self.0)))
    }

    /// Whether `name` is the stem alone, as in the network's name and the label's value.
    pub fn is(&self, name: &str) -> bool {
        self.fit(LIMIT).is_some_and(|fitted| fitted == name)
    }

    pub fn suffixed(&self, prefix: &str, limit: usize) -> Option<String> {
        Some(format!("{prefix}-{}", self.fit(limit.checked_sub(prefix.len() + 1)?)?))
    }

    /// What comes before the stem, if `name` is something, a hyphen and the fitted stem.
    pub fn prefix_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let mut prefixes = name.match_indices('-').map(|(end, _)| &name[..end]);
        prefixes.find(|prefix| self.suffixed(prefix, LIMIT).is_some_and(|whole| whole == name))
    }

    pub fn is_role_tag(&self, tag: &str) -> bool {
        ROLES.iter().any(|role| {
            let ending = format!("-{ROLE_PREFIX}{role}");
            tag.strip_suffix(&ending).is_some_and(|stem| self.fit(LIMIT - ending.len()).as_deref() == Some(stem))
        })
    }

    pub fn is_route(&self, name: &str) -> bool {
        let uuid = name.strip_prefix(self.route_stem()).and_then(|rest| rest.strip_prefix('-'));
        uuid.is_some_and(|uuid| {
            uuid.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && is_hex(&uuid.replace('-', ""), 32)
        })
    }

    /// Routes have no hash, so clusters whose names start alike have routes that are named alike.
    pub fn route_stem(&self) -> &str {
        self.0.get(..ROUTE_STEM).unwrap_or(&self.0)
    }

    pub fn has_own_route_stem(&self) -> bool {
        self.0.len() < ROUTE_STEM
    }
}

pub fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_shortened(stem: &str, fills_its_room: bool) -> bool {
    fills_its_room && stem.rsplit('-').next().is_some_and(|last| last.len() == HASH_LENGTH)
}

/// The start of 32-bit FNV-1a in base32hex, as kOps writes it.
fn hash(text: &str) -> String {
    let sum = text.bytes().fold(0x811c_9dc5_u32, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    BASE32HEX_NOPAD.encode(&sum.to_be_bytes())[..HASH_LENGTH].to_ascii_lowercase()
}
