//! Extrema, with and without their indices.

use core::marker::PhantomData;

use warpfold_abi::element::{Bits, Class, Key, Word};
use warpfold_abi::fold::{ArgExtreme, Extreme, Extremes, Pair};
use warpfold_abi::operator::NO_INDEX;
use warpfold_abi::order::{Order, lower, raise};
use warpfold_device::arch::{self, Update};
use warpfold_device::{Chunk, words};

use super::Combine;
use crate::input::{Piece, fill_absent, raised_item, set_if_at_most};

/// The key of `item`. A 32-bit float's takes three instructions, of which one uses the multiplier.
#[inline(always)]
fn key<C: Class>(order: Order<C>, item: C::Bits) -> Key<C> {
    if !C::FLOAT || size_of::<C::Bits>() != 4 {
        return order.key(raise(item));
    }
    let (bits, flip) = (item.into() as u32, order.flip.into() as u32);
    let linear = arch::bitwise::<{ 0xf0 ^ (0xcc & 0xaa) }>(bits, bits.spread_sign(), u32::MAX >> 1);
    // Flipping the top bit is an addition, and flipping all the others a subtraction.
    let direction = 1u32.wrapping_sub(flip % 2 * 2);
    arch::multiply_add(linear, direction, order.rotate(order.flip).into() as u32).into()
}

/// The key of each item, with arbitrary bits below a narrow one.
#[inline(always)]
fn keys<C: Class, const N: usize>(order: Order<C>, items: Chunk<C::Bits, N>) -> [Key<C>; N] {
    let mut keys = [Key::<C>::from(0u32); N];
    if !Chunk::<C::Bits, N>::PACKED {
        for item in 0..N {
            keys[item] = key(order, items.get(item));
        }
        return keys;
    }
    // The bitwise part of the key is applied to a register's items together.
    let flip = Chunk::<C::Bits, N>::splat(lower(order.flip));
    let flipped: Chunk<C::Bits, N> = words::build(|index| {
        let word = items.word(index);
        let signs = if C::FLOAT { arch::permute_bytes(word, 0, 0xbb99) & 0x7fff_7fff } else { 0 };
        word ^ signs ^ flip.word(index)
    });
    for item in 0..N {
        keys[item] = order.rotate(raised_item(flipped, item));
    }
    keys
}

#[inline(always)]
fn greatest<K: Word, const N: usize>(keys: [K; N]) -> K {
    let mut best = keys[0];
    for item in 1..N {
        best = best.max(keys[item]);
    }
    best
}

impl<C: Class> Combine for Extreme<C> {
    same_when_near!();

    const ATOMIC: Option<Update> = Some(Update::Max);

    #[inline(always)]
    fn identity(self) -> Key<C> {
        0u32.into()
    }

    #[inline(always)]
    fn lift(self, item: C::Bits, _: u64) -> Key<C> {
        key(self.0, item)
    }

    #[inline(always)]
    fn combine(self, left: Key<C>, right: Key<C>) -> Key<C> {
        left.max(right)
    }

    #[inline(always)]
    fn finish(self, acc: Key<C>, _: u64) -> C::Bits {
        self.0.value(acc)
    }

    #[inline(always)]
    fn resume(self, output: C::Bits) -> Key<C> {
        self.lift(output, 0)
    }

    #[inline(always)]
    fn neutral(self) -> C::Bits {
        self.0.value(self.identity())
    }

    #[inline(always)]
    fn piece<const N: usize>(self, piece: &Piece<C::Bits, N>) -> Key<C> {
        greatest(keys(self.0, piece.items))
    }
}

impl<C: Class> Combine for Extremes<C> {
    same_when_near!();

    #[inline(always)]
    fn identity(self) -> [Key<C>; 2] {
        [!Key::<C>::from(0u32), 0u32.into()]
    }

    #[inline(always)]
    fn lift(self, item: C::Bits, _: u64) -> [Key<C>; 2] {
        [key(self.0, item); 2]
    }

    #[inline(always)]
    fn combine(self, left: [Key<C>; 2], right: [Key<C>; 2]) -> [Key<C>; 2] {
        [left[0].min(right[0]), left[1].max(right[1])]
    }

    #[inline(always)]
    fn finish(self, [mut least, greatest]: [Key<C>; 2], _: u64) -> [C::Bits; 2] {
        if C::FLOAT {
            // NaNs have the greatest keys, and the key below them is the identity of the minimum.
            let infinity = self.0.ceiling.minus(1u32.into());
            least = if greatest > infinity { greatest } else { least.min(infinity) };
        }
        [self.0.value(least), self.0.value(greatest)]
    }

    #[inline(always)]
    fn resume(self, [least, greatest]: [C::Bits; 2]) -> [Key<C>; 2] {
        let (least, greatest) = (self.0.key(raise(least)), self.0.key(raise(greatest)));
        [least, if C::FLOAT && least >= self.0.ceiling { least } else { greatest }]
    }

