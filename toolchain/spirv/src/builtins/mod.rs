//! The instructions that are builtin functions in OpenCL C, as calls of those functions.

mod extended;
mod group;
mod image;
mod mangling;
mod numeric;
mod synchronisation;
mod work_item;

use self::mangling::{Parameter, mangle};
use crate::Result;
use crate::translator::Translator;
use crate::types::{Number, Type};
use crate::value::{Value, list, quoted};

/// A value with its type in OpenCL C, which says more than SPIR-V's.
#[derive(Clone)]
struct Argument {
    value: Value,
    parameter: Parameter,
}

impl Argument {
    fn number(value: &Value, is_signed: bool) -> Result<Argument> {
        let parameter = Parameter::Number(value.number()?, is_signed);
        Ok(Argument {
            value: value.clone(),
            parameter,
        })
    }

    fn signed(value: &Value) -> Result<Argument> {
        Argument::number(value, true)
    }

    fn unsigned(value: &Value) -> Result<Argument> {
        Argument::number(value, false)
    }

    /// `qualifiers` are mangled: `K` for const, `V` for volatile.
    fn pointer(value: &Value, qualifiers: &'static str, pointee: Parameter) -> Result<Argument> {
        let parameter = Parameter::Pointer(value.ty.space()?, qualifiers, Box::new(pointee));
        Ok(Argument {
            value: value.clone(),
            parameter,
        })
    }

    /// An enumeration, an image, a sampler or an event.
    fn named(value: Value, name: &str) -> Argument {
        Argument {
            value,
            parameter: Parameter::Named(name.to_owned()),
        }
    }
}

impl Translator<'_> {
    fn builtin(&mut self, name: &str, result: impl Into<Type>, arguments: &[Argument]) -> Value {
        let symbol = mangle(name, arguments.iter().map(|argument| &argument.parameter));
        let values: Vec<_> = arguments
            .iter()
            .map(|argument| argument.value.clone())
            .collect();
        self.call_by_name(&symbol, result.into(), &values)
    }

    fn call_by_name(&mut self, symbol: &str, result: Type, arguments: &[Value]) -> Value {
        let symbol = format!("@{}", quoted(symbol));
        let types = list(arguments.iter().map(|argument| &argument.ty));
        let declaration = format!("declare spir_func {result} {symbol}({types})");
        let text = format!("call spir_func {result} {symbol}({})", list(arguments));
        self.imports.insert(symbol, declaration);
        self.emit(result, text)
    }

    /// A scalar integer of any width as a builtin's parameter of type `ty`.
    fn integer(&mut self, value: &Value, ty: Number, is_signed: bool) -> Result<Argument> {
        let value = self.resize(value, ty.bits, is_signed)?.retyped(ty.into())?;
        Argument::number(&value, is_signed)
    }

    fn size(&mut self, value: &Value) -> Result<Argument> {
        self.integer(value, self.size_type(), false)
    }
}
