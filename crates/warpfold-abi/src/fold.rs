//! Operators as kernels see them. `warpfold-kernels` gives each its arithmetic.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::compare::Interval;
use crate::element::{Bits, Class, Key};
use crate::operator::Operator;
use crate::order::Order;

/// The owner of everything that is not a user's operator or map.
#[derive(Clone, Copy)]
pub enum BuiltIn {}

/// An associative way to lift items into an accumulator, combine those, and finish the result.
pub trait Fold: Copy {
    /// What is read.
    type Item: Pod;
    /// What is combined.
    type Acc: Pod;
    /// What is written.
    type Output: Pod;
    /// The user's type in it, if any, which lets that user's crate provide its kernels.
    type Owner;
    /// The size of an accumulator of fewer than 2^32 consecutive items, which may be smaller.
    const NEAR_BYTES: usize = size_of::<Self::Acc>();
    /// Whether operands may be swapped.
    const COMMUTATIVE: bool = true;
    /// Whether an empty input has a result.
    const HAS_IDENTITY: bool = true;
    /// Whether some item changes no result, and so can stand in for one that is missing.
    const HAS_NEUTRAL: bool = true;
}

/// A fold whose output can be the initial value of another call.
#[diagnostic::on_unimplemented(message = "this operator takes no initial value")]
pub trait Resumable: Fold {}

/// A fold that can combine items into bins.
pub trait Binnable: Fold {
    /// The form that it takes there.
    type InBins: BinFold<Item = Self::Item, Output = Self::Output>;
    /// Converts it.
    fn in_bins(self) -> Self::InBins;
}

/// A fold as it runs in bins.
pub trait BinFold: Fold {
    /// Whether the output array can serve as the table that blocks combine into.
    const IN_OUTPUT: bool;
    /// Whether zeroed scratch can, because the identity is all zero bits.
    const IN_ZEROS: bool;
}

/// Items of type `T`, added or multiplied as `A` and written as `O`.
#[derive(Clone, Copy)]
pub struct Arithmetic<T, A, O, const MULTIPLY: bool>(pub PhantomData<(T, A, O)>);
/// A sum.
pub type Add<T, A = T, O = A> = Arithmetic<T, A, O, false>;
/// A product.
pub type Multiply<T, A = T, O = A> = Arithmetic<T, A, O, true>;

impl<T: Pod, A: Pod, O: Pod, const MULTIPLY: bool> Fold for Arithmetic<T, A, O, MULTIPLY> {
    type Item = T;
    type Acc = A;
    type Output = O;
    type Owner = BuiltIn;
}

impl<T: Pod, A: Pod, O: Pod, const MULTIPLY: bool> Resumable for Arithmetic<T, A, O, MULTIPLY> {}

impl<T: Pod, A: Pod, O: Pod> BinFold for Add<T, A, O> {
    const IN_OUTPUT: bool = size_of::<A>() == size_of::<O>();
    const IN_ZEROS: bool = true;
}

macro_rules! binned_sums {
    ($($acc:ty => $in_bins:ty),*) => {$(
        impl<T: Pod, O: Pod> Binnable for Add<T, $acc, O> {
            type InBins = Add<T, $in_bins, O>;
            fn in_bins(self) -> Self::InBins {
                Arithmetic(PhantomData)
            }
        }
    )*};
}
// A bin is one long chain of additions, which `f32` would soon stop registering.
binned_sums!(u32 => u32, u64 => u64, f32 => f64, f64 => f64);

/// A bitwise operator, named by its truth table: bit `2 * a + b` is the result for `a` and `b`.
#[derive(Clone, Copy)]
pub struct Bitwise<B, const TABLE: u8>(pub PhantomData<B>);
/// Bitwise and.
pub type And<B> = Bitwise<B, 0b1000>;
/// Bitwise or.
pub type Or<B> = Bitwise<B, 0b1110>;
/// Bitwise exclusive or.
pub type Xor<B> = Bitwise<B, 0b0110>;

impl<B: Bits, const TABLE: u8> Fold for Bitwise<B, TABLE> {
    type Item = B;
    type Acc = B::Word;
    type Output = B;
    type Owner = BuiltIn;
}

