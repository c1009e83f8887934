//! Kernels that a package ships, for applications that build from source where there is no compiler.
//!
//! A package's folder holds `programs/KEY.toml`, an [`Index`], for each program's [`key`], and the
//! program binaries that the index names.

mod headers;
mod recording;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

pub use self::headers::{HeaderUse, SearchPath, normalise};
pub use self::recording::{LinkInput, RecordedInput, Recording, RecordingError};
use crate::binary::Stage;
use crate::options::BuildOptions;
use crate::protocol::Input;

/// The folder of indexes and binaries, within a package's own.
pub const PROGRAMS: &str = "programs";

/// The programs of one package that share a key, and so differ only in their headers.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    #[serde(rename = "entry")]
    pub entries: Vec<Entry>,
}

/// Later releases may add fields, which this one ignores.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// What messages call the program.
    pub name: String,
    /// A program binary in the same folder.
    pub binary: String,
    #[serde(default, rename = "header", skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<HeaderUse>,
}

impl Entry {
    /// A header that both entries use, with other contents. Entries without one are the same
    /// program, whose targets include different files.
    pub fn disputed_header(&self, other: &Entry) -> Option<&str> {
        let is_disputed = |header: &&HeaderUse| {
            let mut namesakes = other.headers.iter().filter(|its| its.name == header.name);
            namesakes.clone().next().is_some() && !namesakes.any(|its| its == *header)
        };
        Some(&self.headers.iter().find(is_disputed)?.name)
    }
}

impl Index {
    /// Where a key's index lies, within a package's folder.
    pub fn path(key: &str) -> PathBuf {
        Path::new(PROGRAMS).join(format!("{key}.toml"))
    }

    pub fn from_toml(text: &str) -> Result<Index, toml::de::Error> {
        toml::from_str(text)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("plain data always serialises")
    }
}

/// What identifies a build on every machine: its input and its options, without `-I` folders.
///
/// Installed packages are named by these keys, so the hashed bytes must never change.
pub fn key(input: &Input, options: &BuildOptions, stage: Stage) -> String {
    let mut hash = Sha256::new();
    let mut add = |bytes: &[u8]| {
        hash.update((bytes.len() as u64).to_le_bytes());
        hash.update(bytes);
    };
    add(match stage {
        Stage::Object => b"object",
        Stage::Library => b"library",
        Stage::Executable => b"executable",
    });
    add(options.key().as_bytes());
    match input {
        Input::Source { text, headers, .. } => {
            add(b"source");
            add(&plain_text(text));
            for (name, text) in headers {
                add(name.as_bytes());
                add(&plain_text(text));
            }
        }
        Input::Bitcode(modules) => {
            add(b"link");
            modules.iter().for_each(|module| add(module));
        }
        Input::Il(il) => {
            add(b"il");
            add(&il.module);
            for (id, bits) in &il.constants {
                add(&id.to_le_bytes());
                add(&bits.to_le_bytes());
            }
        }
    }
    hex::encode(&hash.finalize()[..16])
}

/// Source text without what editors and file readers add and the compiler ignores: a byte order
/// mark, carriage returns before line feeds, and blanks or zeros at the end.
fn plain_text(text: &[u8]) -> Vec<u8> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let mut plain = Vec::with_capacity(text.len());
    for &byte in text {
        if byte == b'\n' && plain.last() == Some(&b'\r') {
            plain.pop();
        }
        plain.push(byte);
    }
    let is_padding = |byte: &mut u8| byte.is_ascii_whitespace() || *byte == 0;
    while plain.pop_if(is_padding).is_some() {}
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_of(text: &str, options: &str) -> String {
        let input = Input::Source {
            name: format!("{}.cl", text.len()),
            text: text.into(),
            headers: Vec::new(),
        };
        let options = BuildOptions::parse(options).unwrap();
        key(&input, &options, Stage::Executable)
    }

    #[test]
    fn keys_never_change() {
        assert_eq!(key_of("a\nb", "-DN=1"), "37c20f0bb239b58f7ea28d013540c32b");
    }

    #[test]
    fn keys_ignore_only_what_cannot_change_the_code() {
        let plain = key_of("a\nb", "-DN=1");
        assert_eq!(key_of("\u{feff}a\r\nb\r\n\0", "-DN=1"), plain);
        assert_eq!(key_of("a\nb", " -I /here  -D N=1"), plain);
        assert_ne!(key_of("a b", "-DN=1"), plain);
        assert_ne!(key_of("a\nb", "-DN=2"), plain);
    }
}
