//! What a load test measured, and its summary.

mod stats;
mod verdict;

use std::collections::BTreeSet;

use derive_more::{AddAssign, From, Into};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::stats::PlayerStats;
use crate::{
    Thresholds,
    statistics::{Distribution, share},
};

/// How the world's process did while the test measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct WorldRecord {
    pub(crate) tick_ms: Distribution,
    pub(crate) late_ticks: u64,
    pub(crate) cpu_seconds: f64,
    pub(crate) seconds: f64,
    pub(crate) peak_memory_bytes: u64,
    #[serde(flatten)]
    pub(crate) clock: WorldClock,
}

/// What a world's ticks add up to, and how long they took by its own clock.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorldClock {
    pub(crate) game_seconds: f64,
    pub(crate) real_seconds: f64,
}

impl WorldClock {
    /// Game time for each second of real time. Both readings fall between two ticks, so a
    /// tick's worth is given to the world.
    pub(crate) fn rate(self) -> Option<f64> {
        let rate = (self.game_seconds + protocol::TICK.as_secs_f64()) / self.real_seconds;
        (self.real_seconds > 0.0).then(|| (rate.min(1.0) * 100.0).round() / 100.0)
    }
}

/// It is saved as a pair.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, AddAssign, From, Into)]
#[serde(from = "(usize, usize)", into = "(usize, usize)")]
pub(crate) struct Headcount {
    pub(crate) bots: usize,
    pub(crate) viewers: usize,
}

/// Frames of all the realm's render nodes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FrameRecord {
    pub(crate) frames: u64,
    pub(crate) late: u64,
    /// The sum of each frame's predicted chance of being late.
    pub(crate) predicted: f64,
}

impl FrameRecord {
    /// Adds what came between two running totals. Totals that fell have started anew, and add nothing.
    pub(crate) fn add_growth(&mut self, before: Self, after: Self) {
        if after.frames >= before.frames {
            self.frames += after.frames - before.frames;
            self.late += after.late.saturating_sub(before.late);
            self.predicted += (after.predicted - before.predicted).max(0.0);
        }
    }
}

/// One point of a test's charts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TimelinePoint {
    /// Seconds since the test began.
    pub at: f64,
    pub bots: usize,
    pub viewers: usize,
    pub queued: usize,
    pub errors: u64,
    /// Trades confirmed and quests finished so far.
    pub trades: u64,
    pub quests: u64,
    pub action_p99_ms: Option<f64>,
    pub tick_p99_ms: Option<f64>,
    pub fps_p50: Option<f64>,
    pub server_cores: Option<f64>,
    /// Of the mean viewer's emulated link.
    pub capacity_kbps: Option<f64>,
    pub received_kbps: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoadTestResults {
    pub(crate) scenario: String,
    pub(crate) seed: u64,
    pub(crate) thresholds: Thresholds,
    pub(crate) asked: Headcount,
    /// The most that played at once.
    pub(crate) joined: Headcount,
    pub(crate) quests_in_pack: usize,
    #[serde(rename = "sample")]
    pub(crate) stats: PlayerStats,
    pub(crate) world: WorldRecord,
    pub(crate) frames: FrameRecord,
    /// The share of its machine that the busiest tester used.
    pub(crate) tester_load: f64,
    /// One for each tester.
    pub(crate) timelines: Vec<Vec<TimelinePoint>>,
    /// What merged testers missed by their own thresholds and their own view of the world.
    #[serde(default)]
    pub(crate) missed_apart: BTreeSet<String>,
}

