//! A generated kernel with its launch.

use crosscl_tests::Range;

use crate::expression::{Expression, VariableId};
use crate::types::Type;

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub range: Range,
    /// Whether it is built as OpenCL C 3.0, which allows groups of uneven size, and not as 1.2.
    pub modern: bool,
    /// Whether the kernel has a `reqd_work_group_size` attribute.
    pub requires_group_size: bool,
    pub structs: Vec<Type>,
    /// The variables of all functions. One that nothing uses is not printed.
    pub variables: Vec<Variable>,
    /// A helper calls only helpers after it.
    pub helpers: Vec<Helper>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    pub storage: Storage,
    /// The helper that it belongs to, or `None` for the kernel.
    pub owner: Option<usize>,
    /// The leaves of its initialiser, or of the argument's value.
    pub initial: Option<Vec<u64>>,
}

#[derive(Clone, Debug)]
pub enum Storage {
    Private,
    Local,
    Constant,
    /// A parameter that is passed by value.
    Parameter,
    /// A kernel's pointer to this many elements of local memory.
    LocalPointer(usize),
    /// A kernel's pointer to a buffer, which is just large enough for what the kernel touches.
    Buffer(Buffer),
    /// A kernel's second pointer to the buffer of another variable.
    Alias(VariableId),
}

#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    pub contents: Contents,
    pub placement: Placement,
    pub restrict: bool,
}

/// What a buffer holds before the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Whole numbers below 16.
    Small,
    Finite,
    /// Floats may also be infinite or not numbers.
    Any,
}

/// Where a buffer lies between two pages that cannot be touched. Guard bytes fill the gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Placement {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug)]
pub struct Helper {
    pub parameters: Vec<VariableId>,
    pub result: Type,
    pub noinline: bool,
    pub body: Block,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub enum Statement {
    Assign {
        place: Expression,
        value: Expression,
    },
    /// With a `tally`, the change in a hash of the target is added to that place. Such changes sum to
    /// the same total in any order, if and only if the operation returns the right old values.
    Atomic {
        operation: Atomic,
        place: Expression,
        value: Expression,
        tally: Option<Expression>,
    },
    Call {
        place: Expression,
        helper: usize,
        arguments: Vec<Expression>,
    },
    If {
        condition: Expression,
        then: Block,
        otherwise: Block,
    },
    /// A `for` loop, whose `step` holds only assignments.
    For {
        condition: Expression,
        step: Block,
        body: Block,
    },
    DoWhile {
        body: Block,
        condition: Expression,
    },
    /// An arm without a value is the default.
    Switch {
        value: Expression,
        arms: Vec<(Option<i128>, Block)>,
    },
    Break,
    Continue,
    Return(Option<Expression>),
    Label(usize),
    Goto(usize),
    /// It always orders local memory.
    Barrier {
        orders_global: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Statement {
    pub fn assign(place: &Expression, value: Expression) -> Self {
        let place = place.clone();
        Self::Assign { place, value }
    }

    pub fn when(condition: Expression, then: impl Into<Block>) -> Self {
        Self::If {
            condition,
            then: then.into(),
            otherwise: Vec::new(),
        }
    }

    /// The expressions of this statement, but not of those inside it.
    pub fn expressions(&mut self) -> Vec<&mut Expression> {
        match self {
            Self::Assign { place, value } | Self::Atomic { place, value, .. } => vec![place, value],
            Self::Call {
                place, arguments, ..
            } => arguments.iter_mut().chain([place]).collect(),
            Self::If { condition, .. }
            | Self::For { condition, .. }
            | Self::DoWhile { condition, .. } => vec![condition],
            Self::Switch { value, .. } | Self::Return(Some(value)) => vec![value],
            _ => Vec::new(),
        }
    }

    pub fn blocks(&mut self) -> Vec<&mut Block> {
        match self {
            Self::If {
                then, otherwise, ..
            } => vec![then, otherwise],
            Self::For { step, body, .. } => vec![body, step],
            Self::DoWhile { body, .. } => vec![body],
            Self::Switch { arms, .. } => arms.iter_mut().map(|(_, body)| body).collect(),
            _ => Vec::new(),
        }
    }
}

impl Case {
    pub fn kernel_name(&self) -> String {
        format!("seed_{}", self.seed)
    }

    /// Calls `visit` with each statement's block and position, outer ones first, until it returns
    /// true. Only then may it have edited the block.
    pub fn find_statement(&mut self, mut visit: impl FnMut(&mut Block, usize) -> bool) -> bool {
        fn find(block: &mut Block, visit: &mut impl FnMut(&mut Block, usize) -> bool) -> bool {
            (0..block.len()).any(|at| {
                visit(block, at) || (block[at].blocks().into_iter()).any(|inner| find(inner, visit))
            })
        }
        let helpers = self.helpers.iter_mut().map(|helper| &mut helper.body);
        helpers
            .chain([&mut self.body])
            .any(|body| find(body, &mut visit))
    }

    /// Calls `visit` on each expression, outer ones first, until it returns true.
    pub fn find_expression(&mut self, mut visit: impl FnMut(&mut Expression) -> bool) -> bool {
        self.find_statement(|block, at| {
            (block[at].expressions().into_iter()).any(|root| root.find(&mut visit))
        })
    }
}
