//! Moves the data of an access that has passed its checks.

use super::registers::Registers;
use crate::kernel::{Access, Atomic};
use crate::lanes::{Mask, WARP, each, for_each, ones};
use crate::memory::{Storage, Value};
use crate::ptx::Type;

/// Where in a storage each lane's bytes start.
pub type Offsets = [usize; WARP];

/// A lane that would leave a never-written value in `storage`.
#[inline]
pub fn leak(
    access: &Access,
    lanes: Mask,
    registers: &Registers,
    storage: &impl Storage,
    offsets: &Offsets,
) -> Option<usize> {
    let mask = access.element.mask();
    let in_operand = access.operands.iter().find_map(|&slot| {
        each(lanes & registers.tainted(slot))
            .find(|&lane| registers.get(slot, lane).unwritten & mask != 0)
    });
    let inherits = access.atomic.as_ref().is_some_and(|atomic| !atomic.is_exchange);
    in_operand.or_else(|| {
        each(if inherits { lanes } else { 0 })
            .find(|&lane| storage.read(offsets[lane], mask).unwritten != 0)
    })
}

/// Carries out `access` in `lanes`, each at its offset, and says whether memory changed.
#[inline(never)]
pub fn transfer(
    access: &Access,
    lanes: Mask,
    registers: &mut Registers,
    storage: &mut impl Storage,
    offsets: &Offsets,
) -> bool {
    if let Some(atomic) = &access.atomic {
        return update(access, atomic, lanes, registers, storage, offsets);
    }
    load(access, lanes, registers, storage, offsets);
    store(access, lanes, registers, storage, offsets)
}

/// The elements of a vector that share a word move together. For each such group, this gives its
/// first byte within the vector and the mask of its bits.
#[inline(always)]
fn by_word<T>(element: Type, elements: &[T]) -> impl Iterator<Item = (usize, u64, &[T])> {
    let bits = element.bytes() * 8;
    let groups = elements.chunks((u64::BITS / bits) as usize).enumerate();
    groups.map(move |(word, group)| (word * 8, ones(bits * group.len() as u32), group))
}

#[inline(always)]
fn load(
    access: &Access,
    lanes: Mask,
    registers: &mut Registers,
    storage: &impl Storage,
    offsets: &Offsets,
) {
    let (element, mask) = (access.element, access.element.mask());
    for (start, group_mask, group) in by_word(element, &access.results) {
        let (mut bits, mut unwritten) = ([0; WARP], [0; WARP]);
        for_each(
            lanes,
            #[inline(always)]
            |lane| {
                let value = storage.read(offsets[lane] + start, group_mask);
                (bits[lane], unwritten[lane]) = (value.bits, value.unwritten);
            },
        );
        let (bits, unwritten) = (&bits, &unwritten);
        for (index, &(register, width)) in group.iter().enumerate() {
            let shift = index as u32 * element.bytes() * 8;
            let part = move |word: u64| element.extend(word >> shift & mask) & width;
            registers.fill(
                register,
                lanes,
                #[inline(always)]
                move |lane| Value { bits: bits[lane], unwritten: unwritten[lane] }.map(part),
            );
        }
    }
}

/// Says whether memory changed.
#[inline(always)]
fn store(
    access: &Access,
    lanes: Mask,
    registers: &Registers,
    storage: &mut impl Storage,
    offsets: &Offsets,
) -> bool {
    let (element, mask, mut changed) = (access.element, access.element.mask(), false);
    for (start, group_mask, group) in by_word(element, &access.operands) {
        let (mut bits, mut unwritten) = ([0; WARP], [0; WARP]);
        for (index, &slot) in group.iter().enumerate() {
            let shift = index as u32 * element.bytes() * 8;
            for (word, value) in bits.iter_mut().zip(registers.lanes(slot)) {
                *word |= (value & mask) << shift;
            }
            for lane in each(lanes & registers.tainted(slot)) {
                unwritten[lane] |= (registers.get(slot, lane).unwritten & mask) << shift;
            }
        }
        for_each(
            lanes,
            #[inline(always)]
            |lane| {
                let value = Value { bits: bits[lane], unwritten: unwritten[lane] };
                changed |= storage.write(offsets[lane] + start, group_mask, value);
            },
        );
    }
    changed
}

/// Applies an atomic operation for one lane after another.
fn update<S: Storage>(
    access: &Access,
    atomic: &Atomic,
    lanes: Mask,
    registers: &mut Registers,
    storage: &mut S,
    offsets: &Offsets,
) -> bool {
    let (mask, b, c) = (access.element.mask(), access.operands[0], access.operands[1]);
    let tainted = registers.tainted(b) | registers.tainted(c);
    let (b, c) = (registers.lanes(b), registers.lanes(c));
    let (mut old, mut changed) = ([Value::written(0); WARP], false);
    for lane in each(lanes) {
        let a = storage.read(offsets[lane], mask);
        let is_unwritten = tainted >> lane & 1 != 0 || a.unwritten != 0 && !atomic.is_exchange;
        let bits = (atomic.update)(a.bits, b[lane], c[lane], S::IS_GLOBAL);
        changed |= storage.write(
            offsets[lane],
            mask,
            Value { bits, unwritten: if is_unwritten { mask } else { 0 } },
        );
        old[lane] = a;
    }
    if let Some(&(register, _)) = access.results.first() {
        registers.fill(register, lanes, |lane| old[lane]);
    }
    changed
}
