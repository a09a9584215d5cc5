//! Decisions and finished play sessions, buffered until they are stored.

use protocol::{CharacterId, api, calls::orchestrator::StreamRecord};

use super::node::FleetNode;
use crate::clock::unix_seconds;

/// Entries of each kind that are buffered while the store is down. Further ones are dropped.
const MAX_PENDING: usize = 10_000;

#[derive(Default)]
pub(crate) struct PendingRecords {
    pub(crate) decisions: Vec<api::Decision>,
    pub(crate) play_sessions: Vec<(CharacterId, api::PlaySession)>,
}

impl PendingRecords {
    pub(super) fn add_play_session(&mut self, node: &FleetNode, record: StreamRecord, end: String) {
        let play_session = api::PlaySession {
            session: record.session.to_string(),
            character: String::new(),
            node: node.title(),
            device: node.report.device.clone(),
            encoder: record.encoder,
            began: record.began_unix_seconds,
            ended: record.began_unix_seconds.saturating_add(record.seconds.round() as u64),
            frames: record.frames,
            late_frames: record.late_frames,
            loss: record.loss,
            round_trip_ms: record.round_trip_ms,
            bitrate_kbps: (record.bytes as f32 / 125.0 / record.seconds.max(1.0)) as u32,
            end,
        };
        if self.play_sessions.len() < MAX_PENDING {
            self.play_sessions.push((record.character, play_session));
        }
    }

    pub(crate) fn add_decision(&mut self, action: &str, subject: impl ToString, reason: String) {
        let subject = subject.to_string();
        match action {
            "place" => tracing::debug!(action, subject, reason, "a decision"),
            _ => tracing::info!(action, subject, reason, "a decision"),
        }
        let action = action.to_owned();
        let decision = api::Decision { time: unix_seconds(), action, subject, reason };
        self.decisions.extend((self.decisions.len() < MAX_PENDING).then_some(decision));
    }

    /// Takes back those that could not be stored.
    pub(crate) fn restore_play_sessions(&mut self, unstored: Vec<(CharacterId, api::PlaySession)>) {
        self.play_sessions.extend(unstored);
        self.play_sessions.truncate(MAX_PENDING);
    }
}
