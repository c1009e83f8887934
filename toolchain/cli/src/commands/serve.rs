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
    crosscl_compiler::serve(&environment.compiler())
}
