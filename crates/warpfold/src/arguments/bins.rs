//! Even bins, and the constants with which kernels find them exactly.

use std::ops::{Range, RangeInclusive};

use warpfold_abi::binning::{Direct, EvenFloat, EvenInt, Rule, Scaled, even_edge};
use warpfold_abi::element::Bits;
use warpfold_abi::order::rank;

use crate::error::limit_len;
use crate::runtime::Call;
use crate::{Element, Error, Result, bf16};

/// The most bins in one call.
pub const MAX_BINS: u64 = u32::MAX as u64 - 1;

/// Refuses a number of bins that is zero or too great.
pub fn bin_count(argument: &'static str, bins: u64) -> Result<u32> {
    limit_len(argument, bins, MAX_BINS)?;
    if bins == 0 { Err(Error::Empty { argument }) } else { Ok(bins as u32) }
}

/// The bins for samples of type `T`: [`Bins`] or [`Edges`](crate::Edges).
pub trait Binning<T: Element> {
    /// The number of bins.
    fn count(&self) -> usize;

    /// `B` is as wide as `T`.
    #[doc(hidden)]
    fn rule<B: Bits>(&self, call: &mut Call) -> Result<Rule<B>>;
}

/// `low..high` or `low..=high`.
pub trait Interval<T> {
    /// The two ends, and whether the upper one is included.
    fn ends(self) -> (T, T, bool);
}

impl<T> Interval<T> for Range<T> {
    fn ends(self) -> (T, T, bool) {
        (self.start, self.end, false)
    }
}

impl<T> Interval<T> for RangeInclusive<T> {
    fn ends(self) -> (T, T, bool) {
        let (low, high) = self.into_inner();
        (low, high, true)
    }
}

/// Bins of equal width. `E` is the samples' own type for integers, and `f64` for all floats.
///
/// An integer `x` is in bin `(x - low) * count / (high - low)`, as exact arithmetic has it. A float
/// is in bin `i` exactly when `edge[i] <= x < edge[i + 1]`, for the [`edges`](Self::edges). NaN and
/// samples out of range are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bins<E> {
    low: E,
    high: E,
    closed: bool,
    count: u32,
    /// The [`exact_scale`] of integers, which is too slow to find for each call.
    scale: Option<(u32, u32)>,
}

impl<E: Element<Edge = E>> Bins<E> {
    /// `count` bins over `low..high`, or over `low..=high`, which closes the last bin as NumPy does.
    pub fn even(range: impl Interval<E>, count: usize) -> Result<Self> {
        let (low, high, closed) = range.ends();
        check_edges(&[low, high])?;
        let count = bin_count("bins", count as u64)?;
        let scale = (E::INFINITY_BITS.is_none() && size_of::<E>() <= 4)
            .then(|| exact_scale::<E>(count.into(), rank(high) - rank(low), closed));
        let bins = Self { low, high, closed, count, scale: scale.flatten() };
        let (low, high, step) = (low.to_f64(), high.to_f64(), bins.step());
        // Eight units in the last place keep the rounded edges in order, and a guess within one bin.
        let distinct = step.is_normal() && step >= 8.0 * f64::EPSILON * low.abs().max(high.abs());
        if E::INFINITY_BITS.is_some() && !(distinct && step.recip().is_normal()) {
            return Err(Error::BadBinWidth { low, high, bins: bins.count() });
        }
        Ok(bins)
    }

    /// The number of bins.
    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// The `count + 1` edges, as NumPy's `linspace` computes them. Integers' are only the nearest `f64`.
    pub fn edges(&self) -> impl Iterator<Item = f64> + use<E> {
        let (low, step) = (self.low.to_f64(), self.step());
        (0..self.count).map(move |index| even_edge(low, step, index)).chain([self.high.to_f64()])
    }

    fn step(&self) -> f64 {
        (self.high.to_f64() - self.low.to_f64()) / f64::from(self.count)
    }

    fn integer_rule<B: Bits>(&self) -> Rule<B> {
        let (low, count) = (B::Word::from_low_bits(self.low.bits()), u64::from(self.count));
        let width = rank(self.high) - rank(self.low);
        let span = width - u64::from(!self.closed);
        if span == count - 1 {
            return Rule::Direct(Direct { low });
        }
        if let Some((scale, shift)) = self.scale {
            return Rule::Scaled(Scaled { low: self.low.bits() as u32, scale, shift });
        }
        // Long division of the remainder by the width, rounded up, to twice a sample's bits.
        let (remainder, divisor) = (u128::from(count % width), u128::from(width));
        let fraction = match size_of::<B>() {
            1 | 2 => (remainder << 32).div_ceil(divisor),
            4 => (remainder << 64).div_ceil(divisor),
            _ => {
                (((remainder << 64) / divisor) << 64)
                    + (((remainder << 64) % divisor) << 64).div_ceil(divisor)
            }
        };
        Rule::EvenInt(EvenInt {
            low,
            span: B::Word::from_low_bits(span),
            whole: (count / width) as u32,
            fraction: [fraction as u64, (fraction >> 64) as u64],
            last: self.count - 1,
        })
    }

