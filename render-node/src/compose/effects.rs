//! What skills look like: slashes, trails, sparks and their light.

use std::f32::consts::TAU;

use content::{Color, Skill, SkillShape};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use navigation::scatter_hash;
use protocol::frame::{Conditions, EntityKind};
use renderer::scene::{PointLight, Scene, TintedVertex, tint};

use super::{SceneContext, characters::CharacterInfo, visibility::VisibleEntity};

pub(super) const DANGER: Color = Color([255, 56, 40]);
const FRIEND: Color = Color([120, 220, 255]);
const WHITE: Color = Color([255; 3]);
const FROST: Color = Color([170, 232, 255]);
const STARS: Color = Color([255, 226, 84]);

const SLASH_SECONDS: f32 = 0.3;
const SPARK_SECONDS: f32 = 0.28;

/// The height at which blows are swung, and that at which missiles are drawn.
const CHEST_METRES: f32 = 1.0;
const MISSILE_METRES: f32 = 1.25;

fn add_spark(scene: &mut Scene, centre: Vec3, half_size: f32, color: Color) {
    scene.particles.billboard(&scene.camera, centre, Vec2::splat(half_size), 0.0, tint(color, 1.0));
}

/// The direction of a model that is turned by `radians`.
fn facing(radians: f32) -> Vec3 {
    let (x, z) = radians.sin_cos();
    Vec3::new(x, 0.0, z)
}

pub(super) fn add_character(scene: &mut Scene, context: &SceneContext, visible: &VisibleEntity) {
    let entity = visible.entity;
    let layout = &context.avatar.layout;
    let Some(info) = CharacterInfo::of(entity, context.pack()).filter(|_| visible.stands_out)
    else {
        return;
    };
    let camera = scene.camera;
    let mut ring = |inner: f32, width: f32, color| {
        if let Some(floor) = context.floor_under(visible, &camera) {
            scene.decals.ring(layout, floor, [inner, inner + width], color);
        }
    };
    if Some(entity.id) == context.target {
        let color = if context.avatar.is_foe(entity) { DANGER } else { FRIEND };
        ring(info.radius + 0.45, 0.2, tint(color, 0.95));
    } else if entity.status.conditions.has(Conditions::SLOWED) {
        ring(info.radius, 0.3, tint(FROST, 0.8));
    } else if visible.is_own {
        ring(info.radius + 0.3, 0.1, tint(WHITE, 0.6));
    }
    if entity.status.conditions.has(Conditions::STUNNED) {
        for star in 0..3 {
            let orbit =
                facing(super::clock_seconds(context.time) * 6.0 + star as f32 * TAU / 3.0) * 0.45;
            add_spark(scene, visible.feet + orbit + Vec3::Y * info.height(), 0.14, STARS);
        }
    }
    if let Some((tick, skill)) = entity.last_skill {
        let progress = context.seconds_since(tick) / SLASH_SECONDS;
        add_slash(scene, visible, &context.pack().skills[skill], progress);
    }
    if let Some(hurt) = entity.health_changes[0].filter(|hurt| hurt.change < 0) {
        let progress = context.stepped_seconds_since(hurt.tick) / SPARK_SECONDS;
        for spark in (0..4).filter(|_| (0.0..1.0).contains(&progress)) {
            let roll =
                |purpose| scatter_hash(hurt.tick.0, spark, purpose + entity.id.slot() as i32 * 2);
            let flight = (facing(roll(0) * TAU) + Vec3::Y * roll(1)) * (0.3 + progress);
            let centre = visible.feet + Vec3::Y * info.height() * 0.55 + flight;
            add_spark(scene, centre, 0.16 * (1.0 - progress), STARS);
        }
    }
}

/// A crescent that sweeps across a cone, or for a full circle spreads out from its centre.
fn add_slash(scene: &mut Scene, visible: &VisibleEntity, skill: &Skill, progress: f32) {
    let (SkillShape::Cone { degrees }, 0.0..1.0) = (skill.shape, progress) else { return };
    let opening = degrees.to_radians();
    let centre = visible.feet + Vec3::Y * CHEST_METRES * 0.7;
    let whole = degrees > 300.0;
    let outer = skill.range * if whole { 0.4 + 0.6 * progress.sqrt() } else { 0.9 };
    let swept = if whole { 1.0 } else { (0.3 + progress * 2.0).min(1.0) };
    scene.particles.strip((degrees / 18.0).ceil() as u32, |share| {
        let direction = facing(visible.radians + opening * (share * swept - 0.5));
        let width = if whole { 0.35 } else { 0.38 * (share * (1.0 - share * share) * 2.6) };
        [(outer * (1.0 - width), 0.1), (outer, 0.95)].map(|(radius, opacity)| TintedVertex {
            position: centre + direction * radius,
            color: tint(skill.look.color, opacity * (1.0 - progress * progress)),
        })
    });
    if whole {
        let color = skill.look.color.to_vec3() * (1.0 - progress);
        let radius = skill.range * 1.8;
        scene.lights.push(PointLight { position: centre + Vec3::Y, radius, color });
    }
}

pub(super) fn add_missile(scene: &mut Scene, context: &SceneContext, visible: &VisibleEntity) {
    let EntityKind::Missile { skill } = visible.entity.appearance.kind else { return };
    let look = &context.pack().skills[skill].look;
    let position = visible.feet + Vec3::Y * MISSILE_METRES;
    let [(before, _), (after, _)] =
        [-0.5, 0.5].map(|ticks| visible.entity.pose_at(context.time.plus(ticks)));
    let climb = (after.y - before.y).atan2((after - before).xz().length());
    let turn = Quat::from_rotation_y(visible.radians) * Quat::from_rotation_x(-climb);
    let direction = turn * Vec3::Z;
    match &look.model {
        Some(model) => scene.actors.push(super::actor(context.pack(), model, position, turn)),
        None => add_spark(scene, position, 0.25, look.color),
    }
    if !visible.stands_out {
        return;
    }
    let length = (context.seconds_since(visible.entity.appeared) * 20.0).min(2.6);
    let across = direction.cross(position - scene.camera.eye).normalize_or(Vec3::X) * 0.1;
    let tail = position - direction * length;
    let corners = [(position + across, 0.85), (position - across, 0.85), (tail, 0.0)];
    let vertex = |(position, opacity)| TintedVertex { position, color: tint(look.color, opacity) };
    scene.particles.0.extend(corners.map(vertex));
    scene.lights.push(PointLight { position, radius: 3.0, color: look.color.to_vec3() * 0.5 });
}
