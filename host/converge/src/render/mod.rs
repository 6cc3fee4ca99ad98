//! Prints what plugins describe as Terraform or CloudFormation.
//!
//! The result later runs with the user's credentials, so a plugin supplies data only: the types are those of its
//! manifest, every string stays a literal, and names of identifiers and files are chosen here.

mod align;
mod cloudformation;
mod names;
mod terraform;

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use khost_engine::item::Fault;
use serde_json::{Map, Value};

use crate::report::printable;
use crate::schedule::{Visited, each};
use crate::settle::find;
use crate::spec::reference;
use crate::{Cloud, Format, Kind, Lifecycle, Rendering, Spec, Task, diff};

/// What to print, and for where.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The tool.
    pub format: Format,
    /// The plugin's provider, which is also the name of Terraform's.
    pub provider: &'a str,
    /// The region that ids in the output belong to.
    pub region: &'a str,
}

/// A spec in another tool's terms.
#[derive(Clone, Debug, Default)]
pub struct Rendered {
    /// The content of each file, by its path below the output folder.
    pub files: BTreeMap<String, Vec<u8>>,
    /// What the format cannot express.
    pub notes: Vec<String>,
}

/// A body or an output, with its markers checked and its references followed.
#[derive(Clone, Debug)]
enum Data {
    Scalar(Value),
    List(Vec<Data>),
    Object(Fields),
    Block(Fields),
    File(Vec<u8>),
    Attribute { type_name: String, name: String, attribute: String },
}

type Fields = BTreeMap<String, Data>;

struct Part<'a> {
    task: &'a Task,
    /// The type, the name and the body of each block.
    blocks: Vec<(String, String, Fields)>,
    outputs: Fields,
}

struct Answer {
    rendering: Result<Rendering, Fault>,
    /// The outputs of a resource that exists and is not declared. Other references are followed afterwards.
    known: Map<String, Value>,
}

impl Visited for Answer {
    fn outputs(&self) -> Option<&Map<String, Value>> {
        Some(&self.known)
    }
}

async fn describe(cloud: &impl Cloud, spec: &Spec, task: Task, format: Format) -> Answer {
    if !task.lifecycle.only_reads() {
        return Answer { rendering: cloud.render(&task, format).await, known: Map::new() };
    }
    let (known, notes) = match refer(cloud, spec, &task).await {
        Ok(found) => found,
        Err(failure) => return Answer { rendering: Err(failure), known: Map::new() },
    };
    Answer { rendering: Ok(Rendering { blocks: Vec::new(), outputs: Map::new(), notes }), known }
}

/// The outputs of a resource that is someone else's, and any warning.
async fn refer(cloud: &impl Cloud, spec: &Spec, task: &Task) -> Result<(Map<String, Value>, Vec<String>), Fault> {
    if task.lifecycle == Lifecycle::Ignore && !spec.is_needed(task) {
        return Ok(Default::default());
    }
    let seen = find(cloud, task).await?;
    let mut changes = diff::changes(&seen);
    // What the other tool is yet to make cannot be compared.
    changes.retain(|change| !change.is_pending());
    let warning = task.lifecycle.verdict(&seen, &changes)?;
    Ok((seen.outputs, Vec::from_iter(warning)))
}

