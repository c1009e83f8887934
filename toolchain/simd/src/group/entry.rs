//! Puts the entry point together: a loop over groups, around the graph of regions.

use crosscl_abi::kernel::Signature;

use super::items::Items;
use super::launch::{GroupValues, load_arguments};
use super::regions::Region;
use crate::Error;
use crate::cleanup::{hoist_invariants, simplify};
use crate::ir::{Block, Builder, Function, IntPredicate, Op, Space, Terminator, Type, Value};
use crate::plan::Plan;
use crate::prepare::ItemMemory;
use crate::tile::{Bodies, Body, Setting};

/// A region, with the code that runs it for tiles of work-items.
pub struct Piece {
    pub region: Region,
    pub bodies: Bodies,
}

/// The largest value that is ever loaded or stored whole, a `double16`.
const DUMMY_BYTES: u64 = 128;

pub fn assemble(plan: &Plan, signature: &Signature) -> Result<Function, Error> {
    let Plan {
        pieces, options, ..
    } = plan;
    let first_region = &pieces[0].region.function;
    let mut function = Function::with_word(first_region.word);
    let (entry, word) = (function.entry, function.word);
    let [block, launch, local, private, first] = [
        Space::Constant,
        Space::Constant,
        Space::Local,
        Space::Private,
        Space::Constant,
    ]
    .map(|space| function.add_parameter(entry, Type::pointer(space)));
    let count = function.add_parameter(entry, word);

    let mut b = Builder::new(&mut function, entry);
    let [state, dummy] = [plan.state_bytes, DUMMY_BYTES].map(|size| {
        let op = Op::Stack { size, align: 16 };
        b.emit(op, Type::pointer(Space::Private), &[])
    });
    let types = parameter_types(first_region);
    let mut arguments = load_arguments(&mut b, signature, &types, block, local);
    arguments.extend([local, state]);

    let mut group = GroupValues::load(&mut b, launch, first, &options.assumes);
    let (start, one) = (group.group_id[0], b.word(1));
    let end = b.add(start, count);
    b.repeat([start, end, one], |b, x| {
        group.enter(b, x);
        let items = Items {
            group: &group,
            layout: plan.layout,
            memory: plan.memory,
            private,
            dummy,
            has_barriers: pieces.len() > 1,
            options,
        };
        run_regions(b, pieces, &items, &arguments, state)
    })?;
    b.terminate(Terminator::Return(Default::default()));
    Ok(function)
}

/// A loop over the tiles of one row, with `body` alone in it, for estimating its time.
pub fn trial(body: &Body, setting: &Setting, memory: ItemMemory) -> Result<Function, Error> {
    let mut function = Function::with_word(body.function.word);
    let (entry, word) = (function.entry, function.word);
    let types = parameter_types(&body.function).into_iter();
    let given: Vec<Value> = types.map(|ty| function.add_parameter(entry, ty)).collect();
    let anywhere = function.add_parameter(entry, Type::pointer(Space::Private));
    let anything = function.add_parameter(entry, word);
    let mut b = Builder::new(&mut function, entry);
    let mut group = GroupValues::load(&mut b, anywhere, anywhere, &setting.options.assumes);
    group.enter(&mut b, anything);
    let items = Items {
        group: &group,
        layout: setting.layout,
        memory,
        private: anywhere,
        dummy: anywhere,
        has_barriers: setting.has_barriers,
        options: setting.options,
    };
    let (zero, width) = (b.word(0), b.word(body.tile.width().into()));
    b.repeat([zero, anything, width], |b, x| {
        let done = b.add_block();
        items.emit(b, body, &given, [x, anything, anything], width, Some(done))?;
        b.jump(done, &[]);
        b.block = done;
        Ok(())
    })?;
    b.terminate(Terminator::Return(Default::default()));
    simplify(&mut function);
    hoist_invariants(&mut function);
    Ok(function)
}

fn parameter_types(function: &Function) -> Vec<Type> {
    let parameters = function.blocks[function.entry].parameters.iter();
    parameters.map(|&value| function.ty(value)).collect()
}

fn run_regions(
    b: &mut Builder,
    pieces: &[Piece],
    items: &Items,
    arguments: &[Value],
    state: Value,
) -> Result<(), Error> {
    let blocks: Vec<Block> = pieces.iter().map(|_| b.add_block()).collect();
    let end = b.add_block();
    b.jump(blocks[0], &[]);
    for (Piece { region, bodies }, &block) in pieces.iter().zip(&blocks) {
        b.block = block;
        b.location = None;
        // Inputs are read before any work-item can overwrite them.
        let mut given = arguments.to_vec();
        let types = parameter_types(&region.function);
        for (&offset, &ty) in region.inputs.iter().zip(&types[arguments.len()..]) {
            let address = b.offset_by(state, offset);
            given.push(b.load(ty, address, 1));
        }
        let none_yet = b.int(Type::I32, -1);
        b.store(state, none_yet, 4);

        items.run(b, bodies, &given)?;

        let target = |successor: Option<usize>| successor.map_or(end, |number| blocks[number]);
        let next = b.load(Type::I32, state, 4);
        for &successor in region.successors.iter().skip(1) {
            let number = successor.map_or(-1, |number| number as i64);
            let is_other = b.compare_with(IntPredicate::Ne, next, number);
            b.require(is_other, target(successor), None);
        }
        b.jump(target(region.successors.first().copied().flatten()), &[]);
    }
    b.block = end;
    Ok(())
}
