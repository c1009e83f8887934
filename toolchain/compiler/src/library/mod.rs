//! The builtin library: `kernel-T.bc`, one for each target.
//!
//! A library is taken from the installation or from the cache if its seal shows that it was built for
//! this target from the sources in this executable. Otherwise it is built.

mod store;
mod units;

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use crosscl_abi::target::Target;
use inkwell::context::Context;
use inkwell::module::Module;

use crate::prepare::pipeline;
use crate::{Error, clang, hash, llvm};

/// Changes whenever the same sources and arguments would give a library that differs.
const RECIPE_VERSION: u32 = 1;

/// Hears how many of a library's units are ready, and how many there are.
pub type Progress<'a> = dyn Fn(usize, usize) + Sync + 'a;

/// What [`Libraries::install`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    UpToDate,
    Built,
}

pub struct Libraries {
    installed: Option<PathBuf>,
    cache: Option<PathBuf>,
    /// A process meets few targets, so their libraries stay for its lifetime.
    loaded: Mutex<HashMap<String, Library>>,
}

#[derive(Clone, Copy)]
pub struct Library(&'static [u8]);

impl Library {
    /// The library's declarations. Linking reads only the bodies that it needs.
    pub(crate) fn open(self, context: &Context) -> Result<Module<'_>, Error> {
        llvm::module::parse_lazily(context, self.0).map_err(Error::Internal)
    }
}

impl Libraries {
    pub(crate) fn new(installed: Option<PathBuf>, cache: Option<PathBuf>) -> Libraries {
        Libraries {
            installed,
            cache,
            loaded: Mutex::default(),
        }
    }

    /// The file in `folder` that holds a target's library.
    pub fn path(folder: &Path, target: &Target) -> PathBuf {
        folder.join(format!("kernel-{}.bc", target.name.replace('/', "_")))
    }

    /// Brings a target's library in `folder` up to date.
    pub fn install(
        &self,
        target: &Target,
        folder: &Path,
        progress: &Progress,
    ) -> Result<Outcome, Error> {
        let (path, key) = (Libraries::path(folder, target), key(target));
        if store::read(&path, &key).is_some() {
            return Ok(Outcome::UpToDate);
        }
        store::write(
            &path,
            &key,
            &units::build(target, self.cache.as_deref(), progress)?,
        )?;
        Ok(Outcome::Built)
    }

    pub(crate) fn get(&self, target: &Target) -> Result<Library, Error> {
        let key = key(target);
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&library) = loaded().get(&key) {
            return Ok(library);
        }
        let installed = self
            .installed
            .as_ref()
            .and_then(|folder| store::read(&Libraries::path(folder, target), &key));
        let bitcode = installed.map_or_else(|| self.build_on_demand(target, &key), Ok)?;
        Ok(*loaded()
            .entry(key)
            .or_insert_with(|| Library(bitcode.leak())))
    }

    fn build_on_demand(&self, target: &Target, key: &str) -> Result<Vec<u8>, Error> {
        // A pool thread that waits for work runs other builds meanwhile, and one of those could want
        // the lock that this one holds. So a plain thread does the waiting.
        let build = || {
            let build = || units::build(target, self.cache.as_deref(), &|_, _| {});
            let result = thread::scope(|scope| scope.spawn(build).join());
            result.unwrap_or_else(|panic| panic::resume_unwind(panic))
        };
        let Some(cache) = &self.cache else {
            return build();
        };
        let path = Libraries::path(cache, target);
        if let Some(bitcode) = store::read(&path, key) {
            return Ok(bitcode);
        }
        // A cache that cannot be locked or written costs time, and nothing else.
        let lock = File::open(cache).inspect(|folder| _ = folder.lock());
        let bitcode = match store::read(&path, key) {
            Some(bitcode) => bitcode,
            None => build().inspect(|bitcode| _ = store::write(&path, key, bitcode))?,
        };
        drop(lock);
        Ok(bitcode)
    }
}

/// Covers everything but the sources that decides what a target's library holds.
fn recipe(target: &Target) -> String {
    let arguments = clang::arguments::common(target, units::LANGUAGE);
    let compiler = (
        env!("CARGO_PKG_VERSION"),
        RECIPE_VERSION,
        llvm::version(),
        pipeline::LIBRARY,
    );
    let processor = (
        &target.triple,
        &target.cpu,
        &target.features,
        target.vector_bits,
        &target.opencl,
    );
    hash(&(compiler, arguments, processor))
}

fn key(target: &Target) -> String {
    hash(&(recipe(target), crosscl_library_sources::DIGEST))
}
