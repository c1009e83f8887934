//! Lists and hashes the builtin library's sources.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new("../../kernel-lib").canonicalize()?;
    println!("cargo::rerun-if-changed={}", root.display());

    let mut list = String::new();
    let mut digest = Sha256::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        let extension = path.extension().and_then(|extension| extension.to_str());
        if matches!(extension, Some("cl" | "h" | "inc")) {
            let name = path.strip_prefix(&root)?.to_string_lossy();
            digest.update(Sha256::digest(name.as_bytes()));
            digest.update(Sha256::digest(fs::read(&path)?));
            writeln!(list, "({name:?}, include_bytes!({path:?})),")?;
        }
    }
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("files.rs"),
        format!("&[{list}]"),
    )?;
    println!(
        "cargo::rustc-env=KERNEL_LIB_DIGEST={}",
        hex::encode(digest.finalize())
    );
    Ok(())
}
