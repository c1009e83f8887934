//! A package, before any format has placed its files.

use std::collections::{BTreeMap, BTreeSet};

use crosscl_abi::entry::ABI_VERSION;
use crosscl_abi::layout;

use crate::elf::{self, Needs};
use crate::{Error, Metadata, Platform};

pub(crate) const RUNTIME_PACKAGE: &str = "crosscl-opencl-icd";
pub(crate) const SDK_PACKAGE: &str = "crosscl";
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What runtimes provide and kernel packages depend on.
pub(crate) fn abi_package() -> String {
    format!("crosscl-abi-{ABI_VERSION}")
}

pub(crate) fn library_path() -> String {
    format!("lib/{}", layout::LIBRARY)
}

pub(crate) fn agent_path() -> String {
    format!("bin/{}", layout::AGENT)
}

#[derive(Debug)]
pub struct Package {
    pub(crate) kind: Kind,
    pub(crate) metadata: Metadata,
    pub(crate) platform: Platform,
    /// By their paths under the prefix, as [`layout`] has them.
    pub(crate) files: Tree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Runtime,
    Kernels,
    /// Holds a runtime too, and so takes the place of the runtime package.
    Sdk,
}

pub(crate) type Tree = BTreeMap<String, File>;

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub bytes: Vec<u8>,
    pub mode: u32,
}

impl File {
    pub fn data(bytes: impl Into<Vec<u8>>) -> File {
        File {
            bytes: bytes.into(),
            mode: 0o644,
        }
    }

    pub fn executable(bytes: impl Into<Vec<u8>>) -> File {
        File {
            bytes: bytes.into(),
            mode: 0o755,
        }
    }
}

impl Package {
    pub(crate) fn has_runtime(&self) -> bool {
        self.kind != Kind::Kernels
    }

    /// What the package's own programs need. The board runtimes in the SDK are only cargo.
    pub(crate) fn needs(&self) -> Result<Needs, Error> {
        let mut needs = Needs::new();
        for (path, file) in &self.files {
            if path.starts_with("bin/") || *path == library_path() {
                let added = elf::add_needs(&file.bytes, &self.platform.baseline, &mut needs);
                added.map_err(|reason| Error::WrongElf {
                    file: path.clone(),
                    runtime: self.platform.runtime,
                    reason,
                })?;
            }
        }
        Ok(needs)
    }
}

/// Every folder on the way to a tree's files.
pub(crate) fn folders(tree: &Tree) -> BTreeSet<&str> {
    (tree.keys())
        .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]))
        .collect()
}
