//! The subcommands. Each module has an `Arguments` and a `run`.

mod build;
mod compile;
mod devices;
mod inspect;
mod run;
mod serve;
mod targets;

use anyhow::Result;

use crate::environment::Environment;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the targets, or show one fully resolved
    Targets(targets::Arguments),
    /// Compile the builtin library to kernel-TARGET.bc
    Build(build::Arguments),
    /// Compile OpenCL C to a program binary, or to IR or assembly for reading
    Compile(Box<compile::Arguments>),
    /// Show a program binary's targets, kernels, arguments and vector widths
    Inspect(inspect::Arguments),
    /// Launch one kernel on values or .npy files, and show, save or time it
    Run(Box<run::Arguments>),
    /// List the devices that applications will find
    Devices(devices::Arguments),
    /// Serve builds to a runtime, on standard input and output
    Serve(serve::Arguments),
}

impl Command {
    pub fn run(self, environment: &Environment) -> Result<()> {
        match self {
            Command::Targets(arguments) => targets::run(arguments, environment),
            Command::Build(arguments) => build::run(arguments, environment),
            Command::Compile(arguments) => compile::run(*arguments, environment),
            Command::Inspect(arguments) => inspect::run(arguments, environment),
            Command::Run(arguments) => run::run(*arguments, environment),
            Command::Devices(arguments) => devices::run(arguments),
            Command::Serve(arguments) => serve::run(arguments, environment),
        }
    }
}
