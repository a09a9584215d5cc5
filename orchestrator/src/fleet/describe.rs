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
    node::Node,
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
        self.nodes.iter().map(|(id, node)| self.describe(*id, node)).collect()
    }

    pub(crate) fn devices(&self) -> Vec<api::Device> {
        let capacities = self.capacities();
        let device = |label: &String| {
            let nodes: Vec<_> =
                self.nodes.iter().filter(|(_, node)| node.report.device == *label).collect();
            let (_, first) = nodes[0];
            let loads = self.loads(first);
            let usage = |(resource, load): (&str, &placement::Load)| api::ResourceUsage {
                resource: resource.to_owned(),
                mean: load.mean(),
                budget: load.budget(),
            };
            let resources = RESOURCE_KEYS.into_iter().zip(loads);
            let own = capacities.iter().filter(|one| self.nodes[&one.id].report.device == *label);
            api::Device {
                label: label.clone(),
                adapter: first.report.adapter.clone(),
                sessions: nodes.iter().map(|(_, node)| node.streams.len()).sum(),
                room: own.map(|one| one.room).sum(),
                risk: placement::late_share(loads),
                resources: resources
                    .filter(|(_, load)| load.budget().is_finite())
                    .map(usage)
                    .collect(),
                nodes: nodes.iter().map(|(id, node)| self.describe(**id, node)).collect(),
            }
        };
        // A GPU that only encodes shows with the nodes that it encodes for.
        let drawing: BTreeSet<_> = self.nodes.values().map(|node| &node.report.device).collect();
        drawing.into_iter().map(device).collect()
    }

    /// The one node with this id or this name.
    pub(crate) fn find(&self, typed: &str) -> Option<EngineId> {
        let is_named =
            |id: EngineId, node: &Node| id.to_string() == typed || node.report.name == typed;
        let mut found = self.nodes.iter().filter(|(id, node)| is_named(**id, node));
        found.next().filter(|_| found.next().is_none()).map(|(id, _)| *id)
    }

    pub(crate) fn drain_of(&self, id: EngineId) -> Option<(DrainState, api::Drain)> {
        let node = self.nodes.get(&id)?;
        let draining = node.report.drain_state != DrainState::Serving;
        let blocked = draining.then(|| self.drain_blocker(id, node)).flatten();
        let drain =
            api::Drain { node: id.to_string(), draining, sessions: node.occupancy(), blocked };
        Some((node.report.drain_state, drain))
    }

    /// The node whose player is sharing their game by this key.
    pub(crate) fn node_sharing(&self, key: protocol::calls::node::WatchKey) -> Option<EngineId> {
        let shares = |node: &Node| node.views().any(|view| view.watch_key == Some(key));
        self.nodes.iter().find(|(_, node)| shares(node)).map(|(id, _)| *id)
    }

    pub(crate) fn blocked_drains(&self) -> usize {
        let drains = self.nodes.keys().filter_map(|id| self.drain_of(*id));
        drains.filter(|(_, drain)| drain.blocked.is_some()).count()
    }

    fn describe(&self, id: EngineId, node: &Node) -> api::Node {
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
            _ if report.drain_state != DrainState::Serving && node.occupancy() == 0 => {
                NodeState::Drained
            }
            _ if report.drain_state != DrainState::Serving => NodeState::Draining,
            _ if report.pack != self.pack => NodeState::WrongPack,
            Some(_) => NodeState::Full,
            None => NodeState::Ready,
        };
        let refusal = report.encoder_refusal.as_ref();
        // A limit is no problem until it is reached.
        let reached = refusal.filter(|refusal| node.streams.len() >= refusal.sessions);
        api::Node {
            id: id.to_string(),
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
                NodeState::Draining => self.drain_blocker(id, node),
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
