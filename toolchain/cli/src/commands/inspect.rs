//! `crosscl inspect`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use crosscl_abi::binary::{self, Code, Image};
use crosscl_abi::kernel::{Argument, ArgumentKind, Kernel, Signature};
use crosscl_abi::specialisation::Specialisation;
use serde_json::{Value, json};

use crate::environment::Environment;

#[derive(clap::Args)]
pub struct Arguments {
    /// A program binary, from `crosscl compile` or clGetProgramInfo
    file: PathBuf,

    /// Write JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, _: &Environment) -> Result<()> {
    let name = arguments.file.display();
    let bytes = fs::read(&arguments.file).with_context(|| format!("cannot read {name}"))?;
    let images = binary::decode(&bytes).with_context(|| name.to_string())?;
    let mut out = io::stdout().lock();
    if arguments.json {
        let images: Vec<Value> = images.iter().map(image_json).collect();
        return Ok(writeln!(out, "{:#}", json!({ "images": images }))?);
    }
    for (index, image) in images.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_image(&mut out, image)?;
    }
    Ok(())
}

fn kernels(image: &Image) -> &[Kernel] {
    image.code.as_ref().map_or(&[], |code| &code.kernels)
}

/// The variants of one kernel: what each assumes, its code, and its description.
fn variants<'a>(
    image: &'a Image,
    name: &'a str,
) -> impl Iterator<Item = (&'a Specialisation, &'a Code, &'a Kernel)> {
    image.variants.iter().filter_map(move |variant| {
        let kernel = variant
            .code
            .kernels
            .iter()
            .find(|kernel| kernel.signature.name == name)?;
        Some((&variant.assumes, &variant.code, kernel))
    })
}

