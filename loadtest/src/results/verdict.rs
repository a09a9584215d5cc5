//! Whether a test passed, and whether its figures can be believed.

use super::LoadTestResults;

/// The share of its machine's cores, or of late inputs, at which the tester is suspect.
const BUSY_SHARE: f64 = 0.85;
const LATE_SHARE: f64 = 0.02;

/// Unless a threshold says otherwise, a world fails that loses more of its time than this leaves.
const LEAST_CLOCK_RATE: f64 = 0.8;

impl LoadTestResults {
    /// Why the test failed. It passed if there is nothing here.
    pub fn missed(&self) -> Vec<String> {
        let stats = &self.stats;
        let limits = &self.thresholds;
        let with_viewers = |figure: f64| (self.joined.viewers > 0).then_some(figure);
        let figures = [
            ("errors", Some(self.error_count() as f64), Some(limits.errors as f64)),
            ("action_p99_ms", stats.action_ms.percentile(99.0), limits.action_p99_ms),
            ("confirm_p99_ms", stats.confirm_ms.percentile(99.0), limits.confirm_p99_ms),
            // A test too short to watch the clock has nothing against it.
            ("clock_rate", self.world.clock_rate().or(Some(1.0)), Some(self.least_clock_rate())),
            ("tick_p99_ms", self.world.tick_ms.percentile(99.0), limits.tick_p99_ms),
            ("late_ticks", Some(self.world.late_ticks as f64), limits.late_ticks),
            ("fps_p10", stats.fps.percentile(10.0), limits.fps_p10),
            ("input_p95_ms", stats.input_ms.percentile(95.0), limits.input_p95_ms),
            (
                "longest_freeze_ms",
                with_viewers(stats.longest_freeze_ms.round()),
                limits.longest_freeze_ms,
            ),
            (
                "decode_errors",
                with_viewers(stats.counts.decode_errors as f64),
                limits.decode_errors,
            ),
        ];
        let misses =
            figures.into_iter().filter_map(|(name, figure, limit)| match (figure, limit?) {
                (None, _) => Some(format!("{name} has a threshold, and was not measured")),
                (Some(figure), limit) if matches!(name, "fps_p10" | "clock_rate") => {
                    (figure < limit).then(|| format!("{name} is {figure}, below {limit}"))
                }
                (Some(figure), limit) => {
                    (figure > limit).then(|| format!("{name} is {figure}, above {limit}"))
                }
            });
        let mut misses: Vec<_> = misses.collect();
        // Merged figures can hide what one tester saw.
        let figure = |miss: &str| miss.split(' ').next().map(str::to_owned);
        for apart in &self.missed_apart {
            if misses.iter().all(|miss| figure(miss) != figure(apart)) {
                misses.push(apart.clone());
            }
        }
        misses
    }

    fn least_clock_rate(&self) -> f64 {
        self.thresholds.clock_rate.unwrap_or(LEAST_CLOCK_RATE)
    }

    /// Why the figures may say more about the tester than about the server.
    pub fn bottleneck(&self) -> Option<String> {
        let late_share = self.stats.late_beats as f64 / self.stats.beats.max(1) as f64;
        let advice = "Spread the test over more machines, or decode fewer viewers";
        if self.tester_load > BUSY_SHARE {
            Some(format!(
                "the tester used {:.0}% of its machine. {advice}",
                self.tester_load * 100.0
            ))
        } else {
            // Bots keep time by the world's ticks, so they are late whenever those are.
            let is_world_at_fault = self.stats.counts.unanswered > 0
                || self.world.clock_rate().is_some_and(|rate| rate < 1.0 - LATE_SHARE);
            (late_share > LATE_SHARE && !is_world_at_fault).then(|| {
                format!(
                    "the tester sent {:.0}% of its bots' inputs late. {advice}",
                    late_share * 100.0
                )
            })
        }
    }
}
