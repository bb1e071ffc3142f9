//! Folding a run of consecutive items with a group of lanes: the loop under every reduction.

use warpfold_abi::shape::STREAM_BYTES;
use warpfold_device::tile::Window;
use warpfold_device::warp::{self, LANES};

use crate::combine::Combine;
use crate::input::{Context, Load, Locate, Piece};

/// Some consecutive items, and the lanes that read them.
#[derive(Clone, Copy)]
pub struct Range {
    pub first: u64,
    pub items: u32,
    /// A power of two from the chunk's items up to 32, the same throughout the warp.
    pub lanes: u32,
}

/// A group's running result.
#[derive(Clone, Copy)]
pub struct Folded<A> {
    /// The accumulator, which ends up in the group's first lane.
    pub acc: A,
    /// Whether this lane met an item that was not skipped.
    pub seen: bool,
}

/// Folds each group's `range` in order.
///
/// The few items before the first chunk boundary and after the last go one to a lane, so that the
/// loop has only whole, aligned chunks.
///
/// # Safety
/// All 32 lanes take part, and each range lies within the input.
#[inline(always)]
pub unsafe fn fold_range<I: Load, F: Combine<Item = I::Item>, const N: usize, const V: usize>(
    input: I,
    fold: F,
    range: Range,
    context: Context<impl Locate>,
) -> Folded<F::Acc> {
    let near = fold.near(range.first);
    // A caller's own tiles may be shaped for shared memory; this loop wants its own bytes in flight.
    // SAFETY: the caller's contract.
    let Folded { acc, seen } = unsafe {
        if const { N * I::BYTES <= 16 && N * size_of::<I::Item>() <= 16 && !I::RUNS_MAP } {
            stream::<I, _, N, { STREAM_BYTES / 16 }>(input, near, range, context)
        } else {
            stream::<I, _, N, V>(input, near, range, context)
        }
    };
    Folded { acc: fold.widen(acc, range.first), seen }
}

#[inline(always)]
unsafe fn stream<I: Load, F: Combine<Item = I::Item>, const N: usize, const V: usize>(
    input: I,
    fold: F,
    Range { first, items, lanes }: Range,
    context: Context<impl Locate>,
) -> Folded<F::Acc> {
    let chunk = N as u32;
    // With enough lanes, the loop starts on a 32-byte sector.
    let boundary = if N > 1 && lanes >= 2 * chunk { 2 * chunk } else { chunk };
    let to_boundary = input.phase().wrapping_add(first as u32).wrapping_neg() & (boundary - 1);
    let head = to_boundary.min(items);
    let body = (items - head) / chunk * chunk;
    let body_first = first + u64::from(to_boundary);

    let mut folded = Folded { acc: fold.identity(), seen: false };
    // SAFETY: the head, the body and the tail each lie within the range.
    unsafe {
        let ends = (N > 1).then(
            #[inline(always)]
            || {
                let (tail_first, tail) = (body_first + u64::from(body), items - head - body);
                (
                    input.load(whole::<1, 1>(first, head, lanes), fold.neutral(), context),
                    input.load(whole::<1, 1>(tail_first, tail, lanes), fold.neutral(), context),
                )
            },
        );
        // Using the head would wait for it, so where order is free it comes last.
        if let (Some((head, _)), false) = (&ends, F::COMMUTATIVE) {
            folded.take(fold, head, lanes);
        }
        let tile_items = lanes * (N * V) as u32;
        let (mut at, mut left) = (body_first, body);
        while if lanes == LANES { left > 0 } else { warp::any(left > 0) } {
            let taken = left.min(tile_items);
            folded.take(
                fold,
                &input.load(whole::<N, V>(at, taken, lanes), fold.neutral(), context),
                lanes,
            );
            at += u64::from(tile_items);
            left -= taken;
        }
        if let Some((head, tail)) = &ends {
            folded.take(fold, tail, lanes);
            if F::COMMUTATIVE {
                folded.seen |= head[0].present != 0;
                folded.acc = fold.combine(folded.acc, fold.piece(&head[0]));
            }
        }
    }
    if F::COMMUTATIVE {
        folded.acc = warp::reduce(folded.acc, lanes, |left, right| fold.combine(left, right));
    }
    folded
}

#[inline(always)]
fn whole<const N: usize, const V: usize>(first: u64, end: u32, lanes: u32) -> Window<N, V> {
    Window { first, start: 0, end, lanes, aligned: true, whole_chunks: true }
}

impl<A: bytemuck::Pod> Folded<A> {
    /// Adds a tile: lane by lane if order is free, and else a row at a time in the first lane.
    #[inline(always)]
    fn take<F: Combine<Acc = A>, const N: usize, const V: usize>(
        &mut self,
        fold: F,
        tile: &[Piece<F::Item, N>; V],
        lanes: u32,
    ) {
        for row in 0..V {
            self.seen |= tile[row].present != 0;
        }
        if F::COMMUTATIVE {
            self.acc = fold.absorb(self.acc, tile);
            return;
        }
        for row in 0..V {
            let total = warp::reduce(fold.piece(&tile[row]), lanes, |left, right| {
                fold.combine(left, right)
            });
            if warp::lane() & (lanes - 1) == 0 {
                self.acc = fold.combine(self.acc, total);
            }
        }
    }
}
