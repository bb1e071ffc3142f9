//! Stream compaction.

use bytemuck::Pod;

use super::Kernel;
use crate::fold::BuiltIn;
use crate::input::Input;
use crate::memory::{Address, Chain, Faults, Integers, Length, Records};
use crate::shape::{self, CHAINED_BYTES, STREAM_BYTES, Shape};

/// What a compaction writes for each item that it keeps.
pub trait Payload: Copy {
    /// What blocks pass on: the number kept, and whatever else the payload needs.
    type Tally: Pod;
    /// Whether a warp stages the items themselves, and not their positions.
    const STAGES_VALUES: bool = false;
    /// Whether it can be written [in place](SelectMode::InPlace).
    const CAN_OVERWRITE: bool = false;
    /// The shared memory that a warp needs beyond that.
    const EXTRA_BYTES: usize = 0;

    /// The most items that a warp may take.
    fn warp_limit(self) -> u32 {
        u32::MAX
    }
}

/// The items that were tested. The output may be the input's own array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Values {
    /// The output.
    pub out: u64,
}

impl Payload for Values {
    type Tally = u64;
    const STAGES_VALUES: bool = true;
    const CAN_OVERWRITE: bool = true;
}

/// Indices, or the items of another array, of which only those kept are read.
#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Picked {
    /// The indices, written here.
    Indices(Integers),
    /// These items, written to this address.
    Records(Records, u64),
}

impl Payload for Picked {
    type Tally = u64;
}

/// The items of another array, compacted in place.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Moved(pub Records);

impl Payload for Moved {
    type Tally = u64;
    const CAN_OVERWRITE: bool = true;
    /// A warp's survivors wait here until the tiles before it have been read.
    const EXTRA_BYTES: usize = 4096;

    fn warp_limit(self) -> u32 {
        Self::EXTRA_BYTES as u32 / self.0.size() / 32 * 32
    }
}

/// The first item of each run and the run's length.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Runs {
    /// The items.
    pub items: Records,
    /// The output for each run's item.
    pub values: u64,
    /// The output for each run's length.
    pub lengths: Integers,
}

impl Payload for Runs {
    /// The number of runs, and where the last one starts.
    type Tally = [u64; 2];
}

/// What becomes of the items.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum SelectMode {
    /// Those kept are written, and counted.
    Compact,
    /// As `Compact`, over the input itself.
    InPlace,
    /// Those kept are only counted.
    Count,
    /// Those kept are written, and after them the others. The count is read.
    Partition,
}

/// Compacts the items that `I` does not skip. A block takes one tile.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Select<I, P> {
    /// The test.
    pub input: I,
    /// The number of items.
    pub length: Length,
    /// The items that a warp takes: its tile, or fewer whole chunks if the payload needs that.
    pub warp_items: u32,
    /// What is written.
    pub payload: P,
    /// The items that the output has room for.
    pub capacity: u64,
    /// What becomes of the items.
    pub mode: SelectMode,
    /// The number kept.
    pub count: Address<u64>,
    /// Where blocks pass on their tallies.
    pub chain: Chain,
    /// Where errors go.
    pub faults: Address<Faults>,
}

/// Where the position with this rank is staged. A word of padding after every 32 keeps lanes that
/// write a dense run of positions each out of one another's banks.
#[inline(always)]
pub const fn position_slot(rank: u32) -> u32 {
    rank + rank / 32 * 2
}

impl<I: Input, P: Payload> Select<I, P> {
    /// Whether a tile is larger than its stage. A sparse mask costs so little for each item that only
    /// a huge tile hides the look-back. Where more is kept than fits, rows are staged in turn.
    const IS_SPARSE: bool = I::WIDEST == 0 && !P::CAN_OVERWRITE;
    /// 2048 positions for each warp take 34 KiB a block.
    const STAGED_POSITIONS: usize = if Self::IS_SPARSE || P::EXTRA_BYTES > 0 { 1024 } else { 2048 };
    /// The items that a warp's stage has room for. A partition's warps take no more.
    pub const STAGED_ITEMS: u32 = match P::STAGES_VALUES {
        true => Self::SHAPE.warp_items(),
        false => shape::min(Self::SHAPE.warp_items(), Self::STAGED_POSITIONS),
    } as u32;
}

impl<I: Input, P: Payload> Kernel for Select<I, P> {
    type InputOwner = I::Owner;
    type FoldOwner = BuiltIn;
    const SHAPE: Shape = {
        let shape = Shape::reading::<I>(0, CHAINED_BYTES).combining::<P::Tally>();
        if P::STAGES_VALUES {
            // Narrow items are bound by instructions, so a larger tile would only be more code.
            let bytes = if size_of::<I::Item>() < 4 { STREAM_BYTES } else { CHAINED_BYTES };
            let shape = shape.at_most(bytes / shape::max(size_of::<I::Item>(), 1));
            // A copy by words may read one past the end.
            shape.staging(shape.warp_items() * size_of::<I::Item>() + 4)
        } else {
            let shape =
                if Self::IS_SPARSE { shape } else { shape.at_most(Self::STAGED_POSITIONS / 32) };
            let positions = shape::min(shape.warp_items(), Self::STAGED_POSITIONS);
            let bytes = position_slot(positions as u32) as usize * 2;
            let shape = shape.with_blocks(if shape.chunk * shape.rows * I::BYTES > STREAM_BYTES {
                3
            } else {
                shape::BLOCKS
            });
            shape.staging(bytes.next_multiple_of(16) + P::EXTRA_BYTES + 4)
        }
    };
}
