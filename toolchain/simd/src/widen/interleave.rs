//! Accesses to neighbouring fields of a record, such as the elements of a `float4`, made together.
//!
//! If the records of neighbouring lanes adjoin, they are moved as whole vectors and transposed. If not,
//! each lane moves a run of its fields at once.

use rustc_hash::FxHashMap;

use super::runs::LINE_BYTES;
use super::transpose::{to_chunks, to_fields};
use super::{Part, Widener};
use crate::analysis::Shape;
use crate::ir::{Access, Op, Space, Type, Value};

/// Records with more fields than this are not loaded whole for the sake of a few.
const MOST_FIELDS: i64 = 8;

/// Accesses that differ only in a constant offset.
#[derive(Clone)]
struct Family {
    is_store: bool,
    base: Value,
    mask: Value,
    size: i64,
    /// With their offsets, in program order.
    members: Vec<(Value, i64)>,
}

struct Group {
    family: Family,
    /// The offset of the first field.
    start: i64,
    fields: i64,
    adjoins: bool,
}

#[derive(Default)]
pub struct Groups {
    all: Vec<Group>,
    of: FxHashMap<Value, usize>,
}

impl Groups {
    pub fn contains(&self, value: Value) -> bool {
        self.of.contains_key(&value)
    }

    fn add(&mut self, family: &Family, start: i64, fields: i64, adjoins: bool) {
        let mut family = family.clone();
        let (size, window) = (family.size, start..start + fields * family.size);
        (family.members).retain(|(_, at)| window.contains(at) && (at - start) % size == 0);
        self.of.extend(
            family
                .members
                .iter()
                .map(|&(value, _)| (value, self.all.len())),
        );
        self.all.push(Group {
            family,
            start,
            fields,
            adjoins,
        });
    }
}

impl Widener<'_, '_> {
    /// The type that a load or store moves.
    fn moved(&self, value: Value) -> Type {
        match self.f.op(value) {
            Op::Store(_) => self.f.ty(self.f.args(value)[1]),
            _ => self.f.ty(value),
        }
    }

    /// Loads are made where the first of their group stands and stores where the last does, so a
    /// family ends at anything that they may not move past.
    pub(super) fn find_groups(&self, instructions: &[Value]) -> Groups {
        let mut groups = Groups::default();
        let mut open: Vec<Family> = Vec::new();
        for &value in instructions {
            let op = self.f.op(value);
            if self.tile.lanes == 1 || !(op.needs_mask() || op.has_effect()) {
                continue;
            }
            let own = self.family_of(value);
            let is_kin = |family: &Family| {
                own.as_ref().is_some_and(|own| {
                    let key = |f: &Family| (f.is_store, f.base, f.mask, f.size);
                    key(own) == key(family)
                })
            };
            let conflicts = |family: &mut Family| match op {
                Op::Load(access) if access.is_plain() && !family.is_store => false,
                Op::Store(_) if is_kin(family) => {
                    let at = self.f.split_constant(self.f.args(value)[0]).1;
                    family
                        .members
                        .iter()
                        .any(|member| (member.1 - at).abs() < family.size)
                }
                Op::Load(access) | Op::Store(access) if access.is_plain() => {
                    self.may_alias(family.base, self.f.args(value)[0])
                }
                _ => true,
            };
            for family in open.extract_if(.., conflicts).collect::<Vec<_>>() {
                self.split_family(&family, &mut groups);
            }
            match (open.iter().position(is_kin), own) {
                (Some(index), Some(own)) => open[index].members.extend(own.members),
                (_, own) => open.extend(own),
            }
        }
        for family in open {
            self.split_family(&family, &mut groups);
        }
        groups
    }

