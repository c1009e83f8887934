//! What a work-group or a sub-group does together.

use rspirv::spirv::{GroupOperation, Op};

use super::{Argument, Parameter};
use crate::Result;
use crate::instruction::{Instruction, operand};
use crate::translator::Translator;
use crate::types::{BOOL, INT, Type};
use crate::value::Value;

/// How a scan or reduction combines values, and whether it reads them as signed.
fn combination(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", true),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", true),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", true),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", true),
        GroupUMin | GroupNonUniformUMin => ("min", false),
        GroupUMax | GroupNonUniformUMax => ("max", false),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", true),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", true),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", true),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// What a builtin takes after its first argument, and what it gives.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// It gives a value of the first argument's type, from the work-item that the rest name.
    Exchange,
    /// It gives an `int` for a value of any type.
    Vote,
    /// It gives an `int` or a `uint` for a ballot.
    ReadBallot,
    Ballot,
}

impl<'m> Translator<'m> {
    pub fn group(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        if let Some((name, is_signed)) = combination(instruction.op) {
            return self.combine(instruction, name, is_signed).map(Some);
        }
        let has_cluster = instruction.operands.len() > 3;
        let (name, form) = match instruction.op {
            Op::GroupAsyncCopy => return self.async_copy(instruction).map(Some),
            Op::GroupWaitEvents => return self.wait_for_events(instruction).map(Some),
            Op::GroupAll => ("all", Form::Vote),
            Op::GroupAny => ("any", Form::Vote),
            Op::GroupBroadcast => ("broadcast", Form::Exchange),
            Op::GroupNonUniformElect => ("elect", Form::Vote),
            Op::GroupNonUniformAll => ("non_uniform_all", Form::Vote),
            Op::GroupNonUniformAny => ("non_uniform_any", Form::Vote),
            Op::GroupNonUniformAllEqual => ("non_uniform_all_equal", Form::Vote),
            Op::GroupNonUniformBroadcast => ("non_uniform_broadcast", Form::Exchange),
            Op::GroupNonUniformBroadcastFirst => ("broadcast_first", Form::Exchange),
            Op::GroupNonUniformBallot => ("ballot", Form::Ballot),
            Op::GroupNonUniformInverseBallot => ("inverse_ballot", Form::ReadBallot),
            Op::GroupNonUniformBallotBitExtract => ("ballot_bit_extract", Form::ReadBallot),
            Op::GroupNonUniformBallotFindLSB => ("ballot_find_lsb", Form::ReadBallot),
            Op::GroupNonUniformBallotFindMSB => ("ballot_find_msb", Form::ReadBallot),
            Op::GroupNonUniformBallotBitCount => match operand!(instruction, 1, GroupOperation)? {
                GroupOperation::InclusiveScan => ("ballot_inclusive_scan", Form::ReadBallot),
                GroupOperation::ExclusiveScan => ("ballot_exclusive_scan", Form::ReadBallot),
                _ => ("ballot_bit_count", Form::ReadBallot),
            },
            Op::GroupNonUniformShuffle => ("shuffle", Form::Exchange),
            Op::GroupNonUniformShuffleXor => ("shuffle_xor", Form::Exchange),
            Op::GroupNonUniformShuffleUp => ("shuffle_up", Form::Exchange),
            Op::GroupNonUniformShuffleDown => ("shuffle_down", Form::Exchange),
            Op::GroupNonUniformRotateKHR if has_cluster => ("clustered_rotate", Form::Exchange),
            Op::GroupNonUniformRotateKHR => ("rotate", Form::Exchange),
            _ => return Ok(None),
        };
        self.collective(instruction, name, form).map(Some)
    }

