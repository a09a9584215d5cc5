//! Moving a view off a hot device, or else stepping its views down, and back up when there is room.

use std::time::{Duration, Instant};

use protocol::{EngineId, SessionId, mode::Mode};

use super::{
    Fleet, Node,
    history::{self, History},
};
use crate::placement::{self, Candidate, Demand, Resource};

const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// After a step, how long its effect takes to show.
const SETTLING: Duration = Duration::from_secs(4);

/// The share of a second's frames whose lateness makes it a bad one. Two in a row are no mere hitch.
const BAD_SECOND: f32 = 0.1;

/// A device admits up to the risk, and is hot only past this many times that.
const HOT_RISKS: f32 = 2.0;

/// How long a device must have been calm before a view steps up: at first, and at most.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(8), Duration::from_secs(600));

/// A step down within this of a step up shows that the step up was a mistake.
const REGRET: Duration = Duration::from_secs(180);

/// A step up must fit with this many times its expected cost.
const ROOM_TO_RISE: f32 = 1.5;

/// The least that a step up is taken to add. The regression may know the higher mode only from calmer times.
const LEAST_GROWTH: f32 = 0.3;

/// One device's memory of its last steps.
pub(super) struct Governor {
    reviewed: Instant,
    stepped: Instant,
    was_bad: bool,
    calm_since: Instant,
    raised: Option<Instant>,
    patience: Duration,
}

enum Step {
    Down,
    Up,
}

impl Governor {
    fn new(now: Instant) -> Self {
        Self {
            reviewed: now,
            stepped: now,
            was_bad: false,
            calm_since: now,
            raised: None,
            patience: PATIENCE.0,
        }
    }

    /// The step to try after a second in which `late_share` of the frames were late.
    fn review(&mut self, is_overloaded: bool, late_share: f32, now: Instant) -> Option<Step> {
        let is_bad = late_share > BAD_SECOND;
        let is_hot = (std::mem::replace(&mut self.was_bad, is_bad) && is_bad) || is_overloaded;
        self.reviewed = now;
        if is_hot || is_bad {
            self.calm_since = now;
        }
        match () {
            () if now - self.stepped < SETTLING => None,
            () if is_hot => Some(Step::Down),
            () => (now - self.calm_since >= self.patience).then_some(Step::Up),
        }
    }

    fn record(&mut self, step: &Step, now: Instant) {
        let is_recent = self.raised.take().map(|raised| now - raised < REGRET);
        match (step, is_recent) {
            (Step::Down, Some(true)) => self.patience = (self.patience * 4).min(PATIENCE.1),
            (_, Some(false)) => self.patience = PATIENCE.0,
            _ => {}
        }
        self.stepped = now;
        self.raised = matches!(step, Step::Up).then_some(now);
    }
}

type Order = (EngineId, SessionId, Option<Mode>);

impl Fleet {
    pub(crate) fn govern(&mut self, now: Instant) {
        let mut members = std::collections::BTreeMap::<_, Vec<_>>::new();
        self.nodes.iter().for_each(|(id, node)| {
            members.entry(node.report.device.clone()).or_default().push(*id)
        });
        for (device, ids) in members {
            let mut governor = self.governors.remove(&device).unwrap_or_else(|| Governor::new(now));
            if now - governor.reviewed >= REVIEW_INTERVAL
                && let Some(step) =
                    governor.review(self.is_overloaded(&ids), self.take_late_share(&ids), now)
                && self.take_step(&ids, &step)
            {
                governor.record(&step, now);
            }
            self.governors.insert(device, governor);
        }
    }

    /// Says whether there was one to take.
    fn take_step(&mut self, ids: &[EngineId], step: &Step) -> bool {
        // While players wait, what room there is elsewhere is theirs.
        let may_move = matches!(step, Step::Down) && self.queued == 0;
        let mut costliest = self.by_cost(ids).into_iter().rev().filter(|_| may_move);
        let movable = costliest
            .find(|(_, node, stream)| self.is_open(node) && self.relief(node, stream).is_some());
        if let Some(relief) = movable.map(|(id, _, stream)| (id, stream.view.session)) {
            self.reliefs.push(relief);
            return true;
        }
        let Some((id, session, limit)) = self.pick(ids, step) else { return false };
        let node = &self.nodes[&id];
        let what = limit.map_or("all that it asks for".into(), |mode| {
            format!("{} quality and {} pixels at {} fps", mode.quality, mode.pixels, mode.fps)
        });
        let why = if matches!(step, Step::Down) {
            "is hot, and no other has room"
        } else {
            "has room again"
        };
        let character = node.streams[&session].view.character;
        let reason = format!("to {what}, as {} {why}", node.title(id));
        self.decide("limit", character, reason);
        self.nodes.entry(id).and_modify(|node| node.orders.limits.push((session, limit)));
        true
    }

