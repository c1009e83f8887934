//! The loops that take a region over all the work-items of a group.
//!
//! The group is covered with the tiles of the region's wide body. A tile that hangs over the edge of
//! the group, or that the wide body gives up on, is covered again with single vectors.

use super::GroupValues;
use crate::Options;
use crate::ir::{BinaryOp, Block, Builder, CastOp, IntPredicate, Op, Type, Value};
use crate::prepare::ItemMemory;
use crate::tile::{Bodies, Body, Layout};
use crate::widen::{Place, widen};

pub struct Items<'a> {
    pub group: &'a GroupValues,
    pub layout: Layout,
    pub memory: ItemMemory,
    pub private: Value,
    /// Memory that lanes which are off may use in place of their own address.
    pub dummy: Value,
    /// Without barriers, all tiles use the same private memory.
    pub has_barriers: bool,
    pub options: &'a Options,
}

type Built = Result<(), crate::Error>;

/// The first work-item of a tile, as its local id along lanes, rows and the third dimension.
type Corner = [Value; 3];

impl Items<'_> {
    pub fn run(&self, b: &mut Builder, bodies: &Bodies, given: &[Value]) -> Built {
        let (zero, one) = (b.word(0), b.word(1));
        let [width, height, depth] = self.sizes(b);
        let (wide, narrow) = match bodies {
            Bodies::Once(body) => return self.emit(b, body, given, [zero; 3], one, None),
            Bodies::Tiled { wide, narrow } => (wide.as_ref(), narrow.as_ref()),
        };
        let in_step = self.ids_extend_in_step(b);
        b.repeat([zero, depth, one], |b, z| {
            let Some(wide) = wide else {
                let size = [width, height];
                return self.cover(b, narrow, given, [zero, zero, z], size, in_step);
            };
            let tile = [wide.tile.width(), wide.tile.rows].map(|size| b.word(size.into()));
            b.repeat([zero, height, tile[1]], |b, y| {
                b.repeat([zero, width, tile[0]], |b, x| {
                    let ends = [b.add(x, tile[0]), b.add(y, tile[1])];
                    let (again, done) = (b.add_block(), b.add_block());
                    for (axis, size) in [width, height].into_iter().enumerate() {
                        let step = b.integer(tile[axis]).unwrap_or(1);
                        if step > 1 && b.integer(size).is_none_or(|size| size % step != 0) {
                            let fits = b.compare(IntPredicate::Ule, ends[axis], size);
                            b.require(fits, again, Some(true));
                        }
                    }
                    b.require(in_step, again, Some(true));
                    if self.checks_alignment(wide) {
                        let origin = self.group.origin[usize::from(self.layout.lanes)];
                        let within = b.with(BinaryOp::And, origin, i64::from(wide.tile.lanes) - 1);
                        let is_aligned = b.compare_with(IntPredicate::Eq, within, 0);
                        b.require(is_aligned, again, Some(true));
                    }
                    self.emit(b, wide, given, [x, y, z], tile[0], Some(again))?;
                    b.jump(done, &[]);

                    b.block = again;
                    let limits = [(ends[0], width), (ends[1], height)]
                        .map(|(end, size)| b.binary(BinaryOp::UMin, end, size));
                    self.cover(b, narrow, given, [x, y, z], limits, in_step)?;
                    b.jump(done, &[]);
                    b.block = done;
                    Ok(())
                })
            })
        })
    }

    /// The local size along lanes, rows and the third dimension.
    fn sizes(&self, b: &mut Builder) -> [Value; 3] {
        if self.options.has_sub_groups() {
            let (one, [x, y, z]) = (b.word(1), self.group.local_size);
            let plane = b.mul(x, y);
            return [b.mul(plane, z), one, one];
        }
        (self.layout.dimensions()).map(|dimension| self.group.local_size[dimension])
    }

    /// Whether the group's global ids along the lanes stay within one multiple of 2^31. Passes count
    /// on that within a tile, so that ids cut to 32 bits still follow each other. In any other group
    /// work-items run one at a time.
    fn ids_extend_in_step(&self, b: &mut Builder) -> Value {
        if self.options.assumes.small || self.memory.items == 1 || self.options.has_sub_groups() {
            return b.truth(true);
        }
        let first = self.group.origin[usize::from(self.layout.lanes)];
        let end = b.add(first, self.group.local_size[usize::from(self.layout.lanes)]);
        let last = b.with(BinaryOp::Sub, end, 1);
        let differences = b.binary(BinaryOp::Xor, first, last);
        b.compare_with(IntPredicate::Ult, differences, 1 << 31)
    }

    /// Whether the global id of each vector's first lane is a multiple of `lanes`.
    fn ids_start_aligned(&self, lanes: u16) -> bool {
        let assumes = &self.options.assumes;
        let divides =
            |size: [u32; 3]| size[usize::from(self.layout.lanes)].is_multiple_of(lanes.into());
        assumes.zero_offset && assumes.local_size.is_some_and(divides)
    }

    /// Whether a wide body gains so much from that that it runs only where it holds.
    fn checks_alignment(&self, wide: &Body) -> bool {
        use BinaryOp::{AShr, And, LShr, Xor};
        let f = &wide.function;
        let exchanges = |value: Value| {
            let has_id = f
                .args(value)
                .iter()
                .any(|&arg| wide.shapes[arg].stride == Some(1));
            let is_bitwise = matches!(f.op(value), Op::Binary(Xor | And | LShr | AShr, _));
            has_id && is_bitwise && wide.shapes[value].stride.is_none()
        };
        self.options.assumes.small
            && self.options.assumes.local_size.is_none()
            && !self.options.has_sub_groups()
            && f.instructions().any(exchanges)
    }

    /// Runs the narrow body from `corner` up to `limits`.
    fn cover(
        &self,
        b: &mut Builder,
        narrow: Option<&Body>,
        given: &[Value],
        corner: Corner,
        limits: [Value; 2],
        in_step: Value,
    ) -> Built {
        let Some(narrow) = narrow else {
            return Ok(());
        };
        let (one, lanes) = (b.word(1), b.word(narrow.tile.width().into()));
        let step = b.select(in_step, lanes, one);
        b.repeat([corner[1], limits[1], one], |b, y| {
            b.repeat([corner[0], limits[0], step], |b, x| {
                let left = b.sub(limits[0], x);
                let existing = b.binary(BinaryOp::UMin, left, step);
                self.emit(b, narrow, given, [x, y, corner[2]], existing, None)
            })
        })
    }

    pub fn emit(
        &self,
        b: &mut Builder,
        body: &Body,
        given: &[Value],
        corner: Corner,
        existing: Value,
        give_up: Option<Block>,
    ) -> Built {
        let mut local_id = corner;
        for (dimension, id) in self.layout.dimensions().into_iter().zip(corner) {
            local_id[dimension] = id;
        }
        let (item_blocks, item_slot) = self.private_places(b, corner, body.tile.rows);
        let place = Place {
            group: self.group,
            local_id,
            existing: b.resize(CastOp::ZeroExtend, existing, Type::I32),
            item_blocks,
            item_slot,
            dummy: self.dummy,
            give_up,
            starts_aligned: self.ids_start_aligned(body.tile.lanes)
                || (give_up.is_some() && self.checks_alignment(body)),
        };
        widen(b, body, given, &place, self.options).map_err(|problem| crate::Error::Broken {
            pass: "widen",
            problem,
        })
    }

    /// The block of private memory for each row of a tile, and the tile's first slot in them.
    fn private_places(&self, b: &mut Builder, corner: Corner, rows: u16) -> (Vec<Value>, Value) {
        let items = i64::from(self.memory.items);
        let block_bytes = self.memory.bytes_per_item() as i64 * items;
        let (mut first, mut per_row, mut slot) = (b.word(0), b.word(1), b.word(0));
        if self.has_barriers {
            let ([x, y, z], [width, height, _]) = (corner, self.sizes(b));
            let padded = b.with(BinaryOp::Add, width, items - 1);
            per_row = b.with(BinaryOp::LShr, padded, items.ilog2().into());
            let planes = b.mul(z, height);
            let row = b.add(planes, y);
            let before = b.mul(row, per_row);
            let along = b.with(BinaryOp::LShr, x, items.ilog2().into());
            first = b.add(before, along);
            slot = b.with(BinaryOp::And, x, items - 1);
        }
        let blocks = (0..rows).map(|row| {
            let further = b.with(BinaryOp::Mul, per_row, row.into());
            let block = b.add(first, further);
            let bytes = b.with(BinaryOp::Mul, block, block_bytes);
            b.offset(self.private, bytes)
        });
        (blocks.collect(), slot)
    }
}
