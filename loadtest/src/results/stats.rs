//! What bots and viewers measure as they play.

use std::collections::{BTreeMap, BTreeSet};

use derive_more::AddAssign;
use serde::{Deserialize, Serialize};

use crate::{emulation::LinkRecord, statistics::Distribution};

/// What counts during the ramp as well as after it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, AddAssign)]
pub(crate) struct EventCounts {
    pub(crate) bot_joins: u64,
    pub(crate) viewer_joins: u64,
    /// Viewers who were still in the queue when the test ended.
    pub(crate) viewers_queued: u64,
    pub(crate) kills: u64,
    /// A trade is confirmed to each of its two sides.
    pub(crate) trade_sides: u64,
    pub(crate) quests: u64,
    /// Bots that have been in a party.
    pub(crate) party_joins: u64,
    /// Actions and commands that never had their answer.
    #[serde(default)]
    pub(crate) unanswered: u64,
    pub(crate) decode_errors: u64,
    /// Viewers' changes of node: migrations, and those after a loss.
    pub(crate) moves: u64,
    pub(crate) reconnections: u64,
    /// Bots that came back after losing their world.
    pub(crate) returns: u64,
}

/// What bots and viewers measured over some time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PlayerStats {
    #[serde(flatten)]
    pub(crate) counts: EventCounts,
    pub(crate) action_ms: Distribution,
    /// From a command until what it changed is stored.
    #[serde(default)]
    pub(crate) confirm_ms: Distribution,
    /// One value for each second of each viewer.
    pub(crate) fps: Distribution,
    pub(crate) kbps: Distribution,
    pub(crate) input_ms: Distribution,
    pub(crate) longest_freeze_ms: f64,
    pub(crate) keyframe_requests: u64,
    pub(crate) link: LinkRecord,
    pub(crate) sizes: BTreeSet<String>,
    /// Rounds of inputs that the bots' threads made, and those that came late.
    pub(crate) beats: u64,
    pub(crate) late_beats: u64,
    pub(crate) errors: BTreeMap<String, u64>,
}

impl PlayerStats {
    pub(crate) fn fail(&mut self, message: impl ToString, count: u64) {
        if count > 0 {
            *self.errors.entry(message.to_string()).or_default() += count;
        }
    }

    pub(crate) fn without_timings(self) -> Self {
        Self { counts: self.counts, errors: self.errors, ..Self::default() }
    }

    /// Rounded down, so never more than were stored.
    pub(crate) fn trades(&self) -> u64 {
        self.counts.trade_sides / 2
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.counts += other.counts;
        self.action_ms.merge(&other.action_ms);
        self.confirm_ms.merge(&other.confirm_ms);
        self.fps.merge(&other.fps);
        self.kbps.merge(&other.kbps);
        self.input_ms.merge(&other.input_ms);
        self.longest_freeze_ms = self.longest_freeze_ms.max(other.longest_freeze_ms);
        self.keyframe_requests += other.keyframe_requests;
        self.link.merge(&other.link);
        self.sizes.extend(other.sizes.iter().cloned());
        self.beats += other.beats;
        self.late_beats += other.late_beats;
        other.errors.iter().for_each(|(message, count)| self.fail(message, *count));
    }
}
