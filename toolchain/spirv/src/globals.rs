//! The instructions outside functions, and the symbols of functions and variables.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, LinkageType, Op};

use crate::Result;
use crate::instruction::{Id, Instruction, operand};
use crate::translator::Translator;
use crate::types::{Space, Type};
use crate::value::{Value, quoted};

pub struct Symbol {
    /// With its `@`.
    pub name: String,
    /// LLVM's keyword.
    pub linkage: &'static str,
    pub is_imported: bool,
}

impl<'m> Translator<'m> {
    pub fn global(&mut self, instruction: &'m Instruction) -> Result<()> {
        match instruction.op {
            Op::Capability
            | Op::Extension
            | Op::ExtInstImport
            | Op::MemoryModel
            | Op::EntryPoint
            | Op::ExecutionMode
            | Op::ExecutionModeId
            | Op::String
            | Op::Name
            | Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => Ok(()),
            _ if self.module.is_debug_information(instruction) => Ok(()),
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(instruction),
            Op::Variable => self.global_variable(instruction),
            _ => self.declare_constant(instruction),
        }
    }

    fn global_variable(&mut self, instruction: &'m Instruction) -> Result<()> {
        let id = instruction.id;
        if self.module.has(id, Decoration::BuiltIn) {
            self.deferred.insert(id, instruction);
            return Ok(());
        }
        let class = operand!(instruction, 0, StorageClass)?;
        let pointer = self.result_type(instruction)?;
        let (space, ty) = (pointer.space()?, self.pointee(&pointer)?);
        let is_constant = match space {
            Space::Constant => true,
            Space::Local => false,
            Space::Global if self.module.has(id, Decoration::Constant) => true,
            Space::Global => {
                self.require("__opencl_c_program_scope_global_variables")?;
                false
            }
            _ => refuse!("a variable outside a function cannot have the storage class {class:?}"),
        };
        let Symbol {
            name,
            linkage,
            is_imported,
        } = self.symbol(id)?;
        let contents = match instruction.word(1) {
            _ if is_imported => Value::new(ty.clone(), ""),
            _ if space == Space::Local => Value::undefined(ty.clone()),
            Ok(initialiser) => self.constant(initialiser)?.retyped(ty.clone())?,
            Err(_) => Value::zero(ty.clone()),
        };
        let kind = if is_constant { "constant" } else { "global" };
        let (space, alignment) = (space as u32, self.alignment(id, &ty)?);
        self.write(format!(
            "{name} = {linkage} addrspace({space}) {kind} {contents}, align {alignment}"
        ))?;
        self.globals.insert(id, Value::new(pointer, name));
        Ok(())
    }

    /// The alignment that a variable or parameter is given, or else that of its type.
    pub fn alignment(&self, id: Id, ty: &Type) -> Result<u64> {
        let decoration = self.module.decoration(id, Decoration::Alignment);
        match decoration.or(self.module.decoration(id, Decoration::AlignmentId)) {
            Some(&Operand::LiteralBit32(bytes)) => Ok(bytes.into()),
            Some(&Operand::IdRef(bytes)) => self.constant_number(bytes),
            _ => Ok(self.layout(ty).alignment),
        }
    }

    pub fn symbol(&self, id: Id) -> Result<Symbol> {
        // An entry point's name belongs to the kernel that wraps its function.
        let linkage = self
            .module
            .linkage(id)
            .filter(|(name, _)| !self.kernel_names.contains(name));
        let Some((name, kind)) = linkage else {
            let name = self.module.name(id).unwrap_or_default();
            return Ok(Symbol {
                name: format!("@{}", quoted(format!("%{id} {name:.64}").trim_end())),
                linkage: "internal",
                is_imported: false,
            });
        };
        Ok(Symbol {
            name: public_name(name)?,
            linkage: if kind == LinkageType::LinkOnceODR {
                "weak_odr"
            } else if kind == LinkageType::Import {
                "external"
            } else {
                ""
            },
            is_imported: kind == LinkageType::Import,
        })
    }
}

pub fn public_name(name: &str) -> Result<String> {
    let is_reserved = name.starts_with("llvm.") || name.starts_with("__crosscl_");
    ensure!(
        !is_reserved && !name.is_empty(),
        "nothing can be named `{name}`"
    );
    Ok(format!("@{}", quoted(name)))
}
