//! Sums, products, bitwise operators and counts.

use bytemuck::Pod;
use warpfold_abi::element::{Bits, Class, bf16, f16};
use warpfold_abi::fold::{Arithmetic, Bitwise, Matches, Tally};
use warpfold_abi::order::raise;
use warpfold_device::Chunk;
use warpfold_device::arch::{self, Update};

use super::{Combine, in_turn};
use crate::input::{Piece, matches};

/// A type that is added or multiplied in.
pub trait Accumulator: Pod + Convert<i32> {
    const ATOMIC_ADD: Option<Update>;
    fn add(self, other: Self) -> Self;
    fn multiply(self, other: Self) -> Self;
}

macro_rules! accumulators {
    ($($type:ty: $atomic:expr, $add:path, $multiply:path;)*) => {$(
        impl Accumulator for $type {
            const ATOMIC_ADD: Option<Update> = $atomic;
            #[inline(always)]
            fn add(self, other: Self) -> Self {
                $add(self, other)
            }
            #[inline(always)]
            fn multiply(self, other: Self) -> Self {
                $multiply(self, other)
            }
        }
    )*};
}

accumulators! {
    u32: Some(Update::Add), u32::wrapping_add, u32::wrapping_mul;
    u64: Some(Update::Add), u64::wrapping_add, u64::wrapping_mul;
    u128: None, u128::wrapping_add, u128::wrapping_mul;
    f32: None, core::ops::Add::add, core::ops::Mul::mul;
    f64: Some(Update::AddFloat), core::ops::Add::add, core::ops::Mul::mul;
}

/// A type that is read.
pub trait Operand: Pod {
    const ONE: Self;
    /// Whether it is signed, if it is an integer.
    const SIGNED: Option<bool>;
}

macro_rules! operands {
    ($($type:ty: $one:expr, $signed:expr;)*) => {$(
        impl Operand for $type {
            const ONE: Self = $one;
            const SIGNED: Option<bool> = $signed;
        }
    )*};
    ($($integer:ty),*) => { operands!($($integer: 1, Some(<$integer>::MIN != 0);)*); };
}

operands!(u8, i8, u16, i16, u32, i32, u64, i64);
operands!(f16: f16::ONE, None; bf16: bf16::ONE, None; f32: 1.0, None; f64: 1.0, None;);

/// Conversion as by `as`.
pub trait Convert<T> {
    fn convert(value: T) -> Self;
}

macro_rules! conversions {
    ($($to:ty: $($from:ty)*;)*) => {$($(
        impl Convert<$from> for $to {
            #[inline(always)]
            fn convert(value: $from) -> Self {
                value as Self
            }
        }
    )*)*};
}

conversions! {
    u8: u32;
    u16: u32;
    u32: u8 i8 u16 i16 u32 i32;
    u64: u8 i8 u16 i16 u32 i32 u64;
    u128: i32 u64 i64 u128;
    f32: i32 f32 f64;
    f64: i32 f32 f64;
}

impl<A: Convert<f32>> Convert<f16> for A {
    #[inline(always)]
    fn convert(value: f16) -> A {
        A::convert(arch::half_to_f32(value.to_bits()))
    }
}

impl<A: Convert<f32>> Convert<bf16> for A {
    #[inline(always)]
    fn convert(value: bf16) -> A {
        A::convert(f32::from_bits(u32::from(value.to_bits()) << 16))
    }
}

