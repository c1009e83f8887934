//! The headers that a shipped program used, described so that another machine can check them.
//!
//! `-I` folders differ between machines, so a header goes by its name within the search path. A
//! board need not have the header at all, but one that it has must be the same.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::plain_text;
use crate::options::BuildOptions;
use crate::protocol::Input;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeaderUse {
    pub name: String,
    /// The hash of each file of that name along the search path, ending with the one that was used.
    /// There are several only if a header included its neighbour, past an earlier namesake.
    pub sha256: Vec<String>,
}

/// The folders in which a build looks for headers, in order.
#[derive(Debug)]
pub struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    pub fn new(input: &Input, options: &BuildOptions) -> SearchPath {
        let beside = match input {
            Input::Source { name, .. } => Path::new(name).parent(),
            Input::Bitcode(_) | Input::Il(_) => None,
        };
        let given = options.include_folders.iter().map(Path::new);
        SearchPath(beside.into_iter().chain(given).map(without_dots).collect())
    }

    /// Every path that `#include <name>` might mean.
    pub fn candidates(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(move |folder| folder.join(name))
    }

    /// Describes the files that the compiler read.
    pub fn describe(
        &self,
        used: &[PathBuf],
        mut read: impl FnMut(&Path) -> Option<Vec<u8>>,
    ) -> Vec<HeaderUse> {
        let mut headers = Vec::new();
        for path in used {
            let path = without_dots(path);
            let name = self.name_of(&path);
            let earlier = (self.candidates(name)).take_while(|candidate| *candidate != path);
            let texts = earlier.chain([path.clone()]).filter_map(|file| read(&file));
            let mut sha256: Vec<String> = texts.map(|text| hash(&text)).collect();
            sha256.dedup();
            let name = name.to_string_lossy().into_owned();
            headers.push(HeaderUse { name, sha256 });
        }
        headers.sort_by(|a, b| (&a.name, &a.sha256).cmp(&(&b.name, &b.sha256)));
        headers.dedup();
        headers
    }

    /// The file that stands in the header's place here and is not the same, if there is one.
    pub fn differing(
        &self,
        header: &HeaderUse,
        mut read: impl FnMut(&Path) -> Option<Vec<u8>>,
    ) -> Option<PathBuf> {
        let mut present: Vec<(PathBuf, String)> = (self.candidates(header.name.as_ref()))
            .filter_map(|path| read(&path).map(|text| (path, hash(&text))))
            .collect();
        present.dedup_by(|a, b| a.1 == b.1);
        let mut pairs = present.into_iter().zip(&header.sha256);
        let ((path, _), _) = pairs.find(|((_, found), expected)| found != *expected)?;
        Some(path)
    }

    /// A path without the deepest search folder that holds it.
    fn name_of<'a>(&self, path: &'a Path) -> &'a Path {
        let names = (self.0.iter()).filter_map(|folder| path.strip_prefix(folder).ok());
        let shortest = names.min_by_key(|name| name.components().count());
        shortest.unwrap_or(path)
    }
}

fn hash(text: &[u8]) -> String {
    hex::encode(Sha256::digest(plain_text(text)))
}

fn without_dots(path: &Path) -> PathBuf {
    let parts = path.components();
    parts.filter(|part| *part != Component::CurDir).collect()
}

/// One spelling for a path, worked out without a file system: `a/./b/../c` is `a/c`.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in without_dots(path).components() {
        if part == Component::ParentDir && normal.file_name().is_some() {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(folders: &[&str]) -> SearchPath {
        SearchPath(folders.iter().map(PathBuf::from).collect())
    }

    fn files<'a>(files: &'a [(&str, &str)]) -> impl Fn(&Path) -> Option<Vec<u8>> + 'a {
        |path| {
            let (_, text) = files.iter().find(|(name, _)| Path::new(name) == path)?;
            Some(text.as_bytes().to_vec())
        }
    }

    #[test]
    fn only_a_header_that_exists_and_differs_is_a_miss() {
        let host = files(&[("/src/inc/sub/a.h", "1\n")]);
        let used = search(&["", "/src/inc"]).describe(&["/src/inc/./sub/a.h".into()], host);
        assert_eq!(used[0].name, "sub/a.h");

        let check = |board: &[(&str, &str)], expected: Option<&str>| {
            let differing = search(&["", "/x", "/y"]).differing(&used[0], files(board));
            assert_eq!(differing, expected.map(PathBuf::from), "{board:?}");
        };
        check(&[], None);
        check(&[("/y/sub/a.h", "1\r\n")], None);
        check(&[("/x/sub/a.h", "1"), ("/y/sub/a.h", "2")], None);
        check(&[("/y/sub/a.h", "2")], Some("/y/sub/a.h"));
        check(&[("sub/a.h", "2"), ("/y/sub/a.h", "1")], Some("sub/a.h"));
    }

    #[test]
    fn a_header_behind_a_namesake_is_still_checked() {
        let search = search(&["/x", "/y"]);
        let same = [("/x/a.h", "1"), ("/y/a.h", "2")];
        let used = search.describe(&["/y/a.h".into()], files(&same));
        assert_eq!(search.differing(&used[0], files(&same)), None);
        let changed = files(&[("/x/a.h", "1"), ("/y/a.h", "3")]);
        assert_eq!(search.differing(&used[0], changed), Some("/y/a.h".into()));
    }
}
