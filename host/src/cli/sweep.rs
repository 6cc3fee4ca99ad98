//! The arguments of `clusters` and `sweep`, which take every cluster of some regions.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::{CloudOptions, Format, Safety, duration, plugin_choices};
use crate::plan::selection::TagTest;

/// Every cluster of some regions.
#[derive(Args)]
pub struct Area {
    #[arg(long = "plugin", value_name = "PLUGIN", help = plugin_choices() + ". Repeats", required = true)]
    pub plugins: Vec<String>,
    /// A region to look in. Repeats [default: the provider's own setting]
    #[arg(long = "region", value_name = "REGION", value_delimiter = ',')]
    pub regions: Vec<String>,
    /// Look in every region that the account has enabled
    #[arg(long, conflicts_with = "regions")]
    pub all_regions: bool,
    /// Leave out the regions that match this pattern, with * and ?. Repeats
    #[arg(long = "exclude-region", value_name = "GLOB", value_delimiter = ',')]
    pub excluded_regions: Vec<String>,
    /// Look in every active account of the AWS organisation, or in those of it that --account names
    #[arg(long, requires = "role")]
    pub org: bool,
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
    /// Leave out clusters whose whole name matches this pattern. Repeats
    #[arg(long = "exclude", value_name = "GLOB")]
    pub excluded: Vec<String>,
    /// Only clusters in which nothing was made for this long, such as 6h. One of unknown age stays and fails the sweep, unless this is 0s or there is a --ledger. Required, except with --state gone --leftovers
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub older_than: Option<Duration>,
    /// Only clusters that run, or only those whose control plane is gone. One of unknown state stays and fails the sweep
    #[arg(long, value_enum, ignore_case = true)]
    pub state: Option<SweepState>,
    /// Only clusters with this tag on the control plane, or on any resource if there is none. Repeats, and all must hold
    #[arg(long = "tag", value_name = "KEY[=VALUE]")]
    pub tags: Vec<TagTest>,
    /// Delete only what controllers made from inside each cluster, and leave the cluster and its network
    #[arg(long)]
    pub leftovers: bool,
    /// With --leftovers: go on though a cluster still runs
    #[arg(long, requires = "leftovers")]
    pub live: bool,
    /// Delete. Without this, nothing is changed
    #[arg(long, short)]
    pub yes: bool,
    /// Format
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = SweepFormat::Table)]
    pub output: SweepFormat,
    /// Save the plan of each cluster that would go in this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write an HTML page with the totals and each cluster's report
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub history: HistoryOptions,
    #[command(flatten)]
    pub safety: Safety,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Ledger options")]
pub struct HistoryOptions {
    /// Append to this file when each cluster was first seen, each notice and each deletion. A cluster of unknown age is then as old as its first sight
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    pub ledger: Option<PathBuf>,
    /// Delete a cluster only once the ledger shows that its owner was told this long ago, such as 3d
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub grace: Option<Duration>,
    /// Tell a cluster's owner with this shell command, which gets the notice as JSON on standard input. A preview never runs it
    #[arg(long, value_name = "COMMAND")]
    pub notify_command: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SweepState {
    Running,
    Gone,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SweepFormat {
    Table,
    Json,
    Yaml,
    Markdown,
}
