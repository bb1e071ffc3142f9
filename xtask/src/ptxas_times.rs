//! `cargo xtask ptxas-times`: how long each built-in kernel takes to compile. The driver runs the
//! same compiler in a kernel's first call.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::kernel_crate::KERNEL_CRATES;
use crate::workspace;

const RESULTS: &str = "benches/results/ptxas.csv";
/// The fastest of so many runs counts.
const RUNS: usize = 3;

pub fn run() -> Result<()> {
    let [built_in, _] = KERNEL_CRATES;
    let mut times = Vec::new();
    for entry in fs::read_dir(built_in.ptx_in_use())? {
        let path = entry?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(kernel) = file.strip_suffix(".ptx") else { continue };
        let mut ptxas = workspace::cuda_tool("ptxas")?;
        ptxas.args(["--gpu-name", "sm_90", "--output-file", "/dev/null"]).arg(&path);
        let mut fastest = Duration::MAX;
        for _ in 0..RUNS {
            let start = Instant::now();
            workspace::stdout_of(&mut ptxas)?;
            fastest = fastest.min(start.elapsed());
        }
        times.push((fastest.as_millis(), kernel.to_owned()));
    }
    times.sort();
    let rows = String::from_iter(times.iter().map(|(time, kernel)| format!("{kernel},{time}\n")));
    fs::write(workspace::path(RESULTS), format!("kernel,milliseconds\n{rows}"))?;
    let ((median, _), (longest, kernel)) = (&times[times.len() / 2], &times[times.len() - 1]);
    println!("{RESULTS}: the median is {median} ms, and `{kernel}` takes {longest} ms");
    Ok(())
}
