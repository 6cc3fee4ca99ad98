//! Reading a spec, with every mistake found before anything changes.

mod node;
mod schema;
mod shape;

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::Path;

use khost_engine::item::Fault;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::report::printable;
use crate::{Flaw, Kind, Task};
use node::{Body, Node};
pub use schema::json_schema;
use shape::{Checker, Link};

const VERSION: u64 = 1;
const MAX_BYTES: usize = 1 << 20;
const MAX_FILES_BYTES: usize = 16 << 20;
/// As many as one CloudFormation template holds.
const MAX_RESOURCES: usize = 500;
/// Names go into tags, whose values are about this long at most.
const MAX_NAME: usize = 255;
/// More than fit on a screen help nobody.
const MAX_PROBLEMS_SHOWN: usize = 20;
const MAX_MESSAGE: usize = 600;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Problem {
    /// Zero if it is the whole file's.
    line: u64,
    message: String,
}

impl Problem {
    fn new(line: u64, message: impl Into<String>) -> Self {
        Self { line, message: message.into().chars().take(MAX_MESSAGE).collect() }
    }
}

/// The mistakes in a spec. It displays as one `FILE:LINE: message` a line.
#[derive(Clone, Debug, thiserror::Error)]
pub struct SpecError {
    file: String,
    problems: Vec<Problem>,
}

impl SpecError {
    fn unless_empty(file: &str, mut problems: Vec<Problem>) -> Result<(), Self> {
        problems.sort();
        problems.dedup();
        if problems.is_empty() { Ok(()) } else { Err(Self { file: file.into(), problems }) }
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |Problem { line, message }: &Problem| match line {
            0 => printable(&format!("{}: {message}", self.file)),
            _ => printable(&format!("{}:{line}: {message}", self.file)),
        };
        let mut lines: Vec<_> = self.problems.iter().take(MAX_PROBLEMS_SHOWN).map(show).collect();
        if self.problems.len() > lines.len() {
            lines.push(format!("and {} more", self.problems.len() - lines.len()));
        }
        formatter.write_str(&lines.join("\n"))
    }
}

#[derive(Debug)]
pub(crate) struct Resource {
    pub task: Task,
    /// The positions of the resources that it refers to.
    pub needs: Vec<usize>,
}

/// A spec whose fields have the right types, and whose references lead somewhere and form no cycle.
#[derive(Debug)]
pub struct Spec {
    file: String,
    cluster: String,
    root: Node,
    pub(crate) resources: Vec<Resource>,
}

