//! Which files and variables count, and which wins.
//!
//! The crates that read clouds.yaml each bring a whole SDK, and none tells which file a value came from.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use etcetera::BaseStrategy;
use serde::Deserialize;

use super::options::{Entry, ONLY_FOUND, Options, Region, SECRETS};
use crate::exit::bad_input;
use crate::provider::token::from_home;
use crate::scope::Choice;
use crate::text::{self, clean, variable};

const PROJECT_KEYS: [&str; 2] = ["project_id", "project_name"];
const SIGN_IN: &str = "Download a clouds.yaml to ~/.config/openstack and set OS_CLOUD, or load an openrc file";

type Entries = BTreeMap<String, Option<Entry>>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Document {
    clouds: Option<Entries>,
    public_clouds: Option<Entries>,
}

impl Document {
    fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let source = text::read(path, "OpenStack configuration", 1)?;
        // The parser's own message quotes the line, which may hold a password.
        let document = serde_saphyr::from_str::<Option<Self>>(&source).map_err(|error| {
            let line = error.location().map(|at| format!(", line {}", at.line())).unwrap_or_default();
            bad_input!(
                "{}{line}: this is not YAML in the form of a clouds.yaml. Check the indentation and for a key that is \
                 given twice, and put a value with signs in quotes",
                path.display()
            )
        })?;
        Ok(document.unwrap_or_default())
    }
}

/// clouds.yaml, and where to look for the files that go with it.
struct Files {
    clouds: Option<PathBuf>,
    folders: Vec<PathBuf>,
    confined_to: Option<PathBuf>,
}

fn candidates(folders: &[PathBuf], stem: &str) -> impl Iterator<Item = PathBuf> {
    folders.iter().flat_map(move |folder| ["yaml", "yml", "json"].map(|end| folder.join(format!("{stem}.{end}"))))
}

/// Where a file really is. A repository may hold links.
fn folder_of(file: &Path) -> Option<PathBuf> {
    Some(file.canonicalize().ok()?.parent()?.into())
}

impl Files {
    fn find() -> Self {
        let configuration = etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir());
        let own = configuration.into_iter().chain([from_home(Path::new("~/.config")), "/etc".into()]);
        let mut folders = Vec::from_iter(own.map(|folder| folder.join("openstack")));
        let first = |folders: &[PathBuf]| candidates(folders, "clouds").find(|path| path.exists());

        if let Some(named) = variable("OS_CLIENT_CONFIG_FILE").map(|path| from_home(Path::new(&path))) {
            // The working folder's secure.yaml could send another folder's password elsewhere.
            let here = Path::new(".").canonicalize().ok();
            folders.splice(..0, here.filter(|here| folder_of(&named).as_ref() == Some(here)));
            return Self { clouds: Some(named), folders, confined_to: None };
        }
        let Some(found) = first(&[".".into()]) else {
            return Self { clouds: first(&folders), folders, confined_to: None };
        };
        let folder = folder_of(&found).unwrap_or(".".into());
        if folders.iter().any(|own| own.canonicalize().is_ok_and(|own| own == folder)) {
            folders.insert(0, folder);
            return Self { clouds: Some(found), folders, confined_to: None };
        }
        Self { clouds: Some(found), folders: vec![folder.clone()], confined_to: Some(folder) }
    }

    /// One that is only root's to read is passed over, as OpenStack's clients do.
    fn beside(&self, stem: &str, named: Option<String>) -> Result<Document> {
        let found = candidates(&self.folders, stem).filter(|path| File::open(path).is_ok());
        let mut paths = named.map(|path| from_home(Path::new(&path))).into_iter().chain(found);
        let counts = |path: &PathBuf| self.confined_to.is_none() || folder_of(path) == self.confined_to;
        Document::read(paths.find(counts).as_deref())
    }

    /// The cloud of that name or else the only one, and what to call it.
    fn cloud(&self, name: Option<String>) -> Result<(Entry, String)> {
        let mut clouds = Document::read(self.clouds.as_deref())?.clouds.unwrap_or_default();
        let mut secure = self.beside("secure", variable("OS_CLIENT_SECURE_FILE"))?.clouds.unwrap_or_default();
        for name in secure.keys() {
            clouds.entry(name.clone()).or_default();
        }
        let file = self.clouds.as_ref().map_or("secure.yaml".into(), |path| path.display().to_string());
        let names = clean(&text::join(clouds.keys(), ", "));
        if clouds.is_empty() {
            let cause = if self.clouds.is_some() { format!("{file} has no `clouds`") } else { "no clouds.yaml".into() };
            return Err(bad_input!("found no OpenStack login: {cause}. {SIGN_IN}"));
        }
        let name = name.or_else(|| clouds.keys().next().filter(|_| clouds.len() == 1).cloned());
        let name = name
            .ok_or_else(|| bad_input!("{file} has several clouds. Give --profile or OS_CLOUD with one of {names}"))?;
        let absent = || bad_input!("{file} has no cloud `{}`. Give one of {names}", clean(&name));
        let entry = clouds.remove(&name).ok_or_else(absent)?.unwrap_or_default();
        let mut entry = entry.under(secure.remove(&name).flatten().unwrap_or_default());
        if let Some(profile) = entry.get("profile") {
            let mut vendors = self.beside("clouds-public", None)?.public_clouds.unwrap_or_default();
            entry = vendors.remove(profile).flatten().unwrap_or_default().under(entry);
        }
        Ok((entry, format!("the cloud `{}` of {file}", clean(&name))))
    }
}

