//! Makes sub-groups of a GPU's warps, which follow the linear thread id as sub-groups must.

use cranelift_entity::EntitySet;
use crosscl_abi::gpu::WARP;
use crosscl_simd::ir::{BinaryOp, CastOp, Function, Op, SubGroup, Type, Value};

use crate::backend::cursor::Cursor;
use crate::backend::program::Program;

/// Every thread of a warp that exists and has not ended.
const WHOLE_WARP: u64 = (1 << WARP) - 1;

/// Replaces the kernel's sub-group operations, and says whether it had any. Its blocks must then be
/// its work-groups.
pub fn lower(kernel: &mut Function, program: &mut Program) -> bool {
    if !crosscl_simd::uses_sub_groups(kernel) {
        return false;
    }
    let mut warps = Warps {
        converged: crosscl_simd::converged_instructions(kernel),
        at: Cursor::at_entry(std::mem::take(kernel)),
        program,
    };
    for block in warps.at.function.reverse_postorder() {
        warps.at.block = block;
        for value in std::mem::take(&mut warps.at.function.blocks[block].instructions) {
            warps.instruction(value);
        }
    }
    *kernel = warps.at.function;
    true
}

struct Warps<'a> {
    at: Cursor,
    program: &'a mut Program,
    converged: EntitySet<Value>,
}

impl Warps<'_> {
    fn instruction(&mut self, value: Value) {
        if let Op::SubGroup(op) = *self.at.function.op(value) {
            self.at.location = self.at.function.values[value].location;
            let result = self.operation(value, op);
            if op == SubGroup::Barrier {
                return;
            }
            let instruction = &mut self.at.function.values[value];
            (instruction.op, instruction.args) = (Op::Cast(CastOp::Bits), [result][..].into());
        }
        let block = &mut self.at.function.blocks[self.at.block];
        block.instructions.push(value);
    }

    fn operation(&mut self, value: Value, op: SubGroup) -> Value {
        let args = self.at.function.args(value).to_vec();
        match op {
            SubGroup::Size => self.at.constant(Type::I32, WARP),
            SubGroup::Lane => self.register("laneid"),
            SubGroup::Id => {
                let mut linear = self.register("tid.z");
                for axis in ["y", "x"] {
                    let [size, id] =
                        ["ntid", "tid"].map(|it| self.register(&format!("{it}.{axis}")));
                    let before = self.at.binary(BinaryOp::Mul, linear, size);
                    linear = self.at.binary(BinaryOp::Add, before, id);
                }
                self.at.binary_with(BinaryOp::UDiv, linear, WARP)
            }
            SubGroup::Shuffle => {
                let (threads, last) = (self.threads(value), self.at.constant(Type::I32, WARP - 1));
                let args = [threads, args[0], args[1], last];
                self.call("shfl.sync.idx.i32", Type::I32, &args)
            }
            SubGroup::Ballot => {
                let threads = self.threads(value);
                self.call("vote.ballot.sync", Type::I32, &[threads, args[0]])
            }
            SubGroup::Barrier => {
                let threads = self.at.constant(Type::I32, WHOLE_WARP);
                self.call("bar.warp.sync", Type::VOID, &[threads])
            }
        }
    }

    /// The threads that take part in `value`. Naming them all makes them wait for each other.
    fn threads(&mut self, value: Value) -> Value {
        match self.converged.contains(value) {
            true => self.at.constant(Type::I32, WHOLE_WARP),
            false => self.call("activemask", Type::I32, &[]),
        }
    }

    fn register(&mut self, name: &str) -> Value {
        self.call(&format!("read.ptx.sreg.{name}"), Type::I32, &[])
    }

    fn call(&mut self, name: &str, ty: Type, args: &[Value]) -> Value {
        let symbol = self.program.intrinsic(&format!("llvm.nvvm.{name}"), ty);
        self.at.emit(Op::Call(symbol), ty, args)
    }
}
