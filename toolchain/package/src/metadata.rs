//! What a package says about itself. Each field's type admits only text that is safe wherever the
//! field is written, in every format.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

#[derive(Clone, Debug)]
pub struct Metadata {
    pub name: Name,
    pub version: Version,
    pub maintainer: Maintainer,
    pub licence: Line,
    /// Any text. The first line is the summary.
    pub description: String,
}

impl Metadata {
    /// The description's lines, with nothing in them that a parser might take for a line break.
    fn lines(&self) -> impl Iterator<Item = String> {
        let lines = self.description.trim().lines();
        lines.map(|line| line.replace(is_unprintable, " ").trim().to_owned())
    }

    pub(crate) fn summary(&self) -> String {
        let first = self.lines().find(|line| !line.is_empty());
        first.unwrap_or_else(|| self.name.to_string())
    }

    /// The lines after the summary, wrapped for a terminal.
    pub(crate) fn details(&self) -> Vec<String> {
        let lines = self.lines().skip_while(String::is_empty).skip(1);
        let text = lines.collect::<Vec<_>>().join("\n");
        let wrapping =
            textwrap::Options::new(76).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let wrapped = textwrap::fill(text.trim(), wrapping);
        wrapped.lines().map(str::to_owned).collect()
    }
}

pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}

macro_rules! checked_text {
    ($name:ident, $is_valid:ident, $rule:literal) => {
        #[doc = concat!("Text that ", $rule, ".")]
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name(String);

        impl FromStr for $name {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match $is_valid(text) {
                    true => Ok($name(text.to_owned())),
                    false => Err(concat!("give text that ", $rule)),
                }
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

checked_text!(
    Name,
    is_name,
    "has 2 to 60 lower-case letters, digits, `+`, `-` or `.`, and starts with a letter or digit"
);
checked_text!(
    Version,
    is_version,
    "starts with a digit and has only letters, digits, `.`, `+` or `~`, as in 1.2~rc1"
);
checked_text!(
    Maintainer,
    is_maintainer,
    "is one line, as in `Name <address>`"
);
checked_text!(Line, is_line, "is one line");

fn is_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    (2..=60).contains(&text.len())
        && text.starts_with(is_plain)
        && text.chars().all(|c| is_plain(c) || "+-.".contains(c))
}

fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && !text.contains("..")
        && (text.chars()).all(|c| c.is_ascii_alphanumeric() || ".+~".contains(c))
}

fn is_maintainer(text: &str) -> bool {
    let parts = text
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once(" <"));
    is_line(text)
        && parts.is_some_and(|(name, address)| !name.trim().is_empty() && address.contains('@'))
}

fn is_line(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(is_unprintable)
}
