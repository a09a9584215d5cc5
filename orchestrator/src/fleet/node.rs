//! One render node, as its reports have shown it.

use std::{collections::BTreeMap, time::Instant};

use protocol::{
    CharacterId, EngineId, SessionId,
    calls::orchestrator::{NodeOrders, NodeReport, ViewReport},
};

use super::{history::ViewHistory, reservation::Reservation};

pub(super) struct Node {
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

impl Node {
    pub(super) fn occupancy(&self) -> usize {
        self.streams.len() + self.expected.len()
    }

    /// Includes the id, since nodes on one host may have the same name.
    pub(super) fn title(&self, id: EngineId) -> String {
        format!("{} ({id})", self.report.name)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = &ViewReport> {
        self.streams.values().map(|stream| &stream.view)
    }

    pub(super) fn view_of(&self, character: CharacterId) -> Option<&ViewReport> {
        self.views().find(|view| view.character == character)
    }
}