impl Spec {
    /// Reads a file of YAML or JSON, and the files that it names.
    pub fn read(path: &Path, kinds: &[Kind]) -> Result<Self, SpecError> {
        let mut bytes = Vec::new();
        match std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Ok(_) => Self::parse(path, &bytes, kinds),
            Err(error) => {
                let problems = vec![Problem::new(0, format!("cannot read it: {error}"))];
                Err(SpecError { file: path.display().to_string(), problems })
            }
        }
    }

    /// As [`read`](Self::read), with `bytes` as the content of `path`.
    pub fn parse(path: &Path, bytes: &[u8], kinds: &[Kind]) -> Result<Self, SpecError> {
        let file = path.display().to_string();
        let only = |problem| SpecError { file: file.clone(), problems: vec![problem] };
        if bytes.len() > MAX_BYTES {
            return Err(only(Problem::new(0, "a spec may have 1 MiB at most; split it into several")));
        }
        let root = node::parse(bytes).map_err(only)?;
        if matches!(root.body, Body::Scalar(Value::Null)) {
            return Err(only(Problem::new(0, "it is empty; a spec has `version`, `cluster` and `resources`")));
        }
        if let Some(Node { line, body: Body::Scalar(Value::Number(version)) }) = root.get("version")
            && version.as_u64().is_some_and(|version| version > VERSION)
        {
            let message = format!("this khost reads version {VERSION}, not {version}; upgrade it");
            return Err(only(Problem::new(*line, message)));
        }
        let nodes = match root.get("resources") {
            Some(Node { body: Body::List(nodes), .. }) => &nodes[..],
            _ => &[],
        };
        if let Some(extra) = nodes.get(MAX_RESOURCES) {
            let message = format!("a spec may have {MAX_RESOURCES} resources at most; split it into several");
            return Err(only(Problem::new(extra.line, message)));
        }

        let folder = path.parent().unwrap_or(Path::new(""));
        let mut checker = Checker { folder, problems: Vec::new(), links: Vec::new(), allowance: MAX_FILES_BYTES };
        let top = checker.check(&root, &schema::outline(json!({"type": "object"})), "the spec");
        let cluster = top["cluster"].as_str().unwrap_or_default().to_owned();
        if let Some(odd) = cluster.chars().find(|&c| !c.is_ascii_alphanumeric() && !"._-".contains(c)) {
            let message = format!("`cluster` cannot hold {odd:?}; use letters, digits, `.`, `_` and `-`");
            checker.refuse(root.line_of(&["cluster".into()]), message);
        }
        let drafts = nodes.iter().filter_map(|node| draft(node, kinds, &mut checker)).collect();
        let resources = connect(drafts, &mut checker.problems);
        SpecError::unless_empty(&file, checker.problems)?;
        Ok(Self { file, cluster, root, resources })
    }

    /// Asks the plugin for the mistakes that only it can tell.
    pub async fn validate(&self, ask: impl AsyncFn(&Task) -> Result<Vec<Flaw>, Fault>) -> Result<(), SpecError> {
        let mut problems = Vec::new();
        for (index, Resource { task, .. }) in self.resources.iter().enumerate() {
            let mut refuse = |path: &[String], message: &str| {
                let line = self.root.line_of(&[&["resources".into(), index.to_string()], path].concat());
                problems.push(Problem::new(line, format!("{}: {message}", task.key())));
            };
            match ask(task).await {
                Ok(flaws) => flaws.iter().for_each(|flaw| refuse(&flaw.path, &flaw.message)),
                Err(failure) => refuse(&[], &failure.to_string()),
            }
        }
        SpecError::unless_empty(&self.file, problems)
    }

    /// The cluster that everything made belongs to.
    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// A `kind/name` as the spec spells it, or why it has none.
    pub fn require(&self, key: &str) -> Result<String, String> {
        let key = &composed(key);
        let keys: Vec<_> = self.resources.iter().map(|resource| resource.task.key()).collect();
        if keys.iter().any(|known| known == key) {
            return Ok(key.clone());
        }
        Err(printable(&format!("{} has no `{key}`{}", self.file, suggest(key, keys.iter().map(String::as_str)))))
    }

    /// Whether another resource refers to this one.
    pub(crate) fn is_needed(&self, task: &Task) -> bool {
        let mut needs =
            self.resources.iter().flat_map(|resource| &resource.needs).map(|&need| &self.resources[need].task);
        needs.any(|need| need.kind == task.kind && need.name == task.name)
    }

    /// A resource's task, with each reference replaced by its output if that is known.
    pub(crate) fn resolved<'a>(&self, index: usize, outputs: impl Fn(usize) -> Option<&'a Map<String, Value>>) -> Task {
        let Resource { task, needs } = &self.resources[index];
        let known: BTreeMap<_, _> =
            needs.iter().filter_map(|&need| Some((self.resources[need].task.key(), outputs(need)?))).collect();
        let mut task = task.clone();
        fill(&mut task.spec, &known);
        task
    }
}

/// The resource and the output that a `$ref` marker names.
pub(crate) fn reference(value: &Value) -> Option<(&str, &str)> {
    value["$ref"].as_str().zip(value["output"].as_str())
}

fn fill(value: &mut Value, known: &BTreeMap<String, &Map<String, Value>>) {
    if let Some(output) = reference(value).and_then(|(key, output)| known.get(key)?.get(output)) {
        *value = output.clone();
    } else if let Value::Array(values) = value {
        values.iter_mut().for_each(|value| fill(value, known));
    } else if let Value::Object(object) = value {
        object.values_mut().for_each(|value| fill(value, known));
    }
}

/// The end of a message about `word`: the likeliest of `known`, or else some of them.
fn suggest<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let folded = |text: &str| text.chars().take(MAX_NAME).collect::<String>().to_lowercase().replace(['_', '-'], "");
    let (word, known) = (folded(word), known.collect::<Vec<_>>());
    let likeness = |other: &str| {
        let other = folded(other);
        let part = word.len().min(other.len()) > 3 && (other.contains(&word) || word.contains(&other));
        strsim::normalized_damerau_levenshtein(&word, &other).max(if part { 0.7 } else { 0.0 })
    };
    match known.iter().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, best)) if score >= 0.6 => format!("; did you mean `{best}`?"),
        Some(_) => format!("; choose from {}", known.join(", ")),
        None => String::new(),
    }
}

