//! The files that a build includes. The compiler reads them through us, so we know what it saw.

use std::fs;
use std::path::Path;

use crosscl_abi::Digest;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// The contents of a file that may be included.
pub fn read_file(path: &Path) -> Option<Vec<u8>> {
    // Reading a pipe or a device might never end.
    path.is_file().then(|| fs::read(path).ok()).flatten()
}

/// A file that the compiler asked for. One that was missing matters too, since it would hide a file
/// later in the search path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    /// As the compiler spelled it, so it may be relative to the working folder.
    pub path: String,
    pub digest: Option<Digest>,
}

impl Dependency {
    /// Reads a file, and notes what it held.
    pub fn read(path: String) -> (Dependency, Option<Vec<u8>>) {
        let contents = read_file(path.as_ref());
        let digest = contents.as_ref().map(|bytes| Sha256::digest(bytes).into());
        (Dependency { path, digest }, contents)
    }

    pub fn has_changed(&self) -> bool {
        Dependency::read(self.path.clone()).0 != *self
    }
}
