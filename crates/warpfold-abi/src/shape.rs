//! Tile shapes and thresholds, each with its reason. None has been tuned on a GPU yet.

use crate::input::Input;

/// How a kernel is launched, and what each lane holds.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The threads in a block, at most.
    pub threads: u32,
    /// The blocks that must fit a multiprocessor, which caps the registers.
    pub blocks: u32,
    /// The consecutive items that a lane moves with one access.
    pub chunk: usize,
    /// The chunks that a lane holds at once.
    pub rows: usize,
    /// The shared memory at the start of a block's, for its collectives.
    pub block_bytes: u32,
    /// The shared memory after that for each warp.
    pub warp_bytes: u32,
}

/// Eight warps keep barriers cheap, and let blocks fill any multiprocessor evenly.
pub const THREADS: u32 = 256;
/// The warps in a block of [`THREADS`].
pub const WARPS: u32 = THREADS / 32;
/// The blocks that fit a multiprocessor, unless a kernel needs more than the 64 registers they leave.
pub const BLOCKS: u32 = 1024 / THREADS;
/// Four 128-bit loads for each of 1024 threads keep 64 KiB in flight on a multiprocessor, which
/// covers the latency of its share of an H200's bandwidth.
pub const STREAM_BYTES: usize = 64;
/// 32 KiB tiles spread the cost of a look-back, and still fit 64 registers.
pub const CHAINED_BYTES: usize = 128;
/// How long a lane backs off after a failed poll in a look-back, so that polling leaves L2 to the data.
pub const POLL_NANOSECONDS: u32 = 100;
/// Below one survivor in so many items, visiting the set bits beats testing every item.
pub const SPARSE_ITEMS: u32 = 16;
/// The most items for which a lane runs a map at once: 64 bytes of 4-byte columns or gathers.
pub const MAPPED_ITEMS: usize = 16;
/// Tiles start on a multiple of this many chunks: 128 bytes, so that no request straddles a line.
pub const LINE_CHUNKS: u32 = 8;
/// The most tiles that one accumulator takes in turn. With the trees above and below it, a float
/// sum then rounds fewer than 256 times on the way from any item to the result.
pub const MAX_SERIAL_TILES: u64 = 128;
/// Up to so many tiles, one block reduces them sooner than several could agree on who is last.
pub const SINGLE_BLOCK_TILES: u64 = 2;
/// Rows are staged if a tile holds at least so many, which keeps at most four lanes to a row.
pub const MIN_STAGED_ROWS: u64 = 8;
/// Work that divides unevenly is cut into at least so many waves, so that the last one's idle
/// multiprocessors cost little.
pub const ROW_WAVES: u64 = 4;
/// The fewest items and segment ends that are worth a warp's search: two tiles of `f32`.
pub const MIN_WALK_STEPS: u64 = 1024;
/// The most that a warp takes: [`MAX_SERIAL_TILES`] tiles of `f64`.
pub const MAX_WALK_STEPS: u64 = MAX_SERIAL_TILES * 256;
/// The blocks on each multiprocessor that a plan is divided for, not knowing its kernel.
pub const PLANNED_BLOCKS: u64 = 3;
/// The segment ends that a warp notes for one tile. A tile with more is cut short and read again.
pub const NOTED_ENDS: u32 = 768;
/// A run of at least so many items is expanded by itself, with vectors: they save more instructions
/// than breaking off the short runs around it costs.
pub const LONG_RUN: u32 = 128;
/// Lengths are summed in groups of so many, so that the sums take under 2% of their bytes.
pub const LENGTHS_PER_MARK: u64 = 128;
/// The tiles between flushes of a cache of hot bins, which lets bins that turn hot late get in.
pub const CACHE_ROUNDS: u32 = 8;
/// The slots of that cache, at most: enough for the keys that a Zipf distribution makes hot.
pub const CACHE_SLOTS: u32 = 4096;
/// The cells of the guide to explicit edges, at most, as a power of two: 16 KiB, which stay in L1.
pub const GUIDE_BITS: u32 = 12;
/// The locks that a block's bins share, when no atomic instruction can update them.
pub const SHARED_LOCKS: u32 = 256;
/// The locks that all bins in device memory share, likewise.
pub const GLOBAL_LOCKS: u32 = 1 << 16;
/// The most passes over the input for a table of bins that is larger than shared memory. The
/// passes run side by side, so that all but one read from L2.
pub const MAX_BIN_PASSES: u32 = 3;
/// The share of shared memory that copies or a cache of bins may take. It is carved from L1, which
/// needs the rest to hold the loads in flight.
pub const REPLICATED_PERCENT: u64 = 60;
/// Up to so many bins, the last block to finish writes the output, which saves a launch.
pub const LAST_BLOCK_BINS: u64 = 4096;

