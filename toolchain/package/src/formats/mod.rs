//! The package formats, and what they share.

mod deb;
mod rpm;
mod tarball;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crosscl_abi::layout;
use flate2::{Compression, GzBuilder};
use tar::EntryType;

use crate::package::{File, Tree, folders};
use crate::{Error, Package};

const ICD_PATH: &str = "etc/OpenCL/vendors/crosscl.icd";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Deb,
    Rpm,
    Tar,
}

impl Format {
    /// Writes a package into a folder, whole or not at all, and gives its path. Every date in it is
    /// `time`, in seconds since 1970.
    pub fn write(self, package: &Package, time: u32, folder: &Path) -> Result<PathBuf, Error> {
        let (name, bytes) = match self {
            Format::Deb => deb::assemble(package, time),
            Format::Rpm => rpm::assemble(package, time),
            Format::Tar => tarball::assemble(package, time),
        }?;
        let path = folder.join(name);
        let write = || {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder)?;
            file.write_all(&bytes)?;
            file.persist(&path)?;
            Ok(())
        };
        match write() {
            Ok(()) => Ok(path),
            Err(cause) => Err(Error::Write { path, cause }),
        }
    }
}

/// It gives the bare SONAME, which the dynamic linker resolves for each architecture.
fn icd_file() -> (String, File) {
    let text = format!("{}\n", layout::LIBRARY);
    (ICD_PATH.to_owned(), File::data(text))
}

/// A package's files under /usr, with manual pages compressed, and the .icd file if there is one.
fn system_tree(package: &Package) -> io::Result<Tree> {
    let mut tree = Tree::new();
    for (path, file) in &package.files {
        if path.starts_with("share/man/") {
            let bytes = gzip(&file.bytes, Compression::best())?;
            tree.insert(format!("usr/{path}.gz"), File::data(bytes));
        } else {
            tree.insert(format!("usr/{path}"), file.clone());
        }
    }
    tree.extend(package.has_runtime().then(icd_file));
    Ok(tree)
}

/// Moves the file or folder at `from`, if there is one.
fn rename(tree: &mut Tree, from: &str, to: &str) {
    let place = |(path, file): (String, File)| match path.strip_prefix(from) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => (format!("{to}{rest}"), file),
        _ => (path, file),
    };
    *tree = std::mem::take(tree).into_iter().map(place).collect();
}

fn gzip(bytes: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let mut encoder = GzBuilder::new().write(Vec::new(), level);
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// A tree as a compressed tar archive, owned by root.
fn tar_gz(tree: &Tree, time: u32) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    let mut add = |path: &str, kind: EntryType, mode: u32, bytes: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(bytes.len() as u64);
        header.set_mtime(time.into());
        header.set_uid(0);
        header.set_gid(0);
        header.set_username("root")?;
        header.set_groupname("root")?;
        archive.append_data(&mut header, path, bytes)
    };
    for folder in folders(tree) {
        add(&format!("{folder}/"), EntryType::Directory, 0o755, &[])?;
    }
    for (path, file) in tree {
        add(path, EntryType::Regular, file.mode, &file.bytes)?;
    }
    gzip(&archive.into_inner()?, Compression::default())
}
