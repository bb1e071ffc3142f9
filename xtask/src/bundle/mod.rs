//! Packs the tests and benchmarks into a folder that runs on a GPU machine with no Rust.

mod sweep;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;

use crate::kernel_crate::{KERNEL_CRATES, other_build};
use crate::simulator;
use crate::workspace::{self, cargo_messages, stdout_of};

const MAX_BYTES: u64 = 50_000_000;
/// The crates whose integration tests need only a driver.
const TESTED: [&str; 2] = ["crates/warpfold", "kernels-gpu/fixtures"];
/// The kernels that tests read at run time, instead of embedding them.
const LOADED_PREFIX: &str = "collectives_";
/// How cargo builds the benchmark program.
const BENCH_BUILD: &[&str] = &["--release", "--package=warpfold-bench", "--no-default-features"];

#[derive(clap::Args)]
pub struct Options {
    /// The GPU that CUB is compiled for. A newer one compiles CUB's PTX, which takes minutes.
    #[arg(long, default_value_t = 90)]
    compute_capability: u32,
    /// Add builds with other tile shapes and look-back delays, for the part `sweep` to compare.
    #[arg(long)]
    sweep: bool,
    /// Then run the bundle on the simulator, at small sizes and recording no times: these parts, or all.
    #[arg(long, num_args = 0.., value_name = "PART")]
    simulate: Option<Vec<String>>,
}

pub fn run(options: &Options) -> Result<()> {
    let bundle = fresh_folder("target/bundle")?;
    // The build that `cargo test --workspace` makes, so that it is made once.
    let built = cargo_messages("test", &["--workspace", "--no-run"])?;
    add_tests(&bundle, &built)?;
    let simulator = link_simulator(&built)?;
    add_benchmarks(&bundle, &simulator, options.compute_capability)?;
    if options.sweep {
        sweep::add(&bundle)?;
    }
    fs::copy(workspace::path("benches/bundle/run"), bundle.join("run"))?;
    let mut git = Command::new("git");
    git.args(["describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]);
    let commit = stdout_of(git.current_dir(workspace::path("")));
    let mut build = format!("commit: {}", commit.as_deref().unwrap_or("unknown\n"));
    if other_build().is_some() {
        build.push_str("kernels: not the committed PTX\n");
    }
    fs::write(bundle.join("build.txt"), build)?;

    let mut bytes = 0;
    for entry in WalkDir::new(&bundle) {
        bytes += entry?.metadata()?.len();
    }
    ensure!(bytes < MAX_BYTES, "the bundle takes {bytes} bytes, which is over {MAX_BYTES}");
    println!("{}: {:.1} MB", bundle.display(), bytes as f64 / 1e6);
    options.simulate.as_ref().map_or(Ok(()), |parts| simulate(&bundle, parts, &simulator))
}

fn fresh_folder(relative: &str) -> Result<PathBuf> {
    let folder = workspace::path(relative);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn copy_stripped(program: impl AsRef<OsStr>, to: &Path) -> Result<()> {
    stdout_of(Command::new("strip").arg(program).arg("-o").arg(to)).map(drop)
}

/// Adds the test programs as an archive, since they alone would fill most of the limit.
fn add_tests(bundle: &Path, built: &[Value]) -> Result<()> {
    fs::create_dir(bundle.join("tests"))?;
    let manifests = TESTED.map(|folder| workspace::path(folder).join("Cargo.toml"));
    for artifact in built.iter().filter(|artifact| artifact["target"]["kind"][0] == "test") {
        let fields =
            [&artifact["manifest_path"], &artifact["executable"], &artifact["target"]["name"]];
        if let [Some(manifest), Some(program), Some(name)] = fields.map(Value::as_str)
            && manifests.contains(&manifest.into())
        {
            copy_stripped(program, &bundle.join("tests").join(name))?;
        }
    }
    fs::create_dir(bundle.join("warpfold"))?;
    let [_, fixtures] = KERNEL_CRATES;
    for entry in fs::read_dir(fixtures.ptx_in_use())? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(LOADED_PREFIX) {
            fs::copy(entry.path(), bundle.join("warpfold").join(entry.file_name()))?;
        }
    }
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--remove-files", "--file=tests.tar.gz", "tests", "warpfold"]);
    stdout_of(tar.current_dir(bundle)).map(drop)
}

/// Adds the optimised benchmark program, its cases and CUB.
fn add_benchmarks(bundle: &Path, simulator: &Path, compute_capability: u32) -> Result<()> {
    let built = cargo_messages("build", BENCH_BUILD)?;
    let program = built.iter().find_map(|artifact| artifact["executable"].as_str());
    copy_stripped(program.context("cargo built no program")?, &bundle.join("warpfold-bench"))?;

    // The script wants each part's cases together.
    let list = ask(bundle, simulator, &["list"])?;
    let mut cases: Vec<_> = list.split_inclusive('\n').collect();
    cases.sort_by_key(|line| line.split(' ').next());
    fs::write(bundle.join("cases.txt"), cases.concat())?;
    let cub = ask(bundle, simulator, &["build-cub", &compute_capability.to_string()])?;
    fs::copy(cub.trim_end(), bundle.join("libcub_baseline.so"))?;
    Ok(())
}

/// A folder outside the bundle, in which the simulator has the driver's names.
fn link_simulator(built: &[Value]) -> Result<PathBuf> {
    let folder = fresh_folder("target/bundle-simulated")?;
    let library = simulator::library_among(built).context("cargo built no simulator")?;
    for name in ["libcuda.so.1", "libcuda.so"] {
        symlink(&library, folder.join(name))?;
    }
    Ok(folder)
}

/// What the bundle's benchmark program prints. It cannot start without some driver.
fn ask(bundle: &Path, simulator: &Path, arguments: &[&str]) -> Result<String> {
    let mut program = Command::new(bundle.join("warpfold-bench"));
    stdout_of(program.args(arguments).env("LD_LIBRARY_PATH", simulator))
}

fn simulate(bundle: &Path, parts: &[String], simulator: &Path) -> Result<()> {
    let cub = ask(bundle, simulator, &["build-cub", "90", "--shim"])?;
    let mut script = Command::new(bundle.join("run"));
    script.args(parts).env("LD_LIBRARY_PATH", simulator).env("OUT", simulator.join("results"));
    let status = script.env("WARPFOLD_CUB_LIBRARY", cub.trim_end()).status()?;
    ensure!(status.success(), "the bundle failed on the simulator");
    Ok(())
}
