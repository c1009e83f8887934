//! Runs a kernel over its index space.

use std::any::Any;
use std::array;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crosscl_abi::entry::{self, MEMORY_ALIGNMENT};
use crosscl_abi::printf;
use crosscl_core::driver::{DeviceError, Function, Launch};
use crosscl_core::os::HostMemory;

use crate::cost::Size;
use crate::loader::CpuFunction;
use crate::pool::{Pool, Task};
use crate::shape;
use crate::workspace::{GroupMemory, Scratch, Workspace};

/// A launch that goes on for this long asks for a variant, and looks for it as often.
const LONG: Duration = Duration::from_millis(10);

/// A launch shorter than this is mostly fixed costs, so a variant would not pay for a compiler.
const TRIVIAL: Duration = Duration::from_micros(1);

/// The times of shorter launches say too little about their code.
const TIMEABLE: Duration = Duration::from_micros(30);

/// The operating system would grant more than it has, and kill the process when it is used.
const MAX_PRIVATE_BYTES: u64 = 1 << 30;

/// What a stream keeps from one launch to the next.
#[derive(Default)]
pub struct Launcher {
    arguments: Vec<AlignedBytes>,
    printf_buffer: Option<HostMemory>,
}

#[derive(Clone, Copy)]
#[repr(align(128))]
struct AlignedBytes([u8; MEMORY_ALIGNMENT]);

/// How long a launch will take on one thread, if that is known.
pub fn estimate(launch: &Launch<'_>) -> Option<Duration> {
    let general = cpu_function(launch.function).ok()?;
    general.cost.estimate(Size::of(&general.kernel, launch))
}

impl Launcher {
    /// # Safety
    ///
    /// The addresses in the argument block must be valid for all that the kernel does with them.
    pub unsafe fn launch(
        &mut self,
        pool: &Pool,
        workspace: &mut Workspace,
        launch: &Launch<'_>,
    ) -> Result<(), DeviceError> {
        let general = cpu_function(launch.function)?;
        let select = || cpu_function(launch.variants?.select(launch)?).ok();
        let charge = |time| launch.variants.inspect(|all| all.charge(launch, time));
        let selected = launch.variants.and_then(|all| all.select(launch));
        let variant = selected.map(cpu_function).transpose()?;
        let function = variant.unwrap_or(general);

        let size = Size::of(&general.kernel, launch);
        let estimate = general.cost.estimate(size);
        let split = pool.split(estimate);
        let printf_buffer = launch.printf.map(|_| self.empty_printf_buffer());
        let printf_buffer = printf_buffer.transpose()?;
        self.copy_arguments(launch.arguments);
        let groups = Groups {
            function,
            successor: OnceLock::new(),
            space: index_space(function, launch, split.pieces(), printf_buffer),
            arguments: &self.arguments,
            local_bytes: launch.local_bytes,
        };

        let may_be_long = variant.is_none() && estimate.is_none_or(|time| time > LONG);
        let mut last_look = may_be_long.then(Instant::now);
        let look_for_variant = || {
            if let Some(time) = last_look.map(|last| last.elapsed())
                && time > LONG
            {
                charge(time);
                let arrived = select().inspect(|variant| groups.hand_over(variant, launch));
                last_look = arrived.is_none().then(Instant::now);
            }
        };
        let busy = pool.run(workspace, &groups, groups.count()?, split, look_for_variant)?;
        general.cost.record(size, busy);
        // One trivial launch seems long if its thread was preempted.
        if variant.is_none() && busy.min(estimate.unwrap_or(busy)) > TRIVIAL {
            charge(last_look.map_or(busy, |last| busy.min(last.elapsed())));
        }

        if let (Some(all), Some(selected)) = (launch.variants, selected.filter(|_| busy > TIMEABLE))
        {
            all.record(launch, selected, busy);
        }

        if let (Some(sink), Some(buffer)) = (launch.printf, printf_buffer) {
            // SAFETY: The buffer has this size and is initialised, and the kernel has finished.
            let buffer = unsafe { &*buffer.cast::<[u8; printf::BUFFER_BYTES]>() };
            let used = buffer.first_chunk().map_or(0, printf::used_bytes);
            sink(&buffer[..used.min(buffer.len())]);
        }
        Ok(())
    }

    fn copy_arguments(&mut self, arguments: &[u8]) {
        self.arguments.clear();
        for bytes in arguments.chunks(MEMORY_ALIGNMENT) {
            let mut aligned = AlignedBytes([0; MEMORY_ALIGNMENT]);
            aligned.0[..bytes.len()].copy_from_slice(bytes);
            self.arguments.push(aligned);
        }
    }

