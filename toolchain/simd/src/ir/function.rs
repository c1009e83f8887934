//! Functions, blocks and instructions.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Location, Op, Type, Value};

pub type Arguments = SmallVec<[Value; 3]>;

#[derive(Clone, Debug)]
pub struct Function {
    /// Every value ever made. Those that no reachable block holds or uses mean nothing.
    pub values: PrimaryMap<Value, Instruction>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// No edge leads here.
    pub entry: Block,
    leaves: FxHashMap<(Op, Type), Value>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub args: Arguments,
    pub location: Option<Location>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Value>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    #[default]
    Unreachable,
    Return(Arguments),
    Jump(Edge),
    /// Takes the first edge if `condition` is true. Both may lead to one block.
    Branch {
        condition: Value,
        edges: [Edge; 2],
        /// The value that `condition` nearly always has, if there is one.
        expected: Option<bool>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Vec<Value>,
}

impl Edge {
    /// An edge without arguments.
    pub fn to(block: Block) -> Edge {
        Edge {
            to: block,
            args: Vec::new(),
        }
    }
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Unreachable | Terminator::Return(_) => &[],
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch { edges, .. } => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Unreachable | Terminator::Return(_) => &mut [],
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch { edges, .. } => edges,
        }
    }
}

impl Default for Function {
    /// A function with an empty entry block.
    fn default() -> Function {
        let mut blocks = PrimaryMap::new();
        Function {
            entry: blocks.push(BlockData::default()),
            blocks,
            values: PrimaryMap::new(),
            leaves: FxHashMap::default(),
        }
    }
}

impl Function {
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add_unplaced(Op::Parameter, ty);
        self.blocks[block].parameters.push(value);
        value
    }

    pub fn append(&mut self, block: Block, instruction: Instruction) -> Value {
        let value = self.values.push(instruction);
        self.blocks[block].instructions.push(value);
        value
    }

    /// The one value for this constant, address or `undef`.
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        let key = (op, ty);
        if let Some(&value) = self.leaves.get(&key) {
            return value;
        }
        let value = self.add_unplaced(key.0.clone(), ty);
        self.leaves.insert(key, value);
        value
    }

    fn add_unplaced(&mut self, op: Op, ty: Type) -> Value {
        self.values.push(Instruction {
            op,
            ty,
            args: Arguments::new(),
            location: None,
        })
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The reachable blocks, each after those that dominate it.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut seen = cranelift_entity::EntitySet::new();
        let mut order = Vec::new();
        let mut stack = vec![(self.entry, 0)];
        seen.insert(self.entry);
        while let Some((block, visited)) = stack.pop() {
            // The first edge is visited last, so that its block comes first in the result.
            match self.blocks[block]
                .terminator
                .edges()
                .iter()
                .rev()
                .nth(visited)
            {
                Some(edge) => {
                    stack.push((block, visited + 1));
                    if seen.insert(edge.to) {
                        stack.push((edge.to, 0));
                    }
                }
                None => order.push(block),
            }
        }
        order.reverse();
        order
    }
}
