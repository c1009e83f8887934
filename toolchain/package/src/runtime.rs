//! crosscl's own packages: a board's runtime, and the SDK.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crosscl_abi::layout::{self, Layout};
use crosscl_abi::target::FloatAbi;
use walkdir::WalkDir;

use crate::package::{
    File, Kind, RELEASE, RUNTIME_PACKAGE, SDK_PACKAGE, Tree, agent_path, library_path,
};
use crate::{Error, Maintainer, Metadata, Package, Platform};

const RUNTIME_DESCRIPTION: &str = "\
OpenCL driver that runs kernels compiled on another machine
This is the crosscl runtime, an OpenCL installable client driver that holds no compiler. It runs \
the kernels that packages ship, program binaries, and whatever another machine compiles for it. \
Its agent lends this machine's processor to another as an OpenCL device.";

const SDK_DESCRIPTION: &str = "\
OpenCL cross-compiler, packaging tool and driver
The crosscl command compiles OpenCL C for x86-64, ARM, RISC-V and NVIDIA GPUs, tries the result \
under emulation, and writes packages for boards that have no compiler. The driver runs OpenCL \
applications on this machine.";

/// The runtime package, made of the prebuilt runtime that an installation carries.
pub fn runtime(
    installation: &Layout,
    platform: Platform,
    maintainer: Maintainer,
) -> Result<Package, Error> {
    if platform.baseline.float_abi == FloatAbi::Softfp {
        return Err(Error::Softfp);
    }
    let folder = (installation.prefix.join(layout::RUNTIMES)).join(platform.runtime);
    if !folder.is_dir() {
        let name = platform.runtime;
        return Err(Error::NoRuntime { name, folder });
    }
    let read = |name: &str| {
        let path = folder.join(name);
        fs::read(&path).map_err(Error::reading(&path))
    };
    let text = |path: &str, text: &str| (path.to_owned(), File::data(text));
    let files = Tree::from([
        (library_path(), File::data(read(layout::LIBRARY)?)),
        (agent_path(), File::executable(read(layout::AGENT)?)),
        text(
            "share/man/man1/crosscl-agent.1",
            include_str!("../data/crosscl-agent.1"),
        ),
        text(
            "share/licenses/crosscl/LICENSE-APACHE",
            include_str!("../../../LICENSE-APACHE"),
        ),
        text(
            "share/licenses/crosscl/LICENSE-MIT",
            include_str!("../../../LICENSE-MIT"),
        ),
    ]);
    Ok(Package {
        kind: Kind::Runtime,
        metadata: own_metadata(RUNTIME_PACKAGE, RUNTIME_DESCRIPTION, maintainer),
        platform,
        files,
    })
}

/// The SDK, made of everything under a prefix that `make install` has filled.
pub fn sdk(prefix: &Path, platform: Platform, maintainer: Maintainer) -> Result<Package, Error> {
    for required in ["bin/crosscl".to_owned(), library_path()] {
        if !prefix.join(&required).is_file() {
            return Err(Error::NotAnSdk {
                prefix: prefix.to_owned(),
                missing: required,
            });
        }
    }
    let mut files = Tree::new();
    for entry in WalkDir::new(prefix).follow_links(true) {
        let entry = entry?;
        let path = entry.path();
        let relative = path.strip_prefix(prefix).unwrap_or(path);
        // Each format writes an .icd file of its own.
        if entry.file_type().is_file() && !relative.starts_with("etc") {
            let bytes = fs::read(path).map_err(Error::reading(path))?;
            let metadata = fs::metadata(path).map_err(Error::reading(path))?;
            let file = match metadata.permissions().mode() & 0o100 {
                0 => File::data(bytes),
                _ => File::executable(bytes),
            };
            files.insert(relative.to_string_lossy().into_owned(), file);
        }
    }
    Ok(Package {
        kind: Kind::Sdk,
        metadata: own_metadata(SDK_PACKAGE, SDK_DESCRIPTION, maintainer),
        platform,
        files,
    })
}

fn own_metadata(name: &str, description: &str, maintainer: Maintainer) -> Metadata {
    const VALID: &str = "crosscl's own metadata is valid";
    Metadata {
        name: name.parse().expect(VALID),
        version: RELEASE.parse().expect(VALID),
        maintainer,
        licence: env!("CARGO_PKG_LICENSE").parse().expect(VALID),
        description: description.to_owned(),
    }
}
