//! One zone instance's Rapier world. Both homes run this, so the same orders give the same reports.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use protocol::{
    EntityId, TICK_SECONDS,
    physics::{Body, BodyId, Ground, Pose, Push, Pusher, Shape},
};
use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyBuilder, RigidBodyHandle, Vector};
use rustc_hash::FxHashSet;

use crate::{
    order::Order,
    report::{Move, Report},
    solids::{self, ours, theirs},
};

/// A character who goes further in one step has been put there, and flings nothing on the way.
const STRIDE_METRES: f32 = 0.75;

/// How much of a blast's throw is upwards, against 1 outwards.
const BLAST_LIFT: f32 = 0.7;

struct Loose {
    handle: RigidBodyHandle,
    half_width: f32,
    /// These two are as last reported.
    pose: Pose,
    is_asleep: bool,
}

/// It trusts what it is given to have been checked.
pub(crate) struct Scene {
    pub(crate) ground: Arc<Ground>,
    world: PhysicsWorld,
    bodies: BTreeMap<BodyId, Loose>,
    pushers: BTreeMap<EntityId, (RigidBodyHandle, Pusher)>,
}

impl Scene {
    pub(crate) fn new(ground: Arc<Ground>) -> Self {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = TICK_SECONDS;
        world.integration_parameters.normalized_max_linear_velocity = ground.top_speed;
        for solid in solids::scenery(&ground) {
            world.insert_collider(solid, None);
        }
        Self { ground, world, bodies: BTreeMap::new(), pushers: BTreeMap::new() }
    }

    /// How many bodies and how many pushers there would be.
    pub(crate) fn counts_after(&self, order: &Order) -> (usize, usize) {
        let added = order.add.iter().map(|body| body.id);
        let joined = order.pushers.iter().map(|pusher| pusher.id);
        (
            count_after(&self.bodies, &order.remove, added),
            count_after(&self.pushers, &order.gone_pushers, joined),
        )
    }

    pub(crate) fn step(&mut self, order: &Order) -> Report {
        order.remove.iter().for_each(|id| self.remove(*id));
        order.add.iter().for_each(|body| self.add(body));
        order.gone_pushers.iter().for_each(|id| self.dismiss(*id));
        order.pushers.iter().for_each(|pusher| self.walk(*pusher));
        order.pushes.iter().for_each(|push| self.push(*push));
        self.world.step();
        self.report()
    }

    fn remove(&mut self, id: BodyId) {
        if let Some(loose) = self.bodies.remove(&id) {
            self.world.remove_body(loose.handle);
        }
    }

    fn add(&mut self, body: &Body) {
        self.remove(body.id);
        let rigid = RigidBodyBuilder::dynamic()
            .pose(solids::placement(body.pose))
            .linvel(theirs(body.velocity.clamp_length_max(self.ground.top_speed)))
            .angvel(theirs(body.spin))
            .linear_damping(body.damping)
            .angular_damping(body.damping)
            .ccd_enabled(body.is_swept)
            .sleeping(body.is_asleep);
        let collider = solids::collider(body.shape)
            .density(body.density)
            .friction(body.friction)
            .restitution(body.restitution);
        let (handle, _) = self.world.insert(rigid, collider);
        let half_width = solids::half_width(body.shape);
        let loose = Loose { handle, half_width, pose: body.pose, is_asleep: body.is_asleep };
        self.bodies.insert(body.id, loose);
    }

    fn dismiss(&mut self, id: EntityId) {
        if let Some((handle, _)) = self.pushers.remove(&id) {
            self.world.remove_body(handle);
        }
    }

    fn walk(&mut self, pusher: Pusher) {
        let Pusher { id, feet, radius, height } = pusher;
        let centre = theirs(feet + Vec3::Y * (height / 2.0));
        if let Some((handle, before)) = self.pushers.get_mut(&id)
            && (before.radius, before.height) == (radius, height)
            && before.feet.distance(feet) <= STRIDE_METRES
        {
            self.world.bodies[*handle].set_next_kinematic_translation(centre);
            *before = pusher;
            return;
        }
        self.dismiss(id);
        let shape = Shape::Capsule { radius, half_height: (height / 2.0 - radius).max(0.01) };
        let rigid = RigidBodyBuilder::kinematic_position_based().translation(centre);
        let (handle, _) = self.world.insert(rigid, solids::collider(shape).friction(0.0));
        self.pushers.insert(id, (handle, pusher));
    }

