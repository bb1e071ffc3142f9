//! The table of built-in kernels.
//!
//! The device side expands each row into an entry point, and the host side into the trait impl
//! that embeds its PTX. A combination with no row is therefore a compile error.

pub use crate::binning::{Axes, Bytes, Channels, Indices, Samples};
pub use crate::element::{Float, Int, bf16, f16};
use crate::fold::Fold;
pub use crate::fold::{Add, And, ArgExtreme, Extreme, Extremes, Matches, Multiply, Or, Tally, Xor};
use crate::input::Mapped;
pub use crate::input::{Changes, Items, Mask, Matching, RecordChanges, Units};
pub use crate::kernel::*;
use crate::map::Map;
pub use crate::map::{Gather, Ramp};

pub type Over<F> = Items<<F as Fold>::Item>;
pub type ReduceBy<F> = Reduce<Over<F>, F>;
pub type RowsBy<F> = Rows<Over<F>, F>;
pub type ScanBy<F> = Scan<Over<F>, F>;
pub type ReduceSegmentsBy<F> = ReduceSegments<Over<F>, F>;
pub type ScanSegmentsBy<F> = ScanSegments<Over<F>, F>;
pub type SelectValues<I> = Select<I, Values>;
pub type SelectPicked<I> = Select<I, Picked>;
pub type SelectMoved<I> = Select<I, Moved>;
pub type SelectRuns<I> = Select<I, Runs>;
pub type Counts<S> = Bins<S, Units, Tally>;
pub type Grid<B> = Axes<Samples<B>, Samples<B>>;
pub type Weighted<B, F> = Bins<Samples<B>, Over<F>, F>;
pub type ByIndex<B, F> = Bins<Indices<B>, Over<F>, F>;
pub type StoreMap<M> = Store<Mapped<M, <M as Map>::Output>>;

