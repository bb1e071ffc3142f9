//! From samples to bins.

use bytemuck::Pod;
use warpfold_abi::binning::{Direct, Edges, EvenFloat, EvenInt, Rule, Scaled, even_edge};
use warpfold_abi::element::{Bits, Word};
use warpfold_abi::memory::Address;
use warpfold_abi::order::raise;
use warpfold_device::{Chunk, Global, arch};

use super::slots::NO_SLOT;

/// A rule for samples with the bits `B`.
pub trait Apply<B: Bits>: Copy {
    /// Each sample's bin, or a number past the last bin.
    ///
    /// # Safety
    /// The rule's edges, if it has any, are readable.
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N];
}

impl<B: Bits> Apply<B> for Rule<B> {
    #[inline(always)]
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N] {
        // SAFETY: the caller's contract.
        unsafe {
            match self {
                Self::Direct(rule) => rule.apply(samples),
                Self::Scaled(_) if size_of::<B>() == 8 => [NO_SLOT; N],
                Self::Scaled(rule) => rule.apply(samples),
                Self::EvenInt(rule) => rule.apply(samples),
                Self::EvenFloat(_) if size_of::<B>() == 1 => [NO_SLOT; N],
                Self::EvenFloat(rule) => rule.apply(samples),
                Self::Edges(rule) => rule.apply(samples),
            }
        }
    }
}

/// A sample less `low`, wrapping at the sample's width, so that signed samples need no other form.
#[inline(always)]
fn distance<B: Bits, const N: usize>(samples: Chunk<B, N>, item: usize, low: B::Word) -> u64 {
    if !Chunk::<B, N>::PACKED {
        return B::from_low_bits(B::Word::from(samples.get(item)).minus(low).into()).into();
    }
    // Subtracting in place borrows only from the items above.
    let (word, shift) = (item * size_of::<B>() / 4, item * size_of::<B>() % 4 * 8);
    let moved = arch::pin(samples.word(word).wrapping_sub((low.into() as u32) << shift));
    (moved >> shift & u32::MAX >> B::SPARE).into()
}

impl<B: Bits> Apply<B> for Direct<B> {
    #[inline(always)]
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N] {
        let mut bins = [0; N];
        for item in 0..N {
            bins[item] = distance(samples, item, self.low).min(NO_SLOT.into()) as u32;
        }
        bins
    }
}

impl<B: Bits> Apply<B> for Scaled {
    #[inline(always)]
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N] {
        let (mut bins, shift) = ([0; N], if size_of::<B>() <= 2 { 0 } else { self.shift % 32 });
        for item in 0..N {
            let distance = distance(samples, item, self.low.into()) as u32;
            bins[item] = arch::multiply_high(distance, self.scale) >> shift;
        }
        bins
    }
}

impl<B: Bits> Apply<B> for EvenInt<B> {
    #[inline(always)]
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N] {
        let [low, high] = self.fraction;
        let mut bins = [0; N];
        for item in 0..N {
            let distance = distance(samples, item, self.low);
            let fraction = match size_of::<B>() {
                1 | 2 => arch::multiply_high(distance as u32, low as u32),
                4 => {
                    let carried = arch::multiply_high(distance as u32, low as u32).into();
                    arch::split(arch::multiply_add_wide(
                        distance as u32,
                        (low >> 32) as u32,
                        carried,
                    ))[1]
                }
                _ => {
                    let times = |word: u64| u128::from(distance) * u128::from(word);
                    ((times(high) + (times(low) >> 64)) >> 64) as u32
                }
            };
            // Pinned, or else the range check becomes a branch around the multiplications.
            let bin = arch::pin((distance as u32).wrapping_mul(self.whole).wrapping_add(fraction));
            bins[item] = if B::Word::from_low_bits(distance) <= self.span {
                bin.min(self.last)
            } else {
                NO_SLOT
            };
        }
        bins
    }
}

/// The value of a float sample of up to 32 bits.
#[inline(always)]
fn narrow_value<B: Bits>(rule: EvenFloat<B>, sample: B) -> f32 {
    let bits = sample.into() as u32;
    match size_of::<B>() {
        2 if rule.brain => f32::from_bits(bits << 16),
        2 => arch::half_to_f32(bits as u16),
        _ => f32::from_bits(bits),
    }
}

/// `a * b + c`, cut to `0.0..=1.0`. NaN becomes 0.
#[inline(always)]
#[allow(clippy::manual_clamp, reason = "`clamp` keeps NaN")]
fn saturating_fma_f64(a: f64, b: f64, c: f64) -> f64 {
    arch::fma_f64(a, b, c).max(0.0).min(1.0)
}