    fn float_rule<B: Bits>(&self, brain: bool) -> Rule<B> {
        let (low, high, step, count) =
            (self.low.to_f64(), self.high.to_f64(), self.step(), f64::from(self.count));
        let (scale, double) = (step.recip(), size_of::<B>() == 8);
        let rounded = |value: f64| if double { value } else { f64::from(value as f32) };
        let bits = |value: f64| {
            B::Word::from_low_bits(if double {
                value.to_bits()
            } else {
                (value as f32).to_bits().into()
            })
        };

        // A bound on the guess's error, in bins: from rounding `low`, from the edges' own roundings,
        // from the guess's three, and in `f64` from one more that its scale has. Three bins more
        // cover the roundings that do not grow with the count.
        let unit = if double { f64::EPSILON } else { f32::EPSILON.into() } / 2.0;
        let offset =
            scale * ((low - rounded(low)).abs() + 4.0 * f64::EPSILON * low.abs().max(high.abs()));
        let error = offset + if double { 4.01 } else { 3.01 } * unit * (count + 3.0);
        let (steps, guess_scale) = (count + 1.0, scale / (count + 1.0));
        let is_normal =
            if double { guess_scale.is_normal() } else { (guess_scale as f32).is_normal() };
        let representable = rounded(2.0 * (high - low)).is_finite() && is_normal;
        let trusted = representable && error < 0.5 && self.count < 1 << 22;
        Rule::EvenFloat(EvenFloat {
            guess_low: bits(low),
            guess_scale: bits(guess_scale),
            guess_start: bits(0.5 / steps),
            guess_margin: bits(if trusted { 0.5 - error } else { 0.0 }),
            guess_steps: bits(steps),
            low,
            step,
            scale,
            high: if self.closed { high } else { high.next_down() },
            last: self.count - 1,
            brain,
        })
    }
}

/// A scale and a shift for which `distance * scale >> (32 + shift)` is the bin of each distance in a
/// range of `width`, and past the last bin for all greater distances. A narrow `B` needs no shift.
fn exact_scale<B>(count: u64, width: u64, closed: bool) -> Option<(u32, u32)> {
    if count >= width || width > u32::MAX.into() {
        return None;
    }
    // With the common factor taken out, quotients that are not whole are `1 / steps` from any that is.
    let (mut common, mut rest) = (width, count);
    while rest != 0 {
        (common, rest) = (rest, common % rest);
    }
    let shift = if size_of::<B>() <= 2 { 0 } else { ((width - 1) / count).ilog2() };
    let steps = u128::from(width / common);
    let exact = u128::from(count / common) << (32 + shift);
    // A scale that is too large by less than a step over the whole width changes no bin. One that is
    // too small by as much moves only whole quotients, which suits a closed range with none but its end.
    let scale = if closed { (exact - 1) / steps } else { exact.div_ceil(steps) };
    let error = (scale * steps).abs_diff(exact) * u128::from(width + 1);
    let suits = error < 1 << (32 + shift) && (!closed || common == 1);
    Some((scale.try_into().ok().filter(|_| suits)?, shift))
}

impl<T: Element<Edge = E>, E: Element<Edge = E>> Binning<T> for Bins<E> {
    fn count(&self) -> usize {
        self.count as usize
    }

    fn rule<B: Bits>(&self, _: &mut Call) -> Result<Rule<B>> {
        Ok(match T::INFINITY_BITS {
            None => self.integer_rule(),
            infinity => self.float_rule(infinity == bf16::INFINITY_BITS),
        })
    }
}

/// Refuses edges that are not finite or do not increase.
pub fn check_edges<E: Element>(edges: &[E]) -> Result<()> {
    for (index, &[left, right]) in edges.array_windows().enumerate() {
        if !(left < right && left.to_f64().is_finite() && right.to_f64().is_finite()) {
            return Err(Error::BadEdges { index, left: left.to_f64(), right: right.to_f64() });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::exact_scale;

    /// Bins never fall as the distance grows, so it is enough to look at both sides of each edge.
    #[test]
    fn a_scale_is_exact_at_every_edge() {
        let wide = [65_535, 65_536, 256_000, 1_000_003, 3 << 30, u32::MAX.into()];
        let mut scaled = 0;
        for (width, count) in (2..200).chain(wide).flat_map(|w| (1..260).map(move |c| (w, c))) {
            let of_both_kinds = |closed| {
                let narrow = exact_scale::<u16>(count, width, closed).filter(|_| width < 1 << 16);
                [exact_scale::<u32>(count, width, closed), narrow].map(|found| (closed, found))
            };
            for (closed, found) in [false, true].into_iter().flat_map(of_both_kinds) {
                let Some((scale, shift)) = found else { continue };
                let bin = |distance: u64| (distance * u64::from(scale)) >> (32 + shift);
                for edge in 1..=count {
                    let first = (edge * width).div_ceil(count) + u64::from(closed && edge == count);
                    let found = [bin(first - 1), bin(first)];
                    assert_eq!(found, [edge - 1, edge], "{count} bins over {width}, {closed}");
                }
                scaled += 1;
            }
        }
        assert!(scaled > 60_000, "only {scaled} have a scale");
        assert!(
            exact_scale::<u32>(256, 256_000, false)
                .and(exact_scale::<u16>(256, 65_535, true))
                .is_some()
        );
    }
}
