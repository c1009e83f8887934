//! The `crosscl` command. Each subcommand has a file in `commands`.

#![forbid(unsafe_code)]

mod build_options;
mod commands;
mod environment;
mod scalar;
mod spec_constants;
mod target_check;
mod variant;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::environment::Environment;

/// Compiles OpenCL C for any target, tries it, and packages it for boards without a compiler.
#[derive(Parser)]
#[command(name = "crosscl", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    match Environment::read().and_then(|environment| cli.command.run(&environment)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("crosscl: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A reader such as `head` may stop early, and that is no failure.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
