//! The counts that a call may reach in the steady state.

/// Upper limits, in the units of the columns of `counts.csv`.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub launches: u32,
    pub traffic: f64,
    pub instr_per_byte: f64,
    pub shared_per_128b: f64,
    /// Whether global atomics are limited, as they are unless the bins overflow shared memory.
    pub few_atomics: bool,
    /// The bytes of scratch that accumulators for the bins may add.
    pub scratch_for_bins: u64,
}

impl Budget {
    /// One pass over the input, in one launch.
    pub const STREAMING: Self = Self {
        launches: 1,
        traffic: 1.05,
        instr_per_byte: 3.5,
        shared_per_128b: 4.0,
        few_atomics: true,
        scratch_for_bins: 0,
    };
    pub const SCATTERED_TRAFFIC: f64 = 1.15;
    pub const FLOAT_BINS_INSTR_PER_BYTE: f64 = 5.0;
    pub const RAGGED_INSTR_PER_STEP: f64 = 30.0;
    /// For 1-byte elements and ragged segments.
    pub const BUSY_SHARED_PER_128B: f64 = 6.0;
    pub const ATOMICS_PER_ITEM: f64 = 0.01;
    /// On a whole GPU, where every multiprocessor has a table of bins to flush.
    pub const FLUSH_ATOMICS_PER_ITEM: f64 = 0.25;
    pub const HOTTEST_ATOMIC: f64 = 0.001;
    pub const BALANCE: f64 = 1.1;
    pub const INSTR_OVER_CUB: f64 = 1.1;
    /// The most shared memory that a block can have on an H100.
    pub const SHARED_BYTES: usize = 227 << 10;
}
