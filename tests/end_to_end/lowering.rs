//! What the back end expands by itself, and the support helpers, on each kind of target.

use crosscl_tests::{Argument, Device, Range, Setup, has_gpu, has_runtime};

const SOURCE: &str = include_str!("../kernels/lowering.cl");

type Reference = fn(i64, i64) -> [i64; 8];

const KERNELS: [(&str, Reference); 5] = [
    ("divide", divide),
    ("convert_longs", convert_longs),
    ("clang_builtins", clang_builtins),
    ("expanded_intrinsics", expanded_intrinsics),
    ("constants_and_blocks", constants_and_blocks),
];

fn divide(a: i64, b: i64) -> [i64; 8] {
    [
        a / b,
        a % b,
        (a as u64 / b as u64) as i64,
        (a as u64 % b as u64) as i64,
        (a as i32 / (b as i32 | 2)).into(),
        (a as i32 % (b as i32 | 4)).into(),
        (a as u32 / (b as u32 | 2)).into(),
        (a as u32 % (b as u32 | 4)).into(),
    ]
}

fn convert_longs(a: i64, b: i64) -> [i64; 8] {
    [
        (a as f32).to_bits().into(),
        (a as u64 as f32).to_bits().into(),
        (a as f64).to_bits() as i64,
        (a as u64 as f64).to_bits() as i64,
        (b as f32 * 0.75) as i64,
        (b as u64 as f32 * 0.75) as u64 as i64,
        (b as f64 * 0.75) as i64,
        (b as u64 as f64 * 0.75) as u64 as i64,
    ]
}

fn clang_builtins(a: i64, b: i64) -> [i64; 8] {
    let (x, y) = (f32::from(a as i16) / 32.0, f64::from(b as i32) / 8.0);
    [
        x.floor().to_bits().into(),
        x.round_ties_even().to_bits().into(),
        y.ceil().to_bits() as i64,
        y.trunc().to_bits() as i64,
        x.mul_add((b as i16).into(), 0.1).to_bits().into(),
        y.mul_add(y, 0.1).to_bits() as i64,
        (f32::from(a as i8) / 4.0).to_bits().into(),
        (if a & 1 == 1 { x } else { x.min(3.0) }).to_bits().into(),
    ]
}

fn expanded_intrinsics(a: i64, b: i64) -> [i64; 8] {
    let (double, float) = (f64::from_bits(a as u64), f32::from_bits(a as u32));
    let shorts = [0, 16, 32, 48].map(|shift| (a >> shift) as i16);
    [
        a.checked_add(b).is_none().into(),
        a.checked_sub(b).is_none().into(),
        (a as i32).checked_mul(b as i32).is_none().into(),
        (a as u64).checked_mul(b as u64).is_none().into(),
        a.cmp(&b) as i64,
        (double.is_nan() || (double.is_subnormal() && a < 0)).into(),
        (float == 0.0 || float.is_infinite() || (float.is_normal() && float < 0.0)).into(),
        shorts.into_iter().max().unwrap().into(),
    ]
}

fn constants_and_blocks(a: i64, b: i64) -> [i64; 8] {
    let [tag, z, number] = [[7, 3, 4], [9, 8, 5]][a as usize & 1];
    let mut bytes: Vec<i64> = (0..40).collect();
    let (from, length) = (b as usize & 7, a as usize >> 3 & 31);
    bytes.copy_within(from..from + length, a as usize & 7);
    [tag, z, number, 48, bytes[5], bytes[12], bytes[30], b & 255]
}

/// Values at and around the places where carries, signs and roundings change.
fn pairs() -> Vec<[i64; 2]> {
    let edges = [0, 1, 23, 24, 31, 32, 40, 53, 62, 63].map(|bit| 1i64 << bit);
    let near = |edge: i64| {
        [
            edge,
            edge.wrapping_sub(1),
            edge.wrapping_add(1),
            edge.wrapping_neg(),
        ]
    };
    let mut values: Vec<i64> = edges.into_iter().flat_map(near).collect();
    values.extend([
        0x7f80_0000,
        0x7ff0 << 48,
        (1 << 60) + (1 << 36) + 1,
        (1 << 60) + (1 << 36),
    ]);
    values.extend((1..24).map(|step: i64| step.wrapping_mul(0x5851_f42d_4c95_7f2d) >> (2 * step)));
    let overflows = |a: i64, b: i64| {
        let is_minus_one = [2, 4].iter().any(|bit| b as i32 | bit == -1);
        (a == i64::MIN && b == -1) || (a as i32 == i32::MIN && is_minus_one)
    };
    let pairs = values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| [a, b]));
    pairs.filter(|&[a, b]| b != 0 && !overflows(a, b)).collect()
}

fn check(devices: &str) {
    if let Some(target) = devices.strip_prefix("emulated:")
        && !has_runtime(target)
    {
        return;
    }
    Setup::new().devices(devices).run(|| {
        let device = Device::first();
        let program = device.build(SOURCE, "");
        let pairs = pairs();
        let (input, output) = (
            device.buffer(&pairs),
            device.buffer(&vec![[0i64; 8]; pairs.len()]),
        );
        for (name, reference) in KERNELS {
            let arguments = [Argument::buffer(&input), Argument::buffer(&output)];
            device.launch(&program, name, &Range::new(&[pairs.len()]), &arguments);
            for (&[a, b], got) in pairs.iter().zip(device.read(&output)) {
                assert_eq!(got, reference(a, b), "{name}({a:#x}, {b:#x})");
            }
        }
    });
}

#[test]
fn on_the_host() {
    check("cpu");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn on_baseline_x86() {
    check("cpu:target=x86_64");
}

#[test]
fn on_baseline_arm() {
    check("emulated:arm-linux-gnueabihf");
}

#[test]
fn on_neon() {
    check("emulated:cortex-a9");
}

#[test]
fn on_aarch64() {
    check("emulated:aarch64");
}

#[test]
fn on_a_gpu() {
    if has_gpu() {
        check("cuda");
    }
}
