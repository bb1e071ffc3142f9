//! warpfold's development commands, one module each.

mod build_ptx;
mod bundle;
mod clippy_device;
mod kernel_crate;
mod mutate;
mod ptxas_times;
mod simulator;
mod suite;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// warpfold's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Compile the kernels to the committed PTX files and their manifests.
    BuildPtx(build_ptx::Options),
    /// Run clippy on the device crates as compiled for the GPU, denying warnings.
    ClippyDevice,
    /// Count every benchmark case on the simulator, beside CUB, into benches/results/counts.csv.
    Counts(suite::Arguments),
    /// Build the simulator into a folder, and print the variables that make other programs use it.
    Simulator(simulator::Options),
    /// Weaken each barrier, fence, release and acquire in turn, and see whether a test fails.
    Mutate(mutate::Options),
    /// Time ptxas on each built-in kernel, into benches/results/ptxas.csv.
    PtxasTimes,
    /// Generate the tables and plots of docs/performance.md from benches/results.
    Report(suite::Arguments),
    /// Pack the tests and benchmarks into target/bundle, for a GPU machine with no Rust.
    Bundle(bundle::Options),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::BuildPtx(options) => build_ptx::run(&options),
        Command::ClippyDevice => clippy_device::run(),
        Command::Bundle(options) => bundle::run(&options),
        Command::PtxasTimes => ptxas_times::run(),
        Command::Report(arguments) => suite::run("report", &arguments),
        Command::Counts(arguments) => suite::run("counts", &arguments),
        Command::Simulator(options) => simulator::run(&options),
        Command::Mutate(options) => mutate::run(&options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
