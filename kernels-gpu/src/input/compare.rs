//! Inputs that test each item, against an interval or against the item before.

use warpfold_abi::compare::Interval;
use warpfold_abi::element::{Bits, Class, Int, Key, Word};
use warpfold_abi::input::{Changes, Matching, RecordChanges};
use warpfold_abi::order::{linear, lower, raise};
use warpfold_device::tile::Window;
use warpfold_device::warp::{self, LANES};
use warpfold_device::{Chunk, Global, arch, words};

use super::{Context, Load, Locate, Piece, pieces};
use crate::memory::{global, with_unit};

/// An item in the top of a register, with its neighbours' bits below it if it is narrow.
#[inline(always)]
pub fn raised_item<B: Bits, const N: usize>(items: Chunk<B, N>, item: usize) -> B::Word {
    if !Chunk::<B, N>::PACKED {
        return raise(items.get(item));
    }
    let end = (item + 1) * size_of::<B>();
    (items.word((end - 1) / 4) << ((4 - end % 4) % 4 * 8)).into()
}

/// `bits`, with `bit` set if `a <= b`.
#[inline(always)]
pub fn set_if_at_most<W: Word>(bits: u32, bit: usize, a: W, b: W) -> u32 {
    match size_of::<W>() {
        4 => arch::or_if_at_most(bits, 1 << bit, a.into() as u32, b.into() as u32),
        _ => bits | u32::from(a <= b) << bit,
    }
}

/// Those bits of `among` whose items pass the test.
#[inline(always)]
pub fn matches<C: Class, const N: usize>(
    interval: Interval<C>,
    items: Chunk<C::Bits, N>,
    among: u32,
) -> u32 {
    let (mut inside, mut invert) = (0, interval.invert);
    let word = |key: Key<C>| key.into() as u32;
    if size_of::<C::Bits>() == 1 && N >= 8 {
        let spread = |bound| lower::<C::Bits>(bound).into() as u32 * 0x0101_0101;
        let (low, span) = (spread(interval.low), spread(interval.span));
        for pair in 0..N / 8 {
            // A dot product gathers the top bits of eight bytes, 128 times too large.
            let first = bytes_within(items.word(2 * pair), low, span);
            let second = bytes_within(items.word(2 * pair + 1), low, span);
            let bits = arch::dot_bytes(false, first, 0x0804_0201, 0);
            inside += arch::dot_bytes(false, second, 0x8040_2010, bits) << (8 * pair);
        }
        inside >>= 7;
    } else if C::FLOAT && size_of::<C::Bits>() == 4 {
        // The float unit needs no keys. The interval of all patterns has NaNs for ends, so that it
        // finds nothing inside.
        let end = |key| f32::from_bits(word(linear::<C>(key)));
        let ends = [end(interval.low), end(interval.low.plus(interval.span))];
        invert = if word(interval.span) == u32::MAX { !invert } else { invert };
        for item in 0..N {
            inside = arch::or_if_between(inside, 1 << item, f32::from_bits(items.word(item)), ends);
        }
    } else {
        for item in 0..N {
            let distance = linear::<C>(raised_item(items, item)).minus(interval.low);
            inside = set_if_at_most(inside, item, distance, interval.span);
        }
    }
    arch::bitwise::<{ (0xf0 ^ 0xcc) & 0xaa }>(inside, invert, among)
}

/// The top bit of each byte for which `byte - low <= span`, wrapping; the other bits are clear.
///
/// The low seven bits are subtracted where no borrow can cross a byte, and the top bit by logic.
#[inline(always)]
fn bytes_within(bytes: u32, low: u32, span: u32) -> u32 {
    const TOP: u32 = 0x8080_8080;
    const A: u8 = 0xf0;
    const B: u8 = 0xcc;
    const C: u8 = 0xaa;
    let partial = (bytes | TOP) - (low & !TOP);
    let distance = arch::bitwise::<{ !(A ^ B ^ C) }>(partial, bytes, low);
    let room = (span | TOP) - (partial & !TOP);
    arch::bitwise::<{ (A & !B) | (!(A ^ B) & C) }>(span, distance, room) & TOP
}

impl<C: Class> Load for Matching<C> {
    #[inline(always)]
    unsafe fn load<const N: usize, const V: usize>(
        self,
        window: Window<N, V>,
        fill: C::Bits,
        context: Context<impl Locate>,
    ) -> [Piece<C::Bits, N>; V] {
        // SAFETY: the caller's contract.
        let mut tile = unsafe { self.items.load(window, fill, context) };
        for row in 0..V {
            tile[row].present = matches(self.interval, tile[row].items, tile[row].present);
        }
        tile
    }
}

impl<B: Bits> Load for Changes<B> {
    /// The window is a whole warp's, and is cut at its start only by the start of the array.
    #[inline(always)]
    unsafe fn load<const N: usize, const V: usize>(
        self,
        window: Window<N, V>,
        fill: B,
        context: Context<impl Locate>,
    ) -> [Piece<B, N>; V] {
        // SAFETY: the caller's contract.
        let mut tile = unsafe { self.0.load(window, fill, context) };
        let mut carried = B::zeroed();
        if window.first as i64 > 0 && window.end > 0 && warp::lane() == 0 {
            // SAFETY: the item before one that exists, and is not the first.
            carried = unsafe { global(self.0.0).at(window.first - 1).load() };
        }
        let nonzero = Interval::<Int<B>> {
            low: 0u32.into(),
            span: !raise(B::from_low_bits(u64::MAX)),
            invert: u32::MAX,
        };
        for row in 0..V {
            let items = tile[row].items;
            // Lane 0 receives the row's last item, which comes before its chunk of the next row.
            let rotated = warp::shuffle(items.get(N - 1), warp::lane().wrapping_sub(1), LANES);
            let before =
                items.shift_in_if(true, words::select(warp::lane() == 0, carried, rotated));
            carried = rotated;
            let difference: Chunk<B, N> = words::build(|word| items.word(word) ^ before.word(word));
            let mut changes = 0;
            if size_of::<B>() == 1 {
                changes = matches(nonzero, difference, tile[row].present);
            } else {
                for item in 0..N {
                    changes |= u32::from(difference.get(item).into() != 0) << item;
                }
            }
            if row == 0 && window.first as i64 <= 0 {
                changes |= 1u32.unbounded_shl(window.start.wrapping_sub(window.position(0)));
            }
            tile[row].present &= changes;
        }
        tile
    }
}

impl Load for RecordChanges {
    #[inline(always)]
    unsafe fn load<const N: usize, const V: usize>(
        self,
        window: Window<N, V>,
        (): (),
        _: Context<impl Locate>,
    ) -> [Piece<(), N>; V] {
        const { assert!(N == 1) };
        let mut tile = pieces(window, [Chunk::splat(()); V]);
        let mut changed = [false; V];
        with_unit!(self.0.unit, |Unit| {
            let units = u64::from(self.0.units);
            for unit in 0..units {
                for row in 0..V {
                    if tile[row].present != 0 && tile[row].index > 0 {
                        let own =
                            Global::<Unit>::new(self.0.address).at(tile[row].index * units + unit);
                        // SAFETY: the item exists, and so does the one before it.
                        changed[row] |= unsafe {
                            !words::equal(own.load_wide(), own.at(units.wrapping_neg()).load_wide())
                        };
                    }
                }
            }
        });
        for row in 0..V {
            tile[row].present &= u32::from(changed[row] || tile[row].index == 0);
        }
        tile
    }
}
