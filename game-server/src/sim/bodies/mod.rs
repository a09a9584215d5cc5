//! Rigid bodies: crates, barrels and boulders.
//!
//! The rules decide which bodies there are and what touches them, and say so in each tick's
//! [`PhysicsChanges`]. Physics decides where they go, and its results come back as a later tick's input.
//! Until one does, a body stays where it is. Nothing else in the rules depends on a body.

mod contact;
mod grid;
mod replication;

use std::{hash::BuildHasher, sync::Arc};

use content::{BodyKind, BodyLayout, ZoneLayout};
use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{
    physics::{Body, BodyId, PhysicsChanges, Pose, StepResult},
    ticks_in,
};
use rustc_hash::FxBuildHasher;

use self::{grid::BodyGrid, replication::Replicated};

pub(crate) use self::contact::touch;

/// A body that is this far above or below its stack has left the game.
const HEIGHT_METRES: f32 = 200.0;

/// Those of one zone instance. A body is known by its position in the slots of `plan`.
pub(crate) struct Bodies {
    layout: Arc<ZoneLayout>,
    plan: Arc<BodyLayout>,
    /// `None` for one that is broken or lost, and for a piece of one that is whole.
    poses: Vec<Option<Pose>>,
    /// For each stack that has been disturbed, the ticks until it returns.
    waits: Vec<Option<u16>>,
    grid: BodyGrid,
    /// The radius of the largest body.
    widest: f32,
    /// What physics has not been told yet.
    changes: PhysicsChanges,
    replicated: Replicated,
}

impl Bodies {
    /// `None` for a zone without any.
    pub(crate) fn new(layout: &Arc<ZoneLayout>) -> Option<Self> {
        let plan = layout.bodies.clone()?;
        let radii = plan.slots.iter().map(|slot| layout.pack().bodies[slot.kind].radius());
        let mut bodies = Self {
            layout: layout.clone(),
            plan: plan.clone(),
            poses: vec![None; plan.slots.len()],
            waits: vec![None; plan.stacks.len()],
            grid: BodyGrid::default(),
            widest: radii.fold(0.0, f32::max),
            changes: PhysicsChanges { open: Some(plan.ground.clone()), ..Default::default() },
            replicated: Replicated::new(plan.slots.len()),
        };
        (0..plan.stacks.len()).for_each(|stack| bodies.restore(stack));
        Some(bodies)
    }

    /// Takes a result of physics, which may be late, or wrong in any way.
    pub(crate) fn apply_physics(&mut self, result: &StepResult) {
        for &(BodyId(id), pose) in &result.moved {
            let index = id as usize;
            // A body may have been broken since the step that moved it.
            if self.poses.get(index).copied().flatten().is_none_or(|old| old == pose) {
                continue;
            }
            let stack = self.plan.slots[index].stack;
            let wait = self.respawn_ticks(stack);
            self.waits[stack].get_or_insert(wait);
            if self.is_lost(index, pose.position()) {
                self.remove(index);
            } else {
                self.set(index, Some(pose));
            }
        }
    }

    pub(crate) fn take_changes(&mut self) -> PhysicsChanges {
        let mut changes = std::mem::take(&mut self.changes);
        // Removals take effect first, so they cannot undo what was added earlier in this tick.
        changes.add.retain(|body| self.poses[body.id.0 as usize].is_some());
        changes
    }

    /// In the order of their ids.
    pub(crate) fn present(&self) -> impl Iterator<Item = (BodyId, Pose)> {
        self.poses.iter().zip(0..).filter_map(|(pose, id)| Some((BodyId(id), (*pose)?)))
    }

    /// A digest that depends on no order in which things happened to them.
    pub(crate) fn digest(&self) -> u64 {
        let each =
            self.present().map(|(id, pose)| FxBuildHasher.hash_one((id, pose.steps, pose.turn.0)));
        each.fold(FxBuildHasher.hash_one(&self.waits), u64::wrapping_add)
    }

    fn kind(&self, index: usize) -> &BodyKind {
        &self.layout.pack().bodies[self.plan.slots[index].kind]
    }

    fn respawn_ticks(&self, stack: usize) -> u16 {
        ticks_in(self.plan.stacks[stack].respawn_delay)
    }

    /// Whether a body has sunk in water, or got to where it cannot be followed.
    fn is_lost(&self, index: usize, centre: Vec3) -> bool {
        let at = centre.xz();
        let stack = &self.plan.stacks[self.plan.slots[index].stack];
        let is_wet = |(pond, radius): (Vec2, f32)| at.distance(pond) < radius;
        let ground = &self.layout.ground;
        let radius = self.kind(index).radius();
        (centre.y - stack.at.y).abs() > HEIGHT_METRES
            || ground.water_level().is_some_and(|level| centre.y + radius < level)
            || at.min_element() < 0.0
            || at.max_element() >= self.layout.space.metres()
            || at.distance(stack.at.xz()) > BodyLayout::LEASH_METRES
            || (ground.ponds().any(is_wet) && centre.y < ground.height(at) + radius * 2.0)
    }

    /// Puts off the return of a body's stack.
    fn hold(&mut self, index: usize) {
        let stack = self.plan.slots[index].stack;
        self.waits[stack] = self.waits[stack].map(|_| self.respawn_ticks(stack));
    }

    /// Counts down, and returns each stack whose time has come unless someone `stands_in` its place.
    fn restore_due(&mut self, stands_in: impl Fn(&content::BodyStack) -> bool) {
        for stack in 0..self.waits.len() {
            match self.waits[stack] {
                None => {}
                Some(wait @ 1..) => self.waits[stack] = Some(wait - 1),
                Some(_) if stands_in(&self.plan.stacks[stack]) => {
                    self.waits[stack] = Some(self.respawn_ticks(stack));
                }
                Some(_) => self.restore(stack),
            }
        }
    }

    fn restore(&mut self, stack: usize) {
        self.waits[stack] = None;
        for index in self.plan.stacks[stack].slots.clone() {
            match self.plan.slots[index].home {
                Some(home) => self.add(Body { is_asleep: true, ..self.body(index, home) }),
                None => self.remove(index),
            }
        }
    }

    fn body(&self, index: usize, pose: Pose) -> Body {
        let kind = self.kind(index);
        Body {
            density: kind.density(),
            friction: kind.friction,
            restitution: kind.bounce,
            damping: kind.drag,
            ..Body::new(BodyId(index as u32), kind.shape(), pose)
        }
    }

    fn add(&mut self, body: Body) {
        self.set(body.id.0 as usize, Some(body.pose));
        self.changes.add.push(body);
    }

    fn remove(&mut self, index: usize) {
        if self.poses[index].is_some() {
            self.set(index, None);
            self.changes.remove.push(BodyId(index as u32));
        }
    }

    fn set(&mut self, index: usize, pose: Option<Pose>) {
        let old = std::mem::replace(&mut self.poses[index], pose);
        self.grid.shift(index, old, pose);
        self.replicated.mark(index);
    }
}
