//! A case as a device sees it: source text, arguments, and each buffer's bytes before and after.

use std::collections::BTreeMap;
use std::fmt::Write;

use crosscl_tests::Range;
use serde::{Deserialize, Serialize};

use crate::case::{self, Case, Placement, Storage};
use crate::data::buffer_leaf;
use crate::expression::VariableId;
use crate::interpret::{self, Fault};
use crate::print::{self, variable_name};
use crate::types::{Scalar, Type};

/// Sub-buffers start at multiples of this on every device.
pub const BUFFER_ALIGNMENT: usize = 128;

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub kernel: String,
    /// It needs [`print::PRELUDE`] before it.
    pub source: String,
    pub options: String,
    pub range: Range,
    pub arguments: Vec<Argument>,
    pub buffers: Vec<Buffer>,
    /// The launch in words, as a comment.
    pub description: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Argument {
    Value(Vec<u8>),
    /// An index into [`Trial::buffers`].
    Buffer(usize),
    /// This many bytes of local memory.
    Local(usize),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub placement: Placement,
    /// The element that the kernel calls number 0.
    origin: i64,
    element_bytes: usize,
    /// Each leaf of an element. The bytes between them may hold anything afterwards.
    layout: Vec<(usize, Scalar)>,
    #[serde(with = "serde_bytes")]
    pub before: Vec<u8>,
    #[serde(with = "serde_bytes")]
    after: Vec<u8>,
}

/// The leaves of one buffer that a launch touched, and their last values.
type Touched = Vec<(i64, Option<u64>)>;

impl Trial {
    /// Interprets `case` for its right results.
    pub fn new(case: &Case) -> Result<Self, Fault> {
        let mut touched = BTreeMap::<VariableId, Touched>::new();
        for ((id, position), value) in interpret::run(case)?.touched() {
            touched.entry(id).or_default().push((position, value));
        }
        let mut buffers = BTreeMap::new();
        for (id, variable) in case.variables.iter().enumerate() {
            if let Storage::Buffer(buffer) = variable.storage {
                let touched = touched.remove(&id).unwrap_or_default();
                buffers.insert(id, Buffer::new(case, id, buffer, &touched));
            }
        }
        let origins = buffers.iter().map(|(&id, buffer)| (id, buffer.origin));
        let printed = print::print(case, &origins.collect());
        let language = if case.modern { "CL3.0" } else { "CL1.2" };
        let mut trial = Self {
            kernel: case.kernel_name(),
            source: printed.source,
            options: format!("-w -cl-std={language}"),
            range: case.range.clone(),
            arguments: Vec::new(),
            buffers: Vec::new(),
            description: format!("// {:?}, -cl-std={language}\n", case.range),
        };
        for id in printed.parameters {
            trial.add_argument(case, id, &mut buffers);
        }
        Ok(trial)
    }

    fn add_argument(
        &mut self,
        case: &Case,
        id: VariableId,
        unused: &mut BTreeMap<VariableId, Buffer>,
    ) {
        let variable = &case.variables[id];
        let (argument, text) = match (&variable.storage, &variable.initial) {
            (Storage::LocalPointer(length), _) => {
                let bytes = length * variable.ty.element().bytes();
                (Argument::Local(bytes), format!("{bytes} bytes"))
            }
            (Storage::Parameter, Some(leaves)) => {
                let text = print::constant(&variable.ty, &mut leaves.iter());
                (Argument::Value(encode(&variable.ty, leaves)), text)
            }
            (storage, _) => {
                let original = if let Storage::Alias(original) = storage {
                    *original
                } else {
                    id
                };
                self.buffers.extend(unused.remove(&original));
                let name = variable_name(case, original);
                let index = self.buffers.iter().position(|buffer| buffer.name == name);
                let index = index.expect("every buffer variable has a buffer");
                (Argument::Buffer(index), self.buffers[index].describe())
            }
        };
        self.arguments.push(argument);
        writeln!(self.description, "// {} = {text}", variable_name(case, id))
            .expect("strings grow");
    }
}

impl Buffer {
    fn new(case: &Case, id: VariableId, buffer: case::Buffer, touched: &Touched) -> Self {
        let element = case.variables[id].ty.element();
        let (layout, element_bytes) = (element.layout(), element.bytes());
        let leaves = layout.len() as i64;
        let elements = touched
            .iter()
            .map(|(position, _)| position.div_euclid(leaves));
        let mut first = elements.clone().fold(0, i64::min);
        let end = elements.fold(0, i64::max) + 1;
        // Only a whole number of alignment units can end exactly where the page does.
        let bytes_from = |first: i64| (end - first) as usize * element_bytes;
        while buffer.placement == Placement::End && bytes_from(first) % BUFFER_ALIGNMENT != 0 {
            first -= 1;
        }

        let place = |position: i64| {
            let (offset, scalar) = layout[position.rem_euclid(leaves) as usize];
            let element = (position.div_euclid(leaves) - first) as usize;
            (element * element_bytes + offset, scalar)
        };
        let mut before = vec![0; bytes_from(first)];
        for position in first * leaves..end * leaves {
            let leaf = buffer_leaf(id, position, place(position).1, buffer.contents);
            put(&mut before, place(position), leaf);
        }
        let mut after = before.clone();
        for &(position, value) in touched {
            put(
                &mut after,
                place(position),
                value.expect("global leaves have values"),
            );
        }
        Self {
            name: variable_name(case, id),
            placement: buffer.placement,
            origin: -first,
            element_bytes,
            layout,
            before,
            after,
        }
    }

    fn describe(&self) -> String {
        let elements = self.before.len() / self.element_bytes;
        format!(
            "buffer {} of {elements} elements, placed at {:?}",
            self.name, self.placement
        )
    }

    /// Says how `got` differs from the right result, if it does.
    pub fn difference(&self, got: &[u8]) -> Option<String> {
        if got == self.after {
            return None;
        }
        let mut wrong = Vec::new();
        for (element, start) in (0..).zip((0..got.len()).step_by(self.element_bytes)) {
            for (leaf, &(offset, scalar)) in self.layout.iter().enumerate() {
                let [got, want, was] = [got, &self.after, &self.before]
                    .map(|bytes| get(bytes, (start + offset, scalar)));
                if got != want && !(scalar.is_nan(got) && scalar.is_nan(want)) {
                    let [got, want, was] = [got, want, was].map(|leaf| scalar.show(leaf));
                    let place = format!("{}[{}] scalar {leaf}", self.name, element - self.origin);
                    wrong.push(format!("{place} is {got}, not {want} (it was {was})"));
                }
            }
        }
        let count = wrong.len();
        wrong.truncate(6);
        (count > 0).then(|| format!("{count} wrong values:\n{}", wrong.join("\n")))
    }
}

fn encode(ty: &Type, leaves: &[u64]) -> Vec<u8> {
    let mut bytes = vec![0; ty.bytes()];
    for (place, &leaf) in ty.layout().into_iter().zip(leaves) {
        put(&mut bytes, place, leaf);
    }
    bytes
}

fn put(bytes: &mut [u8], (offset, scalar): (usize, Scalar), leaf: u64) {
    bytes[offset..][..scalar.bytes()].copy_from_slice(&leaf.to_le_bytes()[..scalar.bytes()]);
}

fn get(bytes: &[u8], (offset, scalar): (usize, Scalar)) -> u64 {
    let mut leaf = [0; 8];
    leaf[..scalar.bytes()].copy_from_slice(&bytes[offset..][..scalar.bytes()]);
    u64::from_le_bytes(leaf)
}
