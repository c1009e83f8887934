//! The memory and code that the host has put on this machine, and the check of work against them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crosscl_abi::binary::Code;
use crosscl_abi::kernel::Kernel;
use crosscl_core::driver::{Address, Allocation, Function, NdRange, Place, Session, Transfer};
use crosscl_cpu::CpuSession;

use crate::wire::{Answer, Failure, PIECE_BYTES, Ticket, Work};

pub struct Resources {
    allocations: BTreeMap<Address, (Arc<dyn Allocation>, u64)>,
    code: HashMap<Ticket, Vec<Arc<Loaded>>>,
    session: CpuSession,
}

pub struct Loaded {
    pub function: Arc<dyn Function>,
    pub kernel: Kernel,
}

/// Work whose sizes are consistent and whose transfers stay within allocations, which it keeps
/// alive. Only the addresses that a kernel is given are the host's word.
pub struct Checked {
    work: Work,
    kernel: Option<Arc<Loaded>>,
    _memory: Vec<Arc<dyn Allocation>>,
}

impl Checked {
    pub fn work(&self) -> &Work {
        &self.work
    }

    /// The kernel of a launch.
    pub fn kernel(&self) -> Option<&Loaded> {
        self.kernel.as_deref()
    }
}

impl Resources {
    pub fn new(session: CpuSession) -> Resources {
        Resources {
            allocations: BTreeMap::new(),
            code: HashMap::new(),
            session,
        }
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<Answer, Failure> {
        let allocation = self.session.allocate(bytes)?;
        let address = allocation.address();
        self.allocations.insert(address, (allocation.into(), bytes));
        Ok(Answer {
            address,
            ..Answer::default()
        })
    }

    pub fn free(&mut self, address: Address) -> Result<Answer, Failure> {
        let freed = self.allocations.remove(&address).map(|_| Answer::default());
        freed.ok_or_else(|| refusal("there is no such memory"))
    }

    pub fn load(&mut self, ticket: Ticket, code: &Code) -> Result<Answer, Failure> {
        let functions = self.session.load(code)?.into_iter();
        let loaded = (functions.zip(code.kernels.iter().cloned()))
            .map(|(function, kernel)| Arc::new(Loaded { function, kernel }));
        self.code.insert(ticket, loaded.collect());
        Ok(Answer::default())
    }

    pub fn unload(&mut self, code: Ticket) -> Result<Answer, Failure> {
        let unloaded = self.code.remove(&code).map(|_| Answer::default());
        unloaded.ok_or_else(|| refusal("there is no such code"))
    }

    pub fn check(&self, work: Work) -> Result<Checked, Failure> {
        let mut loaded = None;
        let memory = match &work {
            Work::Mark => Some(Vec::new()),
            Work::Write {
                transfer,
                start,
                data,
            } => self.piece(transfer, transfer.to, *start, data.len() as u64),
            Work::Read { transfer, bytes } => (bytes.end.checked_sub(bytes.start))
                .and_then(|length| self.piece(transfer, transfer.from, bytes.start, length)),
            Work::Copy(transfer) => [transfer.from, transfer.to]
                .into_iter()
                .map(|place| self.holding_box(place, transfer.extent))
                .collect(),
            Work::Fill {
                address,
                bytes,
                pattern,
            } => {
                let is_pattern = pattern.len().is_power_of_two() && pattern.len() <= 128;
                let memory = self.holding(*address, *bytes).filter(|_| is_pattern);
                memory.map(|memory| vec![memory])
            }
            Work::Launch {
                code,
                kernel,
                range,
                arguments,
                local_bytes,
            } => {
                let functions = self.code.get(code);
                loaded = functions.and_then(|all| all.get(*kernel as usize)).cloned();
                let fits = |Loaded { kernel, .. }: &Loaded| {
                    arguments.len() >= kernel.signature.block_bytes as usize
                        && *local_bytes >= kernel.local_bytes
                };
                (loaded.as_deref().is_some_and(fits) && is_index_space(range)).then(Vec::new)
            }
        };
        Ok(Checked {
            _memory: memory.ok_or_else(|| refusal("an address or a size is out of range"))?,
            kernel: loaded,
            work,
        })
    }

    fn piece(
        &self,
        transfer: &Transfer,
        place: Place,
        start: u64,
        bytes: u64,
    ) -> Option<Vec<Arc<dyn Allocation>>> {
        let memory = self.holding_box(place, transfer.extent)?;
        let is_inside = start.checked_add(bytes)? <= transfer.bytes();
        (is_inside && bytes <= PIECE_BYTES).then(|| vec![memory])
    }

    fn holding_box(&self, place: Place, extent: [u64; 3]) -> Option<Arc<dyn Allocation>> {
        let [row_bytes, rows, slices] = extent;
        let last_row = rows.checked_sub(1)?.checked_mul(place.row_pitch)?;
        let last_slice = slices.checked_sub(1)?.checked_mul(place.slice_pitch)?;
        let span = last_slice.checked_add(last_row)?.checked_add(row_bytes)?;
        let volume = row_bytes.checked_mul(rows)?.checked_mul(slices)?;
        (1..=span).contains(&volume).then_some(())?;
        self.holding(place.address, span)
    }

    fn holding(&self, address: Address, bytes: u64) -> Option<Arc<dyn Allocation>> {
        let (start, (allocation, size)) = self.allocations.range(..=address).next_back()?;
        ((address - start).checked_add(bytes)? <= *size).then(|| allocation.clone())
    }
}

fn is_index_space(range: &NdRange) -> bool {
    let mut sizes = range.global_size.iter().chain(&range.local_size);
    sizes.all(|&size| usize::try_from(size).is_ok_and(|size| size > 0))
}

fn refusal(reason: &str) -> Failure {
    Failure::Other(format!("the agent refused a request: {reason}"))
}
