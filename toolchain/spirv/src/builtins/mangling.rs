//! Itanium name mangling, as Clang applies it to OpenCL C's builtins.

use crate::types::{Number, Space};

#[derive(Clone, PartialEq)]
pub enum Parameter {
    Void,
    /// With whether it is signed.
    Number(Number, bool),
    Named(String),
    Atomic(Box<Parameter>),
    /// With the pointee's mangled qualifiers.
    Pointer(Space, &'static str, Box<Parameter>),
}

pub fn mangle<'a>(name: &str, parameters: impl Iterator<Item = &'a Parameter>) -> String {
    let mut seen = Seen(Vec::new());
    let list: String = parameters
        .map(|parameter| seen.spell(parameter).short)
        .collect();
    format!(
        "_Z{}{name}{}",
        name.len(),
        if list.is_empty() { "v" } else { &list }
    )
}

/// A type in full, and with references to the parts that came earlier.
struct Spelling {
    full: String,
    short: String,
}

/// The types so far that a later one can refer to, in full.
struct Seen(Vec<String>);

impl Seen {
    fn spell(&mut self, parameter: &Parameter) -> Spelling {
        let plain = |text: &str| Spelling {
            full: text.to_owned(),
            short: text.to_owned(),
        };
        match parameter {
            Parameter::Void => plain("v"),
            &Parameter::Number(number, is_signed) => {
                let scalar = plain(scalar_code(number, is_signed));
                match number.lanes {
                    1 => scalar,
                    lanes => self.wrap(&format!("Dv{lanes}_"), scalar),
                }
            }
            Parameter::Named(name) => self.wrap(&name.len().to_string(), plain(name)),
            Parameter::Atomic(inner) => {
                let inner = self.spell(inner);
                self.wrap("U7_Atomic", inner)
            }
            Parameter::Pointer(space, qualifiers, pointee) => {
                let pointee = self.spell(pointee);
                // The private space has no spelling, yet the type that it qualifies is counted.
                let mut qualified =
                    self.wrap(&format!("U3AS{}{qualifiers}", *space as u32), pointee);
                qualified.short = qualified.short.replace("U3AS0", "");
                self.wrap("P", qualified)
            }
        }
    }

    fn wrap(&mut self, prefix: &str, inner: Spelling) -> Spelling {
        let full = format!("{prefix}{}", inner.full);
        // No builtin has as many as eleven, where the numbers would go on with letters.
        let short = match self.0.iter().position(|seen| *seen == full) {
            Some(0) => "S_".to_owned(),
            Some(index) => format!("S{}_", index - 1),
            None => {
                self.0.push(full.clone());
                format!("{prefix}{}", inner.short)
            }
        };
        Spelling { full, short }
    }
}

fn scalar_code(number: Number, is_signed: bool) -> &'static str {
    let [unsigned, signed, float] = match number.bits {
        1 => ["b"; 3],
        8 => ["h", "c", ""],
        16 => ["t", "s", "Dh"],
        32 => ["j", "i", "f"],
        _ => ["m", "l", "d"],
    };
    match (number.is_float, is_signed) {
        (true, _) => float,
        (false, true) => signed,
        (false, false) => unsigned,
    }
}
