//! Each file in `files` is built, and its `filecheck` directives are matched against the optimised
//! module, or against the log if the build is to fail. Lines that start with `//!` are its [`Setup`].

use std::fs;
use std::path::Path;

use crosscl_abi::protocol::Goal;
use crosscl_abi::specialisation::Specialisation;
use crosscl_compiler::{Compiler, Settings};
use filecheck::{CheckerBuilder, NO_VARIABLES};

use crate::{build_with, request, settings};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Setup {
    target: Option<String>,
    options: String,
    fails: bool,
    /// Asks for a variant of the kernel `k`.
    variant: Option<Variant>,
}

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Variant {
    local_size: Option<[u32; 3]>,
    work_dim: Option<u32>,
    scalars: Vec<(u32, u64)>,
}

fn check(path: &Path) -> Result<(), String> {
    let source = fs::read_to_string(path).unwrap();
    let setup: Vec<&str> = source
        .lines()
        .filter_map(|line| line.strip_prefix("//!"))
        .collect();
    let setup: Setup = toml::from_str(&setup.join("\n")).unwrap();
    let mut request = request(
        setup.target.as_deref().unwrap_or("x86_64-v3"),
        &source,
        &setup.options,
    );
    if let Some(variant) = setup.variant {
        let assumes = Specialisation {
            local_size: variant.local_size,
            work_dim: variant.work_dim,
            scalars: variant.scalars,
            zero_offset: true,
            small: true,
            disjoint_buffers: true,
            ..Specialisation::default()
        };
        request.goal = Goal::Variant {
            kernel: "k".into(),
            assumes,
        };
    }

    let temps = tempfile::tempdir().unwrap();
    let compiler = Compiler::new(Settings {
        keep_temps: Some(temps.path().into()),
        ..settings()
    });
    let reply = build_with(&compiler, &request, &[]);
    let text = match (reply.image, setup.fails) {
        (None, true) => reply.log,
        (Some(_), false) => {
            let folder = fs::read_dir(&temps)
                .unwrap()
                .next()
                .unwrap()
                .unwrap()
                .path();
            fs::read_to_string(folder.join("04-optimised.ll")).unwrap()
        }
        (None, false) => return Err(reply.log),
        (Some(_), true) => return Err("the build succeeded".into()),
    };
    let checker = CheckerBuilder::new().text(&source).unwrap().finish();
    assert!(!checker.is_empty(), "{} checks nothing", path.display());
    match checker.explain(&text, NO_VARIABLES).unwrap() {
        (true, _) => Ok(()),
        (false, explanation) => Err(explanation),
    }
}

#[test]
fn files_match_their_directives() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/files");
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let failures: Vec<String> = paths
        .filter_map(|path| {
            check(&path)
                .err()
                .map(|why| format!("{}:\n{why}", path.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
