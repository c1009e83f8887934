//! An application's kernel package: each of its programs, built for each target.

mod programs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crosscl_abi::binary::{self, Image};
use crosscl_abi::layout;
use crosscl_abi::protocol::{Goal, Reply, Request};
use crosscl_abi::shipped::{self, Entry, HeaderUse, Index, SearchPath};
use crosscl_abi::target::{Target, built_in};
use rayon::prelude::*;

use self::programs::Program;
use crate::package::{File, Kind, RUNTIME_PACKAGE, SDK_PACKAGE, Tree};
use crate::{Error, Metadata, Package, Platform};

/// A compiler, which reads `#include` files through the function that it is given.
pub type Compile<'a> =
    dyn Fn(&Request, &mut dyn FnMut(&str) -> Option<Vec<u8>>) -> Reply + Sync + 'a;

pub struct Packaged {
    pub package: Package,
    /// The compiler's warnings, and whatever else the user should know.
    pub notes: BTreeSet<String>,
}

/// Builds the `.cl` files and recordings under `folder`, on the current thread pool.
pub fn package(
    folder: &Path,
    platform: Platform,
    mut metadata: Metadata,
    compile: &Compile,
) -> Result<Packaged, Error> {
    let name = &*metadata.name;
    if [RUNTIME_PACKAGE, SDK_PACKAGE].contains(&name) || name.starts_with("crosscl-abi-") {
        return Err(Error::ReservedName(name.to_owned()));
    }
    let programs = programs::find(folder)?;
    let per_target: Vec<_> = (platform.targets.par_iter())
        .map(|target| build_all(&programs, target, compile))
        .collect();
    let mut builds = Vec::new();
    for result in per_target {
        builds.extend(result?);
    }
    let mut notes = BTreeSet::new();
    let mut files = shipped_files(&without_fragments(builds, &mut notes)?, &mut notes);

    // A board can choose the user's own target only if it has the file.
    let is_own = |target: &&Target| !built_in().contains(target);
    for target in platform.targets.iter().filter(is_own) {
        let file = File::data(target.to_toml());
        files.insert(format!("{}.toml", target.name), file);
    }
    let home = format!("{}/{}/{name}", layout::KERNELS, platform.runtime);
    let files = (files.into_iter())
        .map(|(path, file)| (format!("{home}/{path}"), file))
        .collect();

    let targets: Vec<&str> = (platform.targets.iter().map(|target| &*target.name)).collect();
    metadata.description = format!(
        "{}\n\nWith these kernels an application builds its OpenCL programs on a machine that has \
         no compiler. They were compiled for {}.",
        metadata.description.trim(),
        targets.join(", ")
    );
    let package = Package {
        kind: Kind::Kernels,
        metadata,
        platform,
        files,
    };
    Ok(Packaged { package, notes })
}

/// What came of one program for one target.
struct Build<'a> {
    program: &'a Program,
    target: &'a Target,
    key: String,
    headers: Vec<HeaderUse>,
    /// The real paths of the included files.
    included: Vec<PathBuf>,
    reply: Reply,
}

impl Build<'_> {
    fn error(&self) -> Error {
        Error::Build {
            program: self.program.name.clone(),
            target: self.target.name.clone(),
            log: self.reply.log.clone(),
        }
    }
}

/// Builds in rounds, since a link must wait for its inputs.
fn build_all<'a>(
    programs: &'a [Program],
    target: &'a Target,
    compile: &Compile,
) -> Result<Vec<Build<'a>>, Error> {
    let mut builds: Vec<Build> = Vec::new();
    let mut waiting: Vec<&Program> = programs.iter().collect();
    while !waiting.is_empty() {
        let image_of = |name: &str| {
            let build = builds
                .iter()
                .find(|build| build.program.is_recording(name))?;
            build.reply.image.as_ref()
        };
        let mut ready = Vec::new();
        let mut stuck = None;
        waiting.retain(|&program| match program.input(image_of) {
            Ok(input) => {
                ready.push((program, input));
                false
            }
            Err(error) => {
                stuck = Some(error);
                true
            }
        });
        if let Some(error) = stuck.filter(|_| ready.is_empty()) {
            let failed = builds.iter().find(|build| build.reply.image.is_none());
            return Err(failed.map_or(error, Build::error));
        }
        builds.par_extend(ready.into_par_iter().map(|(program, input)| {
            let request = Request {
                target: target.clone(),
                input,
                options: program.recording.options.clone(),
                goal: Goal::Program(program.recording.stage),
            };
            build(program, target, &request, compile)
        }));
    }
    Ok(builds)
}

