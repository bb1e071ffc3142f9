//! Reduction of each row of a matrix.

use warpfold_abi::kernel::{RowMethod, Rows};
use warpfold_device::tile::Window;
use warpfold_device::warp::{self, LANES};
use warpfold_device::{Chunk, arch, block};

use crate::Run;
use crate::combine::{Combine, Results};
use crate::input::{Context, Load};
use crate::memory::{grid_warp, resolve, warp_storage};
use crate::range::{Range, fold_range};
use crate::reduce::{gather, results, warp_range};

impl<I: Load, F: Combine<Item = I::Item>, const N: usize, const V: usize> Run<N, V> for Rows<I, F> {
    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: the launch's contract.
        unsafe {
            let (items, results) = (resolve(self.length), results(self.collect));
            match self.method {
                RowMethod::Staged { rows, lanes } => {
                    if Self::CAN_STAGE {
                        staged::<I, F, N, V>(self, items, results, rows, lanes);
                    }
                }
                RowMethod::Lanes(lanes) => direct::<I, F, N, V>(self, items, results, Some(lanes)),
                RowMethod::Blocks => direct::<I, F, N, V>(self, items, results, None),
            }
        }
    }
}

/// The first index of `row`, and how many of its items come before index `items`.
#[inline(always)]
fn extent<I, F: Combine>(matrix: &Rows<I, F>, row: u64, items: u64) -> (u64, u64) {
    let first = row * matrix.pitch;
    (first, items.saturating_sub(first).min(matrix.width))
}

/// Reads each row from device memory, with a group of `lanes` or else with whole blocks.
#[inline(always)]
unsafe fn direct<I: Load, F: Combine<Item = I::Item>, const N: usize, const V: usize>(
    matrix: Rows<I, F>,
    items: u64,
    results: Results<F>,
    lanes: Option<u32>,
) {
    let Rows { input, collect, .. } = matrix;
    let Some(lanes) = lanes else {
        let (row, part) =
            (block::index() / collect.blocks.count, block::index() % collect.blocks.count);
        let (first, width) = extent(&matrix, row.into(), items);
        let range = warp_range::<F, N>(collect, part, input.phase(), first, width);
        let context = Context { faults: results.faults, locate: move |_| row.into() };
        // SAFETY: the range lies within the row, and the grid has its blocks for each row.
        unsafe {
            let folded = fold_range::<I, F, N, V>(input, collect.fold, range, context);
            if let Some(total) = gather(collect, row, part, folded.acc) {
                results.write(row.into(), total, first);
            }
        }
        return;
    };
    let lane_bits = lanes.trailing_zeros();
    let warp_rows = u64::from(LANES >> lane_bits);
    let mut warp_row = grid_warp(block::index()) * warp_rows;
    while warp_row < matrix.rows {
        let row = warp_row + u64::from(warp::lane() >> lane_bits);
        let (first, width) = extent(&matrix, row, items);
        let range = Range { first, items: width as u32, lanes };
        let context = Context { faults: results.faults, locate: move |_| row };
        // SAFETY: the range lies within the row, and is empty for a row past the last.
        unsafe {
            let folded = fold_range::<I, F, N, V>(input, collect.fold, range, context);
            if row < matrix.rows && warp::lane() & (lanes - 1) == 0 {
                results.write(row, folded.acc, first);
            }
        }
        warp_row += u64::from(arch::grid_blocks() * block::warps()) * warp_rows;
    }
}

/// Copies `tile_rows` narrow rows at a time to shared memory with whole vectors, whatever their
/// width. Each of a row's `lanes` then folds a contiguous part of it.
#[inline(always)]
unsafe fn staged<I: Load, F: Combine<Item = I::Item>, const N: usize, const V: usize>(
    matrix: Rows<I, F>,
    items: u64,
    results: Results<F>,
    tile_rows: u32,
    lanes: u32,
) {
    let (fold, stage) = (results.fold, warp_storage::<Rows<I, F>>().cast::<I::Item>());
    let (width, pitch) = (matrix.width as u32, matrix.pitch as u32);
    let lane_bits = lanes.trailing_zeros();
    let part = (width + lanes - 1) >> lane_bits;
    let part_start = ((warp::lane() & (lanes - 1)) * part).min(width);
    let part_items = (width - part_start).min(part);
    // Lanes whose parts are a multiple of the banks apart start at different items.
    let (number, stride) = match part % 2 {
        0 if lanes > 1 => (warp::lane(), part | pitch),
        _ => (warp::lane() >> lane_bits, pitch),
    };
    let skew = (number << stride.trailing_zeros().min(5)) / 32;
    let skew = if F::COMMUTATIVE && skew < part_items { skew } else { 0 };

    let mut first_row = grid_warp(block::index()) * u64::from(tile_rows);
    while first_row < matrix.rows {
        let rows = (matrix.rows - first_row).min(tile_rows.into()) as u32;
        let first = first_row * matrix.pitch;
        let lead = matrix.input.phase().wrapping_add(first as u32) % N as u32;
        let tile_first = first.wrapping_sub(lead.into());
        // Up to a chunk of the items that are read belong to earlier rows.
        let locate = move |index: u64| {
            let from_earliest = (index.wrapping_sub(first) as u32).wrapping_add(N as u32 * pitch);
            (first_row + u64::from(from_earliest / pitch)).wrapping_sub(N as u64)
        };
        let context = Context { faults: results.faults, locate };
        // Reading on to chunk boundaries avoids the slow path everywhere but at the array's ends.
        let span = (lead + (rows - 1) * pitch + width).next_multiple_of(N as u32);
        let end = tile_first.wrapping_add(span.into()).min(items);
        let window = Window::<N, V>::new(tile_first, 0, end).with_aligned(true);
        // SAFETY: the window lies within the input. The host chose `tile_rows` so that they fit a
        // tile after any lead, and the warp's barriers separate each use of the stage.
        unsafe {
            let tile = matrix.input.load(window, fold.neutral(), context);
            for row in 0..V {
                stage
                    .at(window.position(row))
                    .cast::<Chunk<I::Item, N>>()
                    .store_wide(tile[row].items);
            }
            warp::sync();
            let mut pass = 0;
            while pass < rows {
                let row = pass + (warp::lane() >> lane_bits);
                let start = lead + row * pitch + part_start;
                let near = fold.near(tile_first);
                let mut acc = near.identity();
                if row < rows {
                    let (begin, end) = (stage.at(start), stage.at(start + part_items).address());
                    let (mut next, mut left) = (begin.at(skew), part_items);
                    let mut take = || {
                        let position =
                            (next.address() - stage.address()) / size_of::<I::Item>() as u32;
                        let index = tile_first.wrapping_add(position.into());
                        acc = near.combine(acc, near.lift(next.load_wide(), index));
                        next = next.at(1u32);
                        next = if F::COMMUTATIVE && next.address() == end { begin } else { next };
                    };
                    while left >= 4 {
                        for _ in 0..4 {
                            take();
                        }
                        left -= 4;
                    }
                    while left > 0 {
                        take();
                        left -= 1;
                    }
                }
                if lanes > 1 {
                    acc = warp::reduce(acc, lanes, |left, right| near.combine(left, right));
                }
                if row < rows && warp::lane() & (lanes - 1) == 0 {
                    let acc = fold.widen(acc, tile_first);
                    results.write(first_row + u64::from(row), acc, first + u64::from(row * pitch));
                }
                pass += LANES >> lane_bits;
            }
            warp::sync();
        }
        first_row += u64::from(arch::grid_blocks() * block::warps()) * u64::from(tile_rows);
    }
}
