//! The rules for built-in kernels that stream an array: wide loads, and enough of them in flight.

use warpfold_abi::shape::Shape;

use super::assemble::Resources;

/// What a multiprocessor must have asked for, to cover the latency of its share of an H200's bandwidth.
const IN_FLIGHT_BYTES: u32 = 48 << 10;
const VECTOR_BYTES: u32 = 16;

/// Parts of the names of kernels that these rules do not hold for.
const EXEMPT: &[&[&str]] = &[
    // They stream nothing in.
    &["ramp_", "segments_plan", "segments_expand"],
    // Outputs are wider than items. Chunks suit the outputs, which are most of the traffic.
    &["scan_sum_u", "scan_sum_i", "scan_sum_f16", "scan_sum_bf16"],
    // Neighbouring lanes take neighbouring items, so that requests are whole lines all the same.
    &["scatter_", "columns_"],
    // Open: they need more registers than a third block leaves.
    &["gather_", "segments_arg_f64", "segments_arg_i64", "segments_sum_u8", "segments_extreme_i8"],
    // Open: each item has its own copy of the rules, so a larger tile would be much more code.
    &["histogram_grid_b8", "histogram_b8_sum_f64", "histogram_b16_sum_f64"],
];

/// An sm_90 multiprocessor's registers, threads and shared memory, and what each block costs of the last.
const REGISTERS: u32 = 64 << 10;
const THREADS: u32 = 2048;
const SHARED_BYTES: u32 = 228 << 10;
const RESERVED_SHARED_BYTES: u32 = 1 << 10;

/// A description of each rule that the kernel `name` breaks.
pub fn problems(name: &str, used: Resources) -> Vec<String> {
    let is_streaming = !EXEMPT.concat().iter().any(|part| name.contains(part));
    let row = inventory::iter::<BuiltIn>().find(|row| is_streaming && row.name == name);
    row.map_or(Vec::new(), |row| judge(row.shape, used))
}

fn judge(shape: Shape, used: Resources) -> Vec<String> {
    let blocks = (REGISTERS / (used.registers.next_multiple_of(8) * shape.threads))
        .min(THREADS / shape.threads)
        .min(SHARED_BYTES / (shape.shared_bytes() + RESERVED_SHARED_BYTES));
    let in_flight = blocks * shape.threads * used.loads.bytes;
    let narrow = (used.loads.width < VECTOR_BYTES).then(|| "no 128-bit loads".to_owned());
    let few = (in_flight < IN_FLIGHT_BYTES)
        .then(|| format!("only {} KiB of loads in flight on a multiprocessor", in_flight >> 10));
    narrow.into_iter().chain(few).collect()
}

/// A row of the kernel table.
struct BuiltIn {
    name: &'static str,
    shape: Shape,
}
inventory::collect!(BuiltIn);

macro_rules! built_in {
    ($name:expr, $kernel:ty) => {
        inventory::submit!(BuiltIn { name: $name, shape: <$kernel as Kernel>::SHAPE });
    };
}
warpfold_abi::table!(all, built_in);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build_ptx::sass::Loads;

    fn problems_with(name: &str, registers: u32, bytes: u32, width: u32) -> Vec<String> {
        let loads = Loads { bytes, width };
        problems(
            name,
            Resources { registers, spill_bytes: 0, stack_bytes: 0, shared_bytes: 0, loads },
        )
    }

    #[test]
    fn registers_limit_the_blocks_whose_loads_count() {
        assert_eq!(problems_with("reduce_sum_f32", 80, 64, 16), [""; 0]);
        let few = "only 32 KiB of loads in flight on a multiprocessor";
        assert_eq!(problems_with("reduce_sum_f32", 81, 64, 16), [few]);
        assert_eq!(problems_with("reduce_sum_f32", 64, 32, 4), ["no 128-bit loads", few]);
        assert_eq!(problems_with("ramp_b32", 64, 32, 4), [""; 0]);
    }
}