pub fn load(choice: &Choice) -> Result<Options> {
    let name = choice.profile.clone().or_else(|| variable("OS_CLOUD"));
    let mut variables = Entry::of_variables();
    let are_a_login = variables.get("auth_url").is_some();
    if name.is_none() && are_a_login {
        return resolve(Entry::default(), variables, "the environment".into(), None, choice);
    }
    let files = Files::find();
    let (entry, source) = files.cloud(name)?;
    if are_a_login {
        // They are another cloud's, and so is their password.
        variables = Entry::default();
    }
    if files.confined_to.is_some() {
        variables.values.retain(|key, _| !SECRETS.contains(&key.as_str()));
    }
    resolve(entry, variables, source, files.confined_to, choice)
}

/// Variables fill in what the entry lacks. Flags win over both, and so does OS_REGION_NAME.
fn resolve(
    mut entry: Entry,
    variables: Entry,
    source: String,
    confined_to: Option<PathBuf>,
    choice: &Choice,
) -> Result<Options> {
    let regions = Vec::from_iter(entry.regions.iter().map(|region| region.name().to_owned()));
    let usual = variables.get("region_name").or(entry.get("region_name")).and_then(|names| names.split(',').next());
    let usual = usual.map(|name| name.trim().to_owned()).or(regions.first().cloned());
    let region = choice.region.clone().filter(|region| !region.is_empty()).or(usual).or(choice.region.clone());
    let is_chosen = |it: &&Region| region.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(it.name()));
    if let Some(Region::WithValues { values, .. }) = entry.regions.iter().find(is_chosen).cloned() {
        entry = entry.under(values);
    }

    let mut projects = Vec::new();
    for key in PROJECT_KEYS {
        projects.extend(entry.get(key).map(|given| (given.to_owned(), format!("{key} in {source}"))));
        projects.extend(variables.get(key).map(|given| (given.to_owned(), format!("OS_{}", key.to_uppercase()))));
    }
    let mut entry = entry.filled_from(variables);
    if let Some(project) = choice.project.as_ref().filter(|project| !project.is_empty()) {
        choose_project(&mut entry, project);
        projects = vec![(project.clone(), "--project".into())];
    }
    if let (Some(url), Some(region)) = (entry.values.get_mut("auth_url"), &region) {
        *url = url.replace("{region_name}", region);
    }
    if let Some(folder) = &confined_to {
        let is_within = |path| folder_of(&from_home(Path::new(path))).is_some_and(|its| its.starts_with(folder));
        let is_outside = |key: &&str| entry.get(key).is_some_and(|path| !is_within(path));
        if let Some(key) = ["cert", "key"].into_iter().find(is_outside) {
            return Err(bad_input!("the {key} of {source} is no file in that folder. {ONLY_FOUND}"));
        }
    }
    Ok(Options { entry, source, confined_to, region, regions, projects })
}

fn choose_project(entry: &mut Entry, project: &str) {
    let digits = project.replace('-', "");
    let looks_like_id = digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    // The flag has lost its capitals, which the entry may still have.
    let is_known = |key: &&str| entry.get(key).is_some_and(|known| known.eq_ignore_ascii_case(project));
    let known = PROJECT_KEYS.into_iter().find(is_known);
    entry.values.retain(|key, _| !PROJECT_KEYS.contains(&key.as_str()) || known == Some(key));
    if known.is_none() {
        entry.values.insert(if looks_like_id { "project_id" } else { "project_name" }.into(), project.into());
    }
}
