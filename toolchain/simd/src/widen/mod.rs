//! Writes a body out for a whole tile.

mod atomic;
mod divide;
mod exchange;
mod fixed;
mod interleave;
mod memory;
mod parts;
mod pure;
mod runs;
mod serial;
mod sub_group;
mod transpose;

use cranelift_entity::SecondaryMap;

use self::parts::{Part, Parts};
use crate::Options;
use crate::analysis::use_counts;
use crate::group::GroupValues;
use crate::ir::{Block, Builder, Function, IntPredicate, Op, Pseudo, Terminator, Type, Value};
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
    /// Whether the global id of each vector's first lane is known to be a multiple of the lanes.
    pub starts_aligned: bool,
}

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
        widener.b.block = blocks[block];
        widener.b.blocks[blocks[block]].trips = f.blocks[block].trips;
        for &parameter in &f.blocks[block].parameters {
            widener.define_bundles(parameter, |w, bundle| {
                let ty = w.part_type(parameter);
                w.b.add_parameter(blocks[block], ty.with_lanes(ty.lanes * bundle.rows))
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
                Op::Atomic(..) if self.can_unroll(value) => self.unrolled_atomic(value),
                &Op::SubGroup(op) => self.sub_group(value, op),
                op if op.needs_mask() => self.serial(value, &instructions[position..]),
                Op::Result(_) => {}
                &Op::Pseudo(pseudo) => self.pseudo(value, pseudo)?,
                Op::Fence(_) => _ = self.b.emit(self.f.op(value).clone(), Type::VOID, &[]),
                Op::Prefetch => self.prefetch(self.f.args(value)[0]),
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
            Pseudo::FirstRow => {
                self.define_bundles(value, |w, bundle| w.as_bundle_of(args[0], value, bundle))
            }
            Pseudo::Exists => self.define(value, |w, _| {
                let lanes = w.b.ints(Type::I32, 0..w.tile.lanes.into());
                let existing = w.b.splat(place.existing, w.tile.lanes);
                w.b.compare(IntPredicate::Slt, lanes, existing)
            }),
            Pseudo::Expect => {
                let holds = self.reduce(&Op::All, args[0], self.bundles(args[0]));
                let give_up = place.give_up.ok_or("a body that must finish gives up")?;
                self.b.require(holds, give_up, Some(true));
            }
            Pseudo::Get(_) | Pseudo::Set(_) | Pseudo::PureCall(_) => {
                return Err(format!("{pseudo:?} cannot be widened"));
            }
        }
        Ok(())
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
                for bundle in self.bundles(parameter) {
                    edge.args.push(self.as_bundle_of(arg, parameter, bundle));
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
