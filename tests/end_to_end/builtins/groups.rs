//! Atomics, group copies and work-item functions.

use crosscl_tests::{Argument, Range};

use super::{Coverage, on_each_device};

const ITEMS: i64 = 240;
const GROUP: usize = 24;

#[test]
fn atomics_lose_no_update() {
    const SOURCE: &str = "
        void update(SPACE T *cells, T v) {
            atom_add(&cells[0], v);
            atom_sub(&cells[1], v);
            atom_inc(&cells[2]);
            atom_dec(&cells[3]);
            atom_min(&cells[4], v);
            atom_max(&cells[5], v);
            atom_or(&cells[6], (T)1 << (v & 15));
            atom_xor(&cells[7], v * v);
            atom_and(&cells[8], v | 8);
            // Whatever the order, each value but the last is swapped out once.
            atom_add(&cells[9], atom_xchg(&cells[10], v));
            for (T seen = 0, before = -1; seen != before;) {
                before = seen;
                seen = atom_cmpxchg(&cells[11], before, before + 3);
            }
            volatile SPACE ATOMIC *ordered = (volatile SPACE ATOMIC *)cells;
            atomic_fetch_add_explicit(&ordered[12], v, memory_order_acq_rel, memory_scope_device);
            T expected = atomic_load(&ordered[13]);
            while (!atomic_compare_exchange_weak(&ordered[13], &expected, expected + 5)) {}
        }
        kernel void k(global long *results, SPACE T *cells, int in_one_group) {
            size_t me = get_local_id(0);
            if (in_one_group && me < 14) cells[me] = me == 8 ? -1 : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            update(cells, (T)get_global_id(0) - 100);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (in_one_group && me < 14) results[me] = cells[me];
        }
        kernel void clear(global T *cells) {
            cells[get_global_id(0)] = get_global_id(0) == 8 ? -1 : 0;
        }
        kernel void collect(global long *results, global T *cells) {
            results[get_global_id(0)] = cells[get_global_id(0)];
        }";
    on_each_device(Coverage::Extremes, |device| {
        let values = || (0..ITEMS).map(|id| id - 100);
        let sum: i64 = values().sum();
        let squares = values().fold(0, |all, value| all ^ (value * value));
        let first = [
            sum,
            -sum,
            ITEMS,
            -ITEMS,
            -100,
            ITEMS - 101,
            0xffff,
            squares,
            8,
        ];
        for ty in ["int", "long"] {
            let options = format!("-cl-std=CL3.0 -DT={ty} -DATOMIC=atomic_{ty}");
            for space in ["global", "local"] {
                let program = device.build(SOURCE, &format!("{options} -DSPACE={space}"));
                let (results, cells) = (device.buffer(&[0i64; 14]), device.buffer(&[0i64; 14]));
                let buffers = [Argument::buffer(&results), Argument::buffer(&cells)];
                let update = |group: usize, cells: Argument, in_one_group: i32| {
                    let range = Range::new(&[ITEMS as usize]).local(&[group]);
                    let arguments = [buffers[0].clone(), cells, Argument::value(in_one_group)];
                    device.launch(&program, "k", &range, &arguments);
                };
                if space == "local" {
                    update(ITEMS as usize, Argument::Local(size_of::<[i64; 14]>()), 1);
                } else {
                    device.launch(&program, "clear", &Range::new(&[14]), &buffers[1..]);
                    update(GROUP, buffers[1].clone(), 0);
                    device.launch(&program, "collect", &Range::new(&[14]), &buffers);
                }
                let got = device.read(&results);
                assert_eq!(got[..9], first, "{space} {ty}");
                let rest = [got[9] + got[10], got[11], got[12], got[13]];
                assert_eq!(rest, [sum, 3 * ITEMS, sum, 5 * ITEMS], "{space} {ty}");
            }
        }
    });
}

#[test]
fn group_copies_move_every_element_once() {
    const COUNT: usize = 53;
    const SOURCE: &str = "
        kernel void k(global const short3 *input, global short3 *output, int count) {
            local short3 tile[64];
            size_t start = 2 * count * get_group_id(0);
            event_t done = async_work_group_strided_copy(tile, input + start, count, 2, 0);
            wait_group_events(1, &done);
            done = async_work_group_copy(output + start / 2, tile, count, 0);
            wait_group_events(1, &done);
        }";
    on_each_device(Coverage::Extremes, |device| {
        let elements: Vec<[i16; 4]> = (0..).map(|n| [n, -n, 2 * n, 7]).take(6 * COUNT).collect();
        let (input, output) = (
            device.buffer(&elements),
            device.buffer(&[[0i16; 4]; 3 * COUNT]),
        );
        let count = Argument::value(COUNT as i32);
        let arguments = [Argument::buffer(&input), Argument::buffer(&output), count];
        let range = Range::new(&[15, 3]).local(&[5, 3]);
        device.launch(&device.build(SOURCE, ""), "k", &range, &arguments);
        let expected: Vec<_> = elements.into_iter().step_by(2).collect();
        assert_eq!(device.read(&output), expected);
    });
}

#[test]
fn work_item_functions_answer_for_any_dimension() {
    const SOURCE: &str = "
        kernel void k(global uint8 *answers) {
            for (uint d = 0; d < 4; d++)
                answers[4 * get_global_linear_id() + d] = (uint8)(
                    get_global_id(d), get_local_id(d), get_group_id(d), get_global_offset(d),
                    get_global_size(d), get_local_size(d), get_num_groups(d),
                    10 * get_local_linear_id() + get_work_dim());
        }";
    on_each_device(Coverage::Extremes, |device| {
        let (global, local, offset) = ([6, 4, 1, 1], [3, 2, 1, 1], [10, 20, 0, 0]);
        let answers = device.buffer(&[[0u32; 8]; 4 * 24]);
        let range = Range::new(&global[..2])
            .local(&local[..2])
            .offset(&offset[..2]);
        let program = device.build(SOURCE, "-cl-std=CL3.0");
        device.launch(&program, "k", &range, &[Argument::buffer(&answers)]);
        for (index, got) in device.read(&answers).into_iter().enumerate() {
            let (at, d) = ([index / 4 % 6, index / 24, 0, 0], index % 4);
            let linear = at[1] % 2 * 3 + at[0] % 3;
            let ids = [
                at[d] + offset[d],
                at[d] % local[d],
                at[d] / local[d],
                offset[d],
            ];
            let sizes = [global[d], local[d], global[d] / local[d], 10 * linear + 2];
            assert_eq!(got.map(|answer| answer as usize)[..], [ids, sizes].concat());
        }
    });
}
