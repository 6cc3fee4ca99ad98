//! Builds the plugins for WebAssembly, or takes them from `KHOST_COMPONENTS`, and lists them for embedding.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-wasip2";
/// The profile of the plugins that use no cloud's SDK, if it is not `plugin`. scripts/try sets it.
const LIGHT_PROFILE: &str = "KHOST_PLUGIN_PROFILE";
/// Meant for the native build.
const NOT_INHERITED: [&str; 5] =
    ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_BUILD_DIR"];

/// Plugins that one cargo command builds, in a target folder of their own.
struct Group {
    folder: &'static str,
    profile: String,
    plugins: &'static [&'static str],
}

/// Built apart, so that a small plugin's dependencies never change the features of the AWS SDK's.
/// scripts/setup starts the second group early, with the same folder and flags.
fn groups() -> [Group; 2] {
    println!("cargo::rerun-if-env-changed={LIGHT_PROFILE}");
    let profile = env::var(LIGHT_PROFILE).unwrap_or_else(|_| "plugin".into());
    [
        Group { folder: "light", profile, plugins: &["aws", "gce", "hetzner", "spotinst"] },
        Group { folder: "aws", profile: "plugin".into(), plugins: &["aws-converge"] },
    ]
}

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
    for group in groups() {
        let names = group.plugins;
        let files = match &prebuilt {
            Some(folder) => names.iter().map(|name| folder.join(format!("{name}.wasm"))).collect(),
            None => build(&root, &out, &group)?,
        };
        for (name, file) in names.iter().zip(files) {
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
    }
    Ok(fs::write(out.join("built_in.rs"), list + "]")?)
}

fn folder(variable: &str, root: &Path) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).filter(|value| !value.is_empty()).map(|value| root.join(value))
}

fn build(root: &Path, out: &Path, group: &Group) -> Result<Vec<PathBuf>> {
    let Group { folder, profile, plugins: names } = group;
    let library = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(library.stdout)?.trim()).exists() {
        return Err(format!("khost's plugins need the {TARGET} target. Run: rustup target add {TARGET}").into());
    }
    // Beside the profiles' folders: the outer cargo holds the lock on its own, and all profiles share this one.
    let target = out.ancestors().nth(4).ok_or("OUT_DIR is not in a target folder")?.join("components").join(folder);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--locked", "--profile", profile, "--target", TARGET]);
    cargo.arg("--target-dir").arg(&target).args(names.iter().map(|name| format!("--package=khost-{name}")));
    for variable in NOT_INHERITED {
        cargo.env_remove(variable);
    }
    if !cargo.status()?.success() {
        return Err(format!("the plugins {names:?} did not build").into());
    }
    let built = |name: &&str| target.join(TARGET).join(format!("{profile}/khost_{}.wasm", name.replace('-', "_")));
    let files: Vec<_> = names.iter().map(built).collect();
    for file in &files {
        let rule = fs::read_to_string(file.with_extension("d"))?.replace("\\ ", "\0");
        for source in rule.split_whitespace().skip(1) {
            println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
        }
    }
    for manifest in ["Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(manifest).display());
    }
    Ok(files)
}
