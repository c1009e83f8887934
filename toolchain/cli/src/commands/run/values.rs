//! A kernel's arguments, from their text on the command line.

use std::iter;

use anyhow::{Context, Result, bail, ensure};
use crosscl_abi::kernel::{Argument, ArgumentKind, Signature};

use super::array::Array;
use super::parse_sizes;
use crate::scalar::{Kind, Type};

const HIDDEN_TYPE: &str =
    "the type is a struct or a typedef: give a .npy file, or put a type in front, as in `float:`";

pub enum Value {
    Bytes(Vec<u8>),
    /// The contents, and how many of the kernel's elements they are.
    Buffer(Array, u64),
    Null,
    LocalBytes(u64),
}

/// Matches `NAME=VALUE` words to their arguments, and bare values to the others in order.
pub fn read(signature: &Signature, words: &[String], max_bytes: u64) -> Result<Vec<Value>> {
    let arguments = signature.declared();
    ensure!(
        signature.image_modes().next().is_none(),
        "`{}` takes an image or a sampler, which only an application can pass",
        signature.name
    );
    let mut texts: Vec<Option<&str>> = vec![None; arguments.len()];
    let mut bare = Vec::new();
    let usage = || {
        let list: Vec<String> = arguments.iter().map(declaration).collect();
        format!("the kernel is {}({})", signature.name, list.join(", "))
    };
    for word in words {
        let is_name = |name: &str| name.chars().all(|one| one.is_alphanumeric() || one == '_');
        let Some((name, text)) = word.split_once('=').filter(|(name, _)| is_name(name)) else {
            bare.push(word.as_str());
            continue;
        };
        let index = arguments.iter().position(|argument| argument.name == name);
        let index = index.with_context(|| format!("there is no argument `{name}`; {}", usage()))?;
        ensure!(
            texts[index].replace(text).is_none(),
            "`{name}` is given twice"
        );
    }

    let mut bare = bare.into_iter();
    let mut values = Vec::new();
    for (argument, text) in arguments.iter().zip(texts) {
        let text = text.or_else(|| bare.next());
        let text =
            text.with_context(|| format!("`{}` has no value; {}", argument.name, usage()))?;
        let value = value(argument, text, max_bytes);
        values.push(value.with_context(|| format!("`{text}` for `{}`", declaration(argument)))?);
    }
    ensure!(
        bare.next().is_none(),
        "there are too many values; {}",
        usage()
    );
    Ok(values)
}

fn declaration(argument: &Argument) -> String {
    let space = match argument.kind {
        ArgumentKind::Value | ArgumentKind::Image(..) | ArgumentKind::Sampler => "",
        ArgumentKind::Global => "global ",
        ArgumentKind::Constant => "constant ",
        ArgumentKind::Local => "local ",
    };
    format!("{space}{} {}", argument.type_name, argument.name)
}

fn value(argument: &Argument, text: &str, max_bytes: u64) -> Result<Value> {
    let stated = (text.split_once(':')).and_then(|(name, rest)| Some((Type::named(name)?, rest)));
    let (element, text) = match stated {
        Some((element, rest)) => (Some(element), rest),
        None => (Type::named(&argument.type_name), text),
    };
    let known = || element.context(HIDDEN_TYPE);
    let file = text.ends_with(".npy").then(|| from_file(text, element));
    match argument.kind {
        ArgumentKind::Value => {
            let size = argument.size as usize;
            let element = element.or_else(|| Type::guess(size, text));
            let bytes = match file {
                Some(array) => array?.bytes,
                None => one_value(element.context(HIDDEN_TYPE)?, text)?,
            };
            let given = bytes.len();
            ensure!(given == size, "it is {given} bytes instead of {size}");
            Ok(Value::Bytes(bytes))
        }
        ArgumentKind::Local => {
            let count = text
                .strip_prefix("local:")
                .and_then(|count| count.parse().ok());
            let count: u32 = count.context("give a number of elements, as in `local:256`")?;
            Ok(Value::LocalBytes(
                u64::from(count) * known()?.bytes() as u64,
            ))
        }
        _ if text == "null" => Ok(Value::Null),
        _ => {
            let array = file.unwrap_or_else(|| from_text(known()?, text, max_bytes))?;
            let count = match element {
                Some(element) => (array.bytes.len() / element.bytes()) as u64,
                None => array.shape.iter().product(),
            };
            Ok(Value::Buffer(array, count))
        }
    }
}

