//! The fleet's state, and how the nodes' reports change it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use protocol::{
    CharacterId, EngineId, PackHash, SessionId, api,
    calls::orchestrator::{NodeOrders, NodeReport},
};

use super::{
    governor::QualityGovernor,
    history::{self, ViewHistory},
    loads::{DeviceLoads, HostLoads},
    node::{FleetNode, Reservation},
    records::PendingRecords,
};
use crate::placement::{self, CostPredictor, Load, PlacementStrategy, Risk, ViewFeatures};

/// Silence after which a node is lost, even if it is connected. It reports four times a second.
pub(super) const NODE_TIMEOUT: Duration = Duration::from_millis(1250);

/// A node that has gone without draining first.
#[derive(Debug, PartialEq, Eq)]
pub struct NodeLoss {
    pub node: String,
    pub cause: &'static str,
    pub characters: Vec<CharacterId>,
}

#[derive(Default)]
pub struct Fleet {
    pub(crate) pack: PackHash,
    pub(crate) risk: Risk,
    pub(super) strategy: PlacementStrategy,
    pub(super) nodes: BTreeMap<EngineId, FleetNode>,
    /// By label. Each is summed again whenever one of its nodes changes.
    devices: BTreeMap<String, DeviceLoads>,
    pub(super) hosts: BTreeMap<String, HostLoads>,
    pub(super) governors: BTreeMap<String, QualityGovernor>,
    pub(super) predictors: BTreeMap<String, CostPredictor>,
    pub(crate) queued: usize,
    /// The coordinator's, whose players have not been seen yet.
    pub(super) reservations: BTreeMap<CharacterId, Reservation>,
    /// The serials of those whose players have.
    pub(super) fulfilled: BTreeSet<u64>,
    /// Sessions that are to be moved off their overloaded devices.
    pub(super) pending_moves: Vec<(EngineId, SessionId)>,
    pub(crate) records: PendingRecords,
    pub(crate) frames: api::FrameCounts,
}

impl Fleet {
    pub fn new(pack: PackHash, risk: Risk, strategy: PlacementStrategy) -> Self {
        Self { pack, risk, strategy, ..Self::default() }
    }

    /// Takes a node's report, and returns the orders that are pending for it.
    pub fn handle_report(
        &mut self,
        id: EngineId,
        mut report: NodeReport,
        now: Instant,
    ) -> NodeOrders {
        let ended = std::mem::take(&mut report.ended);
        let views = std::mem::take(&mut report.views);
        views.iter().for_each(|view| self.fulfil(id, view.character));
        let earlier = self.nodes.remove(&id);
        let risk = earlier.as_ref().map_or(0.0, |node| placement::late_share(self.loads(node)));
        let is_new = earlier.is_none();
        let (mut streams, expected, orders) =
            earlier.map(|node| (node.streams, node.expected, node.orders)).unwrap_or_default();
        let reads_back = report.read_back_reason.is_some();
        let kind = format!("{}, {}, {reads_back}", report.adapter, report.encoder);
        let mut node = FleetNode {
            id,
            report,
            kind,
            last_report: now,
            streams: BTreeMap::new(),
            expected,
            orders: NodeOrders::default(),
        };
        for (record, end) in ended {
            self.records.add_play_session(&node, record, end);
        }
        let predictor = self.predictors.entry(node.kind.clone()).or_default();
        for frame in node.report.calibration.frames.iter().filter(|_| is_new) {
            history::train(predictor, [frame], &node.report);
        }
        for view in views {
            let due = u64::from(history::due_frames(&view));
            self.frames.frames += due;
            self.frames.late += u64::from(history::late_frames(&view));
            self.frames.predicted_late += f64::from(risk) * due as f64;
            node.expected.remove(&view.character);
            let mut stream =
                streams.remove(&view.session).unwrap_or_else(|| ViewHistory::new(view.clone()));
            stream.extend(view, predictor, &node.report);
            node.streams.insert(stream.view.session, stream);
        }
        self.nodes.insert(id, node);
        self.update_loads_of(id);
        orders
    }

