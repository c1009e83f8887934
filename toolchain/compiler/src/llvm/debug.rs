//! The debugging information that Clang attaches to a module.

use std::marker::PhantomData;
use std::ptr::null_mut;

use inkwell::module::Module;
use inkwell::values::{AsValueRef, FunctionValue, MetadataValue};
use llvm_sys::LLVMDbgRecordKind::LLVMDbgRecordDeclare;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};

use super::Node;

/// What Clang puts before a kernel's name to name its body.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

const UNITS: &str = "llvm.dbg.cu";
/// The operands of a variable's node.
const NAME: u32 = 1;
const TYPE: u32 = 3;
/// The operand of a compile unit that lists its static variables.
const STATICS: u32 = 6;

/// A node of debugging information, such as a scope, a variable or a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Note<'c>(LLVMMetadataRef, PhantomData<&'c ()>);

pub struct Place<'c> {
    pub scope: Note<'c>,
    /// The location of the call that it was inlined at.
    pub caller: Option<Note<'c>>,
    pub line: u32,
    pub column: u32,
}

/// A variable of the source, and where it is stored.
pub struct Declaration<'c> {
    pub address: Node<'c>,
    pub variable: Note<'c>,
    pub location: Note<'c>,
    /// The instruction that follows it.
    pub next: Node<'c>,
}

/// Notes in LLVM's syntax.
#[derive(Default)]
pub struct Printed {
    /// The text of `!0`, `!1` and so on.
    pub nodes: Vec<String>,
    /// The number of each note that was asked for.
    pub numbers: Vec<usize>,
    /// The numbers of the compile units.
    pub units: Vec<usize>,
}

impl<'c> Note<'c> {
    fn new(raw: LLVMMetadataRef) -> Option<Note<'c>> {
        (!raw.is_null()).then_some(Note(raw, PhantomData))
    }

    fn to_value(self, context: LLVMContextRef) -> MetadataValue<'c> {
        // SAFETY: The note is live, and the result is metadata.
        unsafe { MetadataValue::new(LLVMMetadataAsValue(context, self.0)) }
    }

    /// What a location says.
    pub fn place(self) -> Place<'c> {
        // SAFETY: The assertion checks that it is a location, which always has a scope.
        unsafe {
            let kind = LLVMGetMetadataKind(self.0);
            assert!(matches!(kind, LLVMMetadataKind::LLVMDILocationMetadataKind));
            Place {
                scope: Note(LLVMDILocationGetScope(self.0), PhantomData),
                caller: Note::new(LLVMDILocationGetInlinedAt(self.0)),
                line: LLVMDILocationGetLine(self.0),
                column: LLVMDILocationGetColumn(self.0),
            }
        }
    }
}

impl<'c> Node<'c> {
    pub fn location(self) -> Option<Note<'c>> {
        assert!(self.is_instruction());
        // SAFETY: It is an instruction.
        Note::new(unsafe { LLVMInstructionGetDebugLoc(self.0) })
    }

    pub fn note(self, kind: &str) -> Option<Note<'c>> {
        assert!(self.is_instruction());
        let kind = self.holder().get_type().get_context().get_kind_id(kind);
        // SAFETY: It is an instruction, and an absent attachment is null.
        unsafe {
            let value = LLVMGetMetadata(self.0, kind);
            (!value.is_null()).then(|| Note(LLVMValueAsMetadata(value), PhantomData))
        }
    }

    /// Gives an instruction the place of `declaration`, and its variable as the note `kind`.
    pub fn describe(self, kind: &str, declaration: &Declaration<'c>) {
        let context = self.holder().get_type().get_context();
        let variable = declaration.variable.to_value(context.raw());
        self.set_metadata(context.get_kind_id(kind), variable);
        // SAFETY: It is an instruction, and the note is a location.
        unsafe { LLVMInstructionSetDebugLoc(self.0, declaration.location.0) }
    }
}

/// Leaves a function without a scope or lines of its own.
pub fn hide(function: FunctionValue) {
    // SAFETY: Null removes a function's subprogram, and an instruction's location.
    unsafe {
        LLVMSetSubprogram(function.as_value_ref(), null_mut());
        for instruction in super::instructions(function) {
            LLVMInstructionSetDebugLoc(instruction.0, null_mut());
        }
    }
}

