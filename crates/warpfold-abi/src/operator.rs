//! The operators that a caller names or defines, and how each is lowered to a [`Fold`].

use core::fmt;
use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::compare::Comparison;
use crate::element::{Bits, Element, Integer, bf16, f16};
use crate::fold::{self, Fold};
use crate::order::Order;

/// An associative operator of your own, over any plain-data type of up to 64 bytes.
///
/// Implement it in a crate that host and device share, and name the primitives that you want in
/// `kernels!`. It is called only with real items, its identity and its own results. Its fields are
/// parameters from the host. A panic in it is fatal to the process's use of CUDA.
///
/// ```
/// # use {bytemuck::{Pod, Zeroable}, warpfold_abi::operator::*};
/// /// Composes maps `x -> a * x + b`, given as `[a, b]`.
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[repr(C)]
/// pub struct Compose;
///
/// impl Operator for Compose {
///     type Item = [f32; 2];
///     type Identity = [f32; 2];
///
///     fn identity(self) -> [f32; 2] {
///         [1.0, 0.0]
///     }
///
///     fn combine(self, [a, b]: [f32; 2], [c, d]: [f32; 2]) -> [f32; 2] {
///         [c * a, c * b + d]
///     }
/// }
///
/// assert_eq!(Compose.combine([2.0, 1.0], [3.0, 0.0]), [6.0, 3.0]);
/// ```
pub trait Operator: Pod {
    /// What it combines.
    type Item: Pod;
    /// [`Item`](Self::Item), or [`NoIdentity`].
    type Identity: Identity<Self::Item>;
    /// Whether operands may be swapped. That is faster, and reducing by index requires it.
    const COMMUTATIVE: bool = false;
    /// The instruction that does exactly what [`combine`](Self::combine) does to a 4- or 8-byte
    /// item, if there is one. Reducing by index otherwise uses compare-and-swap, or a lock.
    const ATOMIC: Option<Atomic> = None;

    /// The value that leaves every other unchanged.
    fn identity(self) -> Self::Identity;

    /// Combines two values, of which `left` comes first.
    fn combine(self, left: Self::Item, right: Self::Item) -> Self::Item;
}

/// The [`Operator::Identity`] of an operator that has none.
///
/// An empty input then gives `None`, and segments and exclusive scans need an initial value.
#[derive(Clone, Copy, Debug)]
pub struct NoIdentity;

/// `T` itself or [`NoIdentity`], which selects how an [`Operator`] is run.
pub trait Identity<T>: Sized {
    /// The fold that runs `O`.
    type Fold<O: Operator<Item = T, Identity = Self>>: Fold<Item = T, Output = T>;
    /// Wraps the operator.
    fn fold<O: Operator<Item = T, Identity = Self>>(operator: O) -> Self::Fold<O>;
}

impl<T: Pod> Identity<T> for T {
    type Fold<O: Operator<Item = T, Identity = T>> = fold::Custom<O>;
    fn fold<O: Operator<Item = T, Identity = T>>(operator: O) -> fold::Custom<O> {
        fold::Custom(operator)
    }
}

impl<T: Pod> Identity<T> for NoIdentity {
    type Fold<O: Operator<Item = T, Identity = Self>> = fold::Lifted<O>;
    fn fold<O: Operator<Item = T, Identity = Self>>(operator: O) -> fold::Lifted<O> {
        fold::Lifted(operator)
    }
}

/// An atomic instruction, at the width of the operator's item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    /// Wrapping integer addition.
    Add,
    /// Addition of `f64`. The `f32` instruction is not offered, as it flushes subnormals.
    AddF64,
    /// The unsigned minimum.
    Min,
    /// The unsigned maximum.
    Max,
    /// The signed minimum.
    MinSigned,
    /// The signed maximum.
    MaxSigned,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// A built-in operator or an [`Operator`] of your own, whatever it is applied to.
pub trait AnyOperator {}

