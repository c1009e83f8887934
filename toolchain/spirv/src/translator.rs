//! The state of a translation, and the walk over a module.

use std::collections::{BTreeMap, BTreeSet};

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::function::Body;
use crate::instruction::{Id, Instruction};
use crate::module::Module;
use crate::types::{Number, Type};
use crate::value::Value;
use crate::{MAX_TEXT_BYTES, Options, Result, data_layout};

pub struct Translator<'m> {
    pub module: &'m Module,
    pub options: &'m Options<'m>,
    pub types: FxHashMap<Id, Type>,
    /// Constants and the addresses of variables.
    pub globals: FxHashMap<Id, Value>,
    /// How many constants each constant rests on, one inside the other.
    pub depths: FxHashMap<Id, u32>,
    /// What SPIR-V declares once, and each LLVM function must compute for itself.
    pub deferred: FxHashMap<Id, &'m Instruction>,
    /// The names of the entry points.
    pub kernel_names: BTreeSet<&'m str>,
    /// Declarations and helper functions by their symbols, written unless the module defines those.
    pub imports: BTreeMap<String, String>,
    pub defined: BTreeSet<String>,
    /// The function being translated.
    pub body: Body<'m>,
    text: String,
    spent_bytes: usize,
    metadata_nodes: u32,
}

impl<'m> Translator<'m> {
    pub fn new(module: &'m Module, options: &'m Options<'m>) -> Self {
        let bits = options.environment.pointer_bits;
        let (triple, layout) = (
            if bits == 32 { "spir" } else { "spir64" },
            data_layout(bits),
        );
        let entry_points = module
            .instructions
            .iter()
            .filter(|it| it.op == Op::EntryPoint);
        Translator {
            module,
            options,
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            depths: FxHashMap::default(),
            deferred: FxHashMap::default(),
            kernel_names: entry_points
                .filter_map(|entry| entry.string(2).ok())
                .collect(),
            imports: BTreeMap::new(),
            defined: BTreeSet::new(),
            body: Body::default(),
            text: format!(
                "target datalayout = \"{layout}\"\n\
                 target triple = \"{triple}-unknown-unknown\"\n"
            ),
            spent_bytes: 0,
            metadata_nodes: 0,
        }
    }

    pub fn run(mut self) -> Result<String> {
        let mut rest = &self.module.instructions[..];
        let mut preamble = Vec::new();
        while let Some(instruction) = rest.first() {
            let mut length = 1;
            if instruction.op == Op::Function {
                let Some(end) = rest.iter().position(|it| it.op == Op::FunctionEnd) else {
                    refuse!("the function %{} has no end", instruction.id);
                };
                self.function(instruction, &rest[1..end])?;
                length += end;
            } else {
                self.global(instruction)
                    .map_err(|error| instruction.blame(error))?;
                preamble.push(instruction);
            }
            rest = &rest[length..];
        }
        self.kernels(&preamble)?;
        for (symbol, text) in std::mem::take(&mut self.imports) {
            if !self.defined.contains(&symbol) {
                self.write(text)?;
            }
        }
        Ok(self.text)
    }

    /// Adds a line to the module.
    pub fn write(&mut self, line: impl AsRef<str>) -> Result<()> {
        self.spend(line.as_ref().len())?;
        self.text += line.as_ref();
        self.text.push('\n');
        Ok(())
    }

    /// Counts text against the limit.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent_bytes = self.spent_bytes.saturating_add(bytes);
        ensure!(
            self.spent_bytes <= MAX_TEXT_BYTES,
            "the module expands to more than {} MiB",
            MAX_TEXT_BYTES >> 20
        );
        Ok(())
    }

    /// A name for a metadata node.
    pub fn new_metadata(&mut self) -> String {
        self.metadata_nodes += 1;
        format!("!{}", self.metadata_nodes)
    }

    /// Fails unless the device has this extension or feature of OpenCL C.
    pub fn require(&self, feature: &str) -> Result<()> {
        ensure!(
            self.options.environment.has(feature),
            "this device lacks {feature}"
        );
        Ok(())
    }

    pub fn result_type(&self, instruction: &Instruction) -> Result<Type> {
        self.ty(instruction.type_id)
    }

    pub fn result_number(&self, instruction: &Instruction) -> Result<Number> {
        self.result_type(instruction)?.number()
    }
}
