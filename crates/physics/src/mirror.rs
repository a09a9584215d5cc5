//! The world's copy of a zone's bodies, from which either backend can rebuild the scene.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use protocol::{
    EntityId, TICK_SECONDS,
    limits::{PUSHERS, STEP_PUSHES, ZONE_BODIES},
    physics::{Body, BodyId, PhysicsChanges, Pose, Push, Pusher, StaticGeometry, StepResult},
};

use crate::{
    InputError,
    input::StepInput,
    report::StepReport,
    validate::{self, OverlapCounter},
};

struct MirroredBody {
    /// With its last known pose, and the velocities that it was added with.
    body: Body,
    /// How many steps there had been when it was added or last moved.
    changed_at: u64,
    /// Where its last move began.
    before: Option<Pose>,
}

impl MirroredBody {
    /// Velocities are never sent: they are derived from the last step's move, when they are needed.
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

pub(crate) struct SceneMirror {
    pub(crate) ground: Arc<StaticGeometry>,
    /// Whether every body slept after the last step.
    pub(crate) is_quiet: bool,
    bodies: BTreeMap<BodyId, MirroredBody>,
    pushers: BTreeMap<EntityId, Pusher>,
    steps: u64,
}

impl SceneMirror {
    pub(crate) fn new(ground: Arc<StaticGeometry>) -> Result<Self, InputError> {
        validate::ground(&ground)?;
        let bodies = BTreeMap::new();
        let pushers = BTreeMap::new();
        Ok(Self { ground, is_quiet: false, bodies, pushers, steps: 0 })
    }

    pub(crate) fn body_count(&self) -> usize {
        self.bodies.len()
    }

    /// Applies the valid changes, and returns them as the input for a scene. An invalid item is
    /// left out, and does not affect the others.
    pub(crate) fn apply(
        &mut self,
        changes: PhysicsChanges,
        refusals: &mut Vec<InputError>,
    ) -> StepInput {
        let PhysicsChanges { mut remove, mut add, pushers, mut pushes, .. } = changes;
        let mut passes =
            |result: Result<(), InputError>| result.map_err(|why| refusals.push(why)).is_ok();

        remove.retain(|id| self.bodies.remove(id).is_some());
        let mut overlaps = OverlapCounter::default();
        add.retain(|body| {
            let count = self.bodies.len() + usize::from(!self.bodies.contains_key(&body.id));
            let result = validate::at_most("bodies in a zone", count, ZONE_BODIES)
                .and_then(|()| validate::body(body, &self.ground))
                .and_then(|()| overlaps.add(body));
            if result.is_ok() {
                let entry = MirroredBody { body: *body, changed_at: self.steps, before: None };
                self.bodies.insert(body.id, entry);
            }
            passes(result)
        });

        passes(validate::at_most("characters near bodies", pushers.len(), PUSHERS));
        let valid = pushers.into_iter().take(PUSHERS).filter(|each| passes(validate::pusher(each)));
        let before =
            std::mem::replace(&mut self.pushers, valid.map(|each| (each.id, each)).collect());
        let gone_pushers =
            before.keys().copied().filter(|id| !self.pushers.contains_key(id)).collect();
        let has_changed = |pusher: &Pusher| before.get(&pusher.id) != Some(pusher);
        let pushers = self.pushers.values().copied().filter(has_changed).collect();

        passes(validate::at_most("pushes", pushes.len(), STEP_PUSHES));
        pushes.truncate(STEP_PUSHES);
        pushes.retain(|push| passes(validate::push(push)));
        StepInput { open: None, remove, add, gone_pushers, pushers, pushes }
    }

    /// The input that builds the whole scene as it was last known, and then gives it `pushes`.
    pub(crate) fn rebuild_input(&self, pushes: &[Push]) -> StepInput {
        let body = |entry: &MirroredBody| {
            let body = entry.as_of(self.steps);
            Body { velocity: body.velocity.clamp_length_max(self.ground.top_speed), ..body }
        };
        StepInput {
            open: Some(self.ground.clone()),
            add: self.bodies.values().map(body).collect(),
            pushers: self.pushers.values().copied().collect(),
            pushes: pushes.to_vec(),
            ..StepInput::default()
        }
    }

    pub(crate) fn record(&mut self, report: StepReport) -> StepResult {
        let StepReport { moves, mut slept, is_quiet } = report;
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
        StepResult { moved, slept }
    }
}
