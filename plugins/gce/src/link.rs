//! The URLs by which Compute Engine's resources refer to each other.

use std::collections::{BTreeMap, BTreeSet};

pub use crate::rules::Level;
use crate::rules::kind;
use khost_kit::judge::Key;
use khost_kit::sdk::{Error, Result};

/// Names in one filter. Forty of the longest keep a URL under 4 KiB.
const NAMES_PER_FILTER: usize = 40;
/// Each kind's name in paths. A managed group has its manager's name, and goes with it.
const KINDS: [(&str, &str); 23] = [
    ("addresses", kind::ADDRESS),
    ("backendServices", kind::BACKEND_SERVICE),
    ("disks", kind::DISK),
    ("firewalls", kind::FIREWALL_RULE),
    ("forwardingRules", kind::FORWARDING_RULE),
    ("healthChecks", kind::HEALTH_CHECK),
    ("httpHealthChecks", kind::HTTP_HEALTH_CHECK),
    ("instanceGroupManagers", kind::MANAGER),
    ("instanceGroups", kind::INSTANCE_GROUP),
    ("instanceGroups", kind::MANAGER),
    ("instanceTemplates", kind::TEMPLATE),
    ("instances", kind::INSTANCE),
    ("networkEndpointGroups", kind::ENDPOINT_GROUP),
    ("networks", kind::NETWORK),
    ("routers", kind::ROUTER),
    ("routes", kind::ROUTE),
    ("sslCertificates", kind::CERTIFICATE),
    ("subnetworks", kind::SUBNET),
    ("targetHttpProxies", kind::HTTP_PROXY),
    ("targetHttpsProxies", kind::HTTPS_PROXY),
    ("targetPools", kind::TARGET_POOL),
    ("targetTcpProxies", kind::TCP_PROXY),
    ("urlMaps", kind::URL_MAP),
];

impl Level {
    /// Its part of a path in the manifest.
    pub fn template(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Regional => "regions/{region}",
            Self::Zonal => "zones/{zone}",
        }
    }
}

/// One zone, one region, or the whole project.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    pub level: Level,
    /// Empty if global.
    pub name: &'a str,
}

impl<'a> Place<'a> {
    pub const GLOBAL: Self = Self { level: Level::Global, name: "" };

    /// Reads `global`, `regions/NAME` or `zones/NAME`.
    pub fn parse(path: &'a str) -> Option<Self> {
        match path.split_once('/') {
            None if path == "global" => Some(Self::GLOBAL),
            Some(("regions", name)) => Some(Self { level: Level::Regional, name }),
            Some(("zones", name)) => Some(Self { level: Level::Zonal, name }),
            _ => None,
        }
    }

    pub fn path(self) -> String {
        match self.level {
            Level::Global => "global".into(),
            Level::Regional => format!("regions/{}", self.name),
            Level::Zonal => format!("zones/{}", self.name),
        }
    }

    pub fn region(self) -> Option<&'a str> {
        match self.level {
            Level::Global => None,
            Level::Regional => Some(self.name),
            Level::Zonal => self.name.rsplit_once('-').map(|(region, _)| region),
        }
    }

    /// Whether a run in `region` may act on it.
    pub fn is_within_reach(self, region: &str) -> bool {
        self.region().is_none_or(|own| own == region)
    }
}

/// A URL that ends in `projects/PROJECT/PLACE/COLLECTION/NAME`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Link<'a> {
    pub project: &'a str,
    pub place: Place<'a>,
    pub collection: &'a str,
    pub name: &'a str,
}

impl<'a> Link<'a> {
    pub fn parse(url: &'a str) -> Option<Self> {
        let (project, rest) = url.split_once("projects/")?.1.split_once('/')?;
        let (rest, name) = rest.rsplit_once('/')?;
        let (place, collection) = rest.rsplit_once('/')?;
        Some(Self { project, place: Place::parse(place)?, collection, name })
    }

    /// Its item's id: the name, after the zone or region if it has one.
    pub fn id(self) -> String {
        match self.place.level {
            Level::Global => self.name.into(),
            _ => format!("{}/{}", self.place.name, self.name),
        }
    }

    /// Its id as a resource of `project` sees it. That of a Shared VPC has its own project in front.
    pub fn id_from(self, project: &str) -> String {
        if self.project == project { self.id() } else { format!("{}/{}", self.project, self.id()) }
    }

    /// The resources that it may stand for.
    pub fn keys(self) -> impl Iterator<Item = Key> {
        let kinds = KINDS.iter().filter(move |(collection, _)| *collection == self.collection);
        kinds.map(move |(_, kind)| Key::new(kind, self.id()))
    }

    /// Whether a listing would show it. A project's number may stand for any id.
    pub fn is_listed_in(self, project: &str) -> bool {
        self.keys().next().is_some() && (self.project == project || is_number(self.project) != is_number(project))
    }

    /// The path below the project.
    pub fn path(self) -> String {
        format!("{}/{}/{}", self.place.path(), self.collection, self.name)
    }

    pub fn url(self) -> String {
        format!("projects/{}/{}", self.project, self.path())
    }
}

pub fn collection_of(kind: &str) -> &'static str {
    KINDS.iter().find(|(_, other)| *other == kind).map_or("", |(collection, _)| collection)
}

pub fn is_number(project: &str) -> bool {
    project.parse::<u64>().is_ok()
}

pub fn last_segment(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}

/// Filters that let only these links' names through, each with the path of the list to ask.
pub fn name_filters<'a>(links: &[Link<'a>], list_of: impl Fn(Link<'a>) -> String) -> Vec<(String, String)> {
    let mut lists = BTreeMap::<_, BTreeSet<_>>::new();
    for &link in links {
        lists.entry(list_of(link)).or_default().insert(format!("(name = \"{}\")", link.name));
    }
    let mut filters = Vec::new();
    for (list, terms) in lists {
        filters.extend(Vec::from_iter(terms).chunks(NAMES_PER_FILTER).map(|terms| (list.clone(), terms.join(" OR "))));
    }
    filters
}

/// The link in an item's state, if this run may act on it.
pub fn reachable<'a>(url: &'a str, region: &str) -> Result<Link<'a>> {
    match Link::parse(url) {
        Some(link) if link.place.is_within_reach(region) => Ok(link),
        _ => Err(Error::Other(format!("{url} is outside the region {region}; delete it where it is"))),
    }
}
