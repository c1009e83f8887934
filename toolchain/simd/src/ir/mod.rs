//! A small SSA form with typed indices, for code before and after vectorisation.
//!
//! Blocks take parameters in place of phi nodes, and the entry block's parameters are the function's.
//! All layout is explicit: there are no aggregate types, and addresses are byte offsets. Constants,
//! symbols and `undef` are values that stand in no block.

mod builder;
mod edit;
mod fold;
mod function;
mod lanes;
mod op;
mod print;
mod types;
mod verify;

pub(crate) use builder::Builder;
pub(crate) use edit::Replacements;
pub(crate) use fold::holds;
pub use function::{Arguments, BlockData, Edge, Function, Instruction, Terminator};
pub(crate) use function::{sign_extend, zero_extend};
pub use op::{
    Access, AtomicOp, BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic, NoWrap, Op,
    Ordering, Pseudo, Query, SubGroup,
};
pub use types::{Scalar, Space, Type};
pub use verify::verify;

use cranelift_entity::{PrimaryMap, entity_impl};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A variable or function of the module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "@");

/// A source position. Only the reader and writer of the IR know what it stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location(u32);
entity_impl!(Location, "loc");

/// A piece of inline assembly. Only the reader and writer of the IR know its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Assembly(u32);
entity_impl!(Assembly, "asm");

/// Something that a pass assigns more than once, until it is promoted to SSA values.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

pub type Symbols = PrimaryMap<Symbol, SymbolData>;

/// What passes may know about a symbol.
#[derive(Clone, Debug)]
pub enum SymbolData {
    Variable {
        space: Space,
        size: u64,
        align: u32,
    },
    /// `pure` functions write no memory, so a uniform call can be made once for all lanes.
    Function {
        pure: bool,
    },
}
