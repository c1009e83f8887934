//! Lays an OpenCL index space out as CUDA grids.

use std::array;
use std::ops::Range;

use crosscl_abi::gpu::{MAX_EXTENT, WARP};
use crosscl_abi::kernel::Schedule;
use crosscl_core::driver::NdRange;

/// Blocks of this many threads can fill a multiprocessor, and fit whatever registers they need.
const USUAL_THREADS: u64 = 256;

/// Threads take further work-items only while the grid still fills the GPU this many times.
const LEAST_WAVES: u64 = 4;

#[derive(Clone, Copy)]
pub struct Limits {
    pub grid_size: [u64; 3],
    pub block_size: [u64; 3],
    pub block_threads: u64,
    pub multiprocessors: u64,
    pub multiprocessor_threads: u64,
    /// What the CUDA driver keeps for itself at the start of each block's shared memory.
    pub reserved_shared_bytes: u64,
}

/// A box of work-items, counted from the global offset.
pub type Part = [Range<u64>; 3];

/// One CUDA launch.
#[derive(Clone, Copy)]
pub struct Piece {
    pub first_group: [u64; 3],
    /// The first work-item, counted from the global offset.
    pub start: [u64; 3],
    pub extent: [u64; 3],
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

/// The part of one axis that a grid covers.
#[derive(Clone, Copy)]
struct Run {
    start: u64,
    extent: u64,
    /// The work-items of one block.
    span: u64,
}

impl Limits {
    /// The threads that a block should have, so that a small range still uses all of the GPU.
    fn wanted_threads(&self, global_size: [u64; 3]) -> u64 {
        let items = global_size.into_iter().fold(1, u64::saturating_mul);
        let share = (items / self.multiprocessors).clamp(2 * WARP, USUAL_THREADS);
        1 << share.ilog2()
    }

    /// A local size with at most `max_threads` work-items that divides `global_size`.
    pub fn choose_local_size(&self, global_size: [u64; 3], max_threads: u64) -> [u64; 3] {
        let mut room = self.wanted_threads(global_size).min(max_threads);
        let has_rows = global_size[1] * global_size[2].min(2) > 1;
        array::from_fn(|axis| {
            let most = room.min(self.block_size[axis]).min(global_size[axis]);
            let divisors = || (1..=most).filter(|&size| global_size[axis].is_multiple_of(size));
            // Whole warps waste no lanes, and neighbouring rows share more than one long row does.
            let mut whole_warps = divisors().filter(|size| size.is_multiple_of(WARP));
            let size = match axis {
                0 if has_rows && global_size[1].is_multiple_of(2) => whole_warps.next(),
                0 => whole_warps.next_back(),
                _ => None,
            };
            let size = size.or_else(|| divisors().next_back()).unwrap_or(1);
            room /= size;
            size
        })
    }

    /// The block for a kernel that ignores groups. It need not divide the range.
    fn free_block(&self, global_size: [u64; 3], long_axis: u8) -> [u64; 3] {
        let room = self.wanted_threads(global_size);
        let fit = |axis: usize, room: u64| {
            let room = room.min(self.block_size[axis]);
            global_size[axis].min(room).next_power_of_two()
        };
        if long_axis == 1 {
            // Threads are numbered along x first, so a warp lies along y only in a narrow block.
            let y = fit(1, room);
            let x = fit(0, room / y);
            return [x, y, fit(2, room / y / x)];
        }
        let narrow = fit(0, WARP);
        let y = fit(1, room / narrow);
        let z = fit(2, room / narrow / y);
        [fit(0, room / y / z), y, z]
    }

    fn block(&self, range: &NdRange, schedule: &Schedule) -> [u64; 3] {
        match schedule.ignores_groups {
            true => self.free_block(range.global_size, schedule.long_axis),
            false => range.local_size,
        }
    }

    /// Splits a range into the part that code with this schedule can run, and the rest. The rest
    /// starts at a group's edge, and is empty unless the code has several lanes.
    pub fn split(&self, range: &NdRange, schedule: &Schedule) -> [Part; 2] {
        let lanes = lanes(schedule);
        let axis = lanes.iter().position(|&count| count > 1);
        let mut parts = [(); 2].map(|()| range.global_size.map(|size| 0..size));
        let Some(axis) = axis else {
            parts[1][0].end = 0;
            return parts;
        };
        let mut unit = self.block(range, schedule)[axis] * lanes[axis];
        if !unit.is_multiple_of(range.local_size[axis]) {
            unit *= range.local_size[axis];
        }
        let edge = range.global_size[axis] / unit * unit;
        (parts[0][axis].end, parts[1][axis].start) = (edge, edge);
        parts
    }

    /// Calls `launch` for each grid that a part of the range needs.
    pub fn cover<E>(
        &self,
        range: &NdRange,
        part: &Part,
        schedule: &Schedule,
        mut launch: impl FnMut(Piece) -> Result<(), E>,
    ) -> Result<(), E> {
        let (block, lanes) = (self.block(range, schedule), lanes(schedule));
        let items = self.items_per_thread(range.global_size, schedule);
        let runs = |axis: usize| {
            let span = block[axis] * lanes[axis];
            let max_blocks = self.grid_size[axis].min(MAX_EXTENT / span);
            runs(
                part[axis].clone(),
                span,
                max_blocks,
                schedule.ignores_groups,
            )
        };
        for z in runs(2) {
            for y in runs(1) {
                for x in runs(0) {
                    let runs = [x, y, z];
                    let mut blocks = runs.map(|run| run.extent.div_ceil(run.span));
                    blocks[0] = blocks[0].div_ceil(items);
                    launch(Piece {
                        first_group: array::from_fn(|axis| runs[axis].start / block[axis]),
                        start: runs.map(|run| run.start),
                        extent: runs.map(|run| run.extent),
                        blocks: blocks.map(|count| count as u32),
                        threads: array::from_fn(|axis| (runs[axis].span / lanes[axis]) as u32),
                    })?;
                }
            }
        }
        Ok(())
    }

