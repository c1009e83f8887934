//! File tests of the vectoriser. Each `.cl` file here has a kernel `k(out, in, n)`, and is checked twice.
//!
//! Its `filecheck` directives are matched against the vectoriser's output for a variant, which starts
//! with the summary that `crosscl inspect` gives. Then each kind of code for it must give what the
//! unoptimised, scalar code gives. Lines that start with `//!` are its [`Case`].

use std::fs;

use crosscl_tests::{
    Argument, Device, Range, Setup, has_program, has_runtime, has_x86_target, product,
};
use filecheck::{CheckerBuilder, NO_VARIABLES};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    global: Vec<usize>,
    local: Vec<usize>,
    n: i32,
    /// The length of each buffer.
    words: usize,
    /// The target and the further facts for which the directives hold.
    target: String,
    facts: Vec<String>,
    source: String,
}

impl Default for Case {
    fn default() -> Case {
        Case {
            global: vec![1000],
            local: Vec::new(),
            n: 100,
            words: 1 << 17,
            target: "x86_64-v4".into(),
            facts: Vec::new(),
            source: String::new(),
        }
    }
}

fn cases() -> Vec<(String, Case)> {
    let folder = product::repository().join("tests/end_to_end/vectoriser");
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases = paths
        .filter(|path| path.extension() == Some("cl".as_ref()))
        .map(|path| {
            let source = fs::read_to_string(&path).unwrap();
            let header: Vec<&str> = source
                .lines()
                .filter_map(|line| line.strip_prefix("//!"))
                .collect();
            let case: Case = toml::from_str(&header.join("\n")).unwrap();
            (
                path.file_name().unwrap().to_string_lossy().into(),
                Case { source, ..case },
            )
        });
    cases.collect()
}

fn vectorised(case: &Case) -> String {
    let setup = Setup::new();
    let temps = setup.folder().join("temps");
    let sizes: Vec<String> = case.local.iter().map(usize::to_string).collect();
    let shape = match sizes.is_empty() {
        true => format!("{}d", case.global.len()),
        false => format!("local={}", sizes.join("x")),
    };
    let facts = [
        &["k".into(), shape, format!("n={}", case.n)],
        &case.facts[..],
    ]
    .concat();
    let output = (setup.crosscl().env("CROSSCL_KEEP_TEMPS", &temps))
        .args([
            "compile",
            "--emit",
            "ir",
            "--target",
            &case.target,
            "--variant",
            &facts.join(","),
        ])
        .arg(setup.write("case.cl", &case.source))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let files = walkdir::WalkDir::new(&temps)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let mut texts = files.filter(|path| path.extension() == Some("txt".as_ref()));
    let is_variant = |path: &std::path::PathBuf| {
        path.strip_prefix(&temps)
            .unwrap()
            .to_string_lossy()
            .starts_with("k-")
    };
    fs::read_to_string(texts.find(is_variant).unwrap()).unwrap()
}

#[test]
fn code_has_the_stated_shape() {
    let failures = cases().into_iter().filter_map(|(name, case)| {
        let checker = CheckerBuilder::new().text(&case.source).unwrap().finish();
        assert!(!checker.is_empty(), "{name} checks nothing");
        let (matches, explanation) = checker.explain(&vectorised(&case), NO_VARIABLES).unwrap();
        (!matches).then(|| format!("{name}:\n{explanation}"))
    });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn compare_with_scalar_code(cases: Vec<(String, Case)>) {
    let device = Device::first();
    for (name, case) in cases {
        // As floats these are ordinary numbers, from 1 to 2.
        let mut random = fastrand::Rng::with_seed(1);
        let words: Vec<u32> = (0..case.words)
            .map(|_| 0x3f80_0000 | random.u32(..1 << 23))
            .collect();
        let (input, zeros) = (device.buffer(&words), vec![0_u32; case.words]);
        let range = Range::new(&case.global).local(&case.local);
        let [want, got] = ["-cl-opt-disable", ""].map(|options| {
            let out = device.buffer(&zeros);
            let arguments = [
                Argument::buffer(&out),
                Argument::buffer(&input),
                Argument::value(case.n),
            ];
            device.launch(
                &device.build(&case.source, options),
                "k",
                &range,
                &arguments,
            );
            device.read(&out)
        });
        assert!(want != zeros, "{name} writes nothing");
        let wrong = want.iter().zip(&got).position(|(want, got)| want != got);
        assert_eq!(wrong, None, "{name} is wrong at this word");
    }
}

#[test]
fn results_are_those_of_scalar_code() {
    let mut devices = Vec::new();
    for (target, policy) in [
        ("x86_64-v4", "eager"),
        ("x86_64-v3", "rival"),
        ("x86_64", "eager"),
    ] {
        if has_x86_target(target) {
            devices.push(format!("cpu:target={target}:variants={policy}"));
        }
    }
    if has_program("qemu-arm-static") && has_runtime("cortex-a9") {
        devices.push("emulated:cortex-a9:variants=eager".into());
    }
    for device in devices {
        Setup::new()
            .devices(&device)
            .call(&cases(), compare_with_scalar_code);
    }
}
