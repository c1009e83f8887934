//! Gives generic pointers their address spaces back.
//!
//! Once everything is inlined, nearly every generic pointer can be traced to casts from one space. Such
//! a pointer gets a *twin*, the same arithmetic in that space, and accesses use the twin. They are then
//! as fast as if the program had named the space, and private arrays can become registers.
//!
//! The other pointers stay generic, which is a plain address on every target. When a program asks
//! where one of those points, the kernel compares it with its own private and local objects.

use crosscl_abi::entry::LOCAL_REACH;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMIntPredicate::LLVMIntULE;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMValueKind::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pipeline;
use crate::Error;
use crate::llvm::{self, Builder, GENERIC, Layout, Node, NodeType};

/// The primitive that gives the number of the space that a generic pointer points into.
const SPACE_OF: &str = "__crosscl_space_of";

/// Each round frees the pointers that were kept in the private variables of the one before.
const MOST_ROUNDS: usize = 4;

/// Resolves what can be, and says whether that was anything.
pub fn resolve(module: &Module) -> Result<bool, Error> {
    for round in 0..MOST_ROUNDS {
        fold_null_casts(module);
        let functions = module.get_functions();
        if !functions.fold(false, |any, function| use_twins(function) | any) {
            return Ok(round > 0);
        }
        pipeline::run(module, "function(adce,sroa,instsimplify,simplifycfg)")?;
    }
    Ok(true)
}

/// Null is 0 in every space, but LLVM does not know that, and a GPU's cast would move it.
fn fold_null_casts(module: &Module) {
    let any = NodeType::of(module.get_context().i8_type());
    let null = |space| any.pointer(space).zero();
    for named in [llvm::PRIVATE, llvm::GLOBAL, llvm::CONSTANT, llvm::LOCAL] {
        for (from, to) in [(named, GENERIC), (GENERIC, named)] {
            let cast = null(from).constant_address(0, to);
            if cast != null(to) {
                cast.replace_uses(null(to));
            }
        }
    }
}

/// Where a generic pointer may point.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It is null or undefined, and so fits any space.
    Nowhere,
    Space(u32),
    Unknown,
}

impl Origin {
    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Nowhere, origin) | (origin, Origin::Nowhere) => origin,
            _ if self == other => self,
            _ => Origin::Unknown,
        }
    }
}

fn is_generic(value: Node) -> bool {
    value.ty().address_space() == Some(GENERIC)
}

/// The generic pointers that this one is computed from, if it is computed from such.
fn sources(pointer: Node) -> Option<Vec<Node>> {
    match pointer.operation()? {
        LLVMGetElementPtr | LLVMFreeze => Some(vec![pointer.operands()[0]]),
        LLVMSelect => Some(pointer.operands()[1..].to_vec()),
        LLVMPHI => Some(pointer.operands()),
        _ => None,
    }
}

#[derive(Default)]
struct Inference<'c> {
    /// For the instructions that have [`sources`].
    origins: FxHashMap<Node<'c>, Origin>,
    twins: FxHashMap<(Node<'c>, u32), Node<'c>>,
}

