//! Entry points. Each becomes a kernel that calls its function, with the metadata that Clang gives one.

use crosscl_abi::options::Flags;
use rspirv::spirv::FunctionParameterAttribute::{ByVal, NoAlias, NoWrite};
use rspirv::spirv::{AccessQualifier, Decoration, ExecutionMode, ExecutionModel, Op};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::globals::public_name;
use crate::instruction::{Id, Instruction, operand};
use crate::translator::Translator;
use crate::types::{Number, Space, Type};
use crate::value::{Value, list, quoted};

/// What the instructions outside functions say about kernels.
#[derive(Default)]
struct Notes<'m> {
    modes: FxHashMap<Id, Vec<&'m Instruction>>,
    /// Producers keep the source's type names in a string: `kernel_arg_type.KERNEL.TYPE,TYPE,`.
    type_names: FxHashMap<&'m str, Vec<&'m str>>,
}

impl<'m> Translator<'m> {
    pub fn kernels(&mut self, preamble: &[&'m Instruction]) -> Result<()> {
        let mut notes = Notes::default();
        for &instruction in preamble {
            match instruction.op {
                Op::ExecutionMode | Op::ExecutionModeId => {
                    notes
                        .modes
                        .entry(instruction.word(0)?)
                        .or_default()
                        .push(instruction);
                }
                Op::String => {
                    let note = instruction.string(0)?.strip_prefix("kernel_arg_type.");
                    if let Some((kernel, names)) = note.and_then(|note| note.split_once('.')) {
                        notes
                            .type_names
                            .insert(kernel, names.split_terminator(',').collect());
                    }
                }
                _ => {}
            }
        }
        for entry in preamble.iter().filter(|it| it.op == Op::EntryPoint) {
            self.kernel(entry, &notes)
                .map_err(|error| entry.blame(error))?;
        }
        Ok(())
    }

    fn kernel(&mut self, entry: &Instruction, notes: &Notes) -> Result<()> {
        let model = operand!(entry, 0, ExecutionModel)?;
        ensure!(
            model == ExecutionModel::Kernel,
            "the execution model is {model:?}, not Kernel"
        );
        let (function, name) = (self.module.definition(entry.word(1)?)?, entry.string(2)?);
        let callee = self.symbol(function.id)?.name;
        ensure!(
            self.defined.contains(&callee),
            "%{} is not a function with a body",
            function.id
        );
        ensure!(
            self.result_type(function)? == Type::Void,
            "a kernel cannot return a value"
        );

        let parameters: Vec<_> = self.module.parameters(function.id).collect();
        let (mut header, mut arguments, mut loads) = (Vec::new(), Vec::new(), String::new());
        for parameter in &parameters {
            let (mut text, value) = self.parameter(parameter)?;
            // Clang passes a struct as a pointer to a copy.
            if let ty @ (Type::Struct(_) | Type::Array(..)) = &value.ty {
                text = format!("ptr byval({ty}) {}.address", value.text);
                loads += &format!("{0} = load {ty}, ptr {0}.address\n", value.text);
            }
            header.push(text);
            arguments.push(value);
        }
        let type_names = notes
            .type_names
            .get(name)
            .filter(|names| names.len() == parameters.len());
        let mut metadata = self.argument_metadata(&parameters, type_names)?;
        for mode in notes.modes.get(&function.id).into_iter().flatten() {
            metadata += &self.mode_metadata(mode)?;
        }
        let symbol = public_name(name)?;
        ensure!(
            self.defined.insert(symbol.clone()),
            "there are two kernels named `{name}`"
        );
        let is_uniform = self.options.flags.contains(Flags::UNIFORM_WORK_GROUP_SIZE);
        self.write(format!(
            "define spir_kernel void {symbol}({}) nounwind \"uniform-work-group-size\"=\"{is_uniform}\"{metadata} {{\n\
             {loads}call spir_func void {callee}({})\nret void\n}}",
            list(header), list(arguments)
        ))
    }

    fn argument_metadata(
        &self,
        parameters: &[&Instruction],
        type_names: Option<&Vec<&str>>,
    ) -> Result<String> {
        const COLUMNS: [&str; 6] = [
            "addr_space",
            "access_qual",
            "type",
            "base_type",
            "type_qual",
            "name",
        ];
        let string = |text: &str| format!("!{}", quoted(text));
        let mut rows = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let mut ty = self.result_type(parameter)?;
            if self.module.has_attribute(parameter.id, ByVal) {
                ty = self.pointee(&ty)?;
            }
            let (space, access) = match ty {
                Type::Image(image) => (Space::Global, access_name(image.access)),
                Type::Pointer(space, _) => (space, "none"),
                _ => (Space::Private, "none"),
            };
            let base_name = self.type_name(&ty);
            rows.push([
                Value::int(space as u32).to_string(),
                string(access),
                string(type_names.map_or(&base_name, |names| names[index])),
                string(&base_name),
                string(&self.qualifiers(parameter.id, &ty)),
                string(self.module.name(parameter.id).unwrap_or_default()),
            ]);
        }
        let column = |(index, name)| {
            format!(
                " !kernel_arg_{name} !{{{}}}",
                list(rows.iter().map(|row| &row[index]))
            )
        };
        Ok(COLUMNS.into_iter().enumerate().map(column).collect())
    }

