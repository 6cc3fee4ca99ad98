//! The `plugin` commands and their arguments.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};

use super::Format;

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Show a plugin's kinds, reads and writes
    Inspect {
        /// A built-in plugin's name, a file ending in .wasm, or an oci:// address
        plugin: String,
        /// Format
        #[arg(long, short, value_enum, ignore_case = true, default_value_t = Format::Table)]
        output: Format,
    },
    /// Allow a plugin what it asks for, and pin its hash in the lock file
    Grant {
        /// A file ending in .wasm, or oci://HOST/REPOSITORY:TAG
        file: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Upload a plugin to an OCI registry, with Docker's credentials, and print its address by digest
    Push {
        /// A file ending in .wasm
        file: String,
        /// oci://HOST/REPOSITORY:TAG
        address: String,
    },
    /// Print the least IAM policy or Google role for previewing, and for deleting
    Policy {
        /// A built-in plugin's name, a file ending in .wasm, or an oci:// address
        plugin: String,
        /// Print this one alone, ready for the provider's tools
        #[arg(long = "for", value_enum, ignore_case = true, value_name = "PURPOSE")]
        purpose: Option<Purpose>,
        /// Also allow turning off this kind's protection, as `run --unprotect` does. Repeats
        #[arg(long, value_name = "KIND", value_delimiter = ',')]
        unprotect: Vec<String>,
    },
    /// Write a built-in plugin to NAME.wasm
    Export {
        /// A built-in plugin's name
        name: String,
        /// Write here instead
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Test a plugin's contract against a recording of `khost run --yes`
    Check {
        /// A built-in plugin's name, a file ending in .wasm, or an oci:// address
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
pub enum Purpose {
    Preview,
    Delete,
    Apply,
}
