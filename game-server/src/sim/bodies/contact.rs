//! What characters and their skills do to bodies.
//!
//! This reads what walking and combat have left behind, so neither knows of bodies.

use bevy_ecs::prelude::*;
use content::{STOREY_METRES, Skill, SkillShape};
use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::{Cone, EYE_METRES, at_height, scatter_hash};
use protocol::{
    TICK_SECONDS,
    frame::EntityKind,
    limits::{PUSHERS, STEP_PUSHES},
    physics::{self, BodyId, Pose, Push, Pusher},
};

use super::Bodies;
use crate::sim::{
    characters::{CombatEvents, Health, Stats},
    combat::Area,
    components::{Transform, Visual},
    entity_ids::NetId,
};

/// A character this near a body counts as touching it, which leaves room for a late result.
const NEAR_METRES: f32 = 1.5;

const CHARACTER_METRES: f32 = 1.8;

/// The height to which a cone or a missile strikes.
const STRIKE_METRES: f32 = 2.0;

/// How far a blast is felt, as a multiple of its skill's radius. It fades to nothing there.
const SHOCK: f32 = 1.5;

/// The upward part of a shove, without which friction would take most of it.
const LIFT: f32 = 0.5;

/// Metres and radians a second at which pieces part, at most.
const SCATTER_SPEED: f32 = 2.5;
const SCATTER_SPIN: f32 = 9.0;

/// Notes who pushes and what is struck in this tick, and returns the stacks that were left alone.
pub(crate) fn touch(
    InMut(bodies): InMut<Bodies>,
    characters: Query<(&NetId, &Transform, &Stats, &Health, &CombatEvents)>,
    skill_entities: Query<(&NetId, &Transform, &Visual, Option<&Area>), Without<Health>>,
) {
    let layout = bodies.layout.clone();
    let skills = &layout.pack().skills;
    let mut used = Vec::new();
    for (&NetId(id), transform, stats, health, events) in &characters {
        if health.is_alive() && bodies.approach(transform.position, stats.radius) {
            let feet = transform.position;
            let radius = stats.radius;
            let height = CHARACTER_METRES.max(radius * 2.5);
            bodies.changes.pushers.push(Pusher { id, feet, radius, height });
        }
        let skill = events.used.map(|(skill, _)| &skills[skill]);
        let cone = skill.filter(|skill| matches!(skill.shape, SkillShape::Cone { .. }));
        used.extend(cone.map(|skill| (id, skill, *transform)));
    }
    for (&NetId(id), transform, visual, area) in &skill_entities {
        if let EntityKind::Missile { skill } | EntityKind::Area { skill } = visual.0.kind
            && area.is_none_or(|area| area.has_just_struck(&skills[skill]))
        {
            used.push((id, &skills[skill], *transform));
        }
    }

    // A query's order follows the ECS's own ids, which a replay does not share.
    bodies.changes.pushers.sort_unstable_by_key(|pusher| pusher.id);
    bodies.changes.pushers.truncate(PUSHERS);
    used.retain(|(_, skill, _)| skill.force > 0.0);
    used.sort_unstable_by_key(|(id, ..)| *id);
    for (_, skill, transform) in used {
        bodies.strike(skill, transform.position, transform.facing.direction());
    }
    bodies.restore_due(|stack| {
        characters.iter().any(|(_, transform, stats, health, _)| {
            health.is_alive()
                && stack.footprint.distance(transform.position.xz()) < stats.radius
                && (transform.position.y - stack.at.y).abs() < STOREY_METRES
        })
    });
}

impl Bodies {
    /// Those within `radius` of someone whose feet are at `feet`, each with its centre and its own radius.
    fn near(&self, feet: Vec3, radius: f32) -> Vec<(usize, Vec3, f32)> {
        let placed = self.grid.around(feet.xz(), radius + self.widest).filter_map(|index| {
            Some((index, self.poses[index]?.position(), self.kind(index).radius()))
        });
        let nearest_part = |at: Vec3| feet.with_y(at.y.clamp(feet.y, feet.y + STRIKE_METRES));
        placed.filter(|(_, at, own)| at.distance(nearest_part(*at)) <= radius + own).collect()
    }

    /// The same, without those that a wall or a floor hides.
    fn exposed(&self, feet: Vec3, radius: f32) -> Vec<(usize, Vec3, f32)> {
        let mut near = self.near(feet, radius);
        near.retain(|(_, at, _)| self.layout.space.is_clear(feet + Vec3::Y * EYE_METRES, *at));
        near
    }

