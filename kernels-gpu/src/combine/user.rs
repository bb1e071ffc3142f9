//! Users' operators.

use bytemuck::Zeroable;
use warpfold_abi::fold::{Custom, Lifted, Pair};
use warpfold_abi::memory::MAX_ELEMENT_BYTES;
use warpfold_abi::operator::{Atomic, Operator};
use warpfold_device::arch::Update;

use super::Combine;

/// The instruction that `O` declares, once its item is known to suit one.
pub const fn declared_atomic<O: Operator>() -> Option<Update> {
    let size = size_of::<O::Item>();
    let Some(atomic) = O::ATOMIC else { return None };
    assert!(size == align_of::<O::Item>(), "an atomic item must be aligned to its size");
    assert!(
        size == 8 || (size == 4 && !matches!(atomic, Atomic::AddF64)),
        "the operator's ATOMIC does not exist for items of this size"
    );
    Some(match atomic {
        Atomic::Add => Update::Add,
        Atomic::AddF64 => Update::AddFloat,
        Atomic::Min => Update::Min,
        Atomic::Max => Update::Max,
        Atomic::MinSigned => Update::MinSigned,
        Atomic::MaxSigned => Update::MaxSigned,
        Atomic::And => Update::And,
        Atomic::Or => Update::Or,
        Atomic::Xor => Update::Xor,
    })
}

#[inline(always)]
fn checked<T>(item: T) -> T {
    const { assert!(size_of::<T>() <= MAX_ELEMENT_BYTES, "an item may have up to 64 bytes") };
    item
}

impl<O: Operator<Identity = <O as Operator>::Item>> Combine for Custom<O> {
    same_when_near!();

    const ATOMIC: Option<Update> = declared_atomic::<O>();

    #[inline(always)]
    fn identity(self) -> O::Item {
        self.0.identity()
    }

    #[inline(always)]
    fn lift(self, item: O::Item, _: u64) -> O::Item {
        checked(item)
    }

    #[inline(always)]
    fn combine(self, left: O::Item, right: O::Item) -> O::Item {
        self.0.combine(left, right)
    }

    #[inline(always)]
    fn finish(self, acc: O::Item, _: u64) -> O::Item {
        acc
    }

    #[inline(always)]
    fn resume(self, output: O::Item) -> O::Item {
        output
    }

    #[inline(always)]
    fn neutral(self) -> O::Item {
        self.0.identity()
    }
}

impl<O: Operator> Combine for Lifted<O> {
    same_when_near!();

    #[inline(always)]
    fn identity(self) -> Self::Acc {
        Pair::zeroed()
    }

    #[inline(always)]
    fn lift(self, item: O::Item, _: u64) -> Self::Acc {
        Pair(1, checked(item))
    }

    #[inline(always)]
    fn combine(self, left: Self::Acc, right: Self::Acc) -> Self::Acc {
        match (self.has_result(left), self.has_result(right)) {
            (true, true) => Pair(1, self.0.combine(left.1, right.1)),
            (has_left, _) => warpfold_device::words::select(has_left, left, right),
        }
    }

    #[inline(always)]
    fn finish(self, acc: Self::Acc, _: u64) -> O::Item {
        acc.1
    }

    #[inline(always)]
    fn resume(self, output: O::Item) -> Self::Acc {
        Pair(1, output)
    }

    #[inline(always)]
    fn has_result(self, Pair(valid, _): Self::Acc) -> bool {
        valid != 0
    }
}