impl<T, A, O, const MULTIPLY: bool> Combine for Arithmetic<T, A, O, MULTIPLY>
where
    T: Operand,
    A: Accumulator + Convert<T> + Convert<O>,
    O: Pod + Convert<A>,
{
    same_when_near!();

    const ATOMIC: Option<Update> = if MULTIPLY { None } else { A::ATOMIC_ADD };

    #[inline(always)]
    fn identity(self) -> A {
        A::convert(i32::from(MULTIPLY))
    }

    #[inline(always)]
    fn lift(self, item: T, _: u64) -> A {
        A::convert(item)
    }

    #[inline(always)]
    fn combine(self, left: A, right: A) -> A {
        if MULTIPLY { left.multiply(right) } else { left.add(right) }
    }

    #[inline(always)]
    fn finish(self, acc: A, _: u64) -> O {
        O::convert(acc)
    }

    #[inline(always)]
    fn resume(self, output: O) -> A {
        A::convert(output)
    }

    #[inline(always)]
    fn neutral(self) -> T {
        if MULTIPLY { T::ONE } else { T::zeroed() }
    }

    /// Narrow integers are summed a register at a time, as dot products with ones.
    #[inline(always)]
    fn piece<const N: usize>(self, piece: &Piece<T, N>) -> A {
        let (Some(signed), true, false) = (T::SIGNED, Chunk::<T, N>::PACKED, MULTIPLY) else {
            return in_turn(self, piece);
        };
        let mut sum = 0;
        for word in 0..Chunk::<T, N>::WORDS {
            sum = match size_of::<T>() {
                1 => arch::dot_bytes(signed, piece.items.word(word), 0x0101_0101, sum),
                _ => arch::dot_halves(signed, piece.items.word(word), 0x0101, sum),
            };
        }
        A::convert(sum as i32)
    }
}

/// A narrow accumulator holds several items side by side until it is finished.
impl<B: Bits, const TABLE: u8> Combine for Bitwise<B, TABLE> {
    same_when_near!();

    #[inline(always)]
    fn identity(self) -> B::Word {
        B::Word::from_low_bits(if TABLE == 0b1000 { u64::MAX } else { 0 })
    }

    #[inline(always)]
    fn lift(self, item: B, _: u64) -> B::Word {
        B::Word::from(item) | (self.identity() & !(raise(B::from_low_bits(u64::MAX)) >> B::SPARE))
    }

    #[inline(always)]
    fn combine(self, left: B::Word, right: B::Word) -> B::Word {
        match TABLE {
            0b1000 => left & right,
            0b1110 => left | right,
            _ => left ^ right,
        }
    }

    #[inline(always)]
    fn finish(self, mut acc: B::Word, _: u64) -> B {
        for stage in 0..2 {
            let bits = 16 >> stage;
            if bits >= size_of::<B>() * 8 {
                acc = self.combine(acc, acc >> bits as u32);
            }
        }
        B::from_low_bits(acc.into())
    }

    #[inline(always)]
    fn resume(self, output: B) -> B::Word {
        self.lift(output, 0)
    }

    #[inline(always)]
    fn neutral(self) -> B {
        B::from_low_bits(self.identity().into())
    }

    #[inline(always)]
    fn piece<const N: usize>(self, piece: &Piece<B, N>) -> B::Word {
        if !Chunk::<B, N>::PACKED || size_of::<Chunk<B, N>>() < 4 {
            return in_turn(self, piece);
        }
        let mut acc = self.identity();
        for word in 0..Chunk::<B, N>::WORDS {
            acc = self.combine(acc, piece.items.word(word).into());
        }
        acc
    }
}

impl<C: Class> Combine for Matches<C> {
    same_when_near!();

    #[inline(always)]
    fn identity(self) -> u64 {
        0
    }

    #[inline(always)]
    fn lift(self, item: C::Bits, _: u64) -> u64 {
        matches(self.0, Chunk::<_, 1>::splat(item), 1).into()
    }

    #[inline(always)]
    fn combine(self, left: u64, right: u64) -> u64 {
        left.wrapping_add(right)
    }

    #[inline(always)]
    fn finish(self, acc: u64, _: u64) -> u64 {
        acc
    }

    #[inline(always)]
    fn resume(self, output: u64) -> u64 {
        output
    }

    #[inline(always)]
    fn piece<const N: usize>(self, piece: &Piece<C::Bits, N>) -> u64 {
        matches(self.0, piece.items, piece.present).count_ones().into()
    }
}

impl Combine for Tally {
    same_when_near!();

    const ATOMIC: Option<Update> = Some(Update::Add);

    #[inline(always)]
    fn identity(self) -> u32 {
        0
    }

    #[inline(always)]
    fn lift(self, (): (), _: u64) -> u32 {
        1
    }

    #[inline(always)]
    fn combine(self, left: u32, right: u32) -> u32 {
        left + right
    }

    #[inline(always)]
    fn finish(self, acc: u32, _: u64) -> u32 {
        acc
    }
}
