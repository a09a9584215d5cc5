//! One zone instance's Rapier world. Both backends run it, so equal inputs give equal reports.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use protocol::{
    EntityId, TICK_SECONDS,
    physics::{Body, BodyId, Pose, Push, Pusher, Shape, StaticGeometry},
};
use rapier3d::prelude::{PhysicsWorld, RigidBody, RigidBodyBuilder, RigidBodyHandle, Vector};
use rustc_hash::FxHashSet;

use crate::{
    colliders::{self, from_rapier, to_rapier},
    input::StepInput,
    report::{BodyMove, StepReport},
};

/// A character who goes further in one step has teleported, and pushes nothing on the way.
const TELEPORT_METRES: f32 = 0.75;

/// How much of a blast's throw is upwards, against 1 outwards.
const BLAST_LIFT: f32 = 0.7;

struct DynamicBody {
    handle: RigidBodyHandle,
    half_width: f32,
    /// These two are as last reported.
    pose: Pose,
    is_asleep: bool,
}

struct KinematicPusher {
    handle: RigidBodyHandle,
    pusher: Pusher,
}

/// Its input must have been validated.
pub(crate) struct Scene {
    pub(crate) ground: Arc<StaticGeometry>,
    terrain: colliders::TerrainIndex,
    world: PhysicsWorld,
    bodies: BTreeMap<BodyId, DynamicBody>,
    pushers: BTreeMap<EntityId, KinematicPusher>,
}

impl Scene {
    pub(crate) fn new(ground: Arc<StaticGeometry>) -> Self {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = TICK_SECONDS;
        world.integration_parameters.normalized_max_linear_velocity = ground.top_speed;
        for solid in colliders::static_colliders(&ground) {
            world.insert_collider(solid, None);
        }
        Self {
            terrain: colliders::TerrainIndex::new(&ground),
            ground,
            world,
            bodies: BTreeMap::new(),
            pushers: BTreeMap::new(),
        }
    }

    /// How many bodies and how many pushers there would be.
    pub(crate) fn counts_after(&self, input: &StepInput) -> (usize, usize) {
        let added = input.add.iter().map(|body| body.id);
        let pushers = input.pushers.iter().map(|pusher| pusher.id);
        (
            count_after(&self.bodies, &input.remove, added),
            count_after(&self.pushers, &input.gone_pushers, pushers),
        )
    }

    pub(crate) fn step(&mut self, input: &StepInput) -> StepReport {
        input.remove.iter().for_each(|id| self.remove(*id));
        input.add.iter().for_each(|body| self.add(body));
        input.gone_pushers.iter().for_each(|id| self.remove_pusher(*id));
        input.pushers.iter().for_each(|pusher| self.move_pusher(*pusher));
        input.pushes.iter().for_each(|push| self.push(*push));
        self.world.step();
        self.report()
    }

    fn remove(&mut self, id: BodyId) {
        if let Some(dynamic) = self.bodies.remove(&id) {
            self.world.remove_body(dynamic.handle);
        }
    }

    fn add(&mut self, body: &Body) {
        self.remove(body.id);
        let rigid = RigidBodyBuilder::dynamic()
            .pose(colliders::rapier_pose(body.pose))
            .linvel(to_rapier(body.velocity.clamp_length_max(self.ground.top_speed)))
            .angvel(to_rapier(body.spin))
            .linear_damping(body.damping)
            .angular_damping(body.damping)
            .ccd_enabled(body.is_swept)
            .sleeping(body.is_asleep);
        let collider = colliders::collider(body.shape)
            .density(body.density)
            .friction(body.friction)
            .restitution(body.restitution);
        let (handle, _) = self.world.insert(rigid, collider);
        let half_width = colliders::half_width(body.shape);
        let dynamic =
            DynamicBody { handle, half_width, pose: body.pose, is_asleep: body.is_asleep };
        self.bodies.insert(body.id, dynamic);
    }

    fn remove_pusher(&mut self, id: EntityId) {
        if let Some(KinematicPusher { handle, .. }) = self.pushers.remove(&id) {
            self.world.remove_body(handle);
        }
    }

