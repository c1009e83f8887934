//! The `OpenCL.std` instruction set, whose names are nearly those of the builtins.

use rspirv::spirv::{FPRoundingMode, OpenclStd100Op as Std};

use super::numeric::rounding_suffix;
use super::{Argument, Parameter};
use crate::Result;
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{INT, Number, Space, Type};
use crate::value::{Value, list};

/// The index of the first operand, after the set and the instruction's number.
const FIRST: usize = 2;

const HALF: Parameter = Parameter::Number(
    Number {
        is_float: true,
        bits: 16,
        lanes: 1,
    },
    true,
);

impl Translator<'_> {
    pub(super) fn extended(&mut self, instruction: &Instruction) -> Result<Value> {
        let set = self.module.definition(instruction.word(0)?)?;
        ensure!(
            set.string(0) == Ok("OpenCL.std"),
            "%{} is not an instruction set",
            set.id
        );
        let Some(op) = Std::from_u32(instruction.word(1)?) else {
            refuse!("OpenCL.std has no instruction {}", instruction.word(1)?);
        };
        match op {
            Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn => {
                self.vector_load(op, instruction)
            }
            Std::vstoren
            | Std::vstore_half
            | Std::vstore_half_r
            | Std::vstore_halfn
            | Std::vstore_halfn_r
            | Std::vstorea_halfn
            | Std::vstorea_halfn_r => self.vector_store(op, instruction),
            Std::printf => self.printf(instruction),
            Std::prefetch => {
                let (pointer, count) = (
                    self.operand(instruction, FIRST)?,
                    self.operand(instruction, FIRST + 1)?,
                );
                let element = self.pointee(&pointer.ty).and_then(|ty| ty.number());
                let element = element.map_or(Number::int(8), |ty| ty.ints(ty.bits));
                let pointer = Argument::pointer(&pointer, "K", Parameter::Number(element, true))?;
                let arguments = [pointer, self.size(&count)?];
                Ok(self.builtin("prefetch", Type::Void, &arguments))
            }
            _ => self.numeric_function(op, instruction),
        }
    }

    fn numeric_function(&mut self, op: Std, instruction: &Instruction) -> Result<Value> {
        let spelled = format!("{op:?}");
        let is_signed = !spelled.starts_with("u_") && op != Std::nan;
        let name = match op {
            Std::fclamp => "clamp",
            Std::fmax_common => "max",
            Std::fmin_common => "min",
            _ => spelled
                .strip_prefix("s_")
                .or(spelled.strip_prefix("u_"))
                .unwrap_or(&spelled),
        };
        let operands = self.operands_from(instruction, FIRST)?;
        let (Some(first), Some(last)) = (operands.first(), operands.last()) else {
            refuse!("{name} has no operands");
        };
        // LLVM would not notice a call that expects the wrong type, so the operands decide it.
        let ty = first.number()?;
        let result = match op {
            Std::ilogb => ty.ints(32),
            Std::nan => Number {
                is_float: true,
                ..ty
            },
            Std::s_upsample | Std::u_upsample => ty.ints(2 * ty.bits),
            Std::length | Std::distance | Std::fast_length | Std::fast_distance => ty.scalar(),
            Std::shuffle | Std::shuffle2 => ty.with_lanes(last.number()?.lanes),
            Std::step | Std::smoothstep => last.number()?,
            _ => ty,
        };
        let mut arguments = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let is_last = index + 1 == operands.len();
            let output = |pointee| Argument::pointer(operand, "", Parameter::Number(pointee, true));
            arguments.push(match op {
                Std::fract | Std::modf | Std::sincos if is_last => output(ty)?,
                Std::frexp | Std::lgamma_r | Std::remquo if is_last => output(ty.ints(32))?,
                Std::shuffle | Std::shuffle2 | Std::s_upsample if is_last => {
                    Argument::unsigned(operand)?
                }
                _ => Argument::number(operand, is_signed)?,
            });
        }
        Ok(self.builtin(name, result, &arguments))
    }

    fn vector_load(&mut self, op: Std, instruction: &Instruction) -> Result<Value> {
        let (offset, pointer) = (
            self.operand(instruction, FIRST)?,
            self.operand(instruction, FIRST + 1)?,
        );
        let mut result = self.result_number(instruction)?;
        let mut element = Parameter::Number(result.scalar(), true);
        if op != Std::vloadn {
            (result, element) = (
                Number {
                    is_float: true,
                    bits: 32,
                    ..result
                },
                HALF,
            );
        }
        let name = format!("{op:?}").trim_end_matches('n').to_owned() + &result.suffix();
        let arguments = [
            self.size(&offset)?,
            Argument::pointer(&pointer, "K", element)?,
        ];
        Ok(self.builtin(&name, result, &arguments))
    }

    fn vector_store(&mut self, op: Std, instruction: &Instruction) -> Result<Value> {
        let mut operand = |index| self.operand(instruction, FIRST + index);
        let (data, offset, pointer) = (operand(0)?, operand(1)?, operand(2)?);
        let ty = data.number()?;
        let element = if op == Std::vstoren {
            Parameter::Number(ty.scalar(), true)
        } else {
            HALF
        };
        let spelled = format!("{op:?}");
        let mut name = spelled
            .trim_end_matches("_r")
            .trim_end_matches('n')
            .to_owned()
            + &ty.suffix();
        if spelled.ends_with("_r") {
            let Some(mode) = FPRoundingMode::from_u32(instruction.word(FIRST + 3)?) else {
                refuse!("there is no such rounding mode");
            };
            name += rounding_suffix(mode);
        }
        let arguments = [
            Argument::signed(&data)?,
            self.size(&offset)?,
            Argument::pointer(&pointer, "", element)?,
        ];
        Ok(self.builtin(&name, Type::Void, &arguments))
    }

    fn printf(&mut self, instruction: &Instruction) -> Result<Value> {
        let format = self.operand(instruction, FIRST)?;
        ensure!(
            format.ty.space()? == Space::Constant,
            "the format is not in constant memory"
        );
        let arguments = self.operands_from(instruction, FIRST)?;
        let parameters = format!("({}, ...)", format.ty);
        let declaration = format!("declare spir_func i32 @printf{parameters}");
        self.imports.insert("@\"printf\"".to_owned(), declaration);
        Ok(self.emit(
            INT,
            format!(
                "call spir_func i32 {parameters} @printf({})",
                list(arguments)
            ),
        ))
    }
}
