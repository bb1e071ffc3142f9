//! The arithmetic of each [`Fold`].

/// The items of [`Combine`] for a fold that is its own [`Near`](Combine::Near).
macro_rules! same_when_near {
    () => {
        type Near = Self;

        #[inline(always)]
        fn near(self, _: u64) -> Self {
            self
        }

        #[inline(always)]
        fn widen(self, acc: Self::Acc, _: u64) -> Self::Acc {
            acc
        }
    };
}

mod arithmetic;
mod ordering;
mod user;

pub(crate) use user::declared_atomic;

use bytemuck::Zeroable;
use warpfold_abi::fold::Fold;
use warpfold_abi::memory::{Address, Initial};
use warpfold_device::arch::Update;
use warpfold_device::words;

use crate::faults::FaultLog;
use crate::input::Piece;
use crate::memory::global;

/// What a kernel does with a [`Fold`]. The provided methods are hooks for faster forms.
pub trait Combine: Fold {
    /// The atomic instruction that does [`combine`](Self::combine), if there is one.
    const ATOMIC: Option<Update> = None;

    /// The same fold over fewer than 2^32 consecutive items, where an index needs only 32 bits.
    type Near: Combine<Item = Self::Item>;

    /// The fold for such items from index `first` on.
    fn near(self, first: u64) -> Self::Near;

    /// Converts an accumulator of `self.near(first)`.
    fn widen(self, acc: <Self::Near as Fold>::Acc, first: u64) -> Self::Acc;

    /// The accumulator of no items.
    fn identity(self) -> Self::Acc;

    /// The accumulator of the item at `index`.
    fn lift(self, item: Self::Item, index: u64) -> Self::Acc;

    /// The accumulator of `left`'s items followed by `right`'s.
    fn combine(self, left: Self::Acc, right: Self::Acc) -> Self::Acc;

    /// The result for a row or segment that starts at index `origin`.
    fn finish(self, acc: Self::Acc, origin: u64) -> Self::Output;

    /// The accumulator that finishes as `output`, for a fold that is `Resumable`.
    #[inline(always)]
    fn resume(self, _output: Self::Output) -> Self::Acc {
        self.identity()
    }

    /// What a missing item is read as. If the fold [has one](Fold::HAS_NEUTRAL), it has no effect.
    #[inline(always)]
    fn neutral(self) -> Self::Item {
        Self::Item::zeroed()
    }

    /// Whether `acc` has a result, which it lacks only if it is empty and there is no identity.
    #[inline(always)]
    fn has_result(self, _acc: Self::Acc) -> bool {
        true
    }

    /// The accumulator of one item of `piece`, which may be missing.
    #[inline(always)]
    fn item<const N: usize>(self, piece: &Piece<Self::Item, N>, item: usize) -> Self::Acc {
        let acc = self.lift(piece.items.get(item), piece.index.wrapping_add(item as u64));
        words::select(Self::HAS_NEUTRAL || piece.has(item), acc, self.identity())
    }

    /// The accumulator of all items of `piece`.
    #[inline(always)]
    fn piece<const N: usize>(self, piece: &Piece<Self::Item, N>) -> Self::Acc {
        in_turn(self, piece)
    }

    /// Adds a lane's pieces, which come after all items in `acc`, for a commutative fold.
    #[inline(always)]
    fn absorb<const N: usize, const V: usize>(
        self,
        acc: Self::Acc,
        tile: &[Piece<Self::Item, N>; V],
    ) -> Self::Acc {
        // Summing the tile first keeps the long chain of roundings to one a tile.
        let mut total = self.piece(&tile[0]);
        for row in 1..V {
            total = self.combine(total, self.piece(&tile[row]));
        }
        self.combine(acc, total)
    }
}

/// Combines the items of `piece` one at a time.
#[inline(always)]
fn in_turn<F: Combine, const N: usize>(fold: F, piece: &Piece<F::Item, N>) -> F::Acc {
    let mut acc = fold.item(piece, 0);
    for item in 1..N {
        acc = fold.combine(acc, fold.item(piece, item));
    }
    acc
}

/// The accumulator that a call starts from.
///
/// # Safety
/// An initial value on the device is readable.
#[inline(always)]
pub(crate) unsafe fn seed<F: Combine>(fold: F, initial: Initial<F::Output>) -> F::Acc {
    match initial {
        Initial::None => fold.identity(),
        Initial::Value(value) => fold.resume(value),
        // SAFETY: the caller's contract.
        Initial::At(address) => fold.resume(unsafe { global(address).load() }),
    }
}

/// Turns accumulators into outputs.
#[derive(Clone, Copy)]
pub(crate) struct Results<F: Fold> {
    pub fold: F,
    pub seed: F::Acc,
    pub out: Address<F::Output>,
    pub faults: FaultLog,
}

impl<F: Combine> Results<F> {
    /// Writes output `index`, for items that start at index `origin`.
    ///
    /// # Safety
    /// That output is writable.
    #[inline(always)]
    pub unsafe fn write(self, index: u64, acc: F::Acc, origin: u64) {
        let acc = self.fold.combine(self.seed, acc);
        if self.fold.has_result(acc) {
            // SAFETY: the caller's contract.
            unsafe { global(self.out).at(index).store(self.fold.finish(acc, origin)) };
        } else {
            self.faults.empty(index);
        }
    }
}
