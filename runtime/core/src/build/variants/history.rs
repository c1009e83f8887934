//! The values that a kernel has been launched with. One that keeps changing is not worth assuming.

use crosscl_abi::kernel::Schedule;
use crosscl_abi::specialisation::Specialisation;
use smallvec::SmallVec;

use super::facts::Facts;

/// A scalar or a size may take this many values and still be assumed.
const SCALAR_VALUES: usize = 2;
const GLOBAL_SIZES: usize = 2;
const LOCAL_SIZES: usize = 4;

/// A global size up to this decides which tiles fit, even if the kernel never reads it.
const NARROW_GLOBAL_SIZE: u32 = 256;

pub struct History {
    launches: u32,
    global_sizes: [Seen<u64>; 3],
    reads_global_size: bool,
    /// `None` if the kernel ignores groups.
    local_sizes: Option<Seen<Option<[u32; 3]>>>,
    scalars: Vec<(u32, Seen<Option<u64>>)>,
}

impl History {
    pub fn new(schedule: &Schedule) -> History {
        let scalars = schedule.specialisable_arguments.iter();
        History {
            launches: 0,
            global_sizes: [(); 3].map(|()| Seen::new(GLOBAL_SIZES)),
            reads_global_size: schedule.reads_global_size,
            local_sizes: (!schedule.ignores_groups).then(|| Seen::new(LOCAL_SIZES)),
            scalars: (scalars.map(|&index| (index, Seen::new(SCALAR_VALUES)))).collect(),
        }
    }

    /// Whether it has had the chance to see a value change.
    pub fn is_informed(&self) -> bool {
        self.launches > 1
    }

    pub fn note(&mut self, facts: &Facts<'_>) {
        self.launches = self.launches.saturating_add(1);
        for (seen, size) in self.global_sizes.iter_mut().zip(facts.range.global_size) {
            seen.note(size);
        }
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
        let mut steady: Vec<u32> = steady.map(|(index, _)| *index).collect();
        steady.extend(facts.signature.image_modes());
        steady.sort();
        steady.dedup();
        let mut assumes = facts.specialisation(&steady);
        if !self.local_sizes.as_ref().is_some_and(Seen::are_few) {
            assumes.local_size = None;
        }
        for (assumed, seen) in assumes.global_size.iter_mut().zip(&self.global_sizes) {
            let shapes_tiles = |size: u32| size <= NARROW_GLOBAL_SIZE && self.local_sizes.is_none();
            *assumed = assumed
                .filter(|&size| seen.is_steady() && (self.reads_global_size || shapes_tiles(size)));
        }
        assumes
    }
}

/// Distinct values, until there are more than `limit`.
struct Seen<T> {
    values: SmallVec<[T; 3]>,
    limit: usize,
    last: Option<T>,
    has_just_changed: bool,
}

impl<T: PartialEq + Copy> Seen<T> {
    fn new(limit: usize) -> Seen<T> {
        Seen {
            values: SmallVec::new(),
            limit,
            last: None,
            has_just_changed: false,
        }
    }

    fn note(&mut self, value: T) {
        self.has_just_changed = self.last.replace(value).is_some_and(|last| last != value);
        if self.are_few() && !self.values.contains(&value) {
            self.values.push(value);
        }
    }

    fn are_few(&self) -> bool {
        self.values.len() <= self.limit
    }

    fn is_steady(&self) -> bool {
        self.are_few() && !self.has_just_changed
    }
}
