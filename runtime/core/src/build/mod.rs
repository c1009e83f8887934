//! From source or bitcode to machine code: through the cache if possible, else through the compiler.

mod binaries;
mod cache;
mod compiler;
mod files;
mod variants;

use crosscl_abi::binary::{Image, Stage};
use crosscl_abi::protocol::{Goal, Input, Request};
use crosscl_abi::target::Target;

pub use binaries::{choose_image, finish};
pub use cache::keep_for_debugger;
pub use variants::{VariantPolicy, Variants};

use self::cache::{Cache, Entry};
use self::compiler::Compilers;
use crate::os::{HelperError, PerProcess};
use crate::settings::{CompilerSetting, settings};

/// The compilers for the application's own builds. Variants have another.
static COMPILERS: PerProcess<Compilers> = PerProcess::new();

#[derive(Clone, Debug)]
pub struct Built {
    pub image: Image,
    pub log: String,
}

/// Why there is no code. The text is the build log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The program has errors.
    #[error("{log}")]
    Failed { log: String },
    #[error("there is no compiler: install crosscl, or name one in CROSSCL_COMPILER")]
    NoCompiler,
    #[error("the compiler failed: {0}")]
    Compiler(#[from] HelperError),
    #[error("the program binary cannot be used: {0}")]
    UnusableBinary(String),
}

pub fn has_compiler() -> bool {
    settings().compiler != CompilerSetting::None
}

/// Takes a program to `stage` for a target.
pub fn build(
    target: &Target,
    input: Input,
    options: &str,
    stage: Stage,
) -> Result<Built, BuildError> {
    let request = Request {
        target: target.clone(),
        input,
        options: options.to_owned(),
        goal: Goal::Program(stage),
    };
    // Kernels shipped in a package come before the cache, and so belong here.
    let entry = cached_or_compiled(request, COMPILERS.get())?;
    Ok(entry.into_built())
}

/// Says that builds are likely to follow. If nothing has ever been cached they will need the
/// compiler, which can then load while the application gets ready.
pub fn expect_builds(_target: &Target) {
    let is_installed = matches!(settings().compiler, CompilerSetting::Installed(_));
    if is_installed && Cache::from_settings().is_some_and(|cache| cache.is_unused()) {
        COMPILERS.get().start_early();
    }
}

fn cached_or_compiled(request: Request, compilers: &Compilers) -> Result<Entry, BuildError> {
    let cache = Cache::from_settings();
    let key = cache::key(&request);
    // Whoever asks for the compiler's intermediate files wants it to run.
    let wants_compiler = settings().keep_temps.is_some() && has_compiler();
    if let Some(cache) = cache.as_ref().filter(|_| !wants_compiler)
        && let Some(entry) = cache.find(&key)
    {
        match entry.staleness(compilers.identity()?) {
            Some(reason) => tracing::debug!("cache miss: {reason}"),
            None => {
                tracing::debug!("cache hit for {}", request.target.name);
                return Ok(entry);
            }
        }
    }
    let entry = compilers.compile(request)?;
    if let Some(cache) = &cache {
        cache.store(&key, &entry);
    }
    Ok(entry)
}
