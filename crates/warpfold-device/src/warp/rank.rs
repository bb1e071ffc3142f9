//! Ranking the survivors of a compaction.

use super::{LANES, inclusive_scan, shuffle};
use crate::arch;

/// Numbers the items that a warp keeps from a tile of `V` rows, from `first` on.
///
/// In each row, every lane keeps `counts[row]` of its `N` items. Each lane gets the number of its
/// first survivor in each row, and the warp's total. Several rows share a register and a scan.
#[inline(always)]
pub fn rank_rows<const N: usize, const V: usize>(counts: [u32; V], first: u32) -> ([u32; V], u32) {
    let bits = if N * 32 < 256 { 8 } else { 16 };
    let field = |packed: u32, place: usize| packed >> (place * bits) & !(u32::MAX << bits);
    let (mut ranks, mut next) = ([0; V], first);
    for group in 0..V.div_ceil(32 / bits) {
        let rows = group * 32 / bits..V.min((group + 1) * 32 / bits);
        let mut packed = counts[rows.start];
        for row in rows.start + 1..rows.end {
            packed = arch::multiply_add(counts[row], 1 << ((row - rows.start) * bits), packed);
        }
        let upto = inclusive_scan(packed, LANES, |left, right| left + right);
        let before = arch::pin(upto - packed);
        let totals = shuffle(upto, LANES - 1, LANES);
        for row in rows.clone() {
            ranks[row] = next + field(before, row - rows.start);
            next = arch::pin(next + field(totals, row - rows.start));
        }
    }
    (ranks, next - first)
}
