//! The look-back that gives each warp of a grid the total of all warps before it, in one pass.
//!
//! After Merrill and Garland's decoupled look-back, but with a shape that does not depend on timing,
//! so that floats repeat. Blocks form groups of 32, and groups form spans of 32. A block's prefix is
//!
//! ```text
//! everything before its span + the earlier groups of its span + the earlier blocks of its group
//! ```
//!
//! of which one warp fetches the first two, and another the last. The last block of a group
//! publishes the group's total as soon as it has that term, so only one block in 1024 waits on a chain.
//!
//! Each word of a published value carries the launch's tag, so relaxed accesses suffice and nothing
//! is cleared between launches. The tag lives in device memory, where a replayed graph advances it.

use bytemuck::Pod;
use warpfold_abi::memory::Chain;
use warpfold_abi::shape::{POLL_NANOSECONDS, WARPS};
use warpfold_device::arch::{self, Update};
use warpfold_device::warp::{self, LANES};
use warpfold_device::{Global, Shared, block, words};

use crate::arrival;
use crate::memory::{block_storage, global, own_warp};

/// A block's place in the chain.
#[derive(Clone, Copy)]
pub struct Ticket {
    /// The block's number. All lower numbers belong to blocks that have started.
    pub block: u32,
    tag: u32,
    chain: Chain,
    /// Whether what earlier blocks read happens before what this one writes after its look-back.
    ordered: bool,
}

impl Ticket {
    /// # Safety
    /// Every thread of the grid calls this once, and [`retire`](Self::retire) last. The chain has
    /// room for the grid, and `ordered` is the same throughout.
    #[inline(always)]
    pub unsafe fn draw(chain: Chain, ordered: bool) -> Self {
        if arch::grid_blocks() == 1 {
            return Self { block: 0, tag: 0, chain, ordered };
        }
        // The counter holds the launches so far in its high half, and the tickets in its low half.
        let (counter, slot) = (global(chain.address), Shared::<u64>::dynamic());
        // SAFETY: the counter is only accessed atomically, and the barrier orders the slot.
        let drawn = unsafe {
            if block::thread() == 0 {
                let drawn = counter.fetch_add(1);
                if drawn as u32 == arch::grid_blocks() - 1 {
                    counter.update(Update::Add, (1 << 32) - u64::from(arch::grid_blocks()));
                }
                slot.store(drawn);
            }
            block::sync();
            slot.load()
        };
        Self { block: drawn as u32, tag: (drawn >> 32) as u32 + 1, chain, ordered }
    }

    /// Combines the `total` in lane 0 of every earlier warp of the grid. All lanes get the result.
    ///
    /// # Safety
    /// All threads of this block and of every earlier one call it once. The chain and the block's
    /// storage are sized for `T`.
    #[inline(always)]
    pub unsafe fn prefix<T: Pod>(self, total: T, identity: T, combine: impl Fn(T, T) -> T) -> T {
        let (lane, warp) = (warp::lane(), own_warp());
        // Each warp's total, which warp 0 replaces by its prefix in the group, and then what comes
        // before the group.
        let (slots, before_group) = (block_storage::<T>(), block_storage::<T>().at(WARPS));
        let (group, span, blocks) = (self.block / 32, self.block / 1024, arch::grid_blocks());
        let (group_cells, span_cells) = (blocks, blocks + blocks / 32);
        let mut through_block = identity;
        // SAFETY: barriers separate the users of each slot. Each cell is below `Chain::words_for`
        // the grid, and those awaited are published by earlier blocks.
        unsafe {
            if lane == 0 {
                slots.at(warp).store_wide(total);
            }
            block::sync();
            if warp < 2 {
                let mut upto = identity;
                let (cell, needed) = if warp == 0 {
                    if lane < WARPS {
                        upto = slots.at(lane).load_wide();
                    }
                    upto = warp::inclusive_scan(upto, WARPS, &combine);
                    through_block = warp::shuffle(upto, WARPS - 1, LANES);
                    if lane == 0 && blocks > 1 {
                        self.publish(self.block, through_block);
                    }
                    (group * 32 + lane, lane < self.block % 32)
                } else if lane == 0 {
                    ((span_cells + span).wrapping_sub(1), span > 0)
                } else {
                    (group_cells + span * 32 + lane - 1, lane <= group % 32)
                };
                let mut term = if needed { self.wait_for(cell) } else { identity };
                if self.ordered {
                    // Lane 0 passes on to later blocks what every lane has just acquired.
                    warp::sync();
                }
                term = warp::reduce(term, LANES, &combine);
                if warp == 0 {
                    if lane == 0 {
                        through_block = combine(term, through_block);
                        if self.block % 32 == 31 {
                            self.publish(group_cells + group, through_block);
                        }
                    }
                    let (term, below) =
                        (warp::shuffle(term, 0, LANES), warp::shuffle_up(upto, 1, LANES));
                    if lane < WARPS {
                        slots.at(lane).store_wide(if lane == 0 {
                            term
                        } else {
                            combine(term, below)
                        });
                    }
                } else if lane == 0 {
                    before_group.store_wide(term);
                }
            }
            block::sync();
            let before_group = before_group.load_wide();
            if self.block % 1024 == 1023 && block::thread() == 0 {
                self.publish(span_cells + span, combine(before_group, through_block));
            }
            combine(before_group, slots.at(warp).load_wide())
        }
    }

    /// Once in 2^32 launches the tags run out. The last block to finish then clears the chain.
    ///
    /// # Safety
    /// See [`draw`](Self::draw).
    #[inline(always)]
    pub unsafe fn retire(self) {
        if self.tag != u32::MAX {
            return;
        }
        let words = global(self.chain.address);
        // No barrier is needed first: thread 0 makes the block's writes to the chain, and the other
        // threads' reads of it come before the last barrier of `prefix`.
        // SAFETY: the second word counts arrivals, and after the last no block uses the chain.
        unsafe {
            if arrival::is_last(words.at(1u32).cast(), arch::grid_blocks()) {
                let mut word = u64::from(block::thread());
                while word < self.chain.words {
                    words.at(word).store(0);
                    word += u64::from(block::threads());
                }
            }
        }
    }

    #[inline(always)]
    fn cell<T>(self, index: u32) -> Global<u64> {
        global(self.chain.address).at(Chain::HEADER + u64::from(index) * words::count::<T>() as u64)
    }

    #[inline(always)]
    unsafe fn publish<T: Pod>(self, cell: u32, value: T) {
        if self.ordered {
            arch::fence();
        }
        for word in 0..words::count::<T>() {
            let tagged = u64::from(self.tag) << 32 | u64::from(words::get(&value, word));
            // SAFETY: the caller names a cell of the chain.
            unsafe { self.cell::<T>(cell).at(word as u32).store_relaxed(tagged) };
        }
    }

    #[inline(always)]
    unsafe fn wait_for<T: Pod>(self, cell: u32) -> T {
        let mut value = T::zeroed();
        loop {
            let mut current = true;
            for word in 0..words::count::<T>() {
                // SAFETY: the caller names a cell of the chain.
                let tagged = unsafe { self.cell::<T>(cell).at(word as u32).load_relaxed() };
                current &= (tagged >> 32) as u32 == self.tag;
                words::set(&mut value, word, tagged as u32);
            }
            if current {
                break;
            }
            arch::sleep(POLL_NANOSECONDS);
        }
        if self.ordered {
            arch::fence();
        }
        value
    }
}