    fn collective(&mut self, instruction: &Instruction, name: &str, form: Form) -> Result<Value> {
        let group = self.group_name(instruction)?;
        let first = if instruction.op == Op::GroupNonUniformBallotBitCount {
            2
        } else {
            1
        };
        let mut arguments = Vec::new();
        for (index, operand) in self.operands_from(instruction, first)?.iter().enumerate() {
            if index == 0 {
                arguments.push(self.widen_bool(operand, form != Form::ReadBallot)?);
            } else if group == "work_group" {
                for lane in self.lanes(operand)? {
                    arguments.push(self.size(&lane)?);
                }
            } else {
                let is_delta = instruction.op == Op::GroupNonUniformRotateKHR && index == 1;
                arguments.push(self.integer(operand, INT, is_delta)?);
            }
        }
        let result = match (form, arguments.first()) {
            (Form::Exchange, Some(value)) => value.value.ty.clone(),
            (Form::Ballot, _) => INT.with_lanes(4).into(),
            _ => INT.into(),
        };
        let result = self.builtin(&format!("{group}_{name}"), result, &arguments);
        self.narrow_bool(instruction, result)
    }

    fn combine(&mut self, instruction: &Instruction, name: &str, is_signed: bool) -> Result<Value> {
        let group = self.group_name(instruction)?;
        let is_uniform = !format!("{:?}", instruction.op).contains("NonUniform");
        let family = if is_uniform { "" } else { "non_uniform_" };
        let value = self.operand(instruction, 2)?;
        let mut arguments = vec![self.widen_bool(&value, is_signed)?];
        let kind = match operand!(instruction, 1, GroupOperation)? {
            GroupOperation::Reduce => format!("{family}reduce"),
            GroupOperation::InclusiveScan => format!("{family}scan_inclusive"),
            GroupOperation::ExclusiveScan => format!("{family}scan_exclusive"),
            GroupOperation::ClusteredReduce => {
                let cluster = self.operand(instruction, 3)?;
                arguments.push(self.integer(&cluster, INT, false)?);
                "clustered_reduce".to_owned()
            }
            other => refuse!("OpenCL has no group operation {other:?}"),
        };
        let result = self.builtin(
            &format!("{group}_{kind}_{name}"),
            arguments[0].value.ty.clone(),
            &arguments,
        );
        self.narrow_bool(instruction, result)
    }

    /// OpenCL C's predicates are of type `int`.
    fn widen_bool(&mut self, value: &Value, is_signed: bool) -> Result<Argument> {
        match value.number()? {
            BOOL => Argument::signed(&self.resize(value, 32, false)?),
            _ => Argument::number(value, is_signed),
        }
    }

    fn narrow_bool(&mut self, instruction: &Instruction, result: Value) -> Result<Value> {
        match self.result_number(instruction)? {
            BOOL => self.is_true(&result),
            _ => Ok(result),
        }
    }

    fn async_copy(&mut self, instruction: &Instruction) -> Result<Value> {
        let mut operand = |index| self.operand(instruction, index);
        let (target, source, count, stride) = (operand(1)?, operand(2)?, operand(3)?, operand(4)?);
        let event = operand(5)?.retyped(Type::Event)?;
        // Integers of the same size will do, and exist on devices without halves.
        let element = self.pointee(&target.ty)?.number()?;
        let element = Parameter::Number(element.ints(element.bits), true);
        let arguments = [
            Argument::pointer(&target, "", element.clone())?,
            Argument::pointer(&source, "K", element)?,
            self.size(&count)?,
            self.size(&stride)?,
            Argument::named(event, "ocl_event"),
        ];
        Ok(self.builtin("async_work_group_strided_copy", Type::Event, &arguments))
    }

    fn wait_for_events(&mut self, instruction: &Instruction) -> Result<Value> {
        let (count, events) = (self.operand(instruction, 1)?, self.operand(instruction, 2)?);
        let arguments = [
            self.integer(&count, INT, true)?,
            Argument::pointer(&events, "", Parameter::Named("ocl_event".to_owned()))?,
        ];
        Ok(self.builtin("wait_group_events", Type::Void, &arguments))
    }
}