    fn family_of(&self, value: Value) -> Option<Family> {
        let (Op::Load(access) | Op::Store(access)) = self.f.op(value) else {
            return None;
        };
        let args = self.f.args(value);
        let (base, offset) = self.f.split_constant(args[0]);
        let size = self.f.bytes(self.moved(value)) as i64;
        let is_apart = self
            .shape(base)
            .stride
            .is_none_or(|stride| stride.unsigned_abs() > size as u64);
        (access.is_plain()
            && self.packs(self.moved(value))
            && !self.moved(value).is_vector()
            && is_apart)
            .then(|| Family {
                is_store: matches!(self.f.op(value), Op::Store(_)),
                base,
                mask: args[args.len() - 1],
                size,
                members: vec![(value, offset)],
            })
    }

    fn may_alias(&self, first: Value, second: Value) -> bool {
        let [first, second] = [first, second].map(|pointer| self.f.root(pointer));
        let spaces = [first, second].map(|root| self.f.ty(root).space());
        let parameters = &self.f.blocks[self.f.entry].parameters;
        let are_other_buffers = self.options.assumes.disjoint_buffers
            && spaces[0] == Some(Space::Global)
            && first != second
            && [first, second].iter().all(|root| parameters.contains(root));
        spaces.contains(&Some(Space::Generic)) || (spaces[0] == spaces[1] && !are_other_buffers)
    }

    fn split_family(&self, family: &Family, groups: &mut Groups) {
        let size = family.size;
        let mut offsets: Vec<i64> = family.members.iter().map(|&(_, at)| at).collect();
        offsets.sort_unstable();
        offsets.dedup();
        let stride = self
            .shape(family.base)
            .stride
            .filter(|stride| *stride > 0 && stride % size == 0);
        let can_mask = self.can_mask(self.moved(family.members[0].0));
        while let Some(&start) = offsets.first() {
            let is_present = |field: &i64| offsets.contains(&(start + field * size));
            let record = stride.map(|stride| stride / size).filter(|&fields| {
                let is_whole =
                    fields <= 2 * MOST_FIELDS && (0..fields).all(|field| is_present(&field));
                is_whole || (fields <= MOST_FIELDS && (can_mask || !family.is_store))
            });
            let longest = (self.options.machine.run_bytes() / size).min(self.tile.lanes.into());
            let run = 1 << (0..longest).take_while(is_present).count().ilog2();
            let fields = record.unwrap_or(run);
            if fields > 1 {
                groups.add(family, start, fields, record.is_some());
            }
            offsets.retain(|at| *at >= start + fields * size || (at - start) % size != 0);
        }
    }

    pub(super) fn grouped(&mut self, groups: &Groups, value: Value) {
        let group = &groups.all[groups.of[&value]];
        let Family {
            is_store,
            base,
            members,
            ..
        } = &group.family;
        let leader = if *is_store {
            members.last()
        } else {
            members.first()
        };
        if leader.is_none_or(|&(leader, _)| leader != value) {
            return;
        }
        let mask = self.mask_of(value);
        let mut inputs = members.iter().flat_map(|&(member, _)| self.f.args(member));
        let rows = match is_store {
            true => inputs.any(|&arg| self.shape(arg).rows),
            false => self.shape(*base).rows,
        };
        for part in self.parts_of(Shape { stride: None, rows }) {
            let mask = self.part_mask(mask, !rows, part);
            if *is_store {
                self.store_group(group, part, mask);
                continue;
            }
            let fields = self.load_group(group, part, mask);
            for &(member, at) in members {
                let field = fields[((at - group.start) / group.family.size) as usize];
                let field = self.b.reinterpret(field, self.part_type(member));
                self.parts[member].push(field);
            }
        }
    }

    /// The vector type in which a group's fields are shuffled.
    fn field_type(&self, group: &Group) -> Type {
        self.moved(group.family.members[0].0)
            .with_lanes(self.tile.lanes)
    }

