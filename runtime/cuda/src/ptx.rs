//! Takes plain PTX text as a program binary, as NVIDIA's own OpenCL does.
//!
//! Only the headers of the entry points are parsed here, for the kernels' arguments. The CUDA driver
//! checks the rest when the program is built.

use crosscl_abi::binary::{Code, Header, Image, Stage};
use crosscl_abi::kernel::{Argument, ArgumentKind, Kernel, Schedule, Signature};
use crosscl_abi::target::Target;
use crosscl_core::driver::DeviceError;

/// What NVIDIA's OpenCL keeps in `%envreg0` and up, for a launch of one grid without an offset.
const ENVIRONMENT: [&str; 9] = [
    "0",
    "0",
    "0",
    "0",
    "0",
    "0",
    "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
];

/// Whether the kernel came from plain PTX. The compiler never uses a kernel's name as its symbol.
pub fn is_plain(kernel: &Kernel) -> bool {
    kernel.symbol == kernel.signature.name
}

/// The image for `binary`, or `None` if that is not PTX.
pub fn import(binary: &[u8], target: &Target) -> Option<Result<Image, DeviceError>> {
    let text = String::from_utf8_lossy(binary);
    let text = without_comments(text.trim_start_matches('\u{feff}').trim_end_matches('\0'));
    let tokens = tokens(&text);
    if tokens.first() != Some(&".version") {
        return None;
    }
    let entries = tokens.split(|&token| token == ".entry").skip(1);
    let image = |kernels| Image {
        header: Header::new(target, Stage::Executable, String::new()),
        bitcode: Vec::new(),
        code: Some(Code {
            bytes: without_environment(&without_shared_pointers(&text)).into_bytes(),
            kernels,
            printf_strings: Vec::new(),
        }),
        variables: None,
        variants: Vec::new(),
    };
    let kernels = entries.map(kernel).collect::<Result<Vec<Kernel>, String>>();
    Some(kernels.map(image).map_err(DeviceError::InvalidCode))
}

/// Lines stay where they are, so that the CUDA driver's messages name the right ones.
fn without_comments(mut text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    while let Some(start) = text.find(['/', '"']) {
        result.push_str(&text[..start]);
        text = &text[start..];
        let after = |opening: usize, closing: &str| {
            let length = text[opening..].find(closing);
            length.map_or(text.len(), |length| opening + length + closing.len())
        };
        let (end, is_comment) = match text.as_bytes() {
            [b'/', b'/', ..] => (after(2, "\n"), true),
            [b'/', b'*', ..] => (after(2, "*/"), true),
            [b'"', ..] => (after(1, "\""), false),
            _ => (1, false),
        };
        if is_comment {
            result.push(' ');
            result.extend(text[..end].matches('\n'));
        } else {
            result.push_str(&text[..end]);
        }
        text = &text[end..];
    }
    result + text
}

/// Drops each `.ptr .shared .align N`, since the CUDA driver refuses a parameter that says so.
fn without_shared_pointers(text: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, mut after)) = rest.split_once(".ptr") {
        if let Some(tail) = after.trim_start().strip_prefix(".shared") {
            after = tail
                .trim_start()
                .strip_prefix(".align")
                .map_or(tail, |tail| {
                    tail.trim_start()
                        .trim_start_matches(|it: char| it.is_ascii_digit())
                });
            let dropped = &rest[before.len()..rest.len() - after.len()];
            result.extend([before, " "].into_iter().chain(dropped.matches('\n')));
        } else {
            result.extend([before, ".ptr"]);
        }
        rest = after;
    }
    result + rest
}

/// The CUDA driver does not set the registers from which NVIDIA's OpenCL reads the index space.
fn without_environment(text: &str) -> String {
    let replace = |text: String, (number, value)| {
        text.replace(&format!("%envreg{number};"), &format!("{value};"))
    };
    ENVIRONMENT
        .iter()
        .enumerate()
        .fold(text.to_owned(), replace)
}

/// Words, and the punctuation that matters in a header.
fn tokens(text: &str) -> Vec<&str> {
    let is_mark = |character: char| "(),[]{};".contains(character);
    let pieces = text
        .split_whitespace()
        .flat_map(|word| word.split_inclusive(is_mark));
    let halves = pieces.map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    (halves
        .flat_map(|(word, mark)| [word, mark])
        .filter(|it| !it.is_empty()))
    .collect()
}

/// Reads the tokens from after one `.entry` to the next.
fn kernel(tokens: &[&str]) -> Result<Kernel, String> {
    let body = tokens.iter().position(|&token| token == "{");
    let (header, body) = tokens.split_at(body.unwrap_or(tokens.len()));
    let (&name, header) = header.split_first().ok_or("an entry point has no name")?;
    let parameters = header.split(|&token| token == ")").next();
    let parameters = parameters
        .and_then(|it| it.strip_prefix(&["("]))
        .unwrap_or_default();

    let (mut arguments, mut block_bytes) = (Vec::new(), 0u32);
    for parameter in parameters
        .split(|&token| token == ",")
        .filter(|it| !it.is_empty())
    {
        let problem = |problem| format!("kernel `{name}`: `{}` {problem}", parameter.join(" "));
        let mut argument = argument(parameter, body).map_err(problem)?;
        argument.offset = block_bytes.next_multiple_of(argument.alignment);
        block_bytes = argument.offset + argument.size;
        arguments.push(argument);
    }
    Ok(Kernel {
        signature: Signature {
            name: name.into(),
            arguments,
            block_bytes,
            required_group_size: required_group_size(header),
            attributes: String::new(),
            uniform_groups_only: true,
        },
        symbol: name.into(),
        local_bytes: 0,
        uses_printf: false,
        schedule: Schedule {
            lanes: 1,
            tile: [1; 3],
            summary: "it was given as PTX".into(),
            ..Schedule::default()
        },
    })
}

