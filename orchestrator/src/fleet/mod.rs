//! The render nodes, their sessions' costs, and who goes where.
//!
//! Nothing here waits or reads a socket. All of it comes back with the nodes' next reports and the
//! board's next survey.

mod admission;
mod capacity;
mod describe;
mod governor;
mod history;
mod ledger;
mod moves;
mod records;
mod reservations;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use protocol::{
    CharacterId, EngineId, SessionId, api,
    calls::orchestrator::{Duty, NodeOrders, NodeReport, PackHash},
};

pub use self::{admission::Applicant, ledger::room_when_idle, reservations::Reservation};
pub(crate) use self::{
    capacity::Capacity,
    describe::{rates, summarise},
    moves::Move,
};
use self::{
    governor::Governor,
    history::History,
    ledger::{DeviceLoads, HostLoads},
};
use crate::placement::{self, CostPredictor, Load, Risk, Strategy};

/// Silence after which a node is lost, though its connection stands. It reports four times a second.
const NODE_TIMEOUT: Duration = Duration::from_millis(1250);

struct Node {
    /// Without its views, which are in `streams`.
    report: NodeReport,
    /// Its adapter, its encoder and how frames reach that. Devices of one kind share a regression.
    kind: String,
    heard: Instant,
    streams: BTreeMap<SessionId, History>,
    /// Players who were sent here and whom no report has shown yet.
    expected: BTreeMap<CharacterId, Reservation>,
    /// For the answer to its next report.
    orders: NodeOrders,
}

impl Node {
    fn occupancy(&self) -> usize {
        self.streams.len() + self.expected.len()
    }

    /// Nodes on one host may have one name.
    fn title(&self, id: EngineId) -> String {
        format!("{} ({id})", self.report.name)
    }
    fn occupants(&self) -> BTreeSet<CharacterId> {
        self.streams
            .values()
            .map(|stream| stream.view.character)
            .chain(self.expected.keys().copied())
            .collect()
    }
}

/// A node that has gone without a word.
#[derive(Debug, PartialEq, Eq)]
pub struct Loss {
    pub node: String,
    pub cause: &'static str,
    pub characters: Vec<CharacterId>,
}

pub struct Fleet {
    pub(crate) pack: PackHash,
    pub(crate) risk: Risk,
    strategy: Strategy,
    nodes: BTreeMap<EngineId, Node>,
    /// By label. Each is summed anew whenever one of its nodes has news.
    devices: BTreeMap<String, DeviceLoads>,
    hosts: BTreeMap<String, HostLoads>,
    governors: BTreeMap<String, Governor>,
    predictors: BTreeMap<String, CostPredictor>,
    queued: usize,
    reservations: reservations::Reservations,
    /// Sessions that the governor would have moved off their hot devices.
    reliefs: Vec<(EngineId, SessionId)>,
    records: records::Records,
    pub(crate) frames: api::Frames,
}

impl Fleet {
    pub fn new(pack: PackHash, risk: Risk, strategy: Strategy) -> Self {
        Self {
            pack,
            risk,
            strategy,
            nodes: BTreeMap::new(),
            devices: BTreeMap::new(),
            hosts: BTreeMap::new(),
            governors: BTreeMap::new(),
            predictors: BTreeMap::new(),
            queued: 0,
            reservations: Default::default(),
            reliefs: Vec::new(),
            records: Default::default(),
            frames: api::Frames::default(),
        }
    }

    pub(crate) fn queued(&self) -> usize {
        self.queued
    }

    /// Takes a node's report, and returns the orders that have gathered for it.
    pub fn report(&mut self, id: EngineId, mut report: NodeReport, now: Instant) -> NodeOrders {
        for (record, end) in std::mem::take(&mut report.ended) {
            self.records.note_stay(id, &report, record, end);
        }
        let views = std::mem::take(&mut report.views);
        let earlier = self.nodes.remove(&id);
        let risk = earlier.as_ref().map_or(0.0, |node| placement::late_share(self.loads(node)));
        let is_new = earlier.is_none();
        let (mut streams, expected, orders) =
            earlier.map(|node| (node.streams, node.expected, node.orders)).unwrap_or_default();
        let kind = format!(
            "{}, {}, {}",
            report.adapter,
            report.encoder,
            report.read_back_reason.is_some()
        );
        let mut node = Node {
            report,
            kind,
            heard: now,
            streams: BTreeMap::new(),
            expected,
            orders: NodeOrders::default(),
        };
        let predictor = self.predictors.entry(node.kind.clone()).or_default();
        for frame in node.report.calibration.frames.iter().filter(|_| is_new) {
            history::teach(predictor, [frame], &node.report);
        }
        for view in views {
            let due = u64::from(history::due_frames(&view));
            self.frames.frames += due;
            self.frames.late += u64::from(history::late_frames(&view));
            self.frames.predicted_late += f64::from(risk) * due as f64;
            node.expected.remove(&view.character);
            self.reservations.honour(id, view.character);
            let mut stream =
                streams.remove(&view.session).unwrap_or_else(|| History::new(view.clone()));
            stream.extend(view, predictor, &node.report);
            node.streams.insert(stream.view.session, stream);
        }
        self.nodes.insert(id, node);
        self.recount_around(id);
        orders
    }

    pub(crate) fn excuse(&mut self, now: Instant) {
        self.nodes.values_mut().for_each(|node| node.heard = now);
    }

    /// Delists the nodes that have gone, and returns those that did not say that they would.
    pub fn sweep(&mut self, now: Instant, is_connected: impl Fn(EngineId) -> bool) -> Vec<Loss> {
        let is_gone = |id: &EngineId, node: &mut Node| {
            now.saturating_duration_since(node.heard) > NODE_TIMEOUT || !is_connected(*id)
        };
        let gone: Vec<_> = self.nodes.extract_if(.., is_gone).collect();
        let mut losses = Vec::new();
        for (id, node) in gone {
            self.recount(&node.report.device, node.report.encoding_device(), &node.report.host.id);
            for stream in node.streams.values() {
                self.records.note_stay(
                    id,
                    &node.report,
                    stream.view.record.clone(),
                    "node_lost".into(),
                );
            }
            if node.report.duty == Duty::Serving || node.occupancy() > 0 {
                let cause =
                    if is_connected(id) { "it stopped reporting" } else { "its connection closed" };
                losses.push(Loss {
                    node: node.title(id),
                    cause,
                    // Someone who was only about to move here still has their stream.
                    characters: node
                        .occupants()
                        .into_iter()
                        .filter(|one| {
                            self.nodes.values().all(|other| other.view_of(*one).is_none())
                        })
                        .collect(),
                });
            }
        }
        losses
    }

    fn recount_around(&mut self, node: EngineId) {
        let report = &self.nodes[&node].report;
        let [drawing, encoding, host] =
            [&report.device, report.encoding_device(), &report.host.id].map(str::to_owned);
        self.recount(&drawing, &encoding, &host);
    }

    fn recount(&mut self, drawing: &str, encoding: &str, host: &str) {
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

    /// By [`placement::Resource`].
    fn loads(&self, node: &Node) -> [&Load; 6] {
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