/// The parameters and automatic variables of a function.
pub fn declarations<'c>(function: FunctionValue<'c>) -> Vec<Declaration<'c>> {
    let mut found = Vec::new();
    if function.get_subprogram().is_none() {
        return found;
    }
    for next in super::instructions(function) {
        // SAFETY: It is an instruction, and only declarations are asked for their variables.
        unsafe {
            let mut record = LLVMGetFirstDbgRecord(next.0);
            while !record.is_null() {
                if matches!(LLVMDbgRecordGetKind(record), LLVMDbgRecordDeclare) {
                    let address = LLVMDbgVariableRecordGetValue(record, 0);
                    found.extend((!address.is_null()).then(|| Declaration {
                        address: Node::present(address),
                        variable: Note(LLVMDbgVariableRecordGetVariable(record), PhantomData),
                        location: Note(LLVMDbgRecordGetDebugLoc(record), PhantomData),
                        next,
                    }));
                }
                record = LLVMGetNextDbgRecord(record);
            }
        }
    }
    found
}

/// The static variables of `kernel` and of the whole program, as if they were automatic ones of `kernel`.
pub fn statics<'c>(module: &Module<'c>, kernel: FunctionValue<'c>) -> Vec<Declaration<'c>> {
    let context = module.get_context().raw();
    let next = super::instructions(kernel)[0];
    // SAFETY: A variable's `dbg` attachment is an expression that holds a variable's node, and such
    // nodes have the operands that are read. The builder is freed after its last use.
    unsafe {
        let Some(scope) = Note::new(LLVMGetSubprogram(kernel.as_value_ref())) else {
            return Vec::new();
        };
        let builder = LLVMCreateDIBuilder(module.as_mut_ptr());
        let declare = |global| {
            let address = Node::of(global);
            let expression = address.global_metadata("dbg")?;
            let original = LLVMDIGlobalVariableExpressionGetVariable(expression);
            let home = LLVMDIVariableGetScope(original);
            let is_of_program = Note::new(home).is_some_and(|home| {
                let kind = LLVMGetMetadataKind(home.0);
                matches!(kind, LLVMMetadataKind::LLVMDICompileUnitMetadataKind)
            });
            if home != scope.0 && !is_of_program {
                return None;
            }
            let node = LLVMMetadataAsValue(context, original);
            let name = Node::present(LLVMGetOperand(node, NAME)).as_text();
            let ty = LLVMValueAsMetadata(LLVMGetOperand(node, TYPE));
            let (file, line) = (
                LLVMDIVariableGetFile(original),
                LLVMDIVariableGetLine(original),
            );
            let (start, length) = (name.as_ptr().cast(), name.len());
            let variable = LLVMDIBuilderCreateAutoVariable(
                builder,
                scope.0,
                start,
                length,
                file,
                line,
                ty,
                0,
                LLVMDIFlagZero,
                0,
            );
            let location = LLVMDIBuilderCreateDebugLocation(context, line, 0, scope.0, null_mut());
            Some(Declaration {
                address,
                variable: Note(variable, PhantomData),
                location: Note(location, PhantomData),
                next,
            })
        };
        let found = module.get_globals().filter_map(declare).collect();
        LLVMDisposeDIBuilder(builder);
        found
    }
}

/// Takes the static variables out of the compile units, where they would be without an address.
pub fn forget_statics(module: &Module) {
    for unit in module.get_global_metadata(UNITS) {
        // SAFETY: A compile unit is a distinct node, and this operand of it may be null.
        unsafe { LLVMReplaceMDNodeOperandWith(unit.as_value_ref(), STATICS, null_mut()) }
    }
}

/// Prints `notes` of `module`, its compile units, and all that they refer to.
pub fn print(module: &Module, notes: &[Note]) -> Printed {
    let context = module.get_context();
    let scratch = context.create_module("notes");
    let values = notes.iter().map(|note| note.to_value(context.raw()));
    for value in values.chain(module.get_global_metadata(UNITS)) {
        (scratch.add_global_metadata("notes", &value)).expect("notes and units are nodes");
    }
    let mut printed = Printed::default();
    for line in scratch.to_string().lines() {
        match line.strip_prefix('!').and_then(|it| it.split_once(" = ")) {
            Some(("notes", list)) => {
                let numbers = list.split(|character: char| !character.is_ascii_digit());
                printed.numbers = numbers.filter_map(|it| it.parse().ok()).collect();
                printed.units = printed.numbers.split_off(notes.len());
            }
            // Nodes are printed in the order of their numbers.
            Some((_, text)) => {
                // gdb 13 evaluates `&&` wrongly in its mode for OpenCL.
                let text = text.replace("DW_LANG_OpenCL", "DW_LANG_C99");
                printed.nodes.push(text.replace(KERNEL_BODY, ""));
            }
            None => {}
        }
    }
    printed
}
