//! Lays an OpenCL index space out as CUDA grids.

use std::array;

use crosscl_abi::kernel::Schedule;
use crosscl_core::driver::NdRange;

pub const WARP: u64 = 32;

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

/// One CUDA launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Piece {
    pub first_group: [u64; 3],
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

/// A run of equal blocks along one axis.
#[derive(Clone, Copy)]
struct Run {
    first: u64,
    blocks: u64,
    threads: u64,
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
    fn free_block(&self, global_size: [u64; 3]) -> [u64; 3] {
        let room = self.wanted_threads(global_size);
        let fit = |axis: usize, room: u64| {
            let room = room.min(self.block_size[axis]);
            global_size[axis].min(room).next_power_of_two()
        };
        let narrow = fit(0, WARP);
        let y = fit(1, room / narrow);
        let z = fit(2, room / narrow / y);
        [fit(0, room / y / z), y, z]
    }

    /// Calls `launch` for each grid that the range needs.
    pub fn cover<E>(
        &self,
        range: &NdRange,
        schedule: &Schedule,
        mut launch: impl FnMut(Piece) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut global_size = range.global_size;
        let mut block = range.local_size;
        if schedule.ignores_groups {
            block = self.free_block(global_size);
            let mut blocks: [u64; 3] =
                array::from_fn(|axis| global_size[axis].div_ceil(block[axis]));
            if schedule.tile[0] > 1 {
                let threads = global_size.into_iter().fold(1, u64::saturating_mul);
                let waves = threads / (self.multiprocessors * self.multiprocessor_threads);
                let items = (waves / LEAST_WAVES).clamp(1, schedule.tile[0].into());
                blocks[0] = blocks[0].div_ceil(items).min(self.grid_size[0]);
            }
            global_size = array::from_fn(|axis| blocks[axis].saturating_mul(block[axis]));
        }

        let runs = |axis: usize| runs(global_size[axis], block[axis], self.grid_size[axis]);
        for z in runs(2) {
            for y in runs(1) {
                for x in runs(0) {
                    launch(Piece {
                        first_group: [x, y, z].map(|run| run.first),
                        blocks: [x, y, z].map(|run| run.blocks as u32),
                        threads: [x, y, z].map(|run| run.threads as u32),
                    })?;
                }
            }
        }
        Ok(())
    }
}

/// The whole blocks along an axis, `max_blocks` at a time, and then the smaller one, if any.
fn runs(items: u64, threads: u64, max_blocks: u64) -> impl Iterator<Item = Run> {
    let (whole, rest) = (items / threads, items % threads);
    let run = move |first| Run {
        first,
        blocks: max_blocks.min(whole - first),
        threads,
    };
    let last = Run {
        first: whole,
        blocks: 1,
        threads: rest,
    };
    let starts = (0..whole).step_by(max_blocks as usize);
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

    fn pieces(global_size: [u64; 3], local_size: [u64; 3], schedule: &Schedule) -> Vec<Piece> {
        let range = NdRange {
            work_dim: 3,
            global_offset: [0; 3],
            global_size,
            local_size,
        };
        let mut pieces = Vec::new();
        let keep = |piece| {
            pieces.push(piece);
            Ok::<(), ()>(())
        };
        LIMITS.cover(&range, schedule, keep).unwrap();
        pieces
    }

    fn piece(first_group: [u64; 3], blocks: [u32; 3], threads: [u32; 3]) -> Piece {
        Piece {
            first_group,
            blocks,
            threads,
        }
    }

    #[test]
    fn tall_and_ragged_ranges_take_several_grids() {
        let expected = [
            piece([0, 0, 0], [2, 65535, 1], [4, 1, 1]),
            piece([2, 0, 0], [1, 65535, 1], [3, 1, 1]),
            piece([0, 65535, 0], [2, 5, 1], [4, 1, 1]),
            piece([2, 65535, 0], [1, 5, 1], [3, 1, 1]),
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
        let expected = [piece([0; 3], [3907, 1, 1], [256, 1, 1])];
        assert_eq!(pieces([1_000_003, 1, 1], [1; 3], &schedule), expected);
        let expected = [piece([0; 3], [1, 1563, 1], [4, 64, 1])];
        assert_eq!(pieces([3, 100_000, 1], [1; 3], &schedule), expected);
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
