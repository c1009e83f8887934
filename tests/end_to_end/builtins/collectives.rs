//! Sub-group and work-group functions, in general code and in variants.

use std::process::Command;

use crosscl_tests::{Argument, Device, Range, Setup, has_program};
use opencl3::program::Program;

use super::{Coverage, devices};

const SOURCE: &str = include_str!("../../kernels/collectives.cl");
const ROW: usize = 32;

/// Global and local sizes: whole sub-groups, a row of them in a plane, and uneven groups that end in
/// a partial one.
const RANGES: [([usize; 3], [usize; 3]); 3] = [
    ([192, 1, 1], [96, 1, 1]),
    ([64, 3, 1], [32, 1, 1]),
    ([12, 7, 3], [5, 7, 2]),
];

/// A work-item among the inputs of its group, which are in linear order.
struct Item<'a> {
    group: &'a [i64],
    width: usize,
    place: usize,
    size: usize,
}

impl Item<'_> {
    fn lane(&self) -> usize {
        self.place % self.size
    }

    fn sub_group(&self) -> &[i64] {
        let start = self.place - self.lane();
        &self.group[start..self.group.len().min(start + self.size)]
    }

    /// What `kernel` writes after the sub-group size.
    fn answers(&self, kernel: &str) -> Vec<i64> {
        let (x, lane, lanes) = (self.group[self.place], self.lane(), self.sub_group());
        let (group, place) = (self.group, self.place);
        match kernel {
            "only_size" => Vec::new(),
            "dense" => vec![
                lane as i64,
                lanes.len() as i64,
                (place / self.size) as i64,
                group.len().div_ceil(self.size) as i64,
                sum(lanes),
                least(lanes),
                greatest(lanes) << 30,
                sum(&lanes[..=lane]),
                greatest(&lanes[..lane]).max(i8::MIN.into()),
                least(&lanes[..=lane]),
                lanes[lanes.len() - 1],
                lanes[x as u32 as usize % lanes.len()],
                votes(lanes, 90, 90),
            ],
            "sparse" if x % 5 == 0 => vec![0; 7],
            "sparse" => {
                let runs = |&at: &usize| lanes[at] % 5 != 0 && lanes[at] & 3 >= x & 3;
                let running = || (0..lanes.len()).filter(runs);
                let values = |wanted: &dyn Fn(usize) -> bool| -> Vec<i64> {
                    let chosen = running().filter(|&at| wanted(at));
                    chosen.map(|at| lanes[at]).collect()
                };
                let (all, before) = (values(&|_| true), values(&|at| at < lane));
                vec![
                    running().map(|at| (lanes[at] >> 2 & 1) << at).sum(),
                    before.iter().map(|value| value >> 2 & 1).sum(),
                    before.is_empty().into(),
                    all[0],
                    sum(&all),
                    before.iter().fold(0, |all, value| all ^ value),
                    greatest(&values(&|at| at / 4 == lane / 4)),
                ]
            }
            "whole_group" => vec![
                sum(group),
                sum(&group[..=place]),
                least(&group[..place]).min(i32::MAX.into()),
                group[self.width - 1],
                votes(group, 99, 97),
            ],
            "through_memory" => vec![lanes[(lane + 3) % lanes.len()]],
            "relay" if lane == 0 => vec![sum(&group[place + lanes.len()..]), sum(group)],
            "relay" => vec![0, sum(group)],
            _ => unreachable!("there is no kernel {kernel}"),
        }
    }
}

fn sum(values: &[i64]) -> i64 {
    values.iter().sum()
}

fn least(values: &[i64]) -> i64 {
    values.iter().copied().fold(i64::MAX, i64::min)
}

fn greatest(values: &[i64]) -> i64 {
    values.iter().copied().fold(i64::MIN, i64::max)
}

fn votes(values: &[i64], below: i64, above: i64) -> i64 {
    i64::from(least(values) > -below) + 2 * i64::from(greatest(values) > above)
}

