//! Stable compaction in one pass.
//!
//! Each warp ranks the survivors of its tile and stages them, or their positions, in shared memory.
//! After the look-back it writes them out contiguously.

mod copy;
mod payload;
mod stage;

use bytemuck::{Pod, Zeroable};
use warpfold_abi::kernel::{Kernel, Select, SelectMode};
use warpfold_abi::shape::WARPS;
use warpfold_device::tile::Window;
use warpfold_device::{arch, block, warp, words};

use self::payload::{Emit, Tally};
use self::stage::Stage;
use crate::Run;
use crate::chain::Ticket;
use crate::faults::FaultLog;
use crate::input::{Load, Piece, flat};
use crate::memory::{global, own_warp, resolve, warp_storage};

impl<I: Load, P: Emit<I::Item>, const N: usize, const V: usize> Run<N, V> for Select<I, P> {
    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: the launch's contract. A block with no items is followed only by others like it.
        unsafe {
            let items = resolve(self.length);
            let ticket =
                Ticket::draw(self.chain, P::CAN_OVERWRITE && self.mode == SelectMode::InPlace);
            let block_items = WARPS * self.warp_items;
            let position = arch::multiply_add_wide(ticket.block, block_items, 0);
            let end = Self::SHAPE.lead(self.input.phase()) + items;
            if position < end || ticket.block == 0 {
                let last_block = position + u64::from(block_items) >= end;
                compact::<I, P, N, V>(self, ticket, (position, items), last_block);
            }
            ticket.retire();
        }
    }
}

#[inline(always)]
unsafe fn compact<I: Load, P: Emit<I::Item>, const N: usize, const V: usize>(
    call: Select<I, P>,
    ticket: Ticket,
    (position, items): (u64, u64),
    last_block: bool,
) {
    let Select { input, payload, mode, capacity, .. } = call;
    let lead = Select::<I, P>::SHAPE.lead(input.phase());
    let first = arch::multiply_add_wide(own_warp(), call.warp_items, position.wrapping_sub(lead));
    let mut window = Window::<N, V>::new(first, 0, items).with_aligned(true);
    window.end = window.end.min(call.warp_items);
    window.start = window.start.min(window.end);
    let stage = Stage {
        storage: warp_storage::<Select<I, P>>(),
        first,
        capacity: Select::<I, P>::STAGED_ITEMS,
    };

    let fits = |count| Window::<N, V>::WARP_ITEMS <= stage.capacity || count <= stage.capacity;

    // SAFETY: the window is cut to the items, ranks are within the stage, and writes are cut
    // to the capacity. In place, the ordered look-back comes between all earlier reads and them.
    unsafe {
        let faults = FaultLog::new(call.faults);
        let mut tile = input.load(window, Zeroable::zeroed(), flat(faults));
        // A partition stages the rejected items behind the kept, in a second round.
        let (mut kept, mut staged, mut second_round) = (0, 0, false);
        loop {
            let mut counts = [0; V];
            for row in 0..V {
                if P::STAGES_VALUES {
                    // Or else narrow items are unpacked ahead of the loop, into a register each.
                    tile[row].items = words::pin(tile[row].items);
                }
                counts[row] = tile[row].present.count_ones();
            }
            let (ranks, count) = warp::rank_rows::<N, V>(counts, staged);
            if mode != SelectMode::Count && fits(count) {
                payload.stage(stage, window, &tile, ranks, count);
            }
            staged += count;
            if second_round {
                break;
            }
            kept = count;
            if mode != SelectMode::Partition {
                break;
            }
            second_round = true;
            let window = Window { end: words::pin(window.end), ..window };
            for row in 0..V {
                tile[row].present ^= window.present(row);
            }
        }

        let own = payload.prepare(stage, kept);
        let before = ticket.prefix(own, Zeroable::zeroed(), Tally::join);
        if mode == SelectMode::Compact && !fits(kept) {
            emit_by_rows(payload, stage, window, tile, before.count(), capacity);
        } else if mode != SelectMode::Count {
            let (mut from, mut count, mut to) = (0, kept, before.count());
            loop {
                let room = capacity.saturating_sub(to);
                payload.emit(stage, from, u64::from(count).min(room) as u32, to);
                from += count;
                if from == staged {
                    break;
                }
                let rejected_before = first.wrapping_add(window.start.into()) - before.count();
                (count, to) =
                    (staged - kept, global(call.count).load().saturating_add(rejected_before));
            }
            payload.link(stage, kept, before, capacity);
        }

        if last_block && block::thread() == block::threads() - 1 && mode != SelectMode::Partition {
            let total = before.join(own);
            global(call.count).store(total.count().min(capacity));
            if total.count() > capacity {
                faults.overflow(total.count());
            }
            payload.close(total, items, capacity);
        }
    }
}

/// Stages and writes, from output `to` on, a row at a time of a tile that keeps too much for its stage.
#[inline(always)]
unsafe fn emit_by_rows<T: Pod, P: Emit<T>, const N: usize, const V: usize>(
    payload: P,
    mut stage: Stage,
    window: Window<N, V>,
    mut tile: [Piece<T, N>; V],
    mut to: u64,
    capacity: u64,
) {
    let row = Window::<N, 1>::new(window.first, 0, 0);
    for _ in 0..words::pin(V as u32) {
        let (ranks, count) = warp::rank_rows::<N, 1>([tile[0].present.count_ones()], 0);
        // SAFETY: a row fits the stage, whose uses the barriers separate, and writes are cut to the capacity.
        unsafe {
            payload.stage(stage, row, &[tile[0]], ranks, count);
            warp::sync();
            payload.emit(stage, 0, u64::from(count).min(capacity.saturating_sub(to)) as u32, to);
            warp::sync();
        }
        to += u64::from(count);
        stage.first = stage.first.wrapping_add(Window::<N, 1>::WARP_ITEMS.into());
        for next in 1..V {
            tile[next - 1] = tile[next];
        }
    }
}
