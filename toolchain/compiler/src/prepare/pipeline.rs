//! The LLVM passes that run on SPIR modules.
//!
//! The vectoriser comes next, so these lists keep loops rotated and `nsw` flags intact. They leave
//! out LLVM's vectorisers, `jump-threading` (which duplicates barriers), `indvars` (which rewrites
//! loop bounds), `globalopt` (which takes `__local` variables for private ones) and lookup tables.

use std::sync::Once;

use crosscl_simd::Effort;
use inkwell::module::Module;
use llvm_sys::LLVMOpcode;

use crate::Error;
use crate::llvm;

const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const HOIST: &str = "loop-mssa(loop-rotate,licm<allowspeculation>)";

/// The most instructions that a loop may have once it is unrolled. `#pragma unroll` allows more.
const QUICK_UNROLL_SIZE: u32 = 200;
const THOROUGH_UNROLL_SIZE: u32 = 1200;

/// What each unit of the builtin library gets, once.
pub const LIBRARY: &str = "always-inline,globaldce,function(lower-expect,sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,simplifycfg)";

pub fn inline(module: &Module, effort: Effort) -> Result<(), Error> {
    // Tidying each function first means that its callers copy less. `simplifycfg` must wait, or it
    // might copy a call that leads to a barrier.
    let tidy = match effort {
        Effort::Scalar => "function(lower-expect,sroa)",
        _ => "function(lower-expect,sroa,early-cse)",
    };
    run(
        module,
        &format!("{tidy},always-inline,globaldce,function(sroa,instsimplify,simplifycfg)"),
    )
}

pub fn optimise(module: &Module, effort: Effort) -> Result<(), Error> {
    let unroll = |level: &str| {
        format!(
            "loop-unroll<{level};no-partial;no-runtime;no-peeling;upperbound;full-unroll-max=64>"
        )
    };
    // Long unrolled code pays by what it does for loads: private arrays reach registers, tables fold,
    // and neighbours are loaded once. Elsewhere it takes the room of more vectors in flight.
    let is_load = |node: llvm::Node| node.operation() == Some(LLVMOpcode::LLVMLoad);
    let has_loads = module
        .get_functions()
        .flat_map(llvm::instructions)
        .any(is_load);
    let thoroughly = unroll(if has_loads { "O3" } else { "O2" });
    #[rustfmt::skip]
    let passes: &[&str] = match effort {
        Effort::Scalar => &["instsimplify"],
        Effort::Quick => &[
            "early-cse", COMBINE, "simplifycfg", HOIST, &unroll("O2"), "sroa", "early-cse<memssa>",
            COMBINE, "adce", "simplifycfg",
        ],
        Effort::Thorough => &[
            "early-cse", "sccp", COMBINE, "simplifycfg", HOIST, &thoroughly, "sroa",
            "early-cse<memssa>", "correlated-propagation", COMBINE, "simplifycfg", HOIST,
            &thoroughly, "sroa", "gvn", COMBINE, HOIST, "dse", "loop(loop-deletion)", "adce",
            "simplifycfg",
        ],
    };
    run(module, &format!("function({}),globaldce", passes.join(",")))
}

pub fn run(module: &Module, pipeline: &str) -> Result<(), Error> {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| llvm::module::set_unroll_thresholds(QUICK_UNROLL_SIZE, THOROUGH_UNROLL_SIZE));
    llvm::module::run_passes(module, pipeline).map_err(Error::Internal)
}