impl<B: Bits, const TABLE: u8> Resumable for Bitwise<B, TABLE> {}

/// The item with the greatest key.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extreme<C: Class>(pub Order<C>);

impl<C: Class> Fold for Extreme<C> {
    type Item = C::Bits;
    type Acc = Key<C>;
    type Output = C::Bits;
    type Owner = BuiltIn;
}

impl<C: Class> Resumable for Extreme<C> {}

impl<C: Class> BinFold for Extreme<C> {
    const IN_OUTPUT: bool = false;
    const IN_ZEROS: bool = true;
}

/// The least and the greatest item, under the order of `Max`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extremes<C: Class>(pub Order<C>);

impl<C: Class> Fold for Extremes<C> {
    type Item = C::Bits;
    type Acc = [Key<C>; 2];
    type Output = [C::Bits; 2];
    type Owner = BuiltIn;
    const HAS_NEUTRAL: bool = false;
}

impl<C: Class> Resumable for Extremes<C> {}

/// The first item with the greatest key, and its index as an `X`. That is `u32` only while a warp
/// folds nearby items, and then counts from the index whose low bits are the second field.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ArgExtreme<C: Class, X = u64>(pub Order<C>, pub u32, pub PhantomData<X>);

/// Two values with no padding between or after them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Pair<A, B>(pub A, pub B);

impl<C: Class, X: Pod> Fold for ArgExtreme<C, X> {
    type Item = C::Bits;
    type Acc = Pair<X, Key<C>>;
    type Output = [u64; 2];
    type Owner = BuiltIn;
    const NEAR_BYTES: usize = size_of::<Pair<u32, Key<C>>>();
    const HAS_NEUTRAL: bool = false;
}

/// The number of items in an interval.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Matches<C: Class>(pub Interval<C>);

impl<C: Class> Fold for Matches<C> {
    type Item = C::Bits;
    type Acc = u64;
    type Output = u64;
    type Owner = BuiltIn;
    const HAS_NEUTRAL: bool = false;
}

impl<C: Class> Resumable for Matches<C> {}

/// The number of items in a bin: 32 bits within a block, and 32 or 64 in the result.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tally {
    /// Whether the result has 64 bits.
    pub wide: bool,
}

impl Fold for Tally {
    type Item = ();
    type Acc = u32;
    type Output = u32;
    type Owner = BuiltIn;
    const HAS_NEUTRAL: bool = false;
}

impl BinFold for Tally {
    const IN_OUTPUT: bool = true;
    const IN_ZEROS: bool = true;
}

/// A user's operator that has an identity.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Custom<O>(pub O);

impl<O: Operator> Fold for Custom<O> {
    type Item = O::Item;
    type Acc = O::Item;
    type Output = O::Item;
    type Owner = O;
    const COMMUTATIVE: bool = O::COMMUTATIVE;
}

/// A user's operator that has no identity, given one by a flag that is zero for "nothing yet".
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lifted<O>(pub O);

impl<O: Operator> Fold for Lifted<O> {
    type Item = O::Item;
    type Acc = Pair<u32, O::Item>;
    type Output = O::Item;
    type Owner = O;
    const COMMUTATIVE: bool = O::COMMUTATIVE;
    const HAS_IDENTITY: bool = false;
    const HAS_NEUTRAL: bool = false;
}

macro_rules! user_folds {
    ($($fold:ident),*) => {$(
        impl<O: Operator> Resumable for $fold<O> {}

        impl<O: Operator> BinFold for $fold<O> {
            const IN_OUTPUT: bool = true;
            const IN_ZEROS: bool = false;
        }
    )*};
}
user_folds!(Custom, Lifted);

macro_rules! binned_as_they_are {
    ($($fold:ident<$parameter:ident: $bound:path>),*) => {$(
        impl<$parameter: $bound> Binnable for $fold<$parameter> {
            type InBins = Self;
            fn in_bins(self) -> Self {
                self
            }
        }
    )*};
}
binned_as_they_are!(Extreme<C: Class>, Custom<O: Operator>, Lifted<O: Operator>);