/// The greater of two sizes.
pub const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// The lesser of two sizes.
pub const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

impl Shape {
    /// Chunks of up to 16 bytes in the `widest` array, and as many as fill about `lane_bytes` when
    /// an item takes `item_bytes`.
    pub const fn new(widest: usize, item_bytes: usize, lane_bytes: usize) -> Self {
        let chunk = match widest {
            0 => 32,
            1 | 2 | 4 | 8 => 16 / widest,
            _ => 1,
        };
        let rows = min(max(lane_bytes / (chunk * max(item_bytes, 1)), 1), 8);
        let rows = 1 << rows.ilog2();
        Self { threads: THREADS, blocks: BLOCKS, chunk, rows, block_bytes: 0, warp_bytes: 0 }
    }

    /// The shape for reading `I`, with chunks that also suit values of `other` bytes.
    pub const fn reading<I: Input>(other: usize, lane_bytes: usize) -> Self {
        // What a map yields need not be held all at once, so it counts half.
        let held = max(max(I::BYTES, other), size_of::<I::Item>() / 2);
        let shape = Self::new(max(I::WIDEST, other), held, lane_bytes);
        // Each item of a tile has its own copy of a map, which may need many registers.
        if I::RUNS_MAP { shape.at_most(MAPPED_ITEMS).with_blocks(2) } else { shape }
    }

    /// With room for the block's collectives over `T`, and more registers if that is large.
    pub const fn combining<T>(self) -> Self {
        let block_bytes = 16 + ((WARPS as usize + 1) * size_of::<T>()).next_multiple_of(16) as u32;
        let blocks = match size_of::<T>() {
            0..=8 => BLOCKS,
            9..=16 => 3,
            17..=24 => 2,
            _ => 1,
        };
        Self { block_bytes, ..self.with_blocks(blocks) }
    }

    /// With `bytes` of shared memory for each warp.
    pub const fn staging(self, bytes: usize) -> Self {
        Self { warp_bytes: bytes.next_multiple_of(16) as u32, ..self }
    }

    /// With the registers that `blocks` resident blocks leave, if those are more.
    pub const fn with_blocks(self, blocks: u32) -> Self {
        Self { blocks: min(self.blocks as usize, blocks as usize) as u32, ..self }
    }

    /// With no more than `items` for each lane, or else one chunk.
    pub const fn at_most(self, items: usize) -> Self {
        Self { rows: min(self.rows, 1 << max(items / self.chunk, 1).ilog2()), ..self }
    }

    /// The items in a warp's tile.
    pub const fn warp_items(self) -> usize {
        32 * self.chunk * self.rows
    }

    /// The items in a block's tile.
    pub const fn block_items(self) -> u64 {
        self.threads as u64 / 32 * self.warp_items() as u64
    }

    /// The shared memory of a block.
    pub const fn shared_bytes(self) -> u32 {
        self.block_bytes + self.threads / 32 * self.warp_bytes
    }

    /// How many positions of the first tile come before item 0, for an array with this phase.
    #[inline(always)]
    pub const fn lead(self, phase: u32) -> u64 {
        (phase % (self.chunk as u32 * LINE_CHUNKS)) as u64
    }
}
