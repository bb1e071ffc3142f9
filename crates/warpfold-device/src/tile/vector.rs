//! Vectorised loads and stores of a [`Window`], at any alignment.
//!
//! Chunks that wholly exist move with one access each. A chunk that an end of the window cuts
//! moves item by item, in a loop that exists once however many rows there are. Nothing outside the
//! window is touched.

use bytemuck::Pod;

use super::Window;
use crate::{Chunk, Global, arch, warp, words};

/// Whether a chunk can move with one access.
const fn is_vector<T, const N: usize>() -> bool {
    let bytes = size_of::<[T; N]>() as u32;
    bytes.is_power_of_two() && bytes <= 16
}

/// How many items `array` starts past a chunk boundary. Tiles that begin so many items before the
/// array, or a multiple of `N` from there, are [aligned](Window::aligned).
#[inline(always)]
pub fn misalignment<T: Pod, const N: usize>(array: Global<T>) -> u32 {
    if is_vector::<T, N>() { array.address() as u32 / size_of::<T>() as u32 % N as u32 } else { 0 }
}

/// Whether items lie on multiples of their size, which a struct's alignment need not ensure.
#[inline(always)]
fn items_are_aligned<T: Pod>(array: Global<T>) -> bool {
    align_of::<T>() == size_of::<T>() || (array.address() as usize).is_multiple_of(size_of::<T>())
}

/// Reads this lane's chunks of `window`, with `fill` for the items that do not exist.
///
/// All 32 lanes take part, and their groups' tiles are a multiple of `N` items apart. A tile that
/// is not aligned is read as aligned chunks and put in place by shuffles.
///
/// # Safety
/// The window's items are readable in `array`, and its promises hold.
#[inline(always)]
pub unsafe fn load<T: Pod, const N: usize, const V: usize>(
    array: Global<T>,
    window: Window<N, V>,
    fill: T,
) -> [Chunk<T, N>; V] {
    let may_shift = !window.aligned && N > 1 && is_vector::<T, N>();
    let shift = if may_shift { misalignment::<T, N>(array.at(window.first)) } else { 0 };
    // Moved back to a chunk boundary, the window spills into one more row.
    let tile = array.at(window.first).at(u64::from(shift).wrapping_neg());
    let moved = Window { start: window.start + shift, end: window.end + shift, ..window };
    let vectors = is_vector::<T, N>() && items_are_aligned(array);
    let by_item = is_vector::<T, N>() && N > 1 && !vectors;
    let mine = tile.cast::<Chunk<T, N>>().at(window.lane());

    let mut chunks = [Chunk::splat(fill); V];
    if vectors && shift == 0 && window.is_full() {
        for row in 0..V {
            // SAFETY: the chunk exists and is aligned.
            chunks[row] = unsafe { mine.at(row as u32 * window.lanes).load_wide() };
        }
        return chunks;
    }
    for row in 0..V {
        if moved.holds_whole(row) && !by_item {
            let chunk = mine.at(row as u32 * window.lanes);
            // SAFETY: the chunk exists, and is aligned if `vectors`.
            chunks[row] = unsafe { if vectors { chunk.load_wide() } else { chunk.load() } };
        }
    }

    let mut spill = Chunk::splat(fill);
    let cut = if window.whole_chunks && !may_shift { 0 } else { moved.cut_rows() };
    let rows = if by_item { cut | !(u32::MAX << V) } else { cut };
    each_row(
        rows,
        #[inline(always)]
        |row| {
            let present = Window { whole_chunks: false, ..moved }.present(row);
            let items = tile.at(moved.position(row));
            let chunk = Chunk::build(|item| match present >> item & 1 {
                // SAFETY: the item exists.
                1 => unsafe { items.at(item as u32).load() },
                _ => fill,
            });
            for other in 0..V {
                chunks[other] = words::select(other == row, chunk, chunks[other]);
            }
            spill = words::select(row == V, chunk, spill);
        },
    );

    if shift != 0 {
        for row in 0..V {
            let below = if row + 1 < V { chunks[row + 1] } else { spill };
            let offered = words::select(window.lane() == 0, below, chunks[row]);
            let next = warp::shuffle(offered, window.lane() + 1, window.lanes);
            chunks[row] = chunks[row].splice(next, shift);
        }
    }
    chunks
}

