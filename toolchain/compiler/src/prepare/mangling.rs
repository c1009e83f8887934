//! The part of Itanium name mangling that numeric builtins use.

use std::fmt;

const SCALARS: &[(&str, &str)] = &[
    ("c", "char"),
    ("h", "uchar"),
    ("s", "short"),
    ("t", "ushort"),
    ("i", "int"),
    ("j", "uint"),
    ("l", "long"),
    ("m", "ulong"),
    ("Dh", "half"),
    ("f", "float"),
    ("d", "double"),
];

/// A function whose parameters are numbers, vectors, and at most one pointer to those, which is last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload<'a> {
    pub name: String,
    pub parameters: Vec<Parameter<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    /// The mangled prefix that makes this a pointer, with its qualifiers; empty for a value.
    pub pointer: &'a str,
    /// An index into [`SCALARS`].
    scalar: usize,
    pub lanes: u32,
}

impl Parameter<'_> {
    pub fn element_bytes(self) -> u64 {
        match SCALARS[self.scalar].0 {
            "c" | "h" => 1,
            "s" | "t" | "Dh" => 2,
            "i" | "j" | "f" => 4,
            _ => 8,
        }
    }
}

impl<'a> Overload<'a> {
    pub fn parse(symbol: &'a str) -> Option<Overload<'a>> {
        let (name, mut rest) = split_name(symbol)?;
        let mut parameters: Vec<Parameter> = Vec::new();
        let mut vectors = Vec::new();
        while !rest.is_empty() {
            if parameters
                .last()
                .is_some_and(|last| !last.pointer.is_empty())
            {
                return None;
            }
            let pointer = take_pointer(&mut rest)?;
            let (scalar, lanes) = take_type(&mut rest, &mut vectors)?;
            parameters.push(Parameter {
                pointer,
                scalar,
                lanes,
            });
        }
        Some(Overload {
            name: name.into(),
            parameters,
        })
    }

    /// The symbol of the overload that has a scalar wherever this one has a vector.
    pub fn scalar_symbol(&self) -> String {
        let mut symbol = format!("_Z{}{}", self.name.len(), self.name);
        for parameter in &self.parameters {
            symbol += parameter.pointer;
            symbol += SCALARS[parameter.scalar].0;
        }
        symbol
    }
}

impl fmt::Display for Parameter<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(SCALARS[self.scalar].1)?;
        if self.lanes > 1 {
            write!(formatter, "{}", self.lanes)?;
        }
        formatter.write_str(if self.pointer.is_empty() { "" } else { "*" })
    }
}

/// A symbol as a programmer would write it, as far as it can be read.
pub fn readable(symbol: &str) -> String {
    match Overload::parse(symbol) {
        Some(overload) => {
            let parameters: Vec<_> = overload
                .parameters
                .iter()
                .map(Parameter::to_string)
                .collect();
            format!("{}({})", overload.name, parameters.join(", "))
        }
        None => split_name(symbol).map_or(symbol, |(name, _)| name).into(),
    }
}

/// A mangled function's name, and its mangled parameters.
pub fn split_name(symbol: &str) -> Option<(&str, &str)> {
    let mut rest = symbol.strip_prefix("_Z")?;
    let length = take_number(&mut rest)?;
    rest.split_at_checked(length)
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    *rest = tail;
    digits.parse().ok()
}

fn take_pointer<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let Some(mut tail) = rest.strip_prefix('P') else {
        return Some("");
    };
    if let Some(mut address_space) = tail.strip_prefix('U') {
        let length = take_number(&mut address_space)?;
        tail = address_space.get(length..)?;
    }
    let tail = tail.trim_start_matches(['K', 'V']);
    let pointer = &rest[..rest.len() - tail.len()];
    *rest = tail;
    Some(pointer)
}

/// Reads a scalar or vector type. `vectors` are those seen so far, which `S_`, `S0_`... repeat.
fn take_type(rest: &mut &str, vectors: &mut Vec<(usize, u32)>) -> Option<(usize, u32)> {
    if let Some(tail) = rest.strip_prefix('S') {
        let (number, tail) = tail.split_once('_')?;
        *rest = tail;
        let index = if number.is_empty() {
            0
        } else {
            usize::from(number.parse::<u8>().ok()?) + 1
        };
        return vectors.get(index).copied();
    }
    let mut lanes = 1;
    if let Some(mut tail) = rest.strip_prefix("Dv") {
        lanes = take_number(&mut tail)?.try_into().ok()?;
        *rest = tail.strip_prefix('_')?;
    }
    let scalar = SCALARS
        .iter()
        .position(|(code, _)| rest.starts_with(code))?;
    *rest = &rest[SCALARS[scalar].0.len()..];
    if lanes > 1 {
        vectors.push((scalar, lanes));
    }
    Some((scalar, lanes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(symbol: &str, text: &str, scalar_symbol: Option<&str>) {
        assert_eq!(readable(symbol), text);
        let overload = Overload::parse(symbol);
        assert_eq!(
            overload.map(|overload| overload.scalar_symbol()).as_deref(),
            scalar_symbol
        );
    }

    #[test]
    fn symbols_are_read() {
        check(
            "_Z5clampDv4_fff",
            "clamp(float4, float, float)",
            Some("_Z5clampfff"),
        );
        check(
            "_Z6selectDv2_dS_Dv2_m",
            "select(double2, double2, ulong2)",
            Some("_Z6selectddm"),
        );
        check(
            "_Z1fDv2_cDv2_DhS0_",
            "f(char2, half2, half2)",
            Some("_Z1fcDhDh"),
        );
        check(
            "_Z5fractDv16_fPU3AS1S_",
            "fract(float16, float16*)",
            Some("_Z5fractfPU3AS1f"),
        );
        check(
            "_Z5frexpDv3_fPDv3_i",
            "frexp(float3, int3*)",
            Some("_Z5frexpfPi"),
        );
        check(
            "_Z17wait_group_eventsiP9ocl_event",
            "wait_group_events",
            None,
        );
        check("_Z99short", "_Z99short", None);
        check("plain", "plain", None);
    }
}