fn build<'a>(
    program: &'a Program,
    target: &'a Target,
    request: &Request,
    compile: &Compile,
) -> Build<'a> {
    let mut used = Vec::new();
    let reply = compile(request, &mut |path| {
        let text = program.read(path.as_ref())?;
        used.push(PathBuf::from(path));
        Some(text)
    });
    let search = SearchPath::new(&request.input, &program.options);
    Build {
        program,
        target,
        key: shipped::key(&request.input, &program.options, program.recording.stage),
        headers: search.describe(&used, |path| program.read(path)),
        included: used
            .iter()
            .flat_map(|path| program.real_path(path))
            .collect(),
        reply,
    }
}

/// Fails at the first build that did, unless that is of a `.cl` file which only makes sense where
/// another includes it.
fn without_fragments<'a>(
    builds: Vec<Build<'a>>,
    notes: &mut BTreeSet<String>,
) -> Result<Vec<Build<'a>>, Error> {
    let (built, failed): (Vec<_>, Vec<_>) =
        (builds.into_iter()).partition(|build| build.reply.image.is_some());
    for build in failed {
        let file = build.program.possible_fragment.as_ref();
        if !file.is_some_and(|file| built.iter().any(|other| other.included.contains(file))) {
            return Err(build.error());
        }
        notes.insert(format!(
            "note: {} does not build alone, so it is shipped only where it is included",
            build.program.name
        ));
    }
    let logs = built.iter().map(|build| build.reply.log.trim_end());
    notes.extend(logs.filter(|log| !log.is_empty()).map(str::to_owned));
    Ok(built)
}

/// An index for each key, and a binary for each set of headers under it.
fn shipped_files(builds: &[Build], notes: &mut BTreeSet<String>) -> Tree {
    let mut by_key: BTreeMap<&str, Vec<Vec<&Build>>> = BTreeMap::new();
    for build in builds {
        let groups = by_key.entry(&build.key).or_default();
        match (groups.iter_mut()).find(|group| group[0].headers == build.headers) {
            // The same program twice, under two names.
            Some(group) if group.iter().any(|other| other.target == build.target) => {}
            Some(group) => group.push(build),
            None => groups.push(vec![build]),
        }
    }

    let mut files = Tree::new();
    for (key, groups) in by_key {
        let mut index = Index::default();
        for (number, group) in groups.iter().enumerate() {
            let entry = Entry {
                name: group[0].program.name.clone(),
                binary: format!("{key}-{number}.bin"),
                headers: group[0].headers.clone(),
            };
            notes.extend(
                index
                    .entries
                    .iter()
                    .flat_map(|other| twin_note(other, &entry)),
            );
            let images: Vec<&Image> = group.iter().flat_map(|build| &build.reply.image).collect();
            let path = format!("{}/{}", shipped::PROGRAMS, entry.binary);
            files.insert(path, File::data(binary::encode(images)));
            index.entries.push(entry);
        }
        let path = Index::path(key).to_string_lossy().into_owned();
        files.insert(path, File::data(index.to_toml()));
    }
    files
}

fn twin_note(one: &Entry, other: &Entry) -> Option<String> {
    Some(format!(
        "warning: {} and {} differ only in the header {}. A board must have that header to tell \
         them apart, and refuses both without it.",
        one.name,
        other.name,
        one.disputed_header(other)?
    ))
}
