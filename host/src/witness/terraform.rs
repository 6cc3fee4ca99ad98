//! Terraform's state, which keeps whatever it manages.
//!
//! The file holds secrets. It is read as a stream, of which only ids and addresses are kept, and no error quotes it.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;
use khost_engine::testimony::{Says, Statement};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::exit::bad_input;
use crate::text::{self, MIB};

/// Room for a state of 100 MB that PowerShell saved as UTF-16.
const MOST_MIB: u64 = 512;
const VERSION: u64 = 4;
const CURE: &str = "Save what `terraform state pull` or `terraform show -json` prints, and name that file";

/// A state file has `version` and `resources`. `terraform show -json` gives `format_version` and `values`.
#[derive(Deserialize)]
struct State {
    version: Option<u64>,
    resources: Option<Vec<Resource>>,
    format_version: Option<String>,
    values: Option<Values>,
    planned_values: Option<IgnoredAny>,
    encrypted_data: Option<IgnoredAny>,
    backend: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    r#type: String,
    name: String,
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    index_key: Option<serde_json::Value>,
    #[serde(alias = "attributes_flat")]
    attributes: Option<Ids>,
}

#[derive(Deserialize)]
struct Values {
    root_module: Module,
}

#[derive(Deserialize)]
struct Module {
    #[serde(default)]
    resources: Vec<Shown>,
    #[serde(default)]
    child_modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Shown {
    address: String,
    mode: String,
    r#type: String,
    values: Option<Ids>,
}

/// The attributes by which a resource names itself. Those that name others, such as `vpc_id`, do not count.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Attributes {
    id: Text,
    arn: Text,
    self_link: Text,
    security_group_rule_id: Text,
    zone_id: Text,
    r#type: Text,
    fqdn: Text,
    set_identifier: Text,
}

/// Providers give one attribute's name to values of any type.
#[derive(Default, Deserialize)]
#[serde(from = "Loose")]
struct Text(String);

#[derive(Deserialize)]
#[serde(untagged)]
enum Loose {
    Text(String),
    Number(u64),
    Other(IgnoredAny),
}

impl From<Loose> for Text {
    fn from(value: Loose) -> Self {
        Self(match value {
            Loose::Text(text) => text,
            Loose::Number(number) => number.to_string(),
            Loose::Other(_) => String::new(),
        })
    }
}

/// The spellings of one resource's id.
#[derive(Deserialize)]
#[serde(from = "Attributes")]
struct Ids(Box<[String]>);

impl From<Attributes> for Ids {
    fn from(it: Attributes) -> Self {
        let mut ids = vec![it.arn.0, it.self_link.0, it.security_group_rule_id.0];
        // Route 53 gives a record no id, and the one that Terraform makes up may lack the zone's name.
        if !it.zone_id.0.is_empty() && !it.fqdn.0.is_empty() {
            ids.push([it.zone_id.0, it.r#type.0, it.fqdn.0, it.set_identifier.0].join("/"));
        }
        // Cloud DNS's address records go by their name alone.
        ids.extend(it.id.0.strip_suffix("/A").filter(|id| id.contains("/rrsets/")).map(String::from));
        ids.push(it.id.0);
        ids.retain(|id| !id.is_empty());
        Self(ids.into())
    }
}

impl Ids {
    fn keep(self, sort: Arc<str>, address: &str) -> impl Iterator<Item = Statement> + use<> {
        let reason = format!("managed by Terraform as {}", text::clean(address));
        self.0
            .into_iter()
            .map(move |id| Statement { sort: Some(sort.clone()), ..Statement::new(Says::Keep, id, &reason) })
    }
}

impl Resource {
    fn testify(self, said: &mut Vec<Statement>) {
        let module = self.module.map(|module| module + ".").unwrap_or_default();
        let sort = Arc::<str>::from(self.r#type);
        for Instance { index_key, attributes } in self.instances {
            let index = index_key.map(|key| format!("[{key}]")).unwrap_or_default();
            let address = format!("{module}{sort}.{}{index}", self.name);
            said.extend(attributes.into_iter().flat_map(|ids| ids.keep(sort.clone(), &address)));
        }
    }
}

impl Module {
    fn testify(self, said: &mut Vec<Statement>) {
        for Shown { address, r#type, values, .. } in self.resources.into_iter().filter(|it| it.mode == "managed") {
            said.extend(values.into_iter().flat_map(|ids| ids.keep(r#type.as_str().into(), &address)));
        }
        self.child_modules.into_iter().for_each(|child| child.testify(said));
    }
}

/// A "keep" for each id of each resource that the state manages.
pub fn hear(path: &Path) -> Result<Vec<Statement>> {
    let refuse = |cause: &str| bad_input!("the Terraform state {} {cause}. {CURE}", path.display());
    let mut said = Vec::new();
    match read(path)? {
        State { encrypted_data: Some(_), .. } => return Err(refuse("is encrypted")),
        State { planned_values: Some(_), .. } => return Err(refuse("is a plan, and no state")),
        State { backend: Some(_), .. } => return Err(refuse("only says where the state is stored")),
        State { version: Some(VERSION), resources: Some(resources), .. } => {
            resources.into_iter().filter(|it| it.mode == "managed").for_each(|it| it.testify(&mut said));
        }
        State { version: Some(version), .. } if version != VERSION => {
            return Err(refuse(&format!("has version {version}, and khost reads version {VERSION}")));
        }
        State { format_version: Some(format), values, .. } if matches!(format.split('.').next(), Some("0" | "1")) => {
            values.into_iter().for_each(|values| values.root_module.testify(&mut said));
        }
        _ => return Err(refuse("is JSON of another sort")),
    }
    if said.is_empty() {
        text::note(format_args!(
            "warning: the Terraform state {} manages nothing, so it keeps nothing",
            path.display()
        ));
    }
    Ok(said)
}

fn read(path: &Path) -> Result<State> {
    let name = path.display();
    let unreadable = |error| bad_input!("cannot read the Terraform state {name}: {error}. Check the path");
    let too_large = || bad_input!("the Terraform state {name} is over the limit of {MOST_MIB} MiB");
    let most = MOST_MIB * MIB as u64;
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > most {
        return Err(too_large());
    }
    // A pipe has no size to ask for.
    let mut bytes = file.take(most + 1);
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&mut bytes);
    let state = serde_json::from_reader(BufReader::new(decoded));
    if bytes.limit() == 0 {
        return Err(too_large());
    }
    state.map_err(|error| {
        let cause = match (error.line(), error.column()) {
            _ if error.is_io() => return unreadable(error.into()),
            _ if error.is_eof() => "is empty or cut short".into(),
            (line, column) => format!("is not a state in JSON (line {line}, column {column})"),
        };
        bad_input!("the Terraform state {name} {cause}. {CURE}")
    })
}
