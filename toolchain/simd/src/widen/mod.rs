//! Writes a body out for a whole tile.
//!
//! A uniform or strided value becomes one scalar, the first lane's, and a varying one a vector for each
//! column. Either is repeated for each row if it differs between rows. These are the value's *parts*.

mod atomic;
mod divide;
mod interleave;
mod memory;
mod serial;
mod transpose;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::Options;
use crate::analysis::{Shape, use_counts};
use crate::group::GroupValues;
use crate::ir::{
    BinaryOp, Block, Builder, CastOp, Function, IntPredicate, NoWrap, Op, Pseudo, Terminator, Type,
    Value,
};
use crate::tile::{Body, Tile};

/// Where a tile is, and what surrounds its code.
pub struct Place<'a> {
    pub group: &'a GroupValues,
    /// The local id of the tile's first work-item.
    pub local_id: [Value; 3],
    /// The number of lanes that exist, as an `i32`.
    pub existing: Value,
    /// [`Pseudo::ItemBlock`] for each row.
    pub item_blocks: Vec<Value>,
    pub item_slot: Value,
    pub dummy: Value,
    /// Where [`Pseudo::Expect`] goes when it fails.
    pub give_up: Option<Block>,
}

/// One vector of a tile.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Part {
    row: u16,
    column: u16,
}

type Parts = SmallVec<[Value; 4]>;

struct Widener<'a, 'f> {
    b: &'a mut Builder<'f>,
    body: &'a Body,
    f: &'a Function,
    tile: Tile,
    place: &'a Place<'a>,
    options: &'a Options,
    parts: SecondaryMap<Value, Parts>,
    uses: SecondaryMap<Value, u32>,
}

/// Appends `body`, whose parameters are `given`, and leaves the builder after it.
pub fn widen(
    b: &mut Builder,
    body: &Body,
    given: &[Value],
    place: &Place,
    options: &Options,
) -> Result<(), String> {
    let f = &body.function;
    let mut widener = Widener {
        b,
        body,
        f,
        tile: body.tile,
        place,
        options,
        parts: SecondaryMap::new(),
        uses: use_counts(f),
    };
    let order = f.reverse_postorder();
    let mut blocks = SecondaryMap::with_default(widener.b.block);
    for (&parameter, &value) in f.blocks[f.entry].parameters.iter().zip(given) {
        widener.parts[parameter].push(value);
    }
    for &block in &order[1..] {
        blocks[block] = widener.b.add_block();
        for &parameter in &f.blocks[block].parameters {
            widener.define(parameter, |w, _| {
                let ty = w.part_type(parameter);
                w.b.add_parameter(blocks[block], ty)
            });
        }
    }
    let end = widener.b.add_block();
    for block in order {
        widener.b.block = blocks[block];
        widener.block(block)?;
        widener.terminator(&f.blocks[block].terminator, &blocks, end)?;
    }
    b.block = end;
    b.location = None;
    Ok(())
}

impl Widener<'_, '_> {
    fn shape(&self, value: Value) -> Shape {
        self.body.shapes[value]
    }

    fn part_type(&self, value: Value) -> Type {
        match self.shape(value).stride {
            Some(_) => self.f.ty(value),
            None => self.f.ty(value).with_lanes(self.tile.lanes),
        }
    }

    /// The parts that a value of `shape` has.
    fn parts_of(&self, shape: Shape) -> impl Iterator<Item = Part> + use<> {
        let rows = if shape.rows { self.tile.rows } else { 1 };
        let columns = if shape.stride.is_none() {
            self.tile.columns
        } else {
            1
        };
        (0..rows).flat_map(move |row| (0..columns).map(move |column| Part { row, column }))
    }

    fn define(&mut self, value: Value, mut make: impl FnMut(&mut Self, Part) -> Value) {
        let parts = self.parts_of(self.shape(value));
        self.parts[value] = parts.map(|part| make(self, part)).collect();
    }

    /// The stored part of `value` that covers `part`.
    fn stored(&mut self, value: Value, part: Part) -> Value {
        let original = &self.f.values[value];
        if original.op.is_leaf() {
            return self.b.leaf(original.op.clone(), original.ty);
        }
        let shape = self.shape(value);
        let row = if shape.rows { part.row } else { 0 };
        let index = match shape.stride {
            Some(_) => row,
            None => row * self.tile.columns + part.column,
        };
        self.parts[value][usize::from(index)]
    }