struct Draft {
    line: u64,
    task: Task,
    links: Vec<Link>,
}

fn draft(node: &Node, kinds: &[Kind], checker: &mut Checker) -> Option<Draft> {
    let Body::Map(pairs) = &node.body else { return None };
    let names = || kinds.iter().map(|kind| kind.name.as_str());
    let Some(written) = node.get("kind").and_then(Node::text) else {
        let message = match pairs.iter().find(|pair| pair.key != "kind" && pair.key.eq_ignore_ascii_case("kind")) {
            Some(pair) => format!("a resource has no field `{}`; did you mean `kind`?", pair.key),
            None => format!("a resource needs a `kind`{}", suggest("", names())),
        };
        checker.refuse(node.line, message);
        return None;
    };
    let Some(kind) = kinds.iter().find(|kind| kind.name == written) else {
        checker
            .refuse(node.line_of(&["kind".into()]), format!("unknown kind `{written}`{}", suggest(written, names())));
        return None;
    };
    let mut spec = checker.check(node, &schema::resource(kind), &kind.name);
    let links = std::mem::take(&mut checker.links);
    let fields = spec.as_object_mut()?;
    fields.remove("kind");
    let lifecycle = fields.remove("lifecycle").and_then(|word| serde_json::from_value(word).ok()).unwrap_or_default();
    let name = composed(fields.remove("name")?.as_str()?);
    let line = node.line_of(&["name".into()]);
    // Two names that look alike must not be two resources.
    if name.len() > MAX_NAME {
        checker.refuse(line, format!("`name` may have {MAX_NAME} bytes at most"));
    } else if name.trim() != name || has_unseen(&name) {
        checker.refuse(line, format!("the name {name:?} has a space at an end, or an unseen character; remove it"));
    }
    Some(Draft { line, task: Task { kind: kind.name.clone(), name, lifecycle, spec }, links })
}

/// A letter with an accent can be typed in two ways, which are one name.
fn composed(name: &str) -> String {
    name.nfc().collect()
}

/// Whether a character shows as nothing, or as a plain space that it is not.
fn has_unseen(name: &str) -> bool {
    let is_blank_mark =
        |c| matches!(c, '\u{34f}' | '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    // Rust escapes what is not printable, and an accent only where it has no letter to stand on.
    let unquoted = name.replace(['"', '\'', '\\'], "");
    unquoted.escape_debug().any(|c| c == '\\' || is_blank_mark(c))
}

/// Follows the references.
fn connect(drafts: Vec<Draft>, problems: &mut Vec<Problem>) -> Vec<Resource> {
    let mut positions = BTreeMap::new();
    for (index, Draft { line, task, .. }) in drafts.iter().enumerate() {
        let first = *positions.entry(task.key()).or_insert(index);
        if first != index {
            let message = format!("{} is already on line {}; rename or remove one", task.key(), drafts[first].line);
            problems.push(Problem::new(*line, message));
        }
    }
    let mut graph = DiGraph::<(), u64, usize>::default();
    let vertices: Vec<_> = drafts.iter().map(|_| graph.add_node(())).collect();
    for (index, draft) in drafts.iter().enumerate() {
        for Link { line, target } in &draft.links {
            if let Some(&need) = positions.get(target) {
                graph.update_edge(vertices[index], vertices[need], *line);
            } else if problems.len() <= MAX_PROBLEMS_SHOWN {
                let kind = target.split_inclusive('/').next().unwrap_or_default();
                let hint = suggest(&target[kind.len()..], positions.keys().filter_map(|key| key.strip_prefix(kind)));
                let hint = if hint.is_empty() { "; add it, or give an id instead" } else { &hint };
                problems.push(Problem::new(*line, format!("the spec has no `{target}`{hint}")));
            }
        }
    }
    for mut ring in tarjan_scc(&graph) {
        ring.sort();
        if let Some(edge) = ring.iter().find_map(|&other| graph.find_edge(ring[0], other)) {
            let keys: Vec<_> = ring.iter().map(|vertex| drafts[vertex.index()].task.key()).collect();
            let message = format!("the references of {} form a circle; replace one with an id", keys.join(", "));
            problems.push(Problem::new(graph[edge], message));
        }
    }
    let needs = |vertex| graph.neighbors(vertex).map(|need| need.index()).collect();
    drafts
        .into_iter()
        .zip(vertices)
        .map(|(draft, vertex)| Resource { task: draft.task, needs: needs(vertex) })
        .collect()
}