    fn move_pusher(&mut self, pusher: Pusher) {
        let Pusher { id, feet, radius, height } = pusher;
        let centre = to_rapier(feet + Vec3::Y * (height / 2.0));
        if let Some(KinematicPusher { handle, pusher: before }) = self.pushers.get_mut(&id)
            && (before.radius, before.height) == (radius, height)
            && before.feet.distance(feet) <= TELEPORT_METRES
        {
            self.world.bodies[*handle].set_next_kinematic_translation(centre);
            *before = pusher;
            return;
        }
        self.remove_pusher(id);
        let shape = Shape::Capsule { radius, half_height: (height / 2.0 - radius).max(0.01) };
        let rigid = RigidBodyBuilder::kinematic_position_based().translation(centre);
        let (handle, _) = self.world.insert(rigid, colliders::collider(shape).friction(0.0));
        self.pushers.insert(id, KinematicPusher { handle, pusher });
    }

    fn push(&mut self, push: Push) {
        let top_speed = self.ground.top_speed;
        match push {
            Push::Blast { centre, radius, impulse } => self.blast(centre, radius, impulse),
            Push::Impulse { body, impulse } if let Some(body) = self.bodies.get(&body) => {
                let rigid = &mut self.world.bodies[body.handle];
                let velocity = from_rapier(rigid.linvel()) + impulse / rigid.mass();
                set_velocity(rigid, velocity, top_speed);
            }
            Push::Velocity { body, velocity } if let Some(body) = self.bodies.get(&body) => {
                set_velocity(&mut self.world.bodies[body.handle], velocity, top_speed);
            }
            _ => {}
        }
    }

    fn blast(&mut self, centre: Vec3, radius: f32, impulse: f32) {
        let top_speed = self.ground.top_speed;
        for dynamic in self.bodies.values() {
            let away = dynamic.pose.position() - centre;
            if away.length() >= radius {
                continue;
            }
            let rigid = &mut self.world.bodies[dynamic.handle];
            let speed = (impulse * (1.0 - away.length() / radius) / rigid.mass()).min(top_speed);
            let outwards = Vec3::new(away.x, 0.0, away.z).normalize_or_zero();
            let thrown = (outwards + Vec3::Y * BLAST_LIFT).normalize() * speed;
            let tumble = Vec3::Y.cross(thrown) / (2.0 * dynamic.half_width).max(1.0);
            let velocity = from_rapier(rigid.linvel()) + thrown;
            let spin = from_rapier(rigid.angvel()) + tumble;
            rigid.set_angvel(to_rapier(spin), true);
            set_velocity(rigid, velocity, top_speed);
        }
    }

    fn report(&mut self) -> StepReport {
        let mut report = StepReport { is_quiet: true, ..StepReport::default() };
        for (id, dynamic) in &mut self.bodies {
            let rigid = &self.world.bodies[dynamic.handle];
            if dynamic.is_asleep && rigid.is_sleeping() {
                continue;
            }
            let at = from_rapier(rigid.translation());
            let corrected = self.terrain.depenetrate(&self.ground, at, dynamic.half_width);
            // Rapier switches off a body whose numbers stop being finite, at its last good pose.
            if corrected.is_some() || !rigid.is_enabled() {
                let rigid = &mut self.world.bodies[dynamic.handle];
                rigid.set_enabled(true);
                rigid.set_translation(to_rapier(corrected.unwrap_or(at)), true);
                rigid.set_linvel(Vector::ZERO, true);
            }
            let rigid = &self.world.bodies[dynamic.handle];
            let pose = colliders::pose_of(rigid);
            if pose != dynamic.pose {
                let shift = pose.steps.wrapping_sub(dynamic.pose.steps);
                report.moves.push(BodyMove { id: *id, shift, turn: pose.turn });
            }
            dynamic.pose = pose;
            dynamic.is_asleep = rigid.is_sleeping();
            report.slept.extend(dynamic.is_asleep.then_some(*id));
            report.is_quiet &= dynamic.is_asleep;
        }
        report
    }
}

fn set_velocity(rigid: &mut RigidBody, velocity: Vec3, top_speed: f32) {
    rigid.set_linvel(to_rapier(velocity.clamp_length_max(top_speed)), true);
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
