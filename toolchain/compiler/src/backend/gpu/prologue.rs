//! The code before a kernel's own: it converts the parameters, and answers the work-item queries.

use std::mem::offset_of;

use crosscl_abi::entry::MEMORY_ALIGNMENT;
use crosscl_abi::gpu::{Grid, WARP, dynamic_local_start};
use crosscl_abi::kernel::{Argument, ArgumentKind, Schedule, Signature};
use crosscl_abi::specialisation::Specialisation;
use crosscl_simd::ir::{
    Access, BinaryOp, Block, CastOp, Edge, Function, IntPredicate, NoWrap, Op, Query, Space,
    SymbolData, Terminator, Type, Value,
};

use super::bundle::{Bundle, Names};
use crate::backend::cursor::Cursor;
use crate::backend::program::{Contents, Program};

/// The bits that can be set in the offset of a `__local` argument.
const LOCAL_OFFSET_BITS: u64 = (1 << 31) - MEMORY_ALIGNMENT as u64;

/// What is known about the sizes of a launch's blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Groups {
    /// Blocks are not groups, and may overhang the range.
    Ignored,
    Sized([u32; 3]),
    Uniform,
    /// Those at the edges may be smaller than the enqueued size.
    Ragged,
}

fn by_value(size: usize, align: usize) -> String {
    format!("byval([{size} x i8]) align {align}")
}

/// A thread's place along one dimension of its grid, in 32-bit integers.
#[derive(Clone, Copy)]
struct Axis {
    local_id: Value,
    local_size: Value,
    enqueued_size: Value,
    block: Value,
    /// The number of the work-item within the grid.
    index: Value,
    extent: Value,
}

pub struct Prologue<'a> {
    at: Cursor,
    program: &'a mut Program,
    assumes: &'a Specialisation,
    groups: Groups,
    bundle: Option<&'a Bundle>,
    /// The way into the kernel's own code.
    body: Edge,
}

