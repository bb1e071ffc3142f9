//! Finds data races under PTX's memory model.
//!
//! Two accesses to the same bytes race when one writes, they are not morally strong, and neither is
//! ordered before the other. This file checks each access against those that `shadow` remembers.
//! `sync` builds the order, as a graph from `knowledge`.

mod knowledge;
mod shadow;
mod sync;

use knowledge::Graph;
use rustc_hash::FxHashMap;
use shadow::{Claim, Page, Role, Shadow};
use sync::{Publications, WarpOrder};

use crate::kernel::{Action, Effect, Ordering, Pc, Scope};
use crate::lanes::{Lanes, Mask, WARP, each};

/// How many requests or graph nodes a launch remembers before it starts afresh.
const CAPACITY: usize = 1 << 23;

/// The number of warp requests so far in the launch.
type Time = u32;
/// One lane's access: its time times 32, plus the lane. Zero stands for none.
type Stamp = u32;

#[derive(Clone, Copy, PartialEq)]
pub struct Thread {
    pub block: u64,
    pub warp: usize,
    pub lane: usize,
}

/// A warp request.
#[derive(Clone, Copy)]
struct Event {
    block: u64,
    pc: Pc,
    warp: u8,
    effect: Effect,
    element_bytes: u8,
}

impl Event {
    /// Whether two overlapping accesses are both strong, overlap completely, and have scopes that
    /// include each other's thread.
    #[inline(always)]
    fn is_morally_strong_with(&self, other: &Self) -> bool {
        let reaches = |Effect { ordering, scope, .. }| {
            ordering.is_strong() && (self.block == other.block || scope == Scope::Device)
        };
        reaches(self.effect) && reaches(other.effect) && self.element_bytes == other.element_bytes
    }
}

/// A warp's accesses to one region.
pub struct Request<'a> {
    pub warp: usize,
    pub pc: Pc,
    pub effect: Effect,
    pub bytes: u32,
    pub element_bytes: u32,
    pub lanes: Mask,
    pub addresses: &'a Lanes,
    /// The address of the region's first byte.
    pub base: u64,
    pub is_shared: bool,
}

/// A lane's access, and the earlier one that it races with.
pub struct Race {
    pub lane: usize,
    pub other: Thread,
    pub other_pc: Pc,
    pub other_effect: Effect,
}

/// What a launch has done to global memory.
#[derive(Default)]
pub struct History {
    events: Vec<Event>,
    graph: Graph,
    shadows: FxHashMap<u64, Shadow>,
    publications: Publications,
}

/// What a block has done to its shared memory, and what its threads know.
pub struct BlockHistory {
    block: u64,
    /// The time of the last barrier of the whole block.
    barrier: Time,
    warps: Vec<WarpOrder>,
    shadow: Shadow,
    publications: Publications,
}

impl BlockHistory {
    pub fn new(block: u64, warps: usize) -> Self {
        let warps = vec![WarpOrder::default(); warps];
        Self {
            block,
            barrier: 1,
            warps,
            shadow: Shadow::default(),
            publications: Publications::default(),
        }
    }
}

impl History {
    /// Whether it is time to replace this and every block's history. That bounds memory, and can
    /// miss only races between an access before the change and one after it.
    pub fn is_full(&self) -> bool {
        self.events.len().max(self.graph.size()) >= CAPACITY
    }

    fn now(&self) -> Time {
        self.events.len() as Time + 1
    }

    /// Checks and remembers a request.
    pub fn access(&mut self, block: &mut BlockHistory, request: &Request) -> Result<(), Race> {
        let (time, effect) = (self.now(), request.effect);
        let event = Event {
            block: block.block,
            pc: request.pc,
            warp: request.warp as u8,
            effect,
            element_bytes: request.element_bytes as u8,
        };
        self.events.push(event);
        if effect.ordering.is_strong() {
            self.synchronise(block, request);
        }

        let (shadow, horizon) = if request.is_shared {
            (&mut block.shadow, block.barrier)
        } else {
            (self.shadows.entry(request.base).or_default(), 1)
        };
        let order = &block.warps[request.warp];
        let mut observer = Observer {
            events: &self.events,
            graph: &mut self.graph,
            thread: Thread { block: block.block, warp: request.warp, lane: 0 },
            event,
            horizon: horizon * WARP as Stamp,
            barrier: block.barrier,
            order,
        };
        let first_stamp = time * WARP as Stamp;
        let claim = Claim { role: Role::of(effect), horizon: observer.horizon, first_stamp };
        for lane in each(shadow.claim(request, claim)) {
            observer.thread.lane = lane;
            let (page, cells) =
                shadow.cells((request.addresses[lane] - request.base) as usize, request.bytes);
            for cell in cells {
                if let Err(stamp) = observer.visit(page, cell, first_stamp + lane as Stamp) {
                    let (other, event) = observer.identify(stamp);
                    return Err(Race {
                        lane,
                        other,
                        other_pc: event.pc,
                        other_effect: event.effect,
                    });
                }
            }
        }
        Ok(())
    }
}

