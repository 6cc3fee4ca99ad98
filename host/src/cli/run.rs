//! The arguments of `run`, `dump` and `why`, which take one cluster or resource.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{CloudOptions, Format, plugin_choices};
use crate::plan::protect::Rule;

/// One cluster.
#[derive(Args)]
pub struct Target {
    #[arg(long = "plugin", value_name = "PLUGIN", help = plugin_choices() + ". Repeats")]
    pub plugins: Vec<String>,
    /// The cluster's full name, its EKS ARN, or its GKE context's name [default: KOPS_CLUSTER_NAME]
    #[arg(long, visible_alias = "name", value_name = "NAME")]
    pub cluster: Option<String>,
    /// Its region [default: the provider's own setting]
    #[arg(long)]
    pub region: Option<String>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Safety options")]
pub struct Safety {
    /// Delete users' data too: claims' volumes, file systems, buckets, log groups and stacks' databases
    #[arg(long)]
    pub delete_data: bool,
    /// Keep users' data, as by default, and do not fail for that
    #[arg(long, conflicts_with = "delete_data")]
    pub keep_data: bool,
    /// Keep what matches, and all that it holds: kind:KIND, id:ID, KIND/ID, name:PATTERN, tag:KEY[=PATTERN], or
    /// terraform:FILE for all that a state manages. Repeats
    #[arg(long, value_name = "RULE")]
    pub protect: Vec<Rule>,
    /// Leave a kind alone, and go on even if it cannot be listed. Repeats
    #[arg(long = "skip-kind", value_name = "KIND", value_delimiter = ',')]
    pub skip_kinds: Vec<String>,
    /// Lift the deletion protection of the cluster's resources of this kind, such as cloud-formation. Repeats
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub unprotect: Vec<String>,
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
    /// Show the plan, and delete exactly that if the cluster's name is typed on standard input
    #[arg(long, conflicts_with = "yes")]
    pub confirm: bool,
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
    /// Also delete a resource that the preview names as doubtful or in the way. Repeats
    #[arg(long, value_name = "KIND/ID", conflicts_with = "plan")]
    pub also: Vec<String>,
    /// Delete only what controllers made from inside the cluster, and leave the cluster and its network
    #[arg(long)]
    pub leftovers: bool,
    /// With --leftovers: go on though the cluster still runs
    #[arg(long)]
    pub live: bool,
    /// Ask the cluster which volumes to retain, and which volumes and balancers are its own. It is only read
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The cluster's context in that file [default: its current one]
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    pub context: Option<String>,
    #[command(flatten)]
    pub safety: Safety,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Args)]
pub struct Why {
    /// Its id, as in Terraform's error
    pub id: String,
    #[arg(long = "plugin", value_name = "PLUGIN", help = plugin_choices() + ". Repeats", required = true)]
    pub plugins: Vec<String>,
    /// Its region [default: the provider's own setting]
    #[arg(long)]
    pub region: Option<String>,
    /// Format
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = Format::Table)]
    pub output: Format,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PlanFormat {
    Table,
    Json,
    Yaml,
    Dot,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DataFormat {
    Json,
    Yaml,
}
