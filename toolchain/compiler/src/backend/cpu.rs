//! Makes a CPU's entry points, which run whole work-groups.

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::kernel::Signature;
use crosscl_simd::{Options, WorkGroup, ir};

use super::processor::Processor;
use super::program::{Export, Program};
use super::{Entry, Error, Job, halves};

/// There are several only for a variant that is to have rivals.
pub fn entries(
    symbol: &str,
    kernel: ir::Function,
    signature: &Signature,
    program: &Program,
    job: &Job,
) -> Result<Vec<Entry>, Error> {
    let mut assumes = job.assumes.clone();
    let required = signature
        .required_group_size
        .filter(|_| signature.uniform_groups_only);
    assumes.local_size = assumes.local_size.or(required);
    let options = Options {
        machine: Processor::of(job.target).machine(),
        effort: job.effort,
        assumes,
    };
    let kernel = halves::lower(kernel, job)?;
    let groups = crosscl_simd::build_work_groups(kernel, signature, &program.symbols, &options)?;
    let named = groups.into_iter().enumerate().map(|(rank, group)| {
        let name = if rank == 0 {
            symbol.into()
        } else {
            format!("{symbol}_rival{rank}")
        };
        if let Some(keep) = job.keep {
            let (summary, trials, function) =
                (&group.schedule.summary, &group.trials, &group.function);
            keep(
                &format!("{name}.txt"),
                &format!("{summary}\n{trials}\n{function}"),
            );
        }
        entry(name, group)
    });
    Ok(named.collect())
}

fn entry(name: String, group: WorkGroup) -> Entry {
    // These follow the parameters of `crosscl_abi::entry::Entry`.
    let input = "noalias readonly";
    let memory = format!("noalias align {MEMORY_ALIGNMENT}");
    let parameter_attributes = [input, input, &memory, &memory, input].map(String::from);
    Entry {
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
    }
}
