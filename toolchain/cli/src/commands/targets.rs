//! `crosscl targets`.

use std::io::{self, Write};

use anyhow::{Result, ensure};

use crate::environment::Environment;

#[derive(clap::Args)]
pub struct Arguments {
    /// A target's name, or the path of a target file
    name: Option<String>,
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<()> {
    match arguments.name {
        Some(name) => {
            let target = environment.target(&name)?;
            Ok(write!(io::stdout(), "{}", target.to_toml())?)
        }
        None => list(environment),
    }
}

fn list(environment: &Environment) -> Result<()> {
    let mut targets = Vec::new();
    let mut faulty = 0;
    for name in environment.catalogue.names() {
        match environment.target(&name) {
            Ok(target) => targets.push(target),
            Err(error) => {
                eprintln!("crosscl: {error:#}");
                faulty += 1;
            }
        }
    }
    targets.sort_by_key(|target| (target.triple.clone(), target.priority));

    let names = targets.iter().map(|target| target.name.chars().count());
    let width = names.max().unwrap_or(0);
    let mut out = io::stdout().lock();
    for target in &targets {
        let summary = target.description.lines().next().unwrap_or_default();
        writeln!(
            out,
            "{:width$}  {:29}  {summary}",
            target.name, target.triple
        )?;
    }
    ensure!(
        faulty == 0,
        "{faulty} of the target files could not be loaded"
    );
    Ok(())
}
