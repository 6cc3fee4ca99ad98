//! A CloudFormation template in JSON.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use khost_engine::item::Fault;
use serde_json::{Map, Value, json};

use super::{Data, Fields, Part, blame, claim, names};

const MAIN: &str = "khost.template.json";
/// CloudFormation's quotas for one template.
const MAX_RESOURCES: usize = 500;
const MAX_OUTPUTS: usize = 200;

#[derive(Default)]
struct Template {
    resources: Map<String, Value>,
    outputs: Map<String, Value>,
    taken: BTreeSet<String>,
}

pub(super) fn print(parts: &[Part], cluster: &str) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
    let mut template = Template::default();
    for part in parts {
        template.add(part).map_err(|failure| blame(part.task, failure))?;
    }
    let Template { resources, outputs, .. } = template;
    if resources.is_empty() {
        return Err(Fault::Invalid("the spec makes nothing, and a template needs at least one resource".into()));
    }
    if resources.len() > MAX_RESOURCES || outputs.len() > MAX_OUTPUTS {
        return Err(Fault::Invalid(format!(
            "a template holds {MAX_RESOURCES} resources and {MAX_OUTPUTS} outputs, and this one needs {} and {}; \
             split the spec",
            resources.len(),
            outputs.len()
        )));
    }
    let mut document = json!({
        "AWSTemplateFormatVersion": "2010-09-09",
        "Description": format!("Written by khost apply for {cluster}. Change the spec, not this file."),
        "Resources": resources,
    });
    if !outputs.is_empty() {
        document["Outputs"] = outputs.into();
    }
    Ok([(MAIN.into(), format!("{document:#}\n").into_bytes())].into())
}

impl Template {
    fn add(&mut self, part: &Part) -> Result<(), Fault> {
        for (type_name, name, fields) in &part.blocks {
            let id = names::cloudformation(type_name, name);
            claim(&mut self.taken, id.clone())?;
            self.resources.insert(id, json!({"Type": type_name, "Properties": object(fields)?}));
        }
        for (output, data) in &part.outputs {
            let id = names::cloudformation(&part.task.kind, &format!("{}/{output}", part.task.name));
            claim(&mut self.taken, id.clone())?;
            self.outputs.insert(id, json!({"Value": value(data)?}));
        }
        Ok(())
    }
}

/// CloudFormation would put a parameter or a secret in place of `{{resolve:…}}`, and has no way to escape it.
fn literal(text: &str) -> Result<String, Fault> {
    if text.contains("{{resolve:") {
        return Err(Fault::Invalid(format!("CloudFormation would not keep {text:?} as text; remove `{{{{resolve:`")));
    }
    Ok(text.into())
}

fn object(fields: &Fields) -> Result<Value, Fault> {
    let entry = |(key, data): (&String, &Data)| {
        if key == "Ref" || key.starts_with("Fn::") {
            return Err(Fault::Other(format!("the plugin rendered `{key}`, which khost does not allow")));
        }
        Ok((literal(key)?, value(data)?))
    };
    fields.iter().map(entry).collect()
}

fn value(data: &Data) -> Result<Value, Fault> {
    Ok(match data {
        Data::Scalar(Value::String(text)) => literal(text)?.into(),
        Data::Scalar(scalar) => scalar.clone(),
        Data::List(entries) => entries.iter().map(value).collect::<Result<_, _>>()?,
        Data::Object(fields) | Data::Block(fields) => object(fields)?,
        Data::File(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Data::Attribute { type_name, name, attribute } => {
            match (names::cloudformation(type_name, name), &**attribute) {
                (id, "Ref") => json!({"Ref": id}),
                (id, attribute) => json!({"Fn::GetAtt": [id, literal(attribute)?]}),
            }
        }
    })
}
