//! Merges a target file with those that it extends, and checks everything that needs no LLVM.

use std::ops::Range;

use toml::Spanned;

use super::file::{Keys, TargetFile};
use super::triple::{self, Platform};
use super::{
    Architecture, Capabilities, FloatAbi, Location, PackageArchitectures, Target, TargetError,
    features, suggest,
};

/// A target together with the files that made it, so that a later check can point at a line.
#[derive(Debug)]
pub struct Definition {
    pub target: Target,
    /// The file asked for, then the one that it extends, and so on.
    files: Vec<TargetFile>,
}

/// Something that a target file sets.
#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Cpu,
    /// An entry of `features`, with its sign.
    Feature(&'a str),
    VectorBits,
    Denormals,
    Fma,
    Fp64,
}

impl Definition {
    /// The line that has the last word on the first of `keys` to be set, looking through the
    /// nearest file before the next: a contradiction is the doing of the file that came last.
    pub fn locate(&self, keys: &[Key]) -> Location {
        let found = self.files.iter().find_map(|file| {
            let span = keys.iter().find_map(|&key| span_of(&file.keys, key))?;
            Some(file.locate(span))
        });
        found.unwrap_or_else(|| self.files[0].locate(0..0))
    }

    /// Whether this is a built-in target, untouched by any file of the user's.
    pub fn is_built_in(&self) -> bool {
        self.files[0].path.is_none()
    }
}

fn span_of(keys: &Keys, key: Key) -> Option<Range<usize>> {
    match key {
        Key::Cpu => keys.cpu.as_ref().map(Spanned::span),
        Key::Feature(name) => {
            let entry = keys.features.iter().find(|entry| entry.get_ref() == name);
            entry.map(Spanned::span)
        }
        Key::VectorBits => keys.vector_bits.as_ref().map(Spanned::span),
        Key::Denormals => keys.opencl.denormals.as_ref().map(Spanned::span),
        Key::Fma => keys.opencl.fma.as_ref().map(Spanned::span),
        Key::Fp64 => keys.opencl.fp64.as_ref().map(Spanned::span),
    }
}

pub(super) fn resolve(files: Vec<TargetFile>) -> Result<Definition, TargetError> {
    let (root, descendants) = files.split_last().expect("a chain has a file");
    let mut target = start(root)?;
    apply(&mut target, root)?;
    for file in descendants.iter().rev() {
        // A board's own target is meant to be chosen over the one that it refines.
        target.priority = target.priority.saturating_add(1);
        apply(&mut target, file)?;
    }
    let definition = Definition { target, files };
    check_vectors(&definition)?;
    Ok(definition)
}

/// The defaults under a file that extends nothing.
fn start(root: &TargetFile) -> Result<Target, TargetError> {
    let missing = |key: &str| {
        root.locate(0..0).error(
            format!("`{key}` is not set"),
            format!("set `{key}`, or start from a target that does, as in `extends = \"aarch64\"`"),
        )
    };
    let triple = root.keys.triple.as_ref().ok_or_else(|| missing("triple"))?;
    let platform = parse_triple(root, triple)?;
    let cpu = root.keys.cpu.as_ref().ok_or_else(|| missing("cpu"))?;
    Ok(Target {
        name: String::new(),
        description: String::new(),
        architecture: platform.architecture,
        triple: platform.triple.to_owned(),
        cpu: cpu.get_ref().clone(),
        features: Vec::new(),
        float_abi: platform.float_abi,
        pointer_bits: platform.pointer_bits,
        vector_bits: 0,
        requires: Vec::new(),
        priority: 0,
        opencl: Capabilities {
            fp64: false,
            int64_atomics: false,
            denormals: false,
            fma: false,
        },
        package: PackageArchitectures::default(),
        emulator: Vec::new(),
    })
}

fn parse_triple(file: &TargetFile, text: &Spanned<String>) -> Result<Platform, TargetError> {
    triple::parse(text.get_ref()).map_err(|problem| {
        let fix = format!("use one of {}", triple::SUPPORTED);
        file.locate(text.span()).error(problem, fix)
    })
}

fn apply(target: &mut Target, file: &TargetFile) -> Result<(), TargetError> {
    fn set<T: Clone>(field: &mut T, setting: &Option<Spanned<T>>) {
        if let Some(value) = setting {
            *field = value.get_ref().clone();
        }
    }
    let keys = &file.keys;
    target.name.clone_from(&file.name);
    apply_triple(target, file)?;
    check_abi(target, file)?;
    apply_features(target, file)?;
    apply_requirements(target, file)?;
    apply_package(target, file)?;
    set(&mut target.cpu, &keys.cpu);
    set(&mut target.vector_bits, &keys.vector_bits);
    set(&mut target.opencl.fp64, &keys.opencl.fp64);
    set(&mut target.opencl.int64_atomics, &keys.opencl.int64_atomics);
    set(&mut target.opencl.denormals, &keys.opencl.denormals);
    set(&mut target.opencl.fma, &keys.opencl.fma);
    target.priority = keys.priority.unwrap_or(target.priority);
    if let Some(description) = &keys.description {
        target.description.clone_from(description);
    }
    if let Some(emulator) = &keys.emulator {
        target.emulator.clone_from(emulator);
    }
    Ok(())
}

