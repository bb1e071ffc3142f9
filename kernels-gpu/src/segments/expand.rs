//! Writing one value to all items of each segment: the inverse of run-length encoding.

use bytemuck::Pod;
use warpfold_abi::kernel::{Expand, Expanded};
use warpfold_abi::shape::LONG_RUN;
use warpfold_device::warp::{self, LANES};
use warpfold_device::{Global, block, words};

use super::cursor::{Cursor, NO_END};
use super::marks::Marks;
use super::share::{Path, Share};
use crate::Run;
use crate::memory::{global, grid_warp, resolve, warp_storage, with_unit};

/// The items that a warp's marks cover.
const MARKED_ITEMS: u32 = LANES * u32::BITS;

impl<const N: usize, const V: usize> Run<N, V> for Expand {
    #[inline(always)]
    unsafe fn run(self) {
        let warp = grid_warp(block::index()) as u32;
        // SAFETY: the launch's contract, and the share lies within the output.
        unsafe {
            let path = Path::new(self.walk, true);
            if block::index() == 0 && block::thread() == 0 {
                if self.count.is_some() {
                    global(self.count).store(path.end);
                }
                if path.total > path.end {
                    path.faults.overflow(path.total);
                } else if let (Expanded::Keys { .. }, keys) =
                    (self.values, resolve(self.walk.items))
                {
                    path.faults.lost(keys - path.end);
                }
            }
            let share = path.share(warp.min(self.walk.warps.count));
            let (unit, units) = match self.values {
                Expanded::Records(records) => (records.unit, records.units),
                Expanded::Keys { bytes, .. } => (bytes, 1),
            };
            with_unit!(unit, |Unit| repeat::<Unit>(self, &path, &share, units));
        }
    }
}

/// Fills the items of `share`, each of which is `units` of `U`.
#[inline(always)]
unsafe fn repeat<U: Pod>(call: Expand, path: &Path, share: &Share, units: u32) {
    let out = Global::<U>::new(call.out).at(share.first * u64::from(units));
    let value = |segment: u64, unit: u32| match call.values {
        Expanded::Records(records) => {
            let index = segment.min(path.segments - 1) * u64::from(units) + u64::from(unit);
            // SAFETY: the index is of an item that exists, since a share with items has segments.
            unsafe { Global::<U>::new(records.address).at(index).load_wide() }
        }
        Expanded::Keys { first, .. } => {
            let key = [first.wrapping_add(segment), 0];
            words::build(|word| words::get(&key, word))
        }
    };
    let (lane, storage) = (warp::lane(), warp_storage::<Expand>());
    let owners = storage.at(Marks::BYTES).cast::<u32>();
    // SAFETY: only items below `end`, which is within the share, are written. The warp's barriers
    // separate the writes of its shared memory from the reads.
    unsafe {
        let (mut cursor, marks) = (Cursor::new(path, share), Marks::new(storage, LANES as usize));
        let mut done = 0;
        loop {
            cursor.advance();
            let batch_end = warp::shuffle(cursor.end, LANES - 1, LANES);
            let (own_end, end) = (cursor.end.min(share.items), batch_end.min(share.items));
            let before = warp::shuffle_up(own_end, 1, LANES);
            let own_begin = if lane == 0 { done } else { before };
            // Items of one unit are read once, a segment to a lane, and passed on by shuffles.
            let mut own = U::zeroed();
            if units == 1 && done < end {
                own = value(cursor.batch + u64::from(lane), 0);
            }
            while done < end {
                // The short runs up to the next long one, or as many items as there are marks.
                let (begin, mut stop) = (own_begin.max(done), end.min(done + MARKED_ITEMS));
                let long = warp::ballot(units == 1 && own_end >= begin + LONG_RUN);
                if long != 0 {
                    let owner = long.trailing_zeros();
                    let [begin, end] = warp::shuffle([begin, own_end], owner, LANES);
                    if begin == done {
                        fill(out.at(done), end - done, warp::shuffle(own, owner, LANES));
                        done = end;
                        continue;
                    }
                    stop = stop.min(begin);
                }

                let has_items = begin < own_end;
                let runs = warp::ballot(has_items);
                warp::sync();
                if has_items {
                    owners.at((runs & warp::lanes_below()).count_ones()).store(lane);
                    if own_end < stop {
                        marks.set(own_end - done);
                    }
                }
                let ends = marks.take();
                // Lane `n` takes over the `n`th run that has items.
                let owner = if lane < runs.count_ones() { owners.at(lane).load() } else { 0 };
                let rows = Rows { ends, items: stop - done };
                if units == 1 {
                    let (ranked, mut to) = (warp::shuffle(own, owner, LANES), out.at(done + lane));
                    rows.each(|run, exists| {
                        let value = warp::shuffle(ranked, run, LANES);
                        if exists {
                            to.store_wide(value);
                        }
                        to = to.at(LANES);
                    });
                } else {
                    let mut to = out.at((done + lane) * units);
                    rows.each(|run, exists| {
                        let segment = cursor.batch + u64::from(warp::shuffle(owner, run, LANES));
                        for unit in 0..if exists { units } else { 0 } {
                            to.at(unit).store_wide(value(segment, unit));
                        }
                        to = to.at(LANES * units);
                    });
                }
                done = stop;
            }
            if batch_end == NO_END {
                return;
            }
        }
    }
}

/// Some consecutive items, as rows of one for each lane.
#[derive(Clone, Copy)]
struct Rows {
    /// In lane `r`, a bit for each item of row `r` after which a run ends.
    ends: u32,
    items: u32,
}

impl Rows {
    /// All lanes visit each row, with the number of their item's run and whether that item exists.
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(u32, bool)) {
        let own_rows = (self.items + (LANES - 1 - warp::lane())) / LANES;
        let (mut passed, mut row) = (0, 0);
        while row < self.items.div_ceil(LANES) {
            let ends = warp::shuffle(self.ends, row, LANES);
            visit(passed + (ends & warp::lanes_below()).count_ones(), row < own_rows);
            (passed, row) = (passed + ends.count_ones(), row + 1);
        }
    }
}

/// Writes `value` to `items` items, of which there are at least 16, with vectors.
#[inline(always)]
unsafe fn fill<U: Pod>(out: Global<U>, items: u32, value: U) {
    let (lane, size) = (warp::lane(), size_of::<U>() as u32);
    let head = (out.address() as u32).wrapping_neg() % 16 / size;
    let vectors = (items - head) / (16 / size);
    let tail = head + vectors * (16 / size);
    let spread = [0x0101_0101, 0x0001_0001, 1][size.ilog2().min(2) as usize];
    let vector: [u32; 4] =
        words::build(|word| words::get(&value, word % words::count::<U>()) * spread);
    // SAFETY: the head, the aligned vectors and the tail together are the caller's items.
    unsafe {
        if lane < head {
            out.at(lane).store_wide(value);
        }
        if tail + lane < items {
            out.at(tail + lane).store_wide(value);
        }
        let mut next = lane;
        while next < vectors {
            out.at(head).cast().at(next).store_wide(vector);
            next += LANES;
        }
    }
}