    fn empty_printf_buffer(&mut self) -> Result<*mut u8, DeviceError> {
        let buffer = match &self.printf_buffer {
            Some(buffer) => buffer,
            None => (self.printf_buffer).insert(HostMemory::new(printf::BUFFER_BYTES as u64)?),
        };
        let header = printf::header(printf::BUFFER_BYTES);
        // SAFETY: The buffer is larger than its header, and no kernel is using it.
        unsafe { buffer.as_ptr().copy_from(header.as_ptr(), header.len()) };
        Ok(buffer.as_ptr())
    }
}

fn cpu_function(function: &dyn Function) -> Result<&CpuFunction, DeviceError> {
    let function: &dyn Any = function;
    (function.downcast_ref()).ok_or(DeviceError::Unsupported("another driver's kernels"))
}

fn index_space(
    function: &CpuFunction,
    launch: &Launch<'_>,
    pieces: u64,
    printf_buffer: Option<*mut u8>,
) -> entry::Launch {
    let (range, schedule) = (&launch.range, &function.kernel.schedule);
    let local_size = if schedule.ignores_groups {
        // Boxes finer than chunks let the last chunks shrink.
        let boxes = if pieces > 1 { 2 * pieces } else { 1 };
        shape::choose_box(schedule, range.global_size, boxes)
    } else {
        range.local_size
    };
    let words = |values: [u64; 3]| values.map(|value| value as usize);
    let num_groups = array::from_fn(|axis| range.global_size[axis].div_ceil(local_size[axis]));
    entry::Launch {
        work_dim: range.work_dim as usize,
        global_offset: words(range.global_offset),
        global_size: words(range.global_size),
        local_size: words(local_size),
        num_groups: words(num_groups),
        printf_buffer: printf_buffer.map_or(0, <*mut u8>::expose_provenance),
    }
}

/// A launch's groups as units of work, numbered along x first.
struct Groups<'a> {
    function: &'a CpuFunction,
    /// A variant that arrived during the launch, and runs the rest of it.
    successor: OnceLock<&'a CpuFunction>,
    space: entry::Launch,
    arguments: &'a [AlignedBytes],
    local_bytes: u64,
}

impl<'a> Groups<'a> {
    fn count(&self) -> Result<u64, DeviceError> {
        let mut counts = self.space.num_groups.iter();
        let count = counts.try_fold(1_i64, |all, &count| all.checked_mul(count.try_into().ok()?));
        let too_many = || DeviceError::OutOfResources("over 2^63 work-groups".to_owned());
        count.map(i64::unsigned_abs).ok_or_else(too_many)
    }

    fn hand_over(&self, variant: &'a CpuFunction, launch: &Launch<'_>) {
        let size = self.space.local_size.map(|size| size as u64);
        if !self.function.kernel.schedule.ignores_groups
            || shape::suits_box(&variant.kernel.schedule, size, launch.range.global_size)
        {
            let name = &variant.kernel.signature.name;
            tracing::debug!("a variant of {name} takes over during a launch");
            self.successor.get_or_init(|| variant);
        }
    }

    fn private_bytes(&self, function: &CpuFunction) -> u64 {
        (function.kernel.schedule).private_memory(self.space.local_size)
    }

    fn memory(&self, function: &CpuFunction, scratch: &mut Scratch) -> Option<GroupMemory> {
        let private_bytes = self.private_bytes(function);
        (private_bytes <= MAX_PRIVATE_BYTES).then_some(())?;
        scratch.reserve(self.local_bytes, private_bytes)
    }
}

impl Task for Groups<'_> {
    fn prepare(&self, scratch: &mut Scratch) -> Result<(), DeviceError> {
        match self.memory(self.function, scratch) {
            Some(_) => Ok(()),
            None => Err(DeviceError::OutOfResources(format!(
                "a work-group of {} needs {} bytes of private memory",
                self.function.kernel.signature.name,
                self.private_bytes(self.function),
            ))),
        }
    }

    fn run(&self, scratch: &mut Scratch, mut units: Range<u64>) {
        let mut candidates = self.successor.get().into_iter().chain([&self.function]);
        let (entry, memory) = candidates
            .find_map(|function| Some((function.entry, self.memory(function, scratch)?)))
            .expect("`prepare` has reserved the first function's memory");

        let [columns, rows, _] = self.space.num_groups.map(|count| count as u64);
        while !units.is_empty() {
            let (column, row) = (units.start % columns, units.start / columns);
            let first = [column, row % rows, row / rows].map(|index| index as usize);
            let count = (columns - column).min(units.end - units.start);
            // SAFETY: The groups are within the index space, the memory is this thread's and as large
            // as the kernel says it needs, and the caller of `launch` vouches for the arguments.
            unsafe {
                entry(
                    self.arguments.as_ptr().cast(),
                    &self.space,
                    memory.local,
                    memory.private,
                    &first,
                    count as usize,
                );
            }
            units.start += count;
        }
    }
}
