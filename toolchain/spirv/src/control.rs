//! Blocks, branches and calls. Each block of SPIR-V becomes exactly one of LLVM.

use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{LoopControl, Op};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::instruction::{Id, Instruction, operand};
use crate::translator::Translator;
use crate::types::{BOOL, Type};
use crate::value::{Value, list};

#[derive(Default)]
pub struct Flow<'m> {
    block: Id,
    is_open: bool,
    /// How often each block branches to each other. LLVM's phis have an entry for each time.
    edges: FxHashMap<(Id, Id), usize>,
    /// Each with the line that waits for its operands, which may be defined after it.
    phis: Vec<(&'m Instruction, Id, usize)>,
    /// The metadata for branches back to a loop's header.
    loop_hints: FxHashMap<Id, String>,
}

impl<'m> Translator<'m> {
    /// LLVM would start a block of its own accord where a label is missing.
    pub fn check_place(&mut self, instruction: &Instruction) -> Result<()> {
        let is_open = self.body.flow.is_open;
        match instruction.op {
            _ if self.module.is_debug_information(instruction) => return Ok(()),
            Op::Label if is_open => refuse!("the block before it has no end"),
            Op::Label => {}
            _ if !is_open => refuse!("the instruction is outside a block"),
            _ => {}
        }
        self.body.flow.is_open = !is_block_terminator(instruction.op);
        Ok(())
    }

    pub fn control(&mut self, instruction: &'m Instruction) -> Result<Option<Value>> {
        let text = match instruction.op {
            Op::Label => {
                self.body.flow.block = instruction.id;
                format!("block.{}:", instruction.id)
            }
            Op::Phi => {
                let place = (instruction, self.body.flow.block, self.body.lines.len());
                self.body.flow.phis.push(place);
                let ty = self.result_type(instruction)?;
                ensure!(ty != Type::Void, "the result has no type");
                let value = Value::new(ty, self.new_name());
                self.body
                    .lines
                    .push(format!("{} = phi {} ", value.text, value.ty));
                return Ok(Some(value));
            }
            Op::FunctionCall => return self.call(instruction).map(Some),
            Op::Branch => self.branch(String::new(), &[instruction.word(0)?]),
            Op::BranchConditional => {
                let condition = self.operand(instruction, 0)?.retyped(BOOL.into())?;
                self.branch(
                    format!("{condition},"),
                    &[instruction.word(1)?, instruction.word(2)?],
                )
            }
            Op::Switch => self.switch(instruction)?,
            Op::Return => "ret void".to_owned(),
            Op::ReturnValue => format!("ret {}", self.operand(instruction, 0)?),
            Op::Unreachable => "unreachable".to_owned(),
            Op::LoopMerge => {
                self.note_loop(operand!(instruction, 2, LoopControl)?)?;
                return Ok(Some(Value::void()));
            }
            Op::SelectionMerge | Op::AssumeTrueKHR => return Ok(Some(Value::void())),
            Op::ExpectKHR => return self.operand(instruction, 0).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(self.emit(Type::Void, text)))
    }

    fn edge(&mut self, target: Id) -> String {
        let flow = &mut self.body.flow;
        *flow.edges.entry((flow.block, target)).or_default() += 1;
        format!("label %block.{target}")
    }

    fn branch(&mut self, condition: String, targets: &[Id]) -> String {
        let labels = list(targets.iter().map(|&target| self.edge(target)));
        match targets
            .iter()
            .find_map(|target| self.body.flow.loop_hints.get(target))
        {
            Some(hint) => format!("br {condition} {labels}, !llvm.loop {hint}"),
            None => format!("br {condition} {labels}"),
        }
    }

    fn switch(&mut self, instruction: &Instruction) -> Result<String> {
        let selector = self.operand(instruction, 0)?;
        let mut text = format!("switch {selector}, {} [", self.edge(instruction.word(1)?));
        for index in (2..instruction.operands.len()).step_by(2) {
            let case = Value::constant(selector.number()?, instruction.number(index)?);
            text += &format!(" {case}, {}", self.edge(instruction.word(index + 1)?));
        }
        Ok(text + " ]")
    }

    fn note_loop(&mut self, control: LoopControl) -> Result<()> {
        let hint = match control {
            _ if control.contains(LoopControl::DONT_UNROLL) => "disable",
            _ if control.contains(LoopControl::UNROLL) => "enable",
            _ => return Ok(()),
        };
        let node = self.new_metadata();
        self.write(format!(
            "{node} = distinct !{{{node}, !{{!\"llvm.loop.unroll.{hint}\"}}}}"
        ))?;
        self.body.flow.loop_hints.insert(self.body.flow.block, node);
        Ok(())
    }

    /// LLVM lets a call disagree with its callee, so this checks the types.
    fn call(&mut self, instruction: &Instruction) -> Result<Value> {
        let callee = self.module.definition(instruction.word(0)?)?;
        ensure!(
            callee.op == Op::Function,
            "%{} is not a function",
            callee.id
        );
        let arguments = self.operands_from(instruction, 1)?;
        let parameters: Vec<_> = self.module.parameters(callee.id).collect();
        ensure!(
            arguments.len() == parameters.len(),
            "the function takes {} arguments",
            parameters.len()
        );
        for (argument, parameter) in arguments.iter().zip(parameters) {
            argument.clone().retyped(self.result_type(parameter)?)?;
        }
        let (result, name) = (self.result_type(callee)?, self.symbol(callee.id)?.name);
        let text = format!("call spir_func {result} {name}({})", list(&arguments));
        Ok(self.emit(result, text))
    }

    pub fn finish_blocks(&mut self) -> Result<()> {
        ensure!(!self.body.flow.is_open, "the last block has no end");
        for (phi, block, line) in std::mem::take(&mut self.body.flow.phis) {
            let entries = self
                .phi_entries(phi, block)
                .map_err(|error| phi.blame(error))?;
            self.body.lines[line] += &list(entries);
        }
        Ok(())
    }

    fn phi_entries(&mut self, phi: &Instruction, block: Id) -> Result<Vec<String>> {
        let mut entries = Vec::new();
        for &[id, parent] in phi.words_from(0)?.as_chunks().0 {
            let Some(&count) = self.body.flow.edges.get(&(parent, block)) else {
                refuse!("%{parent} does not branch to this block");
            };
            for _ in 0..count {
                let value = self.value(id)?.retyped(self.result_type(phi)?)?;
                entries.push(format!("[ {}, %block.{parent} ]", value.text));
            }
        }
        Ok(entries)
    }
}
