//! A named kind of call, and the sizes that it is measured at.

use crate::family::Family;
use crate::problem::Problem;

/// The multiprocessors of an H100.
pub const WHOLE_GPU: u32 = 132;

/// A size of input on a size of simulated device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting {
    pub items: usize,
    pub multiprocessors: u32,
}

/// A call of warpfold and CUB's nearest equivalent, on data of any size.
pub struct Case {
    pub(crate) family: Family,
    pub(crate) name: String,
    /// The part of the bundle that times it.
    pub(crate) part: &'static str,
    describe: Box<dyn Fn(&mut Problem) + Send + Sync>,
    misaligned: bool,
    steady: Setting,
    whole_gpu_items: Option<usize>,
    largest_timed: usize,
}

impl Case {
    pub(crate) fn new(
        family: Family,
        name: String,
        part: &'static str,
        describe: impl Fn(&mut Problem) + Send + Sync + 'static,
    ) -> Self {
        // 8 MiB of 4-byte items give each resident block at least 16 tiles.
        let steady = Setting { items: 1 << 21, multiprocessors: 4 };
        let describe = Box::new(describe);
        let largest_timed = if family.has_target() { 1 << 28 } else { 1 << 26 };
        Self {
            family,
            name,
            part,
            describe,
            misaligned: false,
            steady,
            whole_gpu_items: None,
            largest_timed,
        }
    }

    /// Makes lengths odd, and starts every array one item into its allocation.
    pub(crate) fn misaligned(&mut self) -> &mut Self {
        self.name += "_misaligned";
        self.misaligned = true;
        self
    }

    /// Counts the steady state with 2^`log_items` items on so many multiprocessors.
    pub(crate) fn steady(&mut self, log_items: u32, multiprocessors: u32) -> &mut Self {
        self.steady = Setting { items: 1 << log_items, multiprocessors };
        self
    }

    /// Also counts 2^`log_items` items on a whole GPU.
    pub(crate) fn on_whole_gpu(&mut self, log_items: u32) -> &mut Self {
        self.whole_gpu_items = Some(1 << log_items);
        self
    }

    /// Times no more than 2^`log_items` items, for a case whose items are large.
    pub(crate) fn largest(&mut self, log_items: u32) -> &mut Self {
        self.largest_timed = 1 << log_items;
        self
    }

    pub(crate) fn timed_sizes(&self) -> Vec<usize> {
        let smaller: &[u32] = if self.family.has_target() { &[10, 16, 20, 24] } else { &[16] };
        smaller.iter().map(|log_items| 1 << log_items).chain([self.largest_timed]).collect()
    }

    pub(crate) fn steady_setting(&self) -> Setting {
        self.steady
    }

    pub(crate) fn counted_settings(&self) -> impl Iterator<Item = Setting> {
        let whole = self.whole_gpu_items.map(|items| Setting { items, multiprocessors: WHOLE_GPU });
        [self.steady].into_iter().chain(whole)
    }

    /// `family/name`, which filters are matched against.
    pub fn path(&self) -> String {
        format!("{}/{}", self.family.name(), self.name)
    }

    /// The case with about `items` items.
    pub(crate) fn problem(&self, items: usize) -> Problem {
        let items = if self.misaligned { items - 3 } else { items };
        let mut problem = Problem::new(items, self.misaligned);
        (self.describe)(&mut problem);
        problem
    }
}
