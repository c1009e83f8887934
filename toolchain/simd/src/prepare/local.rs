//! Gives each `__local` variable a place in the group's memory, which only one thread sees.

use crate::ir::{
    Access, Builder, Function, Op, Replacements, Space, SymbolData, Symbols, Type, Value,
};

/// Adds a last parameter, the address of local memory, and returns the bytes that variables take.
pub fn place_local_variables(function: &mut Function, symbols: &Symbols) -> u64 {
    let entry = function.entry;
    let memory = function.add_parameter(entry, Type::pointer(Space::Local));
    let used = crate::analysis::use_counts(function);
    let addresses: Vec<Value> = function.values.keys().filter(|&v| used[v] > 0).collect();

    let body = std::mem::take(&mut function.blocks[entry].instructions);
    let mut builder = Builder::new(function, entry);
    let mut replacements = Replacements::default();
    let mut bytes: u64 = 0;
    for address in addresses {
        let Op::Address(symbol) = *builder.op(address) else {
            continue;
        };
        if let SymbolData::Variable {
            space: Space::Local,
            size,
            align,
        } = symbols[symbol]
        {
            // Arrays start on a cache line, so that whole vectors of them do too.
            let line = if size >= 64 { 64 } else { 1 };
            let start = bytes.next_multiple_of(u64::from(align).max(line));
            replacements.insert(address, builder.offset_by(memory, start as i64));
            bytes = start + size;
        }
    }
    function.blocks[entry].instructions.extend(body);
    function.substitute(&replacements);
    bytes
}

/// One thread runs the whole group, so no other can see its memory change.
pub fn relax_local_accesses(function: &mut Function) {
    for value in function.instructions().collect::<Vec<_>>() {
        let pointer = function.args(value).first();
        let is_local = pointer.is_some_and(|&it| function.ty(it).space() == Some(Space::Local));
        if let Op::Load(access) | Op::Store(access) = &mut function.values[value].op
            && is_local
        {
            *access = Access::aligned(access.align);
        }
    }
}
