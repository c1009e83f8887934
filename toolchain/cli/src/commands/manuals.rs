//! `crosscl manuals`, which `make install` runs. Everything derives from the command's definition.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;

#[derive(clap::Args)]
pub struct Arguments {
    /// A prefix's share folder
    share: PathBuf,
}

pub fn run(Arguments { share }: Arguments) -> Result<()> {
    write(&share).with_context(|| format!("cannot write under {}", share.display()))
}

fn write(share: &Path) -> Result<()> {
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(Cli::command(), pages)?;

    let completions = [
        (Shell::Bash, "bash-completion/completions", "crosscl"),
        (Shell::Zsh, "zsh/site-functions", "_crosscl"),
        (Shell::Fish, "fish/vendor_completions.d", "crosscl.fish"),
    ];
    for (shell, folder, name) in completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "crosscl", &mut script);
        fs::create_dir_all(share.join(folder))?;
        fs::write(share.join(folder).join(name), script)?;
    }
    Ok(())
}
