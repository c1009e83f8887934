//! The value of `--variant`: a kernel, and the launches to specialise it for.

use anyhow::{Context, Result, bail, ensure};
use crosscl_abi::binary::Code;
use crosscl_abi::kernel::{Argument, ArgumentKind, Kernel};
use crosscl_abi::specialisation::Specialisation;

use crate::scalar::Type;

/// Reads `KERNEL[,FACT]...`, given the program's general code.
pub fn parse(text: &str, code: &Code) -> Result<(String, Specialisation)> {
    let mut words = text.split(',').map(str::trim);
    let name = words.next().unwrap_or_default();
    let kernel = code
        .kernels
        .iter()
        .find(|kernel| kernel.signature.name == name);
    let kernel = kernel.with_context(|| format!("the program has no kernel `{name}`"))?;
    let mut assumes = Specialisation {
        sub_group_size: kernel.schedule.sub_group_size,
        zero_offset: true,
        small: true,
        disjoint_buffers: true,
        aligned_buffers: true,
        ..Specialisation::default()
    };
    for fact in words {
        add_fact(&mut assumes, fact, kernel)?;
    }
    if kernel.schedule.ignores_groups {
        assumes.local_size = None;
    }
    assumes.scalars.sort();
    Ok((name.into(), assumes))
}

fn add_fact(assumes: &mut Specialisation, fact: &str, kernel: &Kernel) -> Result<()> {
    match (fact, fact.split_once('=')) {
        ("1d", _) => assumes.work_dim = Some(1),
        ("2d", _) => assumes.work_dim = Some(2),
        ("3d", _) => assumes.work_dim = Some(3),
        ("offset", _) => assumes.zero_offset = false,
        ("overlap", _) => assumes.disjoint_buffers = false,
        ("huge", _) => assumes.small = false,
        ("stream", _) => assumes.exceeds_cache = true,
        ("wide", _) => assumes.plentiful[0] = true,
        ("tall", _) => assumes.plentiful[1] = true,
        // No argument can have this name, which is a keyword.
        (_, Some(("local", sizes))) => {
            let sizes: Result<Vec<std::num::NonZeroU16>, _> =
                sizes.split('x').map(str::parse).collect();
            let sizes = sizes.ok().filter(|sizes| sizes.len() <= 3);
            let sizes = sizes
                .with_context(|| format!("`{fact}` is not a local size such as local=16x16"))?;
            let local_size =
                std::array::from_fn(|axis| sizes.get(axis).map_or(1, |size| size.get().into()));
            let required = kernel.signature.required_group_size;
            ensure!(
                required.is_none_or(|required| required == local_size),
                "`{fact}` is not the kernel's reqd_work_group_size"
            );
            assumes.work_dim = Some(sizes.len() as u32);
            assumes.local_size = Some(local_size);
        }
        (_, Some((name, value))) => {
            let mut arguments = (0..).zip(&kernel.signature.arguments);
            let found = arguments.find(|(_, argument)| argument.name == name);
            let (index, argument) =
                found.with_context(|| format!("the kernel has no argument `{name}`"))?;
            ensure!(
                assumes.scalars.iter().all(|scalar| scalar.0 != index),
                "`{name}` is given twice"
            );
            let bits = scalar_bits(argument, value);
            let bits = bits.with_context(|| {
                format!(
                    "`{value}` is not a value for `{} {name}`",
                    argument.type_name
                )
            })?;
            assumes.scalars.push((index, bits));
        }
        _ => bail!(
            "`{fact}` is none of local=XxYxZ, ARGUMENT=VALUE, 1d, 2d, 3d, offset, overlap, huge, stream, wide and tall"
        ),
    }
    Ok(())
}

fn scalar_bits(argument: &Argument, value: &str) -> Option<u64> {
    let size = argument.size as usize;
    let known = Type::named(&argument.type_name).or_else(|| Type::guess(size, value))?;
    let is_scalar =
        matches!(argument.kind, ArgumentKind::Value | ArgumentKind::Sampler) && known.lanes == 1;
    known.scalar.parse(value).filter(|_| is_scalar)
}
