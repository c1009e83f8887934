//! The values that a kernel has been launched with. One that keeps changing is not worth assuming.

use crosscl_abi::kernel::Schedule;
use crosscl_abi::specialisation::Specialisation;
use smallvec::SmallVec;

use super::facts::Facts;

/// A scalar may take this many values, and the local size this many, and still be assumed.
const SCALAR_VALUES: usize = 2;
const LOCAL_SIZES: usize = 4;

pub struct History {
    /// `None` if the kernel ignores groups.
    local_sizes: Option<Seen<Option<[u32; 3]>>>,
    scalars: Vec<(u32, Seen<Option<u64>>)>,
}

impl History {
    pub fn new(schedule: &Schedule) -> History {
        let scalars = schedule.specialisable_arguments.iter();
        History {
            local_sizes: (!schedule.ignores_groups).then(|| Seen::new(LOCAL_SIZES)),
            scalars: (scalars.map(|&index| (index, Seen::new(SCALAR_VALUES)))).collect(),
        }
    }

    pub fn note(&mut self, facts: &Facts<'_>) {
        if let Some(seen) = &mut self.local_sizes {
            seen.note(facts.local_size());
        }
        for (index, seen) in &mut self.scalars {
            seen.note(facts.scalar(*index));
        }
    }

    /// What a variant for this launch should assume.
    pub fn worth_assuming(&self, facts: &Facts<'_>) -> Specialisation {
        let steady = self.scalars.iter().filter(|(_, seen)| seen.is_steady());
        let steady: Vec<u32> = steady.map(|(index, _)| *index).collect();
        let mut assumes = facts.specialisation(&steady);
        if !self.local_sizes.as_ref().is_some_and(Seen::is_steady) {
            assumes.local_size = None;
        }
        assumes
    }
}

/// Distinct values, until there are more than `limit`.
struct Seen<T> {
    values: SmallVec<[T; 3]>,
    limit: usize,
}

impl<T: PartialEq> Seen<T> {
    fn new(limit: usize) -> Seen<T> {
        let values = SmallVec::new();
        Seen { values, limit }
    }

    fn note(&mut self, value: T) {
        if self.is_steady() && !self.values.contains(&value) {
            self.values.push(value);
        }
    }

    fn is_steady(&self) -> bool {
        self.values.len() <= self.limit
    }
}
