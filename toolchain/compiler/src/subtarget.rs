//! What LLVM knows about a triple's processors.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};

use crate::llvm::{self, c_string};

/// Both lists are empty if LLVM cannot generate code for the triple.
#[derive(Debug, Default)]
pub struct Subtarget {
    pub cpus: Vec<String>,
    /// Every feature that LLVM knows, and whether it is on, directly or by implication.
    pub features: BTreeMap<String, bool>,
}

unsafe extern "C" {
    fn crosscl_describe_subtarget(
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        report: unsafe extern "C" fn(*mut c_void, *const c_char, bool, bool),
        state: *mut c_void,
    );
}

/// Resolves `cpu` and `features`. Names that LLVM does not know have no effect.
pub fn describe(triple: &str, cpu: &str, features: &[String]) -> Subtarget {
    llvm::initialise_targets();

    // LLVM complains on standard error about unknown names, so it is given known ones only.
    let known = ask(triple, "", "");
    let is_known = |feature: &&str| known.features.contains_key(feature.get(1..).unwrap_or(""));
    let features: Vec<&str> = features
        .iter()
        .map(String::as_str)
        .filter(is_known)
        .collect();
    let cpu = known.cpus.iter().find(|name| *name == cpu);
    ask(triple, cpu.map_or("", String::as_str), &features.join(","))
}

fn ask(triple: &str, cpu: &str, features: &str) -> Subtarget {
    unsafe extern "C" fn report(
        state: *mut c_void,
        name: *const c_char,
        is_feature: bool,
        is_on: bool,
    ) {
        // SAFETY: The shim passes back the state given below, and a C string.
        let (subtarget, name) = unsafe { (&mut *state.cast::<Subtarget>(), CStr::from_ptr(name)) };
        let name = name.to_string_lossy().into_owned();
        if is_feature {
            subtarget.features.insert(name, is_on);
        } else {
            subtarget.cpus.push(name);
        }
    }

    let mut subtarget = Subtarget::default();
    let [triple, cpu, features] = [triple, cpu, features].map(c_string);
    let state = (&raw mut subtarget).cast();
    // SAFETY: The strings and the state outlive the call.
    unsafe {
        crosscl_describe_subtarget(
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            report,
            state,
        )
    };
    subtarget
}
