//! Kernels that installed packages ship, and the recordings from which such packages are made.

mod record;
mod scan;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use crosscl_abi::binary::{self, Image, Stage};
use crosscl_abi::options::BuildOptions;
use crosscl_abi::protocol::Input;
use crosscl_abi::shipped::{self, Entry, Index, SearchPath};

pub(super) use self::record::record;
use super::binaries::header_misfit;
use super::files::read_file;
use crate::driver::DeviceInfo;
use crate::settings::settings;

/// The folders of the kernel packages that were installed when this process first asked.
pub fn kernel_packages() -> &'static [PathBuf] {
    static PACKAGES: OnceLock<Vec<PathBuf>> = OnceLock::new();
    PACKAGES.get_or_init(|| {
        let layout = settings().layout.iter();
        layout.flat_map(|layout| layout.kernel_packages()).collect()
    })
}

/// One build that an application asks for.
pub(super) struct Wanted<'a> {
    pub device: &'a DeviceInfo,
    pub input: &'a Input,
    pub options: &'a str,
    pub stage: Stage,
}

/// An entry whose headers agree, with its best image for the device.
struct Candidate {
    entry: Entry,
    image: Image,
}

/// The shipped code for a build, or else why each near miss was passed over.
pub(super) fn find(wanted: &Wanted) -> Result<Image, Vec<String>> {
    let mut reasons = Vec::new();
    if kernel_packages().is_empty() {
        return Err(reasons);
    }
    let options = BuildOptions::parse(wanted.options).map_err(|error| vec![error.to_string()])?;
    let key = shipped::key(wanted.input, &options, wanted.stage);
    let search = SearchPath::new(wanted.input, &options);

    let mut candidates = Vec::new();
    for package in kernel_packages() {
        let index = read_index(&package.join(Index::path(&key)));
        let index = index.map_err(|reason| reasons.push(reason));
        for entry in index.unwrap_or_default().entries {
            match image_of(&entry, package, &search, wanted.device) {
                Ok(image) => candidates.push(Candidate { entry, image }),
                Err(reason) => {
                    reasons.push(format!("{} in {} {reason}", entry.name, package.display()))
                }
            }
        }
    }
    if let Some(reason) = ambiguity(&candidates) {
        return Err(vec![reason]);
    }
    let best = (candidates.into_iter()).max_by_key(|found| rank(wanted.device, &found.image));
    let Candidate { entry, image } = best.ok_or(reasons)?;
    tracing::debug!(
        "using the shipped {} for {}",
        entry.name,
        image.header.target
    );
    Ok(image)
}

fn read_index(path: &Path) -> Result<Index, String> {
    match fs::read_to_string(path) {
        Ok(text) => Index::from_toml(&text).map_err(|error| error.message().to_owned()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Index::default()),
        Err(error) => Err(error.to_string()),
    }
    .map_err(|cause| format!("{} cannot be read: {cause}", path.display()))
}

/// Fails with what is wrong with the entry.
fn image_of(
    entry: &Entry,
    package: &Path,
    search: &SearchPath,
    device: &DeviceInfo,
) -> Result<Image, String> {
    let mut headers = entry.headers.iter();
    if let Some(path) = headers.find_map(|header| search.differing(header, read_file)) {
        return Err(format!("was built with another {}", path.display()));
    }
    let unreadable = |cause: &dyn std::error::Error| format!("cannot be read: {cause}");
    let path = package.join(shipped::PROGRAMS).join(&entry.binary);
    let bytes = fs::read(path).map_err(|error| unreadable(&error))?;
    let mut images = binary::decode(&bytes).map_err(|error| unreadable(&error))?;

    let mut misfits = Vec::new();
    images.retain(|image| {
        let misfit = header_misfit(device, &image.header);
        let target = &image.header.target;
        misfits.extend(
            misfit
                .iter()
                .map(|why| format!("its code for {target} {why}")),
        );
        misfit.is_none()
    });
    let best = images.into_iter().max_by_key(|image| rank(device, image));
    best.ok_or_else(|| format!("does not fit: {}", misfits.join("; ")))
}

/// The device's own target comes first, since the user may have chosen it over a better one.
fn rank(device: &DeviceInfo, image: &Image) -> (bool, i32) {
    let header = &image.header;
    (header.target == device.target.name, header.priority)
}

/// Two candidates that disagree about a header which is not here could be either's program.
fn ambiguity(candidates: &[Candidate]) -> Option<String> {
    let entries = || candidates.iter().map(|candidate| &candidate.entry);
    let mut pairs = entries().flat_map(|one| entries().map(move |other| (one, other)));
    pairs.find_map(|(one, other)| {
        let header = one.disputed_header(other)?;
        Some(format!(
            "{} and {} cannot be told apart: they differ only in the header {header}, which is in \
             none of the include folders here",
            one.name, other.name
        ))
    })
}

/// The build log of a program that is not shipped, where there is no compiler either.
pub(super) fn miss_log(wanted: &Wanted, reasons: &[String]) -> String {
    let mut log = format!(
        "error: there is no compiler, and no installed package ships {} with the options \"{}\"\n",
        scan::describe(wanted.input),
        wanted.options.trim()
    );
    for reason in reasons {
        _ = writeln!(log, "note: {reason}");
    }
    if scan::is_salted_by_pyopencl(wanted.input) {
        log += "note: PyOpenCL made this source unique; set PYOPENCL_NO_CACHE=1 to stop that\n";
    }
    _ = write!(
        log,
        "To add it, run this application with CROSSCL_RECORD=DIR, copy DIR to a machine with \
         crosscl, and install what this makes:\n  \
         crosscl package --target {} --kernels DIR --name NAME --format deb --out .\n\
         Or borrow that machine's compiler: CROSSCL_COMPILER='ssh HOST crosscl serve'",
        wanted.device.target.name
    );
    log
}
