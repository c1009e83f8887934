//! The arguments of `clang -cc1`, derived from the target and the build options.

use crosscl_abi::features::{self, DEFAULT_LANGUAGE, LANGUAGES, OPENCL_VERSION, Version};
use crosscl_abi::options::{BuildOptions, Flags, Macro};
use crosscl_abi::target::{Architecture, Target};

use super::{Includes, OWN_FOLDER};
use crate::Error;

const ALWAYS: &[&str] = &[
    "-xcl",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    // This makes Clang emit lifetimes and the bodies of `inline` functions. It runs no passes.
    "-O2",
    "-fno-builtin",
    "-fno-ident",
    "-fdebug-compilation-dir=.",
    // Real kernels pun types and read variables that they never set.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    // Everything is inlined before it is optimised, so only the barrier itself is convergent.
    "-fno-convergent-functions",
    // Clang's header takes SPIR to mean that every extension is present.
    "-U__SPIR__",
    "-D__CROSSCL__=1",
    "-DCL_VERSION_3_1=310",
];

/// OpenCL C 3.1 only adds the functions of extensions, which every target has.
const LAST_KNOWN_TO_CLANG: Version = Version::new(3, 0);

/// The triple of every module until the back end retargets it.
pub fn spir_triple(target: &Target) -> &'static str {
    match target.pointer_bits {
        32 => "spir-unknown-unknown",
        _ => "spir64-unknown-unknown",
    }
}

/// The arguments that a program and the builtin library share.
pub fn common(target: &Target, language: Version) -> Vec<String> {
    let mut names = features::extensions(target);
    if language.major >= 3 {
        names.extend(features::language_features(target));
    } else {
        names.extend(features::DOT_PRODUCT_FEATURES);
    }
    let mut arguments: Vec<String> = ALWAYS.iter().map(|argument| argument.to_string()).collect();
    arguments.extend([
        format!("-triple={}", spir_triple(target)),
        format!("-isystem{OWN_FOLDER}"),
        format!("-cl-std=CL{}", language.min(LAST_KNOWN_TO_CLANG)),
        format!("-cl-ext=-all,+{}", names.join(",+")),
        format!(
            "-D__OPENCL_VERSION__={}{}0",
            OPENCL_VERSION.major, OPENCL_VERSION.minor
        ),
    ]);
    // Clang defines some of these only from OpenCL C 2.0 on.
    let macros = names.iter().map(|name| format!("-D{name}=1"));
    arguments.extend(macros.filter(|_| language.major < 3));
    if language > LAST_KNOWN_TO_CLANG {
        let Version { major, minor } = language;
        arguments.push("-U__OPENCL_C_VERSION__".into());
        arguments.push(format!("-D__OPENCL_C_VERSION__={major}{minor}0"));
    }
    if target.opencl.fma {
        arguments.push("-DFP_FAST_FMAF=1".into());
        arguments.extend(target.opencl.fp64.then(|| "-DFP_FAST_FMA=1".into()));
    }
    arguments
}

pub fn for_program(
    target: &Target,
    options: &BuildOptions,
    includes: &Includes,
) -> Result<Vec<String>, Error> {
    let language = options.language.unwrap_or(DEFAULT_LANGUAGE);
    if !LANGUAGES.contains(&language) {
        return Err(Error::Language(language));
    }
    let mut arguments = common(target, language);

    // Clang is not told of the math options: its fast-math flags would let a variant give other
    // bits than the general code.
    let switches: &[(bool, &[&str])] = &[
        (
            true,
            &[
                "-ffp-contract=on",
                "-cl-kernel-arg-info",
                "-ferror-limit",
                "50",
            ],
        ),
        (
            target.architecture == Architecture::Nvptx64,
            &["-fgnu-keywords"],
        ),
        // Kernels are written for compilers that only warn of these, as Clang did until lately.
        (
            !options.warnings.iter().any(|option| option == "-Werror"),
            &[
                "-Wno-error=incompatible-pointer-types",
                "-Wno-error=int-conversion",
            ],
        ),
        (
            options.has(Flags::SINGLE_PRECISION_CONSTANT),
            &["-cl-single-precision-constant"],
        ),
        // Without this, Clang allows each division an error, which a GPU makes use of.
        (
            options.has(Flags::CORRECTLY_ROUNDED_DIVIDE_SQRT),
            &["-cl-fp32-correctly-rounded-divide-sqrt"],
        ),
        (
            options.has(Flags::UNIFORM_WORK_GROUP_SIZE),
            &["-cl-uniform-work-group-size"],
        ),
        (
            options.has(Flags::FAST_RELAXED_MATH),
            &["-D__FAST_RELAXED_MATH__=1"],
        ),
        (
            options.has(Flags::LINE_TABLES),
            &["-debug-info-kind=line-tables-only", "-dwarf-version=4"],
        ),
        (
            options.has(Flags::DEBUG),
            &["-debug-info-kind=limited", "-dwarf-version=4"],
        ),
    ];
    let switched_on = switches.iter().filter(|(is_on, _)| *is_on);
    arguments.extend(switched_on.flat_map(|(_, words)| words.iter().map(|word| word.to_string())));

    arguments.extend(options.warnings.iter().cloned());
    arguments.extend(options.macros.iter().map(|definition| match definition {
        Macro::Define(text) => format!("-D{text}"),
        Macro::Undefine(name) => format!("-U{name}"),
    }));
    let folders = options.include_folders.iter().map(String::as_str);
    let folders = includes.first_folder().into_iter().chain(folders);
    arguments.extend(folders.map(|folder| format!("-I{folder}")));
    arguments.push(includes.path.clone());
    Ok(arguments)
}
