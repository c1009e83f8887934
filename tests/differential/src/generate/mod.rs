//! Makes a kernel and its launch from a seed.
//!
//! The generator aims at well-defined code without proving it: it tracks which values are uniform and
//! where all of a group's items run together, and gives each item its own places to store to.
//! [`repair`] mends what is left. Each kernel draws its own mix of features, because a fault that
//! needs a simple kernel, or many of one construct, hides in an even mix.

mod control;
mod helpers;
mod index;
mod launch;
mod loops;
mod memory;
mod sharing;
mod value;

use std::mem;

use fastrand::Rng;

use self::memory::{Counters, Output};
use crate::case::{Block, Case, Statement, Storage, Variable};
use crate::expression::{Comparison, Expression, Operation};
use crate::interpret;
use crate::repair::repair;
use crate::types::{Scalar, Type};

/// Appends statements of one kind to a block, or returns false if the scope has no room for them.
type Maker = fn(&mut Generator, &mut Block) -> bool;

/// Each kind of statement, and its usual weight.
const MAKERS: &[(u32, Maker)] = &[
    (10, Generator::declaration),
    (10, Generator::assignment),
    (6, Generator::observation),
    (3, Generator::aggregate),
    (8, Generator::store),
    (3, Generator::neighbour_loads),
    (2, Generator::guarded_load),
    (3, Generator::atomic),
    (1, Generator::raise_flag),
    (2, Generator::chosen_pointer),
    (9, Generator::branch),
    (2, Generator::switch),
    (7, Generator::exit),
    (1, Generator::escapable_block),
    (1, Generator::irreducible_loop),
    (3, Generator::call),
    (6, Generator::counted_loop),
    (3, Generator::data_loop),
    (2, Generator::grid_stride_loop),
    (2, Generator::pointer_loop),
    (2, Generator::uneven_barrier_loop),
    (4, Generator::lone_barrier),
    (10, Generator::exchange),
    (4, Generator::collective),
    (2, Generator::global_exchange),
];

/// A place or value that code in the current scope may use.
#[derive(Clone)]
struct Binding {
    place: Expression,
    /// It is the same for all the items of a group that read it together.
    uniform: bool,
    writable: bool,
}

/// Local memory that is set, and that nobody writes between the surrounding barriers.
#[derive(Clone)]
struct SharedArray {
    base: Expression,
    length: usize,
}

/// Who may take a `break`, `continue` or `return`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Nobody,
    /// The whole group or none of it, because barriers follow.
    Together,
    Anybody,
}

#[derive(Clone)]
struct Scope {
    /// The helper being written, or `None` in the kernel.
    function: Option<usize>,
    /// The item's number in the launch. No two items share one.
    item: Expression,
    /// The item's number in its group, in kernels that use groups.
    local_item: Option<Expression>,
    /// A hash of everything observed, which ends up in an output.
    checksum: Expression,
    bindings: Vec<Binding>,
    /// The small counters of the loops around.
    counters: Vec<Binding>,
    /// Pointers that may be read at any index.
    inputs: Vec<Expression>,
    shared: Vec<SharedArray>,
    atomics: Vec<Counters>,
    /// All of the group's items are here together.
    converged: bool,
    may_break: Exit,
    may_continue: Exit,
    may_return: Exit,
    /// Labels that any item may jump forward to.
    escapes: Vec<usize>,
    depth: usize,
    /// About how often code here runs, over the whole launch.
    runs: usize,
}

struct Generator {
    random: Rng,
    case: Case,
    scope: Scope,
    weights: Vec<u32>,
    /// The numbers that this kernel computes with.
    palette: Vec<Type>,
    size_t: Scalar,
    /// The type of most of its indices.
    index_type: Scalar,
    /// How deep its expressions go.
    depth: usize,
    uses_groups: bool,
    uses_barriers: bool,
    /// Item numbers are `(z * height + y) * pitch + x`, and lie below `span`.
    pitch: usize,
    span: usize,
    outputs: Vec<Output>,
    argument_count: usize,
    label_count: usize,
    statements_left: usize,
}

