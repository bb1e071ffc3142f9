//! The single-pass scan.

use super::Kernel;
use crate::fold::Fold;
use crate::input::Input;
use crate::memory::{Address, Chain, Faults, Initial, Length};
use crate::shape::{BLOCKS, CHAINED_BYTES, Shape};

/// Scans a whole input. A block takes one tile, aligned to the output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scan<I, F: Fold> {
    /// The items.
    pub input: I,
    /// How many.
    pub length: Length,
    /// The operator.
    pub fold: F,
    /// What comes before the first item.
    pub initial: Initial<F::Output>,
    /// The prefixes. This may be the input's own array.
    pub out: Address<F::Output>,
    /// Whether a prefix leaves out its own item.
    pub exclusive: bool,
    /// Whether the total follows the last prefix.
    pub with_total: bool,
    /// Where blocks pass on their totals.
    pub chain: Chain,
    /// Where errors go.
    pub faults: Address<Faults>,
}

impl<I: Input, F: Fold> Kernel for Scan<I, F> {
    type InputOwner = I::Owner;
    type FoldOwner = F::Owner;
    const SHAPE: Shape = {
        let shape =
            Shape::reading::<I>(size_of::<F::Output>(), CHAINED_BYTES).combining::<F::Acc>();
        // A warp stages a prefix for each chunk of its tile, with an eighth of padding.
        let shape = shape.with_blocks(match size_of::<F::Acc>() {
            ..=4 => BLOCKS,
            5..=8 => 3,
            _ => 2,
        });
        shape.staging(36 * shape.rows * size_of::<F::Acc>())
    };
}
