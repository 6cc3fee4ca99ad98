//! The command line. docs/commands.md is generated from it.

mod apply;
mod plugin;
mod run;
mod sweep;
mod typed;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use khost_components::BUILT_IN;

pub use self::apply::*;
pub use self::plugin::*;
pub use self::run::*;
pub use self::sweep::*;
pub use self::typed::{Typed, words};

/// The process's arguments. Exits if they do not fit the command, or ask for help.
pub fn parse() -> anyhow::Result<Cli> {
    let mut command = Cli::command();
    let matches = command.get_matches_mut();
    let mut cli = Cli::from_arg_matches(&matches)?;
    cli.global.typed = Typed::new(&command, &matches);
    cli.global.typed.check_values()?;
    cli.global.typed.check_files()?;
    Ok(cli)
}

/// Removes everything that one Kubernetes cluster left in a cloud account, and nothing else.
///
/// Exit status: 0 when done and verified, or the preview is complete; 1 when something remains,
/// failed or could not be listed; 2 for bad usage or input.
#[derive(Parser)]
#[command(name = "khost", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Configuration file [default: ./khost.toml, which may only add rules and lower limits]
    #[arg(long, global = true, env = "KHOST_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// File of granted plugins
    #[arg(long, global = true, env = "KHOST_LOCK", value_name = "FILE", default_value = "khost.lock")]
    pub lock: PathBuf,
    /// Log each request, retry and decision to standard error. RUST_LOG refines it
    #[arg(short, long, global = true)]
    pub verbose: bool,
    #[arg(skip)]
    pub typed: Typed,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what belongs to a cluster and why; with --yes, delete it and prove it gone
    Run(Run),
    /// Say what holds a VPC, subnet, security group or gateway, and how to free it
    Why(Why),
    /// Print a cluster's resources in the shape of `kops toolbox dump`
    Dump(Dump),
    /// List every cluster that has anything left
    Clusters(Clusters),
    /// Preview or delete many clusters at once
    Sweep(Sweep),
    /// Show how the cloud differs from a spec; with --yes, make it match. Or write Terraform or CloudFormation
    Apply(Apply),
    /// Inspect, grant, test and start plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Print shell completions, the man page or the command reference
    Generate {
        /// What to print
        what: Generated,
    },
}

/// How to reach the cloud.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cloud options")]
pub struct CloudOptions {
    /// Google Cloud or OpenStack project, or Azure subscription. Repeats in `clusters` and `sweep` [default: the provider's own variable]
    #[arg(long = "project", visible_alias = "subscription", value_name = "PROJECT")]
    pub projects: Vec<String>,
    /// AWS profile, or a cloud of OpenStack's clouds.yaml [default: AWS_PROFILE, OS_CLOUD]
    #[arg(long)]
    pub profile: Option<String>,
    /// Refuse any other account or project, of every provider. Repeats
    #[arg(long = "account", value_name = "ID", value_delimiter = ',')]
    pub accounts: Vec<String>,
    /// Assume this AWS role in each account that --account names, or with --org in every one
    #[arg(long, value_name = "NAME")]
    pub role: Option<String>,
    /// The account to assume it in, if a saved plan or a cluster's ARN tells.
    #[arg(skip)]
    pub member: Option<String>,
    /// A plugin's own setting, such as vpc=vpc-0abc. Repeats
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
    /// Limit on the whole run, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = duration)]
    pub timeout: Duration,
    /// Append one JSON line for each request to this file
    #[arg(long, value_name = "FILE")]
    pub audit: Option<PathBuf>,
    /// Save every request and its answer, without credentials
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    pub record: Option<PathBuf>,
    /// Answer requests from a recording, and reach no cloud
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Yaml,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Bash,
    Zsh,
    Fish,
    Powershell,
    Man,
    Markdown,
}

/// What `--plugin` takes, in this build.
pub fn plugin_choices() -> String {
    let mut names = Vec::from_iter(BUILT_IN.iter().map(|it| it.name).filter(|name| !name.ends_with("-converge")));
    names.sort_unstable();
    names.push("a file ending in .wasm, or an oci:// address");
    names.join(", ")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    if value.trim().is_empty() {
        return Err("the value is empty. Is a variable unset? Give a value, or leave the flag out");
    }
    Ok((name.trim().into(), value.trim().into()))
}

fn duration(text: &str) -> Result<Duration, String> {
    // To the parser `M` is months, which nobody means here.
    humantime::parse_duration(&text.trim().to_lowercase()).map_err(|error| format!("{error}. Write 90s, 30m, 6h or 2d"))
}