impl<'a> Prologue<'a> {
    pub fn new(
        mut function: Function,
        program: &'a mut Program,
        assumes: &'a Specialisation,
        groups: Groups,
        bundle: Option<&'a Bundle>,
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
            bundle,
            body: Edge::to(body),
        }
    }

    fn parameter(&mut self, ty: Type) -> Value {
        self.at.function.add_parameter(self.at.block, ty)
    }

    /// Adds a parameter for each argument, and returns the attributes of these and of the grid.
    pub fn take_arguments(
        &mut self,
        signature: &Signature,
        is_unaliased: impl Fn(u32) -> bool,
        local_bytes: u64,
    ) -> Vec<String> {
        let wanted = self.at.function.blocks[self.body.to].parameters.clone();
        let mut attributes = Vec::new();
        for (index, (argument, wanted)) in (0..).zip(signature.arguments.iter().zip(wanted)) {
            let ty = self.at.ty(wanted);
            let (mut value, attribute) =
                self.take_argument(argument, ty, is_unaliased(index), local_bytes);
            if let Some(&(_, bits)) = self.assumes.scalars.iter().find(|it| it.0 == index) {
                value = self.at.constant(ty, bits);
            }
            self.body.args.push(value);
            attributes.push(attribute);
        }
        attributes.push(by_value(size_of::<Grid>(), align_of::<Grid>()));
        attributes
    }

    fn take_argument(
        &mut self,
        argument: &Argument,
        ty: Type,
        is_unaliased: bool,
        local_bytes: u64,
    ) -> (Value, String) {
        // Knowing a buffer's alignment, LLVM can join neighbouring accesses.
        let is_aligned = self.assumes.aligned_buffers;
        let alignment = if is_aligned { MEMORY_ALIGNMENT } else { 1 };
        let aligned = |more: &str| format!("align {alignment} {more}");
        match argument.kind {
            ArgumentKind::Value if ty.is_pointer() => {
                let (size, align) = (argument.size.max(1), argument.alignment);
                (self.parameter(ty), by_value(size as usize, align as usize))
            }
            ArgumentKind::Value | ArgumentKind::Sampler => (self.parameter(ty), String::new()),
            // LLVM reads an unaliased buffer that is never written through the read-only cache.
            ArgumentKind::Global | ArgumentKind::Image(..) if is_unaliased => {
                (self.parameter(ty), aligned("noalias"))
            }
            ArgumentKind::Global | ArgumentKind::Image(..) => (self.parameter(ty), aligned("")),
            ArgumentKind::Constant => {
                let buffer = self.parameter(Type::pointer(Space::Global));
                (
                    self.at.cast(CastOp::AddressSpace, buffer, ty),
                    aligned("noalias readonly"),
                )
            }
            ArgumentKind::Local => {
                let offset = self.parameter(Type::I64);
                let offset =
                    (self.at).binary_with(BinaryOp::Sub, offset, dynamic_local_start(local_bytes));
                // This tells LLVM the alignment.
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
            Groups::Ignored | Groups::Uniform => [threads; 2],
            Groups::Ragged => [threads, stated_size],
        };
        Axis {
            local_id,
            local_size,
            enqueued_size,
            block,
            index: self.join(block, local_size, local_id),
            extent,
        }
    }

    pub fn finish(mut self, schedule: &Schedule) -> Function {
        let grid = self.parameter(Type::pointer(Space::Constant));
        let mut axes = [0, 1, 2].map(|dimension| self.axis(grid, dimension));
        if self.groups == Groups::Ignored {
            let exit = self.skip_overhang(&axes);
            if schedule.tile[0] > schedule.lanes {
                axes[0].index = self.stride(&axes[0], exit);
            }
        }
        if let Some(bundle) = self.bundle {
            let mut names = Names::default();
            for member in 0..bundle.members {
                let own = self
                    .member_values(bundle, member, schedule, axes, grid)
                    .into_iter();
                names.extend(own.map(|(value, name)| ((value, member), name)));
            }
            bundle.write(&mut self.at, names);
            return self.at.function;
        }
        for (query, answer) in self.answers(&axes, grid) {
            let instruction = &mut self.at.function.values[query];
            instruction.op = Op::Cast(CastOp::Bits);
            instruction.args.push(answer);
        }
        self.at.terminate(Terminator::Jump(self.body));
        self.at.function
    }

    /// What one member of a bundle has for the kernel's queries, parameters and `__local` variables.
    fn member_values(
        &mut self,
        bundle: &Bundle,
        member: u32,
        schedule: &Schedule,
        mut axes: [Axis; 3],
        grid: Value,
    ) -> Vec<(Value, Value)> {
        let axis = &mut axes[bundle.sharing.axis];
        *axis = self.member_axis(bundle, member, schedule, *axis);
        let mut values = self.answers(&axes, grid);

        let varying = &bundle.sharing.varying;
        let parameters = self.at.function.blocks[self.body.to].parameters.clone();
        for (parameter, mut value) in parameters.into_iter().zip(self.body.args.clone()) {
            // The only parameters that vary are `__local` pointers.
            if varying.contains(parameter) {
                let bytes = self.field(grid, offset_of!(Grid, dynamic_local_bytes), Type::I64);
                let bytes = self.at.binary_with(BinaryOp::And, bytes, LOCAL_OFFSET_BITS);
                let bytes = self.at.binary_with(BinaryOp::Mul, bytes, member.into());
                value = self.at.offset(value, bytes);
            }
            values.push((parameter, value));
        }
        for value in varying.iter().filter(|_| member > 0) {
            if let Op::Address(symbol) = *self.at.function.op(value) {
                let name = format!("member {member} of {symbol}");
                let data = self.program.symbols[symbol].clone();
                let own = Op::Address(self.program.shared(&name, data, Contents::Uninitialised));
                values.push((value, self.at.function.leaf(own, self.at.ty(value))));
            }
        }
        values
    }

    /// Where a member is along the bundle's axis, given the place of its thread.
    fn member_axis(
        &mut self,
        bundle: &Bundle,
        member: u32,
        schedule: &Schedule,
        thread: Axis,
    ) -> Axis {
        let [members, member, warp] = [bundle.members.into(), member.into(), WARP]
            .map(|number| self.at.constant(Type::I32, number));
        if self.groups != Groups::Ignored {
            let block = self.join(thread.block, members, member);
            let index = self.join(block, thread.local_size, thread.local_id);
            return Axis {
                block,
                index,
                ..thread
            };
        }
        if bundle.sharing.axis != usize::from(schedule.long_axis) {
            let index = self.join(thread.index, members, member);
            return Axis { index, ..thread };
        }
        // Each warp still takes consecutive work-items, so that their accesses coalesce.
        let [number, lane] =
            [BinaryOp::UDiv, BinaryOp::URem].map(|op| self.at.binary(op, thread.index, warp));
        let run = self.join(number, members, member);
        let index = self.join(run, warp, lane);
        Axis { index, ..thread }
    }

    /// `high * factor + low`.
    fn join(&mut self, high: Value, factor: Value, low: Value) -> Value {
        let product = self.exact(BinaryOp::Mul, high, factor);
        self.exact(BinaryOp::Add, product, low)
    }

    /// Each query of the kernel, and its answer.
    fn answers(&mut self, axes: &[Axis; 3], grid: Value) -> Vec<(Value, Value)> {
        let mut answers = Vec::new();
        for value in self.at.function.values.keys() {
            if let Op::Query(query, dimension) = *self.at.function.op(value) {
                answers.push((value, self.answer(query, dimension.into(), axes, grid)));
            }
        }
        answers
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
