//! The token's catalog: which region the run is in, and where each service is there.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::options::Options;
use crate::exit::bad_input;
use crate::text::{self, clean};

/// A service's official type, and then its older ones, newest first.
const ALIASES: &[&[&str]] = &[
    &["block-storage", "volumev3", "volumev2", "volume", "block-store"],
    &["container-infrastructure-management", "container-infra", "container-infrastructure"],
    &["shared-file-system", "sharev2", "share"],
];
/// For a cloud whose endpoints name none.
const ONLY_REGION: &str = "default";

#[derive(Deserialize)]
pub struct Token {
    pub user: Named,
    project: Option<Named>,
    #[serde(default)]
    catalog: Vec<Service>,
}

#[derive(Clone, Deserialize)]
pub struct Named {
    pub id: String,
    pub name: String,
}

#[derive(Deserialize)]
struct Service {
    r#type: String,
    #[serde(default)]
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    url: String,
    region_id: Option<String>,
    region: Option<String>,
}

impl Endpoint {
    fn region(&self) -> Option<&str> {
        self.region_id.as_deref().or(self.region.as_deref()).filter(|region| !region.is_empty())
    }
}

pub struct Catalog {
    pub project: Named,
    pub region: String,
    regions: Vec<String>,
    /// By official type. A service that is there but cannot be used has the reason, so that it never passes for absent.
    endpoints: BTreeMap<String, Result<Url, String>>,
}

