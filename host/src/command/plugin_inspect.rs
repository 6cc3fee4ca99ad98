//! `khost plugin inspect`: a manifest in plain words.

use std::collections::BTreeMap;

use anyhow::Result;
use khost_guard::{Operation, Permit};
use serde_json::json;

use crate::cli::Format;
use crate::plugin::Plugin;
use crate::{report, text};

pub fn run(plugin: &Plugin, format: Format) -> Result<()> {
    let mut document = json!(plugin.manifest);
    document["sha256"] = json!(plugin.sha256);
    text::print(match format {
        Format::Table => describe(plugin),
        Format::Json => report::json(&document)?,
        Format::Yaml => report::yaml(&document)?,
    })
}

pub fn describe(plugin: &Plugin) -> String {
    let manifest = &plugin.manifest;
    let mut lines = vec![
        format!("Plugin {} {}", manifest.name, manifest.version),
        format!("SHA-256 {}", plugin.sha256),
        format!("khost sends its requests with your `{}` credentials, which it never sees.", manifest.provider),
    ];
    let mut section = |title: &str, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), title.into()]);
            lines.extend(body.iter().map(|line| format!("  {line}")));
        }
    };
    let settings = manifest.settings.iter().map(|setting| {
        format!("{}{}: {}", setting.name, if setting.required { " (required)" } else { "" }, setting.help)
    });
    section("Settings:", settings.collect());
    section("It reads, and sees the answers of:", by_service(&manifest.reads));

    let mut borrowed = Vec::from_iter(manifest.sources.iter().flat_map(|source| source.needs.clone()));
    borrowed.retain(|kind| manifest.kind(kind).is_none());
    section("It is shown what other plugins find of these kinds:", borrowed);

    let deletes = manifest.kinds.iter().flat_map(|kind| {
        let only_lists = kind.permits.is_empty().then(|| "  nothing: it only lists them".into());
        [kind.name.clone()].into_iter().chain(kind.permits.iter().map(permit)).chain(only_lists)
    });
    section("It deletes these kinds, and only items of a plan that you approve, by calling:", deletes.collect());

    let creates = manifest.task_kinds.iter().flat_map(|kind| {
        [kind.name.clone()].into_iter().chain(by_service(&kind.writes).into_iter().map(|line| format!("  {line}")))
    });
    section("Under `khost apply --yes` it may call these on ANY resource:", creates.collect());
    lines.iter().map(|line| text::clean(line) + "\n").collect()
}

/// One operation a line, so that a long list cannot hide any.
fn by_service(operations: &[Operation]) -> Vec<String> {
    let mut services: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for operation in operations {
        services.entry(&operation.service).or_default().push(&operation.name);
    }
    services
        .into_iter()
        .flat_map(|(service, names)| names.into_iter().map(move |name| format!("{service} {name}")))
        .collect()
}

fn permit(permit: &Permit) -> String {
    let bound = permit.bound().map(|field| format!("{} is the item's {}", field.name, field.value));
    let fixed = permit.fixed.iter().map(|field| format!("{} is {:?}", field.name, field.value));
    let free = permit.free.iter().map(|name| format!("{name} is anything"));
    let terms = Vec::from_iter(bound.chain(fixed).chain(free)).join(", ");
    format!("  {} {}, where {terms}", permit.operation.service, permit.operation.name)
}
