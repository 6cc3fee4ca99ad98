//! `khost apply`: make the cloud match a spec, or write it out for another tool.

mod bridge;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use khost_converge::{Kind, Outcome, Rendered, Spec, SpecError, Target};
use serde_json::json;

use self::bridge::Bridge;
use crate::cli::{Apply, ApplyTarget, Format, Global, Safety};
use crate::exit::{Exit, bad_input};
use crate::item::{Fault, Scope};
use crate::job::Job;
use crate::plugin::Plugin;
use crate::stop;
use crate::{report, text};

pub async fn run(global: &Global, args: Apply) -> Result<Exit> {
    let destination = destination(&args)?;
    let stop = stop::watch(args.cloud.timeout)?;
    let job = Job::new(stop, global, std::slice::from_ref(&args.plugin), &args.cloud, &Safety::default()).await?;
    let Job { host, policy, stop, .. } = &job;
    let plugin = &host.plugins[0];
    let kinds = kinds(plugin)?;
    let Some(path) = &args.file else {
        return text::print(report::json(&khost_converge::json_schema(&kinds))?).map(|()| Exit::Done);
    };

    let mistakes = |error: SpecError| bad_input!("{error}");
    let spec = Spec::read(path, &kinds).map_err(mistakes)?;
    // Before credentials are even looked for, so the scope has no settings yet.
    let scope = || Scope { cluster: spec.cluster().into(), settings: Default::default() };
    let validated = spec.validate(async |task| plugin.component.validate(scope(), task).await);
    stop.or(validated).await?.map_err(mistakes)?;
    let required = |key: &String| spec.require(key).map_err(|cause| bad_input!("--replace: {cause}"));
    let replace = args.replace.iter().map(required).collect::<Result<Vec<_>>>()?;

    let session = job.connect(args.region.as_deref(), spec.cluster()).await?;
    let cloud = Bridge { cluster: session.cluster(spec.cluster()), policy, stop };

    if let Some((format, folder)) = destination {
        let region = session.setting("region").unwrap_or_default();
        let target = Target { format, provider: &plugin.manifest.provider, region: &region };
        return match stop.or(khost_converge::render(&cloud, &spec, &kinds, target)).await? {
            Ok(rendered) => save(rendered, folder, args.output).map(|()| Exit::Done),
            Err(Fault::Invalid(cause)) => Err(bad_input!("{cause}")),
            Err(failure) => Err(anyhow!(failure)),
        };
    }

    let mut result = stop.or(khost_converge::preview(&cloud, &spec)).await?;
    if args.yes {
        result = khost_converge::apply(&cloud, &spec, result, &replace).await;
    }
    (result.account, result.region) = (session.setting("account"), session.setting("region"));
    report::print(args.output, &result, result.to_string())?;
    match result.outcome {
        Outcome::Refused => Err(bad_input!("{} asks for what cannot be done", path.display())),
        Outcome::Preview if args.exit_code => Ok(Exit::done_if(!result.differs())),
        outcome => Ok(Exit::done_if(outcome != Outcome::Incomplete)),
    }
}

/// The format to write and its folder, or none for the cloud itself.
fn destination(args: &Apply) -> Result<Option<(khost_converge::Format, &Path)>> {
    let format = match args.target {
        ApplyTarget::Direct => None,
        ApplyTarget::Terraform => Some(khost_converge::Format::Terraform),
        ApplyTarget::Cloudformation => Some(khost_converge::Format::CloudFormation),
    };
    match (format, args.out.as_deref()) {
        (Some(_), None) => Err(bad_input!("that target writes files. Name their folder with --out")),
        (None, Some(_)) => Err(bad_input!("--out needs --target terraform or --target cloudformation")),
        (Some(_), _) if !args.replace.is_empty() => Err(bad_input!("--replace is for --target direct only")),
        (Some(_), _) if args.exit_code => Err(bad_input!("--exit-code is for --target direct only")),
        (format, folder) => Ok(format.zip(folder)),
    }
}

fn kinds(plugin: &Plugin) -> Result<Vec<Kind>> {
    if plugin.manifest.task_kinds.is_empty() || !plugin.component.converges() {
        return Err(bad_input!("the plugin {} converges nothing. Leave --plugin out for AWS", plugin.source));
    }
    let kinds = plugin.manifest.task_kinds.iter().map(|kind| {
        let schema = serde_json::from_str(&kind.schema).map_err(|error| {
            bad_input!("the schema of {} is not JSON: {error}. Tell the plugin's author", kind.name)
        })?;
        Ok(Kind { name: kind.name.clone(), schema, rendered_types: kind.rendered_types.clone() })
    });
    kinds.collect()
}

fn save(Rendered { files, notes }: Rendered, folder: &Path, output: Format) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| bad_input!("cannot make the folder {}: {error}", folder.display()))?;
    let mut written = Vec::new();
    for (name, bytes) in files {
        let path = folder.join(name);
        let write = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes));
        write.with_context(|| format!("cannot write {}", path.display()))?;
        written.push(path.display().to_string());
    }
    notes.iter().for_each(|note| text::note(format_args!("note: {note}")));
    let lines = written.iter().map(|path| format!("wrote {}\n", text::clean(path))).collect();
    report::print(output, &json!({"version": 1, "files": written, "notes": notes}), lines)
}
