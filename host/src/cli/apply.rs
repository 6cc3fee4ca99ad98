//! The arguments of `apply`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{CloudOptions, Format};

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
    /// Exit with 1 if the cloud differs from the spec
    #[arg(long)]
    pub exit_code: bool,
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