/// The case of `seed`, for a device whose pointers have `pointer_bits`.
pub fn generate(seed: u64, pointer_bits: u32) -> Case {
    let mut random = Rng::with_seed(seed);
    loop {
        let mut generator = Generator::new(random.fork(), seed, pointer_bits);
        generator.kernel();
        let mut case = generator.case;
        if repair(&mut case) {
            drop_spare_barriers(&mut case, &mut random);
            return case;
        }
    }
}

/// The generator puts barriers on both sides of every exchange, and people leave out those they can.
fn drop_spare_barriers(case: &mut Case, random: &mut Rng) {
    for _ in 0..3 {
        let mut candidate = case.clone();
        let dropped = candidate.find_statement(|block, at| {
            let drops = matches!(block[at], Statement::Barrier { .. }) && random.u8(..4) == 0;
            if drops {
                block.remove(at);
            }
            drops
        });
        if dropped && interpret::run(&candidate).is_ok() {
            *case = candidate;
        }
    }
}

impl Scope {
    fn new(function: Option<usize>, runs: usize) -> Self {
        Self {
            function,
            item: Expression::literal(Scalar::Int, 0),
            local_item: None,
            checksum: Expression::literal(Scalar::Uint, 0),
            bindings: Vec::new(),
            counters: Vec::new(),
            inputs: Vec::new(),
            shared: Vec::new(),
            atomics: Vec::new(),
            converged: true,
            may_break: Exit::Nobody,
            may_continue: Exit::Nobody,
            may_return: Exit::Together,
            escapes: Vec::new(),
            depth: 0,
            runs,
        }
    }
}

impl Generator {
    fn new(mut random: Rng, seed: u64, pointer_bits: u32) -> Self {
        let size_t = match pointer_bits {
            32 => Scalar::Size32,
            _ => Scalar::Size64,
        };
        let range = launch::random_range(&mut random);
        let has_groups = !range.local.is_empty();
        let uses_groups = has_groups && random.u8(..6) != 0;
        let uneven = range.has_uneven_groups();
        let weight = |(usual, _): &(u32, Maker)| usual * [0, 1, 1, 3][random.usize(..4)];
        Self {
            weights: MAKERS.iter().map(weight).collect(),
            palette: value::random_palette(&mut random),
            size_t,
            index_type: [Scalar::Int, Scalar::Int, Scalar::Uint, size_t][random.usize(..4)],
            depth: random.usize(1..=3),
            uses_groups,
            uses_barriers: uses_groups && random.u8(..4) != 0,
            pitch: range.global[0] + [0, 0, 3][random.usize(..3)],
            span: 0,
            outputs: Vec::new(),
            argument_count: 0,
            label_count: 0,
            statements_left: [3, 5, 8, 12, 20, 32][random.usize(..6)],
            scope: Scope::new(None, range.global.iter().product()),
            case: Case {
                seed,
                modern: uneven || random.u8(..8) == 0,
                requires_group_size: has_groups && !uneven && random.u8(..8) == 0,
                range,
                structs: Vec::new(),
                variables: Vec::new(),
                helpers: Vec::new(),
                body: Vec::new(),
            },
            random,
        }
    }

    fn kernel(&mut self) {
        let mut body = Block::new();
        self.open_function(&mut body);
        self.declare_arguments();
        if self.uses_barriers {
            self.declare_shared(&mut body);
            let later = self.random.usize(0..=self.statements_left / 3);
            self.statements_left -= later;
            self.spend_statements(&mut body);
            self.statements_left = later;
            self.observe_shared(&mut body);
        }
        self.scope.may_return = Exit::Anybody;
        match self.random.u8(..5) {
            0 => {
                let guard = self.range_guard();
                let rest = self.nested(|this, block| {
                    this.scope.converged = false;
                    this.finish_kernel(block);
                });
                body.push(Statement::when(guard, rest));
            }
            1 => {
                let guard = self.range_guard();
                body.push(Statement::when(!guard, [Statement::Return(None)]));
                self.finish_kernel(&mut body);
            }
            _ => self.finish_kernel(&mut body),
        }
        self.case.body = body;
    }

