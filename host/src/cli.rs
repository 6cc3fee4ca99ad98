//! The command line. docs/commands.md is generated from it.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::plan::protect::Rule;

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
    /// Configuration file [default: ./khost.toml, if there is one]
    #[arg(long, global = true, env = "KHOST_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// File of granted plugins
    #[arg(long, global = true, env = "KHOST_LOCK", value_name = "FILE", default_value = "khost.lock")]
    pub lock: PathBuf,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show what belongs to a cluster and why; with --yes, delete it and prove it gone
    Run(Run),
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
    /// Google Cloud project [default: CLOUDSDK_CORE_PROJECT or GOOGLE_CLOUD_PROJECT]
    #[arg(long)]
    pub project: Option<String>,
    /// AWS profile [default: AWS_PROFILE]
    #[arg(long)]
    pub profile: Option<String>,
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

/// One cluster.
#[derive(Args)]
pub struct Target {
    /// aws, gce, spotinst, or a file ending in .wasm. Repeats
    #[arg(long = "plugin", value_name = "PLUGIN")]
    pub plugins: Vec<String>,
    /// The cluster's full name [default: KOPS_CLUSTER_NAME]
    #[arg(long, visible_alias = "name", value_name = "NAME")]
    pub cluster: Option<String>,
    /// Its region [default: the provider's own setting]
    #[arg(long)]
    pub region: Option<String>,
}

/// Every cluster of some regions.
#[derive(Args)]
pub struct Area {
    /// aws, gce, spotinst, or a file ending in .wasm. Repeats
    #[arg(long = "plugin", value_name = "PLUGIN", required = true)]
    pub plugins: Vec<String>,
    /// A region to look in. Repeats [default: the provider's own setting]
    #[arg(long = "region", value_name = "REGION", value_delimiter = ',')]
    pub regions: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Safety options")]
pub struct Safety {
    /// Keep what matches, and all that it holds: kind:KIND, id:ID, KIND/ID, name:PATTERN or tag:KEY[=PATTERN]. Repeats
    #[arg(long, value_name = "RULE")]
    pub protect: Vec<Rule>,
    /// Leave a kind alone, and go on even if it cannot be listed. Repeats
    #[arg(long = "skip-kind", value_name = "KIND", value_delimiter = ',')]
    pub skip_kinds: Vec<String>,
    /// Refuse to delete more than this many resources
    #[arg(long, value_name = "N")]
    pub max_deletes: Option<usize>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub target: Target,
    /// Delete. Without this, nothing is changed
    #[arg(long, short)]
    pub yes: bool,
    /// Format of the plan or the result
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = PlanFormat::Table)]
    pub output: PlanFormat,
    /// Save the plan
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    pub out: Option<PathBuf>,
    /// Show a saved plan; with --yes, delete what it lists and nothing more
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// Write an HTML page with the graph, the reasons and, after a run, the timeline
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Also delete a blocker that the preview names as not the cluster's. Repeats
    #[arg(long, value_name = "KIND/ID", conflicts_with = "plan")]
    pub also: Vec<String>,
    #[command(flatten)]
    pub safety: Safety,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Args)]
pub struct Dump {
    #[command(flatten)]
    pub target: Target,
    /// Format
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = DataFormat::Json)]
    pub output: DataFormat,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Args)]
pub struct Clusters {
    #[command(flatten)]
    pub area: Area,
    /// Format
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = Format::Table)]
    pub output: Format,
    /// Do not count a kind, and go on even if it cannot be listed. Repeats
    #[arg(long = "skip-kind", value_name = "KIND", value_delimiter = ',')]
    pub skip_kinds: Vec<String>,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    pub area: Area,
    /// Only clusters whose whole name matches this pattern, with * and ?. Repeats
    #[arg(long = "match", value_name = "GLOB", required = true)]
    pub patterns: Vec<String>,
    /// Only clusters in which nothing was made for this long, such as 6h. Unknown age means keep
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub older_than: Duration,
    /// Delete. Without this, nothing is changed
    #[arg(long, short)]
    pub yes: bool,
    /// Format
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = SweepFormat::Table)]
    pub output: SweepFormat,
    #[command(flatten)]
    pub safety: Safety,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Args)]
pub struct Apply {
    /// The spec, in YAML or JSON
    #[arg(long, short, value_name = "FILE", required_unless_present = "schema")]
    pub file: Option<PathBuf>,
    /// The region [default: the provider's own setting]
    #[arg(long)]
    pub region: Option<String>,
    /// What to change or write
    #[arg(long, value_enum, ignore_case = true, default_value_t = ApplyTarget::Direct)]
    pub target: ApplyTarget,
    /// The folder for Terraform or CloudFormation files
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Make the changes. Without this, the cloud is only read
    #[arg(long, short)]
    pub yes: bool,
    /// Allow a resource that cannot be changed in place to be replaced. Repeats
    #[arg(long, value_name = "KIND/NAME")]
    pub replace: Vec<String>,
    /// Format
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = Format::Table)]
    pub output: Format,
    /// A built-in plugin's name, or a file ending in .wasm
    #[arg(long, default_value = "aws-converge")]
    pub plugin: String,
    /// Print the JSON Schema of a spec
    #[arg(long, conflicts_with = "file")]
    pub schema: bool,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ApplyTarget {
    Direct,
    Terraform,
    Cloudformation,
}

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Show a plugin's kinds, reads and writes
    Inspect {
        /// A built-in plugin's name, or a file ending in .wasm
        plugin: String,
        /// Format
        #[arg(long, short, value_enum, ignore_case = true, default_value_t = Format::Table)]
        output: Format,
    },
    /// Allow a plugin file what it asks for, and pin its hash in the lock file
    Grant {
        /// A file ending in .wasm
        file: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Print the least IAM policy or Google role for previewing, and for deleting
    Policy {
        /// A built-in plugin's name, or a file ending in .wasm
        plugin: String,
        /// Print this one alone, ready for the provider's tools
        #[arg(long = "for", value_enum, ignore_case = true, value_name = "PURPOSE")]
        purpose: Option<Purpose>,
    },
    /// Write a built-in plugin to NAME.wasm
    Export {
        /// aws, aws-converge, gce or spotinst
        name: String,
        /// Write here instead
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Test a plugin's contract against a recording of `khost run --yes`
    Check {
        /// A built-in plugin's name, or a file ending in .wasm
        plugin: String,
        /// The recording
        #[arg(long, value_name = "FILE")]
        replay: PathBuf,
        /// A plugin that it builds on. Repeats
        #[arg(long, value_name = "PLUGIN")]
        with: Vec<String>,
        /// Also time a fresh instance that polls one item
        #[arg(long)]
        time: bool,
    },
    /// Make a plugin project in the folder NAME
    New {
        /// Lower-case letters, digits and hyphens
        name: String,
    },
    /// Write the built-in plugins' machine code, for a release build to embed
    #[command(hide = true)]
    Precompile { target: String, folder: PathBuf },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PlanFormat {
    Table,
    Json,
    Yaml,
    Dot,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SweepFormat {
    Table,
    Json,
    Yaml,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Yaml,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DataFormat {
    Json,
    Yaml,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Purpose {
    Preview,
    Delete,
    Apply,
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

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn duration(text: &str) -> Result<Duration, String> {
    // To the parser `M` is months, which nobody means here.
    humantime::parse_duration(&text.trim().to_lowercase()).map_err(|error| format!("{error}. Write 90s, 30m, 6h or 2d"))
}