/// A thread that is making an access, looking back at earlier ones.
struct Observer<'a> {
    events: &'a [Event],
    graph: &'a mut Graph,
    thread: Thread,
    event: Event,
    /// Lower stamps are absent, or ordered before this access whoever made them.
    horizon: Stamp,
    barrier: Time,
    order: &'a WarpOrder,
}

impl Observer<'_> {
    #[inline(always)]
    fn identify(&self, stamp: Stamp) -> (Thread, &Event) {
        let event = &self.events[stamp as usize / WARP - 1];
        (Thread { block: event.block, warp: event.warp.into(), lane: stamp as usize % WARP }, event)
    }

    /// Checks one cell and leaves `stamp` in it, or returns the stamp that it races with.
    #[inline(always)]
    fn visit(&mut self, page: &mut Page, cell: usize, stamp: Stamp) -> Result<(), Stamp> {
        self.check(page, cell, Role::WeakWrite)?;
        self.check(page, cell, Role::StrongWrite)?;
        let role = if self.event.effect.action == Action::Load {
            self.role_of_read(page, cell)
        } else {
            self.check(page, cell, Role::Read)?;
            self.check(page, cell, Role::RivalRead)?;
            Some(Role::of(self.event.effect))
        };
        if role == Some(Role::WeakWrite) {
            // Whatever does not race with this write follows it, and so all that came before.
            for earlier in [Role::StrongWrite, Role::Read, Role::RivalRead] {
                if page.get(earlier, cell) >= self.horizon {
                    page.set(earlier, cell, 0);
                }
            }
        }
        if let Some(role) = role {
            page.set(role, cell, stamp);
        }
        Ok(())
    }

    #[inline(always)]
    fn check(&mut self, page: &Page, cell: usize, role: Role) -> Result<(), Stamp> {
        let earlier = page.get(role, cell);
        if earlier >= self.horizon && self.races(earlier, page, cell) {
            Err(earlier)
        } else {
            Ok(())
        }
    }

    /// Of many unordered reads, keeps two that are far apart: whatever orders a write after both
    /// of those is likely to order it after all.
    #[inline(always)]
    fn role_of_read(&self, page: &Page, cell: usize) -> Option<Role> {
        let is_spent = |stamp| stamp < self.horizon || self.plainly_follows(stamp);
        let (read, rival) = (page.get(Role::Read, cell), page.get(Role::RivalRead, cell));
        if read < self.horizon {
            return Some(Role::Read);
        }
        // A strong read may be all that orders later weak accesses after a strong write.
        let is_strong =
            |stamp| stamp >= self.horizon && self.identify(stamp).1.effect.ordering.is_strong();
        if !self.event.effect.ordering.is_strong() && is_strong(page.get(Role::StrongWrite, cell)) {
            let roles = [(Role::Read, read), (Role::RivalRead, rival)];
            if roles.iter().any(|&(_, stamp)| is_strong(stamp)) {
                return roles
                    .into_iter()
                    .find_map(|(role, stamp)| (!is_strong(stamp)).then_some(role));
            }
        }
        if is_spent(read) {
            return Some(Role::Read);
        }
        let reader = self.identify(read).0;
        let distance = |to: Thread| (to.block != reader.block, to.warp != reader.warp);
        (is_spent(rival) || distance(self.thread) >= distance(self.identify(rival).0))
            .then_some(Role::RivalRead)
    }

    /// Whether this access races with an earlier one, given that one of the two writes.
    #[inline(always)]
    fn races(&mut self, stamp: Stamp, page: &Page, cell: usize) -> bool {
        let earlier = self.identify(stamp).1;
        if [&self.event, earlier].iter().any(|event| event.effect.ordering == Ordering::NonCoherent)
        {
            return true;
        }
        !self.event.is_morally_strong_with(earlier)
            && !self.plainly_follows(stamp)
            && !self.follows(stamp)
            && !self.follows_observer_of(stamp, page, cell)
    }

    /// Whether `stamp` is a strong write, and this access follows a strong read that saw it.
    #[cold]
    fn follows_observer_of(&mut self, stamp: Stamp, page: &Page, cell: usize) -> bool {
        let write = *self.identify(stamp).1;
        let reads = [Role::Read, Role::RivalRead].map(|role| page.get(role, cell));
        stamp == page.get(Role::StrongWrite, cell)
            && reads.into_iter().filter(|&read| read > stamp).any(|read| {
                write.is_morally_strong_with(self.identify(read).1) && self.follows(read)
            })
    }

    /// Whether program order, a whole block's barrier or a whole warp's orders `stamp` before this.
    #[inline(always)]
    fn plainly_follows(&self, stamp: Stamp) -> bool {
        let (other, time) = (self.identify(stamp).0, stamp / WARP as Stamp);
        let within_warp = other.lane == self.thread.lane || time < self.order.synced;
        other.block == self.thread.block
            && (time < self.barrier || other.warp == self.thread.warp && within_warp)
    }

    #[inline(never)]
    fn follows(&mut self, stamp: Stamp) -> bool {
        let (known, other) = (self.order.known[self.thread.lane], self.identify(stamp).0);
        self.plainly_follows(stamp) || self.graph.includes(known, other, stamp / WARP as Stamp)
    }
}
