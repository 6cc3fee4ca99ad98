//! The arguments of `clusters` and `sweep`, which take every cluster of some regions.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::{CloudOptions, Format, Safety, duration, plugin_choices};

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
    /// Only clusters in which nothing was made for this long, such as 6h. One of unknown age stays and fails the sweep, unless this is 0s
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub older_than: Duration,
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
    pub safety: Safety,
    #[command(flatten)]
    pub cloud: CloudOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SweepFormat {
    Table,
    Json,
    Yaml,
    Markdown,
}
