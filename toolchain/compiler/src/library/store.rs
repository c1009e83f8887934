//! Sealed files. The seal, kept beside a file, is a hash of its contents and of what they were built
//! from, so a file that is stale, damaged or half replaced reads as absent.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::Error;

const SEAL_EXTENSION: &str = "seal";

pub fn read(path: &Path, key: &str) -> Option<Vec<u8>> {
    let stored_seal = fs::read_to_string(path.with_extension(SEAL_EXTENSION)).ok()?;
    fs::read(path)
        .ok()
        .filter(|contents| stored_seal == seal(key, contents))
}

pub fn write(path: &Path, key: &str, contents: &[u8]) -> Result<(), Error> {
    let seal_path = path.with_extension(SEAL_EXTENSION);
    let written =
        replace(path, contents).and_then(|()| replace(&seal_path, seal(key, contents).as_bytes()));
    written.map_err(|cause| Error::Write {
        path: path.into(),
        cause,
    })
}

fn seal(key: &str, contents: &[u8]) -> String {
    hex::encode(
        Sha256::new()
            .chain_update(key)
            .chain_update(contents)
            .finalize(),
    ) + "\n"
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file()
        .set_permissions(Permissions::from_mode(0o644))?;
    file.persist(path)?;
    Ok(())
}
