//! Built-in variables, as calls of the work-item functions.

use rspirv::spirv::BuiltIn;

use super::Argument;
use crate::Result;
use crate::translator::Translator;
use crate::types::{INT, Number};
use crate::value::Value;

impl Translator<'_> {
    pub fn builtin_variable(&mut self, builtin: BuiltIn, ty: Number) -> Result<Value> {
        let size = self.size_type();
        let (per_dimension, mask) = (size.with_lanes(3), INT.with_lanes(4));
        let (name, result) = match builtin {
            BuiltIn::GlobalInvocationId => ("get_global_id", per_dimension),
            BuiltIn::GlobalSize => ("get_global_size", per_dimension),
            BuiltIn::GlobalOffset => ("get_global_offset", per_dimension),
            BuiltIn::LocalInvocationId => ("get_local_id", per_dimension),
            BuiltIn::WorkgroupSize => ("get_local_size", per_dimension),
            BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", per_dimension),
            BuiltIn::WorkgroupId => ("get_group_id", per_dimension),
            BuiltIn::NumWorkgroups => ("get_num_groups", per_dimension),
            BuiltIn::GlobalLinearId => ("get_global_linear_id", size),
            BuiltIn::LocalInvocationIndex => ("get_local_linear_id", size),
            BuiltIn::WorkDim => ("get_work_dim", INT),
            BuiltIn::SubgroupSize => ("get_sub_group_size", INT),
            BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", INT),
            BuiltIn::NumSubgroups => ("get_num_sub_groups", INT),
            BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", INT),
            BuiltIn::SubgroupId => ("get_sub_group_id", INT),
            BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", INT),
            BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", mask),
            BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", mask),
            BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", mask),
            BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", mask),
            BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", mask),
            other => refuse!("OpenCL has no built-in variable {other:?}"),
        };
        let value = if result == per_dimension {
            let mut lanes = Vec::new();
            for dimension in 0..3 {
                lanes.push(self.builtin(
                    name,
                    size,
                    &[Argument::unsigned(&Value::int(dimension))?],
                ));
            }
            self.gather(result, lanes)?
        } else {
            self.builtin(name, result, &[])
        };
        self.resize(&value, ty.bits, false)
    }
}
