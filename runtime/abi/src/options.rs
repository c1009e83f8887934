//! OpenCL's build options.
//!
//! White space separates words. Double quotes keep it inside a word, as do single quotes around a
//! whole word; elsewhere a single quote is literal, so that `-DC='x'` defines a character. A
//! backslash makes a following double quote, space or backslash literal.

use crate::features::Version;

/// The call that options were given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// `clBuildProgram` or `clCompileProgram`.
    Compile,
    /// `clLinkProgram`.
    Link,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildOptions {
    /// In the order given.
    pub macros: Vec<Macro>,
    pub include_folders: Vec<String>,
    /// `-w`, `-Werror` and Clang's other `-W` options, whole.
    pub warnings: Vec<String>,
    /// The value of `-cl-std`. It need not be a version that devices have: that fails the build.
    pub language: Option<Version>,
    pub flags: Flags,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Macro {
    /// `NAME` or `NAME=VALUE`.
    Define(String),
    Undefine(String),
}

bitflags::bitflags! {
    /// The options that take no value. Each includes those that it implies.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const SINGLE_PRECISION_CONSTANT = 1;
        const DENORMS_ARE_ZERO = 1 << 1;
        const CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 2;
        const OPT_DISABLE = 1 << 3;
        const UNIFORM_WORK_GROUP_SIZE = 1 << 4;
        const MAD_ENABLE = 1 << 5;
        const NO_SIGNED_ZEROS = 1 << 6;
        const UNSAFE_MATH = 1 << 7 | Self::MAD_ENABLE.bits() | Self::NO_SIGNED_ZEROS.bits();
        const FINITE_MATH_ONLY = 1 << 8;
        const FAST_RELAXED_MATH = 1 << 9 | Self::UNSAFE_MATH.bits() | Self::FINITE_MATH_ONLY.bits();
        const KERNEL_ARG_INFO = 1 << 10;
        const DEBUG = 1 << 11;
        const CREATE_LIBRARY = 1 << 12;
        const ENABLE_LINK_OPTIONS = 1 << 13;
        const LINE_TABLES = 1 << 14;
    }
}

const COMPILE: &[Phase] = &[Phase::Compile];
const LINK: &[Phase] = &[Phase::Link];
const BOTH: &[Phase] = &[Phase::Compile, Phase::Link];

#[rustfmt::skip]
const FLAGS: &[(&str, Flags, &[Phase])] = &[
    ("-cl-single-precision-constant", Flags::SINGLE_PRECISION_CONSTANT, COMPILE),
    ("-cl-denorms-are-zero", Flags::DENORMS_ARE_ZERO, BOTH),
    ("-cl-fp32-correctly-rounded-divide-sqrt", Flags::CORRECTLY_ROUNDED_DIVIDE_SQRT, COMPILE),
    ("-cl-opt-disable", Flags::OPT_DISABLE, COMPILE),
    ("-cl-uniform-work-group-size", Flags::UNIFORM_WORK_GROUP_SIZE, COMPILE),
    ("-cl-mad-enable", Flags::MAD_ENABLE, BOTH),
    ("-cl-no-signed-zeros", Flags::NO_SIGNED_ZEROS, BOTH),
    ("-cl-unsafe-math-optimizations", Flags::UNSAFE_MATH, BOTH),
    ("-cl-finite-math-only", Flags::FINITE_MATH_ONLY, BOTH),
    ("-cl-fast-relaxed-math", Flags::FAST_RELAXED_MATH, BOTH),
    ("-cl-kernel-arg-info", Flags::KERNEL_ARG_INFO, COMPILE),
    ("-g", Flags::DEBUG, BOTH),
    ("-gline-tables-only", Flags::LINE_TABLES, COMPILE),
    ("-create-library", Flags::CREATE_LIBRARY, LINK),
    ("-enable-link-options", Flags::ENABLE_LINK_OPTIONS, LINK),
    // These only permit things, or ask for what is done anyway.
    ("-cl-strict-aliasing", Flags::empty(), COMPILE),
    ("-cl-no-subgroup-ifp", Flags::empty(), BOTH),
    ("-O1", Flags::empty(), COMPILE),
    ("-O2", Flags::empty(), COMPILE),
    ("-O3", Flags::empty(), COMPILE),
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option `{0}`")]
    Unknown(String),
    #[error("`{0}` needs a value")]
    MissingValue(String),
    #[error("`{0}` is not a version of OpenCL C; write it as in -cl-std=CL1.2")]
    Language(String),
    #[error("`{0}` is an option for linking, not for compiling")]
    OnlyForLinking(String),
    #[error("`{0}` is an option for compiling, not for linking")]
    OnlyForCompiling(String),
    #[error("`-enable-link-options` needs `-create-library`")]
    LinkOptionsWithoutLibrary,
    #[error("a quote in the options is never closed")]
    OpenQuote,
}

