//! How kOps derives the names of Google's resources from a cluster's name.

use super::routes;
use khost_judge::names;

/// The longest name, label or network tag in Compute Engine.
pub const LIMIT: usize = 63;
pub const ROLE_PREFIX: &str = "k8s-io-role-";
const ROLES: [&str; 5] = ["control-plane", "master", "node", "bastion", "apiserver"];
const HASH_LENGTH: usize = 6;

/// Whether any installer could have given a cluster this name.
pub fn is_valid_name(cluster: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    cluster.len() <= 253 && cluster.split('.').all(|label| !label.is_empty() && label.bytes().all(allowed))
}

/// A cluster's name with hyphens for dots, from which all its other names follow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stem(String);

impl Stem {
    pub fn of(cluster: &str) -> Self {
        Self(names::hyphenated(cluster))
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
    fn fit(&self, limit: usize) -> Option<String> {
        (self.0.len() <= limit || limit > HASH_LENGTH).then(|| names::shorten(&self.0, limit))
    }

    /// The network's name, and the label's value.
    pub fn alone(&self) -> String {
        names::shorten(&self.0, LIMIT)
    }

    pub fn suffixed(&self, prefix: &str, limit: usize) -> Option<String> {
        Some(format!("{prefix}-{}", self.fit(limit.checked_sub(prefix.len() + 1)?)?))
    }

    /// Every suffixed name ends in a hyphen and one of these.
    pub fn endings(&self) -> [String; 2] {
        [self.0.clone(), names::hash(&self.0)]
    }

    /// What comes before the stem, if `name` is something, a hyphen and the fitted stem.
    pub fn prefix_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let mut prefixes = name.match_indices('-').map(|(end, _)| &name[..end]);
        prefixes.find(|prefix| self.suffixed(prefix, LIMIT).is_some_and(|whole| whole == name))
    }

    pub fn role_tags(&self) -> impl Iterator<Item = String> {
        ROLES.iter().filter_map(|role| {
            let ending = format!("-{ROLE_PREFIX}{role}");
            Some(self.fit(LIMIT - ending.len())? + &ending)
        })
    }

    /// Routes have no hash, so clusters whose names start alike have routes that are named alike.
    pub fn route_prefix(&self) -> &str {
        &self.0[..self.0.floor_char_boundary(routes::ROOM)]
    }

    pub fn has_own_route_prefix(&self) -> bool {
        self.0.len() < routes::ROOM
    }
}

/// What follows each hyphen of a name, the longest first.
pub fn endings_of(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('-').map(|(at, _)| &name[at + 1..])
}

fn is_shortened(stem: &str, fills_its_room: bool) -> bool {
    fills_its_room && stem.rsplit('-').next().is_some_and(|last| last.len() == HASH_LENGTH)
}
