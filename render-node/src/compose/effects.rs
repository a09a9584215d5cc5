//! What skills look like: slashes, trails, circles, particles and their light.

use std::f32::consts::TAU;

use content::{Color, Skill, SkillShape};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use itertools::Itertools;
use navigation::scatter_hash;
use protocol::frame::{Conditions, EntityKind};
use renderer::scene::{PointLight, Scene, TintedVertex, tint};
use replica::Entity;

use super::{
    SceneContext,
    characters::CharacterInfo,
    visibility::{VisibleEntity, is_present},
};

const DANGER: Color = Color([255, 56, 40]);
const FRIEND: Color = Color([120, 220, 255]);
const WHITE: Color = Color([255; 3]);
const FROST: Color = Color([170, 232, 255]);
const STARS: Color = Color([255, 226, 84]);

const SLASH_SECONDS: f32 = 0.3;
const SPARK_SECONDS: f32 = 0.28;

/// Areas beyond the nearest that show a few flames, so that a battle is seen to be one from afar.
const MOST_FAR_AREAS: usize = 16;

/// Particles for each metre of the radius of an area that stands out, and of any other.
const PARTICLES_PER_METRE: [f32; 2] = [5.0, 1.5];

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

pub(super) fn add_area(scene: &mut Scene, context: &SceneContext, visible: &VisibleEntity) {
    let entity = visible.entity;
    let layout = &context.avatar.layout;
    let centre = visible.feet;
    let EntityKind::Area { skill } = entity.appearance.kind else { return };
    let skill = &context.pack().skills[skill];
    let SkillShape::Circle { radius, delay, .. } = skill.shape else { return };
    if !visible.stands_out {
        return add_flames(scene, context, entity, centre, PARTICLES_PER_METRE[1]);
    }
    let age = context.seconds_since(entity.appeared);
    let is_harmful = context.avatar.is_foe(entity) && !skill.is_friendly();
    let edge = if is_harmful { DANGER } else { skill.look.color };
    scene.decals.ring(layout, centre, [radius - 0.16, radius], tint(edge, 0.9));
    if entity.status.conditions.has(Conditions::WARNING) {
        // The circle fills as the blow comes closer.
        let filled = (age / delay.as_secs_f32().max(0.01)).min(1.0);
        scene.decals.disc(layout, centre, radius * filled, tint(edge, 0.36));
        return;
    }
    scene.decals.disc(layout, centre, radius, tint(skill.look.color, 0.3));
    add_flames(scene, context, entity, centre, PARTICLES_PER_METRE[0]);
}

/// The nearest of the areas that are not among `near`.
pub(super) fn add_far_areas(scene: &mut Scene, context: &SceneContext, near: &[VisibleEntity]) {
    let camera = scene.camera;
    let areas = context.zone.areas().filter(|area| {
        is_present(area, context.time)
            && camera.visible_depth(area.position(), 4.0).is_some()
            && near.iter().all(|visible| visible.entity.id != area.id)
    });
    // The order of their ids does not change as the camera moves, so none flickers.
    for area in areas.k_smallest_by_key(MOST_FAR_AREAS, |area| area.id) {
        add_flames(scene, context, area, area.position(), PARTICLES_PER_METRE[1]);
    }
}

/// The particles and the light of an area, once it has struck.
fn add_flames(
    scene: &mut Scene,
    context: &SceneContext,
    entity: &Entity,
    centre: Vec3,
    particles_per_metre: f32,
) {
    let EntityKind::Area { skill } = entity.appearance.kind else { return };
    let skill = &context.pack().skills[skill];
    let SkillShape::Circle { radius, .. } = skill.shape else { return };
    if entity.status.conditions.has(Conditions::WARNING) {
        return;
    }
    let age = context.seconds_since(entity.appeared);
    let flicker = 1.0 + 0.15 * (age * 17.0).sin();
    let position = centre + Vec3::Y * 1.6;
    let color = skill.look.color.to_vec3() * flicker;
    scene.lights.push(PointLight { position, radius: radius * 2.3, color });

    let core = Color::from_vec3(skill.look.color.to_vec3().lerp(Vec3::new(1.0, 1.0, 0.6), 0.7));
    for particle in 0..(radius * particles_per_metre) as i32 {
        let cycles = age * 1.5 + scatter_hash(7, particle, 0);
        let life = cycles.fract();
        let roll =
            |purpose| scatter_hash(entity.id.slot() as u32 + purpose, particle, cycles as i32);
        let offset = Vec2::from_angle(roll(0) * TAU) * roll(1 << 20).sqrt() * radius * 0.92;
        let foot = context.on_floor(centre.xz() + offset, centre);
        let swell = (life * (1.0 - life).powi(2) * 6.7).sqrt();
        let mut spark = |height: f32, half_size, waist, color| {
            let centre = foot + Vec3::Y * height;
            scene.particles.billboard(&scene.camera, centre, half_size, waist, tint(color, 0.92))
        };
        if skill.look.falls {
            spark(5.0 * (1.0 - life), Vec2::new(0.06, 0.7), -0.7, core);
        } else if skill.is_friendly() {
            spark(0.3 + 2.0 * life, Vec2::new(0.14, 0.2) * swell, 0.0, core);
        } else {
            spark(0.5 + life * 0.9, Vec2::new(0.34, 0.7) * swell, -0.45, skill.look.color);
            spark(0.35 + life * 0.9, Vec2::new(0.17, 0.38) * swell, -0.45, core);
        }
    }
}
