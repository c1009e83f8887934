//! Moves private variables from the stack into the thread's private memory.
//!
//! That memory is a row of *blocks*, each shared by a fixed number of neighbouring work-items. Within a
//! block, a variable is normally *lane-minor*: cut into granules, with the same granule of each
//! work-item side by side, so that one index in all lanes is one vector. That only takes multiplying
//! every offset by the number of items. A variable whose address is used in any other way than to load
//! and store keeps its bytes together.

use cranelift_entity::SecondaryMap;

use crate::ir::{Access, BinaryOp, Builder, CastOp, Function, Op, Pseudo, Space, Type, Value};

const LARGEST_GRANULE: u64 = 128;

/// The layout of a block of private memory.
#[derive(Clone, Copy, Debug)]
pub struct ItemMemory {
    /// The work-items that share a block.
    pub items: u16,
    used: u64,
    align: u64,
}

impl ItemMemory {
    pub fn new(items: u16) -> ItemMemory {
        ItemMemory {
            items,
            used: 0,
            align: 1,
        }
    }

    /// Sets `size` bytes aside for each work-item, and returns where they start in the block.
    pub fn reserve(&mut self, size: u64, align: u64) -> i64 {
        let start = self.used.next_multiple_of(align);
        self.used = start + size;
        self.align = self.align.max(align);
        start as i64 * i64::from(self.items)
    }

    pub fn bytes_per_item(&self) -> u64 {
        self.used.next_multiple_of(self.align)
    }

    /// The work-item's part of a reservation at `start`, where neighbours are `spacing` bytes apart.
    pub fn address(b: &mut Builder, start: i64, spacing: u64) -> Value {
        let block = b.pseudo(Pseudo::ItemBlock, Type::pointer(Space::Private), &[]);
        let slot = b.pseudo(Pseudo::ItemSlot, b.function.word, &[]);
        let bytes = b.with(BinaryOp::Mul, slot, spacing as i64);
        let own = b.offset(block, bytes);
        b.offset_by(own, start)
    }
}

/// The size of all private variables together.
pub fn private_bytes(function: &Function) -> u64 {
    let sizes = function
        .instructions()
        .map(|value| match *function.op(value) {
            Op::Stack { size, .. } => size,
            _ => 0,
        });
    sizes.fold(0, u64::saturating_add)
}

pub fn place_private_variables(function: &mut Function, memory: &mut ItemMemory) {
    let owners = owners(function);
    let granules = granules(function, &owners);
    let items = memory.items;
    let granule = |pointer: Value| granules[owners[pointer]?].filter(|_| items > 1);
    function.rewrite(|b, value| {
        let args = b.args(value).to_vec();
        match *b.op(value) {
            Op::Stack { size, align } => {
                let align = granule(value).unwrap_or(align.into());
                let size = size.next_multiple_of(align);
                let start = memory.reserve(size, align);
                Some(ItemMemory::address(
                    b,
                    start,
                    granule(value).unwrap_or(size),
                ))
            }
            Op::Offset => {
                granule(args[0])?;
                let bytes = b.with(BinaryOp::Mul, args[1], items.into());
                b.values[value].args[1] = bytes;
                None
            }
            Op::Load(_) => Some(load(b, b.ty(value), args[0], granule(args[0])?, items)),
            Op::Store(_) => {
                store(b, args[0], args[1], granule(args[0])?, items);
                Some(b.undef(Type::VOID))
            }
            _ => None,
        }
    });
}

/// The variable that each pointer is derived from; one of them, if there are several.
fn owners(function: &Function) -> SecondaryMap<Value, Option<Value>> {
    let mut owners = SecondaryMap::new();
    for value in function.instructions() {
        if matches!(function.op(value), Op::Stack { .. }) {
            owners[value] = Some(value);
        }
    }
    let flows = flows(function);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(from, to) in &flows {
            if owners[to].is_none() && owners[from].is_some() {
                owners[to] = owners[from];
                changed = true;
            }
        }
    }
    owners
}

/// Which arguments of an instruction its result is derived from.
fn derives_from(op: &Op, index: usize) -> bool {
    matches!(
        (op, index),
        (Op::Offset | Op::Cast(CastOp::AddressSpace), 0) | (Op::Select, 1 | 2)
    )
}

