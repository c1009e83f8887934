//! Makes a GPU's entry points, as [`crosscl_abi::gpu`] describes them.
//!
//! The kernel gets a prologue that converts its parameters and works out the answers to its
//! work-item queries. A short kernel that cannot tell how work-items are grouped also gets a loop
//! over several of them, since starting its blocks would otherwise take longer than running them.

use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::gpu::{Grid, dynamic_local_start};
use crosscl_abi::kernel::{Argument, ArgumentKind, Schedule, Signature};
use crosscl_abi::specialisation::Specialisation;
use crosscl_simd::Effort;
use crosscl_simd::ir::{
    Access, BinaryOp, Block, CastOp, Edge, Function, IntPredicate, NoWrap, Op, Query, Space,
    SymbolData, Terminator, Type, Value,
};

use super::cursor::Cursor;
use super::program::{Contents, Export, Program};
use super::{Entry, Job};

/// The most work-items that a thread should take.
const ITEMS_PER_THREAD: u32 = 8;

/// A kernel with more instructions than this runs long enough to hide the start of its block.
const SHORT_KERNEL: usize = 400;

/// The bits that can be set in the offset of a `__local` argument.
const LOCAL_OFFSET_BITS: u64 = (1 << 31) - MEMORY_ALIGNMENT as u64;

/// What is known about the sizes of a launch's blocks.
#[derive(Clone, Copy)]
enum Groups {
    Sized([u32; 3]),
    Uniform,
    /// Those at the edges may be smaller than the enqueued size.
    Ragged,
}

pub fn entry(
    name: String,
    kernel: Function,
    signature: &Signature,
    program: &mut Program,
    job: &Job,
) -> Entry {
    let local_bytes = local_variable_bytes(&kernel, program);
    let schedule = schedule(&kernel, signature, program, local_bytes, job.effort);
    let groups = match (job.assumes.local_size, signature.required_group_size) {
        _ if schedule.ignores_groups => Groups::Uniform,
        (Some(size), _) => Groups::Sized(size),
        _ if !signature.uniform_groups_only => Groups::Ragged,
        (None, Some(size)) => Groups::Sized(size),
        (None, None) => Groups::Uniform,
    };

    let mut prologue = Prologue::new(kernel, program, job.assumes, groups);
    let mut parameter_attributes = prologue.take_arguments(signature, local_bytes);
    parameter_attributes.push(by_value(size_of::<Grid>(), align_of::<Grid>()));
    let function = prologue.finish(&schedule);

    let attributes = match groups {
        Groups::Sized([x, y, z]) => format!(r#""nvvm.reqntid"="{x},{y},{z}""#),
        Groups::Uniform | Groups::Ragged => String::new(),
    };
    Entry {
        export: Export {
            name,
            function,
            results: Vec::new(),
            linkage: "ptx_kernel",
            parameter_attributes,
            attributes,
        },
        local_bytes,
        schedule,
    }
}

fn by_value(size: usize, align: usize) -> String {
    format!("byval([{size} x i8]) align {align}")
}

fn local_variable_bytes(kernel: &Function, program: &Program) -> u64 {
    let variables = kernel.values.values().filter_map(|value| match value.op {
        Op::Address(symbol) => Some(&program.symbols[symbol]),
        _ => None,
    });
    variables.fold(0, |used, variable| match *variable {
        SymbolData::Variable {
            space: Space::Local,
            size,
            align,
        } => used.next_multiple_of(align.into()) + size,
        _ => used,
    })
}

fn schedule(
    kernel: &Function,
    signature: &Signature,
    program: &Program,
    local_bytes: u64,
    effort: Effort,
) -> Schedule {
    use Query::*;
    let sees_group = |op: &Op| match *op {
        Op::Barrier => true,
        Op::Query(LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups, _) => true,
        Op::Assembly(assembly) => !program.assemblies[assembly].is_pure(),
        _ => false,
    };
    let arguments = || signature.arguments.iter();
    let ignores_groups = effort != Effort::Scalar
        && local_bytes == 0
        && arguments().all(|it| it.kind != ArgumentKind::Local)
        && !kernel.values.values().any(|it| sees_group(&it.op));
    let has_loop = has_loop(kernel);
    let strides = ignores_groups && !has_loop && kernel.values.len() <= SHORT_KERNEL;

    // Integers are what bound loops, and constant bounds let LLVM unroll them.
    let parameters = kernel.blocks[kernel.entry].parameters.iter();
    let is_integer =
        |&(_, &value): &(u32, &Value)| kernel.ty(value).is_int() && !kernel.ty(value).is_vector();
    let integers = (0..)
        .zip(parameters)
        .filter(is_integer)
        .map(|(index, _)| index);
    let summary = match (ignores_groups, strides) {
        (_, true) => "a thread runs several work-items, in blocks that the driver shapes",
        (true, false) => "a thread runs one work-item, in blocks that the driver shapes",
        (false, false) => "a block of threads runs one work-group",
    };
    Schedule {
        lanes: 1,
        tile: [if strides { ITEMS_PER_THREAD } else { 1 }, 1, 1],
        ignores_groups,
        specialisable_arguments: integers.filter(|_| has_loop).collect(),
        summary: summary.into(),
        ..Schedule::default()
    }
}

fn has_loop(kernel: &Function) -> bool {
    let mut passed = SecondaryMap::<Block, bool>::new();
    kernel.reverse_postorder().into_iter().any(|block| {
        passed[block] = true;
        (kernel.blocks[block].terminator.edges().iter()).any(|edge| passed[edge.to])
    })
}

/// A thread's place along one dimension of its grid, in 32-bit integers.
struct Axis {
    local_id: Value,
    local_size: Value,
    enqueued_size: Value,
    block: Value,
    /// The number of the work-item within the grid.
    index: Value,
    extent: Value,
}

struct Prologue<'a> {
    at: Cursor,
    program: &'a mut Program,
    assumes: &'a Specialisation,
    groups: Groups,
    /// The way into the kernel's own code.
    body: Edge,
}

