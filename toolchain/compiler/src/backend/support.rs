//! Supplies the helpers that LLVM calls where a processor lacks an instruction.
//!
//! They have libgcc's and libm's names, but come from `kernel-lib/support`, since a board's own
//! libraries lack some of them. Which ones are needed shows only in the object file, so they are
//! compiled afterwards, each once for a target.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crosscl_abi::target::Target;
use crosscl_simd::Effort;

use object::{Object, ObjectSymbol};

use super::program::{Export, Program};
use super::{Emit, Error, Job, codegen, passes, read, write};
use crate::llvm;

/// What the library puts before a helper's name, so that LLVM's passes do not recognise it.
const PREFIX: &str = "__crosscl_support_";

/// lld defines this itself.
const OFFSET_TABLE: &str = "_GLOBAL_OFFSET_TABLE_";

struct Helper {
    target: Target,
    name: String,
    object: Vec<u8>,
}

static COMPILED: Mutex<Vec<Helper>> = Mutex::new(Vec::new());

/// Adds to `objects` the helpers that they call, and those that these call in turn.
pub fn complete(objects: &mut Vec<Vec<u8>>, job: &Job) -> Result<(), Error> {
    let mut supplied = BTreeSet::from([OFFSET_TABLE.to_owned()]);
    let mut next = 0;
    while let Some(object) = objects.get(next) {
        for name in imports(object)? {
            if supplied.insert(name.clone()) {
                objects.push(helper(name, job)?);
            }
        }
        next += 1;
    }
    Ok(())
}

fn imports(object: &[u8]) -> Result<BTreeSet<String>, Error> {
    let unreadable = |error: object::Error| Error::Internal(error.to_string());
    let file = object::File::parse(object).map_err(unreadable)?;
    (file
        .symbols()
        .filter(|it| it.is_undefined() && it.is_global()))
    .map(|symbol| symbol.name().map(str::to_owned).map_err(unreadable))
    .collect()
}

fn helper(name: String, job: &Job) -> Result<Vec<u8>, Error> {
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = (compiled.iter()).find(|it| it.name == name && it.target == *job.target) {
        return Ok(known.object.clone());
    }
    let object = compile(&name, job)?;
    compiled.push(Helper {
        target: job.target.clone(),
        name,
        object: object.clone(),
    });
    Ok(object)
}

/// The library's definition of the helper called `name`.
pub fn read(name: &str, job: &Job) -> Result<(Program, read::Body), Error> {
    let source_name = format!("{PREFIX}{}", name.trim_start_matches('_'));
    let missing = |reason: String| Error::MissingHelper {
        name: name.into(),
        reason,
    };
    let bitcode = (job.library)(std::slice::from_ref(&source_name)).map_err(missing)?;
    let context = llvm::module::new_context(false);
    let module = llvm::module::parse(&context, &bitcode).map_err(Error::Internal)?;
    let (program, mut bodies) = read::read(&module, job, [source_name.as_str()])
        .map_err(|error| missing(error.to_string()))?;
    Ok((program, bodies.remove(0)))
}

fn compile(name: &str, job: &Job) -> Result<Vec<u8>, Error> {
    let (program, body) = read(name, job)?;
    // ARM's own helpers take floating-point arguments in integer registers, whatever the float ABI.
    let linkage = match name.starts_with("__aeabi_") || name.starts_with("__gnu_") {
        true => "hidden arm_aapcscc",
        false => "hidden",
    };
    let export = Export {
        name: name.into(),
        function: body.function,
        results: body.results,
        linkage,
        parameter_attributes: Vec::new(),
        attributes: String::new(),
    };
    let text = write::write(&program, &[export], job.target)?;
    codegen::compile(
        &text,
        job.target,
        &passes::for_cpu(Effort::Quick, 0, Vec::new()),
        Emit::Code,
    )
}
