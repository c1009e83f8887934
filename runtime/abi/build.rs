//! Embeds every file in targets/, so that adding a built-in target takes no Rust.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../targets");
    let mut files = Vec::new();
    for entry in fs::read_dir("../../targets")? {
        files.push(entry?.path());
    }
    files.retain(|path| path.extension().is_some_and(|end| end == "toml"));
    files.sort();

    let mut table = String::from("&[");
    for path in &files {
        let name = path.file_stem().map(Path::new).ok_or("a nameless file")?;
        write!(table, "({name:?}, {:?}),", fs::read_to_string(path)?)?;
    }
    table.push(']');
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    Ok(fs::write(out.join("built_in.rs"), table)?)
}
