//! Finds the programs in a folder: `.cl` files with their options, and recordings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crosscl_abi::binary::{Image, Stage};
use crosscl_abi::options::BuildOptions;
use crosscl_abi::protocol::Input;
use crosscl_abi::shipped::{LinkInput, RecordedInput, Recording, normalise};
use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// In an options file, a build without options.
const NO_OPTIONS: &str = "none";

pub(super) struct Program {
    /// For messages. It holds no path of this machine, because the package keeps it.
    pub name: String,
    /// A `.cl` file is described as if it had been recorded, but reads its headers from the disk.
    pub recording: Recording,
    pub options: BuildOptions,
    origin: Origin,
    /// The real path of a `.cl` file that has no options file to say that it is a program.
    pub possible_fragment: Option<PathBuf>,
}

enum Origin {
    /// Relative paths start from this folder.
    File { folder: PathBuf },
    /// Links refer to a recording by the name of its folder.
    Recording { folder_name: String },
}

impl Program {
    pub fn is_recording(&self, name: &str) -> bool {
        matches!(&self.origin, Origin::Recording { folder_name } if folder_name == name)
    }

    /// Reads an included file.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        match &self.origin {
            Origin::File { folder } => fs::read(folder.join(path)).ok(),
            Origin::Recording { .. } => self.recording.includes.get(&normalise(path)).cloned(),
        }
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        match &self.origin {
            Origin::File { folder } => fs::canonicalize(folder.join(path)).ok(),
            Origin::Recording { .. } => None,
        }
    }

    /// What the compiler is given. A link takes the images of other recordings.
    pub fn input<'a>(&self, image_of: impl Fn(&str) -> Option<&'a Image>) -> Result<Input, Error> {
        let bitcode = |input: LinkInput| match input {
            LinkInput::Bitcode(bitcode) => Ok(bitcode),
            LinkInput::Recorded(name) => match image_of(&name) {
                Some(image) => Ok(image.bitcode.clone()),
                None => Err(Error::MissingLinkInput {
                    program: self.name.clone(),
                    missing: name,
                }),
            },
        };
        Ok(match self.recording.input.clone() {
            RecordedInput::Source {
                name,
                text,
                headers,
            } => Input::Source {
                name,
                text,
                headers,
            },
            RecordedInput::Il(il) => Input::Il(il),
            RecordedInput::Link(inputs) => {
                Input::Bitcode(inputs.into_iter().map(bitcode).collect::<Result<_, _>>()?)
            }
        })
    }
}

pub(super) fn find(root: &Path) -> Result<Vec<Program>, Error> {
    // Hidden names are editors' leftovers, and recordings that are still being written.
    let is_shown =
        |entry: &DirEntry| entry.depth() == 0 || !file_name(entry.path()).starts_with('.');
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let mut entries = walk.into_iter().filter_entry(is_shown);
    let mut programs = Vec::new();
    while let Some(entry) = entries.next() {
        let path = entry?.into_path();
        let name = match path.strip_prefix(root) {
            Ok(relative) if path != root => relative.to_string_lossy().into_owned(),
            _ => file_name(&path),
        };
        if Recording::is_at(&path) {
            programs.push(recorded(&path, name)?);
            entries.skip_current_dir();
        } else if path.extension().is_some_and(|end| end == "cl") && path.is_file() {
            programs.extend(from_file(&path, &name)?);
        }
    }
    if programs.is_empty() {
        return Err(Error::NoPrograms(root.to_owned()));
    }
    Ok(programs)
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn recorded(folder: &Path, name: String) -> Result<Program, Error> {
    let recording = Recording::read(folder)?;
    Ok(Program {
        name,
        options: parse_options(&recording.options, folder, 1)?,
        recording,
        origin: Origin::Recording {
            folder_name: file_name(folder),
        },
        possible_fragment: None,
    })
}

/// One program for each line of `K.options`, or one without options.
fn from_file(path: &Path, name: &str) -> Result<Vec<Program>, Error> {
    let text = fs::read(path).map_err(Error::reading(path))?;
    let options_path = path.with_extension("options");
    let options_text = match fs::read_to_string(&options_path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        other => Some(other.map_err(Error::reading(&options_path))?),
    };
    let program = |(line, options): (usize, &str)| {
        Ok(Program {
            name: match options {
                "" => name.to_owned(),
                _ => format!("{name} (line {line} of its options)"),
            },
            options: parse_options(options, &options_path, line)?,
            recording: Recording {
                stage: Stage::Executable,
                options: options.to_owned(),
                // The bare name keeps this machine's folders out of `__FILE__` and debug data.
                input: RecordedInput::Source {
                    name: file_name(path),
                    text: text.clone(),
                    headers: Vec::new(),
                },
                includes: BTreeMap::new(),
            },
            origin: Origin::File {
                folder: path.parent().unwrap_or(path).to_owned(),
            },
            possible_fragment: (fs::canonicalize(path).ok()).filter(|_| options_text.is_none()),
        })
    };
    let lines = option_lines(options_text.as_deref().unwrap_or_default());
    lines.into_iter().map(program).collect()
}

/// The builds that an options file asks for, with their line numbers.
fn option_lines(text: &str) -> Vec<(usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let mut builds: Vec<(usize, &str)> = ((1..).zip(lines))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| (number, if line == NO_OPTIONS { "" } else { line }))
        .collect();
    if builds.is_empty() {
        builds.push((1, ""));
    }
    builds
}

fn parse_options(text: &str, path: &Path, line: usize) -> Result<BuildOptions, Error> {
    BuildOptions::parse(text).map_err(|cause| Error::Options {
        path: path.to_owned(),
        line,
        cause,
    })
}
