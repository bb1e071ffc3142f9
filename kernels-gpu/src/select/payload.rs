//! What each [`Payload`] stages and writes.

use bytemuck::Pod;
use warpfold_abi::kernel::{Moved, Payload, Picked, Runs, Values, position_slot};
use warpfold_abi::shape::SPARSE_ITEMS;
use warpfold_device::tile::Window;
use warpfold_device::{Global, Shared, arch, warp};

use super::copy;
use super::stage::{Stage, record};
use crate::input::Piece;
use crate::memory::store_integer;

/// What blocks pass on.
pub trait Tally: Pod {
    fn of(count: u32) -> Self;
    fn count(self) -> u64;
    fn join(self, later: Self) -> Self;
}

impl Tally for u64 {
    #[inline(always)]
    fn of(count: u32) -> Self {
        count.into()
    }

    #[inline(always)]
    fn count(self) -> u64 {
        self
    }

    #[inline(always)]
    fn join(self, later: Self) -> Self {
        self + later
    }
}

impl Tally for [u64; 2] {
    #[inline(always)]
    fn of(count: u32) -> Self {
        [count.into(), 0]
    }

    #[inline(always)]
    fn count(self) -> u64 {
        self[0]
    }

    #[inline(always)]
    fn join(self, later: Self) -> Self {
        [self[0] + later[0], self[1].max(later[1])]
    }
}

/// A [`Payload`] for a test whose items are `T`.
///
/// The warp's lanes call each method but `close` together, in the order here, with the look-back's
/// barrier before `emit`. Each requires ranks within the stage, and outputs within the capacity.
#[allow(clippy::missing_safety_doc, reason = "the trait states the one contract")]
pub trait Emit<T: Pod>: Payload<Tally: Tally> {
    /// Stages the `count` present items of `tile`. A lane's first in each row has the rank given.
    #[inline(always)]
    unsafe fn stage<const N: usize, const V: usize>(
        self,
        stage: Stage,
        window: Window<N, V>,
        tile: &[Piece<T, N>; V],
        ranks: [u32; V],
        count: u32,
    ) {
        // SAFETY: each rank is one lane's, and no tile has more positions.
        let put = |position: u32, rank| unsafe {
            core::hint::assert_unchecked(position <= u16::MAX.into());
            stage.slot(rank).store(position as u16);
        };
        if N < 32 || !is_clustered(tile, count) {
            for row in 0..V {
                each_bit(tile[row].present, ranks[row], |item, rank| {
                    put(window.position(row) + item, rank)
                });
            }
            return;
        }
        for row in 0..V {
            let (present, lane) = (tile[row].present, warp::lane());
            // A full word would hold up the other lanes, so all of them share each word in turn.
            each_bit(warp::ballot(present != 0), 0, |owner, _| {
                let [word, first] = warp::shuffle([present, ranks[row]], owner, warp::LANES);
                if word & 1 << lane != 0 {
                    let position = (row as u32 * warp::LANES + owner) * N as u32 + lane;
                    put(position, first + (word & warp::lanes_below()).count_ones());
                }
            });
        }
    }

    /// The warp's tally, after anything else that must precede the look-back.
    #[inline(always)]
    unsafe fn prepare(self, _stage: Stage, kept: u32) -> Self::Tally {
        Tally::of(kept)
    }

    /// Writes `count` staged items, from rank `from` on, to the outputs from `to` on.
    unsafe fn emit(self, stage: Stage, from: u32, count: u32, to: u64);

    /// Writes what depends on the survivor before each of the `kept`.
    #[inline(always)]
    unsafe fn link(self, _stage: Stage, _kept: u32, _before: Self::Tally, _capacity: u64) {}

    /// Writes what depends on the end of the input. One thread of the grid calls it.
    #[inline(always)]
    unsafe fn close(self, _total: Self::Tally, _items: u64, _capacity: u64) {}
}

/// Whether the `count` survivors of a tile of 32-bit words fill some word, and yet under a quarter
/// of the tile. Most words are then likely to be empty.
#[inline(always)]
fn is_clustered<T, const N: usize, const V: usize>(tile: &[Piece<T, N>; V], count: u32) -> bool {
    let mut fullest = 0;
    for row in 0..V {
        fullest = fullest.max(tile[row].present);
    }
    count < Window::<N, V>::WARP_ITEMS / 4 && warp::any(fullest == u32::MAX)
}

/// Calls `visit` with each set bit of `bits` and its rank.
#[inline(always)]
fn each_bit(mut bits: u32, first: u32, visit: impl Fn(u32, u32)) {
    let mut rank = first + bits.count_ones();
    while bits != 0 {
        let bit = arch::highest_bit(bits);
        bits &= arch::low_bits(bit);
        rank -= 1;
        visit(bit, rank);
    }
}

