//! Maps that run inside a kernel, on each item as it is read.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::element::{Bits, Integer};

/// The most arrays that a map reads item by item, and the most that it gathers from.
pub const MAX_ARRAYS: usize = 8;

/// A function of your own that turns the items of some arrays into the input of a primitive.
///
/// It runs inside that primitive's kernel, so nothing is stored in between. Its fields are
/// parameters from the host; a parameter on the device is a [`Table`] of one item. It may be called
/// more than once for an item, and only for items that exist.
///
/// Name the primitives that it feeds in `kernels!`, and bind it to arrays with `Fuse::over`.
///
/// ```
/// # use {bytemuck::{Pod, Zeroable}, warpfold_abi::map::*};
/// /// `y + a * x`, skipping the items whose `x` is NaN.
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[repr(C)]
/// pub struct AddScaled {
///     pub a: f32,
/// }
///
/// impl Map for AddScaled {
///     type Items = (f32, f32);
///     type Tables = ();
///     type Output = f32;
///
///     fn map(self, (y, x): (f32, f32), (): (), _: impl Site) -> Option<f32> {
///         (!x.is_nan()).then_some(y + self.a * x)
///     }
/// }
///
/// /// One term of a sparse matrix-vector product.
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[repr(C)]
/// pub struct Term;
///
/// impl Map for Term {
///     type Items = (f64, u32);
///     type Tables = (Table<f64>,);
///     type Output = f64;
///
///     fn map(self, (value, column): (f64, u32), (x,): Self::Tables, at: impl Site) -> Option<f64> {
///         Some(value * at.gather(x, column)?)
///     }
/// }
/// ```
pub trait Map: Pod {
    /// One item of each array: a tuple of up to eight plain-data types, or `()` for none.
    type Items: Columns;
    /// The arrays that it gathers from: a tuple of up to eight [`Table`]s, or `()` for none.
    type Tables: Tables;
    /// What it gives, of up to 64 bytes.
    type Output: Pod;

    /// The value for one item, or `None` to skip it.
    fn map(self, items: Self::Items, tables: Self::Tables, at: impl Site) -> Option<Self::Output>;
}

/// Where a [`Map`] is being called.
pub trait Site: Copy {
    /// The item's index in the arrays.
    fn index(self) -> u64;

    /// The item's row, or its segment, or zero in a primitive that has neither. When one set of
    /// segments applies to every row, it is the segment within the row.
    ///
    /// It costs a division or a search, only where it is called.
    fn segment(self) -> u64;

    /// `table[index]`. An index out of range gives `None`, and an error from the queue's next wait.
    fn gather<T: Pod>(self, table: Table<T>, index: impl Integer) -> Option<T>;
}

/// An array on the device, of items up to 64 bytes, that a [`Map`] reads with [`Site::gather`].
#[derive(Clone, Copy)]
pub struct Table<T>(Span, PhantomData<T>);

impl<T> Table<T> {
    /// Where it is and how many items it has.
    #[inline(always)]
    pub fn span(self) -> Span {
        self.0
    }
}

/// An array of any type.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Span {
    /// The device address of its first item.
    pub address: u64,
    /// The number of items.
    pub len: u64,
}

/// A tuple of up to eight plain-data types.
#[diagnostic::on_unimplemented(
    message = "a map's `Items` must be a tuple of up to eight `Pod` types, not `{Self}`",
    note = "one array is `(T,)`, and none is `()`"
)]
pub trait Columns: Copy {
    /// The size of each.
    const SIZES: &[usize];
}

/// A tuple of up to eight [`Table`]s.
#[diagnostic::on_unimplemented(
    message = "a map's `Tables` must be a tuple of up to eight `Table`s, not `{Self}`",
    note = "one table is `(Table<T>,)`, and none is `()`"
)]
pub trait Tables: Copy {
    /// The tuple of their item types.
    type Items: Columns;

    /// Views the first spans as the tables.
    ///
    /// # Safety
    /// Each is readable, for as long as its table is used, as an array of that table's type.
    unsafe fn view(spans: [Span; MAX_ARRAYS]) -> Self;
}

/// Calls `$each!` with the types and field numbers of every tuple of up to [`MAX_ARRAYS`].
#[doc(hidden)]
#[macro_export]
macro_rules! for_tuples {
    ($each:ident) => {
        $each!(A 0);
        $each!(A 0, B 1);
        $each!(A 0, B 1, C 2);
        $each!(A 0, B 1, C 2, D 3);
        $each!(A 0, B 1, C 2, D 3, E 4);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}

macro_rules! tuple {
    ($($type:ident $field:tt),*) => {
        impl<$($type: Pod),*> Columns for ($($type,)*) {
            const SIZES: &[usize] = &[$(size_of::<$type>()),*];
        }

        impl<$($type: Pod),*> Tables for ($(Table<$type>,)*) {
            type Items = ($($type,)*);

            #[inline(always)]
            #[allow(clippy::unused_unit, reason = "the empty tuple")]
            unsafe fn view(_spans: [Span; MAX_ARRAYS]) -> Self {
                ($(Table(_spans[$field], PhantomData),)*)
            }
        }
    };
}
tuple!();
for_tuples!(tuple);

/// `table[index]`, for items and indices with these bits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Gather<T, I>(pub PhantomData<(T, I)>);

impl<T: Pod, I: Integer> Map for Gather<T, I> {
    type Items = (I,);
    type Tables = (Table<T>,);
    type Output = T;

    #[inline(always)]
    fn map(self, (index,): (I,), (table,): Self::Tables, at: impl Site) -> Option<T> {
        at.gather(table, index)
    }
}

/// `start + index * step`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Ramp<T> {
    /// The first value.
    pub start: T,
    /// The difference between neighbours.
    pub step: T,
}

/// A type that a [`Ramp`] is computed in.
pub trait Linear: Pod {
    /// `start + index * step`: wrapping for integers, and in `f64` for floats.
    fn along(start: Self, index: u64, step: Self) -> Self;
}

impl<B: Bits> Linear for B {
    #[inline(always)]
    fn along(start: B, index: u64, step: B) -> B {
        let (start, step): (u64, u64) = (start.into(), step.into());
        B::from_low_bits(match size_of::<B>() {
            8 => index.wrapping_mul(step).wrapping_add(start),
            _ => (index as u32).wrapping_mul(step as u32).wrapping_add(start as u32).into(),
        })
    }
}

macro_rules! linear_floats {
    ($($float:ty),*) => {$(
        impl Linear for $float {
            #[inline(always)]
            fn along(start: Self, index: u64, step: Self) -> Self {
                (f64::from(start) + index as f64 * f64::from(step)) as Self
            }
        }
    )*};
}
linear_floats!(f32, f64);

impl<T: Linear> Map for Ramp<T> {
    type Items = ();
    type Tables = ();
    type Output = T;

    #[inline(always)]
    fn map(self, (): (), (): (), at: impl Site) -> Option<T> {
        Some(T::along(self.start, at.index(), self.step))
    }
}
