//! A variant on a device: its code, and the rival code that may turn out faster.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use crosscl_abi::specialisation::Specialisation;

use super::contest::Contest;
use super::facts::Facts;
use crate::driver::Function;

/// The time in a variant after which its other rivals are worth building.
const VERY_HOT: Duration = Duration::from_millis(500);

pub struct Loaded {
    pub assumes: Specialisation,
    /// Never empty. The first is estimated to be the fastest.
    functions: Vec<Arc<dyn Function>>,
    later_rivals: OnceLock<Vec<Arc<dyn Function>>>,
    max_group_size: u64,
    contest: Mutex<Contest>,
    /// The contest's runner, for launches to read without its lock.
    runner: AtomicUsize,
    nanoseconds: AtomicU64,
}

impl Loaded {
    pub fn new(assumes: Specialisation, functions: Vec<Arc<dyn Function>>) -> Option<Loaded> {
        Some(Loaded {
            assumes,
            max_group_size: functions.first()?.limits().max_group_size,
            functions,
            later_rivals: OnceLock::new(),
            contest: Mutex::new(Contest::new()),
            runner: AtomicUsize::new(0),
            nanoseconds: AtomicU64::new(0),
        })
    }

    pub fn add_rivals(&self, rivals: Vec<Arc<dyn Function>>) {
        self.later_rivals.get_or_init(|| rivals);
    }

    /// A variant may need more registers or private memory than the general code.
    pub fn serves(&self, facts: &Facts<'_>) -> bool {
        facts.satisfy(&self.assumes) && group_size(facts) <= self.max_group_size
    }

    fn runners(&self) -> impl Iterator<Item = &dyn Function> {
        let later = self.later_rivals.get().into_iter().flatten();
        self.functions
            .iter()
            .chain(later)
            .map(|function| &**function)
    }

    /// The function whose turn it is.
    pub fn function(&self, facts: &Facts<'_>) -> &dyn Function {
        self.runner(self.runner.load(Relaxed), facts)
    }

    /// The function that `number` falls on, counting round and round.
    pub fn runner(&self, number: usize, facts: &Facts<'_>) -> &dyn Function {
        let first = &*self.functions[0];
        let rival = (number > 0).then(|| self.runners().nth(number % self.runners().count()));
        let has_room = |rival: &&dyn Function| group_size(facts) <= rival.limits().max_group_size;
        rival.flatten().filter(has_room).unwrap_or(first)
    }

    /// Takes the time of a launch that `function` ran. Says whether the variant has just become very hot.
    pub fn record(&self, function: &dyn Function, facts: &Facts<'_>, time: Duration) -> bool {
        if let Ok(mut contest) = self.contest.try_lock()
            && std::ptr::addr_eq(function, self.runner(contest.runner(), facts))
        {
            let items: f32 = facts
                .range
                .global_size
                .iter()
                .map(|&size| size as f32)
                .product();
            contest.record(time.as_secs_f32() / items, self.runners().count());
            self.runner.store(contest.runner(), Relaxed);
        }
        let before =
            Duration::from_nanos(self.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed));
        before < VERY_HOT && before + time >= VERY_HOT
    }
}

fn group_size(facts: &Facts<'_>) -> u64 {
    facts.range.local_size.iter().product()
}