impl<'a> Prologue<'a> {
    fn new(
        mut function: Function,
        program: &'a mut Program,
        assumes: &'a Specialisation,
        groups: Groups,
    ) -> Self {
        let (body, entry) = (function.entry, function.add_block());
        let instructions = std::mem::take(&mut function.blocks[body].instructions);
        let is_variable = |&value: &Value| matches!(function.values[value].op, Op::Stack { .. });
        let (variables, rest) = instructions.into_iter().partition(is_variable);
        function.blocks[entry].instructions = variables;
        function.blocks[body].instructions = rest;
        function.entry = entry;
        Prologue {
            at: Cursor::at_entry(function),
            program,
            assumes,
            groups,
            body: Edge::to(body),
        }
    }

    fn parameter(&mut self, ty: Type) -> Value {
        self.at.function.add_parameter(self.at.block, ty)
    }

    /// Adds a parameter for each argument, and returns their attributes.
    fn take_arguments(&mut self, signature: &Signature, local_bytes: u64) -> Vec<String> {
        let wanted = self.at.function.blocks[self.body.to].parameters.clone();
        let mut attributes = Vec::new();
        for (index, (argument, wanted)) in (0..).zip(signature.arguments.iter().zip(wanted)) {
            let ty = self.at.ty(wanted);
            let (mut value, attribute) = self.take_argument(argument, ty, local_bytes);
            if let Some(&(_, bits)) = self.assumes.scalars.iter().find(|it| it.0 == index) {
                value = self.at.constant(ty, bits);
            }
            self.body.args.push(value);
            attributes.push(attribute);
        }
        attributes
    }

