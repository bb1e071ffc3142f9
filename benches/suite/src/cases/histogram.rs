//! Histograms.

use warpfold::prelude::*;

use super::List;
use super::by_index::sort_and_sum;
use crate::budget::Budget;
use crate::data::{Number, Spread};
use crate::family::Family::{Histogram, HistogramForms, HistogramGlobal, HistogramShared};
use crate::problem::{Handle, Problem};

/// Describes `$bins` even bins of `$width` whole numbers each, with edges of type `$edge`.
macro_rules! even {
    ($sample:ty, $edge:ty, $bins:expr, $width:expr, $spread:expr) => {
        move |p: &mut Problem| {
            let (x, out) = even::<$sample>(p, $bins, $width, $spread);
            let last = if <$edge>::NAME == "f64" { $bins * $width } else { $bins * $width - 1 };
            let bins = Bins::even(<$edge>::of(0)..=<$edge>::of(last as i64), $bins).unwrap();
            p.warpfold(move |q, b| q.histogram(b.get(x), &bins, b.out(out)));
        }
    };
}

/// Tables are flushed once, so more bins need more items for each multiprocessor to show the
/// steady state.
pub(super) fn add(list: &mut List) {
    use Spread::{Equal, Uniform, Zipf};
    for spread in Spread::ALL {
        let name = |sample, bins| format!("histogram_{sample}_{bins}_{}", spread.name());
        let bytes = list.add(Histogram, name("u8", 256), even!(u8, u8, 256, 1, spread));
        if let Uniform = spread {
            bytes.on_whole_gpu(24);
        }
        bytes.steady(22, 2);
        let words = list.add(HistogramShared, name("i32", 4096), even!(i32, i32, 4096, 3, spread));
        if let Uniform = spread {
            words.on_whole_gpu(24);
        }
        words.steady(21, 2);
    }
    list.add(Histogram, "histogram_i32_4_uniform", even!(i32, i32, 4, 1000, Uniform));
    list.add(Histogram, "histogram_i32_256_uniform", even!(i32, i32, 256, 1000, Uniform))
        .on_whole_gpu(20);
    list.add(Histogram, "histogram_f32_256_uniform", even!(f32, f64, 256, 4096, Uniform));
    list.add(Histogram, "histogram_u16_256_zipf", even!(u16, u16, 256, 256, Zipf)).misaligned();
    list.add(HistogramShared, "histogram_f32_4096_uniform", even!(f32, f64, 4096, 256, Uniform))
        .steady(21, 2);
    list.add(HistogramShared, "histogram_i32_50000_uniform", even!(i32, i32, 50_000, 3, Uniform))
        .steady(23, 1)
        .on_whole_gpu(24);
    list.add(HistogramShared, "histogram_u16_50000_zipf", even!(u16, u16, 50_000, 1, Zipf))
        .steady(23, 1);
    for spread in [Uniform, Zipf, Equal] {
        let name = format!("histogram_i32_1000000_{}", spread.name());
        list.add(HistogramGlobal, name, even!(i32, i32, 1_000_000, 3, spread)).steady(22, 2);
    }

    list.add(HistogramForms, "histogram_edges_f32_256", edges);
    list.add(HistogramForms, "histogram_weighted_f32_256", weighted).steady(20, 2);
    list.add(HistogramForms, "histogram_2d_i32_64x64", two_dimensional).steady(21, 2);
    list.add(HistogramForms, "histogram_rgba_u8_256", rgba).steady(22, 2);
    list.add(HistogramForms, "histogram_onto_i32_256", onto);
    list.add(HistogramForms, "count_indices_i32_256", count_indices);
}

/// How often each of `bins` indices occurs.
pub fn tally(indices: impl Iterator<Item = usize>, bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins];
    indices.for_each(|index| counts[index] += 1);
    counts
}

/// Sets the budget for a table of `bins` accumulators of type `T`.
pub fn budget_bins<T>(p: &mut Problem, bins: usize) {
    p.budget.launches = 2;
    // An accumulator may be twice as wide as a bin, and scratch grows to twice what is needed.
    p.budget.scratch_for_bins = (4 * bins * size_of::<T>()) as u64;
    p.budget.few_atomics = bins * size_of::<T>() <= Budget::SHARED_BYTES;
}

/// Samples for `bins` bins of `width` whole numbers each, and their counts.
fn samples<T: Number>(
    p: &mut Problem,
    bins: usize,
    width: usize,
    spread: Spread,
) -> (Vec<T>, Vec<u32>) {
    let samples: Vec<T> = p.random.keys(p.items, bins * width, spread);
    let counts = tally(samples.iter().map(|sample| sample.whole() as usize / width), bins);
    budget_bins::<u32>(p, bins);
    if T::NAME == "f32" {
        p.budget.instr_per_byte = Budget::FLOAT_BINS_INSTR_PER_BYTE;
    }
    (samples, counts)
}

