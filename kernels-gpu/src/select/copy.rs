//! A warp's coalesced copies of what it has staged.

use bytemuck::Pod;
use warpfold_device::warp::{self, LANES};
use warpfold_device::{Global, Shared, arch, words};

/// This lane's first index in a copy of `size`-byte units to `target`. Lanes are shifted so that
/// their requests start on sectors, which makes some of these negative.
#[inline(always)]
pub fn first_index(target: u64, size: u32) -> u32 {
    warp::lane().wrapping_sub((target as u32 % 32) >> size.ilog2())
}

/// Writes `read(base, offset)` to `to[base + offset]` for each such index below `count`. The offset
/// is a constant multiple of 32, and the base may wrap below zero.
///
/// # Safety
/// Those items are writable.
#[inline(always)]
pub unsafe fn spread<T: Pod>(count: u32, to: Global<T>, read: impl Fn(u32, u32) -> T) {
    const BATCH: u32 = 4;
    let mut next = first_index(to.address(), size_of::<T>() as u32);
    let mut to = to.at(next as i32 as u64);
    let copy = |next: u32, to: Global<T>, guarded: bool| {
        for slot in 0..BATCH {
            let index = next.wrapping_add(slot * LANES);
            if (!guarded && slot > 0) || index < count {
                // SAFETY: the caller's contract.
                unsafe { to.at(slot * LANES).store(read(next, slot * LANES)) };
            }
        }
    };
    let whole = count.wrapping_add(warp::lane()).wrapping_sub(next) / (BATCH * LANES);
    let last = next.wrapping_add(whole * BATCH * LANES);
    while next != last {
        copy(next, to, false);
        (next, to) = (next.wrapping_add(BATCH * LANES), to.at(BATCH * LANES));
    }
    // Pinned, so that the loop does not work out the last batch's addresses too.
    copy(arch::pin(last), Global::new(words::pin(to.address())), true);
}

/// Copies `count` items.
///
/// # Safety
/// As [`bytes`].
#[inline(always)]
pub unsafe fn items<T: Pod>(from: Shared<T>, to: Global<T>, count: u32) {
    let size = count * size_of::<T>() as u32;
    // SAFETY: the caller's contract, in units that both addresses are aligned to.
    unsafe {
        match align_of::<T>() {
            8.. => aligned::<u64>(from.cast(), to.cast(), size / 8),
            4 => aligned::<u32>(from.cast(), to.cast(), size / 4),
            _ => bytes(from.cast(), to.cast(), size),
        }
    }
}

#[inline(always)]
unsafe fn aligned<U: Pod>(from: Shared<U>, to: Global<U>, count: u32) {
    // SAFETY: indices are below the caller's count.
    unsafe {
        spread(count, to, |base, offset| from.at(base).at(offset).load());
    }
}

/// Copies `count` bytes between any addresses, a word at a time.
///
/// # Safety
/// Both ranges are valid, and so are the words of shared memory that `from` overlaps.
#[inline(always)]
pub unsafe fn bytes(from: Shared<u8>, to: Global<u8>, count: u32) {
    let head = ((to.address() as u32).wrapping_neg() % 4).min(count);
    let words = (count - head) / 4;
    let ragged = if warp::lane() < head { warp::lane() } else { warp::lane() + 4 * words };
    let source = from.at(head).address();
    let (source, shift) = (Shared::<u32>::new(source & !3), source % 4 * 8);
    let target = to.at(head).cast::<u32>();
    // SAFETY: the ragged bytes and the words are the caller's range. The second word of a pair is
    // read only if it holds some of it.
    unsafe {
        if ragged < count {
            to.at(ragged).store(from.at(ragged).load());
        }
        let read = |base: u32, offset: u32| {
            let low = source.at(base).at(offset);
            let high = if shift == 0 { 0 } else { low.at(1u32).load() };
            arch::funnel_right(low.load(), high, shift)
        };
        spread(words, target, read);
    }
}
