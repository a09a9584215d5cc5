//! The render nodes, their sessions' costs, and who goes where.
//!
//! Nothing here reads a clock or a socket. All of it but the queue comes back with the nodes' next
//! reports.

mod admission;
mod describe;
mod governor;
mod history;
mod ledger;
mod queue;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use protocol::{
    CharacterId, EngineId, SessionId, api,
    calls::orchestrator::{NodeReport, PackHash},
    mode::Mode,
};

pub(crate) use self::{
    describe::{rates, summarise},
    queue::Applicant,
};
use self::{
    governor::Governor,
    history::History,
    ledger::{DeviceLoads, HostLoads},
    queue::Queue,
};
use crate::placement::{self, Features, Load, Predictor, Risk, Strategy};

/// Silence after which a node is lost. It reports four times a second.
const NODE_TIMEOUT: Duration = Duration::from_secs(2);

struct Node {
    /// Without its views, which are in `streams`.
    report: NodeReport,
    /// Its adapter and its encoder. Devices of one kind share a regression.
    kind: String,
    heard: Instant,
    streams: BTreeMap<SessionId, History>,
    /// Players who were sent here and whom no report has shown yet.
    expected: BTreeMap<CharacterId, Reservation>,
    /// For the answer to its next report.
    orders: Vec<(SessionId, Option<Mode>)>,
}

struct Reservation {
    lapses: Instant,
    limit: Option<Mode>,
    features: Features,
}

impl Node {
    fn occupants(&self) -> BTreeSet<CharacterId> {
        self.streams
            .values()
            .map(|stream| stream.view.character)
            .chain(self.expected.keys().copied())
            .collect()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Placed(EngineId),
    /// From 1.
    Queued(usize),
}

pub(crate) struct Fleet {
    pack: PackHash,
    risk: Risk,
    strategy: Strategy,
    nodes: BTreeMap<EngineId, Node>,
    /// By label. Each is summed anew whenever one of its nodes has news.
    devices: BTreeMap<String, DeviceLoads>,
    hosts: BTreeMap<String, HostLoads>,
    governors: BTreeMap<String, Governor>,
    predictors: BTreeMap<String, Predictor>,
    queue: Queue,
    pub(crate) frames: api::Frames,
}

impl Fleet {
    pub(crate) fn new(pack: PackHash, risk: Risk, strategy: Strategy) -> Self {
        Self {
            pack,
            risk,
            strategy,
            nodes: BTreeMap::new(),
            devices: BTreeMap::new(),
            hosts: BTreeMap::new(),
            governors: BTreeMap::new(),
            predictors: BTreeMap::new(),
            queue: Queue::default(),
            frames: api::Frames::default(),
        }
    }

    /// Takes a node's report, and returns the limits that its views are to have from now on.
    pub(crate) fn report(
        &mut self,
        id: EngineId,
        mut report: NodeReport,
        now: Instant,
    ) -> Vec<(SessionId, Option<Mode>)> {
        let (views, earlier) = (std::mem::take(&mut report.views), self.nodes.remove(&id));
        let risk = earlier.as_ref().map_or(0.0, |node| placement::late_share(self.loads(node)));
        let is_new = earlier.is_none();
        let (mut streams, expected, orders) =
            earlier.map(|node| (node.streams, node.expected, node.orders)).unwrap_or_default();
        let kind = format!("{}, {}", report.adapter, report.encoder);
        let mut node = Node {
            report,
            kind,
            heard: now,
            streams: BTreeMap::new(),
            expected,
            orders: Vec::new(),
        };
        let predictor = self.predictors.entry(node.kind.clone()).or_default();
        for frame in node.report.calibration.iter().filter(|_| is_new) {
            history::teach(predictor, [frame], &node.report);
        }
        for view in views {
            let due = view.frames.len() as u64 + u64::from(view.missed_frames);
            self.frames.frames += due;
            self.frames.late += u64::from(history::late_frames(&view));
            self.frames.predicted_late += f64::from(risk) * due as f64;
            node.expected.remove(&view.character);
            let mut stream =
                streams.remove(&view.session).unwrap_or_else(|| History::new(view.clone()));
            stream.extend(view, predictor, &node.report);
            node.streams.insert(stream.view.session, stream);
        }
        node.expected.retain(|_, reservation| reservation.lapses > now);
        let (device, host) = (node.report.device.clone(), node.report.host.id.clone());
        self.nodes.insert(id, node);
        self.recount(&device, &host);
        orders
    }

    /// Does what the passing of time calls for, and returns the nodes that have fallen silent, each
    /// with its players.
    pub(crate) fn sweep(&mut self, now: Instant) -> Vec<(EngineId, Vec<CharacterId>)> {
        let is_silent = |_: &EngineId, node: &mut Node| {
            now.saturating_duration_since(node.heard) > NODE_TIMEOUT
        };
        let lost: Vec<_> = self.nodes.extract_if(.., is_silent).collect();
        lost.iter().for_each(|(_, node)| self.recount(&node.report.device, &node.report.host.id));
        self.queue.forget_absent(now);
        self.admit(now);
        self.govern(now);
        lost.into_iter().map(|(id, node)| (id, node.occupants().into_iter().collect())).collect()
    }

    fn recount(&mut self, device: &str, host: &str) {
        let nodes_where = |is_there: &dyn Fn(&NodeReport) -> bool| {
            let nodes = self.nodes.values().filter(|node| is_there(&node.report));
            nodes.map(|node| (node, &self.predictors[&node.kind])).collect::<Vec<_>>()
        };
        match DeviceLoads::of(&nodes_where(&|report| report.device == device)) {
            Some(loads) => _ = self.devices.insert(device.to_owned(), loads),
            None => _ = (self.devices.remove(device), self.governors.remove(device)),
        }
        match HostLoads::of(&nodes_where(&|report| report.host.id == host)) {
            Some(loads) => _ = self.hosts.insert(host.to_owned(), loads),
            None => _ = self.hosts.remove(host),
        }
    }

    /// By [`placement::Resource`].
    fn loads(&self, node: &Node) -> [&Load; 6] {
        let (device, host) =
            (&self.devices[&node.report.device], &self.hosts[&node.report.host.id]);
        [
            &device.gpu,
            &device.encoder,
            &host.cpu,
            &host.bandwidth,
            &device.memory,
            &device.encoder_sessions,
        ]
    }
}
