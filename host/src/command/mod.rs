//! One file for each command. What only one of them needs lies below it.

mod apply;
mod clusters;
mod dump;
mod generate;
mod plugin_check;
mod plugin_file;
mod plugin_inspect;
mod plugin_new;
mod plugin_policy;
mod plugin_push;
mod run;
mod sweep;
mod why;

use anyhow::Result;

use crate::cli::{Cli, Command, Global, PluginCommand};
use crate::config::Config;
use crate::exit::Exit;
use crate::plugin::Plugin;
use crate::plugin::source::Grants;

pub async fn dispatch(Cli { command, global }: Cli) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(&global, args).await,
        Command::Why(args) => why::run(&global, args).await,
        Command::Dump(args) => dump::run(&global, args).await,
        Command::Clusters(args) => clusters::run(&global, args).await,
        Command::Sweep(args) => sweep::run(&global, args).await,
        Command::Apply(args) => apply::run(&global, args).await,
        Command::Plugin(command) => plugin(&global, command).await,
        Command::Generate { what } => generate::run(what).map(|()| Exit::Done),
    }
}

async fn plugin(global: &Global, command: PluginCommand) -> Result<Exit> {
    let limits = || Config::load(global.config.as_deref()).map(|config| config.limits);
    // With no gateway, a plugin can be read before it is granted.
    let open = async |source: &str| Plugin::load(source, Grants::Optional(&global.lock), limits()?).await;
    match command {
        PluginCommand::Check { plugin, replay, with, time } => {
            return plugin_check::run(global, &[vec![plugin], with].concat(), replay, time).await;
        }
        PluginCommand::Grant { file, yes } => {
            return plugin_file::grant(&Plugin::load(&file, Grants::Ignored, limits()?).await?, &global.lock, yes);
        }
        PluginCommand::Push { file, address } => plugin_push::run(&file, &address, limits()?).await,
        PluginCommand::Inspect { plugin, output } => plugin_inspect::run(&open(&plugin).await?, output),
        PluginCommand::Policy { plugin, purpose, unprotect } => {
            plugin_policy::run(&open(&plugin).await?.manifest, purpose, &unprotect)
        }
        PluginCommand::Export { name, out } => plugin_file::export(&name, out),
        PluginCommand::New { name } => plugin_new::run(&name),
        PluginCommand::Precompile { target, folder } => plugin_file::precompile(&target, &folder),
    }?;
    Ok(Exit::Done)
}
