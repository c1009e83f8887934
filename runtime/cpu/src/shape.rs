//! The sizes of work-groups: how large they may be, and which are fastest.

use std::array;

pub use crosscl_abi::entry::MAX_GROUP_SIZE;
use crosscl_abi::kernel::Schedule;
use crosscl_core::driver::FunctionLimits;

/// The private memory of one group at the largest size that a kernel reports.
const PRIVATE_BUDGET_BYTES: u64 = 32 << 20;

/// A group of this size pays for its call, and its state across barriers still fits the first cache.
const GOOD_GROUP_SIZE: u64 = 256;

/// An open local size leaves each thread this many groups if it can, so that uneven work evens out.
const GROUPS_PER_THREAD: u64 = 4;

const MAX_BOX_ITEMS: u64 = 1 << 16;

/// Large boxes are multiples of this, so that they suit any variant that arrives during a launch.
const ROOMY_TILE: [u64; 3] = [128, 16, 1];

pub fn limits(schedule: &Schedule) -> FunctionLimits {
    let tile = tile(schedule);
    // A row of work-items is padded to whole tiles.
    let column_bytes = (schedule.private_bytes_per_item).saturating_mul(tile[1] * tile[2]);
    let fitting = PRIVATE_BUDGET_BYTES / column_bytes.max(1);
    let max_group_size = 1 << fitting.clamp(1, MAX_GROUP_SIZE).ilog2();
    let shared_bytes = schedule.private_bytes / tile.iter().product::<u64>();
    FunctionLimits {
        max_group_size,
        preferred_group_size_multiple: tile[0].min(max_group_size),
        private_bytes: shared_bytes.saturating_add(schedule.private_bytes_per_item),
    }
}

/// The local size for a launch that leaves it open.
pub fn choose_local_size(
    schedule: &Schedule,
    global_size: [u64; 3],
    uniform: bool,
    threads: u32,
) -> [u64; 3] {
    if schedule.ignores_groups {
        // The launch will use boxes instead, so nothing need be worked out.
        return [1; 3];
    }
    let tile = tile(schedule);
    let share = items(global_size) / (u64::from(threads) * GROUPS_PER_THREAD);
    let wanted = share.min(GOOD_GROUP_SIZE).max(tile.iter().product());
    let max_group_size = limits(schedule).max_group_size;

    let mut size = [1; 3];
    for axis in 0..3 {
        let (global, so_far) = (global_size[axis], items(size));
        let later_tiles = (axis + 1..3).map(|later| tile[later].min(global_size[later]));
        let good = wanted.min(max_group_size) / so_far / later_tiles.product::<u64>();
        let (good, most) = (good.clamp(1, global), (max_group_size / so_far).min(global));
        size[axis] = if uniform {
            best_divisor(global, good, most, tile[axis])
        } else if good == global {
            global
        } else {
            round_down(good, tile[axis]).min(most)
        };
    }
    size
}

/// The largest divisor up to `good` that is made of whole tiles, or else the divisor up to `most` that
/// wastes the least on padding and on calls.
fn best_divisor(global: u64, good: u64, most: u64, tile: u64) -> u64 {
    let divides = |size: &u64| global.is_multiple_of(*size);
    let whole_tiles = (1..=good / tile)
        .rev()
        .map(|count| count * tile)
        .find(divides);
    whole_tiles.unwrap_or_else(|| {
        let cost = |size: &u64| (global / size).saturating_mul(size.div_ceil(tile) + 1);
        let candidates = (1..=most.min(4 * good)).filter(divides);
        candidates.min_by_key(cost).unwrap_or(1)
    })
}