    /// Adds to what a node is told in the reply to its next report.
    pub(crate) fn order(&mut self, node: EngineId, add: impl FnOnce(&mut NodeOrders)) {
        self.nodes.entry(node).and_modify(|node| add(&mut node.orders));
    }

    /// Counts every node as having just reported, after this process itself has stalled.
    pub(crate) fn reset_timeouts(&mut self, now: Instant) {
        self.nodes.values_mut().for_each(|node| node.last_report = now);
    }

    /// Removes the nodes that have gone, and returns those that had not drained.
    pub fn remove_lost_nodes(
        &mut self,
        now: Instant,
        is_connected: impl Fn(EngineId) -> bool,
    ) -> Vec<NodeLoss> {
        let is_gone = |id: &EngineId, node: &mut FleetNode| {
            now.saturating_duration_since(node.last_report) > NODE_TIMEOUT || !is_connected(*id)
        };
        let gone: Vec<_> = self.nodes.extract_if(.., is_gone).collect();
        let mut losses = Vec::new();
        for (id, node) in gone {
            let report = &node.report;
            self.update_loads(&report.device, report.encoding_device(), &report.host.id);
            for view in node.views() {
                self.records.add_play_session(&node, view.record.clone(), "node_lost".into());
            }
            if node.is_serving() || node.occupancy() > 0 {
                let cause =
                    if is_connected(id) { "it stopped reporting" } else { "its connection closed" };
                let mut characters: BTreeSet<_> = node.views().map(|view| view.character).collect();
                characters.extend(node.expected.keys());
                // Someone who was only about to move here still has their stream.
                characters.retain(|one| self.streaming(*one).next().is_none());
                let characters = Vec::from_iter(characters);
                losses.push(NodeLoss { node: node.title(), cause, characters });
            }
        }
        losses
    }

    pub(super) fn update_loads_of(&mut self, node: EngineId) {
        let report = &self.nodes[&node].report;
        let [drawing, encoding, host] =
            [&report.device, report.encoding_device(), &report.host.id].map(str::to_owned);
        self.update_loads(&drawing, &encoding, &host);
    }

    fn update_loads(&mut self, drawing: &str, encoding: &str, host: &str) {
        let nodes_where = |is_there: &dyn Fn(&NodeReport) -> bool| {
            let nodes = self.nodes.values().filter(|node| is_there(&node.report));
            nodes.map(|node| (node, &self.predictors[&node.kind])).collect::<Vec<_>>()
        };
        for device in BTreeSet::from([drawing, encoding]) {
            let drawing = nodes_where(&|report| report.device == device);
            let encoding = nodes_where(&|report| report.encoding_device() == device);
            match DeviceLoads::of(&drawing, &encoding) {
                Some(loads) => _ = self.devices.insert(device.to_owned(), loads),
                None => _ = (self.devices.remove(device), self.governors.remove(device)),
            }
        }
        match HostLoads::of(&nodes_where(&|report| report.host.id == host)) {
            Some(loads) => _ = self.hosts.insert(host.to_owned(), loads),
            None => _ = self.hosts.remove(host),
        }
    }

    /// The mean use of each resource by a view with these features, on a device like `node`'s.
    pub(super) fn predict(&self, node: &FleetNode, features: ViewFeatures) -> [f32; 6] {
        self.predictors[&node.kind].predict(features)
    }

    /// By [`placement::Resource`].
    pub(super) fn loads(&self, node: &FleetNode) -> [&Load; 6] {
        let drawing = &self.devices[&node.report.device];
        let encoding = &self.devices[node.report.encoding_device()];
        let host = &self.hosts[&node.report.host.id];
        [
            &drawing.gpu,
            &encoding.encoder,
            &host.cpu,
            &host.bandwidth,
            &drawing.memory,
            &encoding.encoder_sessions,
        ]
    }
}