fn cub_even<T: Number>(p: &mut Problem, x: Handle<T>, out: Handle<u32>, bins: usize, width: usize) {
    let entry = format!("histogram_even_{}", T::NAME);
    p.cub(entry).values(x).out(out).groups(bins).upper((bins * width) as f64);
}

/// Adds samples and counts, and CUB's call on them. For floats `width` is a power of two, so that
/// CUB's rounding puts none in a neighbouring bin.
fn even<T: Number>(
    p: &mut Problem,
    bins: usize,
    width: usize,
    spread: Spread,
) -> (Handle<T>, Handle<u32>) {
    let (samples, counts) = samples(p, bins, width, spread);
    let (x, out) = (p.elements(&samples), p.output(&counts));
    cub_even(p, x, out, bins, width);
    (x, out)
}

fn count_indices(p: &mut Problem) {
    let (x, out) = even::<i32>(p, 256, 1, Spread::Uniform);
    p.warpfold(move |q, b| q.count_indices(b.get(x), b.out(out)));
}

/// The edges are the squares.
fn edges(p: &mut Problem) {
    let (samples, _) = samples::<f32>(p, 256, 256, Spread::Uniform);
    let counts = tally(samples.iter().map(|&sample| (sample as usize).isqrt()), 256);
    let edges: Vec<_> = (0..=256).map(|root| f64::from(root * root)).collect();
    let (x, out) = (p.input(&samples), p.output(&counts));
    let levels = p.input(&edges.iter().map(|&edge| edge as f32).collect::<Vec<_>>());
    p.warpfold_prepared(move |q, b| {
        let edges = Edges::half_open(q, &edges)?;
        Ok(Box::new(move |q| q.histogram(b.get(x), &edges, b.out(out))))
    });
    p.cub("histogram_range_f32").values(x).keys(levels).out(out).groups(256);
}

/// CUB has no weights: it gets each sample's bin, and sorts by that.
fn weighted(p: &mut Problem) {
    let (samples, _) = samples::<f32>(p, 256, 4096, Spread::Uniform);
    let keys: Vec<_> = samples.iter().map(|&sample| sample as u32 / 4096).collect();
    let (x, bin_of) = (p.input(&samples), p.cub_input(&keys));
    let (weights, out) = sort_and_sum::<f32>(p, (&keys, bin_of), 256);
    let bins = Bins::even(0.0..f64::from(256 * 4096), 256).unwrap();
    p.warpfold(move |q, b| q.weighted_histogram(b.get(x), &bins, b.get(weights), b.out(out)));
}

/// CUB gets one sample that combines both coordinates.
fn two_dimensional(p: &mut Problem) {
    let (cells, counts) = samples::<i32>(p, 64 * 64, 1, Spread::Uniform);
    let rows = p.input(&cells.iter().map(|cell| cell / 64 * 10).collect::<Vec<_>>());
    let columns = p.input(&cells.iter().map(|cell| cell % 64 * 10).collect::<Vec<_>>());
    let (cells, out) = (p.cub_input(&cells), p.output(&counts));
    let bins = Bins::even(0..640, 64).unwrap();
    p.warpfold(move |q, b| {
        q.histogram_2d((b.get(rows), &bins), (b.get(columns), &bins), b.out(out))
    });
    cub_even(p, cells, out, 64 * 64, 1);
}

fn rgba(p: &mut Problem) {
    let (samples, _) = samples::<u8>(p, 256, 1, Spread::Uniform);
    let slots = samples.iter().enumerate().map(|(at, &sample)| at % 4 * 256 + usize::from(sample));
    let (x, out) = (p.elements(&samples), p.output(&tally(slots, 4 * 256)));
    let bins = Bins::even(0..=255, 256).unwrap();
    p.warpfold(move |q, b| q.histogram_channels(b.get(x), 4, &bins, b.out(out)));
    p.cub("histogram_rgba_u8").values(x).out(out).groups(256).upper(256.0);
}

/// CUB starts from zero.
fn onto(p: &mut Problem) {
    let (samples, counts) = samples::<i32>(p, 256, 1000, Spread::Uniform);
    let raised: Vec<_> = counts.iter().map(|&count| u64::from(count) + 7).collect();
    let (x, out, plain) =
        (p.input(&samples), p.in_place(&[7; 256], &raised), p.cub_output(&counts));
    let bins = Bins::even(0..256_000, 256).unwrap();
    p.warpfold(move |q, b| q.histogram(b.get(x), &bins, Onto(b.out(out))));
    cub_even(p, x, plain, 256, 1000);
    p.budget.launches = 3;
}
