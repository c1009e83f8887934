//! What can be learnt from source text where there is no preprocessor.

use crosscl_abi::protocol::Input;

/// The names in a text's `#include` lines, whether or not a condition leaves them out.
pub(super) fn included_names(text: &[u8]) -> Vec<String> {
    fn name(line: &str) -> Option<String> {
        let directive = line.trim_start_matches('\u{feff}').trim_start();
        let directive = directive.strip_prefix('#')?.trim_start();
        let quoted = directive.strip_prefix("include")?.trim_start();
        let (name, _) = quoted.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
        Some(name.to_owned())
    }
    let text = String::from_utf8_lossy(text);
    text.lines().filter_map(name).collect()
}

/// The names that follow `kernel ... void`. They serve only to tell people which program is meant.
pub(super) fn kernel_names(input: &Input) -> Vec<String> {
    let Input::Source { text, .. } = input else {
        return Vec::new();
    };
    let text = String::from_utf8_lossy(text);
    let mut names = Vec::new();
    for declaration in text.split([';', '{', '}']) {
        let words = declaration.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut words = words.filter(|word| !word.is_empty());
        if words.any(|word| word == "kernel" || word == "__kernel")
            && words.any(|word| word == "void")
            && let Some(name) = words.next()
            && !names.iter().any(|known| known == name)
        {
            names.push(name.to_owned());
        }
    }
    names
}

/// What messages call a program.
pub(super) fn describe(input: &Input) -> String {
    const MOST_NAMES: usize = 5;
    let mut names = kernel_names(input);
    if names.len() > MOST_NAMES {
        names.splice(MOST_NAMES.., ["...".to_owned()]);
    }
    match input {
        Input::Il(il) => format!(
            "this module of {} bytes, with {} specialisation constants set,",
            il.module.len(),
            il.constants.len()
        ),
        Input::Bitcode(modules) => format!("this link of {} programs", modules.len()),
        Input::Source { text, .. } if names.is_empty() => {
            format!("this program of {} bytes", text.len())
        }
        Input::Source { .. } => format!("the program of `{}`", names.join("`, `")),
    }
}

/// PyOpenCL appends a random name to each source, to get past drivers' caches.
pub(super) fn is_salted_by_pyopencl(input: &Input) -> bool {
    matches!(input, Input::Source { text, .. }
        if String::from_utf8_lossy(text).contains("pyopencl_defeat_cache_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_found() {
        let text = "\u{feff}#include \"a b.h\"\r\n  # include <sub/c.h> // d\n#include NAME\n";
        assert_eq!(included_names(text.as_bytes()), ["a b.h", "sub/c.h"]);
    }

    #[test]
    fn kernels_are_named() {
        let input = Input::Source {
            name: String::new(),
            text: "void helper(void) {} __kernel __attribute__((x(1))) void\nblur(int a) {}
                   kernel void sum(); kernel void sum() { helper(); }"
                .into(),
            headers: Vec::new(),
        };
        assert_eq!(describe(&input), "the program of `blur`, `sum`");
    }
}
