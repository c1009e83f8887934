//! Gives each `__local` variable a place in the group's memory.

use crate::ir::{Builder, Function, Op, Replacements, Space, SymbolData, Symbols, Type, Value};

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