/// The box that stands in for the groups of a kernel that ignores them: long as the schedule asks, made of
/// whole tiles, and small enough to cut the launch into about `pieces`.
pub(crate) fn choose_box(schedule: &Schedule, global_size: [u64; 3], pieces: u64) -> [u64; 3] {
    let most = match schedule.private_bytes_per_item {
        0 => MAX_BOX_ITEMS,
        _ => limits(schedule).max_group_size,
    };
    let wanted = (items(global_size) / pieces).clamp(1, most);
    if wanted == items(global_size) {
        return global_size;
    }
    let clipped = |tile: [u64; 3]| array::from_fn(|axis| tile[axis].min(global_size[axis]));
    let tile = tile(schedule);
    let roomy = clipped(array::from_fn(|axis| {
        ROOMY_TILE[axis].next_multiple_of(tile[axis])
    }));
    let is_roomy = wanted >= 4 * items(roomy);
    let mut size: [u64; 3] = if is_roomy { roomy } else { clipped(tile) };
    let long = usize::from(schedule.long_axis).min(2);
    for axis in std::iter::once(long).chain(0..3) {
        let repeats = (wanted / items(size)).max(1);
        size[axis] = (size[axis] * repeats).min(global_size[axis]);
    }
    size
}

/// Whether code runs well in boxes of this size, which were chosen for other code.
pub(crate) fn suits_box(schedule: &Schedule, size: [u64; 3], global_size: [u64; 3]) -> bool {
    let tile = tile(schedule);
    let suits =
        |axis: usize| size[axis] == global_size[axis] || size[axis].is_multiple_of(tile[axis]);
    schedule.ignores_groups && (0..3).all(suits)
}

fn tile(schedule: &Schedule) -> [u64; 3] {
    schedule.tile.map(|size| u64::from(size.max(1)))
}

fn items(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

fn round_down(size: u64, tile: u64) -> u64 {
    (size / tile).max(1) * tile
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(tile: [u32; 3], private_bytes_per_item: u64) -> Schedule {
        Schedule {
            tile,
            private_bytes_per_item,
            ..Schedule::default()
        }
    }

    #[test]
    fn open_local_sizes_follow_the_tile() {
        let check = |tile, global_size, uniform, expected| {
            let size = choose_local_size(&schedule(tile, 0), global_size, uniform, 2);
            assert_eq!(size, expected, "{tile:?} {global_size:?}");
        };
        check([16, 1, 1], [1 << 20, 1, 1], true, [256, 1, 1]);
        check([16, 4, 1], [512, 512, 1], true, [64, 4, 1]);
        check([16, 1, 1], [4, 4096, 1], true, [4, 64, 1]);
        check([16, 1, 1], [1_000_003, 1, 1], true, [1, 1, 1]);
        check([16, 1, 1], [1_000_003, 1, 1], false, [256, 1, 1]);
        check([16, 1, 1], [1000, 1, 1], true, [500, 1, 1]);
    }

    #[test]
    fn every_choice_is_legal() {
        let sizes = [1, 2, 7, 16, 100, 4099, 1 << 22];
        let globals = sizes.map(|x| sizes.map(|y| [1, 3, 64].map(|z| [x, y, z])));
        for &global_size in globals.as_flattened().as_flattened() {
            for tile in [[1, 1, 1], [16, 1, 1], [32, 3, 1], [8, 2, 2]] {
                for private_bytes in [0, 100, 1 << 20, 1 << 40] {
                    let schedule = schedule(tile, private_bytes);
                    let fits = |size: [u64; 3]| {
                        (0..3).all(|axis| (1..=global_size[axis]).contains(&size[axis]))
                    };
                    assert!(fits(choose_box(&schedule, global_size, 64)));
                    for uniform in [false, true] {
                        let size = choose_local_size(&schedule, global_size, uniform, 4);
                        let divides = (0..3).all(|axis| global_size[axis] % size[axis] == 0);
                        assert!(fits(size) && (divides || !uniform));
                        assert!(items(size) <= limits(&schedule).max_group_size);
                    }
                }
            }
        }
    }

    #[test]
    fn boxes_are_long_along_x() {
        let check = |tile, global_size, pieces, expected| {
            assert_eq!(
                choose_box(&schedule(tile, 0), global_size, pieces),
                expected
            );
        };
        check([16, 1, 1], [64, 1, 1], 1, [64, 1, 1]);
        check([16, 1, 1], [1 << 23, 1, 1], 128, [1 << 16, 1, 1]);
        check([64, 4, 1], [512, 512, 1], 128, [512, 4, 1]);
        check([16, 1, 1], [3, 1 << 16, 1], 128, [3, 512, 1]);
    }
}