impl<'c> Inference<'c> {
    fn of(instructions: &[Node<'c>]) -> Inference<'c> {
        let is_derived = |&value: &Node| is_generic(value) && sources(value).is_some();
        let mut pending: Vec<Node> = instructions.iter().copied().filter(is_derived).collect();
        let mut inference = Inference::default();
        (inference.origins).extend(pending.iter().map(|&value| (value, Origin::Nowhere)));
        while let Some(pointer) = pending.pop() {
            let origin = inference.joined(&sources(pointer).unwrap_or_default());
            if inference.origins.insert(pointer, origin) != Some(origin) {
                pending.extend(pointer.users().into_iter().filter(is_derived));
            }
        }
        inference
    }

    fn joined(&self, pointers: &[Node<'c>]) -> Origin {
        let origins = pointers.iter().map(|&pointer| self.origin(pointer));
        origins.fold(Origin::Nowhere, Origin::join)
    }

    fn origin(&self, pointer: Node<'c>) -> Origin {
        if let Some(&origin) = self.origins.get(&pointer) {
            return origin;
        }
        match (pointer.kind(), pointer.operation()) {
            (
                LLVMConstantPointerNullValueKind | LLVMUndefValueValueKind | LLVMPoisonValueKind,
                _,
            ) => Origin::Nowhere,
            (_, Some(LLVMAddrSpaceCast)) => {
                let space = pointer.operands()[0].ty().address_space();
                space.map_or(Origin::Unknown, Origin::Space)
            }
            (_, Some(LLVMGetElementPtr)) => self.origin(pointer.operands()[0]),
            _ => Origin::Unknown,
        }
    }

    /// The one space that all of these generic pointers point into.
    fn space(&self, pointers: &[Node<'c>]) -> Option<u32> {
        let are_generic = pointers.iter().all(|&pointer| is_generic(pointer));
        match are_generic.then(|| self.joined(pointers))? {
            Origin::Space(space) => Some(space),
            Origin::Nowhere | Origin::Unknown => None,
        }
    }

    /// `user` is any instruction. The twin of a constant is a constant, so nothing is put there.
    fn twin(&mut self, pointer: Node<'c>, space: u32, user: Node<'c>) -> Node<'c> {
        if let Some(&twin) = self.twins.get(&(pointer, space)) {
            return twin;
        }
        let ty = pointer.ty().pointer(space);
        let Some(operation) = pointer.operation() else {
            return ty.zero();
        };
        let operands = pointer.operands();
        let place = if pointer.is_constant() { user } else { pointer };
        let builder = Builder::before(place);
        let twin = match operation {
            LLVMGetElementPtr => builder.same_element(pointer, self.twin(operands[0], space, user)),
            LLVMFreeze => self.twin(operands[0], space, user),
            LLVMSelect => {
                let [first, second] = [1, 2].map(|index| self.twin(operands[index], space, user));
                builder.select(operands[0], first, second)
            }
            LLVMPHI => {
                // A loop leads back here.
                let phi = builder.phi(ty);
                self.twins.insert((pointer, space), phi);
                for (block, value) in pointer.incoming() {
                    phi.add_incoming(block, self.twin(value, space, user));
                }
                phi
            }
            _ => operands[0],
        };
        self.twins.insert((pointer, space), twin);
        twin
    }

    /// Replaces these operands of `user` if they share a space.
    fn replace_operands(&mut self, user: Node<'c>, indices: &[usize]) -> bool {
        let operands = user.operands();
        let pointers: Vec<Node> = indices.iter().map(|&index| operands[index]).collect();
        let Some(space) = self.space(&pointers) else {
            return false;
        };
        for (&index, pointer) in indices.iter().zip(pointers) {
            user.set_operand(index, self.twin(pointer, space, user));
        }
        true
    }
}

/// Says whether any instruction has changed.
fn use_twins(function: FunctionValue) -> bool {
    let instructions = llvm::instructions(function);
    let mut inference = Inference::of(&instructions);
    // Nothing is erased until the end, since the inference holds the nodes.
    let (mut replacements, mut block_operations) = (Vec::new(), Vec::new());
    let mut has_changed = false;
    for user in instructions {
        let callee = user.callee().map(llvm::name).unwrap_or_default();
        match user.opcode() {
            LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg => {
                has_changed |= inference.replace_operands(user, &[0]);
            }
            LLVMStore => has_changed |= inference.replace_operands(user, &[1]),
            LLVMICmp => has_changed |= inference.replace_operands(user, &[0, 1]),
            LLVMAddrSpaceCast => {
                let pointer = user.operands()[0];
                let space = inference.space(&[pointer]);
                if let Some(space) = space.filter(|_| space == user.ty().address_space()) {
                    replacements.push((user, inference.twin(pointer, space, user)));
                }
            }
            LLVMCall if callee == SPACE_OF => {
                let space = match inference.origin(user.operands()[0]) {
                    Origin::Unknown => continue,
                    Origin::Nowhere => llvm::GLOBAL,
                    Origin::Space(space) => space,
                };
                replacements.push((user, user.ty().constant(space.into())));
            }
            LLVMCall if callee.starts_with("llvm.mem") => {
                let replaced = [0, 1].map(|index| inference.replace_operands(user, &[index]));
                block_operations.extend(replaced.contains(&true).then_some(user));
            }
            _ => {}
        }
    }
    has_changed |= !replacements.is_empty() || !block_operations.is_empty();
    block_operations
        .into_iter()
        .for_each(Node::choose_block_overload);
    // A twin may itself be a cast that is replaced.
    let replacements = FxHashMap::from_iter(replacements);
    for (&old, mut new) in &replacements {
        while let Some(next) = replacements.get(new) {
            new = next;
        }
        old.replace_uses(*new);
    }
    has_changed
}

/// Answers the queries that are left at run time. No pass may follow that removes variables.
pub fn compare_with_objects<'c>(module: &Module<'c>) {
    let Some(space_of) = module.get_function(SPACE_OF) else {
        return;
    };
    for call in llvm::calls(space_of) {
        let builder = Builder::before(call);
        let generic = call.operands()[0].ty();
        let word = builder.int(8 * Layout::of(module).size(generic) as u32);
        let address = builder.cast(LLVMPtrToInt, call.operands()[0], word);
        let mut answer = call.ty().constant(llvm::GLOBAL.into());
        // Private objects come last, since they may lie within the reach of a local argument.
        let mut objects = objects(Layout::of(module), call.holder());
        objects.sort_by_key(|(object, _)| object.ty().address_space() == Some(llvm::PRIVATE));
        for (object, bytes) in objects {
            let start = builder.cast(LLVMAddrSpaceCast, object, generic);
            let start = builder.cast(LLVMPtrToInt, start, word);
            let distance = builder.binary(LLVMSub, address, start);
            // A pointer may stand just past its object.
            let is_inside = builder.compare(LLVMIntULE, distance, word.constant(bytes));
            let space = object.ty().address_space().unwrap_or_default();
            answer = builder.select(is_inside, call.ty().constant(space.into()), answer);
        }
        call.replace(answer);
    }
}

/// The private and local objects of a kernel, with their sizes.
fn objects<'c>(layout: Layout, kernel: FunctionValue<'c>) -> Vec<(Node<'c>, u64)> {
    let is_local = |value: &Node| value.ty().address_space() == Some(llvm::LOCAL);
    let arguments = Node::of(kernel).parameters().into_iter().filter(is_local);
    let mut objects: Vec<_> = arguments.map(|argument| (argument, LOCAL_REACH)).collect();
    let mut pending = llvm::instructions(kernel);
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        match value.operation() {
            Some(LLVMAlloca) => {
                let count = value.operands()[0].signed_constant().unwrap_or(1) as u64;
                objects.push((value, layout.size(value.allocated_type()) * count));
            }
            Some(_) => {
                let operands = value.operands().into_iter();
                pending.extend(operands.filter(|&it| it.is_constant() && seen.insert(it)));
            }
            None if value.is_variable() && is_local(&value) => {
                objects.push((value, layout.size(value.variable_type())));
            }
            None => {}
        }
    }
    objects
}
