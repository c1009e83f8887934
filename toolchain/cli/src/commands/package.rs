//! `crosscl package`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use crosscl_compiler::{Effort, Emit, Output};
use crosscl_package::{Format, Line, Maintainer, Metadata, Name, Package, Platform, Version};

use crate::environment::Environment;

#[derive(clap::Args)]
pub struct Arguments {
    /// A target's name, or the path of a target file; a board picks the best that it can run
    #[arg(long = "target", value_name = "TARGET", required = true)]
    targets: Vec<String>,

    #[arg(long)]
    format: FormatName,

    /// The folder that receives the packages
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Also package an application's kernels: a folder of .cl files, or a CROSSCL_RECORD folder
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,

    /// The kernel package's name [default: from the folder's, as in NAME-kernels]
    #[arg(long, requires = "kernels")]
    name: Option<Name>,

    /// The kernel package's version
    #[arg(long, requires = "kernels", default_value = "1.0")]
    version: Version,

    /// The kernel package's licence, as an SPDX expression
    #[arg(
        long,
        alias = "license",
        requires = "kernels",
        default_value = "LicenseRef-Proprietary"
    )]
    licence: Line,

    /// The kernel package's description, whose first line is its summary
    #[arg(
        long,
        requires = "kernels",
        default_value = "Precompiled OpenCL kernels of an application"
    )]
    description: String,

    /// Who is responsible for the packages
    #[arg(
        long,
        value_name = "NAME <ADDRESS>",
        default_value = "Unnamed packager <packager@example.org>"
    )]
    maintainer: Maintainer,

    /// Package the SDK that `make install` has put under this prefix, in place of a board's runtime
    #[arg(long, value_name = "PREFIX", conflicts_with = "kernels")]
    sdk: Option<PathBuf>,

    /// The date of the packages and their files, in seconds since 1970 [default: now]
    #[arg(
        long,
        value_name = "SECONDS",
        env = "SOURCE_DATE_EPOCH",
        hide_env_values = true
    )]
    date: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatName {
    Deb,
    Rpm,
    Tar,
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<()> {
    let platform = Platform::new(environment.targets(&arguments.targets)?)?;
    let maintainer = arguments.maintainer.clone();
    // Everything is built before anything is written, so a failure leaves no half of a pair.
    let mut packages = vec![match &arguments.sdk {
        Some(prefix) => crosscl_package::sdk(prefix, platform.clone(), maintainer)?,
        None => crosscl_package::runtime(&environment.layout, platform.clone(), maintainer)?,
    }];
    if let Some(folder) = &arguments.kernels {
        packages.push(kernels(folder, platform, &arguments, environment)?);
    }

    let format = match arguments.format {
        FormatName::Deb => Format::Deb,
        FormatName::Rpm => Format::Rpm,
        FormatName::Tar => Format::Tar,
    };
    let time = match arguments.date {
        Some(time) => time,
        None => UNIX_EPOCH.elapsed()?.as_secs().try_into()?,
    };
    let paths = (packages.iter()).map(|package| format.write(package, time, &arguments.out));
    for path in paths.collect::<Result<Vec<_>, _>>()? {
        writeln!(io::stdout(), "{}", path.display())?;
    }
    Ok(())
}

fn kernels(
    folder: &Path,
    platform: Platform,
    arguments: &Arguments,
    environment: &Environment,
) -> Result<Package> {
    let metadata = Metadata {
        name: match &arguments.name {
            Some(name) => name.clone(),
            None => name_after(folder)?,
        },
        version: arguments.version.clone(),
        maintainer: arguments.maintainer.clone(),
        licence: arguments.licence.clone(),
        description: arguments.description.clone(),
    };
    let compiler = environment.compiler();
    // A board has no compiler to make variants later, so the general code gets every effort.
    let output = Output {
        effort: Effort::Thorough,
        emit: Emit::Code,
    };
    let packaged = crosscl_compiler::thread_pool()?.install(|| {
        crosscl_package::kernels::package(folder, platform, metadata, &|request, read_file| {
            compiler.build(request, output, read_file)
        })
    })?;
    for note in &packaged.notes {
        eprintln!("{note}");
    }
    Ok(packaged.package)
}

/// A package name from a folder's: `My App` and `My App/kernels` both give `my-app-kernels`.
fn name_after(folder: &Path) -> Result<Name> {
    let path =
        (folder.canonicalize()).with_context(|| format!("cannot read {}", folder.display()))?;
    // Packages of one name replace each other, so a name that any application might use is no good.
    let mut names = (path.iter().rev()).map(|name| name.to_string_lossy().to_lowercase());
    let name = names.find(|name| name != "kernels").unwrap_or_default();
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<&str> = words
        .filter(|word| !["", "kernels"].contains(word))
        .collect();
    let name = format!("{}-kernels", words.join("-")).parse().ok();
    name.with_context(|| format!("{} suggests no package name: give --name", folder.display()))
}