/// Calls `$entry!(name, KernelType)` for each built-in kernel of `$family`, or of `all`.
#[macro_export]
macro_rules! table {
    (all, $entry:ident) => {
        $crate::table!(reduce, $entry);
        $crate::table!(rows, $entry);
        $crate::table!(segments, $entry);
        $crate::table!(segmented_scan, $entry);
        $crate::table!(scan, $entry);
        $crate::table!(select, $entry);
        $crate::table!(histogram, $entry);
        $crate::table!(by_index, $entry);
        $crate::table!(elementwise, $entry);
    };
    (reduce, $entry:ident) => {
        $crate::rows!($entry, "reduce_", |X| ReduceBy<X>;
            @sums @narrow_sums
            "sum_i8_32" Add<i8, u32>, "sum_u16_32" Add<u16, u32>, "sum_i16_32" Add<i16, u32>,
            "sum_i8_64" Add<i8, u64>, "sum_u16_64" Add<u16, u64>, "sum_i16_64" Add<i16, u64>,
            "sum_u64_128" Add<u64, u128>, "sum_i64_128" Add<i64, u128>, "sum_f32_64" Add<f32, f64>,
            "sum_b8" Add<u8, u32, u8>, "sum_b16" Add<u16, u32, u16>,
            "product_b8" Multiply<u8, u32, u8>, "product_b16" Multiply<u16, u32, u16>,
            "product_b32" Multiply<u32>, "product_b64" Multiply<u64>,
            "product_u8_64" Multiply<u8, u64>, "product_i8_64" Multiply<i8, u64>,
            "product_u16_64" Multiply<u16, u64>, "product_i16_64" Multiply<i16, u64>,
            "product_u32_64" Multiply<u32, u64>, "product_i32_64" Multiply<i32, u64>,
            "product_f16" Multiply<f16, f32>, "product_bf16" Multiply<bf16, f32>,
            "product_f32" Multiply<f32>, "product_f64" Multiply<f64>,
        );
        $crate::rows!($entry, "reduce_and_", |X| ReduceBy<And<X>>; @widths);
        $crate::rows!($entry, "reduce_or_", |X| ReduceBy<Or<X>>; @widths);
        $crate::rows!($entry, "reduce_xor_", |X| ReduceBy<Xor<X>>; @widths);
        $crate::rows!($entry, "reduce_extreme_", |X| ReduceBy<Extreme<X>>; @classes);
        $crate::rows!($entry, "reduce_extremes_", |X| ReduceBy<Extremes<X>>; @classes);
        $crate::rows!($entry, "reduce_arg_", |X| ReduceBy<ArgExtreme<X>>; @classes);
        $crate::rows!($entry, "reduce_count_", |X| ReduceBy<Matches<X>>; @classes);
    };
    (rows, $entry:ident) => {
        $crate::rows!($entry, "rows_", |X| RowsBy<X>; @sums @narrow_sums);
        $crate::rows!($entry, "rows_extreme_", |X| RowsBy<Extreme<X>>; @row_classes);
        $crate::rows!($entry, "rows_arg_", |X| RowsBy<ArgExtreme<X>>; @row_classes);
        $crate::rows!($entry, "columns_", |X| Columns<X>; @sums @narrow_sums);
        $crate::rows!($entry, "columns_extreme_", |X| Columns<Extreme<X>>; @row_classes);
    };
    (segments, $entry:ident) => {
        $crate::rows!($entry, "segments_", |X| ReduceSegmentsBy<X>; @sums @narrow_sums);
        $crate::rows!($entry, "segments_extreme_", |X| ReduceSegmentsBy<Extreme<X>>; @classes);
        $crate::rows!($entry, "segments_arg_", |X| ReduceSegmentsBy<ArgExtreme<X>>; @wide_classes);
        $crate::rows!($entry, "segments_", |X| X; "plan" PlanCuts, "expand" Expand,);
    };
    (segmented_scan, $entry:ident) => {
        $crate::rows!($entry, "segscan_", |X| ScanSegmentsBy<X>; @sums @narrow_sums);
        $crate::rows!($entry, "segscan_extreme_", |X| ScanSegmentsBy<Extreme<X>>; @wide_classes);
    };
    (scan, $entry:ident) => {
        $crate::rows!($entry, "scan_", |X| ScanBy<X>;
            @sums @narrow_sums
            "sum_b8" Add<u8, u32, u8>, "sum_b16" Add<u16, u32, u16>,
            "sum_i8_64" Add<i8, u64>, "sum_u16_64" Add<u16, u64>, "sum_i16_64" Add<i16, u64>,
        );
        $crate::rows!($entry, "scan_extreme_", |X| ScanBy<Extreme<X>>; @wide_classes);
    };
    (select, $entry:ident) => {
        $crate::rows!($entry, "select_values_", |X| SelectValues<Matching<X>>; @classes);
        $crate::rows!($entry, "select_picked_", |X| SelectPicked<Matching<X>>; @classes);
        $crate::rows!($entry, "select_picked_", |X| SelectPicked<X>;
            "mask" Mask, "changes" RecordChanges,
        );
        $crate::rows!($entry, "select_moved_", |X| SelectMoved<Matching<X>>; @classes);
        $crate::rows!($entry, "select_moved_", |X| SelectMoved<X>; "mask" Mask,);
        $crate::rows!($entry, "select_unique_", |X| SelectValues<Changes<X>>; @widths);
        $crate::rows!($entry, "select_runs_", |X| SelectRuns<Changes<X>>; @widths);
        $crate::rows!($entry, "select_runs_", |X| SelectRuns<X>; "records" RecordChanges,);
    };
    (histogram, $entry:ident) => {
        $crate::rows!($entry, "histogram_", |X| Counts<X>; "b8" Bytes, "channels_b8" Channels<Bytes>,);
        $crate::rows!($entry, "histogram_", |X| Counts<Samples<X>>; "b16" u16, @wide);
        $crate::rows!($entry, "histogram_channels_", |X| Counts<Channels<Samples<X>>>; "b16" u16, @wide);
        $crate::rows!($entry, "histogram_grid_", |X| Counts<Grid<X>>; @widths);
        $crate::rows!($entry, "histogram_b8_", |X| Weighted<u8, X>; @bin_sums);
        $crate::rows!($entry, "histogram_b16_", |X| Weighted<u16, X>; @bin_sums);
        $crate::rows!($entry, "histogram_b32_", |X| Weighted<u32, X>; @bin_sums);
        $crate::rows!($entry, "histogram_b64_", |X| Weighted<u64, X>; @bin_sums);
    };
    (by_index, $entry:ident) => {
        $crate::rows!($entry, "by_index_b32_", |X| ByIndex<u32, X>; @bin_folds);
        $crate::rows!($entry, "by_index_b64_", |X| ByIndex<u64, X>; @bin_folds);
    };
    (elementwise, $entry:ident) => {
        $crate::rows!($entry, "ramp_", |X| StoreMap<Ramp<X>>; @widths "f32" f32, "f64" f64,);
        $crate::rows!($entry, "gather_by32_", |X| StoreMap<Gather<X, u32>>; @widths);
        $crate::rows!($entry, "gather_by64_", |X| StoreMap<Gather<X, u64>>; @widths);
        $crate::rows!($entry, "scatter_by32_", |X| Scatter<X, u32>; @widths);
        $crate::rows!($entry, "scatter_by64_", |X| Scatter<X, u64>; @widths);
        $crate::rows!($entry, "mask_", |X| MaskOf<Matching<X>>; @classes);
    };
}

