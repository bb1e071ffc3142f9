//! The kernels that stand for each algorithm, and where to look for their tests.

use crate::kernel_crate::{KERNEL_CRATES, KernelCrate};

/// A kernel to mutate.
pub struct Subject {
    pub kernel: &'static str,
    pub krate: KernelCrate,
    /// How the names start of the tests that may launch it.
    pub tests: &'static [&'static str],
}

const fn built_in(kernel: &'static str, tests: &'static [&'static str]) -> Subject {
    Subject { kernel, krate: KERNEL_CRATES[0], tests }
}

/// Only the host crate's own test can make the look-back run out of tags.
const LAST_TAG: &str = "runtime::tests::the_look_back";

pub const SUBJECTS: &[Subject] = &[
    built_in("reduce_sum_b32", &["reduce::", "ordering::a_fold"]),
    built_in("rows_sum_b32", &["rows::", "ordering::a_warp"]),
    built_in("columns_sum_b32", &["columns::"]),
    built_in("scan_sum_b32", &["scan::", LAST_TAG]),
    built_in("segments_sum_b32", &["segments::reduce", "segments::shares", LAST_TAG]),
    built_in("segscan_sum_b32", &["segments::scan", "segments::shares", LAST_TAG]),
    built_in("segments_expand", &["runs::expanding"]),
    built_in("select_values_i64", &["select::by_comparing_the", "ordering::values", LAST_TAG]),
    built_in("select_picked_i8", &["select::records", "select::indices", LAST_TAG]),
    built_in("select_moved_i8", &["select::records", "ordering::records", LAST_TAG]),
    built_in("select_runs_b32", &["runs::encoding", LAST_TAG]),
    built_in("histogram_b32", &["histogram::"]),
    built_in("by_index_b32_sum_f32", &["by_index::"]),
    Subject { kernel: "summarize_by_index", krate: KERNEL_CRATES[1], tests: &["bins::"] },
];