/// Each pair of a pointer and one that is derived from it.
fn flows(function: &Function) -> Vec<(Value, Value)> {
    let mut flows = Vec::new();
    for block in function.reverse_postorder() {
        for value in function.blocks[block].values() {
            let args = function.args(value).iter().enumerate();
            let sources = args.filter(|&(index, _)| derives_from(function.op(value), index));
            flows.extend(sources.map(|(_, &from)| (from, value)));
        }
        for edge in function.blocks[block].terminator.edges() {
            let parameters = function.blocks[edge.to].parameters.iter().copied();
            flows.extend(edge.args.iter().copied().zip(parameters));
        }
    }
    flows.retain(|&(from, _)| function.ty(from).is_pointer() && *function.op(from) != Op::Undef);
    flows
}

/// The granule of each variable that can be lane-minor: the size or alignment of its smallest access.
fn granules(
    function: &Function,
    owners: &SecondaryMap<Value, Option<Value>>,
) -> SecondaryMap<Value, Option<u64>> {
    let mut granules = SecondaryMap::with_default(Some(LARGEST_GRANULE));
    let mut limit = |pointer: Value, bytes: Option<u64>| {
        if let Some(owner) = owners[pointer] {
            granules[owner] = bytes.min(granules[owner]);
        }
    };
    for (from, to) in flows(function) {
        if owners[from] != owners[to] {
            limit(from, None);
            limit(to, None);
        }
    }
    for value in function.instructions() {
        let (op, args) = (function.op(value), function.args(value));
        let fits = |ty: Type, access: &Access| {
            let whole_bytes = function.bits(ty).is_multiple_of(8);
            let largest = 1 << function.bytes(ty).trailing_zeros();
            whole_bytes.then_some(u64::from(access.align).min(largest))
        };
        for (index, &arg) in args.iter().enumerate() {
            match (op, index) {
                (Op::Load(access), 0) => limit(arg, fits(function.ty(value), access)),
                (Op::Store(access), 0) => limit(arg, fits(function.ty(args[1]), access)),
                (Op::CompareInts(_), _) if owners[args[0]] == owners[args[1]] => {}
                _ if derives_from(op, index) => {}
                _ => limit(arg, None),
            }
        }
    }
    // A vector is not cut into granules.
    for (pointer, moved) in function
        .instructions()
        .filter_map(|value| function.plain_access(value))
    {
        if let Some(owner) = owners[pointer].filter(|_| moved.is_vector()) {
            granules[owner] = granules[owner].filter(|&granule| granule == function.bytes(moved));
        }
    }
    granules
}

fn load(b: &mut Builder, ty: Type, pointer: Value, granule: u64, items: u16) -> Value {
    if b.bytes(ty) == granule {
        return b.load(ty, pointer, granule as u32);
    }
    let whole = Type::int(b.bits(ty));
    let mut joined = b.zero(whole);
    for at in (0..b.bytes(ty) as i64).step_by(granule as usize) {
        let address = b.offset_by(pointer, at * i64::from(items));
        let piece = b.load(Type::int(granule as u16 * 8), address, granule as u32);
        let piece = b.cast(CastOp::ZeroExtend, piece, whole);
        let piece = b.with(BinaryOp::Shl, piece, at * 8);
        joined = b.or(joined, piece);
    }
    b.reinterpret(joined, ty)
}

fn store(b: &mut Builder, pointer: Value, value: Value, granule: u64, items: u16) {
    let ty = b.ty(value);
    if b.bytes(ty) == granule {
        return b.store(pointer, value, granule as u32);
    }
    let whole = b.reinterpret(value, Type::int(b.bits(ty)));
    for at in (0..b.bytes(ty) as i64).step_by(granule as usize) {
        let address = b.offset_by(pointer, at * i64::from(items));
        let piece = b.with(BinaryOp::LShr, whole, at * 8);
        let piece = b.cast(CastOp::Truncate, piece, Type::int(granule as u16 * 8));
        b.store(address, piece, granule as u32);
    }
}