/// An operator that can reduce items of type `In` to an `Out`.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot reduce `{In}` into `{Out}`")]
pub trait Reduction<In, Out>: AnyOperator {
    /// What kernels run. Its item and output have the layouts of `In` and `Out`.
    type Fold: Fold;
    /// Lowers the operator.
    fn fold(self) -> Self::Fold;
}

impl<O: Operator> AnyOperator for O {}

#[diagnostic::do_not_recommend]
impl<O: Operator> Reduction<O::Item, O::Item> for O {
    type Fold = <O::Identity as Identity<O::Item>>::Fold<O>;
    fn fold(self) -> Self::Fold {
        O::Identity::fold(self)
    }
}

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;
        impl AnyOperator for $name {}
    )*};
}

operators! {
    /// Addition in the output's type, which may be wider than the input's. Integers wrap.
    Sum,
    /// Multiplication in the output's type, which may be wider than the input's. Integers wrap.
    Product,
    /// Bitwise and of integers.
    BitAnd,
    /// Bitwise or of integers.
    BitOr,
    /// Bitwise exclusive or of integers.
    BitXor,
    /// The least item. NaN wins, and -0.0 is below +0.0.
    Min,
    /// The greatest item. NaN wins, and +0.0 is above -0.0.
    Max,
    /// As [`Min`], passing over NaN.
    MinSkipNan,
    /// As [`Max`], passing over NaN.
    MaxSkipNan,
    /// [`Min`] with its lowest index, as an [`Indexed`].
    ArgMin,
    /// [`Max`] with its lowest index, as an [`Indexed`].
    ArgMax,
    /// [`MinSkipNan`] with its lowest index, as an [`Indexed`].
    ArgMinSkipNan,
    /// [`MaxSkipNan`] with its lowest index, as an [`Indexed`].
    ArgMaxSkipNan,
    /// `[Min, Max]` in one pass.
    MinMax,
}

/// The number of items that pass a [`Comparison`], as a `u64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count<C>(pub C);

impl<C> AnyOperator for Count<C> {}

impl<T: Element, C: Comparison<T>> Reduction<T, u64> for Count<C> {
    type Fold = fold::Matches<T::Class>;
    fn fold(self) -> Self::Fold {
        fold::Matches(self.0.interval())
    }
}

/// Each line is `outputs <- inputs: the kernel's item, accumulator and output`. Wrapping arithmetic
/// ignores sign, so only a widened input keeps its own.
macro_rules! arithmetic {
    ($($($out:ty)|+ = $inputs:tt as $item:ty, $acc:ty, $result:ty;)*) => {$($(
        arithmetic!(@each $out, $inputs, $item, $acc, $result);
    )+)*};
    (@each $out:ty, [$($in:ty),+], $item:ty, $acc:ty, $result:ty) => {$(
        arithmetic!(@one Sum, Add, $in, $out, $item, $acc, $result);
        arithmetic!(@one Product, Multiply, $in, $out, $item, $acc, $result);
    )+};
    (@one $operator:ty, $fold:ident, $in:ty, $out:ty, $item:ty, $acc:ty, $result:ty) => {
        impl Reduction<$in, $out> for $operator {
            type Fold = fold::$fold<$item, $acc, $result>;
            fn fold(self) -> Self::Fold {
                fold::Arithmetic(PhantomData)
            }
        }
    };
}

arithmetic! {
    u8 = [u8] as u8, u32, u8;
    i8 = [i8] as u8, u32, u8;
    u16 = [u16] as u16, u32, u16;
    i16 = [i16] as u16, u32, u16;
    u32 | i32 = [u8] as u8, u32, u32;
    i32 = [i8] as i8, u32, u32;
    u32 | i32 = [u16] as u16, u32, u32;
    i32 = [i16] as i16, u32, u32;
    u32 = [u32] as u32, u32, u32;
    i32 = [i32] as u32, u32, u32;
    u64 | i64 = [u8] as u8, u64, u64;
    i64 = [i8] as i8, u64, u64;
    u64 | i64 = [u16] as u16, u64, u64;
    i64 = [i16] as i16, u64, u64;
    u64 | i64 = [u32] as u32, u64, u64;
    i64 = [i32] as i32, u64, u64;
    u64 = [u64] as u64, u64, u64;
    i64 = [i64] as u64, u64, u64;
    u128 | i128 = [u64] as u64, u128, u128;
    i128 = [i64] as i64, u128, u128;
    f32 = [f16] as f16, f32, f32;
    f32 = [bf16] as bf16, f32, f32;
    f32 = [f32] as f32, f32, f32;
    f64 = [f32] as f32, f64, f64;
    f64 = [f64] as f64, f64, f64;
}