    fn items_per_thread(&self, global_size: [u64; 3], schedule: &Schedule) -> u64 {
        let items = global_size.into_iter().fold(1, u64::saturating_mul);
        let waves = items / (self.multiprocessors * self.multiprocessor_threads);
        let most = schedule.tile[0] / schedule.lanes.max(1);
        (waves / LEAST_WAVES).min(most.into()).max(1)
    }
}

/// The work-items that a thread runs in step, along each axis.
fn lanes(schedule: &Schedule) -> [u64; 3] {
    (schedule.tile).map(|size| size.min(schedule.lanes).max(1).into())
}

/// Splits an axis into runs of up to `max_blocks`. Unless blocks may overhang, the items that are
/// left over after the whole blocks get a smaller block of their own.
fn runs(
    items: Range<u64>,
    span: u64,
    max_blocks: u64,
    may_overhang: bool,
) -> impl Iterator<Item = Run> {
    let rest = if may_overhang {
        0
    } else {
        (items.end - items.start) % span
    };
    let (whole, step) = (items.end - rest, max_blocks * span);
    let run = move |start| Run {
        start,
        extent: step.min(whole - start),
        span,
    };
    let last = Run {
        start: whole,
        extent: rest,
        span: rest,
    };
    let starts = (items.start..whole).step_by(step as usize);
    starts.map(run).chain((rest > 0).then_some(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        grid_size: [i32::MAX as u64, 65535, 65535],
        block_size: [1024, 1024, 64],
        block_threads: 1024,
        multiprocessors: 100,
        multiprocessor_threads: 2048,
        reserved_shared_bytes: 0,
    };

    /// Each grid's first work-item, blocks and threads.
    type Outline = ([u64; 3], [u32; 3], [u32; 3]);

    fn pieces(global_size: [u64; 3], local_size: [u64; 3], schedule: &Schedule) -> Vec<Outline> {
        let range = NdRange {
            work_dim: 3,
            global_offset: [0; 3],
            global_size,
            local_size,
        };
        let mut pieces = Vec::new();
        let mut keep = |piece: Piece| {
            pieces.push((piece.start, piece.blocks, piece.threads));
            Ok::<(), ()>(())
        };
        let general = Schedule {
            ignores_groups: schedule.ignores_groups,
            ..Schedule::default()
        };
        let [most, rest] = LIMITS.split(&range, schedule);
        LIMITS.cover(&range, &most, schedule, &mut keep).unwrap();
        LIMITS.cover(&range, &rest, &general, &mut keep).unwrap();
        pieces
    }

    #[test]
    fn tall_and_ragged_ranges_take_several_grids() {
        let expected = [
            ([0, 0, 0], [2, 65535, 1], [4, 1, 1]),
            ([8, 0, 0], [1, 65535, 1], [3, 1, 1]),
            ([0, 65535, 0], [2, 5, 1], [4, 1, 1]),
            ([8, 65535, 0], [1, 5, 1], [3, 1, 1]),
        ];
        assert_eq!(
            pieces([11, 65540, 1], [4, 1, 1], &Schedule::default()),
            expected
        );
    }

    #[test]
    fn a_kernel_that_ignores_groups_gets_whole_blocks() {
        let schedule = Schedule {
            ignores_groups: true,
            tile: [1; 3],
            ..Schedule::default()
        };
        let expected = [([0; 3], [3907, 1, 1], [256, 1, 1])];
        assert_eq!(pieces([1_000_003, 1, 1], [1; 3], &schedule), expected);
        let expected = [([0; 3], [1, 1563, 1], [4, 64, 1])];
        assert_eq!(pieces([3, 100_000, 1], [1; 3], &schedule), expected);
        let turned = Schedule {
            long_axis: 1,
            ..schedule
        };
        let expected = [([0; 3], [500, 4, 1], [1, 256, 1])];
        assert_eq!(pieces([500, 1000, 1], [1; 3], &turned), expected);
    }

    #[test]
    fn general_code_runs_what_whole_bundles_leave() {
        let bundles = |tile, ignores_groups| Schedule {
            lanes: 4,
            tile,
            ignores_groups,
            ..Schedule::default()
        };
        let expected = [
            ([0; 3], [976, 1, 1], [256, 1, 1]),
            ([999_424, 0, 0], [3, 1, 1], [256, 1, 1]),
        ];
        assert_eq!(
            pieces([1_000_003, 1, 1], [1; 3], &bundles([4, 1, 1], true)),
            expected
        );
        let expected = [
            ([0; 3], [64, 16, 1], [16, 16, 1]),
            ([0, 1024, 0], [64, 3, 1], [16, 16, 1]),
        ];
        assert_eq!(
            pieces([1024, 1072, 1], [16, 16, 1], &bundles([1, 4, 1], false)),
            expected
        );
    }

    #[test]
    fn open_local_sizes_divide_the_range_and_prefer_whole_warps() {
        let check = |global_size, expected| {
            assert_eq!(LIMITS.choose_local_size(global_size, 1024), expected);
        };
        check([1 << 20, 1, 1], [256, 1, 1]);
        check([1920, 1080, 1], [32, 8, 1]);
        check([960_000 + 96, 1, 1], [96, 1, 1]);
        check([1_000_003, 1, 1], [1, 1, 1]);
        check([1, 1, 1 << 20], [1, 1, 64]);
        check([1024, 1, 1], [64, 1, 1]);
    }
}
