//! Building vectors, arrays and structs, and taking them apart.

use rspirv::spirv::Op;

use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{INT, Number, Type};
use crate::value::{Value, list};

impl<'m> Translator<'m> {
    pub fn composite(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let mut operand = |index| self.operand(instruction, index);
        Ok(Some(match instruction.op {
            Op::Undef => Value::undefined(self.result_type(instruction)?),
            Op::CopyObject => operand(0)?,
            Op::CopyLogical => {
                let value = operand(0)?;
                self.copy_logical(value, &self.result_type(instruction)?)?
            }
            Op::CompositeExtract => {
                let mut value = operand(0)?;
                for index in instruction.words_from(1)? {
                    value = self.extract(&value, index)?;
                }
                value
            }
            Op::CompositeInsert => {
                let (object, composite) = (operand(0)?, operand(1)?);
                self.insert_at(&composite, &instruction.words_from(2)?, object)?
            }
            // The last two stand outside functions, and come here if a member is deferred.
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                let (ty, mut members) = (self.result_type(instruction)?, Vec::new());
                for part in self.operands_from(instruction, 0)? {
                    match ty {
                        Type::Number(_) => members.extend(self.lanes(&part)?),
                        _ => members.push(part),
                    }
                }
                self.construct(ty, members)?
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (operand(0)?, operand(1)?);
                self.emit(
                    vector.ty.member(0)?,
                    format!("extractelement {vector}, {index}"),
                )
            }
            Op::VectorInsertDynamic => {
                let (vector, lane, index) = (operand(0)?, operand(1)?, operand(2)?);
                self.emit(
                    vector.ty.clone(),
                    format!("insertelement {vector}, {lane}, {index}"),
                )
            }
            Op::VectorShuffle => {
                let (first, second) = (operand(0)?, operand(1)?);
                self.shuffle(&first, &second, &instruction.words_from(2)?)?
            }
            _ => return Ok(None),
        }))
    }

    pub fn extract(&mut self, composite: &Value, index: u32) -> Result<Value> {
        let ty = composite.ty.member(index.into())?;
        Ok(match composite.ty {
            Type::Number(_) => self.emit(ty, format!("extractelement {composite}, i32 {index}")),
            _ => self.emit(ty, format!("extractvalue {composite}, {index}")),
        })
    }

    fn insert_at(&mut self, composite: &Value, path: &[u32], mut member: Value) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else {
            return Ok(member);
        };
        if !rest.is_empty() {
            let inner = self.extract(composite, index)?;
            member = self.insert_at(&inner, rest, member)?;
        }
        let member = member.retyped(composite.ty.member(index.into())?)?;
        let text = match composite.ty {
            Type::Number(_) => format!("insertelement {composite}, {member}, i32 {index}"),
            _ => format!("insertvalue {composite}, {member}, {index}"),
        };
        self.spend(text.len())?;
        Ok(self.emit(composite.ty.clone(), text))
    }

    pub fn construct(&mut self, ty: Type, members: Vec<Value>) -> Result<Value> {
        ensure!(
            members.len() as u64 == ty.count(),
            "{ty} does not have {} members",
            members.len()
        );
        let mut value = Value::undefined(ty);
        for (index, member) in (0..).zip(members) {
            value = self.insert_at(&value, &[index], member)?;
        }
        Ok(value)
    }

    /// The lanes of a vector, or a scalar alone.
    pub fn lanes(&mut self, value: &Value) -> Result<Vec<Value>> {
        match value.number()?.lanes {
            1 => Ok(vec![value.clone()]),
            lanes => (0..lanes).map(|lane| self.extract(value, lane)).collect(),
        }
    }

    /// A scalar or a vector of these lanes.
    pub fn gather(&mut self, ty: Number, mut lanes: Vec<Value>) -> Result<Value> {
        match lanes.len() {
            1 => lanes.remove(0).retyped(ty.into()),
            _ => self.construct(ty.into(), lanes),
        }
    }

    /// The first lanes of a value, with zeros after them if it has too few.
    pub fn with_lanes(&mut self, value: &Value, count: u32) -> Result<Value> {
        let ty = value.number()?;
        if ty.lanes == count {
            return Ok(value.clone());
        }
        let mut lanes = self.lanes(value)?;
        lanes.resize(count as usize, Value::zero(ty.scalar()));
        self.gather(ty.with_lanes(count), lanes)
    }

    pub fn splat(&mut self, scalar: Value, count: u32) -> Result<Value> {
        self.gather(
            scalar.number()?.with_lanes(count),
            vec![scalar; count as usize],
        )
    }

    /// LLVM wants both sources equally wide.
    fn shuffle(&mut self, first: &Value, second: &Value, picks: &[u32]) -> Result<Value> {
        let (ty, second_lanes) = (first.number()?, second.number()?.lanes);
        let width = ty.lanes.max(second_lanes);
        let mut mask = Vec::new();
        for &pick in picks {
            mask.push(match pick.checked_sub(ty.lanes) {
                _ if pick == u32::MAX => Value::int(0),
                None => Value::int(pick),
                Some(lane) if lane < second_lanes => Value::int(width + lane),
                Some(_) => refuse!("the vectors have no component {pick}"),
            });
        }
        let (first, second) = (
            self.with_lanes(first, width)?,
            self.with_lanes(second, width)?,
        );
        let lanes = picks.len() as u32;
        let text = format!(
            "shufflevector {first}, {second}, {} <{}>",
            INT.with_lanes(lanes),
            list(mask)
        );
        Ok(self.emit(ty.with_lanes(lanes), text))
    }

    fn copy_logical(&mut self, value: Value, ty: &Type) -> Result<Value> {
        if value.ty.fits(ty) || !matches!(ty, Type::Array(..) | Type::Struct(_)) {
            return Ok(value);
        }
        let mut members = Vec::new();
        for index in 0..ty.count() {
            self.spend(size_of::<Value>())?;
            let member = self.extract(&value, index as u32)?;
            members.push(self.copy_logical(member, &ty.member(index)?)?);
        }
        self.construct(ty.clone(), members)
    }
}
