//! The subcommands. Each module has an `Arguments` and a `run`.

mod targets;

use anyhow::Result;

use crate::environment::Environment;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the targets, or show one fully resolved
    Targets(targets::Arguments),
}

impl Command {
    pub fn run(self, environment: &Environment) -> Result<()> {
        match self {
            Command::Targets(arguments) => targets::run(arguments, environment),
        }
    }
}