/// The width of each group, and the linear global ids of its work-items in their local order.
fn groups(global: [usize; 3], local: [usize; 3]) -> Vec<(usize, Vec<usize>)> {
    let spans = |axis: usize| {
        let starts = (0..global[axis]).step_by(local[axis]);
        starts.map(move |start| start..global[axis].min(start + local[axis]))
    };
    let mut groups = Vec::new();
    for (zs, ys) in spans(2).flat_map(|zs| spans(1).map(move |ys| (zs.clone(), ys))) {
        for xs in spans(0) {
            let rows = (zs.clone()).flat_map(|z| ys.clone().map(move |y| z * global[1] + y));
            let ids = rows.flat_map(|row| xs.clone().map(move |x| row * global[0] + x));
            groups.push((xs.len(), ids.collect()));
        }
    }
    groups
}

fn check_source(options: String) -> usize {
    let device = Device::first();
    check_kernels(
        &device,
        &device.build(SOURCE, &format!("-cl-std=CL3.0 {options}")),
    )
}

/// Checks every kernel, and gives the sub-group size of the first.
fn check_kernels(device: &Device, program: &Program) -> usize {
    let check = |name: &str| {
        let kernel = device.kernel(program, name, &[]);
        let mut size = 0;
        for (global, local) in RANGES {
            let mut rng = fastrand::Rng::with_seed(1);
            let items: usize = global.iter().product();
            let inputs: Vec<i32> = (0..items).map(|_| rng.i32(-99..100)).collect();
            let (input, output) = (
                device.buffer(&inputs),
                device.buffer(&vec![[0i64; ROW]; items]),
            );
            let arguments = [Argument::buffer(&input), Argument::buffer(&output)];
            device.launch(
                program,
                name,
                &Range::new(&global).local(&local),
                &arguments,
            );
            let rows = device.read(&output);
            size = device.sub_group_size(&kernel, &local);

            for (width, ids) in groups(global, local) {
                let group: Vec<i64> = ids.iter().map(|&id| inputs[id].into()).collect();
                for (place, id) in ids.into_iter().enumerate() {
                    let item = Item {
                        group: &group,
                        width,
                        place,
                        size,
                    };
                    let expected = [vec![size as i64], item.answers(name)].concat();
                    assert_eq!(
                        rows[id][..expected.len()],
                        expected,
                        "{name} {local:?} {id}"
                    );
                }
            }
        }
        size
    };
    [
        "dense",
        "sparse",
        "whole_group",
        "through_memory",
        "relay",
        "only_size",
    ]
    .map(check)[0]
}

#[test]
fn work_items_combine_their_values() {
    for device in devices(Coverage::EveryKind) {
        for variants in ["off", "eager"] {
            let setup = Setup::new().devices(&format!("{device}:variants={variants}"));
            let size = setup.call(&String::new(), check_source).result;
            assert!(size >= 4, "{device} has sub-groups of {size}");
        }
    }
}

#[test]
fn unoptimised_kernels_have_sub_groups_of_one() {
    let options = "-cl-opt-disable".to_owned();
    assert_eq!(Setup::new().call(&options, check_source).result, 1);
}

#[test]
fn a_sub_group_size_that_cannot_be_had_fails_the_build() {
    Setup::new().devices("cpu:target=x86_64").run(|| {
        let source = "__attribute__((intel_reqd_sub_group_size(SIZE)))
            kernel void k(global int *a) { a[get_global_id(0)] = sub_group_reduce_add(1); }";
        let device = Device::first();
        device.build(source, "-DSIZE=4");
        let log = device.try_build(source, "-DSIZE=8").unwrap_err().log;
        assert!(log.contains("requires sub-groups of 8"), "{log}");
    });
}

#[test]
fn spirv_has_the_same_functions() {
    if !has_program("clang-22") {
        return;
    }
    let setup = Setup::new();
    let mut clang = Command::new("clang-22");
    clang.args("-c -cl-std=CL3.0 -target spirv64 -fintegrated-objemitter -O0 -o -".split(' '));
    let module = clang.arg(setup.write("k.cl", SOURCE)).output().unwrap();
    setup.call(&module.stdout, |module: Vec<u8>| {
        let device = Device::first();
        let mut program = Program::create_from_il(&device.context, &module).unwrap();
        program.build(&[device.device.id()], "").unwrap();
        assert!(check_kernels(&device, &program) >= 4);
    });
}