impl Catalog {
    pub fn new(Token { project, catalog, .. }: Token, options: &Options) -> Result<Self> {
        let project =
            project.ok_or_else(|| bad_input!("the token is for no project. Give --project, or set project_name"))?;
        let working = catalog.iter().filter(|service| service.r#type != "identity");
        let endpoints = Vec::from_iter(working.flat_map(|service| &service.endpoints));
        if endpoints.is_empty() {
            return Err(bad_input!("the token's catalog names no service. Check auth_url, and the login's project"));
        }
        let regions = BTreeSet::from_iter(endpoints.iter().filter_map(|endpoint| endpoint.region()));
        let region = choose_region(&regions, options.region.as_deref())?;
        let is_listed = |region: &&str| options.regions.iter().any(|name| name.eq_ignore_ascii_case(region));
        let regions = regions.into_iter().filter(|region| options.regions.is_empty() || is_listed(region));

        let named = catalog.iter().map(|service| service.r#type.clone()).chain(options.overridden());
        let mut endpoints = BTreeMap::new();
        for service in BTreeSet::from_iter(named.map(|name| official(&name).to_owned())) {
            let Some(found) = find(&catalog, &service, &region, options) else { continue };
            let url = found.and_then(|(url, setting)| options.url(&with_project(url, &project.id), &setting));
            let base = url.map(|url| base(url, &service, &project.id)).map_err(|error| error.to_string());
            endpoints.insert(service, base);
        }
        Ok(Self { project, region, regions: regions.map(String::from).collect(), endpoints })
    }

    pub fn endpoint(&self, service: &str) -> Result<&Url> {
        match self.endpoints.get(service) {
            Some(Ok(url)) => Ok(url),
            Some(Err(cause)) => Err(bad_input!("{}", clean(cause))),
            None => Err(bad_input!("the catalog has no service `{}` in {}", clean(service), clean(&self.region))),
        }
    }

    /// All that a plugin is told of the login.
    pub fn summary(&self) -> Value {
        let Self { project: Named { id, name }, regions, endpoints, .. } = self;
        json!({"project": {"id": id, "name": name}, "regions": regions, "services": Vec::from_iter(endpoints.keys())})
    }
}

/// The command line has no letter case in a region, and a catalog has. An empty one is any.
fn choose_region(regions: &BTreeSet<&str>, wanted: Option<&str>) -> Result<String> {
    let fits = |region: &&str| wanted.is_none_or(|it| it.is_empty() || it.to_lowercase() == region.to_lowercase());
    let all = || clean(&text::join(regions, ", "));
    match (&Vec::from_iter(regions.iter().copied().filter(fits))[..], wanted) {
        _ if regions.is_empty() => Ok(ONLY_REGION.into()),
        ([region], _) | ([region, ..], Some("")) => Ok((*region).into()),
        (_, None) => Err(bad_input!("no region is set. Give --region with one of {}", all())),
        ([], Some(wanted)) => Err(bad_input!("the cloud has no region `{}`. Give one of {}", clean(wanted), all())),
        (_, Some(_)) => Err(bad_input!("khost cannot tell apart regions that differ only in letter case: {}", all())),
    }
}

fn official(name: &str) -> &str {
    ALIASES.iter().find(|names| names.contains(&name)).map_or(name, |names| names[0])
}

/// All that an official type is known by, best first.
pub fn types(service: &str) -> impl Iterator<Item = &str> {
    let older = ALIASES.iter().filter(move |names| names[0] == service).flat_map(|names| &names[1..]);
    [service].into_iter().chain(older.map(|name| &**name))
}

/// A service's URL and what to call that, unless the region lacks the service.
fn find<'a>(
    catalog: &'a [Service],
    service: &str,
    region: &str,
    options: &'a Options,
) -> Option<Result<(&'a str, String)>> {
    let key = service.replace('-', "_");
    let option = |suffix| types(service).find_map(|name| options.get(&format!("{}_{suffix}", name.replace('-', "_"))));
    if let Some(url) = option("endpoint_override").or_else(|| option("endpoint")) {
        return Some(Ok((url, format!("{key}_endpoint_override"))));
    }
    let entries = types(service).flat_map(|name| catalog.iter().filter(move |entry| entry.r#type == name));
    let is_here = |endpoint: &&Endpoint| endpoint.region().is_none_or(|its| its == region);
    let mut here = Vec::from_iter(entries.flat_map(|entry| &entry.endpoints).filter(is_here));
    here.sort_by_key(|endpoint| endpoint.region().is_none());
    let offered = &here.first()?.interface;
    let wanted = option("interface").or(options.get("interface")).unwrap_or("public").to_lowercase();
    // Keystone's older API wrote `publicURL`.
    let mut interfaces = wanted.split(',').map(|interface| interface.trim().trim_end_matches("url"));
    Some(match interfaces.find_map(|interface| here.iter().find(|endpoint| endpoint.interface == interface)) {
        Some(endpoint) => Ok((&endpoint.url, format!("the catalog's endpoint for {service}"))),
        None => Err(bad_input!("{service} has no `{wanted}` endpoint in {region}. Set {key}_interface to {offered}")),
    })
}

fn with_project(url: &str, project: &str) -> String {
    let marks = ["%(project_id)s", "$(project_id)s", "%(tenant_id)s", "$(tenant_id)s"];
    marks.iter().fold(url.into(), |url, mark| url.replace(mark, project))
}

/// The version that a service's paths leave out. Any other service's paths start with theirs.
pub fn version_in_endpoint(service: &str) -> Option<&'static str> {
    match service {
        "compute" => Some("v2.1"),
        "block-storage" => Some("v3"),
        _ => None,
    }
}

fn is_version(segment: &str) -> bool {
    let is_number = |text: &str| text.split('.').all(|part| part.parse::<u8>().is_ok());
    segment.strip_prefix('v').is_some_and(is_number)
}

/// What a plugin's paths go below. Operators write an endpoint with or without its version and the project.
pub fn base(mut url: Url, service: &str, project: &str) -> Url {
    let path = url.path().to_owned();
    let mut segments = Vec::from_iter(path.split('/').filter(|segment| !segment.is_empty()));
    let needed = version_in_endpoint(service);
    let has_project = segments.pop_if(|last| needed.is_some() && *last == project).is_some();
    let given = segments.pop_if(|last| is_version(last));
    // Nova's `v2` ignores microversions, without which no lock shows.
    segments.extend(needed.map(|needed| given.filter(|_| service != "compute").unwrap_or(needed)));
    // Cinder long demanded the project, and still takes it.
    segments.extend((has_project || service == "block-storage" && given.is_none()).then_some(project));
    url.set_path(&segments.join("/"));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_may_have_its_version_and_the_project_or_lack_them() {
        for (service, given, expected) in [
            ("compute", "", "/v2.1"),
            ("compute", "/compute/v2.1/", "/compute/v2.1"),
            ("compute", "/v2/p", "/v2.1/p"),
            ("block-storage", "/volume", "/volume/v3/p"),
            ("block-storage", "/v3", "/v3"),
            ("block-storage", "/v2/p/", "/v2/p"),
            ("network", "", "/"),
            ("network", "/networking/v2.0/", "/networking"),
            ("load-balancer", "/v2.0", "/"),
            ("image", "/vault", "/vault"),
            ("shared-file-system", "/v2/p", "/v2/p"),
        ] {
            let url = Url::parse(&format!("https://example.com{given}")).unwrap();
            assert_eq!(base(url, service, "p").path(), expected, "{service} {given}");
        }
    }
}
