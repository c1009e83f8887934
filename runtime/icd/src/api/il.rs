//! Programs in an intermediate language, and the device queries about them.

use std::ffi::{CString, c_void};
use std::sync::{Arc, LazyLock};

use crosscl_abi::il::{EXTENDED_INSTRUCTION_SETS, Environment, SPIRV_VERSIONS};
use crosscl_abi::target::Target;
use crosscl_core::{Context, Program, Result};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{Answer, In, NameVersion, Ref};

const NAME: &str = "SPIR-V";

#[entry(clCreateProgramWithIL)]
fn create(context: Ref<Context>, il: In<c_void>, length: usize) -> Result<Arc<Program>> {
    Program::with_il(&context, il.cast().required(length, "the module")?)
}

#[entry(clSetProgramSpecializationConstant)]
fn set_constant(program: Ref<Program>, id: u32, size: usize, value: In<c_void>) -> Result<()> {
    // No constant is empty, so a null value is refused, after the program and the id are checked.
    program.set_constant(id, value.cast().slice(size).unwrap_or_default())
}

pub fn device_query(target: &Target, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            let names = SPIRV_VERSIONS.map(|version| format!("{NAME}_{version}"));
            names.join(" ").into()
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            Answer::array(SPIRV_VERSIONS.map(|version| NameVersion(NAME, version)))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => string_pointers(&EXTENDED_INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS => string_pointers(&Environment::of(target).extensions()),
        CL_DEVICE_SPIRV_CAPABILITIES => {
            let capabilities = Environment::of(target).capabilities().into_iter();
            Answer::array(capabilities.map(|capability| capability as u32))
        }
        _ => return None,
    })
}

/// These queries answer with pointers to strings, which must stay valid.
fn string_pointers(names: &[&str]) -> Answer {
    static STRINGS: LazyLock<Vec<CString>> = LazyLock::new(|| {
        let names = Environment::complete(64).extensions().into_iter();
        let names = names.chain(EXTENDED_INSTRUCTION_SETS);
        names.filter_map(|name| CString::new(name).ok()).collect()
    });
    let is_wanted = |string: &&CString| {
        names
            .iter()
            .any(|name| name.as_bytes() == string.as_bytes())
    };
    Answer::array(
        (STRINGS.iter().filter(is_wanted)).map(|string| string.as_ptr().expose_provenance()),
    )
}
