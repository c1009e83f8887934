//! How long a kernel's next launch will take, judging by the ones before.
//!
//! It is all in integers, since the application's thread may trap on floating-point exceptions.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crosscl_abi::kernel::Kernel;
use crosscl_core::driver::Launch;

/// Launches on different threads may overwrite each other's measurements, which does no harm.
#[derive(Default)]
pub struct Cost {
    /// It is 0 before the first launch.
    picoseconds_per_item: AtomicU64,
    /// The largest [`Size::bounds`] that has been measured.
    bounds: AtomicU64,
}

/// What a launch's time depends on, as far as the runtime can see.
#[derive(Clone, Copy)]
pub struct Size {
    items: u64,
    /// The sum of the scalar arguments that bound the kernel's loops.
    bounds: u64,
}

impl Size {
    pub fn of(kernel: &Kernel, launch: &Launch<'_>) -> Size {
        let indices = kernel.schedule.specialisable_arguments.iter();
        let scalars = indices.filter_map(|&index| kernel.signature.scalar(index, launch.arguments));
        Size {
            items: (launch.range.global_size.into_iter()).fold(1, u64::saturating_mul),
            bounds: scalars.fold(0, u64::saturating_add),
        }
    }
}

impl Cost {
    /// The time on one thread, or `None` if nothing like this launch has been seen.
    pub fn estimate(&self, size: Size) -> Option<Duration> {
        let rate = self.picoseconds_per_item.load(Relaxed);
        let is_known = rate > 0 && size.bounds / 2 <= self.bounds.load(Relaxed);
        is_known.then(|| Duration::from_nanos(rate.saturating_mul(size.items) / 1000))
    }

    /// The estimate rises at once and falls by halves, since too low a one costs far more.
    pub fn record(&self, size: Size, time: Duration) {
        let earlier = self.picoseconds_per_item.load(Relaxed);
        let rate = (time.as_nanos() as u64).saturating_mul(1000) / size.items;
        self.picoseconds_per_item
            .store(rate.max(earlier / 2).max(1), Relaxed);
        if size.bounds > self.bounds.load(Relaxed) {
            self.bounds.store(size.bounds, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_scale_and_are_cautious() {
        let size = |items, bounds| Size { items, bounds };
        let microseconds = Duration::from_micros;
        let cost = Cost::default();
        assert_eq!(cost.estimate(size(1, 0)), None);
        cost.record(size(100, 10), microseconds(8));
        assert_eq!(cost.estimate(size(200, 10)), Some(microseconds(16)));
        assert_eq!(cost.estimate(size(100, 1000)), None);
        cost.record(size(100, 10), microseconds(1));
        assert_eq!(cost.estimate(size(100, 10)), Some(microseconds(4)));
    }
}