fn required_group_size(header: &[&str]) -> Option<[u32; 3]> {
    let start = header.iter().position(|&token| token == ".reqntid")?;
    let numbers = header[start + 1..].iter().filter(|&&token| token != ",");
    let mut numbers = numbers.map_while(|token| token.parse().ok()).fuse();
    Some([(); 3].map(|()| numbers.next().unwrap_or(1)))
}

fn argument(tokens: &[&str], body: &[&str]) -> Result<Argument, &'static str> {
    let (count, tokens) = match tokens {
        [rest @ .., "[", count, "]"] => (count.parse::<u16>().ok(), rest),
        _ => (Some(1), tokens),
    };
    let (&name, tokens) = tokens.split_last().ok_or("has no name")?;
    // Qualifiers may be written with or without spaces between them.
    let words: Vec<&str> = tokens.iter().flat_map(|token| token.split('.')).collect();
    let width = |word: &&str| word.strip_prefix(['b', 'u', 's', 'f'])?.parse::<u32>().ok();
    let bits = words
        .iter()
        .find_map(width)
        .filter(|bits| matches!(bits, 8 | 16 | 32 | 64));
    let (count, bits) = count
        .zip(bits)
        .ok_or("is no number, pointer or array of bytes")?;

    let is_pointer = words.contains(&"ptr") && count == 1 && bits >= 32;
    let kind = match is_pointer {
        true if words.contains(&"shared") => ArgumentKind::Local,
        true if words.contains(&"const") => {
            return Err("points to a constant bank, which the CUDA driver cannot fill");
        }
        true => ArgumentKind::Global,
        false if count == 1 && bits == 64 && is_used_as_address(name, body) => ArgumentKind::Global,
        false => ArgumentKind::Value,
    };
    Ok(Argument {
        kind,
        offset: 0,
        size: u32::from(count) * bits / 8,
        alignment: bits / 8,
        name: name.into(),
        type_name: String::new(),
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    })
}

/// CUDA C++ passes pointers as plain integers, which the kernel converts to global addresses.
fn is_used_as_address(name: &str, body: &[&str]) -> bool {
    let loaded_into = |window: &[&str]| match *window {
        [register, ",", "[", parameter] if parameter == name => Some(register.to_owned()),
        _ => None,
    };
    body.windows(4).filter_map(loaded_into).any(|register| {
        (body.windows(4)).any(|it| it[0].starts_with("cvta.to.global") && it[3] == register)
    })
}

#[cfg(test)]
mod tests {
    use crosscl_abi::target::built_in;

    use super::*;

    fn code(text: &str) -> Option<Result<Code, String>> {
        let target = built_in().iter().find(|it| it.name == "nvptx64").unwrap();
        let image = import(text.as_bytes(), target)?;
        Some(
            image
                .map(|it| it.code.unwrap())
                .map_err(|it| it.to_string()),
        )
    }

    #[test]
    fn arguments_come_from_the_header() {
        let text = "\u{feff}// .entry hidden()\r\n.version 8.0 /* .entry */ .target sm_90\r\n\
            .visible .entry first(.param .u8 a, .param .u64 .ptr .global .align 4 b,\r\n\
            .param .u64 .ptr.shared.align 4 c, .param .align 16 .b8 d[32], .param .u64 e,\r\n\
            .param .u64 f) .reqntid 8, 4 { ld.param.u64 %rd1, [e]; ld.param.u64 %rd2, [f];\r\n\
            cvta.to.global.u64 %rd3, %rd2; mov.b32 %r1, %envreg6; ret; }\r\n\
            .entry second { ret; }\0";
        let code = code(text).unwrap().unwrap();
        let [first, second] = &code.kernels[..] else {
            panic!("there are two kernels");
        };
        let arguments = first.signature.arguments.iter();
        let layout: Vec<_> = arguments.map(|it| (it.kind, it.offset, it.size)).collect();
        use ArgumentKind::*;
        let expected = [
            (Value, 0, 1),
            (Global, 8, 8),
            (Local, 16, 8),
            (Value, 24, 32),
            (Value, 56, 8),
            (Global, 64, 8),
        ];
        assert_eq!(layout, expected);
        assert_eq!(first.signature.required_group_size, Some([8, 4, 1]));
        assert_eq!(
            (second.symbol.as_str(), second.signature.block_bytes),
            ("second", 0)
        );
        let loaded = String::from_utf8(code.bytes).unwrap();
        assert!(loaded.contains(".param .u64   c,") && loaded.contains(".ptr .global .align 4 b"));
        assert!(loaded.contains("mov.b32 %r1, %nctaid.x;"));
        assert_eq!(loaded.lines().count(), text.lines().count());
    }

    #[test]
    fn other_files_are_not_ptx() {
        assert!(code("kernel void k() {}").is_none());
        assert!(code("").is_none());
    }

    #[test]
    fn an_unusable_parameter_is_named() {
        let error = code(".version 8.0 .entry k(.param .texref image) {}").unwrap();
        assert!(
            error
                .unwrap_err()
                .contains("kernel `k`: `.param .texref image` is no number")
        );
    }
}
