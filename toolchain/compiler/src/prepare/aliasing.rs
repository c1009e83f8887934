//! Tells LLVM which accesses of an inlined kernel cannot overlap.
//!
//! Address spaces are disjoint, and so are the `__local` variables and arguments. Both facts become
//! alias scopes on loads and stores only, so a barrier or an atomic still orders everything.
//!
//! `restrict` and disjoint buffers become `noalias` arguments. To LLVM that also means that no other
//! work-item writes the buffer, so a kernel whose work-items communicate gets it only on the buffers
//! that it never writes.

use crosscl_abi::kernel::{ArgumentKind, Signature};
use crosscl_abi::specialisation::Specialisation;
use inkwell::attributes::AttributeLoc::{Function, Param};
use inkwell::module::Module;
use inkwell::values::{BasicMetadataValueEnum, FunctionValue};
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use crate::llvm::{self, Node};

pub fn annotate(kernel: FunctionValue, signature: &Signature, assumes: &Specialisation) {
    let instructions = llvm::instructions(kernel);
    add_scopes(kernel, &instructions);

    let communicates = instructions
        .iter()
        .any(|&instruction| synchronises(instruction));
    let arguments = Node::of(kernel)
        .parameters()
        .into_iter()
        .zip(&signature.arguments);
    for (index, (parameter, argument)) in (0..).zip(arguments) {
        let is_buffer = matches!(
            argument.kind,
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Image(..)
        );
        let is_disjoint = argument.is_restrict || assumes.disjoint_buffers;
        if is_buffer && is_disjoint && (!communicates || is_only_read(parameter)) {
            llvm::add_attribute(kernel, Param(index), "noalias", 0);
        }
    }
}

fn synchronises(instruction: Node) -> bool {
    match (instruction.operation(), instruction.callee()) {
        (_, Some(callee)) => llvm::attribute(callee, Function, "convergent").is_some(),
        // Inline assembly may do anything.
        (Some(LLVMCall), None) => true,
        _ => instruction.is_ordered(),
    }
}

fn is_only_read(parameter: Node) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = parameter.users();
    while let Some(user) = pending.pop() {
        match user.operation() {
            Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect) => {
                if seen.insert(user) {
                    pending.extend(user.users());
                }
            }
            Some(LLVMLoad | LLVMICmp) if !user.is_ordered() => {}
            _ => return false,
        }
    }
    true
}

/// A part of memory that overlaps no other.
#[derive(Clone, Copy, PartialEq)]
enum Region<'c> {
    Space(u32),
    LocalObject(Node<'c>),
}

fn add_scopes<'c>(kernel: FunctionValue<'c>, instructions: &[Node<'c>]) {
    let context = kernel.get_type().get_context();
    let mut regions = Vec::from([llvm::PRIVATE, llvm::GLOBAL, llvm::LOCAL].map(Region::Space));
    let mut accesses = Vec::new();
    for &instruction in instructions {
        let pointer = match instruction.operation() {
            _ if instruction.is_ordered() => continue,
            Some(LLVMLoad) => instruction.operands()[0],
            Some(LLVMStore) => instruction.operands()[1],
            _ => continue,
        };
        let region = match pointer.ty().address_space() {
            Some(llvm::LOCAL) => {
                underlying_object(pointer).map_or(Region::Space(llvm::LOCAL), Region::LocalObject)
            }
            Some(space @ (llvm::PRIVATE | llvm::GLOBAL)) => Region::Space(space),
            Some(llvm::CONSTANT) => {
                instruction.set_metadata(
                    context.get_kind_id("invariant.load"),
                    context.metadata_node(&[]),
                );
                continue;
            }
            _ => continue,
        };
        if !regions.contains(&region) {
            regions.push(region);
        }
        accesses.push((instruction, region));
    }

    let domain = context.metadata_node(&[context.metadata_string("memory").into()]);
    let scope = |index: usize| -> BasicMetadataValueEnum {
        let name = context.metadata_string(&format!("region {index}"));
        context.metadata_node(&[name.into(), domain.into()]).into()
    };
    let scopes: Vec<_> = (0..regions.len()).map(scope).collect();
    let kinds = ["alias.scope", "noalias"].map(|kind| context.get_kind_id(kind));
    for &region in &regions {
        // An access to an unknown place in local memory may touch any object there.
        let touches = |other| {
            other == region
                || (region == Region::Space(llvm::LOCAL) && matches!(other, Region::LocalObject(_)))
        };
        let lists = [true, false].map(|wanted| {
            let chosen = regions
                .iter()
                .zip(&scopes)
                .filter(|(other, _)| touches(**other) == wanted);
            context.metadata_node(&chosen.map(|(_, &scope)| scope).collect::<Vec<_>>())
        });
        for (access, _) in accesses.iter().filter(|(_, touched)| *touched == region) {
            access.set_metadata(kinds[0], lists[0]);
            access.set_metadata(kinds[1], lists[1]);
        }
    }
}

/// The one variable or argument that a pointer is derived from, if that is plain to see.
pub fn underlying_object(pointer: Node) -> Option<Node> {
    const MAX_STEPS: usize = 64;
    let mut seen = FxHashSet::default();
    let mut pending = vec![pointer];
    let mut object = None;
    while let Some(pointer) = pending.pop() {
        if !seen.insert(pointer) {
            continue;
        }
        match pointer.operation() {
            _ if seen.len() > MAX_STEPS => return None,
            Some(LLVMGetElementPtr) => pending.push(pointer.operands()[0]),
            Some(LLVMSelect) => pending.extend(&pointer.operands()[1..]),
            Some(LLVMPHI) => pending.extend(pointer.operands()),
            Some(LLVMAlloca) if object.is_none() => object = Some(pointer),
            None if object.is_none() && (pointer.is_variable() || pointer.is_parameter()) => {
                object = Some(pointer)
            }
            _ => return None,
        }
    }
    object
}

/// Lets `volatile` private integers live in registers. Nothing outside a work-item can see them, and
/// programs declare them so only to steer other compilers. Floats are left, since `volatile` is how a
/// program keeps their rounding under relaxed math.
pub fn free_private_integers(module: &Module) {
    for access in module.get_functions().flat_map(llvm::instructions) {
        let (pointer, moved) = match access.operation() {
            Some(LLVMLoad) => (access.operands()[0], access),
            Some(LLVMStore) => (access.operands()[1], access.operands()[0]),
            _ => continue,
        };
        if pointer.ty().address_space() == Some(llvm::PRIVATE) && moved.ty().is_int() {
            access.clear_volatile();
        }
    }
}
