//! Loads a program's shared object, from memory if possible.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crosscl_abi::binary::Code;
use crosscl_abi::entry::Entry;
use crosscl_abi::kernel::Kernel;
use crosscl_core::build::keep_for_debugger;
use crosscl_core::driver::{DeviceError, Function, FunctionLimits};
use crosscl_core::settings::settings;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::Object;
use object::read::elf::NativeElfFile;
use rustix::fs::MemfdFlags;

use crate::cost::Cost;
use crate::shape;

pub struct CpuFunction {
    pub entry: Entry,
    pub kernel: Kernel,
    pub cost: Cost,
    threads: u32,
    _library: Arc<Library>,
}

impl Function for CpuFunction {
    fn limits(&self) -> FunctionLimits {
        shape::limits(&self.kernel.schedule)
    }

    fn choose_local_size(&self, global_size: [u64; 3], uniform: bool) -> [u64; 3] {
        shape::choose_local_size(&self.kernel.schedule, global_size, uniform, self.threads)
    }
}

pub fn load(code: &Code, threads: u32) -> Result<Vec<Arc<dyn Function>>, DeviceError> {
    let library = Arc::new(open(&code.bytes).map_err(|error| invalid(&*error))?);
    let function = |kernel: &Kernel| {
        // SAFETY: The compiler gives every kernel's symbol this type.
        let entry = unsafe { library.get::<Entry>(kernel.symbol.as_str()) };
        let function: Arc<dyn Function> = Arc::new(CpuFunction {
            entry: *entry.map_err(|error| invalid(&error))?,
            kernel: kernel.clone(),
            cost: Cost::default(),
            threads,
            _library: library.clone(),
        });
        Ok(function)
    };
    code.kernels.iter().map(function).collect()
}

fn invalid(error: &dyn Error) -> DeviceError {
    DeviceError::InvalidCode(error.source().unwrap_or(error).to_string())
}

fn open(bytes: &[u8]) -> Result<Library, Box<dyn Error>> {
    let elf: NativeElfFile<'_> = NativeElfFile::parse(bytes)?;
    let is_for_tools = elf.has_debug_symbols() || settings().keep_temps.is_some();
    if is_for_tools && let Some(Ok(library)) = keep_for_debugger(bytes).map(|path| dlopen(&path)) {
        return Ok(library);
    }
    open_from_memory(bytes).or_else(|error| {
        // A bare chroot has no /proc, and a hardened kernel may refuse to run memory files.
        tracing::debug!(
            "loading from a temporary file, since from memory: {}",
            invalid(&*error)
        );
        let folder = tempfile::tempdir()?;
        let path = never_used(folder.path(), "kernel.so");
        fs::write(&path, bytes)?;
        dlopen(&path)
    })
}

fn open_from_memory(bytes: &[u8]) -> Result<Library, Box<dyn Error>> {
    let file = rustix::fs::memfd_create("crosscl-kernel", MemfdFlags::CLOEXEC)?;
    let mut file = File::from(file);
    file.write_all(bytes)?;
    // A debugger opens the same path, and its own `self` is another process.
    let descriptors = fs::canonicalize("/proc/self")?.join("fd");
    dlopen(&never_used(&descriptors, &file.as_raw_fd().to_string()))
}

/// A spelling of a file's path that has not been used before.
///
/// The dynamic loader answers a path that it knows with the library that it loaded from there. With a
/// new spelling each time, a descriptor can be closed at once and its number used again.
fn never_used(folder: &Path, name: &str) -> PathBuf {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let digits = format!("{:b}", COUNT.fetch_add(1, Ordering::Relaxed));
    let detour = digits.replace('0', "/").replace('1', "./");
    folder.join(format!("./{detour}{name}"))
}

fn dlopen(path: &Path) -> Result<Library, Box<dyn Error>> {
    // SAFETY: Kernel code has no initialisers or finalisers, and the application chose to run it.
    Ok(unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_new_and_of_the_same_file() {
        let spell = |_| never_used(Path::new("/folder"), "file");
        let paths: Vec<PathBuf> = (0..100).map(spell).collect();
        assert!(paths.iter().all(|path| path == Path::new("/folder/file")));
        let spellings =
            std::collections::HashSet::<_>::from_iter(paths.iter().map(|path| path.as_os_str()));
        assert_eq!(spellings.len(), paths.len());
    }
}
