//! Vector loads and stores, at addresses that are aligned only as one element is.

use crosscl_tests::{Argument, Device, Range};

use super::{Coverage, on_each_device};

const ITEMS: usize = 37;

/// Copies ushorts from one past the start of a buffer, `step` apart and `width` at a time.
fn check_copy(device: &Device, statement: &str, width: usize, step: usize) {
    let source = format!(
        "kernel void k(global const ushort *input, global ushort *output) {{
            size_t i = get_global_id(0);
            global const ushort *from = input + {offset};
            global ushort *to = output + {offset};
            {statement};
        }}",
        offset = start(statement, step)
    );
    // As halves these are finite, so they survive the trip through floats.
    let input: Vec<u16> = (1..).step_by(41).take((ITEMS + 2) * step).collect();
    let output = device.buffer(&vec![0u16; input.len()]);
    let from = device.buffer(&input);
    let arguments = [Argument::buffer(&from), Argument::buffer(&output)];
    device.launch(
        &device.build(&source, ""),
        "k",
        &Range::new(&[ITEMS]),
        &arguments,
    );

    let mut expected = vec![0; input.len()];
    for first in (start(statement, step)..).step_by(step).take(ITEMS) {
        expected[first..first + width].copy_from_slice(&input[first..first + width]);
    }
    assert_eq!(device.read(&output), expected, "{statement}");
}

/// Only the aligned forms need more than an element's alignment.
fn start(statement: &str, step: usize) -> usize {
    if statement.contains("vloada") {
        step
    } else {
        1
    }
}

#[test]
fn loads_and_stores_touch_their_own_elements_only() {
    on_each_device(Coverage::Extremes, |device| {
        for width in [3, 16] {
            let plain = format!("vstore{width}(vload{width}(i, from), i, to)");
            check_copy(device, &plain, width, width);
            for (form, step) in [("", width), ("a", width.next_power_of_two())] {
                let load = format!("vload{form}_half{width}(i, (global const half *)from)");
                let store = format!("vstore{form}_half{width}_rtz({load}, i, (global half *)to)");
                check_copy(device, &store, width, step);
            }
        }
    });
}
