//! `crosscl build`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use crosscl_abi::target::Target;
use crosscl_compiler::library::{Libraries, Outcome};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::environment::Environment;

#[derive(clap::Args)]
pub struct Arguments {
    /// A target's name, or the path of a target file [default: every target]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,

    /// The folder that receives kernel-TARGET.bc [default: the installation's, or else the cache]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<()> {
    let targets = match arguments.targets.is_empty() {
        true => environment.targets(&environment.catalogue.names())?,
        false => environment.targets(&arguments.targets)?,
    };
    let folder = arguments
        .out
        .unwrap_or_else(|| environment.writable_library_folder());
    let compiler = environment.compiler();
    let display = MultiProgress::new();
    let build = |target| build(compiler.libraries(), target, &folder, &display);
    let lines: Vec<Result<String>> = crosscl_compiler::thread_pool()?
        .install(|| targets.par_iter().with_max_len(1).map(build).collect());
    for line in lines {
        writeln!(io::stdout(), "{}", line?)?;
    }
    Ok(())
}

/// Builds one library, and gives a line that says what happened.
fn build(
    libraries: &Libraries,
    target: &Target,
    folder: &Path,
    display: &MultiProgress,
) -> Result<String> {
    let started = Instant::now();
    let style =
        ProgressStyle::with_template("{prefix:20} [{bar:30}] {pos}/{len}")?.progress_chars("=> ");
    let bar = display.add(
        ProgressBar::no_length()
            .with_style(style)
            .with_prefix(target.name.clone()),
    );
    let progress = |ready: usize, units: usize| {
        bar.set_length(units as u64);
        bar.set_position(ready as u64);
    };
    let outcome = libraries.install(target, folder, &progress);
    bar.finish_and_clear();
    let path = Libraries::path(folder, target);
    Ok(match outcome? {
        Outcome::UpToDate => format!("{} is up to date", path.display()),
        Outcome::Built => format!(
            "{} built in {:.1} s",
            path.display(),
            started.elapsed().as_secs_f32()
        ),
    })
}