    /// Whether a character could touch any body. None of those returns from under its hands.
    fn approach(&mut self, position: Vec3, radius: f32) -> bool {
        let near = self.near(position, radius + NEAR_METRES);
        near.iter().for_each(|(index, ..)| self.hold(*index));
        !near.is_empty()
    }

    /// One tick of a skill at `origin`: a cone's swing, a circle's pulse or a missile's stride.
    fn strike(&mut self, skill: &Skill, origin: Vec3, direction: Vec2) {
        match skill.shape {
            SkillShape::Circle { radius, .. } => self.blast(origin, radius, skill.force),
            SkillShape::Cone { degrees } if degrees >= 360.0 => {
                self.blast(origin, skill.range, skill.force)
            }
            SkillShape::Cone { degrees } => {
                let cone = Cone::new(origin, direction, skill.range, degrees);
                for (index, centre, radius) in self.exposed(origin, skill.range) {
                    if centre.y - radius < origin.y + STRIKE_METRES
                        && cone.touches(centre.with_y(origin.y), radius)
                    {
                        let away = (centre - origin).xz().normalize_or(direction);
                        self.shove(index, away, skill.force);
                    }
                }
            }
            SkillShape::Missile { speed } => {
                let stride = speed * TICK_SECONDS;
                for (index, centre, radius) in self.exposed(origin, stride) {
                    // Each is struck in the one tick in which the missile draws level with it.
                    let offset = (origin - centre).xz();
                    if centre.y - radius < origin.y + STRIKE_METRES
                        && (0.0..stride).contains(&offset.dot(direction))
                        && offset.perp_dot(direction).abs() <= radius
                    {
                        self.shove(index, direction, skill.force);
                    }
                }
            }
        }
    }

    fn shove(&mut self, index: usize, direction: Vec2, force: f32) {
        let impulse = at_height(direction, LIFT).normalize() * force;
        self.hold(index);
        if !self.shatter(index, force, impulse / self.kind(index).mass) {
            self.push(Push::Impulse { body: BodyId(index as u32), impulse });
        }
    }

    /// Physics throws the bodies and any new pieces, so a blast is one push however many it moves.
    fn blast(&mut self, centre: Vec3, radius: f32, force: f32) {
        let radius = (radius * SHOCK).max(NEAR_METRES);
        let near = self.exposed(centre, radius);
        for &(index, at, _) in &near {
            self.hold(index);
            self.shatter(index, force * (1.0 - at.distance(centre) / radius), Vec3::ZERO);
        }
        if !near.is_empty() {
            self.push(Push::Blast { centre, radius, impulse: force });
        }
    }

    fn push(&mut self, push: Push) {
        if self.changes.pushes.len() < STEP_PUSHES {
            self.changes.pushes.push(push);
        }
    }

    /// Replaces a body by its pieces if `force` is enough, and says whether it was.
    fn shatter(&mut self, index: usize, force: f32, velocity: Vec3) -> bool {
        let kind = self.kind(index);
        let breaks = kind.breaks.as_ref().is_some_and(|breaks| force >= breaks.force);
        let Some(pose) = self.poses[index].filter(|_| breaks) else { return false };
        let pieces = kind.pieces();
        let height = kind.size().y;
        let turn = pose.rotation();
        let stack = self.plan.slots[index].stack;
        self.waits[stack] = Some(self.respawn_ticks(stack));
        self.remove(index);
        for piece in 0..pieces {
            // One above another within the space that it filled, so that none starts inside another.
            let along = ((piece as f32 + 0.5) / pieces as f32 - 0.5) * height;
            let pose = Pose::of(pose.position() + turn * Vec3::Y * along, turn);
            // The zone's generator is left alone, so that a broken crate changes no monster's decision.
            let id = index + 1 + piece;
            let chance = |purpose: u32| {
                let parts = [0, 1, 2].map(|axis| scatter_hash(purpose, id as i32, axis));
                Vec3::from_array(parts) * 2.0 - 1.0
            };
            let velocity = velocity + chance(0) * SCATTER_SPEED;
            self.add(physics::Body {
                velocity: velocity.clamp_length_max(self.plan.ground.top_speed),
                spin: chance(1) * SCATTER_SPIN,
                ..self.body(id, pose)
            });
        }
        true
    }
}