    /// Which elements of each chunk of adjoining records belong to active lanes and `wanted` fields.
    fn chunk_masks(
        &mut self,
        group: &Group,
        mask: Option<Value>,
        wanted: impl Fn(i64) -> bool,
    ) -> Vec<Option<Value>> {
        let lanes = i64::from(self.tile.lanes);
        let chunk = |index: i64| {
            let elements = index * lanes..(index + 1) * lanes;
            let fixed = elements
                .clone()
                .map(|element| wanted(element % group.fields).into());
            let mut found = self.b.ints(Type::BOOL, fixed);
            if let Some(mask) = mask {
                let own = self
                    .b
                    .shuffle(mask, mask, elements.map(|e| (e / group.fields) as i32));
                found = self.b.and(own, found);
            }
            (!self.b.is_true(found)).then_some(found)
        };
        (0..group.fields).map(chunk).collect()
    }

    fn load_group(&mut self, group: &Group, part: Part, mask: Option<Value>) -> Vec<Value> {
        let (ty, size) = (self.field_type(group), group.family.size);
        let lanes = i64::from(self.tile.lanes);
        if !group.adjoins {
            let starts = self.lane_addresses(group.family.base, group.start, part, mask);
            return self.load_runs(&starts, ty.element(), group.fields as usize);
        }
        let reach = self.reach(group.family.base, Access::aligned(1));
        let last = group
            .family
            .members
            .iter()
            .map(|&(_, at)| (at - group.start) / size)
            .max();
        let last = last.unwrap_or(0);
        let first = self.scalar(group.family.base, part);
        // Gaps between records are safe to read if all lanes are on, but nothing after the last is.
        let end = (lanes - 1) * group.fields + last + 1;
        let masks = self.chunk_masks(group, mask, |field| mask.is_none() || field <= last);
        let chunk = |(mask_of_chunk, index): (Option<Value>, i64)| {
            let back = if mask.is_none() {
                ((index + 1) * lanes - end).max(0)
            } else {
                0
            };
            let address = self
                .b
                .offset_by(first, group.start + (index * lanes - back) * size);
            let loaded = self.load_run(ty, address, mask_of_chunk, reach);
            let picks =
                (back..lanes + back).map(|lane| if lane < lanes { lane as i32 } else { -1 });
            if back == 0 {
                loaded
            } else {
                self.b.shuffle(loaded, loaded, picks)
            }
        };
        let chunks: Vec<Value> = masks.into_iter().zip(0..).map(chunk).collect();
        to_fields(self.b, &chunks)
    }

    fn store_group(&mut self, group: &Group, part: Part, mask: Option<Value>) {
        let (ty, size) = (self.field_type(group), group.family.size);
        let member = |field: i64| {
            let at = group.start + field * size;
            group.family.members.iter().find(|member| member.1 == at)
        };
        let fields = (0..group.fields).map(|field| match member(field) {
            Some(&(store, _)) => {
                let vector = self.vector(self.f.args(store)[1], part);
                self.b.reinterpret(vector, ty)
            }
            None => self.b.undef(ty),
        });
        let fields: Vec<Value> = fields.collect();
        let base = group.family.base;
        let is_marked = |&(store, _): &(Value, i64)| matches!(self.f.op(store), Op::Store(access) if access.streaming);
        let streams = mask.is_none() && group.family.members.iter().all(is_marked);
        if !group.adjoins {
            let starts = self.lane_addresses(base, group.start, part, mask);
            let stores = self.split_runs(&starts, fields);
            return self.store_all(
                &stores,
                streams && self.runs_fill_lines(base, group.fields * size),
            );
        }
        let (first, bytes) = (self.scalar(base, part), self.b.bytes(ty) as i64);
        let chunks = to_chunks(self.b, &fields).into_iter().zip(0..);
        let stores = chunks
            .map(|(chunk, index)| (self.b.offset_by(first, group.start + index * bytes), chunk));
        let stores: Vec<(Value, Value)> = stores.collect();
        let masks = self.chunk_masks(group, mask, |field| member(field).is_some());
        if masks.iter().all(Option::is_none) {
            return self.store_all(&stores, streams && group.fields * bytes % LINE_BYTES == 0);
        }
        let reach = self.reach(base, Access::aligned(1));
        for ((address, chunk), mask) in stores.into_iter().zip(masks) {
            self.store_run(address, chunk, mask, reach);
        }
    }
}
