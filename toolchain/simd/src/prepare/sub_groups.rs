//! Makes sub-groups of the lanes of a vector.
//!
//! A sub-group is a run of work-items in linear order, so the group is *flattened*: it runs as one row,
//! and the local ids come from the place in that row. Each tile is then one vector and one sub-group.

use cranelift_entity::EntitySet;

use crate::Options;
use crate::analysis::{Axes, Cfg, Divergence, Loops};
use crate::cleanup::{merge_returns, normalise_loops};
use crate::ir::{BinaryOp, Builder, CastOp, Function, Op, Pseudo, Query, SubGroup, Type, Value};

pub fn uses_sub_groups(kernel: &Function) -> bool {
    kernel
        .instructions()
        .any(|value| matches!(kernel.op(value), Op::SubGroup(_)))
}

/// The instructions that the work-items of a sub-group are known to run all together or not at all.
pub fn converged_instructions(kernel: &Function) -> EntitySet<Value> {
    let mut converged = EntitySet::new();
    if Loops::new(&Cfg::new(kernel)).reducible {
        let mut kernel = kernel.clone();
        merge_returns(&mut kernel);
        normalise_loops(&mut kernel);
        let Divergence { cfg, partial, .. } = Divergence::new(&kernel, Axes::Group);
        let whole = cfg.order.iter().filter(|&&block| !partial.contains(block));
        converged.extend(whole.flat_map(|&block| kernel.blocks[block].values()));
    }
    converged
}

/// Gives `kernel` sub-groups of `size`, and returns the options to compile it with.
pub fn form_sub_groups(kernel: &mut Function, size: u16, options: &Options) -> Options {
    let is_flat = options.extent(1) == Some(1) && options.extent(2) == Some(1);
    let mut options = options.clone();
    options.assumes.sub_group_size = Some(size.into());
    let known = options.assumes.local_size;
    let keeps_ids = size == 1 || (is_flat && options.assumes.small);
    kernel.rewrite(|b, value| {
        let (args, ids) = (b.args(value).to_vec(), Ids { known });
        Some(match *b.op(value) {
            Op::SubGroup(SubGroup::Size) => b.int(Type::I32, size.into()),
            Op::SubGroup(op) if size == 1 => match op {
                SubGroup::Id => ids.linear(b),
                SubGroup::Shuffle => args[0],
                SubGroup::Ballot => b.cast(CastOp::ZeroExtend, args[0], Type::I32),
                SubGroup::Barrier => b.undef(Type::VOID),
                SubGroup::Lane | SubGroup::Size => b.zero(Type::I32),
            },
            Op::SubGroup(SubGroup::Lane) => b.pseudo(Pseudo::Lane, Type::I32, &[]),
            Op::SubGroup(SubGroup::Id) => {
                let place = query(b, Query::LocalId, 0);
                let first = b.pseudo(Pseudo::FirstLane, Type::I32, &[place]);
                b.with(BinaryOp::LShr, first, size.ilog2().into())
            }
            Op::Query(Query::LocalId, dimension) if !keeps_ids => ids.local(b, dimension),
            Op::Query(Query::GlobalId, dimension) if !keeps_ids => {
                let word = b.function.word;
                let [group, size, offset] = [
                    Query::GroupId,
                    Query::EnqueuedLocalSize,
                    Query::GlobalOffset,
                ]
                .map(|asked| b.emit(Op::Query(asked, dimension), word, &[]));
                let size = known.map_or(size, |known| b.word(known[usize::from(dimension)].into()));
                let (before, local) = (b.mul(group, size), ids.local(b, dimension));
                let origin = b.add(before, offset);
                b.add(origin, local)
            }
            _ => return None,
        })
    });
    if size > 1 {
        options.assumes.local_size = known.map(|size| [size.iter().product(), 1, 1]);
    }
    options
}

struct Ids {
    known: Option<[u32; 3]>,
}

impl Ids {
    fn size(&self, b: &mut Builder, dimension: u8) -> Value {
        match self.known {
            Some(size) => b.int(Type::I32, size[usize::from(dimension)].into()),
            None => query(b, Query::LocalSize, dimension),
        }
    }

    /// The linear local id, in a group that is not flattened.
    fn linear(&self, b: &mut Builder) -> Value {
        (0..3).rev().fold(b.zero(Type::I32), |outer, dimension| {
            let (size, id) = (self.size(b, dimension), query(b, Query::LocalId, dimension));
            let before = b.mul(outer, size);
            b.add(before, id)
        })
    }

    /// A local id as a word, in a flattened group.
    fn local(&self, b: &mut Builder, dimension: u8) -> Value {
        let mut id = query(b, Query::LocalId, 0);
        for inner in 0..dimension {
            let size = self.size(b, inner);
            id = b.binary(BinaryOp::UDiv, id, size);
        }
        if dimension < 2 {
            let size = self.size(b, dimension);
            id = b.binary(BinaryOp::URem, id, size);
        }
        b.resize(CastOp::ZeroExtend, id, b.function.word)
    }
}

/// The answer to a query about the group, as an `i32`.
fn query(b: &mut Builder, query: Query, dimension: u8) -> Value {
    let word = b.emit(Op::Query(query, dimension), b.function.word, &[]);
    b.cast(CastOp::Truncate, word, Type::I32)
}
