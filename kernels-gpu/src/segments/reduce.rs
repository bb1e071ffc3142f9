//! Reduction of each segment.
//!
//! A long stretch with no end in it is streamed, as in a plain reduction. Where ends are close, the
//! warp scans a tile into shared memory, and each segment picks the value at its last item.

use bytemuck::Zeroable;
use warpfold_abi::kernel::ReduceSegments;
use warpfold_abi::shape::NOTED_ENDS;
use warpfold_device::tile::Window;
use warpfold_device::warp::{self, LANES};
use warpfold_device::{Chunk, Shared, words};

use super::Job;
use super::cursor::{Cursor, NO_END};
use super::marks::{Marks, Stretch, pass_on};
use crate::Run;
use crate::combine::Combine;
use crate::input::{Context, Load, Piece};
use crate::memory::{padded_cell, warp_storage};
use crate::range::{Range, fold_range};

impl<I: Load, F: Combine<Item = I::Item>, const N: usize, const V: usize> Run<N, V>
    for ReduceSegments<I, F>
{
    #[inline(always)]
    unsafe fn run(self) {
        let (input, lane) = (self.0.input, warp::lane());
        let storage = warp_storage::<Self>();
        // Entry 0 is where the tile's first segment begins, and the others are the ends in it.
        let noted = storage.at(Marks::BYTES).cast::<u16>();
        let running = noted.at(NOTED_ENDS + 8).cast();
        // SAFETY: the launch's contract. Ranges and windows lie within the share, the cursor's ends
        // within their tile and its segments within the outputs. The warp's barriers separate the
        // writes of its shared memory from the reads.
        unsafe {
            let job = Job::start(&self.0);
            let (path, share, results) = (&job.path, &job.share, job.results);
            let first = job.row_first + share.first;
            let (fold, widen) = (results.fold.near(first), |acc| results.fold.widen(acc, first));
            let outputs = u64::from(job.row) * path.walk.boundaries.most_segments();
            let marks = Marks::new(storage, N * V);
            warp::sync();
            let mut cursor = Cursor::new(path, share);
            // The first segment may have begun in another share, so it is written last.
            let (mut head, mut has_head) = (fold.identity(), false);
            // The items done, where the current segment began, and its result so far.
            let (mut done, mut begin, mut carry) = (0, 0, fold.identity());
            loop {
                let (segment, next_end) = cursor.peek();
                if !has_head || next_end - done >= Window::<N, V>::WARP_ITEMS / 2 {
                    let end = next_end.min(share.items);
                    let range =
                        Range { first: first + u64::from(done), items: end - done, lanes: LANES };
                    let segment = segment.min(path.segments.wrapping_sub(1));
                    let context = Context { faults: path.faults, locate: move |_| segment };
                    let rest = fold_range::<I, _, N, V>(input, fold, range, context).acc;
                    if lane == 0 {
                        carry = fold.combine(carry, rest);
                    }
                    if next_end == NO_END {
                        break;
                    }
                    if !has_head {
                        (head, has_head) = (carry, true);
                    } else if lane == 0 {
                        results.write(outputs + segment, widen(carry), first + u64::from(begin));
                    }
                    cursor.pass_one();
                    (done, begin, carry) = (end, end, fold.identity());
                    continue;
                }

                let Stretch { window, base, end } =
                    Stretch::<N, V>::new(input.phase(), first, done, share.items);
                let locate = |index| path.locate(share, index - job.row_first);
                let context = Context { faults: path.faults, locate };
                let tile = input.load(window.with_aligned(true), fold.neutral(), context);
                if lane == 0 {
                    noted.store(if begin == done { window.start as u16 } else { 0 });
                }
                let (count, cut_short) = cursor.pass(end, NOTED_ENDS, |number, end, filled| {
                    noted.at(number + 1).store(end.wrapping_sub(base) as u16);
                    if filled && end > done {
                        marks.set(end.wrapping_sub(base));
                    }
                });
                scan_into(running, fold, &tile, marks.take(), &mut carry);
                warp::sync();

                let mut number = lane;
                while number < count {
                    let (from, to): (u32, u32) =
                        (noted.at(number).load().into(), noted.at(number + 1).load().into());
                    let last = padded_cell(running, to.wrapping_sub(1), N * V);
                    let acc = if to > from { last.load_wide() } else { fold.identity() };
                    let origin = if number == 0 { begin } else { base.wrapping_add(from) };
                    results.write(
                        outputs + segment + u64::from(number),
                        widen(acc),
                        first + u64::from(origin),
                    );
                    number += LANES;
                }
                begin = base.wrapping_add(noted.at(count).load().into());
                (done, carry) = if cut_short { (begin, fold.identity()) } else { (end, carry) };
                warp::sync();
            }

            let before = job.carry_in(widen(carry), has_head);
            if has_head && lane == 0 {
                let origin = job.row_first.wrapping_add(share.cut.begin);
                results.write(
                    outputs + share.cut.segment,
                    results.fold.combine(before, widen(head)),
                    origin,
                );
            }
            job.ticket.retire();
        }
    }
}

/// Leaves each segment's result in the cell of its last item, which `marks` gives for this lane's run.
///
/// Each lane takes over `N * V` consecutive items, so that the whole tile needs one warp scan.
/// `carry`, in lane 0, is what comes before the tile, and becomes what follows its last end.
#[inline(always)]
unsafe fn scan_into<F: Combine, const N: usize, const V: usize>(
    running: Shared<F::Acc>,
    fold: F,
    tile: &[Piece<F::Item, N>; V],
    marks: u32,
    carry: &mut F::Acc,
) {
    let lane = warp::lane();
    let own = padded_cell(running, lane * (N * V) as u32, N * V);
    // SAFETY: `running` has room for the tile. Each lane writes its own chunks, and after the barrier
    // touches only its own run.
    unsafe {
        if V > 1 {
            let first = padded_cell(running, lane * N as u32, N * V);
            for row in 0..V {
                let lifted = Chunk::<F::Acc, N>::build(
                    #[inline(always)]
                    |item| fold.item(&tile[row], item),
                );
                padded_cell(first, (row * N) as u32 * LANES, N * V).cast().store_wide(lifted);
            }
            warp::sync();
        }
        let mut acc = words::select(lane == 0, *carry, fold.identity());
        for row in 0..V {
            let cells = own.at((row * N) as u32).cast::<Chunk<F::Acc, N>>();
            let lifted = if V > 1 { cells.load_wide() } else { Zeroable::zeroed() };
            cells.store_wide(Chunk::build(
                #[inline(always)]
                |item| {
                    let next = if V > 1 { lifted.get(item) } else { fold.item(&tile[row], item) };
                    let after = fold.combine(acc, next);
                    acc = words::select(marks & 1 << (row * N + item) != 0, fold.identity(), after);
                    after
                },
            ));
        }
        *carry = pass_on(fold, acc, marks != 0);
        if lane > 0 && marks != 0 {
            let first_end = own.at(marks.trailing_zeros());
            first_end.store_wide(fold.combine(*carry, first_end.load_wide()));
        }
    }
}