fn lower_case(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn write_image(out: &mut impl Write, image: &Image) -> io::Result<()> {
    let header = &image.header;
    writeln!(
        out,
        "target {}: {}, {}, {}-bit, {} float ABI, entry ABI {}",
        header.target,
        lower_case(header.stage),
        lower_case(header.architecture),
        header.pointer_bits,
        lower_case(header.float_abi),
        header.abi_version
    )?;
    if !header.requires.is_empty() {
        writeln!(out, "  requires {}", header.requires.join(" "))?;
    }
    if !header.options.is_empty() {
        writeln!(out, "  options {}", header.options)?;
    }
    let code_bytes = image.code.as_ref().map_or(0, |code| code.bytes.len());
    writeln!(
        out,
        "  {code_bytes} bytes of code, {} bytes of bitcode",
        image.bitcode.len()
    )?;
    for kernel in kernels(image) {
        write_kernel(out, kernel)?;
        for (assumes, _, variant) in variants(image, &kernel.signature.name) {
            writeln!(
                out,
                "    variant {}: {}",
                facts(assumes, &kernel.signature),
                variant.schedule.summary
            )?;
        }
    }
    Ok(())
}

fn write_kernel(out: &mut impl Write, kernel: &Kernel) -> io::Result<()> {
    let (signature, schedule) = (&kernel.signature, &kernel.schedule);
    let title = format!("kernel {} {}", signature.name, signature.attributes);
    writeln!(out, "\n  {}", title.trim_end())?;
    writeln!(
        out,
        "    vector width {}: {}",
        schedule.lanes, schedule.summary
    )?;
    writeln!(
        out,
        "    local memory {} bytes; private memory {} bytes and {} for each work-item",
        kernel.local_bytes, schedule.private_bytes, schedule.private_bytes_per_item
    )?;
    writeln!(out, "    offset  size  align  argument")?;
    for argument in &signature.arguments {
        let Argument {
            offset,
            size,
            alignment,
            ..
        } = argument;
        writeln!(
            out,
            "    {offset:6}  {size:4}  {alignment:5}  {}",
            declaration(argument)
        )?;
    }
    Ok(())
}

/// An image is told by its access qualifier.
fn kind_name(kind: ArgumentKind) -> String {
    match kind {
        ArgumentKind::Image(_, access) => access.name().to_owned(),
        _ => lower_case(kind),
    }
}

fn declaration(argument: &Argument) -> String {
    let words = [
        (
            !matches!(argument.kind, ArgumentKind::Value | ArgumentKind::Sampler),
            &*kind_name(argument.kind),
        ),
        (
            argument.is_const && argument.kind != ArgumentKind::Constant,
            "const",
        ),
        (argument.is_volatile, "volatile"),
        (true, &argument.type_name),
        (argument.is_restrict, "restrict"),
        (true, &argument.name),
    ];
    let present: Vec<&str> = words
        .iter()
        .filter_map(|&(is_present, word)| is_present.then_some(word))
        .collect();
    present.join(" ")
}

/// A variant's assumptions, in the words of `crosscl compile --variant`.
fn facts(assumes: &Specialisation, signature: &Signature) -> String {
    let mut words = vec![signature.name.clone()];
    words.extend(
        assumes
            .local_size
            .map(|[x, y, z]| format!("local={x}x{y}x{z}")),
    );
    words.extend(assumes.work_dim.map(|dimensions| format!("{dimensions}d")));
    for &(index, bits) in &assumes.scalars {
        words.extend(signature.arguments.get(index as usize).map(|argument| {
            match argument.type_name.as_str() {
                "float" => format!("{}={:?}", argument.name, f32::from_bits(bits as u32)),
                "double" => format!("{}={:?}", argument.name, f64::from_bits(bits)),
                _ => format!("{}={bits}", argument.name),
            }
        }));
    }
    let switches = [
        (!assumes.zero_offset, "offset"),
        (!assumes.disjoint_buffers, "overlap"),
        (!assumes.small, "huge"),
        (assumes.exceeds_cache, "stream"),
        (assumes.plentiful[0], "wide"),
        (assumes.plentiful[1], "tall"),
    ];
    words.extend(
        switches
            .iter()
            .filter(|(is_on, _)| *is_on)
            .map(|(_, word)| word.to_string()),
    );
    words.join(",")
}

fn image_json(image: &Image) -> Value {
    let header = &image.header;
    let kernels: Vec<Value> = kernels(image)
        .iter()
        .map(|kernel| kernel_json(image, kernel))
        .collect();
    json!({
        "target": header.target,
        "stage": lower_case(header.stage),
        "architecture": lower_case(header.architecture),
        "pointer_bits": header.pointer_bits,
        "float_abi": lower_case(header.float_abi),
        "requires": header.requires,
        "abi_version": header.abi_version,
        "options": header.options,
        "code_bytes": image.code.as_ref().map(|code| code.bytes.len()),
        "bitcode_bytes": image.bitcode.len(),
        "kernels": kernels,
    })
}

fn kernel_json(image: &Image, kernel: &Kernel) -> Value {
    let (signature, schedule) = (&kernel.signature, &kernel.schedule);
    let variant_json = |(assumes, code, variant): (&Specialisation, &Code, &Kernel)| {
        json!({
            "assumes": assumes,
            "code_bytes": code.bytes.len(),
            "vector_width": variant.schedule.lanes,
            "summary": variant.schedule.summary,
        })
    };
    json!({
        "name": signature.name,
        "symbol": kernel.symbol,
        "attributes": signature.attributes,
        "argument_bytes": signature.block_bytes,
        "arguments": signature.arguments.iter().map(argument_json).collect::<Value>(),
        "vector_width": schedule.lanes,
        "tile": schedule.tile,
        "summary": schedule.summary,
        "local_bytes": kernel.local_bytes,
        "private_bytes": schedule.private_bytes,
        "private_bytes_per_item": schedule.private_bytes_per_item,
        "uses_printf": kernel.uses_printf,
        "variants": variants(image, &signature.name).map(variant_json).collect::<Value>(),
    })
}

fn argument_json(argument: &Argument) -> Value {
    json!({
        "name": argument.name,
        "type": argument.type_name,
        "kind": kind_name(argument.kind),
        "offset": argument.offset,
        "size": argument.size,
        "alignment": argument.alignment,
    })
}
