//! How long an idle helper polls before it sleeps.
//!
//! It earns that time while a call runs, and spends it between calls. So back-to-back calls find it
//! awake, and occasional ones cost little more than their own work.

use std::time::Duration;

/// About what it takes to wake a thread, so that sleeping sooner would save nothing.
const MIN: Duration = Duration::from_micros(50);

/// The longest that a helper ever polls in one go.
pub(super) const MAX: Duration = Duration::from_millis(2);

/// The time of calls that earns one unit of polling.
const WORK_PER_POLLING: u32 = 2;

#[derive(Default)]
pub(super) struct Patience(Duration);

impl Patience {
    pub fn earn(&mut self, work: Duration) {
        self.0 = (self.0 + work / WORK_PER_POLLING).clamp(MIN, MAX);
    }

    pub fn spend(&mut self, idle: Duration) {
        self.0 = self.0.saturating_sub(idle);
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_zero()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For how many microseconds a helper polls after the last of many calls.
    fn polling(patience: &mut Patience, work: u64, gap: u64) -> u64 {
        let mut polled = 0;
        for _ in 0..100 {
            patience.earn(Duration::from_micros(work));
            polled = 0;
            while polled < gap && !patience.is_spent() {
                patience.spend(Duration::from_micros(1));
                polled += 1;
            }
        }
        polled
    }

    #[test]
    fn polling_stays_in_proportion_to_the_work() {
        let patience = &mut Patience::default();
        assert_eq!(polling(patience, 5, 20), 20, "short calls in a row");
        assert_eq!(polling(patience, 1000, 300), 300, "long calls in a row");
        assert_eq!(polling(patience, 1_000_000, 9000), 2000);
        assert_eq!(polling(patience, 130, 1000), 65, "old work does not count for ever");
        assert_eq!(polling(patience, 130, 3000), 65);
    }
}