    fn take_argument(
        &mut self,
        argument: &Argument,
        ty: Type,
        local_bytes: u64,
    ) -> (Value, String) {
        match argument.kind {
            ArgumentKind::Value if ty.is_pointer() => {
                let (size, align) = (argument.size.max(1), argument.alignment);
                (self.parameter(ty), by_value(size as usize, align as usize))
            }
            ArgumentKind::Value => (self.parameter(ty), String::new()),
            ArgumentKind::Global => {
                // LLVM reads an unaliased buffer that is never written through the read-only cache.
                let is_alone = argument.is_restrict || self.assumes.disjoint_buffers;
                (
                    self.parameter(ty),
                    if is_alone { "noalias" } else { "" }.into(),
                )
            }
            ArgumentKind::Constant => {
                let buffer = self.parameter(Type::pointer(Space::Global));
                (
                    self.at.cast(CastOp::AddressSpace, buffer, ty),
                    "noalias readonly".into(),
                )
            }
            ArgumentKind::Local => {
                let offset = self.parameter(Type::I64);
                let offset =
                    (self.at).binary_with(BinaryOp::Sub, offset, dynamic_local_start(local_bytes));
                // This tells LLVM the alignment, so that it can join neighbouring accesses.
                let offset = self
                    .at
                    .binary_with(BinaryOp::And, offset, LOCAL_OFFSET_BITS);
                let data = SymbolData::Variable {
                    space: Space::Local,
                    size: 0,
                    align: MEMORY_ALIGNMENT as u32,
                };
                let symbol = (self.program).shared(
                    "dynamic local memory",
                    data,
                    Contents::DynamicLocalMemory,
                );
                let start = self.at.function.leaf(Op::Address(symbol), ty);
                (self.at.offset(start, offset), String::new())
            }
        }
    }

    fn register(&mut self, name: &str, dimension: usize) -> Value {
        let name = format!(
            "llvm.nvvm.read.ptx.sreg.{name}.{}",
            ["x", "y", "z"][dimension]
        );
        let symbol = self.program.intrinsic(&name, Type::I32);
        self.at.emit(Op::Call(symbol), Type::I32, &[])
    }

    fn field(&mut self, grid: Value, offset: usize, ty: Type) -> Value {
        let address = self.at.offset_by(grid, Type::I64, offset as u64);
        self.at.emit(Op::Load(Access::aligned(8)), ty, &[address])
    }

    /// Arithmetic on ids, which never wraps.
    fn exact(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let no_wrap = NoWrap {
            signed: false,
            unsigned: true,
        };
        self.at
            .emit(Op::Binary(op, no_wrap), self.at.ty(left), &[left, right])
    }

    fn is_unused(&self, dimension: usize) -> bool {
        (self.assumes.work_dim).is_some_and(|used| dimension >= used as usize)
    }

    fn axis(&mut self, grid: Value, dimension: usize) -> Axis {
        if self.is_unused(dimension) {
            let [zero, one] = [0, 1].map(|number| self.at.constant(Type::I32, number));
            return Axis {
                local_id: zero,
                local_size: one,
                enqueued_size: one,
                block: zero,
                index: zero,
                extent: one,
            };
        }
        let [stated_size, extent] = [offset_of!(Grid, local_size), offset_of!(Grid, extent)]
            .map(|array| self.field(grid, array + 8 * dimension, Type::I32));
        let [local_id, threads, block] =
            ["tid", "ntid", "ctaid"].map(|name| self.register(name, dimension));
        let [local_size, enqueued_size] = match self.groups {
            Groups::Sized(size) => [self.at.constant(Type::I32, size[dimension].into()); 2],
            Groups::Uniform => [threads; 2],
            Groups::Ragged => [threads, stated_size],
        };
        let block_start = self.exact(BinaryOp::Mul, block, local_size);
        Axis {
            local_id,
            local_size,
            enqueued_size,
            block,
            index: self.exact(BinaryOp::Add, block_start, local_id),
            extent,
        }
    }

