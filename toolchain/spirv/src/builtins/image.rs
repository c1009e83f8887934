//! Images and samplers.

use rspirv::dr::Operand;
use rspirv::spirv::{AccessQualifier, Dim, ImageOperands, Op};

use super::{Argument, mangle};
use crate::Result;
use crate::instruction::{Instruction, operand};
use crate::translator::Translator;
use crate::types::{INT, Image, Number, Type};
use crate::value::{Value, list};

/// `CLK_R` and `CLK_SNORM_INT8`, from which SPIR-V counts channel orders and data types.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;
/// `CLK_UNSIGNED_INT8`. The signed integer types come just before it, and the unsigned ones after.
const FIRST_UNSIGNED: u32 = 0x10da;

impl<'m> Translator<'m> {
    pub fn image(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        Ok(Some(match instruction.op {
            Op::ConstantSampler => {
                let addressing = operand!(instruction, 0, SamplerAddressingMode)? as u32;
                let filter = operand!(instruction, 2, SamplerFilterMode)? as u32;
                let bits = u32::from(instruction.word(1)? != 0) | addressing << 1 | 0x10 << filter;
                self.call_by_name(
                    "__translate_sampler_initializer",
                    Type::Sampler,
                    &[Value::int(bits)],
                )
            }
            Op::SampledImage => {
                let image = self.operand(instruction, 0)?;
                let sampler = self.operand(instruction, 1)?;
                let ty = Type::SampledImage(image_argument(&image)?.0);
                let half = self.emit(ty.clone(), format!("insertvalue {ty} poison, {image}, 0"));
                self.emit(ty, format!("insertvalue {half}, {sampler}, 1"))
            }
            Op::Image => self.sampled_image(instruction)?.0,
            Op::ImageSampleExplicitLod => {
                let (image, sampler) = self.sampled_image(instruction)?;
                self.read_image(instruction, &image, Some(sampler))?
            }
            Op::ImageRead | Op::ImageFetch => {
                let image = self.operand(instruction, 0)?;
                self.read_image(instruction, &image, None)?
            }
            Op::ImageWrite => self.write_image(instruction)?,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(instruction)?,
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (name, first) = match instruction.op {
                    Op::ImageQueryFormat => ("get_image_channel_data_type", FIRST_DATA_TYPE),
                    _ => ("get_image_channel_order", FIRST_ORDER),
                };
                let (_, image) = image_argument(&self.operand(instruction, 0)?)?;
                let code = self.builtin(name, INT, &[image]);
                let index = self.binary("sub", &code, &Value::int(first))?;
                self.resize(&index, self.result_number(instruction)?.bits, false)?
            }
            _ => return Ok(None),
        }))
    }

    fn sampled_image(&mut self, instruction: &Instruction) -> Result<(Value, Value)> {
        let pair = self.operand(instruction, 0)?;
        let Type::SampledImage(image) = pair.ty else {
            refuse!("expected a sampled image, not {}", pair.ty);
        };
        let image = self.emit(Type::Image(image), format!("extractvalue {pair}, 0"));
        Ok((
            image,
            self.emit(Type::Sampler, format!("extractvalue {pair}, 1")),
        ))
    }

    fn coordinates(&mut self, instruction: &Instruction, image: Image) -> Result<Argument> {
        let count = dimensions(image) + u32::from(image.is_array);
        let given = self.operand(instruction, 1)?;
        Argument::signed(&self.with_lanes(&given, count.next_power_of_two())?)
    }

    fn read_image(
        &mut self,
        instruction: &Instruction,
        image: &Value,
        sampler: Option<Value>,
    ) -> Result<Value> {
        let (ty, image) = image_argument(image)?;
        let mut arguments = vec![image];
        arguments.extend(sampler.map(|sampler| Argument::named(sampler, "ocl_sampler")));
        arguments.push(self.coordinates(instruction, ty)?);
        let wanted = self.result_number(instruction)?;
        let texel = wanted.with_lanes(if ty.is_depth { 1 } else { 4 });
        let value = self.access_texel(instruction, "read_image", texel, arguments, None)?;
        self.with_lanes(&value, wanted.lanes)
    }

    fn write_image(&mut self, instruction: &Instruction) -> Result<Value> {
        let (ty, image) = image_argument(&self.operand(instruction, 0)?)?;
        let arguments = vec![image, self.coordinates(instruction, ty)?];
        let texel = self.operand(instruction, 2)?;
        let texel = self.with_lanes(&texel, if ty.is_depth { 1 } else { 4 })?;
        self.access_texel(
            instruction,
            "write_image",
            texel.number()?,
            arguments,
            Some(texel),
        )
    }

    /// Calls the form of a read or a write that suits the texel. `written` follows the arguments.
    fn access_texel(
        &mut self,
        instruction: &Instruction,
        name: &str,
        texel: Number,
        arguments: Vec<Argument>,
        written: Option<Value>,
    ) -> Result<Value> {
        let result = if written.is_some() {
            Type::Void
        } else {
            texel.into()
        };
        let with_texel = |is_signed| -> Result<Vec<Argument>> {
            let written = written
                .as_ref()
                .map(|texel| Argument::number(texel, is_signed));
            Ok(arguments
                .iter()
                .cloned()
                .chain(written.transpose()?)
                .collect())
        };
        let has = |flag| {
            let mut operands = instruction.operands.iter();
            operands.any(|it| matches!(it, Operand::ImageOperands(flags) if flags.contains(flag)))
        };
        let (suffix, is_signed) = match (texel.is_float, texel.bits) {
            (true, 16) => ("h", true),
            (true, 32) => ("f", true),
            (false, 32) if has(ImageOperands::SIGN_EXTEND) => ("i", true),
            (false, 32) if has(ImageOperands::ZERO_EXTEND) => ("ui", false),
            (false, 32) => {
                return Ok(self.access_by_format(
                    name,
                    result,
                    &with_texel(true)?,
                    &with_texel(false)?,
                ));
            }
            _ => refuse!("a texel cannot have type {texel}"),
        };
        Ok(self.builtin(&format!("{name}{suffix}"), result, &with_texel(is_signed)?))
    }

    /// SPIR-V's integers have no sign, so the image's format picks the builtin. That takes a branch,
    /// which goes in a function of its own.
    fn access_by_format(
        &mut self,
        name: &str,
        result: Type,
        signed: &[Argument],
        unsigned: &[Argument],
    ) -> Value {
        let as_parameters = |arguments: &[Argument]| -> Vec<Argument> {
            let rename = |(index, argument): (usize, &Argument)| Argument {
                value: Value::new(argument.value.ty.clone(), format!("%argument.{index}")),
                parameter: argument.parameter.clone(),
            };
            arguments.iter().enumerate().map(rename).collect()
        };
        let values =
            |arguments: &[Argument]| list(arguments.iter().map(|argument| &argument.value));
        let symbol = format!(
            "@by_format.{}",
            mangle(name, signed.iter().map(|it| &it.parameter))
        );
        let parameters = as_parameters(signed);

        let caller = std::mem::take(&mut self.body);
        let format = self.builtin("get_image_channel_data_type", INT, &parameters[..1]);
        let is_signed = self.emit(
            crate::types::BOOL,
            format!("icmp ult {format}, {FIRST_UNSIGNED}"),
        );
        self.emit(Type::Void, format!("br {is_signed}, label %i, label %ui"));
        for (suffix, arguments) in [("i", signed), ("ui", unsigned)] {
            self.emit(Type::Void, format!("{suffix}:"));
            let value = self.builtin(
                &format!("{name}{suffix}"),
                result.clone(),
                &as_parameters(arguments),
            );
            self.emit(Type::Void, format!("ret {value}"));
        }
        let lines = std::mem::replace(&mut self.body, caller).lines.join("\n");

        let call = format!("call spir_func {result} {symbol}({})", values(signed));
        let header = format!(
            "define internal spir_func {result} {symbol}({})",
            values(&parameters)
        );
        self.imports
            .insert(symbol, format!("{header} {{\n{lines}\n}}"));
        self.emit(result, call)
    }

    fn image_size(&mut self, instruction: &Instruction) -> Result<Value> {
        let (ty, image) = image_argument(&self.operand(instruction, 0)?)?;
        let result = self.result_number(instruction)?;
        let extents = [("width", INT), ("height", INT), ("depth", INT)];
        let mut queries = extents[..dimensions(ty) as usize].to_vec();
        queries.extend(ty.is_array.then_some(("array_size", self.size_type())));
        let mut lanes = Vec::new();
        for (name, ty) in queries {
            let size = self.builtin(
                &format!("get_image_{name}"),
                ty,
                std::slice::from_ref(&image),
            );
            lanes.push(self.resize(&size, result.bits, false)?);
        }
        lanes.resize(result.lanes as usize, Value::zero(result.scalar()));
        self.gather(result, lanes)
    }
}

fn dimensions(image: Image) -> u32 {
    match image.dim {
        Dim::Dim2D => 2,
        Dim::Dim3D => 3,
        _ => 1,
    }
}

fn image_argument(value: &Value) -> Result<(Image, Argument)> {
    let Type::Image(image) = value.ty else {
        refuse!("expected an image, not {}", value.ty);
    };
    let access = match image.access {
        AccessQualifier::ReadOnly => "ro",
        AccessQualifier::WriteOnly => "wo",
        AccessQualifier::ReadWrite => "rw",
    };
    Ok((
        image,
        Argument::named(value.clone(), &format!("ocl_{}_{access}", image.name())),
    ))
}
