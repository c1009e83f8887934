//! `crosscl serve`.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

use crate::environment::Environment;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, environment: &Environment) -> Result<()> {
    ensure!(
        !io::stdout().is_terminal(),
        "`crosscl serve` speaks a binary protocol to the runtime; to build a file, use `crosscl compile`"
    );
    // When memory runs out, Linux should end this process rather than the application.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    crosscl_compiler::serve(&environment.compiler())
}