impl<T: Pod> Emit<T> for Values {
    #[inline(always)]
    unsafe fn stage<const N: usize, const V: usize>(
        self,
        stage: Stage,
        _: Window<N, V>,
        tile: &[Piece<T, N>; V],
        ranks: [u32; V],
        count: u32,
    ) {
        let staged = stage.storage.cast::<T>();
        // SAFETY: each rank is one lane's.
        unsafe {
            if N > 4 && count < stage.capacity / SPARSE_ITEMS {
                for row in 0..V {
                    each_bit(tile[row].present, ranks[row], |item, rank| {
                        staged.at(rank).store_wide(tile[row].items.pick(item));
                    });
                }
                return;
            }
            for row in 0..V {
                let mut next = staged.at(ranks[row]);
                for item in 0..N {
                    if tile[row].has(item) {
                        next.store_wide(tile[row].items.get(item));
                        next = Shared::new(arch::pin(next.at(1u32).address()));
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn emit(self, stage: Stage, from: u32, count: u32, to: u64) {
        // SAFETY: the trait's contract.
        unsafe {
            copy::items(stage.storage.cast::<T>().at(from), Global::new(self.out).at(to), count)
        }
    }
}

impl<T: Pod> Emit<T> for Picked {
    #[inline(always)]
    unsafe fn emit(self, stage: Stage, from: u32, count: u32, to: u64) {
        // SAFETY: the trait's contract.
        unsafe {
            match self {
                Self::Indices(out) if out.wide => {
                    indices(stage, from, count, Global::new(out.address).at(to), |it| it)
                }
                Self::Indices(out) => {
                    indices(stage, from, count, Global::new(out.address).at(to), |it| it as u32)
                }
                Self::Records(records, out) => {
                    let out = record(out, records, to);
                    stage.gather(records, from, count, out, out.address());
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn indices<U: Pod>(
    stage: Stage,
    from: u32,
    count: u32,
    out: Global<U>,
    narrow: impl Fn(u64) -> U,
) {
    // SAFETY: the contract of `Emit`.
    unsafe {
        let read = |base: u32, offset: u32| {
            let position = stage.slot(from.wrapping_add(base)).at(position_slot(offset)).load();
            narrow(stage.first.wrapping_add(position.into()))
        };
        copy::spread(count, out, read);
    }
}

impl<T: Pod> Emit<T> for Moved {
    #[inline(always)]
    unsafe fn prepare(self, stage: Stage, kept: u32) -> u64 {
        warp::sync();
        // SAFETY: the host limits a warp's items to those that fit the extra bytes. The look-back's
        // barrier comes before they are read.
        unsafe { stage.gather(self.0, 0, kept, stage.extra(), 0) };
        kept.into()
    }

    #[inline(always)]
    unsafe fn emit(self, stage: Stage, _: u32, count: u32, to: u64) {
        // SAFETY: the trait's contract.
        unsafe {
            copy::bytes(stage.extra(), record(self.0.address, self.0, to), count * self.0.size())
        }
    }
}

/// The lane that finds the start of a run writes the length of the run before.
impl<T: Pod> Emit<T> for Runs {
    #[inline(always)]
    unsafe fn prepare(self, stage: Stage, kept: u32) -> [u64; 2] {
        warp::sync();
        // SAFETY: the last staged position.
        [kept.into(), if kept > 0 { unsafe { stage.index(kept - 1) } } else { 0 }]
    }

    #[inline(always)]
    unsafe fn emit(self, stage: Stage, from: u32, count: u32, to: u64) {
        // SAFETY: the trait's contract.
        unsafe { Emit::<T>::emit(Picked::Records(self.items, self.values), stage, from, count, to) }
    }

    #[inline(always)]
    unsafe fn link(self, stage: Stage, kept: u32, [runs, last_start]: [u64; 2], capacity: u64) {
        let mut rank = warp::lane();
        while rank < kept {
            let run = (runs + u64::from(rank)).wrapping_sub(1);
            if run < capacity {
                // SAFETY: staged positions, and a length within the capacity.
                unsafe {
                    let start = if rank == 0 { last_start } else { stage.index(rank - 1) };
                    store_integer(self.lengths, run, stage.index(rank) - start);
                }
            }
            rank += warp::LANES;
        }
    }

    #[inline(always)]
    unsafe fn close(self, [runs, last_start]: [u64; 2], items: u64, capacity: u64) {
        if runs.wrapping_sub(1) < capacity {
            // SAFETY: a length within the capacity.
            unsafe { store_integer(self.lengths, runs - 1, items - last_start) };
        }
    }
}
