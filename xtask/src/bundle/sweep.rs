//! Builds the benchmark program with other tile shapes and look-back delays.
//!
//! The host and the kernels must agree on those constants, so each variant is built whole, from a copy
//! of the sources in which they are edited.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{BENCH_BUILD, copy_stripped, fresh_folder};
use crate::workspace::{self, stdout_of};

const SHAPES: &str = "crates/warpfold-abi/src/shape.rs";

/// Cases to time, and the families of kernels that they run.
struct Subjects {
    families: &'static str,
    cases: &'static str,
}

const LOOK_BACKS: Subjects = Subjects {
    families: "scan,select",
    cases: "inclusive_sum_u32 exclusive_sum_u64 inclusive_sum_u8 select_f32_kept1 select_f32_kept50",
};
const STREAMS: Subjects = Subjects {
    families: "reduce,rows",
    cases: "sum_f32 sum_u8_u64 argmax_f32_uniform rows_sum_f32_w256 rows_sum_f32_w4096",
};

/// A constant in [`SHAPES`], the other values to try, and what they change.
const KNOBS: [(&str, &[u32], Subjects); 4] = [
    ("POLL_NANOSECONDS", &[0, 400, 1000], LOOK_BACKS),
    ("THREADS", &[128, 512], LOOK_BACKS),
    ("CHAINED_BYTES", &[64], LOOK_BACKS),
    ("STREAM_BYTES", &[32, 128], STREAMS),
];

/// Adds an archive of the variants' programs, and `sweep.txt`, which names each and then its cases.
pub fn add(bundle: &Path) -> Result<()> {
    let (copy, programs) =
        (fresh_folder("target/sweep/sources")?, fresh_folder("target/sweep/bin")?);
    let mut git = Command::new("git");
    git.args(["ls-files", "--cached", "--others", "--exclude-standard"]);
    for file in stdout_of(git.current_dir(workspace::path("")))?.lines() {
        let (from, to) = (workspace::path(file), copy.join(file));
        if from.is_file() {
            fs::create_dir_all(to.parent().unwrap_or(&copy))?;
            fs::copy(from, to)?;
        }
    }
    let target = workspace::path("target/sweep/target");
    if fs::create_dir(&target).is_ok() {
        symlink(workspace::toolchain(), target.join("toolchain"))?;
    }
    symlink(&target, copy.join("target"))?;

    let (shapes, mut list) = (fs::read_to_string(workspace::path(SHAPES))?, String::new());
    for (constant, values, Subjects { families, cases }) in KNOBS {
        for value in values {
            let variant = format!("{constant}={value}");
            println!("building {variant}");
            fs::write(copy.join(SHAPES), with_value(&shapes, constant, *value)?)?;
            cargo(&copy, &["xtask", "build-ptx", "--only", families])?;
            cargo(&copy, &[&["build"], BENCH_BUILD].concat())?;
            copy_stripped(target.join("release/warpfold-bench"), &programs.join(&variant))?;
            list.push_str(&format!("{variant} {cases}\n"));
        }
    }
    fs::write(bundle.join("sweep.txt"), list)?;
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--file"]).arg(bundle.join("sweep.tar.gz"));
    stdout_of(tar.arg(".").current_dir(programs)).map(drop)
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).env_remove("WARPFOLD_PTX_DIR").env("CARGO_TARGET_DIR", "target");
    ensure!(cargo.current_dir(folder).status()?.success(), "{cargo:?} failed");
    Ok(())
}

/// `source`, with `constant` set to `value`.
fn with_value(source: &str, constant: &str, value: u32) -> Result<String> {
    let start = format!("pub const {constant}: ");
    let line = source.lines().find(|line| line.starts_with(&start));
    let (line, (declaration, _)) = line
        .and_then(|line| Some((line, line.split_once(" = ")?)))
        .with_context(|| format!("{SHAPES} does not define {constant}"))?;
    Ok(source.replace(line, &format!("{declaration} = {value};")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variant_changes_one_line_and_times_cases_that_exist() {
        let read = |file| fs::read_to_string(workspace::path(file)).unwrap();
        let (shapes, counts) = (read(SHAPES), read("benches/results/counts.csv"));
        for (constant, values, Subjects { cases, .. }) in KNOBS {
            for &value in values {
                let edited = with_value(&shapes, constant, value).unwrap();
                let changed = edited.lines().zip(shapes.lines()).filter(|(new, old)| new != old);
                assert_eq!(changed.count(), 1, "{constant}={value}");
            }
            for case in cases.split(' ') {
                assert!(counts.contains(&format!(",{case},")), "{case}");
            }
        }
    }
}
