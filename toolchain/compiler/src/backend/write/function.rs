//! Writes a function's header, blocks and operands.

use std::fmt::{self, Display};

use cranelift_entity::SecondaryMap;
use crosscl_abi::target::Architecture;
use crosscl_simd::ir::{
    Block, Edge, Function, Location, Op, Scalar, Symbol, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ModuleWriter;
use super::syntax::{Quoted, Spelled};
use crate::backend::Error;

pub struct Header<'a> {
    pub name: &'a str,
    pub linkage: &'a str,
    pub results: &'a [Type],
    pub parameter_attributes: &'a [String],
    pub attributes: &'a str,
}

/// A value in the written text. It displays with its type, as most instructions want it.
#[derive(Clone)]
pub struct Operand {
    pub ty: Spelled,
    pub text: String,
}

impl Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}

pub struct FunctionWriter<'w, 'a> {
    pub(super) module: &'w mut ModuleWriter<'a>,
    pub function: &'w Function,
    /// The text of the block being written.
    out: String,
    block: Block,
    temporaries: u32,
    /// Each value's text and the block that defines it.
    written: SecondaryMap<Value, Option<(String, Block)>>,
    /// The aggregates that calls with several results give, each with its type.
    pub aggregates: FxHashMap<Value, String>,
    /// For each block parameter, its phi node's entries.
    incoming: SecondaryMap<Value, Vec<String>>,
    /// The form in which masks cross from block to block, where that is not their own.
    carried_masks: FxHashMap<Value, Operand>,
    /// The masks that have been turned back from that form.
    restored_masks: FxHashSet<Value>,
    subprogram: Option<String>,
    /// What follows each instruction to give its source position.
    position: String,
    watched: FxHashSet<Symbol>,
    /// The text that declares a stack slot for the address of each watched variable.
    watch_slots: String,
    has_streaming_stores: bool,
}

pub(super) fn write(
    module: &mut ModuleWriter,
    header: &Header,
    function: &Function,
) -> Result<(), Error> {
    let order = function.reverse_postorder();
    let instructions = || {
        let values = order
            .iter()
            .flat_map(|&block| &function.blocks[block].instructions);
        values.map(|&value| &function.values[value])
    };
    let start = instructions().find_map(|it| it.location);
    let subprogram = start.map(|start| module.subprogram(header.name, start));
    let mut writer = FunctionWriter {
        module,
        function,
        out: String::new(),
        block: function.entry,
        temporaries: 0,
        written: SecondaryMap::new(),
        aggregates: FxHashMap::default(),
        incoming: SecondaryMap::new(),
        carried_masks: FxHashMap::default(),
        restored_masks: FxHashSet::default(),
        subprogram,
        position: String::new(),
        watched: FxHashSet::default(),
        watch_slots: String::new(),
        has_streaming_stores: instructions()
            .any(|it| matches!(it.op, Op::Store(access) if access.streaming)),
    };
    let bodies = (order.iter())
        .map(|&block| writer.block(block, header.results))
        .collect::<Result<Vec<String>, Error>>()?;

    writer.header(header);
    for (block, body) in order.into_iter().zip(bodies) {
        put!(writer.module.out, "{block}:");
        match block == function.entry {
            true => writer.module.out.push_str(&writer.watch_slots),
            false => writer.phi_nodes(block),
        }
        writer.module.out.push_str(&body);
    }
    put!(writer.module.out, "}}");
    Ok(())
}

impl FunctionWriter<'_, '_> {
    fn header(&mut self, header: &Header) {
        let parameters = &self.function.blocks[self.function.entry].parameters;
        let parameter = |(index, &value): (usize, &Value)| {
            let attributes = header.parameter_attributes.get(index);
            let ty = self.spelled(self.function.ty(value));
            format!("{ty} {} %{value}", attributes.map_or("", String::as_str))
        };
        let parameters: Vec<String> = parameters.iter().enumerate().map(parameter).collect();
        let results = self.module.result_type(header.results);
        let scope = self.subprogram.as_ref().map(|it| format!("!dbg {it}"));
        put!(
            self.module.out,
            "define {} {results} @{}({}) #0 {} {} {{",
            header.linkage,
            Quoted(header.name.as_bytes()),
            parameters.join(", "),
            header.attributes,
            scope.unwrap_or_default(),
        );
    }

    fn phi_nodes(&mut self, block: Block) {
        for &parameter in &self.function.blocks[block].parameters {
            let ty = self.function.ty(parameter);
            let ty = self.spelled(self.carried_type(ty).unwrap_or(ty));
            let entries = self.incoming[parameter].join(", ");
            put!(self.module.out, "  %{parameter} = phi {ty} {entries}");
        }
    }