    /// What the first lane of `part` has.
    fn scalar(&mut self, value: Value, part: Part) -> Value {
        let stored = self.stored(value, part);
        let Some(stride) = self.shape(value).stride else {
            return self.b.extract(stored, 0);
        };
        let ahead = stride.wrapping_mul((part.column * self.tile.lanes).into());
        match self.f.ty(value) {
            _ if ahead == 0 => stored,
            ty if ty.is_pointer() => self.b.offset_by(stored, ahead),
            _ => self.b.with(BinaryOp::Add, stored, ahead),
        }
    }

    /// What each lane of `part` has.
    fn vector(&mut self, value: Value, part: Part) -> Value {
        let (stored, lanes) = (self.stored(value, part), self.tile.lanes);
        let Some(stride) = self.shape(value).stride.filter(|_| lanes > 1) else {
            return stored;
        };
        if stride == 0 {
            return self.b.splat(stored, lanes);
        }
        let own = part.column * lanes..(part.column + 1) * lanes;
        let steps = own.map(|lane| stride.wrapping_mul(lane.into()));
        let ty = self.f.ty(value);
        if ty.is_pointer() {
            let fits = stride.unsigned_abs() < 1 << 20;
            let steps = self
                .b
                .ints(if fits { Type::I32 } else { self.f.word }, steps);
            return self.b.offset(stored, steps);
        }
        let (start, steps) = (self.b.splat(stored, lanes), self.b.ints(ty, steps));
        self.b.add(start, steps)
    }

    /// `value` in the form of a part of `like`.
    fn as_part_of(&mut self, value: Value, like: Value, part: Part) -> Value {
        match self.shape(like).stride {
            Some(_) => self.scalar(value, part),
            None => self.vector(value, part),
        }
    }

    /// The mask of an effect, unless it is known to be true: a block is not run for nobody.
    fn mask_of(&self, value: Value) -> Option<Value> {
        let mask = *self.f.args(value).last()?;
        (!self.shape(mask).is_uniform()).then_some(mask)
    }

    /// Whether `condition` holds for any, or for all, of the work-items in `parts`.
    fn reduce(&mut self, op: &Op, condition: Value, parts: impl Iterator<Item = Part>) -> Value {
        let join = if *op == Op::Any {
            Builder::or
        } else {
            Builder::and
        };
        let stored: Parts = parts.map(|part| self.stored(condition, part)).collect();
        let joined = (stored[1..].iter()).fold(stored[0], |left, &right| join(self.b, left, right));
        match self.b.ty(joined).is_vector() {
            true => self.b.emit(op.clone(), Type::BOOL, &[joined]),
            false => joined,
        }
    }

    /// Whether any work-item of `row` is in `mask`.
    fn row_is_active(&mut self, mask: Option<Value>, row: u16) -> Value {
        let Some(mask) = mask.filter(|&mask| self.shape(mask).rows) else {
            return self.b.truth(true);
        };
        let parts = self
            .parts_of(self.shape(mask))
            .filter(|part| part.row == row);
        self.reduce(&Op::Any, mask, parts)
    }

    fn block(&mut self, block: Block) -> Result<(), String> {
        let instructions = &self.f.blocks[block].instructions;
        let groups = self.find_groups(instructions);
        for (position, &value) in instructions.iter().enumerate() {
            self.b.location = self.f.values[value].location;
            match self.f.op(value) {
                _ if groups.contains(value) => self.grouped(&groups, value),
                Op::Load(access) if access.is_plain() => self.load(value, *access),
                Op::Store(access) if access.is_plain() => self.store(value, *access),
                &Op::Atomic(op, ordering) if self.can_combine(value, op) => {
                    self.combined_atomic(value, op, ordering);
                }
                op if op.needs_mask() => self.serial(value, &instructions[position..]),
                Op::Result(_) => {}
                &Op::Pseudo(pseudo) => self.pseudo(value, pseudo)?,
                Op::Fence(_) => _ = self.b.emit(self.f.op(value).clone(), Type::VOID, &[]),
                Op::Prefetch => {}
                _ => self.pure(value),
            }
        }
        Ok(())
    }

