//! `khost plugin inspect`: a manifest in plain words.

use anyhow::Result;
use khost_engine::testimony;
use khost_guard::{Field, Operation, Permit, Purpose};
use serde_json::json;

use crate::cli::Format;
use crate::manifest::Kind;
use crate::plugin::Plugin;
use crate::{report, text};

pub fn run(plugin: &Plugin, format: Format) -> Result<()> {
    let mut document = json!(plugin.manifest);
    document["sha256"] = json!(plugin.sha256);
    if let Some(digest) = &plugin.digest {
        document["digest"] = json!(digest);
    }
    text::print(match format {
        Format::Table => describe(plugin),
        Format::Json => report::json(&document)?,
        Format::Yaml => report::yaml(&document)?,
    })
}

pub fn describe(plugin: &Plugin) -> String {
    let manifest = &plugin.manifest;
    let mut lines =
        vec![format!("Plugin {} {}", manifest.name, manifest.version), format!("SHA-256 {}", plugin.sha256)];
    lines.extend(plugin.digest.iter().map(|digest| format!("From {}, at {digest}", plugin.source)));
    lines.push(format!("khost sends its requests with your `{}` credentials, which it never sees.", manifest.provider));
    let mut section = |title: &str, body: Vec<String>| {
        if !body.is_empty() {
            lines.push(String::new());
            lines.extend(headed(title, &body));
        }
    };
    let settings = manifest.settings.iter().map(|setting| {
        format!("{}{}: {}", setting.name, if setting.required { " (required)" } else { "" }, setting.help)
    });
    section("Settings:", settings.collect());
    section("It reads, and sees the answers of:", by_service(&manifest.reads));

    let mut borrowed = Vec::from_iter(manifest.sources.iter().flat_map(|source| source.needs.clone()));
    let hears_witnesses = borrowed.iter().any(|kind| kind == testimony::KIND);
    borrowed.retain(|kind| manifest.kind(kind).is_none() && kind != testimony::KIND);
    section("It is shown what other plugins find of these kinds:", borrowed);
    let witnessed = "the ids of the cluster's volumes, and the addresses of its balancers and its API";
    section("With --kubeconfig it is shown:", Vec::from_iter(hears_witnesses.then(|| witnessed.into())));

    let deletes = manifest.kinds.iter().flat_map(|kind| {
        let calls = writes(kind, Purpose::Remove);
        if calls.is_empty() { vec![kind.name.clone(), "  nothing: it only lists them".into()] } else { calls }
    });
    section("It deletes these kinds, and only items of a plan that you approve, by calling:", deletes.collect());
    let lifts = manifest.kinds.iter().flat_map(|kind| writes(kind, Purpose::Unprotect));
    section("Only under `--unprotect KIND`, it turns off the protection of such items by calling:", lifts.collect());
    let terms = manifest.permits().next().map(|_| {
        [
            "A subject is what a call harms. The plan shows each one, and none may be something that stays.",
            "A parent only says where the subject is, and may stay.",
        ]
    });
    section("In these calls:", terms.into_iter().flatten().map(String::from).collect());

    let creates = manifest.task_kinds.iter().flat_map(|kind| headed(&kind.name, &by_service(&kind.writes)));
    section("Under `khost apply --yes` it may call these on ANY resource:", creates.collect());
    let rendering = manifest.task_kinds.iter().filter(|kind| !kind.rendered_types.is_empty());
    let rendered = rendering.flat_map(|kind| headed(&kind.name, &kind.rendered_types));
    section("It may write these types into Terraform or CloudFormation files:", rendered.collect());
    lines.iter().map(|line| text::clean(line) + "\n").collect()
}

/// One operation a line, so that a long list cannot hide any.
fn by_service(operations: &[Operation]) -> Vec<String> {
    let mut sorted = Vec::from_iter(operations);
    sorted.sort_by_key(|operation| &operation.service);
    sorted.iter().map(|operation| format!("{} {}", operation.service, operation.name)).collect()
}

/// A name, with its lines indented below it.
fn headed(name: &str, lines: &[String]) -> Vec<String> {
    [name.into()].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
}

/// The kind's name and its calls of one purpose, or nothing if it has none.
fn writes(kind: &Kind, purpose: Purpose) -> Vec<String> {
    let calls = Vec::from_iter(kind.permits.iter().filter(|it| it.purpose == purpose).flat_map(permit));
    if calls.is_empty() { calls } else { headed(&kind.name, &calls) }
}

fn permit(permit: &Permit) -> Vec<String> {
    let bound = |role: &str, field: &Field| format!("  {role:7} {} is the item's {}", field.name, field.value);
    let mut lines = vec![format!("{} {}", permit.operation.service, permit.operation.name)];
    lines.extend(permit.subjects.iter().map(|field| bound("subject", field)));
    lines.extend(permit.parents.iter().map(|field| bound("parent", field)));
    lines.extend(permit.fixed.iter().map(|field| format!("  fixed   {} is {:?}", field.name, field.value)));
    lines.extend(permit.free.iter().map(|name| format!("  free    {name} is optional")));
    lines
}
