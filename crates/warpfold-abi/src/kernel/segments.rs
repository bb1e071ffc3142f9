//! Kernels that walk items and segment ends together.

use bytemuck::{Pod, Zeroable};

use super::Kernel;
use crate::fold::{BuiltIn, Fold, Pair};
use crate::input::Input;
use crate::memory::{Address, Chain, Faults, Initial, Integers, Length, Parts, Records};
use crate::shape::{self, CHAINED_BYTES, NOTED_ENDS, STREAM_BYTES, Shape};

/// What the entries of [`Boundaries`] mean.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Delimiter {
    /// Segment `s` is `entries[s]..entries[s + 1]`.
    Offsets,
    /// Segment `s` has `entries[s]` items, and the first starts at item 0.
    Lengths,
    /// There are no entries: each segment has the same width.
    Even,
}

/// Where segments begin and end. Kernels trust none of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Boundaries {
    /// What the entries mean.
    pub delimiter: Delimiter,
    /// The offsets or lengths.
    pub entries: Integers,
    /// Whether the entries are `i32`.
    pub signed: bool,
    /// The number of entries, or of even segments.
    pub length: Length,
    /// For lengths, the offset of every [`LENGTHS_PER_MARK`](shape::LENGTHS_PER_MARK)th segment, and
    /// then the total.
    pub marks: Address<u64>,
    /// For even segments, their width.
    pub width: u64,
}

impl Boundaries {
    /// The number of segments, unless a count on the device makes it fewer.
    #[inline(always)]
    pub fn most_segments(&self) -> u64 {
        self.length.bound.saturating_sub((self.delimiter == Delimiter::Offsets).into())
    }
}

/// Where one warp's share of the items and segment ends begins.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cut {
    /// The first segment whose end is in the share, or after it.
    pub segment: u64,
    /// That segment's first item.
    pub begin: u64,
}

/// The merged sequence of items and segment ends, divided evenly among warps.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Walk {
    /// The segments.
    pub boundaries: Boundaries,
    /// The items that they must lie within.
    pub items: Length,
    /// The warps that share them.
    pub warps: Parts,
    /// Each warp's cut and then the end, if a plan has found them already.
    pub cuts: Address<Cut>,
    /// Where errors go.
    pub faults: Address<Faults>,
}

/// What reducing and scanning segments have in common.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Segmented<I, F: Fold> {
    /// The items.
    pub input: I,
    /// Their segments.
    pub walk: Walk,
    /// The number of rows that the segments apply to, each with warps of its own.
    pub rows: u32,
    /// The distance between rows of items.
    pub pitch: u64,
    /// The operator.
    pub fold: F,
    /// What each segment starts from.
    pub initial: Initial<F::Output>,
    /// The results.
    pub out: Address<F::Output>,
    /// Where blocks pass on the segments that they leave unfinished.
    pub chain: Chain,
}

impl<I: Input, F: Fold> Segmented<I, F> {
    /// A lane's items in a tile, which has one word to mark the ends among them.
    const fn shape(other: usize) -> Shape {
        let shape = Shape::reading::<I>(other, STREAM_BYTES).combining::<Pair<u32, F::Acc>>();
        let shape = shape.at_most(shape::min(CHAINED_BYTES / F::NEAR_BYTES, 16));
        // The walk keeps many 64-bit positions beside a tile, and bytes unpack to many registers.
        shape.with_blocks(if shape.chunk == 16 || F::NEAR_BYTES > 8 { 2 } else { 3 })
    }
}

/// Reduces each segment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReduceSegments<I, F: Fold>(pub Segmented<I, F>);

impl<I: Input, F: Fold> Kernel for ReduceSegments<I, F> {
    type InputOwner = I::Owner;
    type FoldOwner = F::Owner;
    /// A warp stages its marks, the ends that it notes, and a running result for each item, with an
    /// eighth of padding.
    const SHAPE: Shape = {
        let shape = Segmented::<I, F>::shape(0);
        let running = shape.warp_items() / 8 * 9 * F::NEAR_BYTES;
        shape.staging(128 + 2 * (NOTED_ENDS as usize + 8) + running)
    };
}

/// Scans each segment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ScanSegments<I, F: Fold> {
    /// The items, segments and outputs. The outputs may be the input's own array.
    pub segmented: Segmented<I, F>,
    /// Whether a prefix leaves out its own item.
    pub exclusive: bool,
}

impl<I: Input, F: Fold> Kernel for ScanSegments<I, F> {
    type InputOwner = I::Owner;
    type FoldOwner = F::Owner;
    /// A warp stages only its marks.
    const SHAPE: Shape = Segmented::<I, F>::shape(size_of::<F::Output>()).staging(128);
}

/// Finds each warp's [`Cut`] once, for calls that will reuse them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PlanCuts {
    /// The segments and their division.
    pub walk: Walk,
    /// The cuts.
    pub out: Address<Cut>,
}

/// What [`Expand`] repeats for segment `s`.
#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Expanded {
    /// Item `s` of an array.
    Records(Records),
    /// The integer `first + s`. The segments must fill the output: they count the keys of a sort.
    Keys {
        /// The key of segment 0.
        first: u64,
        /// The size of a key.
        bytes: u32,
    },
}

/// Writes one value to all items of each segment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Expand {
    /// The segments. Its items are the output's, and segments may run past them.
    pub walk: Walk,
    /// What to write.
    pub values: Expanded,
    /// The output.
    pub out: u64,
    /// Where to write the number of items written, if anywhere.
    pub count: Address<u64>,
}

impl Kernel for PlanCuts {
    type InputOwner = BuiltIn;
    type FoldOwner = BuiltIn;
    const SHAPE: Shape = Shape::new(4, 4, STREAM_BYTES);
}

impl Kernel for Expand {
    type InputOwner = BuiltIn;
    type FoldOwner = BuiltIn;
    /// A warp stages its marks, and which lane has each run.
    const SHAPE: Shape = PlanCuts::SHAPE.staging(128 + 128);
}