/// Writes the items of this lane's chunks that exist in `window`. Lanes are independent.
///
/// A tile that is not aligned is written item by item.
///
/// # Safety
/// The window's items are writable in `array`, and its promises hold.
#[inline(always)]
pub unsafe fn store_all<T: Pod, const N: usize, const V: usize>(
    array: Global<T>,
    window: Window<N, V>,
    chunks: [Chunk<T, N>; V],
) {
    if window.aligned && window.is_full() && is_vector::<T, N>() && items_are_aligned(array) {
        let mine = array.at(window.first).cast::<Chunk<T, N>>().at(window.lane());
        for row in 0..V {
            // SAFETY: the chunk is to be written, and is aligned.
            unsafe { mine.at(row as u32 * window.lanes).store_wide(chunks[row]) };
        }
        return;
    }
    let (whole, present) = (|row| window.holds_whole(row), |row| window.present(row));
    // SAFETY: the caller's contract.
    unsafe { store_rows(array, window, chunks, whole, window.cut_rows(), present) }
}

/// As [`store_all`], for only the items whose bits are set in `present`.
///
/// # Safety
/// Those items are writable in `array`, and the window's promises hold.
#[inline(always)]
pub unsafe fn store<T: Pod, const N: usize, const V: usize>(
    array: Global<T>,
    window: Window<N, V>,
    chunks: [Chunk<T, N>; V],
    present: [u32; V],
) {
    let whole = |row: usize| present[row] == Chunk::<T, N>::ALL;
    let mut cut = 0;
    for row in 0..V {
        cut |= u32::from(N > 1 && !whole(row)) << row;
    }
    // SAFETY: the caller's contract.
    unsafe { store_rows(array, window, chunks, whole, cut, |row| pick(&present, row)) }
}

/// Writes the rows that are `whole`, and then the `present` items of those with a bit in `cut`.
#[inline(always)]
unsafe fn store_rows<T: Pod, const N: usize, const V: usize>(
    array: Global<T>,
    window: Window<N, V>,
    chunks: [Chunk<T, N>; V],
    whole: impl Fn(usize) -> bool,
    cut: u32,
    present: impl Fn(usize) -> u32,
) {
    let tile = array.at(window.first);
    let aligned = window.aligned || misalignment::<T, N>(tile) == 0;
    let vectors = is_vector::<T, N>() && items_are_aligned(array) && aligned;
    let by_item = is_vector::<T, N>() && N > 1 && !vectors;
    let mine = tile.cast::<Chunk<T, N>>().at(window.lane());
    for row in 0..V {
        if whole(row) && !by_item {
            let chunk = mine.at(row as u32 * window.lanes);
            // SAFETY: the whole chunk is to be written, and is aligned if `vectors`.
            unsafe {
                if vectors { chunk.store_wide(chunks[row]) } else { chunk.store(chunks[row]) }
            };
        }
    }
    each_row(
        if by_item { !(u32::MAX << V) } else { cut },
        #[inline(always)]
        |row| {
            let (chunk, present) = (pick(&chunks, row), present(row));
            let items = tile.at(window.position(row));
            for item in 0..N {
                if present >> item & 1 != 0 {
                    // SAFETY: the item is to be written.
                    unsafe { items.at(item as u32).store(chunk.get(item)) };
                }
            }
        },
    );
}

/// Calls `visit` for each set bit of `rows`, in a loop that is not unrolled.
#[inline(always)]
fn each_row(mut rows: u32, mut visit: impl FnMut(usize)) {
    while rows != 0 {
        let row = arch::highest_bit(rows);
        rows &= arch::low_bits(row);
        visit(row as usize);
    }
}

/// `rows[row]`, for a row known only at run time.
#[inline(always)]
fn pick<T: Pod, const V: usize>(rows: &[T; V], row: usize) -> T {
    let mut picked = rows[0];
    for other in 1..V {
        picked = words::select(other == row, rows[other], picked);
    }
    picked
}
