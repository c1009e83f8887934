//! Barriers, fences and atomics.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::{Argument, Parameter};
use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{BOOL, INT, Number, Space, Type};
use crate::value::Value;

/// The values of `memory_order`, strongest first. Relaxed is zero.
const ORDERS: [(MemorySemantics, u32); 4] = [
    (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
    (MemorySemantics::ACQUIRE_RELEASE, 4),
    (MemorySemantics::RELEASE, 3),
    (MemorySemantics::ACQUIRE, 2),
];

/// The bits of `cl_mem_fence_flags`.
const FENCES: [(MemorySemantics, u32); 3] = [
    (MemorySemantics::WORKGROUP_MEMORY, 1),
    (MemorySemantics::CROSS_WORKGROUP_MEMORY, 2),
    (MemorySemantics::IMAGE_MEMORY, 4),
];

impl<'m> Translator<'m> {
    pub fn synchronisation(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let (name, is_signed) = match instruction.op {
            Op::ControlBarrier => {
                let name = format!("{}_barrier", self.group_name(instruction)?);
                let arguments = [
                    self.fence_flags(instruction, 2)?,
                    self.memory_scope(instruction, 1)?,
                ];
                return Ok(Some(self.builtin(&name, Type::Void, &arguments)));
            }
            Op::MemoryBarrier => {
                let arguments = [
                    self.fence_flags(instruction, 1)?,
                    self.memory_order(instruction, 1)?,
                    self.memory_scope(instruction, 0)?,
                ];
                return Ok(Some(self.builtin(
                    "atomic_work_item_fence",
                    Type::Void,
                    &arguments,
                )));
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                return self.compare_exchange(instruction).map(Some);
            }
            Op::AtomicLoad => ("load", true),
            Op::AtomicStore => ("store", true),
            Op::AtomicExchange => ("exchange", true),
            Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", true),
            Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", true),
            Op::AtomicSMin | Op::AtomicFMinEXT => ("fetch_min", true),
            Op::AtomicSMax | Op::AtomicFMaxEXT => ("fetch_max", true),
            Op::AtomicUMin => ("fetch_min", false),
            Op::AtomicUMax => ("fetch_max", false),
            Op::AtomicAnd => ("fetch_and", true),
            Op::AtomicOr => ("fetch_or", true),
            Op::AtomicXor => ("fetch_xor", true),
            Op::AtomicFlagTestAndSet => ("flag_test_and_set", true),
            Op::AtomicFlagClear => ("flag_clear", true),
            _ => return Ok(None),
        };
        self.atomic(instruction, name, is_signed).map(Some)
    }

    fn atomic(&mut self, instruction: &Instruction, name: &str, is_signed: bool) -> Result<Value> {
        let (operand, ty) = match instruction.op {
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => (None, INT),
            Op::AtomicLoad => (None, self.result_number(instruction)?),
            Op::AtomicIIncrement | Op::AtomicIDecrement => {
                let ty = self.result_number(instruction)?;
                (Some(Value::constant(ty, 1)), ty)
            }
            _ => {
                let operand = self.operand(instruction, 3)?;
                let ty = operand.number()?;
                (Some(operand), ty)
            }
        };
        let result = match instruction.op {
            Op::AtomicStore | Op::AtomicFlagClear => Type::Void,
            Op::AtomicFlagTestAndSet => BOOL.into(),
            _ => ty.into(),
        };
        let Some(object) = self.atomic_object(instruction, ty, is_signed)? else {
            return Ok(Value::zero(result));
        };
        let mut arguments = vec![object];
        arguments.extend(
            operand
                .map(|operand| Argument::number(&operand, is_signed))
                .transpose()?,
        );
        arguments.extend([
            self.memory_order(instruction, 2)?,
            self.memory_scope(instruction, 1)?,
        ]);
        Ok(self.builtin(&format!("atomic_{name}_explicit"), result, &arguments))
    }

    /// The builtin leaves what it found in the variable that held the comparator.
    fn compare_exchange(&mut self, instruction: &Instruction) -> Result<Value> {
        let desired = self.operand(instruction, 4)?;
        let comparator = self.operand(instruction, 5)?.retyped(desired.ty.clone())?;
        let ty = desired.number()?;
        let Some(object) = self.atomic_object(instruction, ty, true)? else {
            return Ok(Value::zero(ty));
        };
        let variable = self.variable(&desired.ty, self.layout(&desired.ty).alignment);
        self.emit(Type::Void, format!("store {comparator}, {variable}"));
        let expected = match object.value.ty.space()? {
            Space::Generic => self.cast("addrspacecast", &variable, object.value.ty.clone()),
            _ => variable.clone(),
        };
        let arguments = [
            object,
            Argument::pointer(&expected, "", Parameter::Number(ty, true))?,
            Argument::signed(&desired)?,
            self.memory_order(instruction, 2)?,
            self.memory_order(instruction, 3)?,
            self.memory_scope(instruction, 1)?,
        ];
        self.builtin("atomic_compare_exchange_strong_explicit", BOOL, &arguments);
        Ok(self.emit(ty, format!("load {ty}, {variable}")))
    }

    /// Gives `None` for a private object, where an atomic is valid but its behaviour is undefined.
    fn atomic_object(
        &mut self,
        instruction: &Instruction,
        ty: Number,
        is_signed: bool,
    ) -> Result<Option<Argument>> {
        let pointer = self.operand(instruction, 0)?;
        let atomic = Parameter::Atomic(Box::new(Parameter::Number(ty, is_signed)));
        let is_shared = pointer.ty.space()? != Space::Private;
        is_shared
            .then(|| Argument::pointer(&pointer, "V", atomic))
            .transpose()
    }

    /// How the builtins of an instruction's execution scope begin.
    pub(super) fn group_name(&self, instruction: &Instruction) -> Result<&'static str> {
        let scope = self.constant_number(instruction.word(0)?)?;
        match Scope::from_u32(scope as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => refuse!("the execution scope is neither Workgroup nor Subgroup"),
        }
    }

    /// Semantics that are not a constant are served as the strongest.
    fn semantics(&mut self, instruction: &Instruction, index: usize) -> Result<MemorySemantics> {
        let bits = self.operand(instruction, index)?.bits();
        Ok(MemorySemantics::from_bits_truncate(
            bits.unwrap_or(u64::MAX) as u32,
        ))
    }

    fn memory_order(&mut self, instruction: &Instruction, index: usize) -> Result<Argument> {
        let semantics = self.semantics(instruction, index)?;
        let order = ORDERS.iter().find(|(bit, _)| semantics.contains(*bit));
        Ok(Argument::named(
            Value::int(order.map_or(0, |order| order.1)),
            "memory_order",
        ))
    }

    fn fence_flags(&mut self, instruction: &Instruction, index: usize) -> Result<Argument> {
        let semantics = self.semantics(instruction, index)?;
        let fences = FENCES.iter().filter(|(bit, _)| semantics.contains(*bit));
        Argument::unsigned(&Value::int(fences.map(|fence| fence.1).sum()))
    }

    /// A scope that is not a constant is served as the widest.
    fn memory_scope(&mut self, instruction: &Instruction, index: usize) -> Result<Argument> {
        let bits = self.operand(instruction, index)?.bits();
        let scope = match bits.and_then(|bits| Scope::from_u32(bits as u32)) {
            Some(Scope::Invocation) => 0,
            Some(Scope::Workgroup) => 1,
            Some(Scope::Device) => 2,
            Some(Scope::Subgroup) => 4,
            _ => 3,
        };
        Ok(Argument::named(Value::int(scope), "memory_scope"))
    }
}
