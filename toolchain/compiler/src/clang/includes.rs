//! The files that Clang sees while it compiles a program: the source, the named headers of
//! `clCompileProgram`, and whatever the client has.

use std::path::{Component, Path, PathBuf};

use super::ReadFile;

/// The folder that named headers appear to be in.
const NAMED_FOLDER: &str = "/<headers>";

pub struct Includes<'a> {
    /// What Clang calls the source.
    pub path: String,
    text: &'a [u8],
    headers: &'a [(String, Vec<u8>)],
}

impl<'a> Includes<'a> {
    pub fn new(name: &str, text: &'a [u8], headers: &'a [(String, Vec<u8>)]) -> Includes<'a> {
        // Clang would take these names for standard input or for an option.
        let path = match name {
            "" => "<source>".to_owned(),
            _ if name.starts_with('-') => format!("./{name}"),
            _ => name.to_owned(),
        };
        Includes {
            path,
            text,
            headers,
        }
    }

    /// The folder to search before those of `-I`, if any.
    pub fn first_folder(&self) -> Option<&'static str> {
        (!self.headers.is_empty()).then_some(NAMED_FOLDER)
    }

    pub fn read(&self, path: &str, read_file: &mut ReadFile) -> Option<Vec<u8>> {
        if path == self.path {
            return Some(self.text.to_vec());
        }
        if let Some(name) = path.strip_prefix(NAMED_FOLDER) {
            return self.named_header(name.trim_start_matches('/'));
        }
        // Clang looks beside the source first, but a named header must win over a file there.
        let beside = Path::new(&self.path).parent().unwrap_or(Path::new(""));
        let name = Path::new(path)
            .strip_prefix(beside)
            .ok()
            .and_then(Path::to_str);
        name.and_then(|name| self.named_header(name))
            .or_else(|| read_file(path))
    }

    fn named_header(&self, name: &str) -> Option<Vec<u8>> {
        let wanted = normalise(name);
        let header = self
            .headers
            .iter()
            .find(|(name, _)| normalise(name) == wanted);
        header.map(|(_, text)| text.clone())
    }
}

/// Resolves `.` and `..` without looking at any disk.
pub fn normalise(path: &str) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