impl BuildOptions {
    /// Reads the options of any phase.
    pub fn parse(text: &str) -> Result<BuildOptions, OptionError> {
        BuildOptions::from_words(split(text)?, None)
    }

    /// Reads options, refusing those that do not belong to `phase`.
    pub fn parse_for(text: &str, phase: Phase) -> Result<BuildOptions, OptionError> {
        BuildOptions::from_words(split(text)?, Some(phase))
    }

    /// Reads options that are already split into words, as on a command line.
    pub fn from_words(
        words: Vec<String>,
        phase: Option<Phase>,
    ) -> Result<BuildOptions, OptionError> {
        let mut options = BuildOptions::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let phases = options.read_option(&word, &mut words)?;
            match phase.filter(|phase| !phases.contains(phase)) {
                Some(Phase::Compile) => return Err(OptionError::OnlyForLinking(word)),
                Some(Phase::Link) => return Err(OptionError::OnlyForCompiling(word)),
                None => {}
            }
        }
        if options.has(Flags::ENABLE_LINK_OPTIONS) && !options.has(Flags::CREATE_LIBRARY) {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    /// Takes in one option, and gives the phases that it belongs to.
    fn read_option(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = String>,
    ) -> Result<&'static [Phase], OptionError> {
        if let Some(&(_, flags, phases)) = FLAGS.iter().find(|(name, ..)| *name == word) {
            self.flags |= flags;
            return Ok(phases);
        }
        if let Some(language) = word.strip_prefix("-cl-std=") {
            let version = parse_language(language);
            self.language = Some(version.ok_or_else(|| OptionError::Language(language.into()))?);
            return Ok(COMPILE);
        }
        let (name, attached) = word.split_at_checked(2).unwrap_or((word, ""));
        let mut value = || match attached {
            "" => (rest.next().filter(|value| !value.is_empty()))
                .ok_or_else(|| OptionError::MissingValue(name.into())),
            _ => Ok(attached.to_owned()),
        };
        match (name, attached) {
            ("-D", _) => self.macros.push(Macro::Define(value()?)),
            ("-U", _) => self.macros.push(Macro::Undefine(value()?)),
            ("-I", _) => self.include_folders.push(value()?),
            ("-w", "") | ("-W", _) => self.warnings.push(word.into()),
            _ => return Err(OptionError::Unknown(word.into())),
        }
        Ok(COMPILE)
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    /// One spelling for all option strings that mean the same, without the `-I` folders, which
    /// differ from machine to machine.
    pub fn key(&self) -> String {
        let macros = self.macros.iter().map(|definition| match definition {
            Macro::Define(text) => format!("-D{text}"),
            Macro::Undefine(name) => format!("-U{name}"),
        });
        let language = self.language.map(|version| format!("-cl-std=CL{version}"));
        let flags = (FLAGS.iter())
            .filter(|(_, flags, _)| !flags.is_empty() && self.has(*flags))
            .map(|(name, ..)| name.to_string());
        let warnings = self.warnings.iter().cloned();
        join(macros.chain(language).chain(flags).chain(warnings))
    }
}

fn parse_language(text: &str) -> Option<Version> {
    match text.to_ascii_uppercase().as_bytes() {
        [b'C', b'L', major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9'] => {
            Some(Version::new(major - b'0', minor - b'0'))
        }
        _ => None,
    }
}

/// Makes an option string that reads back as exactly these words.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        let is_special = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\\');
        if word.is_empty() || word.contains(is_special) {
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            word.to_owned()
        }
    };
    let words: Vec<String> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    words.join(" ")
}

fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    let mut characters = text.trim_start_matches('\u{feff}').chars().peekable();
    while let Some(character) = characters.next() {
        if open_quote.is_none() && character.is_whitespace() {
            words.extend(word.take());
            continue;
        }
        let starts_word = word.is_none();
        let word = word.get_or_insert_default();
        match (character, open_quote) {
            ('\\', _) => {
                let escaped = characters.next_if(|next| matches!(next, '"' | ' ' | '\\'));
                word.push(escaped.unwrap_or('\\'));
            }
            (_, Some(quote)) if character == quote => open_quote = None,
            ('"', None) => open_quote = Some('"'),
            ('\'', None) if starts_word => open_quote = Some('\''),
            _ => word.push(character),
        }
    }
    if open_quote.is_some() {
        return Err(OptionError::OpenQuote);
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_and_joined() {
        let cases: &[(&str, &[&str])] = &[
            (" -w\r\n\t-g ", &["-w", "-g"]),
            (r#"-I "a b" -I'c"#, &["-I", "a b", "-I'c"]),
            ("-I 'a b' -DC='x'", &["-I", "a b", "-DC='x'"]),
            (r#"-DS=\"é\n\" -DT="1 + 2""#, &[r#"-DS="é\n""#, "-DT=1 + 2"]),
            (r"-Ia\ b\\", &[r"-Ia b\"]),
        ];
        for &(text, words) in cases {
            assert_eq!(split(text).unwrap(), words, "{text}");
            assert_eq!(split(&join(words)).unwrap(), words, "{text}");
        }
    }

    #[test]
    fn keys_ignore_spelling_and_folders_but_not_macro_order() {
        let key = |text| BuildOptions::parse(text).unwrap().key();
        assert_eq!(
            key("-cl-mad-enable -D A -I x"),
            key("-Iy -DA  -cl-mad-enable")
        );
        assert_ne!(key("-DA=1 -DA=2"), key("-DA=2 -DA=1"));
        assert_ne!(
            key("-cl-unsafe-math-optimizations"),
            key("-cl-fast-relaxed-math")
        );
        let text = "-D \"A=b c\" -UB -cl-std=cl3.0 -cl-fast-relaxed-math -Werror";
        assert_eq!(BuildOptions::parse(&key(text)), BuildOptions::parse(text));
    }

    #[test]
    fn bad_options_are_named() {
        use OptionError::*;
        let cases = [
            ("-cl-fast", Phase::Compile, Unknown("-cl-fast".into())),
            ("aé", Phase::Compile, Unknown("aé".into())),
            ("-w -D", Phase::Compile, MissingValue("-D".into())),
            ("-cl-std=x.1", Phase::Compile, Language("x.1".into())),
            ("-I \"a", Phase::Compile, OpenQuote),
            (
                "-create-library",
                Phase::Compile,
                OnlyForLinking("-create-library".into()),
            ),
            ("-DA", Phase::Link, OnlyForCompiling("-DA".into())),
            (
                "-enable-link-options",
                Phase::Link,
                LinkOptionsWithoutLibrary,
            ),
        ];
        for (text, phase, error) in cases {
            assert_eq!(BuildOptions::parse_for(text, phase), Err(error));
        }
    }
}
