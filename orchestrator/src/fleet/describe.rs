//! The fleet, as an admin sees it.

use std::collections::{BTreeMap, BTreeSet};

use frametime::{QualitySetting, Statistics};
use protocol::{
    EngineId, SessionId,
    api::{self, NodeState},
    calls::orchestrator::{DrainState, ViewReport},
    cost::{CpuPart, FRAME_INTERVAL, FrameCost, GpuPass},
    video::{FRAMES_PER_SECOND, PIXELS_360P, Quality, VideoMode},
};

use super::{
    Fleet,
    history::{self, ViewHistory},
    node::FleetNode,
};
use crate::placement;

/// By [`placement::Resource`].
const RESOURCE_KEYS: [&str; 6] =
    ["gpu", "encoder", "cpu", "bandwidth", "memory", "encoder_sessions"];

impl Fleet {
    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn nodes(&self) -> Vec<api::Node> {
        self.nodes.values().map(|node| self.describe(node)).collect()
    }

    pub(crate) fn devices(&self) -> Vec<api::Device> {
        let capacities = self.capacities();
        let device = |label: &String| {
            let is_here = |node: &&FleetNode| node.report.device == *label;
            let nodes: Vec<_> = self.nodes.values().filter(is_here).collect();
            let loads = self.loads(nodes[0]);
            let usage = |(resource, load): (&str, &placement::Load)| api::ResourceUsage {
                resource: resource.to_owned(),
                mean: load.mean(),
                budget: load.budget(),
            };
            let resources = RESOURCE_KEYS.into_iter().zip(loads);
            let limited = resources.filter(|(_, load)| load.budget().is_finite());
            let own = capacities.iter().filter(|one| self.nodes[&one.id].report.device == *label);
            api::Device {
                label: label.clone(),
                adapter: nodes[0].report.adapter.clone(),
                sessions: nodes.iter().map(|node| node.streams.len()).sum(),
                room: own.map(|one| one.room).sum(),
                risk: placement::late_share(loads),
                resources: limited.map(usage).collect(),
                nodes: nodes.iter().map(|node| self.describe(node)).collect(),
            }
        };
        // A GPU that only encodes shows with the nodes that it encodes for.
        let drawing: BTreeSet<_> = self.nodes.values().map(|node| &node.report.device).collect();
        drawing.into_iter().map(device).collect()
    }

    /// The one node with this id or this name.
    pub(crate) fn find(&self, typed: &str) -> Option<EngineId> {
        let is_named =
            |node: &&FleetNode| node.id.to_string() == typed || node.report.name == typed;
        let mut found = self.nodes.values().filter(is_named);
        found.next().filter(|_| found.next().is_none()).map(|node| node.id)
    }

    pub(crate) fn drain_of(&self, id: EngineId) -> Option<(DrainState, api::Drain)> {
        let node = self.nodes.get(&id)?;
        let draining = !node.is_serving();
        let blocked = draining.then(|| self.drain_blocker(node)).flatten();
        let sessions = node.occupancy();
        let drain = api::Drain { node: id.to_string(), draining, sessions, blocked };
        Some((node.report.drain_state, drain))
    }

    /// The node whose player is sharing their game by this key.
    pub(crate) fn node_sharing(&self, key: protocol::calls::node::WatchKey) -> Option<EngineId> {
        let shares = |node: &FleetNode| node.views().any(|view| view.watch_key == Some(key));
        self.nodes.values().find(|node| shares(node)).map(|node| node.id)
    }

    pub(crate) fn blocked_drains(&self) -> usize {
        let draining = self.nodes.values().filter(|node| !node.is_serving());
        draining.filter_map(|node| self.drain_blocker(node)).count()
    }