    fn qualifiers(&self, id: Id, ty: &Type) -> String {
        let (module, Type::Pointer(space, _)) = (self.module, ty) else {
            return String::new();
        };
        let qualifiers = [
            (
                "restrict",
                module.has_attribute(id, NoAlias) || module.has(id, Decoration::Restrict),
            ),
            (
                "const",
                module.has_attribute(id, NoWrite) || *space == Space::Constant,
            ),
            ("volatile", module.has(id, Decoration::Volatile)),
        ];
        let present = qualifiers
            .into_iter()
            .filter_map(|(name, has)| has.then_some(name));
        Vec::from_iter(present).join(" ")
    }

    /// SPIR-V's integers have no sign, so they are named as signed.
    fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Number(number) => number.name(true),
            Type::Struct(fields) => {
                let name = self.module.name(fields.id).unwrap_or_default();
                format!("struct {}", name.trim_start_matches("struct."))
                    .trim_end()
                    .to_owned()
            }
            Type::Pointer(..) => match self.pointee(ty) {
                Ok(Type::Pointer(..)) | Err(_) => "void*".to_owned(),
                Ok(pointee) => self.type_name(&pointee) + "*",
            },
            Type::Array(element, _) => self.type_name(element),
            Type::Image(image) => image.name() + "_t",
            Type::Sampler => "sampler_t".to_owned(),
            other => other.to_string(),
        }
    }

    fn mode_metadata(&self, mode: &Instruction) -> Result<String> {
        let sizes = |name: &str| {
            let mut sizes = Vec::new();
            for word in mode.words_from(2)? {
                let size = match mode.op {
                    Op::ExecutionModeId => self.constant_number(word)?,
                    _ => word.into(),
                };
                ensure!(
                    (1..=i32::MAX as u64).contains(&size),
                    "{name} cannot be {size}"
                );
                sizes.push(Value::int(size as u32));
            }
            Ok(format!(" !{name} !{{{}}}", list(sizes)))
        };
        match operand!(mode, 1, ExecutionMode)? {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => sizes("reqd_work_group_size"),
            ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId => {
                sizes("work_group_size_hint")
            }
            ExecutionMode::SubgroupSize => sizes("intel_reqd_sub_group_size"),
            ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId => {
                sizes("required_num_sub_groups")
            }
            ExecutionMode::VecTypeHint => {
                let (kind, lanes) = (mode.word(2)? & 0xffff, mode.word(2)? >> 16);
                ensure!(kind <= 6 && lanes <= 16, "the hint names no type");
                let bits = 8 << if kind < 4 { kind } else { kind - 3 };
                let ty = Number {
                    is_float: kind >= 4,
                    bits,
                    lanes: lanes.max(1),
                };
                Ok(format!(" !vec_type_hint !{{{ty} undef, i32 1}}"))
            }
            // Separate instructions are never contracted.
            ExecutionMode::ContractionOff => Ok(String::new()),
            other => refuse!("this device does not have the execution mode {other:?}"),
        }
    }
}

fn access_name(access: AccessQualifier) -> &'static str {
    match access {
        AccessQualifier::ReadOnly => "read_only",
        AccessQualifier::WriteOnly => "write_only",
        AccessQualifier::ReadWrite => "read_write",
    }
}