impl LoadTestResults {
    /// Reads what [`Self::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self, serde_json::Error> {
        #[derive(Deserialize)]
        struct Document {
            raw: LoadTestResults,
        }
        serde_json::from_str(text).map(|Document { raw }| raw)
    }

    /// Adds another machine's results, of a test that ran at the same time against the same realm.
    pub fn merge(&mut self, other: Self) {
        self.missed_apart = self.missed().into_iter().chain(other.missed()).collect();
        self.asked += other.asked;
        self.joined += other.joined;
        self.stats.merge(&other.stats);
        // Both watched the same world and the same nodes, so the longer record stands for them.
        if other.world.tick_ms.count() > self.world.tick_ms.count() {
            self.world = other.world;
        }
        if other.frames.frames > self.frames.frames {
            self.frames = other.frames;
        }
        self.tester_load = self.tester_load.max(other.tester_load);
        self.timelines.extend(other.timelines);
    }

    pub(crate) fn error_count(&self) -> u64 {
        self.stats.errors.values().sum()
    }

    /// A value that was not measured is `null`.
    pub fn summary(&self) -> Value {
        let stats = &self.stats;
        let world = &self.world;
        let rounded = |value: f64| (value * 100.0).round() / 100.0;
        let late_frames = json!({
            "measured": share(self.frames.late as f64, self.frames.frames as f64),
            "predicted": share(self.frames.predicted, self.frames.frames as f64),
        });
        json!({
            "scenario": self.scenario,
            "seed": self.seed,
            "bots": {
                "asked": self.asked.bots,
                "joined": self.joined.bots,
                "joins": stats.counts.bot_joins,
                "returns": stats.counts.returns,
                "kills": stats.counts.kills,
                "confirmed_trades": stats.trades(),
                "joined_parties": stats.counts.party_joins,
                "quests_finished": stats.counts.quests,
                "quests_in_pack": self.quests_in_pack,
                "unanswered": stats.counts.unanswered,
                "confirm_ms": { "p50": stats.confirm_ms.percentile(50.0), "p99": stats.confirm_ms.percentile(99.0) },
                "action_ms": { "p50": stats.action_ms.percentile(50.0), "p99": stats.action_ms.percentile(99.0) },
            },
            "viewers": {
                "asked": self.asked.viewers,
                "joined": self.joined.viewers,
                "joins": stats.counts.viewer_joins,
                "queued": stats.counts.viewers_queued,
                "late_frames": late_frames,
                "sizes": stats.sizes,
                "fps": { "p10": stats.fps.percentile(10.0), "p50": stats.fps.percentile(50.0) },
                "kbps": stats.kbps.percentile(50.0),
                "input_ms": { "p50": stats.input_ms.percentile(50.0), "p95": stats.input_ms.percentile(95.0) },
                "longest_freeze_ms": rounded(stats.longest_freeze_ms),
                "decode_errors": stats.counts.decode_errors,
                "keyframe_requests": stats.keyframe_requests,
                "moves": stats.counts.moves,
                "reconnections": stats.counts.reconnections,
                "link": stats.link.summary(),
            },
            "world": {
                "tick_ms": { "p50": world.tick_ms.percentile(50.0), "p99": world.tick_ms.percentile(99.0) },
                "late_ticks": world.late_ticks,
                "clock_rate": world.clock.rate(),
                "process_cores": rounded(world.cpu_seconds / world.seconds),
                "process_memory_mb": world.peak_memory_bytes / 1_000_000,
            },
            "tester": { "load": rounded(self.tester_load), "bottleneck": self.bottleneck() },
            "errors": self.error_count(),
            "error_messages": stats.errors.iter().map(|(message, count)| format!("{count} × {message}")).collect::<Vec<_>>(),
            "missed": self.missed(),
        })
    }

    /// The summary, with everything that merging needs under `raw`.
    pub fn to_json(&self) -> Value {
        let mut document = self.summary();
        document["raw"] = json!(self);
        document
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tester(queued: u64, frames: u64, late: u64) -> LoadTestResults {
        let mut results = LoadTestResults::default();
        results.stats.counts.viewers_queued = queued;
        let before = FrameRecord { frames: 500, late: 70, predicted: 9.0 };
        let after = FrameRecord { frames: 500 + frames, late: 70 + late, predicted: 19.0 };
        results.frames.add_growth(before, after);
        results
    }

    #[test]
    fn merged_testers_add_their_queues_and_count_the_fleet_once() {
        let mut merged = tester(2, 1000, 30);

        merged.merge(tester(1, 2000, 40));

        let summary = merged.summary();
        assert_eq!(summary["viewers"]["queued"], 3);
        assert_eq!(
            summary["viewers"]["late_frames"],
            json!({ "measured": 0.02, "predicted": 0.005 })
        );
        assert!(merged.missed().is_empty());
    }
}
