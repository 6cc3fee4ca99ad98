//! Builds the plugins for WebAssembly, or takes them from `KHOST_COMPONENTS`, and lists them for embedding.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-wasip2";
/// The plugins' profile, if it is not `plugin`. scripts/demo and scripts/try set it.
const PROFILE: &str = "KHOST_PLUGIN_PROFILE";
/// Meant for the native build.
const NOT_INHERITED: [&str; 5] =
    ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_BUILD_DIR"];

/// Each plugin, with the feature that embeds it.
const PLUGINS: &[(&str, &str)] = &[
    ("aws", "AWS"),
    ("gce", "GCE"),
    ("azure", "AZURE"),
    ("openstack", "OPENSTACK"),
    ("hetzner", "HETZNER"),
    ("spotinst", "SPOTINST"),
    ("aws-converge", "CONVERGE"),
];

fn main() -> ExitCode {
    embed().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn embed() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let (prebuilt, precompiled) = (folder("KHOST_COMPONENTS", &root), folder("KHOST_PRECOMPILED", &root));
    let mut list = String::from("[");
    for (name, _) in PLUGINS.iter().filter(|(_, feature)| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some()) {
        let file = match &prebuilt {
            Some(folder) => folder.join(format!("{name}.wasm")),
            None => build(&root, &out, name)?,
        };
        let wasm = fs::read(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        if !wasm.starts_with(b"\0asm") {
            return Err(format!("{} is not WebAssembly", file.display()).into());
        }
        if prebuilt.is_some() {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        let sha256 = hex::encode(Sha256::digest(&wasm));
        // A copy, so that the bytes are the hashed ones even if the file is rebuilt meanwhile.
        let copy = out.join(format!("{name}.wasm"));
        fs::write(&copy, wasm)?;
        let native = match &precompiled {
            Some(folder) => format!("Some(include_bytes!({:?}))", folder.join(format!("{sha256}.cwasm"))),
            None => "None".into(),
        };
        list += &format!(
            "BuiltIn {{ name: {name:?}, sha256: {sha256:?}, wasm: include_bytes!({copy:?}), precompiled: {native} }},"
        );
    }
    Ok(fs::write(out.join("built_in.rs"), list + "]")?)
}

fn folder(variable: &str, root: &Path) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).filter(|value| !value.is_empty()).map(|value| root.join(value))
}

/// One at a time, so that no plugin's dependencies change the features of another's.
/// scripts/setup starts the slowest early, with the same folder and flags.
fn build(root: &Path, out: &Path, name: &str) -> Result<PathBuf> {
    println!("cargo::rerun-if-env-changed={PROFILE}");
    let profile = env::var(PROFILE).unwrap_or_else(|_| "plugin".into());
    let library = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(library.stdout)?.trim()).exists() {
        return Err(format!("khost's plugins need the {TARGET} target. Run: rustup target add {TARGET}").into());
    }
    // Beside the profiles' folders: the outer cargo holds the lock on its own, and all profiles share this one.
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is not in a target folder")?.join("components");
    let mut cargo = Command::new(env::var("CARGO")?);
    // A plugin may be a library to another, and cargo leaves out link-time optimisation for a crate that is both.
    cargo.current_dir(root).args(["rustc", "--crate-type", "cdylib", "--locked", "--profile", &profile]);
    cargo.args(["--target", TARGET, "--package", &format!("khost-{name}"), "--target-dir"]).arg(&target);
    for variable in NOT_INHERITED {
        cargo.env_remove(variable);
    }
    if !cargo.status()?.success() {
        return Err(format!("the plugin {name} did not build").into());
    }
    let file = target.join(TARGET).join(format!("{profile}/khost_{}.wasm", name.replace('-', "_")));
    let rule = fs::read_to_string(file.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    for manifest in ["Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(manifest).display());
    }
    Ok(file)
}
