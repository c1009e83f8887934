//! `CROSSCL_RECORD`: keeps each build in a form that `crosscl package` can repeat for any target.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crosscl_abi::Digest;
use crosscl_abi::binary::Image;
use crosscl_abi::options::BuildOptions;
use crosscl_abi::protocol::Input;
use crosscl_abi::shipped::{LinkInput, RecordedInput, Recording, SearchPath, normalise};
use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};

use super::{Wanted, scan};
use crate::build::files::read_file;

/// The recording behind each module of bitcode. A link refers to that, since the bitcode itself is
/// for this device alone.
static ORIGINS: Mutex<BTreeMap<Digest, String>> = Mutex::new(BTreeMap::new());

/// Records a build that gave `image` after a compiler had read `used`. Without a compiler there are
/// neither, and the headers are found from the text alone.
pub(in crate::build) fn record(
    folder: &Path,
    wanted: &Wanted,
    used: &[PathBuf],
    image: Option<&Image>,
) {
    let Ok(options) = BuildOptions::parse(wanted.options) else {
        return;
    };
    let recording = Recording {
        stage: wanted.stage,
        options: wanted.options.to_owned(),
        input: recorded_input(wanted.input),
        includes: includes(wanted.input, &SearchPath::new(wanted.input, &options), used),
    };
    let kernel = scan::kernel_names(wanted.input).into_iter().next();
    let kernel = kernel.as_deref().unwrap_or("program");
    let name = format!("{kernel:.64}-{}", recording.fingerprint());
    match write(&recording, folder, &name) {
        Ok(()) => tracing::debug!("recorded as {}", folder.join(&name).display()),
        Err(error) => tracing::warn!("not recorded in {}: {error}", folder.display()),
    }
    if let Some(image) = image {
        let digest = Sha256::digest(&image.bitcode).into();
        ORIGINS.lock().insert(digest, name);
    }
}

fn recorded_input(input: &Input) -> RecordedInput {
    let link_input = |bitcode: Vec<u8>| {
        let digest: Digest = Sha256::digest(&bitcode).into();
        let origin = ORIGINS.lock().get(&digest).cloned();
        origin.map_or(LinkInput::Bitcode(bitcode), LinkInput::Recorded)
    };
    match input.clone() {
        Input::Source {
            name,
            text,
            headers,
        } => RecordedInput::Source {
            name,
            text,
            headers,
        },
        Input::Il(il) => RecordedInput::Il(il),
        Input::Bitcode(modules) => {
            RecordedInput::Link(modules.into_iter().map(link_input).collect())
        }
    }
}

/// The files that the compiler read, and every other that an `#include` line might mean: the
/// preprocessor may take other branches for the board's target than it did here.
fn includes(input: &Input, search: &SearchPath, used: &[PathBuf]) -> BTreeMap<PathBuf, Vec<u8>> {
    let mentioned = |text: &[u8], beside: Option<&Path>| {
        let mut paths = Vec::new();
        for name in scan::included_names(text) {
            paths.extend(beside.map(|folder| folder.join(&name)));
            paths.extend(search.candidates(name.as_ref()));
        }
        paths
    };
    let mut pending = used.to_vec();
    if let Input::Source { text, headers, .. } = input {
        pending.extend(mentioned(text, None));
        pending.extend(headers.iter().flat_map(|(_, text)| mentioned(text, None)));
    }
    let mut files = BTreeMap::new();
    while let Some(path) = pending.pop() {
        let normal = normalise(&path);
        if !files.contains_key(&normal)
            && let Some(text) = read_file(&path)
        {
            pending.extend(mentioned(&text, path.parent()));
            files.insert(normal, text);
        }
    }
    files
}

/// A recording appears whole or not at all, even if several processes write it at once.
fn write(recording: &Recording, folder: &Path, name: &str) -> io::Result<()> {
    let home = folder.join(name);
    if home.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    // The temporary folder is private, and the one inside it gets the user's usual permissions.
    let scratch = tempfile::tempdir_in(folder)?;
    let draft = scratch.path().join(name);
    fs::create_dir(&draft)?;
    for (file, bytes) in recording.files() {
        fs::write(draft.join(file), bytes)?;
    }
    fs::rename(draft, &home).or_else(|error| if home.exists() { Ok(()) } else { Err(error) })
}