    fn finish(mut self, schedule: &Schedule) -> Function {
        let grid = self.parameter(Type::pointer(Space::Constant));
        let mut axes = [0, 1, 2].map(|dimension| self.axis(grid, dimension));
        if schedule.ignores_groups {
            let exit = self.skip_overhang(&axes);
            if schedule.tile[0] > 1 {
                axes[0].index = self.stride(&axes[0], exit);
            }
        }
        for value in self.at.function.values.keys() {
            if let Op::Query(query, dimension) = self.at.function.values[value].op {
                let answer = self.answer(query, dimension.into(), &axes, grid);
                let instruction = &mut self.at.function.values[value];
                instruction.op = Op::Cast(CastOp::Bits);
                instruction.args.push(answer);
            }
        }
        self.at.terminate(Terminator::Jump(self.body));
        self.at.function
    }

    /// Ends the threads that lie outside the range, and returns the block in which they end.
    fn skip_overhang(&mut self, axes: &[Axis; 3]) -> Block {
        let mut inside = self.at.constant(Type::BOOL, 1);
        for axis in axes {
            let within = self.at.compare(IntPredicate::Ult, axis.index, axis.extent);
            inside = self.at.binary(BinaryOp::And, inside, within);
        }
        let (run, exit) = (self.at.function.add_block(), self.at.function.add_block());
        self.at.branch(inside, Edge::to(run), Edge::to(exit));
        self.at.block = run;
        self.at.function.blocks[exit].terminator = Terminator::Return(Default::default());
        exit
    }

    /// Puts the kernel in a loop along `x`, and returns the loop's index.
    fn stride(&mut self, x: &Axis, exit: Block) -> Value {
        let (header, latch) = (self.at.function.add_block(), self.at.function.add_block());
        for (block, data) in self.at.function.blocks.iter_mut() {
            if block != exit && matches!(data.terminator, Terminator::Return(_)) {
                data.terminator = Terminator::Jump(Edge::to(latch));
            }
        }
        let index = self.at.function.add_parameter(header, Type::I32);
        let run = |index| Edge {
            to: header,
            args: vec![index],
        };
        let blocks = self.register("nctaid", 0);
        let threads = self.exact(BinaryOp::Mul, blocks, x.local_size);
        self.at.terminate(Terminator::Jump(run(x.index)));

        self.at.block = latch;
        let next = self.exact(BinaryOp::Add, index, threads);
        let more = self.at.compare(IntPredicate::Ult, next, x.extent);
        self.at.branch(more, run(next), Edge::to(exit));
        self.at.block = header;
        index
    }

    fn answer(&mut self, query: Query, dimension: usize, axes: &[Axis; 3], grid: Value) -> Value {
        let axis = &axes[dimension];
        let assumes = self.assumes;
        let id_type = if assumes.small { Type::I32 } else { Type::I64 };
        // One grid is wide enough for any small range of equal groups.
        let is_one_grid = assumes.small && dimension == 0 && !matches!(self.groups, Groups::Ragged);
        let is_first = is_one_grid || self.is_unused(dimension);
        let stated = |this: &mut Self, array| this.field(grid, array + 8 * dimension, id_type);
        let after = |this: &mut Self, array, within| {
            let first = stated(this, array);
            let within = this.at.cast(CastOp::ExtendNonNegative, within, id_type);
            this.exact(BinaryOp::Add, first, within)
        };
        let id = match query {
            Query::GlobalId if is_first && assumes.zero_offset => axis.index,
            Query::GlobalId => after(self, offset_of!(Grid, first_id), axis.index),
            Query::GroupId if is_first => axis.block,
            Query::GroupId => after(self, offset_of!(Grid, first_group), axis.block),
            Query::LocalId => axis.local_id,
            Query::LocalSize => axis.local_size,
            Query::EnqueuedLocalSize => axis.enqueued_size,
            Query::GlobalSize => stated(self, offset_of!(Grid, global_size)),
            Query::NumGroups => stated(self, offset_of!(Grid, num_groups)),
            Query::GlobalOffset => stated(self, offset_of!(Grid, global_offset)),
            Query::WorkDim => stated(self, offset_of!(Grid, work_dim)),
            Query::PrintfBuffer => self.field(grid, offset_of!(Grid, printf_buffer), Type::I64),
        };
        self.at.cast(CastOp::ExtendNonNegative, id, Type::I64)
    }
}
