//! `printf`, from a kernel to the application's standard output.

use crosscl_tests::{Argument, Device, Range, Setup};

/// The lines that start with `>` after `body` has run on `items` work-items, and what each returned.
fn print(body: &str, items: usize) -> (Vec<String>, Vec<i32>) {
    let source = format!(
        "kernel void k(global int *out) {{ int id = get_global_id(0); out[id] = {body}; }}"
    );
    let finished = Setup::new().call(&(source, items), |(source, items): (String, usize)| {
        let device = Device::first();
        let results = device.buffer(&vec![7; items]);
        let program = device.build(&source, "");
        device.launch(
            &program,
            "k",
            &Range::new(&[items]),
            &[Argument::buffer(&results)],
        );
        device.read(&results)
    });
    let lines = finished
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix('>'));
    (lines.map(String::from).collect(), finished.result)
}

#[test]
fn every_kind_of_argument_is_printed() {
    let call = r#"printf(">%hhd %lu %.2f %c %5s %v3hhu %.1v2hlf %v2lx 100%%\n", (char)-3, ULONG_MAX, 1.5f,
        'x', "ab", (uchar3)(1, 2, 255), (float2)(0.5f, -2), (long2)(255, 1L << 40))"#;
    let expected = "-3 18446744073709551615 1.50 x    ab 1,2,255 0.5,-2.0 ff,10000000000 100%";
    assert_eq!(print(call, 1), (vec![expected.to_owned()], vec![0]));
}

#[test]
fn strings_may_be_chosen_while_the_kernel_runs() {
    let (mut lines, _) = print(
        r#"printf(">%02d %s\n", id, (id % 2 ? "odd" : "even") + id / 20)"#,
        37,
    );
    lines.sort();
    let expected = (0..37).map(|id| format!("{id:02} {}", &["even", "odd"][id % 2][id / 20..]));
    assert_eq!(lines, expected.collect::<Vec<_>>());
}

#[test]
fn a_full_buffer_loses_whole_calls_and_says_so() {
    let (lines, results) = print(r#"printf(">%d\n", id)"#, 150_000);
    let mut printed: Vec<usize> = lines.iter().map(|line| line.parse().unwrap()).collect();
    printed.sort();
    let succeeded: Vec<usize> = (0..results.len()).filter(|&id| results[id] == 0).collect();
    assert!(printed == succeeded);
    assert!(!printed.is_empty() && results.contains(&-1));
}