fn from_file(path: &str, element: Option<Type>) -> Result<Array> {
    let array = Array::read(path.as_ref())?;
    if let (Some(element), Some(held)) = (element, array.scalar()) {
        let wanted = element.scalar;
        let is_float = |kind| kind == Kind::Float;
        ensure!(
            held.bytes == wanted.bytes && is_float(held.kind) == is_float(wanted.kind),
            "the file holds {}, not {}; convert it with astype",
            held.name,
            wanted.name
        );
        ensure!(
            element.lanes != 3 || array.shape.last() != Some(&3),
            "a vector of 3 takes the room of 4, so pad each row with one more value"
        );
        ensure!(
            array.bytes.len().is_multiple_of(element.bytes()),
            "the file does not hold a whole number of vectors"
        );
    }
    Ok(array)
}

/// One number stands for every lane of a vector.
fn one_value(element: Type, text: &str) -> Result<Vec<u8>> {
    let mut numbers = numbers(element, text)?;
    if let [only] = numbers[..] {
        numbers.resize(element.lanes, only);
    }
    let (lanes, given) = (element.lanes, numbers.len());
    ensure!(given == lanes, "it has {given} numbers instead of {lanes}");
    Ok(pack(element, &numbers))
}

fn from_text(element: Type, text: &str, max_bytes: u64) -> Result<Array> {
    let scalar = element.scalar;
    let (mut shape, bytes) = match text.split_once(':') {
        None => {
            let numbers = numbers(element, text)?;
            ensure!(
                numbers.len().is_multiple_of(element.lanes),
                "it is not a whole number of vectors"
            );
            let count = numbers.len() / element.lanes;
            (vec![count as u64], pack(element, &numbers))
        }
        Some((form, sizes)) => {
            let shape = parse_sizes(sizes)?;
            let lanes = element.stored_lanes() as u64;
            let count = (shape.iter()).fold(lanes, |all, &size| all.saturating_mul(size));
            ensure!(
                (1..=max_bytes / scalar.bytes as u64).contains(&count),
                "a buffer on this device has from 1 to {max_bytes} bytes"
            );
            let mut random = fastrand::Rng::with_seed(count);
            let mut draw = |_| match scalar.kind {
                Kind::Float => scalar.bits_of(random.f64()),
                _ => random.u64(..),
            };
            let counting = |index| scalar.bits_of(index as f64);
            let bytes = match form {
                "zeros" => vec![0; count as usize * scalar.bytes],
                "range" => scalar.pack((0..count).map(counting)).collect(),
                "random" => scalar.pack((0..count).map(&mut draw)).collect(),
                _ => bail!("`{form}` is none of zeros, range and random"),
            };
            (shape, bytes)
        }
    };
    shape.extend((element.lanes > 1).then_some(element.stored_lanes() as u64));
    Ok(Array::new(scalar, shape, bytes))
}

fn numbers(element: Type, text: &str) -> Result<Vec<u64>> {
    let scalar = element.scalar;
    let number = |text| {
        let number = scalar.parse(text);
        number.with_context(|| format!("`{text}` is no value of type {}", scalar.name))
    };
    text.split(',').map(number).collect()
}

fn pack(element: Type, numbers: &[u64]) -> Vec<u8> {
    let padded = numbers.chunks(element.lanes).flat_map(|vector| {
        let lanes = vector.iter().copied().chain(iter::repeat(0));
        lanes.take(element.stored_lanes())
    });
    element.scalar.pack(padded).collect()
}