fn apply_triple(target: &mut Target, file: &TargetFile) -> Result<(), TargetError> {
    let Some(text) = &file.keys.triple else {
        return Ok(());
    };
    let platform = parse_triple(file, text)?;
    if platform.architecture != target.architecture {
        return Err(file.locate(text.span()).error(
            format!(
                "`{}` is another architecture than the extended target's `{}`",
                text.get_ref(),
                target.triple
            ),
            "extend a target of the same architecture, or remove `triple`",
        ));
    }
    if platform.triple != target.triple {
        // Packages and libraries of one ABI are of no use to another.
        target.triple = platform.triple.to_owned();
        target.float_abi = platform.float_abi;
        target.package = PackageArchitectures::default();
        target.emulator.clear();
    }
    Ok(())
}

/// The triple settles the float ABI and the pointer width, so a file can only agree with it.
fn check_abi(target: &Target, file: &TargetFile) -> Result<(), TargetError> {
    let triple = &target.triple;
    if let Some(abi) = &file.keys.float_abi
        && *abi.get_ref() != target.float_abi
    {
        let (problem, fix) = match (target.architecture, abi.get_ref()) {
            (Architecture::Arm, FloatAbi::Softfp) => (
                "float ABI `softfp` contradicts the hard-float triple",
                "set `float-abi = \"hard\"`, or `triple = \"arm-linux-gnueabi\"` to keep softfp",
            ),
            (Architecture::Arm, FloatAbi::Hard) => (
                "float ABI `hard` contradicts the soft-float triple",
                "set `float-abi = \"softfp\"`, or `triple = \"arm-linux-gnueabihf\"` to keep hard",
            ),
            _ => (
                "float ABI `softfp` is for 32-bit ARM, and contradicts the triple",
                "set `float-abi = \"hard\"`",
            ),
        };
        let problem = format!("{problem} `{triple}`");
        return Err(file.locate(abi.span()).error(problem, fix));
    }
    match &file.keys.pointer_bits {
        Some(bits) if *bits.get_ref() != target.pointer_bits => {
            Err(file.locate(bits.span()).error(
                format!("`{triple}` does not have {}-bit pointers", bits.get_ref()),
                format!("set `pointer-bits = {}`", target.pointer_bits),
            ))
        }
        _ => Ok(()),
    }
}

fn apply_features(target: &mut Target, file: &TargetFile) -> Result<(), TargetError> {
    let entries = &file.keys.features;
    for (index, entry) in entries.iter().enumerate() {
        let text = entry.get_ref();
        let Some(name) = text.strip_prefix(['+', '-']) else {
            return Err(file.locate(entry.span()).error(
                format!("the feature `{text}` has no sign"),
                format!("write \"+{text}\" to turn it on, or \"-{text}\" to turn it off"),
            ));
        };
        let mut earlier = entries[..index].iter().map(Spanned::get_ref);
        if earlier.any(|other| other != text && &other[1..] == name) {
            return Err(file.locate(entry.span()).error(
                format!("the feature `{name}` is turned both on and off"),
                "remove one of the two",
            ));
        }
        // A file overrules what it extends, and the resolved list must not contradict itself.
        target.features.retain(|other| &other[1..] != name);
        target.features.push(text.clone());
    }
    Ok(())
}

fn apply_requirements(target: &mut Target, file: &TargetFile) -> Result<(), TargetError> {
    let vocabulary = features::vocabulary(target.architecture);
    let known = || vocabulary.iter().map(|feature| feature.name);
    for entry in &file.keys.requires {
        let name = entry.get_ref();
        let fix = match target.architecture {
            Architecture::Nvptx64 => features::numbered(name).is_none().then(|| {
                "name a compute capability or a PTX version, such as sm_80 or ptx70".to_owned()
            }),
            _ => (!known().any(|other| other == name)).then(|| suggest(name, known())),
        };
        if let Some(fix) = fix {
            let problem = format!("`{name}` is not a device feature of `{}`", target.triple);
            return Err(file.locate(entry.span()).error(problem, fix));
        }
        if !target.requires.contains(name) {
            target.requires.push(name.clone());
        }
    }
    Ok(())
}

fn apply_package(target: &mut Target, file: &TargetFile) -> Result<(), TargetError> {
    let settings = [
        (&mut target.package.deb, &file.keys.package.deb),
        (&mut target.package.rpm, &file.keys.package.rpm),
    ];
    for (field, setting) in settings {
        let Some(setting) = setting else { continue };
        let name = setting.get_ref();
        let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-');
        if name.is_empty() || !name.chars().all(allowed) {
            return Err(file.locate(setting.span()).error(
                format!("{name:?} is not a package architecture"),
                "use what `dpkg --print-architecture` or `rpm --eval %_arch` prints on the board",
            ));
        }
        *field = Some(name.clone());
    }
    Ok(())
}

fn check_vectors(definition: &Definition) -> Result<(), TargetError> {
    let target = &definition.target;
    let widths: &[u16] = match target.architecture {
        Architecture::X86_64 => &[0, 128, 256, 512],
        Architecture::Arm | Architecture::Aarch64 => &[0, 128],
        Architecture::Riscv64 | Architecture::Nvptx64 => &[0],
    };
    if !widths.contains(&target.vector_bits) {
        return Err(definition.locate(&[Key::VectorBits]).error(
            format!(
                "{}-bit vectors are not supported on `{}`",
                target.vector_bits, target.triple
            ),
            format!("set `vector-bits` to one of {widths:?}"),
        ));
    }
    let neon = target.architecture == Architecture::Arm && target.vector_bits > 0;
    if neon && target.opencl.denormals {
        return Err(definition.locate(&[Key::Denormals, Key::VectorBits]).error(
            "the target keeps denormals, but its NEON vectors flush them",
            "set `denormals = false` under [opencl], or `vector-bits = 0`",
        ));
    }
    Ok(())
}