/// Sets each of `$bins` to the bin whose middle is nearest to its `$value`, with -1 and the number of
/// bins for those outside. Gives a bit for each that rounding errors may have changed.
macro_rules! guess {
    ($float:ident, $bits:ty, $fma:path, $saturating_fma:path; $rule:expr, $bins:expr, $value:expr) => {{
        // Adding this rounds to an integer, which it leaves in the low bits.
        const ROUND: $float = (3u64 << ($float::MANTISSA_DIGITS - 2)) as $float;
        let field = |bits: B::Word| $float::from_bits(bits.into() as $bits);
        let (steps, margin) = (field($rule.guess_steps), field($rule.guess_margin));
        let mut off_middle = [0.0; N];
        for item in 0..N {
            let from_low = $value(item) - field($rule.guess_low);
            let place =
                $saturating_fma(from_low, field($rule.guess_scale), field($rule.guess_start));
            let rounded = $fma(place, steps, ROUND);
            $bins[item] = (rounded.to_bits() as u32).wrapping_sub(ROUND.to_bits() as u32 + 1);
            off_middle[item] = $fma(place, steps, ROUND - rounded).abs();
        }
        let (mut all_sure, mut unsure) = (true, 0u32);
        for item in 0..N {
            all_sure &= off_middle[item] < margin;
        }
        if !all_sure {
            // Pinned, so that this stays a branch which most chunks skip.
            unsure = arch::pin(0);
            for item in 0..N {
                unsure |= u32::from(off_middle[item] >= margin) << item;
            }
        }
        unsure
    }};
}

impl<B: Bits> Apply<B> for EvenFloat<B> {
    #[inline(always)]
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N] {
        let mut bins = [0; N];
        let wide = |item| f64::from_bits(samples.get(item).into());
        let narrow = |item| narrow_value(self, samples.get(item));
        let mut unsure = match size_of::<B>() {
            8 => guess!(f64, u64, arch::fma_f64, saturating_fma_f64; self, bins, wide),
            _ => guess!(f32, u32, arch::fma_f32, arch::saturating_fma_f32; self, bins, narrow),
        };
        while unsure != 0 {
            let item = arch::highest_bit(unsure);
            unsure &= arch::low_bits(item);
            let sample = samples.pick(item);
            let value = match size_of::<B>() {
                8 => f64::from_bits(sample.into()),
                _ => narrow_value(self, sample).into(),
            };
            let bin = between_edges(self, value);
            for other in 0..N {
                bins[other] = if other as u32 == item { bin } else { bins[other] };
            }
        }
        bins
    }
}

/// Decides by the edges themselves. The host keeps bins wide enough for the estimate to be within one.
#[inline(always)]
fn between_edges<B: Bits>(rule: EvenFloat<B>, value: f64) -> u32 {
    let estimate = arch::f64_to_u32((value - rule.low) * rule.scale).min(rule.last);
    let below = value < even_edge(rule.low, rule.step, estimate);
    let above = (estimate < rule.last)
        & (value >= even_edge(rule.low, rule.step, estimate.wrapping_add(1)));
    let bin = estimate.wrapping_add(above.into()).wrapping_sub(below.into());
    if (value >= rule.low) & (value <= rule.high) { bin } else { NO_SLOT }
}

impl<B: Bits> Apply<B> for Edges<B> {
    /// All samples step through their searches together, so that their loads overlap.
    #[inline(always)]
    unsafe fn apply<const N: usize>(self, samples: Chunk<B, N>) -> [u32; N] {
        let mut ranks = [self.sign; N];
        for item in 0..N {
            let sample = samples.get(item);
            ranks[item] =
                B::Word::from(sample) ^ (raise(sample).spread_sign() & self.magnitude) ^ self.sign;
        }
        let (mut bins, mut span) = ([0u32; N], self.span);
        // SAFETY: cells are cut to the guide, whose bins each have `span` starts from theirs on.
        unsafe {
            for item in 0..N {
                let cell = (ranks[item].minus(self.first_rank) >> self.cell_bits)
                    .min(self.last_cell.into());
                bins[item] = look_up(self.guide, cell.into() as u32);
            }
            while span > 1 {
                let half = span / 2;
                for item in 0..N {
                    let middle = bins[item] + half;
                    bins[item] = if look_up(self.starts, middle) <= ranks[item] {
                        middle
                    } else {
                        bins[item]
                    };
                }
                span -= half;
            }
        }
        for item in 0..N {
            if (ranks[item] < self.first_rank) | (ranks[item] > self.last_rank) {
                bins[item] = NO_SLOT;
            }
        }
        bins
    }
}

/// `table[index]`, which exists.
#[inline(always)]
unsafe fn look_up<T: Pod>(table: Address<T>, index: u32) -> T {
    // SAFETY: the caller's contract.
    unsafe { Global::new(arch::multiply_add_wide(index, size_of::<T>() as u32, table.0)).load() }
}
