//! Finds the fastest of several pieces of code that give the same results, by timing real launches.
//!
//! The champion and one challenger take turns, the champion first and last. Launches need not do equal
//! work, so a challenger wins only if the champion's times agree and it beats every one of them.

use smallvec::SmallVec;

const TURNS: usize = 5;

/// The most that the champion's slowest time may exceed its fastest by.
const STEADY: f32 = 1.3;

/// A challenger must take at most this share of the champion's time.
const CLEAR_WIN: f32 = 0.97;

pub struct Contest {
    champion: usize,
    challenger: usize,
    times: SmallVec<[f32; TURNS]>,
}

impl Contest {
    pub fn new() -> Contest {
        Contest {
            champion: 0,
            challenger: 1,
            times: SmallVec::new(),
        }
    }

    /// Whose turn it is.
    pub fn runner(&self) -> usize {
        if self.times.len() % 2 == 1 {
            self.challenger
        } else {
            self.champion
        }
    }

    /// Takes the time of [`Self::runner`], who is one of `runners`.
    pub fn record(&mut self, time: f32, runners: usize) {
        if self.challenger >= runners {
            return;
        }
        self.times.push(time);
        let own = |first: usize| self.times.iter().copied().skip(first).step_by(2);
        let (fastest, slowest) = (own(0).fold(f32::MAX, f32::min), own(0).fold(0.0, f32::max));
        let is_hopeless = own(1).any(|time| time > STEADY * slowest);
        if self.times.len() < TURNS && !is_hopeless {
            return;
        }
        if slowest <= STEADY * fastest && own(1).all(|time| time < CLEAR_WIN * fastest) {
            self.champion = self.challenger;
        }
        self.challenger += 1;
        self.times.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Who runs in the end, and how many launches each has had, where a launch takes `speeds[runner]`
    /// times its work.
    fn check(speeds: &[f32], work: &[f32]) -> (usize, Vec<usize>) {
        let (mut contest, mut turns) = (Contest::new(), vec![0; speeds.len()]);
        for work in work.iter().cycle().take(40) {
            turns[contest.runner()] += 1;
            contest.record(work * speeds[contest.runner()], speeds.len());
        }
        (contest.runner(), turns)
    }

    #[test]
    fn the_fastest_wins_and_a_slow_one_runs_once() {
        assert_eq!(
            check(&[4.0, 9.0, 2.0, 2.5], &[1.0, 1.05]),
            (2, vec![4, 1, 33, 2])
        );
    }

    #[test]
    fn uneven_work_does_not_crown_a_slower_one() {
        assert_eq!(check(&[1.0, 2.0], &[9.0, 1.0, 5.0, 1.0, 3.0]).0, 0);
    }
}
