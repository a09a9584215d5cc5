//! One render node, as its reports have shown it, and the capacity that is held on it.

use std::{collections::BTreeMap, time::Instant};

use protocol::{
    CharacterId, EngineId, SessionId,
    calls::orchestrator::{DrainState, NodeOrders, NodeReport, ViewReport},
    video::VideoMode,
};
use serde::{Deserialize, Serialize};

use super::history::ViewHistory;

/// For a player who has a ticket and has not connected yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    pub character: CharacterId,
    pub node: EngineId,
    /// Distinguishes it from the character's earlier ones.
    pub(super) serial: u64,
    pub(super) mode: VideoMode,
    pub(super) is_lowered: bool,
    pub(super) crowd: f32,
    /// For the record of decisions.
    #[serde(skip)]
    pub(crate) reason: String,
}

pub(super) struct FleetNode {
    pub(super) id: EngineId,
    /// Without its views, which are in `streams`.
    pub(super) report: NodeReport,
    /// Its adapter, its encoder and how frames reach that. Devices of one kind share a regression.
    pub(super) kind: String,
    pub(super) last_report: Instant,
    pub(super) streams: BTreeMap<SessionId, ViewHistory>,
    /// Players who were sent here and whom no report has shown yet.
    pub(super) expected: BTreeMap<CharacterId, Reservation>,
    /// For the reply to its next report.
    pub(super) orders: NodeOrders,
}

impl FleetNode {
    pub(super) fn occupancy(&self) -> usize {
        self.streams.len() + self.expected.len()
    }

    /// Includes the id, since nodes on one host may have the same name.
    pub(super) fn title(&self) -> String {
        format!("{} ({})", self.report.name, self.id)
    }

    pub(super) fn is_serving(&self) -> bool {
        self.report.drain_state == DrainState::Serving
    }

    pub(super) fn views(&self) -> impl Iterator<Item = &ViewReport> {
        self.streams.values().map(|stream| &stream.view)
    }

    pub(super) fn view_of(&self, character: CharacterId) -> Option<&ViewReport> {
        self.views().find(|view| view.character == character)
    }
}
