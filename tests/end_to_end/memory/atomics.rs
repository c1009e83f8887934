use opencl3::device::CL_FP_DENORM;

use super::{LANGUAGE, everywhere};
use crate::faults::{apply, groups};

const SOURCE: &str = r#"
void fold(atomic_float *cells, float value) {
    atomic_fetch_add(cells, value);
    atomic_fetch_sub_explicit(cells + 1, value, memory_order_relaxed);
    atomic_fetch_min(cells + 2, value);
    atomic_fetch_max_explicit(cells + 3, value, memory_order_acq_rel, memory_scope_all_devices);
}

kernel void totals(global atomic_float *cells) {
    local atomic_float own[4];
    float value = (float)(get_global_id(0) * 37 % 128) - 100;
    if (get_local_id(0) < 4) atomic_init(own + get_local_id(0), 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    fold(cells, value);
    fold(own, value);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_fetch_add(cells + 4, atomic_load(own));
}

// Each work-item has a minimum, a maximum and an operand, and leaves an old value in place of that.
kernel void extremes(global float *data) {
    global float *own = data + 3 * get_global_id(0);
    atomic_fetch_min((global atomic_float *)own, own[2]);
    own[2] = atomic_fetch_max((global atomic_float *)own + 1, own[2]);
}

kernel void tiny(global atomic_float *cells) {
    atomic_fetch_add_explicit(cells, 0x1p-149f, memory_order_relaxed);
    atomic_fetch_sub(cells + 1, 0x1p-149f);
    atomic_fetch_add_explicit(cells + 2, 0.0f, memory_order_relaxed);
}
"#;

#[test]
fn atomic_sums_keep_denormals() {
    everywhere(|device| {
        if device.device.single_fp_config().unwrap() & CL_FP_DENORM == 0 {
            return;
        }
        let program = device.build(SOURCE, LANGUAGE);
        let bits = apply(
            device,
            (&program, "tiny"),
            &groups(2, 64),
            &[1u32, 200, 7],
            &[],
        );
        assert_eq!(bits, [129, 72, 7]);
    });
}

#[test]
fn reals_are_updated_atomically() {
    everywhere(|device| {
        let program = device.build(SOURCE, LANGUAGE);
        let totals = apply(
            device,
            (&program, "totals"),
            &groups(8, 64),
            &[0f32; 5],
            &[],
        );
        let sum = 4.0 * (127.0 * 64.0 - 12800.0);
        assert_eq!(totals, [sum, -sum, -100.0, 27.0, sum]);

        let values = [
            f32::NAN,
            -f32::NAN,
            f32::INFINITY,
            -2.5,
            -1.0,
            0.5,
            3.0,
            f32::MIN,
        ];
        let cases = values.map(|old| values.map(|operand| [old, old, operand]));
        let cases = cases.as_flattened();
        let results = apply(device, (&program, "extremes"), &groups(2, 32), cases, &[]);
        for (&[old, _, operand], result) in cases.iter().zip(results) {
            let wanted = [old.min(operand), old.max(operand), old];
            assert_eq!(
                format!("{result:?}"),
                format!("{wanted:?}"),
                "{old} and {operand}"
            );
        }
    });
}
