//! When a device's views step down in quality or back up, with hysteresis and exponential backoff.

use std::time::{Duration, Instant};

pub(super) const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// After a step, how long its effect takes to show.
const SETTLING_TIME: Duration = Duration::from_secs(4);

/// The share of late frames that makes a second bad. Two in a row are more than a hitch.
const BAD_SECOND: f32 = 0.1;

/// How long a device must have been calm before a view steps up: at first, and at most.
const MIN_BACKOFF: Duration = Duration::from_secs(8);
const MAX_BACKOFF: Duration = Duration::from_secs(600);

/// A step down within this of a step up shows that the step up was a mistake.
const FLAP_WINDOW: Duration = Duration::from_secs(180);

/// One device's recent steps.
pub(super) struct QualityGovernor {
    pub(super) last_review: Instant,
    last_step: Instant,
    was_bad: bool,
    calm_since: Instant,
    raised_at: Option<Instant>,
    backoff: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum QualityStep {
    Down,
    Up,
}

impl QualityGovernor {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            last_review: now,
            last_step: now,
            was_bad: false,
            calm_since: now,
            raised_at: None,
            backoff: MIN_BACKOFF,
        }
    }

    /// The step to try after a second in which `late_share` of the frames were late.
    pub(super) fn review(
        &mut self,
        is_overloaded: bool,
        late_share: f32,
        now: Instant,
    ) -> Option<QualityStep> {
        let is_bad = late_share > BAD_SECOND;
        let is_hot = (std::mem::replace(&mut self.was_bad, is_bad) && is_bad) || is_overloaded;
        self.last_review = now;
        if is_hot || is_bad {
            self.calm_since = now;
        }
        if now - self.last_step < SETTLING_TIME {
            None
        } else if is_hot {
            Some(QualityStep::Down)
        } else {
            (now - self.calm_since >= self.backoff).then_some(QualityStep::Up)
        }
    }

    pub(super) fn record(&mut self, step: QualityStep, now: Instant) {
        let is_recent = self.raised_at.map(|raised_at| now - raised_at < FLAP_WINDOW);
        match (step, is_recent) {
            (QualityStep::Down, Some(true)) => self.backoff = (self.backoff * 4).min(MAX_BACKOFF),
            (_, Some(false)) => self.backoff = MIN_BACKOFF,
            _ => {}
        }
        self.last_step = now;
        self.raised_at = (step == QualityStep::Up).then_some(now);
    }
}