    fn describe(&self, node: &FleetNode) -> api::Node {
        let report = &node.report;
        let loads = self.loads(node);
        let smallest =
            VideoMode { quality: Quality::Low, pixels: PIXELS_360P, fps: FRAMES_PER_SECOND };
        let cheapest = history::features(smallest, 0.0);
        let shortage = match placement::shortage(&self.candidate(node, cheapest), self.risk) {
            _ if !self.has_seat(node) => Some("views".to_owned()),
            _ if self.hosts[&report.host.id].is_idle => None,
            resource => resource.map(|resource| resource.to_string()),
        };
        let state = match shortage {
            _ if !node.is_serving() && node.occupancy() == 0 => NodeState::Drained,
            _ if !node.is_serving() => NodeState::Draining,
            _ if report.pack != self.pack => NodeState::WrongPack,
            Some(_) => NodeState::Full,
            None => NodeState::Ready,
        };
        let refusal = report.encoder_refusal.as_ref();
        // A limit is no problem until it is reached.
        let reached = refusal.filter(|refusal| node.streams.len() >= refusal.sessions);
        api::Node {
            id: node.id.to_string(),
            name: report.name.clone(),
            device: report.device.clone(),
            state,
            sessions: node.streams.len(),
            max_views: report.max_views,
            adapter: report.adapter.clone(),
            encoder: report.encoder.clone(),
            score: report.calibration.score,
            encoder_device: report.encoder_device.as_ref().map(|other| other.label.clone()),
            encoder_session_limit: refusal.map(|refusal| refusal.sessions),
            encoder_problem: report.encoder_failure.clone().or(reached.map(|it| it.reason.clone())),
            read_back_reason: report.read_back_reason.clone(),
            load: named(RESOURCE_KEYS, loads.map(|load| load.utilisation().min(f32::MAX))),
            risk: placement::late_share(loads),
            shortage: match state {
                NodeState::Draining => self.drain_blocker(node),
                _ => shortage.filter(|_| state == NodeState::Full),
            },
        }
    }

    fn streams(&self) -> impl Iterator<Item = (SessionId, &ViewHistory)> {
        self.nodes.values().flat_map(|node| &node.streams).map(|(id, stream)| (*id, stream))
    }

    /// The sessions that have sent no frame for about a second.
    pub(crate) fn frozen(&self) -> BTreeSet<SessionId> {
        self.streams().filter(|(_, stream)| stream.empty_reports >= 4).map(|(id, _)| id).collect()
    }

    /// Each session's latest report, without its frames.
    pub(crate) fn views(&self) -> BTreeMap<SessionId, ViewReport> {
        self.streams().map(|(id, stream)| (id, stream.view.clone())).collect()
    }

    /// Each session's latest frames, the oldest first.
    pub(crate) fn recent_frames(&self) -> BTreeMap<SessionId, Vec<FrameCost>> {
        self.streams().map(|(id, stream)| (id, stream.frames.iter().copied().collect())).collect()
    }
}

/// Frames a second and kilobits a second, over the last second.
pub(crate) fn rates(frames: &[FrameCost]) -> (f32, u32) {
    let newest = frames.last().map_or(0, |frame| frame.slot);
    let latest =
        frames.iter().rev().take_while(|frame| frame.slot + u64::from(FRAMES_PER_SECOND) > newest);
    let (count, bytes) = latest.fold((0.0, 0), |(count, bytes), frame| {
        (count + f32::from(frame.pictures), bytes + frame.bytes)
    });
    (count, bytes / 125)
}

pub(crate) fn summarise(frames: &[FrameCost]) -> Option<api::FrameSummary> {
    let last = frames.last()?;
    let slots = last.slot.saturating_sub(frames.first()?.slot) + 1;
    let statistics =
        Statistics::of(&frames.iter().map(|frame| f64::from(frame.frame_ms)).collect::<Vec<_>>())?;
    let mean = |part: &dyn Fn(&FrameCost) -> f32| {
        frames.iter().map(part).sum::<f32>() / frames.len() as f32
    };
    let parts = std::array::from_fn(|part| mean(&|frame| frame.cpu_ms[part]));
    let passes = std::array::from_fn(|pass| mean(&|frame| frame.gpu_ms.unwrap_or_default()[pass]));
    let rounded = |ms: f64| (ms * 1000.0).round() / 1000.0;
    Some(api::FrameSummary {
        window_s: rounded(slots as f64 * FRAME_INTERVAL.as_secs_f64()),
        min_ms: rounded(statistics.min_ms),
        p25_ms: rounded(statistics.p25_ms),
        p50_ms: rounded(statistics.p50_ms),
        p75_ms: rounded(statistics.p75_ms),
        p90_ms: rounded(statistics.p90_ms),
        iqr_ms: rounded(statistics.iqr_ms),
        range_ms: rounded(statistics.range_ms),
        p90_minus_p10_ms: rounded(statistics.p90_ms - statistics.p10_ms),
        playable_good: statistics.is_playable(QualitySetting::Good),
        playable_fast: statistics.is_playable(QualitySetting::Fast),
        variability: statistics.variability().to_string(),
        cpu_ms: named(CpuPart::NAMES, parts),
        gpu_ms: last.gpu_ms.map(|_| named(GpuPass::NAMES, passes)).unwrap_or_default(),
        memory_bytes: last.memory_bytes,
    })
}

fn named<const N: usize>(names: [&str; N], values: [f32; N]) -> BTreeMap<String, f32> {
    names.map(str::to_owned).into_iter().zip(values).collect()
}
