//! Why a package could not be made.

use std::io;
use std::path::{Path, PathBuf};

use crosscl_abi::options::OptionError;
use crosscl_abi::shipped::RecordingError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("a GPU runs beside a processor: add its target too, as in --target x86_64")]
    NoProcessor,
    #[error("{0} and {1} need different runtimes: make a package for each")]
    MixedRuntimes(String, String),
    #[error("two different targets are called {0}: rename one of the files")]
    SameName(String),
    #[error("the target {0:?} has a control character in its name: rename its file")]
    UnprintableName(String),
    #[error("target {target} has no {format} architecture: set `{format}` under [package]")]
    NoArchitecture {
        target: String,
        format: &'static str,
    },
    #[error(
        "this installation has no runtime for {name} in {}: run `make runtime-{name}` in \
         crosscl's source tree, and install with RUNTIMES={name}",
        folder.display()
    )]
    NoRuntime { name: &'static str, folder: PathBuf },
    #[error("there is no runtime for the softfp ABI: only `crosscl compile` takes such a target")]
    Softfp,
    #[error("{file} is not a program for {runtime}: {reason}")]
    WrongElf {
        file: String,
        runtime: &'static str,
        reason: String,
    },
    #[error("{} is not an installed crosscl: it has no {missing}", prefix.display())]
    NotAnSdk { prefix: PathBuf, missing: String },
    #[error("the name {0} is taken by crosscl's own packages: choose another with --name")]
    ReservedName(String),
    #[error("{} holds no .cl file and no recording", .0.display())]
    NoPrograms(PathBuf),
    #[error("{}:{line}: {cause}", path.display())]
    Options {
        path: PathBuf,
        line: usize,
        cause: OptionError,
    },
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error("{program} links {missing}, which is not among the recordings")]
    MissingLinkInput { program: String, missing: String },
    #[error("{program} does not build for {target}:\n{}", log.trim_end())]
    Build {
        program: String,
        target: String,
        log: String,
    },
    #[error("cannot assemble the package: {0}")]
    Archive(#[from] io::Error),
    #[error("cannot assemble the rpm: {0}")]
    Rpm(#[from] Box<rpm::Error>),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Error {
        let path = path.to_owned();
        move |cause| Error::Read { path, cause }
    }
}

impl From<walkdir::Error> for Error {
    fn from(error: walkdir::Error) -> Error {
        let path = error.path().map(Path::to_owned).unwrap_or_default();
        let looped = || io::Error::other("its links form a loop");
        let cause = error.into_io_error().unwrap_or_else(looped);
        Error::Read { path, cause }
    }
}
