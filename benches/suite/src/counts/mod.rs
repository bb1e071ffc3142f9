//! Counts every case on the simulator, for both libraries.

mod cache;
mod gate;
mod measure;
mod row;
mod table;
mod tenfold;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, mem, thread};

use anyhow::{Context as _, Result, anyhow, ensure};
use cub_baseline::{Cub, Runtime};
use cust::context::legacy::{Context, ContextFlags};
use cust::device::Device;
use warpfold_sim_control::Simulator;

use self::cache::Cache;
use self::gate::Miss;
pub(crate) use self::gate::{EXCEPTIONS, Exception};
use self::row::Library;
pub(crate) use self::row::Row;
use crate::case::{Case, Setting};
use crate::cases;
use crate::files::{in_repository, read_rows, to_csv};

pub(crate) const COUNTS: &str = "benches/results/counts.csv";

/// What to count, and what to do with the counts.
#[derive(clap::Args)]
pub struct Options {
    /// Print the cases whose `family/name` contains one of these comma-separated texts, and write nothing.
    filter: Option<String>,
    /// Write nothing, and fail if counts.csv is out of date or a budget is missed.
    #[arg(long, conflicts_with = "filter")]
    check: bool,
    /// Write nothing, and fail if ten times the items raise a count, or take too much scratch.
    #[arg(long, conflicts_with = "check")]
    tenfold: bool,
    /// Say how long each case takes to simulate.
    #[arg(long)]
    verbose: bool,
}

/// One case in one setting.
struct Counted {
    ours: Row,
    cub: Row,
    misses: Vec<Miss>,
}

/// Runs the `counts` command.
pub fn run(options: &Options) -> Result<()> {
    let cases = cases::matching(options.filter.as_deref().unwrap_or(""))?;
    let simulator = Simulator::find().context("counts need the simulator: WARPFOLD_DRIVER=sim")?;
    cust::init(cust::CudaFlags::empty())?;
    if options.tenfold {
        let steady = cases.iter().map(|case| (case, case.steady_setting()));
        return on_all_cores(simulator, steady, |case, _| tenfold::check(simulator, case)).1;
    }

    let counter = Counter::new(simulator, options.verbose)?;
    let all = cases.iter().flat_map(|case| case.counted_settings().map(move |at| (case, at)));
    let (results, outcome) = on_all_cores(simulator, all, |case, at| counter.count(case, at));
    if options.filter.is_some() {
        table::print(&results);
    }
    outcome?;
    if options.filter.is_some() {
        return Ok(());
    }

    let csv = to_csv(results.iter().flat_map(|result| [&result.ours, &result.cub]))?;
    let misses: Vec<_> = results.into_iter().flat_map(|result| result.misses).collect();
    let verdict = gate::enforce(&misses, &read_rows(&in_repository(EXCEPTIONS))?);
    // The counts of another build of the kernels stay with that build.
    let path = option_env!("WARPFOLD_PTX_DIR")
        .map_or(in_repository(COUNTS), |build| Path::new(build).join("counts.csv"));
    if options.check {
        let current = fs::read_to_string(&path).is_ok_and(|file| file == csv);
        ensure!(current, "{} is out of date: run `cargo xtask counts`", path.display());
        return verdict;
    }
    fs::write(path, csv)?;
    if let Err(error) = verdict {
        eprintln!("warning: {error}");
    }
    Ok(())
}

struct Counter {
    simulator: &'static Simulator,
    cub: Cub,
    cache: Cache,
    verbose: bool,
}

impl Counter {
    fn new(simulator: &'static Simulator, verbose: bool) -> Result<Self> {
        let library = cub_baseline::build(Runtime::Shim, 90)?;
        // SAFETY: the library was just built, and `new_context` never destroys a context.
        let cub = unsafe { Cub::load(&library) }?;
        Ok(Self { simulator, cub, cache: Cache::open(&library)?, verbose })
    }

    fn count(&self, case: &Case, Setting { items, multiprocessors }: Setting) -> Result<Counted> {
        let start = Instant::now();
        let problem = case.problem(items);
        measure::configure(self.simulator, multiprocessors);
        let (ours, _) = measure::warpfold(self.simulator, &problem)?;
        let middle = Instant::now();
        let count_cub = || measure::cub(self.simulator, &problem, &self.cub);
        let cub = self.cache.get_or(&problem, multiprocessors, count_cub)?;
        if self.verbose {
            let (ours, cub) = ((middle - start).as_secs_f64(), middle.elapsed().as_secs_f64());
            eprintln!("{ours:5.1} s and {cub:5.1} s for CUB: {} on {multiprocessors}", case.name);
        }
        let ours = Row::new(case, &problem, Library::Warpfold, ours);
        let cub = Row::new(case, &problem, Library::Cub, cub);
        Ok(Counted { misses: gate::misses(&ours, &cub, problem.budget), ours, cub })
    }
}

/// Shares `jobs` among the cores. Gives the results in order, and an error if any job printed one.
fn on_all_cores<'a, T: Send>(
    simulator: &Simulator,
    jobs: impl Iterator<Item = (&'a Case, Setting)> + Send,
    run: impl Fn(&Case, Setting) -> Result<T> + Sync,
) -> (Vec<T>, Result<()>) {
    let (jobs, results) = (Mutex::new(jobs.enumerate()), Mutex::new(BTreeMap::new()));
    let next = || jobs.lock().unwrap().next();
    let work = || {
        new_context();
        while let Some((index, (case, setting))) = next() {
            let result = run(case, setting).map_err(|error| {
                let report = simulator.report().unwrap_or_default();
                eprintln!("error: {} at {setting:?}: {error:#} {report}", case.name);
                // A fault ends its context.
                new_context();
            });
            results.lock().unwrap().insert(index, result);
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let results = results.into_inner().unwrap();
    let failures = results.values().filter(|result| result.is_err()).count();
    let outcome = if failures == 0 { Ok(()) } else { Err(anyhow!("{failures} cases failed")) };
    (results.into_values().flatten().collect(), outcome)
}

/// Gives this thread a context of its own, so that threads simulate side by side. CUB's shim keeps
/// modules in it, so it is never destroyed.
fn new_context() {
    let device = Device::get_device(0).expect("the simulator has a device");
    mem::forget(Context::create_and_push(ContextFlags::empty(), device).expect("it has contexts"));
}