    /// On a software device anything above the smallest size is a luxury, which gives way to a queue.
    fn is_overloaded(&self, ids: &[EngineId]) -> bool {
        let node = &self.nodes[&ids[0]];
        let is_wanted = self.queued > 0;
        let is_needed = is_wanted
            && node.report.is_software
            && ids.iter().any(|id| self.has_seat(&self.nodes[id]));
        // No step closes an encoder session.
        let [gpu, encoder, cpu, bandwidth, memory, _] = self.loads(node);
        is_needed
            || placement::late_share([gpu, encoder, cpu, bandwidth, memory, memory])
                > self.risk.share() * HOT_RISKS
    }

    fn take_late_share(&mut self, ids: &[EngineId]) -> f32 {
        let mut due = 0;
        let mut late = 0;
        for id in ids {
            for stream in
                self.nodes.get_mut(id).into_iter().flat_map(|node| node.streams.values_mut())
            {
                let unreviewed = std::mem::take(&mut stream.unreviewed);
                due = due + unreviewed.0;
                late = late + unreviewed.1;
            }
        }
        late as f32 / due.max(1) as f32
    }

    /// The cheapest first.
    fn by_cost(&self, ids: &[EngineId]) -> Vec<(EngineId, &Node, &History)> {
        let mut views: Vec<_> = ids
            .iter()
            .flat_map(|id| {
                self.nodes[id].streams.values().map(|stream| (*id, &self.nodes[id], stream))
            })
            .collect();
        let time_ms = |node: &Node, stream| {
            self.means(node, stream)[..=Resource::Cpu as usize].iter().sum::<f32>()
        };
        views.sort_by_cached_key(|(_, node, stream)| time_ms(node, stream).to_bits());
        views
    }

    /// The costliest view that can step down, or the cheapest that has room to step up.
    fn pick(&self, ids: &[EngineId], step: &Step) -> Option<Order> {
        let views = self.by_cost(ids);
        let is_alone = views.len() == 1 && self.queued == 0;
        let lower = |(id, _, History { view, .. }): &(EngineId, &Node, &History)| {
            // Someone who has chosen a quality, and slows nobody else, keeps it.
            let mode = if is_alone
                && view.settings.quality != protocol::channel::QualityWish::Auto
                && view.mode.fps <= protocol::cost::FRAMES_PER_SECOND
            {
                view.mode.smaller()
            } else {
                view.mode.lower()
            };
            Some((*id, view.session, Some(mode?)))
        };
        let raise = |(id, node, stream): &(EngineId, &Node, &History)| {
            let mode = stream
                .view
                .mode
                .higher(stream.view.wish)
                .filter(|mode| self.has_room(node, stream, *mode))?;
            Some((*id, stream.view.session, (mode != stream.view.wish).then_some(mode)))
        };
        match step {
            Step::Down => views.iter().rev().find_map(lower),
            Step::Up => views.iter().filter(|_| self.queued == 0).find_map(raise),
        }
    }

    pub(super) fn means(&self, node: &Node, stream: &History) -> [f32; 6] {
        let predicted = || self.predictors[&node.kind].predict(stream.features(stream.view.mode));
        history::mean_usage(stream.settled(), &node.report).unwrap_or_else(predicted)
    }

    fn has_room(&self, node: &Node, stream: &History, mode: Mode) -> bool {
        let predict = |mode| self.predictors[&node.kind].predict(stream.features(mode));
        let present = predict(stream.view.mode);
        let raised = predict(mode);
        // A view that costs more than predicted now will do so a step higher too.
        let measured = self.means(node, stream);
        let growth = |resource: usize| match Resource::ALL[resource] {
            Resource::EncoderSessions => 0.0,
            _ => (raised[resource] / present[resource] - 1.0).max(LEAST_GROWTH),
        };
        let more =
            std::array::from_fn(|resource| measured[resource] * growth(resource) * ROOM_TO_RISE);
        let candidate = Candidate {
            loads: self.loads(node),
            demand: Demand::predicted(more),
            follows_player: false,
        };
        placement::shortage(&candidate, self.risk).is_none()
    }
}