    #[inline(always)]
    fn piece<const N: usize>(self, piece: &Piece<C::Bits, N>) -> [Key<C>; 2] {
        let mut items = piece.items;
        if piece.present != Chunk::<C::Bits, N>::ALL {
            // No item is neutral, but a repeated one changes nothing.
            let some = items.pick(piece.present.trailing_zeros());
            items = fill_absent(*piece, some);
        }
        let keys = keys(self.0, items);
        let mut acc = [keys[0]; 2];
        for item in 1..N {
            acc = self.combine(acc, [keys[item]; 2]);
        }
        words::select(piece.present != 0, acc, self.identity())
    }
}

/// A key without the bits below its element, and with all winning NaNs made equal.
#[inline(always)]
fn exact<C: Class>(order: Order<C>, key: Key<C>) -> Key<C> {
    let key = key >> C::Bits::SPARE << C::Bits::SPARE;
    if C::FLOAT { key.min(order.ceiling) } else { key }
}

/// How `fold` holds `index`: inverted, so that the greatest pair wins and zero stands for no item.
#[inline(always)]
fn held_index<C: Class, X: Word>(fold: ArgExtreme<C, X>, index: u64) -> X {
    let base = if size_of::<X>() == 8 { 0 } else { fold.1 };
    X::from(base).minus(1u32.into()).minus(X::from_low_bits(index))
}

impl<C: Class, X: Word> Combine for ArgExtreme<C, X> {
    type Near = ArgExtreme<C, u32>;

    #[inline(always)]
    fn near(self, first: u64) -> Self::Near {
        ArgExtreme(self.0, if size_of::<X>() == 8 { first as u32 } else { self.1 }, PhantomData)
    }

    #[inline(always)]
    fn widen(self, Pair(index, key): Pair<u32, Key<C>>, first: u64) -> Self::Acc {
        let is_wide = size_of::<X>() == 8 && index != 0;
        let wide = held_index(self, first.wrapping_add((!index).into()));
        Pair(if is_wide { wide } else { index.into() }, key)
    }

    #[inline(always)]
    fn identity(self) -> Self::Acc {
        Pair(0u32.into(), if C::FLOAT { self.0.floor } else { 0u32.into() })
    }

    #[inline(always)]
    fn lift(self, item: C::Bits, index: u64) -> Self::Acc {
        Pair(held_index(self, index), exact(self.0, key(self.0, item)))
    }

    #[inline(always)]
    fn combine(self, left: Self::Acc, right: Self::Acc) -> Self::Acc {
        if size_of::<Self::Acc>() == 8 {
            let whole = |pair: Self::Acc| arch::join(bytemuck::cast(pair));
            return bytemuck::cast(arch::split(whole(left).max(whole(right))));
        }
        let (Pair(left, left_key), Pair(right, right_key)) = (left, right);
        let wins = (right_key > left_key) | ((right_key == left_key) & (right > left));
        Pair(if wins { right } else { left }, left_key.max(right_key))
    }

    #[inline(always)]
    fn item<const N: usize>(self, piece: &Piece<C::Bits, N>, item: usize) -> Self::Acc {
        let Pair(index, key) =
            self.lift(piece.items.get(item), piece.index.wrapping_add(item as u64));
        // Without an index, the least key loses to every item and to the identity.
        let zero = 0u32;
        Pair(
            if piece.has(item) { index } else { zero.into() },
            if piece.has(item) { key } else { zero.into() },
        )
    }

    #[inline(always)]
    fn finish(self, Pair(index, key): Self::Acc, origin: u64) -> [u64; 2] {
        let from_origin = held_index(self, origin).minus(index).into();
        [if index.into() == 0 { NO_INDEX } else { from_origin }, self.0.value(key).into()]
    }

    #[inline(always)]
    fn neutral(self) -> C::Bits {
        self.0.value(0u32.into())
    }

    /// Finds the best key of every 16 items, and looks for its index only if that improves on `acc`.
    #[inline(always)]
    fn absorb<const N: usize, const V: usize>(
        self,
        Pair(mut index, mut best): Self::Acc,
        tile: &[Piece<C::Bits, N>; V],
    ) -> Self::Acc {
        let rows = (16 / N).clamp(1, V);
        let row_items = tile[1 % V].index.wrapping_sub(tile[0].index) as u32;
        for group in 0..V / rows {
            let (first, mut held) = (group * rows, [[Key::<C>::from(0u32); N]; V]);
            let (mut key, mut present) = (Key::<C>::from(0u32), 0);
            for row in 0..rows {
                held[row] = keys(self.0, tile[first + row].items);
                key = key.max(greatest(held[row]));
            }
            key = exact(self.0, key);
            if (key > best) | ((key == best) & (index.into() == 0)) {
                let mut hits = 0;
                for row in 0..rows {
                    present |= tile[first + row].present << (row * N);
                    for item in 0..N {
                        hits = set_if_at_most(hits, row * N + item, key, held[row][item]);
                    }
                }
                hits &= present;
                if hits != 0 {
                    let (row, item) =
                        (hits.trailing_zeros() / N as u32, hits.trailing_zeros() % N as u32);
                    index =
                        held_index(self, tile[first].index).minus((row * row_items + item).into());
                    best = key;
                }
            }
        }
        Pair(index, best)
    }
}
