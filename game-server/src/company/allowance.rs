//! How often one player may do a thing.

use std::time::Duration;

use super::refusal::Refusal;

/// `burst` at once, and then one for each `interval`.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) burst: u32,
    pub(super) interval: Duration,
}

#[derive(Default)]
pub(super) struct Allowance {
    /// When all that has been spent will be made up for.
    whole_at: Duration,
}

impl Allowance {
    pub(super) fn spend(&mut self, pace: Pace, now: Duration) -> Result<(), Refusal> {
        let whole_at = self.whole_at.max(now) + pace.interval;
        let early = whole_at.saturating_sub(now + pace.interval * pace.burst);
        if !early.is_zero() {
            return Err(Refusal::TooFast(early.into()));
        }
        self.whole_at = whole_at;
        Ok(())
    }
}