/// Makes a row of the kernel `$kernel` for each `"suffix" Type,` in the list, with that type as
/// `$x`. An `@name` stands for a list that several kernels share.
#[macro_export]
macro_rules! rows {
    ($entry:ident, $prefix:literal, |$x:ident| $kernel:ty;) => {};
    ($entry:ident, $prefix:literal, |$x:ident| $kernel:ty; $suffix:literal $type:ty, $($rest:tt)*) => {
        const _: () = {
            use $crate::table::*;
            type $x = $type;
            $entry!(concat!($prefix, $suffix), $kernel);
        };
        $crate::rows!($entry, $prefix, |$x| $kernel; $($rest)*);
    };
    ($entry:ident, $prefix:literal, |$x:ident| $kernel:ty; @$list:ident $($rest:tt)*) => {
        $crate::list!($list, $entry, $prefix, |$x| $kernel;);
        $crate::rows!($entry, $prefix, |$x| $kernel; $($rest)*);
    };
}

/// The lists that [`rows!`] takes by name.
#[macro_export]
macro_rules! list {
    (wide, $($row:tt)*) => { $crate::rows!($($row)* "b32" u32, "b64" u64,); };
    (widths, $($row:tt)*) => { $crate::rows!($($row)* "b8" u8, "b16" u16, @wide); };
    (wide_classes, $($row:tt)*) => {
        $crate::rows!($($row)* "i32" Int<u32>, "i64" Int<u64>, "f32" Float<u32>, "f64" Float<u64>,);
    };
    (row_classes, $($row:tt)*) => {
        $crate::rows!($($row)* "i8" Int<u8>, "f16" Float<u16>, @wide_classes);
    };
    (classes, $($row:tt)*) => { $crate::rows!($($row)* "i16" Int<u16>, @row_classes); };
    (sums, $($row:tt)*) => {
        $crate::rows!($($row)*
            "sum_b32" Add<u32>, "sum_b64" Add<u64>, "sum_f32" Add<f32>, "sum_f64" Add<f64>,
            "sum_u32_64" Add<u32, u64>, "sum_i32_64" Add<i32, u64>,
        );
    };
    (narrow_sums, $($row:tt)*) => {
        $crate::rows!($($row)*
            "sum_u8_32" Add<u8, u32>, "sum_u8_64" Add<u8, u64>,
            "sum_f16" Add<f16, f32>, "sum_bf16" Add<bf16, f32>,
        );
    };
    (bin_sums, $($row:tt)*) => {
        $crate::rows!($($row)*
            "sum_b32" Add<u32>, "sum_b64" Add<u64>, "sum_f32" Add<f32, f64, f32>, "sum_f64" Add<f64>,
        );
    };
    (bin_folds, $($row:tt)*) => {
        $crate::rows!($($row)*
            @bin_sums
            "sum_u32_64" Add<u32, u64>, "sum_i32_64" Add<i32, u64>, "sum_f32_64" Add<f32, f64>,
            "sum_u8_32" Add<u8, u32>, "sum_u8_64" Add<u8, u64>,
            "sum_f16" Add<f16, f64, f32>, "sum_bf16" Add<bf16, f64, f32>,
            "extreme_i32" Extreme<Int<u32>>, "extreme_i64" Extreme<Int<u64>>,
            "extreme_f32" Extreme<Float<u32>>, "extreme_f64" Extreme<Float<u64>>,
        );
    };
}
