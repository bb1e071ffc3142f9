//! The accesses remembered for each byte of memory.
//!
//! A page has one cell per access of the smallest size seen in it, and a column of stamps only for
//! the roles that occur. Input streamed with 16-byte loads thus costs a quarter of its size.

use super::{Request, Stamp, Time};
use crate::kernel::{Action, Effect};
use crate::lanes::{Mask, WARP, each, first, those, vectorised};

const PAGE_BYTES: usize = 2048;

/// Why an access is remembered.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    WeakWrite,
    StrongWrite,
    Read,
    /// A read that is not ordered with the other.
    RivalRead,
}

impl Role {
    /// The role of an access to bytes that have no rival.
    pub fn of(effect: Effect) -> Self {
        match effect.action {
            Action::Load => Self::Read,
            _ if effect.ordering.is_strong() => Self::StrongWrite,
            _ => Self::WeakWrite,
        }
    }
}

/// How to remember a request in cells that hold nothing for it to race with.
#[derive(Clone, Copy)]
pub struct Claim {
    pub role: Role,
    /// Lower stamps do not matter.
    pub horizon: Stamp,
    /// Lane 0's stamp.
    pub first_stamp: Stamp,
}

#[derive(Default)]
pub struct Shadow {
    pages: Vec<Option<Box<Page>>>,
}

pub struct Page {
    /// The base-2 logarithm of a cell's bytes.
    grain: u32,
    columns: [Vec<Stamp>; 4],
    /// No stamp in each column is later.
    latest: [Stamp; 4],
}

impl Shadow {
    /// The page and cells of an aligned access.
    #[inline(always)]
    pub fn cells(&mut self, offset: usize, bytes: u32) -> (&mut Page, std::ops::Range<usize>) {
        let (index, grain) = (offset / PAGE_BYTES, bytes.trailing_zeros());
        if index >= self.pages.len() {
            self.pages.resize_with(index + 1, || None);
        }
        let page = self.pages[index].get_or_insert_with(|| {
            Box::new(Page { grain, columns: Default::default(), latest: [0; 4] })
        });
        if grain < page.grain {
            page.refine(grain);
        }
        let first = (offset % PAGE_BYTES) >> page.grain;
        let cells = first..first + (bytes as usize >> page.grain);
        (page, cells)
    }

    /// Remembers the lanes whose cells hold no stamp that matters, as most do. Returns the others.
    pub fn claim(&mut self, request: &Request, claim: Claim) -> Mask {
        let (mut left, mut contested) = (request.lanes, 0);
        while left != 0 {
            let offset = request.addresses[first(left)] - request.base;
            let start = request.addresses[first(left)] - offset % PAGE_BYTES as u64;
            let is_in_page = move |address: u64| address.wrapping_sub(start) < PAGE_BYTES as u64;
            let lanes = left
                & vectorised(
                    #[inline(always)]
                    || those(request.addresses, is_in_page),
                );
            let (page, cells) = self.cells(offset as usize, request.bytes);
            let grain = page.grain;
            let cell = |lane: usize| (request.addresses[lane] - start) as usize >> grain;
            contested |= match cells.len() {
                1 => page.claim::<1>(lanes, cell, claim),
                2 => page.claim::<2>(lanes, cell, claim),
                4 => page.claim::<4>(lanes, cell, claim),
                _ => lanes,
            };
            left &= !lanes;
        }
        contested
    }

    /// Whether a weak store has touched any of these bytes after `time`.
    pub fn is_overwritten(&mut self, offset: usize, bytes: u32, time: Time) -> bool {
        let (page, mut cells) = self.cells(offset, bytes);
        cells.any(|cell| page.get(Role::WeakWrite, cell) / WARP as Stamp > time)
    }
}

impl Page {
    #[cold]
    fn refine(&mut self, grain: u32) {
        let copies = 1 << (self.grain - grain);
        for column in &mut self.columns {
            *column = column.iter().flat_map(|&stamp| std::iter::repeat_n(stamp, copies)).collect();
        }
        self.grain = grain;
    }

    /// [`Shadow::claim`], for lanes that each have `CELLS` cells here, from `cell` on.
    #[inline(always)]
    fn claim<const CELLS: usize>(
        &mut self,
        lanes: Mask,
        cell: impl Fn(usize) -> usize,
        Claim { role, horizon, first_stamp }: Claim,
    ) -> Mask {
        let matters = |stamps: &[Stamp]| stamps.iter().any(|&stamp| stamp >= horizon);
        let mut contested = 0;
        for (other, column) in self.columns.iter().enumerate() {
            if other != role as usize && self.latest[other] >= horizon {
                for lane in each(lanes) {
                    contested |= Mask::from(matters(&column[cell(lane)..][..CELLS])) << lane;
                }
            }
        }
        let column = self.column(role, first_stamp + WARP as Stamp - 1);
        for lane in each(lanes & !contested) {
            let stamps = &mut column[cell(lane)..][..CELLS];
            if matters(stamps) {
                contested |= 1 << lane;
            } else {
                stamps.fill(first_stamp + lane as Stamp);
            }
        }
        contested
    }

    /// The stamp in a cell, or zero.
    #[inline(always)]
    pub fn get(&self, role: Role, cell: usize) -> Stamp {
        self.columns[role as usize].get(cell).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn set(&mut self, role: Role, cell: usize, stamp: Stamp) {
        self.column(role, stamp)[cell] = stamp;
    }

    /// A column, for storing stamps up to `latest`.
    #[inline(always)]
    fn column(&mut self, role: Role, latest: Stamp) -> &mut [Stamp] {
        let column = &mut self.columns[role as usize];
        if column.is_empty() {
            *column = vec![0; PAGE_BYTES >> self.grain];
        }
        self.latest[role as usize] = self.latest[role as usize].max(latest);
        column
    }
}
