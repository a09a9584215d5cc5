//! Decisions and finished streams, until they are written down.

use protocol::{
    CharacterId, EngineId, api,
    calls::orchestrator::{NodeReport, StreamRecord},
};

use super::Fleet;

/// Entries of each kind that may wait for a store that is away. Further ones are dropped.
const WAITING: usize = 10_000;

#[derive(Default)]
pub(super) struct Records {
    decisions: Vec<api::Decision>,
    stays: Vec<(CharacterId, api::Stay)>,
}

impl Records {
    pub(super) fn note_stay(
        &mut self,
        id: EngineId,
        node: &NodeReport,
        record: StreamRecord,
        end: String,
    ) {
        let stay = api::Stay {
            session: record.session.to_string(),
            character: String::new(),
            node: format!("{} ({id})", node.name),
            device: node.device.clone(),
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
        self.stays.extend((self.stays.len() < WAITING).then_some((record.character, stay)));
    }
}

impl Fleet {
    pub(crate) fn decide(&mut self, action: &str, subject: impl ToString, reason: String) {
        let subject = subject.to_string();
        match action {
            "place" => tracing::debug!(action, subject, reason, "a decision"),
            _ => tracing::info!(action, subject, reason, "a decision"),
        }
        let decision = api::Decision {
            time: crate::unix_seconds(),
            action: action.to_owned(),
            subject,
            reason,
        };
        self.records.decisions.extend((self.records.decisions.len() < WAITING).then_some(decision));
    }

    pub(crate) fn take_decisions(&mut self) -> Vec<api::Decision> {
        std::mem::take(&mut self.records.decisions)
    }

    pub(crate) fn take_stays(&mut self) -> Vec<(CharacterId, api::Stay)> {
        std::mem::take(&mut self.records.stays)
    }

    /// Takes back those that could not be stored.
    pub(crate) fn keep_stays(&mut self, stays: Vec<(CharacterId, api::Stay)>) {
        self.records.stays.extend(stays);
        self.records.stays.truncate(WAITING);
    }
}
