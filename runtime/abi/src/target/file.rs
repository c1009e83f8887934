//! One target file, as it is written.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::{FloatAbi, Location, Target, TargetError};

/// The newest format that this release reads. A file that states none has format 1.
const FORMAT: u32 = 1;

type Setting<T> = Option<Spanned<T>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Keys {
    format: Setting<u32>,
    pub extends: Setting<String>,
    pub description: Option<String>,
    pub triple: Setting<String>,
    pub cpu: Setting<String>,
    pub features: Vec<Spanned<String>>,
    pub float_abi: Setting<FloatAbi>,
    pub pointer_bits: Setting<u8>,
    pub vector_bits: Setting<u16>,
    pub requires: Vec<Spanned<String>>,
    pub priority: Option<i32>,
    pub emulator: Option<Vec<String>>,
    pub opencl: OpenclKeys,
    pub package: PackageKeys,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct OpenclKeys {
    pub fp64: Setting<bool>,
    pub int64_atomics: Setting<bool>,
    pub denormals: Setting<bool>,
    pub fma: Setting<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PackageKeys {
    pub deb: Setting<String>,
    pub rpm: Setting<String>,
}

#[derive(Debug)]
pub(super) struct TargetFile {
    pub name: String,
    /// `None` for text that is built in, or stored inside something else.
    pub path: Option<PathBuf>,
    text: Cow<'static, str>,
    pub keys: Keys,
}

impl TargetFile {
    pub fn parse(
        name: String,
        path: Option<PathBuf>,
        text: Cow<'static, str>,
    ) -> Result<TargetFile, TargetError> {
        let mut file = TargetFile {
            name,
            path,
            text,
            keys: Keys::default(),
        };
        match toml::from_str(&file.text) {
            Ok(keys) => file.keys = keys,
            Err(error) => return Err(file.explain(&error)),
        }
        file.check_format(&file.keys.format)?;
        Ok(file)
    }

    pub fn locate(&self, span: Range<usize>) -> Location {
        let before = self.text.bytes().take(span.start);
        Location {
            file: match &self.path {
                Some(path) => path.display().to_string(),
                None => format!("{}.toml", self.name),
            },
            line: 1 + before.filter(|&byte| byte == b'\n').count(),
        }
    }

    fn check_format(&self, format: &Setting<u32>) -> Result<(), TargetError> {
        match format {
            Some(format) if *format.get_ref() > FORMAT => Err(self.locate(format.span()).error(
                format!("this file has format {}", format.get_ref()),
                format!("use a later crosscl: this one reads up to format {FORMAT}"),
            )),
            _ => Ok(()),
        }
    }

    fn explain(&self, error: &toml::de::Error) -> TargetError {
        #[derive(Deserialize)]
        struct FormatAlone {
            format: Setting<u32>,
        }
        // A later format is the real cause of any unknown key.
        if let Ok(alone) = toml::from_str::<FormatAlone>(&self.text)
            && let Err(error) = self.check_format(&alone.format)
        {
            return error;
        }
        let location = self.locate(error.span().unwrap_or_default());
        let message = error.message().replace("unknown field", "unknown key");
        if toml::from_str::<toml::Table>(&self.text).is_err() {
            // The escapes show a no-break space or a lone carriage return for what it is.
            let line = self.text.lines().nth(location.line - 1).unwrap_or_default();
            let line: String = line.chars().take(100).collect();
            return location.error(
                format!("{message}, in {line:?}"),
                "correct this line's TOML",
            );
        }
        match message.split_once(", expected ") {
            Some((problem, "u8" | "u16" | "u32" | "i32")) => {
                location.error(problem, "use a small whole number, without quotes")
            }
            Some((problem, expected)) => location.error(problem, format!("use {expected}")),
            None => location.error(message, "correct this line's value"),
        }
    }
}

/// See [`Target::to_toml`].
pub(super) fn write(target: &Target) -> String {
    let text = |text: &str| Value::from(text);
    let list = |items: &[String]| Value::from(items.to_vec());
    let float_abi = match target.float_abi {
        FloatAbi::Hard => "hard",
        FloatAbi::Softfp => "softfp",
    };
    let mut lines = vec![
        format!("format = {FORMAT}"),
        format!("description = {}", text(&target.description)),
        format!("triple = {}", text(&target.triple)),
        format!("cpu = {}", text(&target.cpu)),
        format!("features = {}", list(&target.features)),
        format!("float-abi = {}", text(float_abi)),
        format!("pointer-bits = {}", target.pointer_bits),
        format!("vector-bits = {}", target.vector_bits),
        format!("requires = {}", list(&target.requires)),
        format!("priority = {}", target.priority),
        format!("emulator = {}", list(&target.emulator)),
        "\n[opencl]".to_owned(),
        format!("fp64 = {}", target.opencl.fp64),
        format!("int64-atomics = {}", target.opencl.int64_atomics),
        format!("denormals = {}", target.opencl.denormals),
        format!("fma = {}", target.opencl.fma),
        "\n[package]".to_owned(),
    ];
    for (key, value) in [("deb", &target.package.deb), ("rpm", &target.package.rpm)] {
        if let Some(value) = value {
            lines.push(format!("{key} = {}", text(value)));
        }
    }
    lines.join("\n") + "\n"
}