    fn block(&mut self, block: Block, results: &[Type]) -> Result<String, Error> {
        self.block = block;
        let data = &self.function.blocks[block];
        self.locate(None);
        for &parameter in &data.parameters {
            let ty = self.function.ty(parameter);
            let text = format!("%{parameter}");
            match self
                .carried_type(ty)
                .filter(|_| block != self.function.entry)
            {
                Some(carried) => {
                    let ty = self.spelled(carried);
                    self.carried_masks.insert(parameter, Operand { ty, text });
                }
                None => self.written[parameter] = Some((text, block)),
            }
        }
        for &value in &data.instructions {
            let location = self.function.values[value].location;
            // A debugger would take an instruction with no line for a return from the kernel.
            if location.is_some() || self.module.program.notes.nodes.is_empty() {
                self.locate(location);
            }
            if let Some(carried) = self.carried_logic(value)? {
                self.carried_masks.insert(value, carried);
                continue;
            }
            let Some(result) = self.instruction(value)? else {
                continue;
            };
            if let Some(carried) = self.carried_type(result.ty.ty) {
                let carried = self.convert("sext", &result, carried);
                self.carried_masks.insert(value, carried);
            }
            self.written[value] = Some((result.text, block));
        }
        self.terminator(&data.terminator, results)?;
        Ok(std::mem::take(&mut self.out))
    }

    fn locate(&mut self, location: Option<Location>) {
        if let Some(subprogram) = &self.subprogram {
            let node = self.module.location(subprogram, location);
            self.position = format!(", !dbg {node}");
        }
    }

    /// Stores a variable's address in the slot where a debugger looks for it.
    pub fn watch(&mut self, symbol: Symbol, note: usize, location: Location, address: &Operand) {
        let Some(subprogram) = &self.subprogram else {
            return;
        };
        let slot = format!("%watch{}", symbol.as_u32());
        if self.watched.insert(symbol) {
            let variable = self.module.note(note);
            let place = self.module.location(subprogram, Some(location));
            put!(self.watch_slots, "  {slot} = alloca ptr");
            put!(
                self.watch_slots,
                "  #dbg_declare(ptr {slot}, {variable}, !DIExpression(DW_OP_deref), {place})"
            );
        }
        self.statement(format_args!("store volatile {address}, ptr {slot}"));
    }

    fn terminator(&mut self, terminator: &Terminator, results: &[Type]) -> Result<(), Error> {
        let here = self.block.to_string();
        match terminator {
            Terminator::Unreachable => self.statement(format_args!("unreachable")),
            Terminator::Return(values) => self.exit(values, results)?,
            Terminator::Jump(edge) => {
                self.pass_arguments(edge, &here)?;
                self.statement(format_args!("br label %{}", edge.to));
            }
            Terminator::Branch {
                condition,
                edges: [first, second],
                expected,
            } => {
                // A phi node cannot tell two edges from one block apart, so one takes a detour.
                let detour = (first.to == second.to).then(|| format!("{here}.else"));
                self.pass_arguments(first, &here)?;
                self.pass_arguments(second, detour.as_ref().unwrap_or(&here))?;
                let condition = self.operand(*condition)?;
                let weights = expected.map(|it| self.module.metadata.branch_weights(it));
                self.statement(format_args!(
                    "br {condition}, label %{}, label %{}{}",
                    first.to,
                    detour.clone().unwrap_or_else(|| second.to.to_string()),
                    weights
                        .map(|it| format!(", !prof {it}"))
                        .unwrap_or_default(),
                ));
                if let Some(detour) = detour {
                    put!(self.out, "{detour}:\n  br label %{}", second.to);
                }
            }
        }
        Ok(())
    }

    fn pass_arguments(&mut self, edge: &Edge, from: &str) -> Result<(), Error> {
        let parameters = &self.function.blocks[edge.to].parameters;
        if parameters.len() != edge.args.len() {
            let problem = format!("{from} passes {} the wrong number of values", edge.to);
            return Err(Error::Internal(problem));
        }
        for (&parameter, &argument) in parameters.iter().zip(&edge.args) {
            let passed = self.carried(argument)?;
            self.incoming[parameter].push(format!("[{}, %{from}]", passed.text));
        }
        Ok(())
    }

