use std::time::{Duration, Instant};

use crosscl_tests::{Argument, Device, Range, Setup};

use super::{LANGUAGE, everywhere};
use crate::faults::apply;

const SOURCE: &str = r#"
constant int steps[2] = {3, 5};
constant int *stride = &steps[1];
constant char *text = "abc";
constant int other[2] = {1, 2};
constant int *chosen;
char odd = 7;
int counts[64] __attribute__((aligned(1024)));
int *second = &counts[1];
global int *constant fixed = &counts[2];

kernel void count(global int *unused, int amount) {
    static int launches = 100;
    counts[get_global_id(0)] += amount * *stride;
    if (get_global_id(0) == 0) unused[0] = ++launches, chosen = other;
}

kernel void report(global int *out) {
    out[0] = counts[63], out[1] = *second, out[2] = *fixed, out[3] = text[2] + odd++;
    out[4] = (stride == &steps[1]) + (second == counts + 1) + (chosen == other);
    out[5] = (size_t)counts % 1024;
}
"#;

#[test]
fn kernels_and_their_variants_share_variables() {
    everywhere(|device| {
        let [program, other] = [(); 2].map(|()| device.build(SOURCE, LANGUAGE));
        let count = |items: usize, amount: i32| {
            let (range, amount) = (Range::new(&[items]), [Argument::value(amount)]);
            apply(device, (&program, "count"), &range, &[0], &amount)[0]
        };
        let report = |program| apply(device, (program, "report"), &Range::new(&[1]), &[0; 6], &[]);
        assert_eq!([count(64, 1), count(64, 2), count(2, 4)], [101, 102, 103]);
        assert_eq!(report(&program), [15, 35, 15, 106, 3, 0]);
        assert_eq!(report(&program)[3], 107);

        // Each program starts afresh, and so does one that is made from a used one's binary.
        let binary = program.get_binaries().unwrap().remove(0);
        let reloaded = device.try_build_binary(&binary).unwrap();
        assert_eq!(report(&other), [0, 0, 0, 106, 2, 0]);
        assert_eq!(report(&reloaded), [0, 0, 0, 106, 2, 0]);
        let kernel = device.kernel(&program, "count", &[]);
        assert_eq!(kernel.num_args().unwrap(), 2);
    });
}

#[test]
fn a_variant_takes_over_from_general_code() {
    let setup = Setup::new().env("CROSSCL_LOG", "1");
    let finished = setup.run(|| {
        let device = Device::first();
        let source = "uint totals[4096];
            kernel void k(global uint *out) { out[get_global_id(0)] = ++totals[get_global_id(0)]; }";
        let (program, range) = (device.build(source, LANGUAGE), Range::new(&[4096]));
        let objects = || {
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            maps.matches("memfd:").count()
        };
        let (before, start) = (objects(), Instant::now());
        let (mut launches, mut left) = (0, 10);
        while left > 0 && start.elapsed() < Duration::from_secs(120) {
            launches += 1;
            let totals = apply(&device, (&program, "k"), &range, &[0u32; 4096], &[]);
            assert_eq!(totals, [launches; 4096]);
            left -= i32::from(objects() > before);
        }
    });
    assert!(finished.stderr.contains("loaded a variant of k"));
}
