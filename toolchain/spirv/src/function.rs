//! Functions: their headers, their values, and the choice of a translation for each instruction.

use std::fmt::Display;

use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op};
use rustc_hash::FxHashMap;

use crate::control::Flow;
use crate::instruction::{Id, Instruction};
use crate::translator::Translator;
use crate::types::{Number, Space, Type};
use crate::value::{Value, list};
use crate::{MAX_VALUE_BYTES, Result};

#[derive(Default)]
pub struct Body<'m> {
    values: FxHashMap<Id, Value>,
    /// A block of our own before the first, for variables and deferred values.
    prologue: Vec<String>,
    is_in_prologue: bool,
    pub lines: Vec<String>,
    pub flow: Flow<'m>,
    names: u32,
}

impl<'m> Translator<'m> {
    pub fn function(&mut self, header: &Instruction, rest: &'m [Instruction]) -> Result<()> {
        self.body = Body::default();
        let blame = |error| header.blame(error);
        let symbol = self.symbol(header.id).map_err(blame)?;
        let result = self.result_type(header).map_err(blame)?;
        let mut parameters = Vec::new();
        for parameter in self.module.parameters(header.id) {
            let (text, value) = self
                .parameter(parameter)
                .map_err(|error| parameter.blame(error))?;
            self.body.values.insert(parameter.id, value);
            parameters.push(text);
        }
        let signature = format!("spir_func {result} {}({})", symbol.name, list(&parameters));
        let blocks = rest.get(parameters.len()..).unwrap_or_default();
        let Some(first) = blocks.first() else {
            ensure!(
                symbol.is_imported,
                "the function %{} is neither defined nor imported",
                header.id
            );
            self.imports
                .insert(symbol.name, format!("declare {signature}"));
            return Ok(());
        };
        ensure!(
            first.op == Op::Label,
            "the function %{} does not start with a label",
            header.id
        );
        for instruction in blocks {
            self.check_place(instruction)
                .and_then(|()| self.define(instruction))
                .map_err(|error| instruction.blame(error))?;
        }
        self.finish_blocks().map_err(blame)?;

        let body = std::mem::take(&mut self.body);
        let (prologue, lines) = (body.prologue.join("\n"), body.lines.join("\n"));
        self.write(format!(
            "define {} {signature} nounwind {{\nprologue:\n{prologue}\nbr label %block.{}\n{lines}\n}}",
            symbol.linkage, first.id
        ))?;
        self.defined.insert(symbol.name);
        Ok(())
    }

    /// A parameter as a function's header has it, and its value.
    pub fn parameter(&mut self, parameter: &Instruction) -> Result<(String, Value)> {
        let ty = self.result_type(parameter)?;
        self.check_value_type(&ty)?;
        let mut attributes = String::new();
        if self
            .module
            .has_attribute(parameter.id, FunctionParameterAttribute::ByVal)
        {
            let pointee = self.pointee(&ty)?;
            attributes = format!(
                "byval({pointee}) align {}",
                self.alignment(parameter.id, &pointee)?
            );
        }
        let value = Value::new(ty, self.new_name());
        Ok((format!("{} {attributes} {}", value.ty, value.text), value))
    }

    fn check_value_type(&self, ty: &Type) -> Result<()> {
        ensure!(
            self.layout(ty).weight() <= MAX_VALUE_BYTES,
            "a value takes more than 1 MiB"
        );
        match ty {
            Type::Number(Number {
                is_float: true,
                bits: 16,
                ..
            }) => self.require("cl_khr_fp16"),
            _ => Ok(()),
        }
    }

    fn define(&mut self, instruction: &'m Instruction) -> Result<()> {
        if self.module.is_debug_information(instruction) {
            return Ok(());
        }
        let ty = (instruction.type_id != 0)
            .then(|| self.result_type(instruction))
            .transpose()?;
        ty.iter().try_for_each(|ty| self.check_value_type(ty))?;
        let value = self.translate(instruction)?;
        if let Some(mut ty) = ty {
            // Early writers put builtin variables in UniformConstant. Here each is a private copy.
            if let Type::Pointer(space, _) = &mut ty
                && self.module.has(instruction.id, Decoration::BuiltIn)
            {
                *space = Space::Private;
            }
            self.body.values.insert(instruction.id, value.retyped(ty)?);
        }
        Ok(())
    }

    /// Each family gives `None` for the instructions of the others.
    fn translate(&mut self, instruction: &'m Instruction) -> Result<Value> {
        let families = [
            Self::memory,
            Self::arithmetic,
            Self::conversion,
            Self::composite,
            Self::control,
            Self::numeric_builtin,
            Self::synchronisation,
            Self::group,
            Self::image,
        ];
        for family in families {
            if let Some(value) = family(self, instruction)? {
                return Ok(value);
            }
        }
        refuse!("this device does not have the instruction")
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        if !self.body.values.contains_key(&id)
            && let Some(&instruction) = self.deferred.get(&id)
        {
            self.in_prologue(|this| this.define(instruction))
                .map_err(|error| instruction.blame(error))?;
        }
        let Some(value) = self.body.values.get(&id).or(self.globals.get(&id)).cloned() else {
            refuse!("%{id} is not a value that has been defined");
        };
        ensure!(
            self.layout(&value.ty).weight() <= MAX_VALUE_BYTES,
            "%{id} takes more than 1 MiB"
        );
        self.spend(value.text.len())?;
        Ok(value)
    }

    pub fn operand(&mut self, instruction: &Instruction, index: usize) -> Result<Value> {
        self.value(instruction.word(index)?)
    }

    pub fn operands_from(&mut self, instruction: &Instruction, start: usize) -> Result<Vec<Value>> {
        instruction
            .words_from(start)?
            .into_iter()
            .map(|id| self.value(id))
            .collect()
    }

    fn in_prologue<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        let was = std::mem::replace(&mut self.body.is_in_prologue, true);
        let result = action(self);
        self.body.is_in_prologue = was;
        result
    }

    pub fn new_name(&mut self) -> String {
        self.body.names += 1;
        format!("%v{}", self.body.names)
    }

    /// Adds an instruction that gives a value of type `ty`, which may be void.
    pub fn emit(&mut self, ty: impl Into<Type>, text: impl Display) -> Value {
        let (value, line) = match ty.into() {
            Type::Void => (Value::void(), text.to_string()),
            ty => {
                let name = self.new_name();
                (Value::new(ty, &name), format!("{name} = {text}"))
            }
        };
        match self.body.is_in_prologue {
            true => self.body.prologue.push(line),
            false => self.body.lines.push(line),
        }
        value
    }

    /// The address of a new private variable.
    pub fn variable(&mut self, ty: &Type, alignment: u64) -> Value {
        let text = format!("alloca {ty}, align {alignment}");
        self.in_prologue(|this| this.emit(Type::Pointer(Space::Private, 0), text))
    }
}