    /// `value` in the form in which it crosses blocks.
    pub fn carried(&mut self, value: Value) -> Result<Operand, Error> {
        if let Some(carried) = self.carried_masks.get(&value) {
            return Ok(carried.clone());
        }
        let operand = self.operand(value)?;
        Ok(match self.carried_type(operand.ty.ty) {
            Some(carried) => self.convert("sext", &operand, carried),
            None => operand,
        })
    }

    /// Whether a mask is at hand only in that form.
    pub fn is_only_carried(&self, mask: Value) -> bool {
        let is_here = matches!(self.written[mask], Some((_, block)) if block == self.block);
        self.carried_masks.contains_key(&mask) && (!is_here || self.restored_masks.contains(&mask))
    }

    fn exit(&mut self, values: &[Value], results: &[Type]) -> Result<(), Error> {
        if self.has_streaming_stores && self.module.processor.architecture == Architecture::X86_64 {
            // The thread's ordinary synchronisation does not order streaming stores.
            self.call("llvm.x86.sse.sfence", Type::VOID, &[]);
        }
        let ty = self.module.result_type(results);
        let text = match &self.operands(values)?[..] {
            [] => String::new(),
            [only] => only.text.clone(),
            several => {
                (several.iter().enumerate()).fold("poison".into(), |whole, (index, part)| {
                    self.assign(format_args!("insertvalue {ty} {whole}, {part}, {index}"))
                })
            }
        };
        self.statement(format_args!("ret {ty} {text}"));
        Ok(())
    }

    pub fn spelled(&self, ty: Type) -> Spelled {
        self.module.spelled(ty)
    }

    /// Writes an instruction that gives no value.
    pub fn statement(&mut self, text: fmt::Arguments) {
        put!(self.out, "  {text}{}", self.position);
    }

    /// Writes an instruction, and returns the name of its value.
    pub fn assign(&mut self, text: fmt::Arguments) -> String {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        put!(self.out, "  {name} = {text}{}", self.position);
        name
    }

    /// Writes an instruction that gives a value of type `ty`.
    pub fn define(&mut self, ty: Type, text: fmt::Arguments) -> Operand {
        let text = self.assign(text);
        self.literal(ty, text)
    }

    pub fn literal(&self, ty: Type, text: impl Into<String>) -> Operand {
        Operand {
            ty: self.spelled(ty),
            text: text.into(),
        }
    }

    /// `bits` in every lane.
    pub fn constant(&self, ty: Type, bits: u64) -> Operand {
        if bits == 0 {
            return self.literal(ty, "zeroinitializer");
        }
        if ty.is_vector() {
            return self.literal(ty, format!("splat ({})", self.constant(ty.element(), bits)));
        }
        let spelled = self.spelled(ty);
        let text = match ty.scalar {
            Scalar::Float(width) => format!("bitcast (i{width} {bits} to {spelled})"),
            Scalar::Pointer(_) => format!("inttoptr (i64 {bits} to {spelled})"),
            _ => bits.to_string(),
        };
        self.literal(ty, text)
    }

    pub fn operands(&mut self, values: &[Value]) -> Result<Vec<Operand>, Error> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    pub fn operand(&mut self, value: Value) -> Result<Operand, Error> {
        let ty = self.function.ty(value);
        match (&self.function.values[value].op, ty.scalar) {
            (&Op::Constant(bits), _) => return Ok(self.constant(ty, bits)),
            (Op::Undef, _) => return Ok(self.constant(ty, 0)),
            (Op::Constants(lanes), _) => {
                let lane = |&bits| self.constant(ty.element(), bits).to_string();
                let lanes: Vec<String> = lanes.iter().map(lane).collect();
                return Ok(self.literal(ty, format!("<{}>", lanes.join(", "))));
            }
            (&Op::Address(symbol), Scalar::Pointer(space)) => {
                let address = self.module.address(symbol, space);
                let address = self.literal(ty.element(), address);
                return Ok(self.splat(&address, ty.lanes));
            }
            _ => {}
        }
        let is_here = matches!(self.written[value], Some((_, block)) if block == self.block);
        if let Some(carried) = self.carried_masks.get(&value).filter(|_| !is_here).cloned() {
            let mask = self.assign(format_args!("icmp slt {carried}, zeroinitializer"));
            self.written[value] = Some((mask, self.block));
            self.restored_masks.insert(value);
        }
        match &self.written[value] {
            Some((text, _)) => Ok(self.literal(ty, text.clone())),
            None => Err(Error::Internal(format!(
                "{value} is used before it is defined"
            ))),
        }
    }
}
