//! Checks a target file against LLVM. The loader has checked all that can be known without it.

use crosscl_abi::target::{
    Architecture, Definition, Key, Machine, Target, TargetError, features, suggest,
};
use crosscl_compiler::subtarget::{self, Subtarget};

pub fn check(definition: &Definition) -> Result<(), TargetError> {
    let target = &definition.target;
    let llvm = subtarget::describe(&target.triple, &target.cpu, &target.features);
    check_names(definition, &llvm)?;
    check_promises(definition, &llvm)?;
    check_requirements(definition, &llvm)
}

fn is_on(llvm: &Subtarget, feature: &str) -> bool {
    llvm.features.get(feature) == Some(&true)
}

fn check_names(definition: &Definition, llvm: &Subtarget) -> Result<(), TargetError> {
    let Target { triple, cpu, .. } = &definition.target;
    if !llvm.cpus.contains(cpu) {
        return Err(definition.locate(&[Key::Cpu]).error(
            format!("LLVM knows no CPU `{cpu}` for `{triple}`"),
            suggest(cpu, llvm.cpus.iter().map(String::as_str)),
        ));
    }
    for feature in &definition.target.features {
        let name = &feature[1..];
        if !llvm.features.contains_key(name) {
            return Err(definition.locate(&[Key::Feature(feature)]).error(
                format!("LLVM knows no feature `{name}` for `{triple}`"),
                suggest(name, llvm.features.keys().map(String::as_str)),
            ));
        }
    }
    Ok(())
}

/// Something that a target states, and the LLVM features without which it is untrue.
struct Promise {
    key: Key<'static>,
    statement: String,
    needs: &'static [&'static str],
    /// The way out, other than adding the features.
    alternative: &'static str,
}

fn promises(target: &Target) -> Vec<Promise> {
    use Architecture::{Aarch64, Arm, Nvptx64, Riscv64, X86_64};
    let architecture = target.architecture;
    let triple = Promise {
        key: Key::Cpu,
        statement: format!("the triple `{}`", target.triple),
        needs: match architecture {
            X86_64 => &["64bit", "sse2"],
            Arm => &["vfp2"],
            Aarch64 => &["fp-armv8"],
            Riscv64 => &["64bit", "m", "a", "d"],
            Nvptx64 => &[],
        },
        alternative: "choose another `cpu`",
    };
    let vectors = Promise {
        key: Key::VectorBits,
        statement: format!("`vector-bits = {}`", target.vector_bits),
        needs: match (architecture, target.vector_bits) {
            (X86_64, 256) => &["avx2"],
            (X86_64, 512) => &["avx512f", "avx512bw", "avx512dq", "avx512vl"],
            (Arm | Aarch64, 128) => &["neon"],
            _ => &[],
        },
        alternative: "lower `vector-bits`",
    };
    let fma = Promise {
        key: Key::Fma,
        statement: "`fma = true`".to_owned(),
        needs: match (architecture, target.opencl.fma) {
            (X86_64, true) => &["fma"],
            (Arm, true) => &["vfp4d16"],
            _ => &[],
        },
        alternative: "set `fma = false` under [opencl]",
    };
    vec![triple, vectors, fma]
}

fn check_promises(definition: &Definition, llvm: &Subtarget) -> Result<(), TargetError> {
    let target = &definition.target;
    if is_on(llvm, "mclass") || is_on(llvm, "32bit") {
        return Err(definition.locate(&[Key::Cpu]).error(
            format!("`{}` does not run `{}`", target.cpu, target.triple),
            "choose another `cpu`",
        ));
    }
    for promise in promises(target) {
        let Some(missing) = promise.needs.iter().find(|name| !is_on(llvm, name)) else {
            continue;
        };
        let turned_off = format!("-{missing}");
        let keys = [promise.key, Key::Feature(&turned_off), Key::Cpu];
        return Err(definition.locate(&keys).error(
            format!(
                "{} needs the feature `{missing}`, which is off",
                promise.statement
            ),
            format!(
                "have \"+{missing}\" in `features`, or {}",
                promise.alternative
            ),
        ));
    }
    Ok(())
}

/// A device that has just what `requires` lists will be given this target's code, and must not meet
/// an instruction that it lacks.
fn check_requirements(definition: &Definition, llvm: &Subtarget) -> Result<(), TargetError> {
    let target = &definition.target;
    let least = Machine::least_for(target);
    let vocabulary = features::vocabulary(target.architecture);
    let mut allowed: Vec<&str> = (vocabulary.iter())
        .filter(|feature| least.has(feature.name))
        .flat_map(|feature| feature.allows.iter().copied())
        .collect();
    let (mut missing, mut causes) = (Vec::new(), Vec::new());
    for feature in vocabulary {
        let is_uncovered = |name: &&&str| is_on(llvm, name) && !allowed.contains(name);
        // 32 registers without NEON are `vfpd32`, which comes later in the vocabulary.
        let applies = feature.name != "neon" || is_on(llvm, "neon");
        if applies && let Some(cause) = feature.allows.iter().find(is_uncovered) {
            missing.push(feature.name);
            causes.push(*cause);
            allowed.extend(feature.allows);
        }
    }
    if target.architecture == Architecture::Nvptx64 {
        let versions = (llvm.features.keys()).filter(|name| is_on(llvm, name));
        missing.extend(versions.map(String::as_str).filter(|name| !least.has(name)));
    }
    if missing.is_empty() {
        return Ok(());
    }
    let causes: Vec<String> = causes.iter().map(|name| format!("+{name}")).collect();
    let mut keys: Vec<Key> = causes.iter().map(|name| Key::Feature(name)).collect();
    keys.push(Key::Cpu);
    Err(definition.locate(&keys).error(
        format!(
            "the code may use {}, which `requires` does not list, so a device that cannot run it \
             could choose it",
            missing.join(", ")
        ),
        format!("add {missing:?} to `requires`"),
    ))
}

#[cfg(test)]
mod tests {
    use crosscl_abi::target::Catalogue;

    #[test]
    fn built_in_targets_pass() {
        let catalogue = Catalogue::default();
        for name in catalogue.names() {
            super::check(&catalogue.define(&name).unwrap()).unwrap();
        }
    }
}