    fn pseudo(&mut self, value: Value, pseudo: Pseudo) -> Result<(), String> {
        let (args, place) = (self.f.args(value), self.place);
        match pseudo {
            Pseudo::Lane => self.define(value, |w, _| w.b.zero(w.f.ty(value))),
            Pseudo::ItemSlot => self.define(value, |_, _| place.item_slot),
            Pseudo::ItemBlock => {
                self.define(value, |_, part| place.item_blocks[usize::from(part.row)])
            }
            Pseudo::FirstLane => self.define(value, |w, part| w.scalar(args[0], part)),
            Pseudo::FirstRow => self.define(value, |w, part| w.as_part_of(args[0], value, part)),
            Pseudo::Exists => self.define(value, |w, _| {
                let lanes = w.b.ints(Type::I32, 0..w.tile.lanes.into());
                let existing = w.b.splat(place.existing, w.tile.lanes);
                w.b.compare(IntPredicate::Slt, lanes, existing)
            }),
            Pseudo::Expect => {
                let holds = self.reduce(&Op::All, args[0], self.parts_of(self.shape(args[0])));
                let give_up = place.give_up.ok_or("a body that must finish gives up")?;
                self.b.require(holds, give_up, Some(true));
            }
            Pseudo::Get(_) | Pseudo::Set(_) | Pseudo::PureCall(_) => {
                return Err(format!("{pseudo:?} cannot be widened"));
            }
        }
        Ok(())
    }

    fn pure(&mut self, value: Value) {
        let (op, args) = (self.f.op(value), self.f.args(value));
        let ty = self.part_type(value);
        let is_varying = self.shape(value).stride.is_none();
        self.define(value, |w, part| {
            if matches!(op, Op::Any | Op::All) && !w.f.ty(args[0]).is_vector() {
                return w.reduce(op, args[0], w.parts_of(w.shape(args[0])));
            }
            // A vector operation may keep a scalar condition or base.
            let operand = |index: usize| match (op, index) {
                (Op::Select | Op::Offset, 0) if w.shape(args[0]).is_scalar() => {
                    w.scalar(args[0], part)
                }
                _ => w.as_part_of(args[index], value, part),
            };
            let operands: Parts = (0..args.len()).map(operand).collect();
            match *op {
                Op::Query(query, dimension) => {
                    let dimension = usize::from(dimension);
                    let id =
                        w.b.with(BinaryOp::Add, w.place.local_id[dimension], part.row.into());
                    w.place.group.answer(w.b, query, dimension, id)
                }
                Op::Binary(op, _) if divide::is_division(op) => {
                    divide::divide(w.b, op, operands[0], operands[1], &w.options.machine)
                }
                // A promise not to wrap is for work-items that run, and the first lane may be off.
                Op::Binary(op, _) if !is_varying => {
                    w.b.emit(Op::Binary(op, NoWrap::default()), ty, &operands)
                }
                Op::Cast(CastOp::ExtendNonNegative) => {
                    w.b.cast(CastOp::SignExtend, operands[0], ty)
                }
                Op::Offset if !ty.is_vector() => {
                    let bytes = w.b.resize(CastOp::SignExtend, operands[1], w.f.word);
                    w.b.offset(operands[0], bytes)
                }
                _ => w.b.emit(op.clone(), ty, &operands),
            }
        });
    }

    fn terminator(
        &mut self,
        original: &Terminator,
        blocks: &SecondaryMap<Block, Block>,
        end: Block,
    ) -> Result<(), String> {
        let mut terminator = original.clone();
        for edge in terminator.edges_mut() {
            let passed = std::mem::take(&mut edge.args);
            for (arg, &parameter) in passed.into_iter().zip(&self.f.blocks[edge.to].parameters) {
                for part in self.parts_of(self.shape(parameter)) {
                    edge.args.push(self.as_part_of(arg, parameter, part));
                }
            }
            edge.to = blocks[edge.to];
        }
        match &mut terminator {
            Terminator::Branch { condition, .. } if !self.shape(*condition).is_uniform() => {
                return Err(format!("a branch on {condition} is still divergent"));
            }
            Terminator::Branch { condition, .. } => {
                *condition = self.stored(*condition, Part { row: 0, column: 0 });
            }
            Terminator::Jump(_) => {}
            Terminator::Return(_) | Terminator::Unreachable => {
                terminator = Terminator::Jump(crate::ir::Edge::to(end));
            }
        }
        self.b.terminate(terminator);
        Ok(())
    }
}
