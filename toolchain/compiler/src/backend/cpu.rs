//! Makes a CPU's entry points, which run whole work-groups.

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::kernel::Signature;
use crosscl_simd::{Options, ir};

use super::processor::Processor;
use super::program::{Export, Program};
use super::{Entry, Error, Job};

pub fn entry(
    name: String,
    kernel: ir::Function,
    signature: &Signature,
    program: &Program,
    job: &Job,
) -> Result<Entry, Error> {
    let options = Options {
        machine: Processor::of(job.target).machine(),
        effort: job.effort,
        assumes: job.assumes.clone(),
    };
    let group = crosscl_simd::build_work_group(kernel, signature, &program.symbols, &options)?;

    if let Some(keep) = job.keep {
        let (trials, function) = (&group.trials, &group.function);
        keep(&format!("{name}.txt"), &format!("{trials}\n{function}"));
    }

    // These follow the parameters of `crosscl_abi::entry::Entry`.
    let input = "noalias readonly";
    let memory = format!("noalias align {MEMORY_ALIGNMENT}");
    let parameter_attributes = [input, input, &memory, &memory, input].map(String::from);
    Ok(Entry {
        export: Export {
            name,
            function: group.function,
            results: Vec::new(),
            linkage: "dso_local",
            parameter_attributes: parameter_attributes.into(),
            attributes: String::new(),
        },
        local_bytes: group.local_bytes,
        schedule: group.schedule,
    })
}
