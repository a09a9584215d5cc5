//! Whether a test passed, and whether its results can be believed.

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
        let with_viewers = |value: f64| (self.joined.viewers > 0).then_some(value);
        let freeze_ms = with_viewers(stats.longest_freeze_ms.round());
        let decode_errors = with_viewers(stats.counts.decode_errors as f64);
        let least_clock_rate = limits.clock_rate.unwrap_or(LEAST_CLOCK_RATE);
        let metrics = [
            ("errors", Some(self.error_count() as f64), Some(limits.errors as f64)),
            ("action_p99_ms", stats.action_ms.percentile(99.0), limits.action_p99_ms),
            ("confirm_p99_ms", stats.confirm_ms.percentile(99.0), limits.confirm_p99_ms),
            // A test too short to watch the clock has nothing against it.
            ("clock_rate", self.world.clock.rate().or(Some(1.0)), Some(least_clock_rate)),
            ("tick_p99_ms", self.world.tick_ms.percentile(99.0), limits.tick_p99_ms),
            ("late_ticks", Some(self.world.late_ticks as f64), limits.late_ticks),
            ("fps_p10", stats.fps.percentile(10.0), limits.fps_p10),
            ("input_p95_ms", stats.input_ms.percentile(95.0), limits.input_p95_ms),
            ("longest_freeze_ms", freeze_ms, limits.longest_freeze_ms),
            ("decode_errors", decode_errors, limits.decode_errors),
        ];
        let mut misses = Vec::new();
        for (name, value, limit) in metrics {
            let Some(limit) = limit else { continue };
            let is_floor = matches!(name, "fps_p10" | "clock_rate");
            misses.push(match value {
                None => format!("{name} has a threshold, and was not measured"),
                Some(value) if is_floor && value < limit => {
                    format!("{name} is {value}, below {limit}")
                }
                Some(value) if !is_floor && value > limit => {
                    format!("{name} is {value}, above {limit}")
                }
                Some(_) => continue,
            });
        }
        // Merged results can hide what one tester saw. A miss begins with its metric's name.
        for apart in &self.missed_apart {
            if misses.iter().all(|miss| miss.split(' ').next() != apart.split(' ').next()) {
                misses.push(apart.clone());
            }
        }
        misses
    }

    /// Why the results may say more about the tester than about the server.
    pub fn bottleneck(&self) -> Option<String> {
        let late_share = self.stats.late_beats as f64 / self.stats.beats.max(1) as f64;
        let advice = "Spread the test over more machines, or decode fewer viewers";
        if self.tester_load > BUSY_SHARE {
            let percent = self.tester_load * 100.0;
            return Some(format!("the tester used {percent:.0}% of its machine. {advice}"));
        }
        // Bots keep time by the world's ticks, so they are late whenever those are.
        let is_world_at_fault = self.stats.counts.unanswered > 0
            || self.world.clock.rate().is_some_and(|rate| rate < 1.0 - LATE_SHARE);
        let percent = late_share * 100.0;
        (late_share > LATE_SHARE && !is_world_at_fault)
            .then(|| format!("the tester sent {percent:.0}% of its bots' inputs late. {advice}"))
    }
}
