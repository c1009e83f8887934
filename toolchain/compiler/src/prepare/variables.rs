//! Gathers a program's variables into one block, which the runtime allocates.
//!
//! General code and variants are loaded as separate modules, so none of them can own a variable that
//! may change. This runs before anything is dropped from the program, so they all agree on the layout.

use crosscl_abi::kernel::VARIABLES;
use inkwell::module::Module;
use rustc_hash::FxHashSet;

use super::provenance::may_point_to_buffer;
use crate::llvm::{self, Layout, Node, NodeType};

/// Makes each variable a part of one that is called [`VARIABLES`], if there are any.
pub fn gather<'c>(module: &Module<'c>) -> Option<Node<'c>> {
    let members = members(module);
    if members.is_empty() {
        return None;
    }
    let (layout, byte) = (
        Layout::of(module),
        NodeType::of(module.get_context().i8_type()),
    );
    let (mut fields, mut offsets) = (Vec::new(), Vec::new());
    let (mut end, mut block_alignment) = (0u64, 1);
    for member in &members {
        let ty = member.variable_type();
        let alignment = member.alignment().max(layout.alignment(ty));
        let start = end.next_multiple_of(alignment.into());
        fields.push(byte.array(start - end).zero());
        fields.extend(member.initialiser());
        offsets.push(start);
        (end, block_alignment) = (start + layout.size(ty), block_alignment.max(alignment));
    }
    let block = Node::new_variable(module, VARIABLES, byte.packed(&fields), llvm::GLOBAL);
    block.set_variable_alignment(block_alignment);
    for (member, offset) in members.into_iter().zip(offsets) {
        let space = member.ty().address_space().unwrap_or_default();
        member.replace_uses(block.constant_address(offset, space));
    }
    Some(block)
}

/// The variables that may change, and the constants that they may point to or that point to them.
fn members<'c>(module: &Module<'c>) -> Vec<Node<'c>> {
    let is_in = |variable: &Node, space| variable.ty().address_space() == Some(space);
    let mut variables: Vec<Node> = module.get_globals().map(Node::of).collect();
    variables.retain(|it| is_in(it, llvm::GLOBAL) || is_in(it, llvm::CONSTANT));
    variables.retain(|variable| variable.initialiser().is_some());
    let may_change = |variable: &&Node| is_in(variable, llvm::GLOBAL) && !variable.is_read_only();
    let mut members = FxHashSet::from_iter(variables.iter().filter(may_change).copied());
    if members.is_empty() {
        return Vec::new();
    }
    // One module could leave the address of its own copy of a constant for another to compare.
    if (members.iter()).any(|member| may_point_to_buffer(member.variable_type())) {
        let prints = module.get_function("printf").is_some();
        let is_text = |it: &Node| it.has_no_identity() || (prints && it.as_bytes().is_some());
        members.extend(variables.iter().filter(|variable| !is_text(variable)));
    }
    let mut ties = Vec::new();
    for &target in &variables {
        for holder in holders(target) {
            ties.push((target, holder));
            // The block gets a copy of a string literal, and `printf` still finds the original.
            ties.extend((!target.has_no_identity()).then_some((holder, target)));
        }
    }
    while let Some(&(_, tied)) =
        (ties.iter()).find(|(member, tied)| members.contains(member) && !members.contains(tied))
    {
        members.insert(tied);
    }
    variables.retain(|variable| members.contains(variable));
    variables
}

/// The variables whose initial values mention a constant.
fn holders(constant: Node) -> Vec<Node> {
    let users = constant.users().into_iter();
    let holders = users.flat_map(|user| match user.is_variable() {
        true => vec![user],
        false if user.is_constant() && user.as_function().is_none() => holders(user),
        false => Vec::new(),
    });
    holders.collect()
}
