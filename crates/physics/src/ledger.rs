//! The world's own record of a zone's bodies, from which either home can take over.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use protocol::{
    EntityId, TICK_SECONDS,
    limits::{PUSHERS, STEP_PUSHES, ZONE_BODIES},
    physics::{Body, BodyId, Changes, Ground, Pose, Push, Pusher, Stepped},
};

use crate::{
    Refusal,
    check::{self, Crowding},
    order::Order,
    report::Report,
};

struct Entry {
    /// With its last known pose, and the velocities that it was added with.
    body: Body,
    /// How many steps there had been when it was added or last moved.
    changed_at: u64,
    /// Where its last move began.
    before: Option<Pose>,
}

impl Entry {
    /// Velocities never travel: they are derived from the last step's move, when they are needed.
    fn as_of(&self, steps: u64) -> Body {
        let Body { pose, is_asleep, .. } = self.body;
        let (velocity, spin) = match self.before {
            _ if is_asleep || self.changed_at != steps => (Vec3::ZERO, Vec3::ZERO),
            None => return self.body,
            Some(before) => {
                let turned = pose.rotation() * before.rotation().conjugate();
                let shortest = if turned.w < 0.0 { -turned } else { turned };
                let travelled = pose.position() - before.position();
                (travelled / TICK_SECONDS, shortest.to_scaled_axis() / TICK_SECONDS)
            }
        };
        Body { velocity, spin, ..self.body }
    }
}

pub(crate) struct Ledger {
    pub(crate) ground: Arc<Ground>,
    /// Whether every body slept after the last step.
    pub(crate) is_quiet: bool,
    bodies: BTreeMap<BodyId, Entry>,
    pushers: BTreeMap<EntityId, Pusher>,
    steps: u64,
}

impl Ledger {
    pub(crate) fn new(ground: Arc<Ground>) -> Result<Self, Refusal> {
        check::ground(&ground)?;
        let bodies = BTreeMap::new();
        let pushers = BTreeMap::new();
        Ok(Self { ground, is_quiet: false, bodies, pushers, steps: 0 })
    }

    pub(crate) fn body_count(&self) -> usize {
        self.bodies.len()
    }

    /// Enters what is sound, and gives the order that tells a scene of it. One bad item costs
    /// only itself.
    pub(crate) fn admit(&mut self, changes: Changes, refusals: &mut Vec<Refusal>) -> Order {
        let Changes { mut remove, mut add, pushers, mut pushes, .. } = changes;
        let mut passes =
            |verdict: Result<(), Refusal>| verdict.map_err(|why| refusals.push(why)).is_ok();

        remove.retain(|id| self.bodies.remove(id).is_some());
        let mut crowding = Crowding::default();
        add.retain(|body| {
            let count = self.bodies.len() + usize::from(!self.bodies.contains_key(&body.id));
            let verdict = check::at_most("bodies in a zone", count, ZONE_BODIES)
                .and_then(|()| check::body(body, &self.ground))
                .and_then(|()| crowding.admit(body));
            if verdict.is_ok() {
                let entry = Entry { body: *body, changed_at: self.steps, before: None };
                self.bodies.insert(body.id, entry);
            }
            passes(verdict)
        });

        passes(check::at_most("characters near bodies", pushers.len(), PUSHERS));
        let sound = pushers.into_iter().take(PUSHERS).filter(|each| passes(check::pusher(each)));
        let before =
            std::mem::replace(&mut self.pushers, sound.map(|each| (each.id, each)).collect());
        let gone_pushers =
            before.keys().copied().filter(|id| !self.pushers.contains_key(id)).collect();
        let is_news = |pusher: &Pusher| before.get(&pusher.id) != Some(pusher);
        let pushers = self.pushers.values().copied().filter(is_news).collect();

        passes(check::at_most("pushes", pushes.len(), STEP_PUSHES));
        pushes.truncate(STEP_PUSHES);
        pushes.retain(|push| passes(check::push(push)));
        Order { open: None, remove, add, gone_pushers, pushers, pushes }
    }

    /// The order that builds the whole scene as it was last known, and then gives it `pushes`.
    pub(crate) fn opening(&self, pushes: &[Push]) -> Order {
        let body = |entry: &Entry| {
            let body = entry.as_of(self.steps);
            Body { velocity: body.velocity.clamp_length_max(self.ground.top_speed), ..body }
        };
        Order {
            open: Some(self.ground.clone()),
            add: self.bodies.values().map(body).collect(),
            pushers: self.pushers.values().copied().collect(),
            pushes: pushes.to_vec(),
            ..Order::default()
        }
    }

    pub(crate) fn enter(&mut self, report: Report) -> Stepped {
        let Report { moves, mut slept, is_quiet } = report;
        self.steps += 1;
        self.is_quiet = is_quiet;
        let mut moved = Vec::with_capacity(moves.len());
        for each in moves {
            let Some(entry) = self.bodies.get_mut(&each.id) else { continue };
            let before = entry.body.pose;
            entry.body.pose =
                Pose { steps: before.steps.wrapping_add(each.shift), turn: each.turn };
            entry.body.is_asleep = false;
            entry.changed_at = self.steps;
            entry.before = Some(before);
            moved.push((each.id, entry.body.pose));
        }
        slept.retain(|id| {
            self.bodies.get_mut(id).map(|entry| entry.body.is_asleep = true).is_some()
        });
        Stepped { moved, slept }
    }
}
