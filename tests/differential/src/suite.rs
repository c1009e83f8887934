//! The seeds that `cargo test` runs. Each subject has its own, so that together they cover more.

use std::ops::Range;

use crosscl_abi::target::Architecture;
use crosscl_tests::{has_program, has_runtime, has_x86_target, product};

use crate::campaign;
use crate::subject::{Mode, Subject, Verdict};

/// The entry that [`crosscl_tests::child`] starts.
#[test]
#[ignore = "other tests run it in their child processes"]
fn child_process() {
    crosscl_tests::child::serve();
}

fn subject(target: &str, mode: Mode) -> Option<Subject> {
    let target = crate::parse_target(target).expect("the target is built in");
    let runs = match target.architecture {
        Architecture::X86_64 => has_x86_target(&target.name),
        _ => has_program(&target.emulator[0]) && has_runtime(&target.name),
    };
    runs.then_some(Subject { target, mode })
}

fn check(target: &str, mode: Mode, seeds: Range<u64>) {
    let Some(subject) = subject(target, mode) else {
        return;
    };
    let mut outcome = campaign::run(&subject, seeds, 1);
    if let Some(failure) = outcome.failures.pop() {
        let problem = failure.1.problem().unwrap_or_default().to_owned();
        let folder = product::profile_folder().join("differential");
        let path = campaign::record(&subject, failure, 0, &folder).expect("the file is written");
        panic!("{}: {problem}", path.display());
    }
    assert_eq!(outcome.skipped, 0, "{outcome}");
    if mode == Mode::Unoptimised {
        assert_eq!(outcome.vectorised, 0, "{outcome}");
    } else {
        assert!(outcome.is_mostly_vectorised(), "{outcome}");
    }
}

macro_rules! subjects {
    ($($name:ident: $target:literal, $mode:ident, $seeds:expr;)*) => {$(
        #[test]
        fn $name() {
            check($target, Mode::$mode, $seeds);
        }
    )*};
}

subjects! {
    sse_general: "x86_64", General, 0..20;
    sse_variants: "x86_64", Variant, 20..30;
    avx2_general: "x86_64-v3", General, 30..50;
    avx2_variants: "x86_64-v3", Variant, 50..60;
    avx512_general: "x86_64-v4", General, 60..80;
    avx512_variants: "x86_64-v4", Variant, 80..90;
    neon32_general: "cortex-a9", General, 90..110;
    neon32_variants: "cortex-a9", Variant, 110..120;
    neon64_general: "aarch64", General, 120..130;
    neon64_variants: "aarch64", Variant, 130..140;
    unoptimised: "x86_64", Unoptimised, 140..150;
}

/// A tester that passes whatever the device does would prove nothing.
#[test]
fn a_kernel_that_does_something_else_is_caught() {
    let Some(subject) = subject("x86_64", Mode::Unoptimised) else {
        return;
    };
    let mut trial = campaign::trial_of(&subject, 0);
    let kernel = trial.source.find("kernel void").expect("a kernel");
    let body = kernel + trial.source[kernel..].find('{').expect("a body");
    trial.source.insert_str(body + 1, "return;");
    let verdicts = subject.judge(&[trial]);
    assert!(matches!(verdicts[..], [Verdict::Wrong(_)]), "{verdicts:?}");
}
