//! Counts one call of each library on the simulator.

use anyhow::Result;
use cub_baseline::Cub;
use cust::stream::{Stream, StreamFlags};
use warpfold::Queue;
use warpfold_sim_control::{Checks, Counts, Schedule, Simulator};

use crate::device::{Buffers, CubRun, WarpfoldRun};
use crate::problem::Problem;

/// Sets this thread's device up for counting.
pub fn configure(simulator: &Simulator, multiprocessors: u32) {
    simulator.set_schedule(Schedule::Fixed);
    simulator.set_checks(Checks::NONE);
    simulator.set_multiprocessors(multiprocessors);
}

fn counted(simulator: &Simulator, enqueue: impl FnOnce() -> Result<()>) -> Result<Counts> {
    simulator.start_counting();
    let enqueued = enqueue();
    let counts = simulator.stop_counting();
    enqueued.map(|()| counts)
}

/// Counts the second call, after checking the first, which also sets the queue's scratch up.
/// The bytes of that come second.
pub fn warpfold(simulator: &Simulator, problem: &Problem) -> Result<(Counts, u64)> {
    let (stream, buffers) = (Stream::new(StreamFlags::DEFAULT, None)?, Buffers::new(problem)?);
    let mut queue = Queue::new(&stream)?;
    let run = WarpfoldRun::new(problem, &buffers, &mut queue)?;
    run.check(&mut queue)?;
    let counts = counted(simulator, || run.enqueue(&mut queue))?;
    queue.wait()?;
    Ok((counts, queue.scratch_bytes()))
}

/// CUB keeps nothing between calls, so one is both counted and checked.
pub fn cub(simulator: &Simulator, problem: &Problem, cub: &Cub) -> Result<Counts> {
    let (stream, buffers) = (Stream::new(StreamFlags::DEFAULT, None)?, Buffers::new(problem)?);
    let run = CubRun::new(problem, &buffers, cub)?;
    let mut counts = Counts::default();
    run.check(&buffers, &stream, || {
        counts = counted(simulator, || run.enqueue(&buffers, &stream))?;
        Ok(())
    })?;
    Ok(counts)
}
