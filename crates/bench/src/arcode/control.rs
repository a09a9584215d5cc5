//! Finding how far everything must be slowed, all alike, to save as much as what ships.

use std::time::Duration;

use protocol::TICK;
use serde::Serialize;

/// Tried before anything is known.
pub(super) const FIRST_INTERVAL: Duration = Duration::from_millis(90);

/// Past this there is no motion left to take away.
const LONGEST_INTERVAL_MS: f64 = 2000.0;

/// Points of BD-rate within which two savings count as the same.
const TOLERANCE: f64 = 1.0;

/// An interval that was recorded, and what it saved against the baseline.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ControlTrial {
    pub interval_ms: f64,
    pub bd_rate_percent: Option<f64>,
}

impl ControlTrial {
    /// Points by which it misses `target`.
    pub(super) fn miss(self, target: Option<f64>) -> f64 {
        self.bd_rate_percent.zip(target).map_or(f64::INFINITY, |(own, target)| (own - target).abs())
    }

    pub(super) fn matches(self, target: Option<f64>) -> bool {
        self.miss(target) <= TOLERANCE
    }
}

/// The interval to record next; `None` when one has matched, or no other would come nearer.
///
/// Each doubling of the interval saves about as much as the last, so its logarithm is what is
/// interpolated, between the nearest trials on either side or else beyond the longest.
pub(super) fn next_interval(trials: &[ControlTrial], target: f64) -> Option<Duration> {
    if trials.iter().any(|trial| trial.matches(Some(target))) {
        return None;
    }
    let baseline_ms = TICK.as_millis() as f64;
    // A trial without a BD-rate saved so much that its curve left the baseline's behind.
    let measured =
        trials.iter().map(|trial| (trial.interval_ms, trial.bd_rate_percent.unwrap_or(-100.0)));
    let mut known: Vec<(f64, f64)> = measured.chain([(baseline_ms, 0.0)]).collect();
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    let beyond =
        known.iter().position(|(_, rate)| *rate <= target).unwrap_or(known.len() - 1).max(1);
    let &(short_ms, short_rate) = known.get(beyond - 1)?;
    let &(long_ms, long_rate) = known.get(beyond)?;
    let share =
        if long_rate < short_rate { (target - short_rate) / (long_rate - short_rate) } else { 2.0 };
    let ms = short_ms * (long_ms / short_ms).powf(share);
    let ms = ms.clamp(baseline_ms, LONGEST_INTERVAL_MS).round();
    let is_new = trials.iter().all(|trial| (trial.interval_ms - ms).abs() >= 1.0);
    is_new.then(|| Duration::from_millis(ms as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The trials of a search in which stopping everything would save 70%.
    fn search(target: f64) -> Vec<ControlTrial> {
        let mut trials = Vec::new();
        let mut next = Some(FIRST_INTERVAL);
        while let Some(interval) = next.filter(|_| trials.len() < 10) {
            let interval_ms = interval.as_millis() as f64;
            let saving = 70.0 * (1.0 - (30.0 / interval_ms).powf(0.7));
            trials.push(ControlTrial { interval_ms, bd_rate_percent: Some(-saving) });
            next = next_interval(&trials, target);
        }
        trials
    }

    #[test]
    fn a_saving_is_matched_within_a_few_trials() {
        for target in [-9.0, -25.0, -45.0, -55.0] {
            let trials = search(target);

            assert!(trials.len() <= 4, "{trials:?}");
            assert!(trials.last().unwrap().matches(Some(target)), "{trials:?}");
        }
    }

    #[test]
    fn the_search_ends_when_no_interval_can_match() {
        for target in [-90.0, 5.0] {
            assert!(search(target).len() <= 5);
        }
    }
}
