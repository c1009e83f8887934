//! The subcommands. Each module has an `Arguments` and a `run`.

mod build;
mod compile;
mod devices;
mod doctor;
mod inspect;
mod manuals;
mod package;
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
    /// Write a board's runtime, and an application's kernels, as deb, rpm or tar packages
    Package(Box<package::Arguments>),
    /// Say why a device, the ICD, the compiler or an emulator is not found, and what to do
    Doctor(doctor::Arguments),
    /// Write the manual pages and shell completions
    #[command(hide = true)]
    Manuals(manuals::Arguments),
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
            Command::Package(arguments) => package::run(*arguments, environment),
            Command::Doctor(arguments) => doctor::run(arguments, environment),
            Command::Manuals(arguments) => manuals::run(arguments),
            Command::Serve(arguments) => serve::run(arguments, environment),
        }
    }
}
