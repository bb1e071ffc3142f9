//! Reductions along the rows and down the columns of a matrix.

use bytemuck::Pod;
use warpfold_abi::fold::Fold;
use warpfold_abi::input::Input;
use warpfold_abi::kernel::{Columns, Kernel, RowMethod, Rows};
use warpfold_abi::memory::{Address, Length};
use warpfold_abi::shape::{
    MAX_SERIAL_TILES, MIN_STAGED_ROWS, ROW_WAVES, STREAM_BYTES, THREADS, WARPS,
};

use super::InputOf;
use super::reduce::collect;
use crate::arguments::Lowered;
use crate::error::expect_len;
use crate::runtime::{Call, blocks_for};
use crate::{Array, ArrayMut, Built, Dense, Operation, Queue, Result, RowShape};

/// # Matrices
impl Queue<'_> {
    /// Reduces each row of a row-major matrix into one item of `out`.
    ///
    /// With [`take`](Array::take), rows are cut short at the count, and those past it are empty.
    #[doc = example!()]
    /// let matrix = DeviceBuffer::from_slice(&[1.0f32, 5.0, 2.0, 8.0, 3.0, 4.0])?;
    /// let mut sums = DeviceBuffer::<f32>::zeroed(2)?;
    /// q.reduce_rows(&matrix, 3, Sum, &mut sums)?;
    /// assert_eq!(q.to_vec(&sums)?, [8.0, 15.0]);
    ///
    /// // The first two items of each row.
    /// let mut best = DeviceBuffer::<Indexed<f32>>::zeroed(2)?;
    /// q.reduce_rows(&matrix, RowShape { width: 2, pitch: 3 }, ArgMax, &mut best)?;
    /// assert_eq!(q.to_vec(&best)?.iter().map(|it| it.index).collect::<Vec<_>>(), [1, 0]);
    #[doc = example!(end)]
    pub fn reduce_rows<S: Dense, O: Operation<S::Item, T>, T: Pod>(
        &mut self,
        input: S,
        shape: impl Into<RowShape>,
        operator: O,
        mut out: impl ArrayMut<Item = T>,
    ) -> Result<()>
    where
        Rows<InputOf<S, O::Fold>, O::Fold>: Built,
    {
        let (mut call, shape, out) = (self.call()?, shape.into(), out.view_mut());
        let ((input, length), operation) =
            (input.lower(&mut call, "input")?, operator.lower(&mut call)?);
        let rows = shape.rows(length.bound)?;
        expect_len("out", out.len() as u64, rows)?;
        let out = call.writes("out", &out)?;
        enqueue_rows(&mut call, (input.input, length), (rows, shape), operation, out)
    }

    /// Reduces each column of a row-major matrix into one item of `out`. The operator must be commutative.
    #[doc = example!()]
    /// let matrix = DeviceBuffer::from_slice(&[1i32, 5, 2, 8, 3, 4])?;
    /// let mut greatest = DeviceBuffer::<i32>::zeroed(3)?;
    /// q.reduce_columns(&matrix, 3, Max, &mut greatest)?;
    /// assert_eq!(q.to_vec(&greatest)?, [8, 5, 4]);
    #[doc = example!(end)]
    pub fn reduce_columns<A: Array, O: Operation<A::Item, T>, T: Pod>(
        &mut self,
        input: A,
        shape: impl Into<RowShape>,
        operator: O,
        mut out: impl ArrayMut<Item = T>,
    ) -> Result<()>
    where
        Columns<O::Fold>: Built,
    {
        let (mut call, shape, input, out) =
            (self.call()?, shape.into(), input.view(), out.view_mut());
        let (items, operation) =
            (Address::new(call.reads("input", input)?.0), operator.lower(&mut call)?);
        let (rows, width) = (shape.rows(input.len() as u64)?, shape.width as u64);
        expect_len("out", out.len() as u64, width)?;
        let (out, kernel) = (call.writes("out", &out)?, call.kernel()?);

        // A strip is a whole narrow row, or else a 128-byte line and at least a warp.
        let line = (128 / size_of::<A::Item>() as u64).max(32);
        // A matrix with enough columns to fill the device gets wider ones, with more rows for each thread.
        let wide = (1 << (width / kernel.resident).max(1).ilog2()).min(THREADS.into());
        let strip = if width <= line.max(64) { width } else { line.max(wide) };
        let strips = width.div_ceil(strip);
        let tile = u64::from(THREADS) / strip * Columns::<O::Fold>::SHAPE.rows as u64;
        let parts = parts_for(rows, tile, strips, kernel.resident);
        let collect = collect(&mut call, operation, out, parts, (strips, width))?;
        let columns =
            Columns { items, rows, width, pitch: shape.pitch as u64, strip: strip as u32, collect };
        // SAFETY: the arguments are checked, and there are `parts` blocks for each strip.
        unsafe { call.launch(kernel, &columns, strips * parts) }
    }
}

