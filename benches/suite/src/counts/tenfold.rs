//! Checks that ten times the items cost no more for each, in counts or in scratch memory.

use anyhow::{Result, ensure};
use warpfold_sim_control::{Counts, Simulator};

use super::measure;
use crate::budget::Budget;
use crate::case::{Case, Setting, WHOLE_GPU};
use crate::problem::Problem;
use crate::statistics::rounded;

/// How much a count may grow, since the data differ too.
const GROWTH: f64 = 1.05;
/// How much it may grow besides, for counts that are next to nothing.
const NEGLIGIBLE: f64 = 0.001;
const SCRATCH_PERCENT_OF_INPUT: u64 = 2;
/// The scratch that a whole GPU may take besides.
const SCRATCH_BYTES: u64 = 32_000_000;

/// Counts `case` in its steady state, and with ten times the items.
pub fn check(simulator: &Simulator, case: &Case) -> Result<()> {
    let Setting { items, multiprocessors } = case.steady_setting();
    measure::configure(simulator, multiprocessors);
    let count = |items| {
        let problem = case.problem(items);
        let (counts, scratch) = measure::warpfold(simulator, &problem)?;
        let allowed = allowed_scratch(&problem, multiprocessors);
        ensure!(
            scratch <= allowed,
            "{items} items take {scratch} bytes of scratch, over {allowed}"
        );
        let balance = rounded(counts.balance(), 3);
        anyhow::Ok((costs(counts, problem.items), balance))
    };
    let ((usual, usual_balance), (tenfold, balance)) = (count(items)?, count(10 * items)?);
    for ((cost, before), (_, after)) in usual.into_iter().zip(tenfold) {
        let is_flat = after <= before * GROWTH + NEGLIGIBLE;
        ensure!(is_flat, "ten times the items raise {cost} from {before:.3} to {after:.3}");
    }
    let is_even = balance <= Budget::BALANCE.max(usual_balance);
    ensure!(is_even, "ten times the items have a balance of {balance}");
    Ok(())
}

fn allowed_scratch(problem: &Problem, multiprocessors: u32) -> u64 {
    let inputs = problem.arrays.iter().filter(|array| array.before.is_some());
    let input: u64 = inputs.map(|array| array.bytes as u64).sum();
    input * SCRATCH_PERCENT_OF_INPUT / 100
        + SCRATCH_BYTES * u64::from(multiprocessors) / u64::from(WHOLE_GPU)
        + problem.budget.scratch_for_bins
}

/// The counts that must not grow. They are for each item, since a case's bins do not grow with it.
fn costs(counts: Counts, items: usize) -> [(&'static str, f64); 5] {
    let per_item = |count: u64| count as f64 / items as f64;
    [
        ("launches", counts.launches as f64),
        ("traffic", per_item(counts.traffic_bytes())),
        ("instructions", per_item(counts.instructions * 32)),
        ("shared cycles", per_item(counts.shared_cycles * 32)),
        ("atomics", per_item(counts.atomics)),
    ]
}
