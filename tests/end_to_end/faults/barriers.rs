//! Barriers in called functions, in loops and in branches, and the private data that crosses them.

use crosscl_tests::Argument;

use super::{apply, everywhere, groups, noise};

/// One item, less than a vector, and several vectors with a rest.
const GROUP_SIZES: [usize; 3] = [1, 3, 70];

fn running_sums(data: &[u32], size: usize) -> Vec<u32> {
    let group = |group: &[u32]| {
        (1..=size)
            .map(|end| group[..end].iter().sum())
            .collect::<Vec<_>>()
    };
    data.chunks(size).flat_map(group).collect()
}

#[test]
fn a_function_with_barriers_serves_any_number_of_callers() {
    const SOURCE: &str = "
        __attribute__((noinline)) uint running_sum(local uint *cell, uint value) {
            uint me = get_local_id(0);
            for (uint gap = 1; gap < get_local_size(0); gap *= 2) {
                cell[me] = value;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (me >= gap) value += cell[me - gap];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            return value;
        }
        #define MINE data[get_global_id(0)]
        kernel void once(global uint *data, local uint *cell) { MINE = running_sum(cell, MINE); }
        kernel void twice(global uint *data, local uint *cell) {
            MINE = running_sum(cell, running_sum(cell, MINE));
        }
        kernel void through_a_kernel(global uint *data, local uint *cell) {
            for (int turn = 0; turn < 3; turn++) once(data, cell);
        }";
    everywhere(|device| {
        let program = device.build(SOURCE, "");
        for size in GROUP_SIZES {
            let (data, cell) = (noise(2 * size), [Argument::Local(4 * size)]);
            let mut want = data.clone();
            for name in ["once", "twice", "through_a_kernel"] {
                want = running_sums(&want, size);
                let got = apply(device, (&program, name), &groups(2, size), &data, &cell);
                assert_eq!(got, want, "{name} in groups of {size}");
            }
        }
    });
}

#[test]
fn items_may_leave_a_loop_with_barriers_at_different_times() {
    const SOURCE: &str = "
        #define TURN                                            \\
            if (turn < together) {                              \\
                ring[me] = value;                               \\
                barrier(CLK_LOCAL_MEM_FENCE);                   \\
                value += ring[(me + 1) % get_local_size(0)];    \\
                barrier(CLK_LOCAL_MEM_FENCE);                   \\
            }                                                   \\
            value = 3 * value + turn;
        #define RELAY(name, ...)                                                    \\
            kernel void name(global uint *data, local uint *ring, uint together) {  \\
                uint me = get_local_id(0), value = data[get_global_id(0)];          \\
                uint turn = 0, turns = together + 1 + me % 5;                       \\
                __VA_ARGS__                                                         \\
                data[get_global_id(0)] = value;                                     \\
            }
        RELAY(by_condition, for (; turn < turns; turn++) { TURN })
        RELAY(by_break, for (;;) { TURN if (++turn == turns) break; })
        RELAY(by_goto, again: { TURN } if (++turn < turns) goto again;)
        RELAY(by_return, for (; turn < 99; turn++) {
            if (turn == turns) { data[get_global_id(0)] = value; return; }
            TURN
        })";
    fn relay(group: &[u32], together: usize) -> Vec<u32> {
        let mut values = group.to_vec();
        for turn in 0..together + 5 {
            let ring = values.clone();
            for (me, value) in values.iter_mut().enumerate() {
                if turn < together {
                    *value += ring[(me + 1) % ring.len()];
                }
                if turn <= together + me % 5 {
                    *value = 3 * *value + turn as u32;
                }
            }
        }
        values
    }
    everywhere(|device| {
        let program = device.build(SOURCE, "-cl-std=CL3.0");
        for (size, together) in [(1, 2), (16, 0), (37, 3)] {
            let data = noise(3 * size);
            let want: Vec<_> = data
                .chunks(size)
                .flat_map(|group| relay(group, together))
                .collect();
            let others = [Argument::Local(4 * size), Argument::value(together as u32)];
            for name in ["by_condition", "by_break", "by_goto", "by_return"] {
                let got = apply(device, (&program, name), &groups(3, size), &data, &others);
                assert_eq!(got, want, "{name} in groups of {size}");
            }
        }
    });
}

#[test]
fn items_keep_their_ids_between_branches_that_one_item_takes() {
    const SOURCE: &str = "
        void rendezvous(void) { barrier(CLK_LOCAL_MEM_FENCE); }
        void indirectly(void) { rendezvous(); }
        kernel void announce(global uint *data, uint leader) {
            local uint message;
            uint me = get_local_id(0);
            global uint *mine = &data[get_global_id(0)];
            if (me == leader) message = *mine;
            rendezvous();
            *mine = message + me;
            indirectly();
            if (me == 0) message = 1000 * get_group_id(0);
            indirectly();
            if (me == leader) *mine += message + 1;
        }";
    everywhere(|device| {
        let program = device.build(SOURCE, "");
        for (size, leader) in [(1, 0), (2, 0), (12, 0), (70, 69)] {
            let data = noise(3 * size);
            let want = (0..3 * size).map(|item| {
                let (group, me) = (item / size, item % size);
                let extra = if me == leader { 1000 * group + 1 } else { 0 };
                data[group * size + leader] + (me + extra) as u32
            });
            let others = [Argument::value(leader as u32)];
            let got = apply(
                device,
                (&program, "announce"),
                &groups(3, size),
                &data,
                &others,
            );
            assert_eq!(got, want.collect::<Vec<_>>(), "groups of {size}");
        }
    });
}

#[test]
fn large_private_arrays_survive_at_the_largest_group_size() {
    const SOURCE: &str = "
        kernel void hoard(global uint *out, uint stride) {
            uint stash[WORDS], id = get_global_id(0), digest = 0;
            for (uint k = 0; k < WORDS; k++) stash[k * stride % WORDS] = id * 31 + k;
            BETWEEN;
            for (uint k = 0; k < WORDS; k++) digest += stash[k] * (k + 1);
            out[id] = digest;
        }";
    everywhere(|device| {
        // The second array is larger than a thread's stack.
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE)";
        for (words, between, most) in [
            (4096, barrier, usize::MAX),
            (1 << 21, "0", 1),
            (1 << 18, barrier, 3),
        ] {
            let program = device.build(SOURCE, &format!("-DWORDS={words} -DBETWEEN={between}"));
            let kernel = device.kernel(&program, "hoard", &[]);
            let size = kernel.get_work_group_size(device.device.id()).unwrap();
            let size = size
                .min(device.device.max_work_item_sizes().unwrap()[0])
                .min(most);

            let weight = |k: u64| k * 5 % words + 1;
            let slope: u64 = (0..words).map(|k| 31 * weight(k)).sum();
            let base: u64 = (0..words).map(|k| k * weight(k)).sum();
            let want: Vec<_> = (0..2 * size as u64)
                .map(|id| (id * slope + base) as u32)
                .collect();
            let (zeros, stride) = (vec![0; 2 * size], [Argument::value(5_u32)]);
            let got = apply(
                device,
                (&program, "hoard"),
                &groups(2, size),
                &zeros,
                &stride,
            );
            assert!(got == want, "{words} words in groups of {size}");
        }
    });
}

#[test]
fn only_some_items_may_reach_a_tail_that_two_barriers_lead_to() {
    const SOURCE: &str = "
        kernel void tail(global uint *data, int turns) {
            int id = get_local_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (turns > 0) {
                for (int i = 0;; i++) {
                    barrier(CLK_LOCAL_MEM_FENCE);
                    if (i == turns - 1) break;
                    barrier(CLK_LOCAL_MEM_FENCE);
                }
                if (!(id & 1)) return;
            }
            data[id] = 7;
        }";
    everywhere(|device| {
        let (program, turns) = (device.build(SOURCE, ""), [Argument::value(2_i32)]);
        let got = apply(
            device,
            (&program, "tail"),
            &groups(1, 16),
            &[0_u32; 16],
            &turns,
        );
        assert_eq!(got, [0, 7].repeat(8));
    });
}
