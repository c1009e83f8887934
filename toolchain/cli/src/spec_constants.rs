//! `--spec-constant ID=VALUE`.

use anyhow::{Context, Result, ensure};
use crosscl_abi::il::{ConstantType, Il};

use crate::scalar::{Kind, Scalar};

/// Gives the value to the constant of that id in each module that has one.
pub fn set<'a>(setting: &str, modules: impl Iterator<Item = &'a mut Il>) -> Result<()> {
    let (id, value) = setting.split_once('=').context("expected ID=VALUE")?;
    let id = (id.trim().parse().ok()).with_context(|| format!("`{id}` is not a SpecId"))?;
    let mut is_found = false;
    for il in modules {
        if let Some(&ty) = il.constant_types().get(&id) {
            let bits = parse(value, ty);
            let bits =
                bits.with_context(|| format!("`{value}` is not a value for {}", describe(ty)))?;
            il.constants.insert(id, bits);
            is_found = true;
        }
    }
    ensure!(is_found, "no input has a specialisation constant {id}");
    Ok(())
}

fn parse(text: &str, ty: ConstantType) -> Option<u64> {
    match (ty, text.trim()) {
        (ConstantType::Bool, "0" | "false") => Some(0),
        (ConstantType::Bool, "1" | "true") => Some(1),
        (ConstantType::Bool, _) => None,
        (ConstantType::Int { .. }, _) => Scalar::find(Kind::Signed, ty.bytes())?.parse(text),
        (ConstantType::Float { .. }, _) => Scalar::find(Kind::Float, ty.bytes())?.parse(text),
    }
}

fn describe(ty: ConstantType) -> String {
    match ty {
        ConstantType::Bool => "a Boolean".to_owned(),
        ConstantType::Int { bits } => format!("an integer of {bits} bits"),
        ConstantType::Float { bits } => format!("a real number of {bits} bits"),
    }
}
