//! The LLVM passes that run on a written module, before code generation.

use crosscl_simd::Effort;
use inkwell::OptimizationLevel;

/// LLVM's loop and register passes take more than linear time. General code with a function of more
/// blocks than this does without them, and leaves speed to its variants.
const MOST_BLOCKS: usize = 1500;

pub struct Pipeline {
    /// In the syntax of `opt -passes`.
    pub passes: &'static str,
    /// The functions that then get [`SCALAR_CODE`] too.
    pub scalar_functions: Vec<String>,
    pub code_generation: OptimizationLevel,
}

/// Where work-items run one at a time, LLVM's own passes know best, and its loop vectoriser may find
/// lanes inside a work-item. It reorders no floating-point operations.
pub const SCALAR_CODE: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,jump-threading,\
    correlated-propagation,simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars),gvn,\
    instcombine<no-verify-fixpoint>,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg";

/// The vectoriser has already folded, numbered and hoisted, and leaves a group's variables on the
/// stack for `sroa`.
///
/// `instcombine`, `instsimplify` and `early-cse` would undo forms that the writer chose: masks that
/// cross blocks in wide lanes, and 32-bit gather indices in the gather's own block.
pub fn for_cpu(effort: Effort, most_blocks: usize, mut scalar_functions: Vec<String>) -> Pipeline {
    scalar_functions.retain(|_| effort == Effort::Thorough);
    Pipeline {
        scalar_functions,
        passes: "function(sroa,simplifycfg,adce)",
        code_generation: match effort {
            Effort::Scalar | Effort::Quick if most_blocks > MOST_BLOCKS => OptimizationLevel::None,
            Effort::Scalar | Effort::Quick => OptimizationLevel::Less,
            Effort::Thorough => OptimizationLevel::Default,
        },
    }
}

/// Each line's instructions stay together and in order.
pub fn for_debugger() -> Pipeline {
    Pipeline {
        code_generation: OptimizationLevel::None,
        ..for_cpu(Effort::Scalar, 0, Vec::new())
    }
}

/// The GPU's driver optimises again, but unrolls too late to keep private arrays in registers.
///
/// Only loops of known length get `O3`'s unrolling: a warp waits for its longest remainder.
pub fn for_gpu(effort: Effort) -> Pipeline {
    let passes = match effort {
        Effort::Scalar => "function(sroa,adce)",
        Effort::Quick => {
            "function(sroa,infer-address-spaces,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,\
             loop-mssa(loop-rotate,licm),loop-unroll<O3;no-partial;no-runtime>,loop-unroll<O2>,\
             sroa,instsimplify,simplifycfg),\
             cgscc(function-attrs)"
        }
        Effort::Thorough => {
            "function(infer-address-spaces,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,\
             loop-mssa(loop-rotate,licm),loop(indvars),loop-unroll<O3;no-runtime>),default<O2>"
        }
    };
    Pipeline {
        passes,
        scalar_functions: Vec::new(),
        code_generation: OptimizationLevel::Default,
    }
}
