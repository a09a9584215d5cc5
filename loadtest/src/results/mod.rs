//! What a load test measured, and its summary.

mod sample;
mod verdict;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::sample::Sample;
use crate::{Thresholds, distribution::Distribution};

/// How the world's process did while the test measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct WorldRecord {
    pub(crate) tick_ms: Distribution,
    pub(crate) late_ticks: u64,
    pub(crate) cpu_seconds: f64,
    pub(crate) seconds: f64,
    pub(crate) peak_memory_bytes: u64,
    /// What its ticks add up to, and how long they took by its own clock.
    #[serde(default)]
    pub(crate) game_seconds: f64,
    #[serde(default)]
    pub(crate) real_seconds: f64,
}

impl WorldRecord {
    /// Game time for each second of real time. Both ends of a watch fall between two ticks, so a
    /// tick's worth is given to the world.
    pub(crate) fn clock_rate(&self) -> Option<f64> {
        let rate = (self.game_seconds + protocol::TICK.as_secs_f64()) / self.real_seconds;
        (self.real_seconds > 0.0).then(|| (rate.min(1.0) * 100.0).round() / 100.0)
    }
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

/// `part` of `whole` to five decimals; `None` if there is no whole.
pub(crate) fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (part / whole * 1e5).round() / 1e5)
}

/// One point of a test's charts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Second {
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
pub struct Results {
    pub(crate) scenario: String,
    pub(crate) seed: u64,
    pub(crate) thresholds: Thresholds,
    /// Bots, then viewers.
    pub(crate) asked: [usize; 2],
    /// The most that played at once.
    pub(crate) joined: [usize; 2],
    pub(crate) quests_in_pack: usize,
    pub(crate) sample: Sample,
    pub(crate) world: WorldRecord,
    pub(crate) frames: FrameRecord,
    /// The share of its machine that the busiest tester used.
    pub(crate) tester_load: f64,
    /// One for each tester.
    pub(crate) timelines: Vec<Vec<Second>>,
    /// What merged testers missed by their own thresholds and their own view of the world.
    #[serde(default)]
    pub(crate) missed_apart: BTreeSet<String>,
}

impl Results {
    /// Reads what [`Results::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self, serde_json::Error> {
        #[derive(Deserialize)]
        struct Document {
            raw: Results,
        }
        serde_json::from_str(text).map(|Document { raw }| raw)
    }

    /// Adds another machine's results, of a test that ran at the same time against the same realm.
    pub fn merge(&mut self, other: Self) {
        self.missed_apart = self.missed().into_iter().chain(other.missed()).collect();
        for side in 0..2 {
            self.asked[side] += other.asked[side];
            self.joined[side] += other.joined[side];
        }
        self.sample.merge(&other.sample);
        // Both watched the same world and the same nodes, so the longer watch stands for them.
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
        self.sample.errors.values().sum()
    }

    /// The figures. One that was not measured is `null`.
    pub fn summary(&self) -> Value {
        let sample = &self.sample;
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
                "asked": self.asked[0],
                "joined": self.joined[0],
                "joins": sample.bot_joins,
                "returns": sample.returns,
                "kills": sample.kills,
                "confirmed_trades": sample.trades(),
                "joined_parties": sample.party_joins,
                "quests_finished": sample.quests,
                "quests_in_pack": self.quests_in_pack,
                "unanswered": sample.unanswered,
                "confirm_ms": { "p50": sample.confirm_ms.percentile(50.0), "p99": sample.confirm_ms.percentile(99.0) },
                "action_ms": { "p50": sample.action_ms.percentile(50.0), "p99": sample.action_ms.percentile(99.0) },
            },
            "viewers": {
                "asked": self.asked[1],
                "joined": self.joined[1],
                "joins": sample.viewer_joins,
                "queued": sample.viewers_queued,
                "late_frames": late_frames,
                "sizes": sample.sizes,
                "fps": { "p10": sample.fps.percentile(10.0), "p50": sample.fps.percentile(50.0) },
                "kbps": sample.kbps.percentile(50.0),
                "input_ms": { "p50": sample.input_ms.percentile(50.0), "p95": sample.input_ms.percentile(95.0) },
                "longest_freeze_ms": rounded(sample.longest_freeze_ms),
                "decode_errors": sample.decode_errors,
                "keyframe_requests": sample.keyframe_requests,
                "moves": sample.moves,
                "reconnections": sample.reconnections,
                "link": sample.link.summary(),
            },
            "world": {
                "tick_ms": { "p50": world.tick_ms.percentile(50.0), "p99": world.tick_ms.percentile(99.0) },
                "late_ticks": world.late_ticks,
                "clock_rate": world.clock_rate(),
                "process_cores": rounded(world.cpu_seconds / world.seconds),
                "process_memory_mb": world.peak_memory_bytes / 1_000_000,
            },
            "tester": { "load": rounded(self.tester_load), "bottleneck": self.bottleneck() },
            "errors": self.error_count(),
            "error_messages": sample.errors.iter().map(|(message, count)| format!("{count} × {message}")).collect::<Vec<_>>(),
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

    fn tester(queued: u64, frames: u64, late: u64) -> Results {
        let mut results = Results::default();
        results.sample.viewers_queued = queued;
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