/// Describes the whole spec. The same spec, and the same answers from the cloud, give the same bytes.
pub async fn render(cloud: &impl Cloud, spec: &Spec, kinds: &[Kind], target: Target<'_>) -> Result<Rendered, Fault> {
    let answers = each(spec, async |task| describe(cloud, spec, task, target.format).await).await;
    let mut renderings = BTreeMap::new();
    for (answer, resource) in answers.into_iter().flatten().zip(&spec.resources) {
        let task = &resource.task;
        renderings.insert(task.key(), (task, answer.rendering.map_err(|failure| blame(task, failure))?));
    }

    let mut parts = Vec::new();
    let mut notes = Vec::new();
    for (key, (task, rendering)) in &renderings {
        let kind = kinds.iter().find(|kind| kind.name == task.kind);
        let reader = Reader { renderings: &renderings, rendering, may_refer: true };
        let part = reader.part(task, kind.map_or(&[], |kind| &kind.rendered_types));
        parts.push(part.map_err(|reason| blame(task, Fault::Other(format!("the plugin rendered {reason}"))))?);
        notes.extend(rendering.notes.iter().map(|note| printable(&format!("{key}: {note}"))));
    }
    let files = match target.format {
        Format::Terraform => terraform::print(&parts, target)?,
        Format::CloudFormation => cloudformation::print(&parts, spec.cluster())?,
    };
    Ok(Rendered { files, notes })
}

fn blame(task: &Task, failure: Fault) -> Fault {
    let message = printable(&format!("{}: {failure}", task.key()));
    if matches!(failure, Fault::Invalid(_)) { Fault::Invalid(message) } else { Fault::Other(message) }
}

/// Refuses an identifier that is already in use, which takes a name made to look like another's.
fn claim(taken: &mut BTreeSet<String>, identifier: String) -> Result<(), Fault> {
    match taken.replace(identifier) {
        Some(twice) => Err(Fault::Invalid(format!("another resource also becomes `{twice}`; rename one"))),
        None => Ok(()),
    }
}

struct Reader<'a> {
    renderings: &'a BTreeMap<String, (&'a Task, Rendering)>,
    rendering: &'a Rendering,
    may_refer: bool,
}

impl Reader<'_> {
    fn part<'t>(&self, task: &'t Task, allowed: &[String]) -> Result<Part<'t>, String> {
        let mut blocks = Vec::new();
        for block in &self.rendering.blocks {
            if !allowed.contains(&block.type_name) {
                return Err(format!("the type `{}`, which its manifest does not declare", block.type_name));
            }
            blocks.push((block.type_name.clone(), block.name.clone(), self.fields(&block.body)?));
        }
        Ok(Part { task, blocks, outputs: self.fields(&self.rendering.outputs)? })
    }

    fn fields(&self, object: &Map<String, Value>) -> Result<Fields, String> {
        let set = object.iter().filter(|(_, value)| !value.is_null());
        set.map(|(key, value)| Ok((key.clone(), self.data(value)?))).collect()
    }

    fn data(&self, value: &Value) -> Result<Data, String> {
        if let Some((key, output)) = reference(value) {
            let rendering = self.renderings.get(key).map(|(_, rendering)| rendering).filter(|_| self.may_refer);
            let (rendering, value) = rendering
                .and_then(|rendering| Some((rendering, rendering.outputs.get(output)?)))
                .ok_or_else(|| format!("a reference to the {output} of {key}, which leads to no value"))?;
            return Reader { rendering, may_refer: false, ..*self }.data(value);
        }
        if let Some(attribute) = value["$attribute"].as_str() {
            let mut blocks = self.rendering.blocks.iter();
            let block = blocks
                .find(|block| value["type"] == block.type_name && value["name"] == block.name)
                .ok_or_else(|| format!("an attribute of a block that is not its own: {value}"))?;
            let (type_name, name) = (block.type_name.clone(), block.name.clone());
            return Ok(Data::Attribute { type_name, name, attribute: attribute.into() });
        }
        if let Some(text) = value["$file"].as_str() {
            return BASE64_STANDARD.decode(text).map(Data::File).map_err(|_| "a file that is not base64".into());
        }
        Ok(match (value, value["$block"].as_object()) {
            (_, Some(body)) => Data::Block(self.fields(body)?),
            (Value::Object(object), _) => Data::Object(self.fields(object)?),
            (Value::Array(values), _) => Data::List(values.iter().map(|v| self.data(v)).collect::<Result<_, _>>()?),
            (scalar, _) => Data::Scalar(scalar.clone()),
        })
    }
}