macro_rules! bitwise {
    ($($operator:ty => $fold:ident),*) => {$(
        impl<T: Integer> Reduction<T, T> for $operator {
            type Fold = fold::$fold<T::Bits>;
            fn fold(self) -> Self::Fold {
                fold::Bitwise(PhantomData)
            }
        }
    )*};
}
bitwise!(BitAnd => And, BitOr => Or, BitXor => Xor);

macro_rules! extrema {
    ($($plain:ty, $indexed:ty: $greatest:literal, $skip_nan:literal;)*) => {$(
        impl<T: Element> Reduction<T, T> for $plain {
            type Fold = fold::Extreme<T::Class>;
            fn fold(self) -> Self::Fold {
                fold::Extreme(Order::new::<T>($greatest, $skip_nan))
            }
        }

        impl<T: Element> Reduction<T, Indexed<T>> for $indexed {
            type Fold = fold::ArgExtreme<T::Class>;
            fn fold(self) -> Self::Fold {
                fold::ArgExtreme(Order::new::<T>($greatest, $skip_nan), 0, PhantomData)
            }
        }
    )*};
}

extrema! {
    Min, ArgMin: false, false;
    Max, ArgMax: true, false;
    MinSkipNan, ArgMinSkipNan: false, true;
    MaxSkipNan, ArgMaxSkipNan: true, true;
}

impl<T: Element> Reduction<T, [T; 2]> for MinMax {
    type Fold = fold::Extremes<T::Class>;
    fn fold(self) -> Self::Fold {
        fold::Extremes(Order::new::<T>(true, false))
    }
}

/// The [`Indexed::index`] of an input, row or segment that has no item to pick.
pub const NO_INDEX: u64 = u64::MAX;

/// An extremum and where it is. It takes 16 bytes whatever `T` is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Indexed<T> {
    /// The lowest index that holds the value, within its row or segment, or [`NO_INDEX`].
    pub index: u64,
    bits: u64,
    element: PhantomData<T>,
}

// SAFETY: two integers, for which any bits are valid, and no padding.
unsafe impl<T: Pod> Zeroable for Indexed<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Indexed<T> {}
// SAFETY: it holds no reference to host memory.
#[cfg(all(feature = "cust", not(target_arch = "nvptx64")))]
unsafe impl<T: Pod> cust_core::DeviceCopy for Indexed<T> {}
// SAFETY: it is `repr(C)` plain data.
#[cfg(all(feature = "cudarc", not(target_arch = "nvptx64")))]
unsafe impl<T: Pod> cudarc::driver::DeviceRepr for Indexed<T> {}
// SAFETY: it is `Zeroable`.
#[cfg(all(feature = "cudarc", not(target_arch = "nvptx64")))]
unsafe impl<T: Pod> cudarc::driver::ValidAsZeroBits for Indexed<T> {}

impl<T: Element> Indexed<T> {
    /// `value` at `index`.
    pub fn new(index: u64, value: T) -> Self {
        Self { index, bits: value.bits(), element: PhantomData }
    }

    /// The extremum, or the operator's identity with [`NO_INDEX`].
    pub fn value(self) -> T {
        bytemuck::cast(T::Bits::from_low_bits(self.bits))
    }
}

impl<T: Element> fmt::Debug for Indexed<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Indexed")
            .field("index", &self.index)
            .field("value", &self.value())
            .finish()
    }
}
