//! The oracle: runs a case one work-item at a time, and shares no code with the compiler.
//!
//! It also checks that the case has one right result. Overflow, a stray index, an unset value, a data
//! race and a barrier that not everyone meets are all [`Fault`]s. So the generator and the reducer
//! need not prove anything about what they produce.

mod arithmetic;
mod evaluate;
mod flatten;
mod item;
mod shared;

use std::{array, ptr};

use crosscl_tests::Range;

use self::flatten::Code;
use self::item::Item;
pub use self::shared::Shared;
use crate::case::{Case, Statement, Storage};
use crate::expression::Expression;
use crate::types::{Scalar, Space, Type};

/// How many instructions a whole launch may take.
const STEP_LIMIT: usize = 600_000;

/// How far from its pointer a kernel may touch a buffer, in bytes.
const GLOBAL_REACH: usize = 300_000;
const CONSTANT_REACH: usize = 4_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Signed arithmetic overflowed.
    Overflow,
    /// An index was out of bounds, as none below this length would be.
    Index(usize),
    /// Anything else that the specification leaves open.
    Undefined,
    /// The launch takes too long to be worth keeping.
    TooSlow,
}

/// A problem and the addresses of the nodes where it arose.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub problem: Problem,
    pub statement: *const Statement,
    pub expression: *const Expression,
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self {
            problem,
            statement: ptr::null(),
            expression: ptr::null(),
        }
    }
}

impl Fault {
    /// Blames `expression`, unless a part of it has been blamed.
    fn in_expression(mut self, expression: &Expression) -> Self {
        if self.expression.is_null() {
            self.expression = expression;
        }
        self
    }

    fn in_statement(mut self, statement: &Statement) -> Self {
        self.statement = statement;
        self
    }
}

/// The index space, with three dimensions and a local size.
struct Geometry {
    global: [usize; 3],
    local: [usize; 3],
    offset: [usize; 3],
    groups: [usize; 3],
}

impl Geometry {
    /// A kernel whose local size is open uses no groups, so each of its items may have its own.
    fn new(range: &Range) -> Self {
        let pad = |sizes: &[usize], unused| array::from_fn(|d| *sizes.get(d).unwrap_or(&unused));
        let (global, local): ([usize; 3], [usize; 3]) =
            (pad(&range.global, 1), pad(&range.local, 1));
        Self {
            global,
            local,
            offset: pad(&range.offset, 0),
            groups: array::from_fn(|d| global[d].div_ceil(local[d])),
        }
    }
}

/// What the interpreter derives once from a variable's declaration.
#[derive(Default)]
struct Storing {
    /// Where its own leaves start among a work-item's.
    start: usize,
    /// The leaf positions that may be touched, in the variable or in the memory that it points to.
    bounds: std::ops::Range<i64>,
    /// The scalars of one element of its buffer.
    scalars: Vec<Scalar>,
}

/// The group that is running.
#[derive(Default)]
struct Group {
    index: usize,
    id: [usize; 3],
    size: [usize; 3],
    local: Shared,
    local_epoch: usize,
    global_epoch: usize,
}

struct Machine<'a> {
    case: &'a Case,
    code: &'a Code<'a>,
    geometry: Geometry,
    storing: Vec<Storing>,
    private_leaves: usize,
    global: Shared,
    group: Group,
    steps: usize,
}

/// Runs the launch, and returns global memory as it ends.
pub fn run(case: &Case) -> Result<Shared, Fault> {
    let code = flatten::flatten(case);
    let mut machine = Machine::new(case, &code);
    for (index, id) in points(machine.geometry.groups).enumerate() {
        machine.run_group(index, id)?;
    }
    Ok(machine.global)
}

/// The hash whose changes an atomic operation adds to its tally.
pub fn scramble(value: u32) -> u32 {
    (value ^ value >> 7).wrapping_mul(value)
}

fn points([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..width * height * depth).map(move |n| [n % width, n / width % height, n / width / height])
}

impl<'a> Machine<'a> {
    fn new(case: &'a Case, code: &'a Code<'a>) -> Self {
        let mut private_leaves = 0;
        let mut storing = Vec::new();
        for variable in &case.variables {
            let mut entry = Storing {
                start: private_leaves,
                bounds: 0..variable.ty.leaves() as i64,
                scalars: Vec::new(),
            };
            match (&variable.storage, &variable.ty) {
                (Storage::LocalPointer(length), Type::Pointer(_, element)) => {
                    entry.bounds = 0..(length * element.leaves()) as i64;
                }
                (Storage::Buffer(_), Type::Pointer(space, element)) => {
                    let bytes = match space {
                        Space::Constant => CONSTANT_REACH,
                        _ => GLOBAL_REACH,
                    };
                    let reach = (bytes / element.bytes() * element.leaves()) as i64;
                    entry.bounds = -reach..reach;
                    entry.scalars = element.layout().iter().map(|leaf| leaf.1).collect();
                }
                (Storage::Local | Storage::Alias(_), _) => {}
                _ => private_leaves += variable.ty.leaves(),
            }
            storing.push(entry);
        }
        Self {
            case,
            code,
            geometry: Geometry::new(&case.range),
            storing,
            private_leaves,
            global: Shared::default(),
            group: Group::default(),
            steps: 0,
        }
    }

    fn run_group(&mut self, index: usize, id: [usize; 3]) -> Result<(), Fault> {
        let Geometry { global, local, .. } = self.geometry;
        let size = array::from_fn(|d| local[d].min(global[d] - id[d] * local[d]));
        self.group = Group {
            index,
            id,
            size,
            ..Group::default()
        };
        let new_item = |(index, id)| Item::new(self, index, id);
        let mut items: Vec<Item> = points(size).enumerate().map(new_item).collect();
        loop {
            let stops = (items.iter_mut().map(|item| self.resume(item)))
                .collect::<Result<Vec<_>, Fault>>()?;
            let Some(barrier) = stops.iter().flatten().next() else {
                return Ok(());
            };
            let agrees = |stop: &Option<_>| stop.as_ref().is_some_and(|stop| barrier.meets(stop));
            if !stops.iter().all(agrees) {
                return Err(Fault::from(Problem::Undefined).in_statement(barrier.statement));
            }
            self.group.local_epoch += 1;
            self.group.global_epoch += usize::from(barrier.orders_global);
        }
    }
}