    fn finish_kernel(&mut self, block: &mut Block) {
        self.spend_statements(block);
        self.observe_bindings(0, block);
        self.store_checksum(block);
    }

    /// Defines the item numbers and the checksum of the function that the scope is in.
    fn open_function(&mut self, block: &mut Block) {
        let item = self.item_number();
        self.scope.item = self.define(item, block);
        if self.uses_groups {
            let local_item = self.local_item_number();
            self.scope.local_item = Some(self.define(local_item, block));
        }
        let start = Expression::literal(Scalar::Uint, self.random.i128(0..100));
        self.scope.checksum = self.define(start, block);
    }

    fn spend_statements(&mut self, block: &mut Block) {
        while self.statements_left > 0 {
            self.statement(block);
        }
    }

    fn statement(&mut self, block: &mut Block) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let total: u32 = self.weights.iter().sum();
        for _ in 0..10 {
            let mut ticket = self.random.u32(..=total);
            let winner = self.weights.iter().position(|&weight| {
                let wins = ticket < weight;
                ticket = ticket.saturating_sub(weight);
                wins
            });
            if winner.is_some_and(|winner| MAKERS[winner].1(self, block)) {
                return;
            }
        }
        self.observation(block);
    }

    /// Appends a few statements: at least one, however many the kernel has left.
    fn statements(&mut self, block: &mut Block) {
        for _ in 0..self.random.usize(1..=4).min(self.statements_left.max(1)) {
            self.statement(block);
        }
    }

    /// Whether a statement here may hold others.
    fn may_nest(&self) -> bool {
        self.scope.depth < 4 && (self.statements_left > 0 || self.scope.depth == 0)
    }

    /// Builds a block, and then forgets what `fill` did to the scope.
    fn nested(&mut self, fill: impl FnOnce(&mut Self, &mut Block)) -> Block {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let mut block = Block::new();
        fill(self, &mut block);
        self.scope = outer;
        block
    }

    /// Appends a few statements, and observes what they declared.
    fn body(&mut self, block: &mut Block) {
        let known = self.scope.bindings.len();
        self.statements(block);
        self.observe_bindings(known, block);
    }

    fn variable(&mut self, ty: Type, storage: Storage, initial: Option<Vec<u64>>) -> Expression {
        self.case.variables.push(Variable {
            ty: ty.clone(),
            storage,
            owner: self.scope.function,
            initial,
        });
        Expression::new(ty, Operation::Variable(self.case.variables.len() - 1), [])
    }

    /// A new private variable that holds `value`.
    fn define(&mut self, value: Expression, block: &mut Block) -> Expression {
        let variable = self.variable(value.ty.clone(), Storage::Private, None);
        block.push(Statement::assign(&variable, value));
        variable
    }

    fn bind(&mut self, place: &Expression, uniform: bool, writable: bool) {
        self.scope.bindings.push(Binding {
            place: place.clone(),
            uniform,
            writable,
        });
    }

    fn label(&mut self) -> usize {
        self.label_count += 1;
        self.label_count
    }

    fn percent(&mut self, chance: u8) -> bool {
        self.random.u8(..100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// One of the scope's `list` that is `suitable`, if any is.
    fn pick_from<T: Clone>(
        &mut self,
        list: fn(&Scope) -> &Vec<T>,
        suitable: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let choices: Vec<&T> = list(&self.scope)
            .iter()
            .filter(|item| suitable(item))
            .collect();
        self.random.choice(choices).cloned()
    }

    fn comparison(&mut self) -> Comparison {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        self.pick(&[
            Less,
            Less,
            LessOrEqual,
            Greater,
            GreaterOrEqual,
            Equal,
            NotEqual,
        ])
    }

    /// Runs `fill` in another scope, and comes back to this one.
    fn in_scope<R>(&mut self, scope: Scope, fill: impl FnOnce(&mut Self) -> R) -> R {
        let outer = mem::replace(&mut self.scope, scope);
        let result = fill(self);
        self.scope = outer;
        result
    }
}
