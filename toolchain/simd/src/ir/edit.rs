//! Editing a function in place.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, Builder, Function, Terminator, Value};

/// Values that stand for other values.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, PackedOption<Value>>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        if old != new {
            self.0[old] = new.into();
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            value = next;
        }
        value
    }
}

impl Function {
    /// Makes every use of a replaced value use its replacement.
    pub(crate) fn substitute(&mut self, replacements: &Replacements) {
        for block in self.blocks.values_mut() {
            for &value in &block.instructions {
                for arg in &mut self.values[value].args {
                    *arg = replacements.resolve(*arg);
                }
            }
            (block.terminator).map_operands(|value| replacements.resolve(value));
        }
    }

    /// Offers each instruction to `rewrite`, with a builder that stands in its place and may add
    /// blocks. An instruction is kept if the answer is `None`, and replaced by the answer otherwise.
    /// Uses change only at the end, so an earlier analysis holds for all that `rewrite` looks at.
    pub(crate) fn rewrite(
        &mut self,
        mut rewrite: impl FnMut(&mut Builder, Value) -> Option<Value>,
    ) {
        let mut replacements = Replacements::default();
        for block in self.reverse_postorder() {
            let instructions = take(&mut self.blocks[block].instructions);
            let terminator = take(&mut self.blocks[block].terminator);
            let mut builder = Builder::new(self, block);
            for value in instructions {
                builder.location = builder.values[value].location;
                match rewrite(&mut builder, value) {
                    Some(replacement) => replacements.insert(value, replacement),
                    None => builder.keep(value),
                }
            }
            builder.terminate(terminator);
        }
        self.substitute(&replacements);
    }

    /// Puts a new block on an edge, and returns it.
    pub(crate) fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.add_block();
        let edge = &mut self.blocks[from].terminator.edges_mut()[index];
        let onward = std::mem::replace(edge, super::Edge::to(middle));
        self.blocks[middle].terminator = Terminator::Jump(onward);
        middle
    }

    /// Moves the instructions from `position` on, and the terminator, to a new block that follows.
    pub(crate) fn split_block(&mut self, block: Block, position: usize) -> Block {
        let rest = self.add_block();
        let onward = Terminator::Jump(super::Edge::to(rest));
        self.blocks[rest].instructions = self.blocks[block].instructions.split_off(position);
        self.blocks[rest].terminator =
            std::mem::replace(&mut self.blocks[block].terminator, onward);
        rest
    }
}

impl Builder<'_> {
    /// Appends an instruction that was taken out of its block.
    pub fn keep(&mut self, value: Value) {
        self.function.blocks[self.block].instructions.push(value);
    }

    /// The operation of `value`, on other arguments.
    pub fn repeat_with(&mut self, value: Value, args: &[Value]) -> Value {
        self.emit(self.op(value).clone(), self.ty(value), args)
    }
}