/// The blocks for each of `sets` equal pieces of `work`. One set gets whole waves; more get several,
/// so that the last wave's idle multiprocessors matter little.
fn parts_for(work: u64, tile: u64, sets: u64, resident: u64) -> u64 {
    let wanted = if sets == 1 { resident } else { (ROW_WAVES * resident).div_ceil(sets) };
    let worthwhile = (work / tile).min((work / (8 * tile)).max(resident.div_ceil(sets)));
    let most = MAX_SERIAL_TILES * tile;
    let needed =
        if sets == 1 { blocks_for(work, most, most, resident) } else { work.div_ceil(most) };
    wanted.min(worthwhile).max(needed).max(1)
}

/// Reduces `rows` rows, cut short at `length`, into `out`, which has room for them.
pub(super) fn enqueue_rows<I: Input, F: Fold>(
    call: &mut Call,
    (input, length): (I, Length),
    (rows, shape): (u64, RowShape),
    operation: Lowered<F>,
    out: Address<F::Output>,
) -> Result<()>
where
    Rows<I, F>: Built,
{
    if rows == 0 {
        return Ok(());
    }
    let (kernel, tiles) = (call.kernel()?, Rows::<I, F>::SHAPE);
    let (width, pitch) =
        (shape.width as u64, if rows == 1 { shape.width } else { shape.pitch } as u64);
    // What a warp streams at once, which the staged tiles may exceed.
    let (chunk, lane_items) =
        (tiles.chunk as u64, (tiles.chunk * tiles.rows.min(STREAM_BYTES / 16)) as u64);
    let block_tile = u64::from(THREADS) * lane_items;
    let resident_warps = kernel.resident * u64::from(WARPS);
    let persistent =
        |warp_rows: u64| rows.div_ceil(warp_rows * u64::from(WARPS)).min(kernel.resident);

    // Staging reads the gaps and pads what is missing, so it needs real rows with little between them.
    let whole = !length.count.is_some() && (rows - 1) * pitch + width <= length.bound;
    let dense = pitch == width || (!I::RUNS_MAP && pitch <= (width + 2 * chunk).max(4 * chunk));
    let narrow = pitch.saturating_mul(MIN_STAGED_ROWS) <= tiles.warp_items() as u64;
    let (method, parts, blocks) = if Rows::<I, F>::CAN_STAGE && whole && dense && narrow {
        let fitting = |room: u64| match room / pitch {
            rows @ ..32 => rows,
            rows => rows / 32 * 32,
        };
        let room = tiles.warp_items() as u64;
        let aligned = u64::from(input.phase()).is_multiple_of(chunk)
            && (fitting(room) * pitch).is_multiple_of(chunk);
        let rows = fitting(if aligned { room } else { room - (chunk - 1) });
        let lanes = (32 / rows.next_power_of_two()).max(1);
        (RowMethod::Staged { rows: rows as u32, lanes: lanes as u32 }, 1, persistent(rows))
    } else if width <= block_tile / 2
        || (rows >= ROW_WAVES * resident_warps && width <= 16 * block_tile)
    {
        let lanes = width.div_ceil(lane_items).next_power_of_two().clamp(chunk.max(2), 32);
        (RowMethod::Lanes(lanes as u32), 1, persistent(32 / lanes))
    } else {
        let parts = parts_for(width, block_tile, rows, kernel.resident);
        (RowMethod::Blocks, parts, rows * parts)
    };
    let collect = collect(call, operation, out, parts, (rows, rows))?;
    // SAFETY: the caller checked the arguments, and the method suits the shape and the blocks.
    unsafe {
        call.launch(kernel, &Rows { input, length, rows, width, pitch, method, collect }, blocks)
    }
}