    fn push(&mut self, push: Push) {
        let top_speed = self.ground.top_speed;
        let (body, impulse, velocity) = match push {
            Push::Blast { centre, radius, impulse } => return self.blast(centre, radius, impulse),
            Push::Impulse { body, impulse } => (body, impulse, None),
            Push::Velocity { body, velocity } => (body, Vec3::ZERO, Some(velocity)),
        };
        if let Some(loose) = self.bodies.get(&body) {
            let rigid = &mut self.world.bodies[loose.handle];
            let velocity = velocity.unwrap_or(ours(rigid.linvel()) + impulse / rigid.mass());
            launch(rigid, velocity, top_speed);
        }
    }

    fn blast(&mut self, centre: Vec3, radius: f32, impulse: f32) {
        let top_speed = self.ground.top_speed;
        for loose in self.bodies.values() {
            let away = loose.pose.position() - centre;
            if away.length() >= radius {
                continue;
            }
            let rigid = &mut self.world.bodies[loose.handle];
            let speed = (impulse * (1.0 - away.length() / radius) / rigid.mass()).min(top_speed);
            let outwards = Vec3::new(away.x, 0.0, away.z).normalize_or_zero();
            let thrown = (outwards + Vec3::Y * BLAST_LIFT).normalize() * speed;
            let tumble = Vec3::Y.cross(thrown) / (2.0 * loose.half_width).max(1.0);
            let velocity = ours(rigid.linvel()) + thrown;
            let spin = ours(rigid.angvel()) + tumble;
            rigid.set_angvel(theirs(spin), true);
            launch(rigid, velocity, top_speed);
        }
    }

    fn report(&mut self) -> Report {
        let mut report = Report { is_quiet: true, ..Report::default() };
        let side = self.ground.heights.len().isqrt();
        for (id, loose) in &mut self.bodies {
            let rigid = &self.world.bodies[loose.handle];
            if loose.is_asleep && rigid.is_sleeping() {
                continue;
            }
            let at = ours(rigid.translation());
            let rescue = solids::rescue(&self.ground, side, at, loose.half_width);
            // Rapier switches off a body whose numbers stop being finite, at its last good pose.
            if rescue.is_some() || !rigid.is_enabled() {
                let rigid = &mut self.world.bodies[loose.handle];
                rigid.set_enabled(true);
                rigid.set_translation(theirs(rescue.unwrap_or(at)), true);
                rigid.set_linvel(Vector::ZERO, true);
            }
            let rigid = &self.world.bodies[loose.handle];
            let pose = solids::pose_of(rigid);
            if pose != loose.pose {
                let shift = pose.steps.wrapping_sub(loose.pose.steps);
                report.moves.push(Move { id: *id, shift, turn: pose.turn });
            }
            loose.pose = pose;
            loose.is_asleep = rigid.is_sleeping();
            report.slept.extend(loose.is_asleep.then_some(*id));
            report.is_quiet &= loose.is_asleep;
        }
        report
    }
}

fn launch(rigid: &mut RigidBody, velocity: Vec3, top_speed: f32) {
    rigid.set_linvel(theirs(velocity.clamp_length_max(top_speed)), true);
}

fn count_after<K: Copy + Ord + std::hash::Hash, V>(
    present: &BTreeMap<K, V>,
    removed: &[K],
    added: impl Iterator<Item = K>,
) -> usize {
    let gone: FxHashSet<K> =
        removed.iter().copied().filter(|id| present.contains_key(id)).collect();
    let new: FxHashSet<K> =
        added.filter(|id| gone.contains(id) || !present.contains_key(id)).collect();
    present.len() - gone.len() + new.len()
}
