//! `cargo xtask build-ptx`: compiles the kernel crates, and writes or checks the committed PTX.

mod assemble;
mod compile;
mod folder;
mod manifest;
mod rust_cuda;
mod sass;
mod source_hash;
mod streaming;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpfold_build::Kernel;

use self::assemble::Assembly;
use self::folder::Files;
use self::manifest::Manifest;
use crate::kernel_crate::{KERNEL_CRATES, KernelCrate};
use crate::workspace;

/// The most PTX that may be committed, built in and for tests together.
const BUDGET_BYTES: usize = 8_000_000;

/// Where rust-cuda's PTX goes, in a folder for each kernel crate.
const RUST_CUDA_PTX_DIR: &str = "target/rust-cuda";

/// A compiler from Rust to PTX.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Backend {
    /// rustc's own back end, which makes the committed PTX.
    Rustc,
    /// The checkout of rust-cuda in `WARPFOLD_RUST_CUDA`. Its PTX goes to `target/rust-cuda`.
    RustCuda,
}

impl Backend {
    /// Where its build of `krate` goes, from the repository's root.
    fn ptx_dir(self, krate: KernelCrate) -> String {
        match self {
            Self::Rustc => krate.ptx_dir.to_owned(),
            Self::RustCuda => format!("{RUST_CUDA_PTX_DIR}/{}", krate.name()),
        }
    }
}

#[derive(clap::Args)]
pub struct Options {
    /// The compiler.
    #[arg(long, value_enum, default_value_t = Backend::Rustc)]
    backend: Backend,
    /// Write nothing; fail if a file is out of date or a kernel breaks a rule.
    #[arg(long)]
    check: bool,
    /// Build only these families, and mark the manifest as incomplete.
    #[arg(long, value_name = "FAMILY", value_delimiter = ',', conflicts_with = "check")]
    only: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    // Taken first, so that an edit during the build leaves the manifest stale.
    let source_hash = source_hash::current()?;
    let families = compile::select_families(&options.only)?;
    let built = compile::compile(&families, options.backend)?;

    let mut problems = Vec::new();
    for krate in KERNEL_CRATES {
        if options.only.is_empty() || families.iter().any(|family| family.krate == krate) {
            let kernels: Vec<_> =
                built.iter().filter(|(of, _)| *of == krate).map(|(_, kernel)| kernel).collect();
            problems.extend(publish(krate, &kernels, &source_hash, options)?);
        }
    }
    let bytes: usize = built.iter().map(|(_, kernel)| kernel.ptx.len()).sum();
    if bytes > BUDGET_BYTES {
        problems.push(format!("the PTX takes {bytes} bytes, over its budget of {BUDGET_BYTES}"));
    }
    for problem in &problems {
        eprintln!("{}: {problem}", if options.check { "error" } else { "warning" });
    }
    ensure!(!options.check || problems.is_empty(), "the kernels have {} problems", problems.len());
    if options.backend == Backend::RustCuda {
        println!("to use them: WARPFOLD_PTX_DIR={}", workspace::path(RUST_CUDA_PTX_DIR).display());
    }
    Ok(())
}

/// Brings the crate's PTX folder up to date, or compares it under `--check`. Returns the problems.
fn publish(
    krate: KernelCrate,
    kernels: &[&Kernel],
    source_hash: &str,
    options: &Options,
) -> Result<Vec<String>> {
    let title = options.backend.ptx_dir(krate);
    let ptx_dir = workspace::path(&title);
    let on_disk = folder::read(&ptx_dir)?;
    let (mut files, mut manifest) = if options.only.is_empty() {
        (Files::new(), Manifest::new(source_hash))
    } else {
        (on_disk.clone(), Manifest::parse(on_disk.get(manifest::FILE_NAME)).incomplete())
    };

    let mut problems = Vec::new();
    let assemblies: Vec<_> =
        kernels.par_iter().map(|kernel| Assembly::of(&kernel.ptx)).collect::<Result<_>>()?;
    for (kernel, assembly) in kernels.iter().zip(assemblies) {
        let slow = assembly.resources.map(|used| streaming::problems(&kernel.name, used));
        let broken = assembly.problems.into_iter().chain(slow.into_iter().flatten());
        problems.extend(broken.map(|problem| format!("{}: {problem}", kernel.name)));
        manifest.insert(kernel, assembly.resources);
        files.insert(kernel.file_name(), kernel.ptx.clone());
    }
    let bytes: usize = files.values().map(String::len).sum();
    files.insert(manifest::FILE_NAME.to_owned(), manifest.to_string());

    let changed = folder::differences(&on_disk, &files);
    println!(
        "{title}: {} kernels built, {} kB in all, {} files differ",
        kernels.len(),
        bytes / 1000,
        changed.len()
    );
    if options.check {
        let stale = |name| format!("{title}/{name} is out of date: run `cargo xtask build-ptx`");
        problems.extend(changed.iter().map(stale));
    } else {
        folder::update(&ptx_dir, &files, &changed)?;
    }
    Ok(problems)
}
