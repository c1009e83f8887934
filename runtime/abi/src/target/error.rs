//! Why a target could not be loaded.

use std::path::PathBuf;
use std::{fmt, io};

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("there is no target `{name}`\n  fix: {fix}")]
    Unknown { name: String, fix: String },
    #[error("cannot read the target file {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{location}: {problem}\n  fix: {fix}")]
    Invalid {
        location: Location,
        problem: String,
        fix: String,
    },
}

/// A line of a target file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl Location {
    pub fn error(self, problem: impl Into<String>, fix: impl Into<String>) -> TargetError {
        TargetError::Invalid {
            location: self,
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The fix for a name that is not among `known`: the closest one if it looks like a slip, or else
/// all of them.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let closest = known
        .iter()
        .map(|name| (strsim::damerau_levenshtein(&wrong, name), name))
        .min();
    match closest {
        Some((distance, name)) if distance <= (wrong.len() / 4).max(1) => {
            format!("did you mean `{name}`?")
        }
        _ => format!("use one of {}", known.join(", ")),
    }
}
