//! How samples and indices become bins.

use bytemuck::Pod;

use crate::element::Bits;
use crate::input::{Input, Items};
use crate::memory::Address;

/// A source of one *slot* for each item: a cell of the table that a block accumulates in.
///
/// Slots are bins, except for [`Bytes`]. A slot past the table's end stands for "no bin".
pub trait Slots: Copy {
    /// The size of the widest value that is read for an item.
    const WIDEST: usize;
    /// The bytes that are read for an item.
    const BYTES: usize;
    /// Whether slots are the values of bytes, so that all of them are in the table.
    const RAW: bool = false;
    /// The most items for a lane to hold, each of which has its own copy of the rules.
    const MOST_ITEMS: usize = 8;

    /// The [phase](Address::phase) of its first array.
    fn phase(&self) -> u32;
}

/// Integers that are their own bins, counted from `low`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Direct<B: Bits> {
    /// The sample in bin 0.
    pub low: B::Word,
}

/// Even bins over integers of up to 32 bits, where one multiplication is exact.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scaled {
    /// The first sample in range.
    pub low: u32,
    /// `2^(32 + shift) * bins / width`, rounded.
    pub scale: u32,
    /// The bits by which the scale is finer than a product's high word: none up to 16-bit samples.
    pub shift: u32,
}

/// Even bins over integers: `(sample - low) * bins / width`, exactly, by multiplication.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct EvenInt<B: Bits> {
    /// The first sample in range.
    pub low: B::Word,
    /// The distance to the last.
    pub span: B::Word,
    /// The whole part of `bins / width`.
    pub whole: u32,
    /// Its fraction, rounded up, in twice as many bits as a sample has and at least 32.
    /// The low word comes first.
    pub fraction: [u64; 2],
    /// The last bin, which also takes the end of a closed range.
    pub last: u32,
}

/// Even bins over floats. A guess in the sample's own precision decides, except near an edge.
///
/// The guess maps samples to `0..=1`, from the middle of a bin before the first to that of one after
/// the last, so that saturating it deals with those out of range.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct EvenFloat<B: Bits> {
    /// The bits of `low`, in the guess's precision.
    pub guess_low: B::Word,
    /// The bits of `1 / (step * guess_steps)`, likewise.
    pub guess_scale: B::Word,
    /// The bits of where `low` maps to.
    pub guess_start: B::Word,
    /// The bits of how far from a bin's middle, in bins, a guess is still certain.
    pub guess_margin: B::Word,
    /// The bits of one more than the number of bins.
    pub guess_steps: B::Word,
    /// The first edge.
    pub low: f64,
    /// The distance between edges.
    pub step: f64,
    /// `1 / step`.
    pub scale: f64,
    /// The greatest value in range.
    pub high: f64,
    /// The last bin.
    pub last: u32,
    /// Whether 16-bit samples are `bf16`, not `f16`.
    pub brain: bool,
}

/// Edge `index` of even bins, short of the last. Host and device must round it alike.
#[inline(always)]
pub fn even_edge(low: f64, step: f64, index: u32) -> f64 {
    low + f64::from(index) * step
}

/// Bins between explicit edges, found by their [ranks](crate::order::rank). A guide over equal cells
/// of ranks narrows a binary search to a few bins.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Edges<B: Bits> {
    /// The least rank in each bin.
    pub starts: Address<B::Word>,
    /// For each cell, the first of `span` bins that hold all its ranks.
    pub guide: Address<u32>,
    /// The ranks in a cell, as a power of two.
    pub cell_bits: u32,
    /// The last cell.
    pub last_cell: u32,
    /// The bins that are searched.
    pub span: u32,
    /// The least rank in range, where the first cell starts.
    pub first_rank: B::Word,
    /// The greatest rank in range.
    pub last_rank: B::Word,
    /// The sample's sign bit, or zero.
    pub sign: B::Word,
    /// The bits below that, for a float; else zero.
    pub magnitude: B::Word,
}

/// Any of the ways to bin a sample with the bits `B`.
#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Rule<B: Bits> {
    /// See [`Direct`].
    Direct(Direct<B>),
    /// See [`Scaled`].
    Scaled(Scaled),
    /// See [`EvenInt`].
    EvenInt(EvenInt<B>),
    /// See [`EvenFloat`].
    EvenFloat(EvenFloat<B>),
    /// See [`Edges`].
    Edges(Edges<B>),
}

/// An array of samples under a rule `R`: [`Rule`], or [`Direct`] where no other can occur.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Binned<B, R> {
    /// The samples.
    pub samples: Items<B>,
    /// Their rule.
    pub rule: R,
    /// The number of bins that a sample can fall in.
    pub bins: u32,
}

/// Samples under any rule.
pub type Samples<B> = Binned<B, Rule<B>>;
/// Indices of bins.
pub type Indices<B> = Binned<B, Direct<B>>;

impl<B: Pod, R: Copy> Slots for Binned<B, R> {
    const WIDEST: usize = size_of::<B>();
    const BYTES: usize = size_of::<B>();
    const MOST_ITEMS: usize = if size_of::<B>() == 2 { 32 } else { 16 };

    #[inline(always)]
    fn phase(&self) -> u32 {
        self.samples.phase()
    }
}

/// Bytes, counted by value in 256 slots that are mapped to bins only when a block is done.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes(pub Samples<u8>);

impl Slots for Bytes {
    const WIDEST: usize = 1;
    const BYTES: usize = 1;
    const RAW: bool = true;
    const MOST_ITEMS: usize = 64;

    #[inline(always)]
    fn phase(&self) -> u32 {
        self.0.phase()
    }
}

/// Samples from up to four interleaved channels, each with bins of its own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Channels<S> {
    /// The samples of all channels.
    pub slots: S,
    /// The number of channels.
    pub count: u32,
    /// The bins of each in the output.
    pub stride: u32,
}

impl<S: Slots> Slots for Channels<S> {
    const WIDEST: usize = S::WIDEST;
    const BYTES: usize = S::BYTES;
    const RAW: bool = S::RAW;
    const MOST_ITEMS: usize = if S::RAW { S::MOST_ITEMS } else { S::MOST_ITEMS / 2 };

    #[inline(always)]
    fn phase(&self) -> u32 {
        self.slots.phase()
    }
}

/// A row-major grid of bins. An item is left out unless it is in range on both axes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Axes<A, B> {
    /// The slower axis, which may itself be a grid.
    pub outer: A,
    /// The faster axis.
    pub inner: B,
    /// The bins along it in the output.
    pub stride: u32,
}

impl<A: Slots, B: Slots> Slots for Axes<A, B> {
    const WIDEST: usize = if A::WIDEST > B::WIDEST { A::WIDEST } else { B::WIDEST };
    const BYTES: usize = A::BYTES + B::BYTES;

    #[inline(always)]
    fn phase(&self) -> u32 {
        self.outer.phase()
    }
}
