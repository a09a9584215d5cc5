//! Shedding load: moving a view off an overloaded device, or else lowering its views' quality, and
//! raising it again when there is room.

use std::{collections::BTreeMap, time::Instant};

use protocol::{
    EngineId, SessionId,
    video::{FRAMES_PER_SECOND, QualityChoice, VideoMode},
};

use super::{
    Fleet,
    governor::{QualityGovernor, QualityStep, REVIEW_INTERVAL},
    history::{self, ViewHistory},
    node::FleetNode,
};
use crate::placement::{self, Candidate, Demand, Resource};

/// A device admits up to the risk, and is overloaded only past this many times that.
const OVERLOAD_RISK_FACTOR: f32 = 2.0;

/// A step up must fit with this many times its expected cost.
const STEP_UP_HEADROOM: f32 = 1.5;

/// The least that a step up is assumed to add. The regression may have seen the higher mode only
/// under a lighter load.
const MIN_STEP_UP_GROWTH: f32 = 0.3;

struct LimitChange {
    node: EngineId,
    session: SessionId,
    /// `None` lifts the limit.
    limit: Option<VideoMode>,
}

impl Fleet {
    pub(crate) fn adjust_quality(&mut self, now: Instant) {
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for (id, node) in &self.nodes {
            members.entry(node.report.device.clone()).or_default().push(*id);
        }
        for (device, ids) in members {
            let mut governor =
                self.governors.remove(&device).unwrap_or_else(|| QualityGovernor::new(now));
            if now - governor.last_review >= REVIEW_INTERVAL
                && let Some(step) =
                    governor.review(self.is_overloaded(&ids), self.take_late_share(&ids), now)
                && self.take_step(&ids, step)
            {
                governor.record(step, now);
            }
            self.governors.insert(device, governor);
        }
    }

    /// Returns whether any view could take the step.
    fn take_step(&mut self, ids: &[EngineId], step: QualityStep) -> bool {
        // While players wait, what room there is elsewhere is theirs.
        let may_move = step == QualityStep::Down && self.queued == 0;
        let mut costliest = self.by_cost(ids).into_iter().rev().filter(|_| may_move);
        let movable = costliest
            .find(|(node, stream)| self.is_open(node) && self.move_target(node, stream).is_some());
        if let Some(pending) = movable.map(|(node, stream)| (node.id, stream.view.session)) {
            self.pending_moves.push(pending);
            return true;
        }
        let Some(change) = self.pick(ids, step) else { return false };
        let LimitChange { node: id, session, limit } = change;
        let node = &self.nodes[&id];
        let what = limit.map_or("all that it asks for".into(), |mode| {
            format!("{} quality and {} pixels at {} fps", mode.quality, mode.pixels, mode.fps)
        });
        let why = match step {
            QualityStep::Down => "is hot, and no other has room",
            QualityStep::Up => "has room again",
        };
        let character = node.streams[&session].view.character;
        let reason = format!("to {what}, as {} {why}", node.title());
        self.records.add_decision("limit", character, reason);
        self.order(id, |orders| orders.limits.push((session, limit)));
        true
    }

    /// A software device also counts as overloaded while players queue, so that its views shrink to
    /// make room.
    fn is_overloaded(&self, ids: &[EngineId]) -> bool {
        let node = &self.nodes[&ids[0]];
        let has_seat = ids.iter().any(|id| self.has_seat(&self.nodes[id]));
        let is_needed = self.queued > 0 && node.report.is_software && has_seat;
        // No step closes an encoder session.
        let [gpu, encoder, cpu, bandwidth, memory, _] = self.loads(node);
        let late_share = placement::late_share([gpu, encoder, cpu, bandwidth, memory, memory]);
        is_needed || late_share > self.risk.share() * OVERLOAD_RISK_FACTOR
    }

    fn take_late_share(&mut self, ids: &[EngineId]) -> f32 {
        let mut due = 0;
        let mut late = 0;
        for id in ids {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            for stream in node.streams.values_mut() {
                due += std::mem::take(&mut stream.due_since_review);
                late += std::mem::take(&mut stream.late_since_review);
            }
        }
        late as f32 / due.max(1) as f32
    }

    /// The cheapest first.
    fn by_cost(&self, ids: &[EngineId]) -> Vec<(&FleetNode, &ViewHistory)> {
        let mut views = Vec::new();
        for node in ids.iter().map(|id| &self.nodes[id]) {
            views.extend(node.streams.values().map(|stream| (node, stream)));
        }
        views.sort_by_cached_key(|(node, stream)| {
            self.means(node, stream)[..=Resource::Cpu as usize].iter().sum::<f32>().to_bits()
        });
        views
    }

    /// The costliest view that can step down, or the cheapest that has room to step up.
    fn pick(&self, ids: &[EngineId], step: QualityStep) -> Option<LimitChange> {
        let views = self.by_cost(ids);
        let is_alone = views.len() == 1 && self.queued == 0;
        let lower = |&(node, stream): &(&FleetNode, &ViewHistory)| {
            let view = &stream.view;
            // Someone who has chosen a quality, and slows nobody else, keeps it.
            let keeps_quality = is_alone
                && view.settings.quality != QualityChoice::Auto
                && view.mode.fps <= FRAMES_PER_SECOND;
            let mode = if keeps_quality { view.mode.smaller() } else { view.mode.lower() };
            Some(LimitChange { node: node.id, session: view.session, limit: Some(mode?) })
        };
        let raise = |&(node, stream): &(&FleetNode, &ViewHistory)| {
            let view = &stream.view;
            let mode =
                view.mode.higher(view.wanted).filter(|mode| self.has_room(node, stream, *mode))?;
            let limit = (mode != view.wanted).then_some(mode);
            Some(LimitChange { node: node.id, session: view.session, limit })
        };
        match step {
            QualityStep::Down => views.iter().rev().find_map(lower),
            QualityStep::Up => views.iter().filter(|_| self.queued == 0).find_map(raise),
        }
    }

    pub(super) fn means(&self, node: &FleetNode, stream: &ViewHistory) -> [f32; 6] {
        let predicted = || self.predict(node, stream.features(stream.view.mode));
        history::mean_usage(stream.settled(), &node.report).unwrap_or_else(predicted)
    }

    fn has_room(&self, node: &FleetNode, stream: &ViewHistory, mode: VideoMode) -> bool {
        let predict = |mode| self.predict(node, stream.features(mode));
        let present = predict(stream.view.mode);
        let raised = predict(mode);
        // A view that costs more than predicted now will do so a step higher too.
        let measured = self.means(node, stream);
        let growth = |resource: usize| match Resource::ALL[resource] {
            Resource::EncoderSessions => 0.0,
            _ => (raised[resource] / present[resource] - 1.0).max(MIN_STEP_UP_GROWTH),
        };
        let more = std::array::from_fn(|resource| {
            measured[resource] * growth(resource) * STEP_UP_HEADROOM
        });
        let demand = Demand::predicted(more);
        let candidate = Candidate { loads: self.loads(node), demand, follows_player: false };
        placement::shortage(&candidate, self.risk).is_none()
    }
}
