use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use khost_converge::*;
use khost_engine::item::{Claim, Evidence, Fault, Item, sample};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

pub fn kinds() -> Vec<Kind> {
    let link = json!({
        "type": "object", "x-ref": {"kind": "box", "output": "id"},
        "required": ["ref"], "properties": {"ref": {"type": "string"}}, "additionalProperties": false,
    });
    let schema = json!({"properties": {
        "size": {"type": "integer", "minimum": 1, "maximum": 9},
        "colour": {"type": "string", "enum": ["red", "green"]},
        "sealed": {"type": "boolean"},
        "inside": {"anyOf": [{"type": "string"}, link]},
        "tags": {"type": "object", "additionalProperties": {"type": "string"}},
    }});
    vec![Kind { name: "box".into(), schema, rendered_types: vec!["box".into()] }]
}

pub fn parse(text: impl AsRef<[u8]>) -> Result<Spec, String> {
    Spec::parse(Path::new("spec.yaml"), text.as_ref(), &kinds()).map_err(|error| error.to_string())
}

/// The first resource is on line 4.
pub fn document(resources: &[&str]) -> String {
    let lines: String = resources.iter().map(|fields| format!("  - {{kind: box, {fields}}}\n")).collect();
    format!("version: 1\ncluster: demo\nresources:\n{lines}")
}

pub fn spec(resources: &[&str]) -> Spec {
    parse(document(resources)).unwrap()
}

pub fn object(value: Value) -> Map<String, Value> {
    value.as_object().unwrap().clone()
}

/// Boxes take a second to write, and cannot change colour. The one called `secret` may not be read.
#[derive(Default)]
pub struct Fake {
    pub boxes: RefCell<BTreeMap<String, (Instant, Value)>>,
    /// How long a write stays out of answers.
    pub lag: Duration,
    /// How long a box takes to be ready.
    pub provisioning: Duration,
    /// The next answers of `apply`, each with whether the write takes effect.
    pub script: RefCell<VecDeque<(bool, Result<Step, Fault>)>>,
    /// Each box's leftover, which is the cluster's unless it is called `kept`.
    pub obsolete: BTreeMap<&'static str, &'static str>,
    pub body: Value,
    pub type_name: Option<&'static str>,
    pub calls: RefCell<Vec<String>>,
    pub tokens: RefCell<Vec<String>>,
}

impl Fake {
    pub fn with(self, name: &str, fields: Value) -> Self {
        self.boxes.borrow_mut().insert(name.into(), (Instant::now(), fields));
        self
    }
}

fn leftover(name: &str) -> Arc<Item> {
    let claim = if name == "kept" { Claim::Shared } else { Claim::Owned };
    sample::item(&format!("box/{name}"), |item| {
        (item.claim, item.evidence) = (claim, vec![Evidence::Note("old".into())])
    })
}

impl Cloud for Fake {
    async fn find(&self, task: &Task) -> Result<Observation, Fault> {
        if task.name == "secret" {
            return Err(Fault::Denied("not allowed".into()));
        }
        let found = self.boxes.borrow().get(&task.name).filter(|(at, _)| at.elapsed() >= self.lag).cloned();
        Ok(Observation {
            wanted: object(task.spec.clone()),
            ready: found.as_ref().is_some_and(|(at, _)| at.elapsed() >= self.provisioning),
            outputs: found.iter().map(|_| ("id".into(), format!("id-{}", task.name).into())).collect(),
            actual: found.map(|(_, fields)| object(fields)),
            obsolete: self.obsolete.get(task.name.as_str()).map(|name| leftover(name)).into_iter().collect(),
            notes: Vec::new(),
            state: String::new(),
        })
    }

    async fn check(&self, task: &Task, seen: &Observation, changed: &[String]) -> Result<Action, Fault> {
        let touches = |name: &str| changed.iter().any(|field| field == name);
        match seen.actual {
            None => Ok(Action::Create),
            Some(_) if touches("sealed") => Err(Fault::Invalid("sealed for good".into())),
            Some(_) if touches("colour") => {
                Ok(Action::Replace { reason: "no paint".into(), delete_first: vec![leftover(&task.name)] })
            }
            Some(_) => Ok(Action::Update),
        }
    }

    async fn apply(&self, task: &Task, _: &Observation, intent: &Intent) -> Result<Step, Fault> {
        sleep(Duration::from_secs(1)).await;
        self.calls.borrow_mut().push(format!("write {}", task.name));
        self.tokens.borrow_mut().push(intent.token.clone());
        let (effect, answer) = self.script.borrow_mut().pop_front().unwrap_or((true, Ok(Step::Taken)));
        if effect {
            self.boxes.borrow_mut().insert(task.name.clone(), (Instant::now(), task.spec.clone()));
        }
        answer
    }

    async fn render(&self, task: &Task, _: Format) -> Result<Rendering, Fault> {
        let type_name = self.type_name.unwrap_or("box");
        let body = object(if self.body.is_null() { task.spec.clone() } else { self.body.clone() });
        Ok(Rendering {
            blocks: vec![Block { type_name: type_name.into(), name: task.name.clone(), body }],
            outputs: object(json!({"id": {"$attribute": "id", "type": type_name, "name": task.name}})),
            notes: Vec::new(),
        })
    }

    async fn delete(&self, items: Vec<Arc<Item>>) -> Vec<Result<(), String>> {
        let delete = |item: Arc<Item>| {
            let name = &item.name;
            self.calls.borrow_mut().push(format!("delete {name}"));
            self.boxes.borrow_mut().remove(name);
            if name == "stuck" { Err("in use".into()) } else { Ok(()) }
        };
        items.into_iter().map(delete).collect()
    }

    async fn stopped(&self) -> String {
        sleep(Duration::from_secs(900)).await;
        "time ran out".into()
    }

    fn progress(&self, _: &str) {}
}
