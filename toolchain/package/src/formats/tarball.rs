//! Tarballs. All of them unpack into one folder, `crosscl`, which is a prefix that works anywhere.

use super::{icd_file, tar_gz};
use crate::package::File;
use crate::{Error, Package};

pub(super) fn assemble(package: &Package, time: u32) -> Result<(String, Vec<u8>), Error> {
    // A tarball declares no needs, but its programs must still be for its platform.
    package.needs()?;
    let mut tree = package.files.clone();
    if package.has_runtime() {
        let script = File::executable(include_str!("../../data/register"));
        tree.extend([icd_file(), ("register".to_owned(), script)]);
    }
    let tree = (tree.into_iter())
        .map(|(path, file)| (format!("crosscl/{path}"), file))
        .collect();
    let metadata = &package.metadata;
    let name = format!(
        "{}-{}-{}.tar.gz",
        metadata.name, metadata.version, package.platform.runtime
    );
    Ok((name, tar_gz(&tree, time)?))
}
