//! Terraform's HCL, with bytes in files of their own.

use std::collections::{BTreeMap, BTreeSet};

use hcl::expr::{FuncCall, TemplateExpr, Traversal, Variable};
use hcl::{Attribute, Block, Body, Expression, Identifier, ObjectKey, Structure};
use khost_engine::item::Fault;
use serde_json::Value;

use super::align::align;
use super::{Data, Fields, Part, Target, blame, claim, names};

const MAIN: &str = "khost.tf";
const DATA: &str = "khost-data";
const HEADING: &str = "# Written by `khost apply`. Change the spec, not this file.\n\n";
/// What Terraform itself acts on: these run commands, choose credentials, or multiply resources.
const META: [&str; 7] = ["connection", "count", "depends_on", "dynamic", "for_each", "provider", "provisioner"];

#[derive(Default)]
struct Printer {
    files: BTreeMap<String, Vec<u8>>,
    taken: BTreeSet<String>,
    /// The address of the block being printed, which its files are named after.
    address: String,
    files_of_block: usize,
}

pub(super) fn print(parts: &[Part], target: Target) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
    let provider = identifier(target.provider)?;
    let source = Expression::from_iter([(ObjectKey::from(identifier("source")?), format!("hashicorp/{provider}"))]);
    let required = Block::builder("required_providers").add_attribute((provider, source)).build();
    let mut blocks = vec![
        Block::builder("terraform").add_block(required).build(),
        Block::builder("provider").add_label(target.provider).add_attribute(("region", literal(target.region))).build(),
    ];
    let mut printer = Printer::default();
    for part in parts {
        blocks.extend(printer.part(part).map_err(|failure| blame(part.task, failure))?);
    }
    let text = hcl::format::to_string(&Body::from_iter(blocks)).map_err(|error| Fault::Other(error.to_string()))?;
    printer.files.insert(MAIN.into(), format!("{HEADING}{}", align(&text)).into_bytes());
    Ok(printer.files)
}

fn identifier(text: &str) -> Result<Identifier, Fault> {
    let plain = text.len() <= 64 && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let identifier = Identifier::new(text).ok().filter(|_| plain);
    identifier.ok_or_else(|| Fault::Other(format!("the plugin rendered `{text}`, which is no identifier")))
}

/// Not the library's escaping: that misses a `${` which follows `$` or `%`, and so lets text become an expression.
fn literal(text: &str) -> Expression {
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    let escaped: String = text.chars().map(escape).collect();
    TemplateExpr::QuotedString(escaped.replace("${", "$${").replace("%{", "%%{")).into()
}

fn is_harmless_lifecycle(data: &Data) -> bool {
    matches!(data, Data::Block(fields) if fields.keys().all(|key| key == "create_before_destroy"))
}

impl Printer {
    fn part(&mut self, part: &Part) -> Result<Vec<Block>, Fault> {
        let mut blocks = Vec::new();
        for (type_name, name, fields) in &part.blocks {
            let name = names::terraform(name);
            self.enter(format!("{}.{name}", identifier(type_name)?))?;
            if fields.get("lifecycle").is_some_and(|data| !is_harmless_lifecycle(data)) {
                return Err(Fault::Other("the plugin rendered a `lifecycle` that khost does not allow".into()));
            }
            let body = self.body(fields)?;
            blocks.push(Block::builder("resource").add_labels([type_name.clone(), name]).add_structures(body).build());
        }
        for (output, data) in &part.outputs {
            let (kind, name) = (identifier(&part.task.kind)?, names::terraform(&part.task.name));
            let name = format!("{kind}_{name}_{}", identifier(output)?);
            self.enter(format!("output.{name}"))?;
            blocks.push(Block::builder("output").add_label(name).add_attribute(("value", self.value(data)?)).build());
        }
        Ok(blocks)
    }

    fn enter(&mut self, address: String) -> Result<(), Fault> {
        (self.address, self.files_of_block) = (address.clone(), 0);
        claim(&mut self.taken, address)
    }

    /// Attributes first and blocks after, as people write it.
    fn body(&mut self, fields: &Fields) -> Result<Vec<Structure>, Fault> {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        for (key, data) in fields {
            if META.contains(&key.as_str()) {
                return Err(Fault::Other(format!("the plugin rendered `{key}`, which khost does not allow")));
            }
            let key = identifier(key)?;
            let entries = if let Data::List(entries) = data { &entries[..] } else { std::slice::from_ref(data) };
            let bodies: Vec<_> = entries
                .iter()
                .filter_map(|entry| if let Data::Block(body) = entry { Some(body) } else { None })
                .collect();
            if bodies.is_empty() || bodies.len() < entries.len() {
                attributes.push(Attribute::new(key, self.value(data)?).into());
                continue;
            }
            for body in bodies {
                blocks.push(Block::builder(key.clone()).add_structures(self.body(body)?).build().into());
            }
        }
        attributes.append(&mut blocks);
        Ok(attributes)
    }

    fn value(&mut self, data: &Data) -> Result<Expression, Fault> {
        Ok(match data {
            Data::Scalar(Value::String(text)) => literal(text),
            Data::Scalar(value) => hcl::to_expression(value).map_err(|error| Fault::Other(error.to_string()))?,
            Data::List(entries) => Expression::Array(entries.iter().map(|e| self.value(e)).collect::<Result<_, _>>()?),
            Data::Object(fields) => {
                let entries = fields.iter().map(|(key, data)| Ok((ObjectKey::from(literal(key)), self.value(data)?)));
                Expression::Object(entries.collect::<Result<_, Fault>>()?)
            }
            Data::Block(_) => return Err(Fault::Other("the plugin rendered a block where a value belongs".into())),
            Data::File(bytes) => {
                self.files_of_block += 1;
                let path = format!("{DATA}/{}.{}", self.address, self.files_of_block);
                let argument = TemplateExpr::from(format!("${{path.module}}/{path}"));
                self.files.insert(path, bytes.clone());
                FuncCall::builder("filebase64").arg(argument).build().into()
            }
            Data::Attribute { type_name, name, attribute } => {
                Traversal::builder(Variable::from(identifier(type_name)?))
                    .attr(names::terraform(name))
                    .attr(identifier(attribute)?)
                    .build()
                    .into()
            }
        })
    }
}
