//! Skills' circles on the ground: their warnings, their flames and their light.

use std::f32::consts::TAU;

use content::{Color, Skill, SkillShape};
use glam::{Vec2, Vec3, Vec3Swizzles};
use itertools::Itertools;
use navigation::scatter_hash;
use protocol::frame::{Conditions, EntityKind};
use renderer::scene::{PointLight, Scene, tint};
use replica::Entity;

use super::{
    SceneContext,
    effects::DANGER,
    visibility::{VisibleEntity, is_present},
};

/// Areas beyond the nearest that show a few flames, so that a battle is seen to be one from afar.
const MOST_FAR_AREAS: usize = 16;

/// Particles for each metre of the radius of an area that stands out, and of any other.
const PARTICLES_PER_METRE: [f32; 2] = [5.0, 1.5];

/// An area, where it is shown.
struct Circle<'a> {
    entity: &'a Entity,
    skill: &'a Skill,
    centre: Vec3,
    radius: f32,
    delay_seconds: f32,
}

/// Adds the `near` areas, and for a view that sees far some others. Where circles overlap, only the
/// most important has flames, or they would hide who fights there.
pub(super) fn add(scene: &mut Scene, context: &SceneContext, near: &[VisibleEntity]) {
    let camera = scene.camera;
    let far = context.zone.areas().filter(|area| {
        context.sees_far
            && is_present(area, context.time)
            && camera.visible_depth(area.position(), 4.0).is_some()
            && near.iter().all(|visible| visible.entity.id != area.id)
    });
    // The order of their ids does not change as the camera moves, so none flickers.
    let far = far.k_smallest_by_key(MOST_FAR_AREAS, |area| area.id);
    let areas = near.iter().map(|it| (it.entity, it.feet, it.time, it.stands_out));
    let areas = areas.chain(far.map(|area| (area, area.position(), context.time, false)));
    let mut burning: Vec<Circle> = Vec::new();
    for (entity, centre, time, stands_out) in areas {
        let Some(circle) = Circle::of(entity, centre, context) else { continue };
        let context = &context.at(time);
        let is_covered = burning.iter().any(|it| it.centre.distance(centre) < it.radius * 1.5);
        if stands_out {
            circle.add_outline(scene, context, is_covered);
        }
        if !is_covered && !circle.is_warning() {
            circle.add_flames(scene, context, PARTICLES_PER_METRE[usize::from(!stands_out)]);
            burning.push(circle);
        }
    }
}

impl<'a> Circle<'a> {
    fn of(entity: &'a Entity, centre: Vec3, context: &'a SceneContext) -> Option<Self> {
        let EntityKind::Area { skill } = entity.appearance.kind else { return None };
        let skill = &context.pack().skills[skill];
        let SkillShape::Circle { radius, delay, .. } = skill.shape else { return None };
        Some(Self { entity, skill, centre, radius, delay_seconds: delay.as_secs_f32() })
    }

    fn is_warning(&self) -> bool {
        self.entity.status.conditions.has(Conditions::WARNING)
    }

    fn add_outline(&self, scene: &mut Scene, context: &SceneContext, is_covered: bool) {
        let Self { entity, skill, centre, radius, delay_seconds } = *self;
        let layout = &context.avatar.layout;
        let is_harmful = context.avatar.is_foe(entity) && !skill.is_friendly();
        let edge = if is_harmful { DANGER } else { skill.look.color };
        scene.decals.ring(layout, centre, [radius - 0.16, radius], tint(edge, 0.9));
        if self.is_warning() {
            // The circle fills as the blow comes closer.
            let filled =
                (context.seconds_since(entity.appeared) / delay_seconds.max(0.01)).min(1.0);
            scene.decals.disc(layout, centre, radius * filled, tint(edge, 0.36));
        } else if !is_covered {
            scene.decals.disc(layout, centre, radius, tint(skill.look.color, 0.3));
        }
    }

    /// Its particles and its light, once it has struck.
    fn add_flames(&self, scene: &mut Scene, context: &SceneContext, particles_per_metre: f32) {
        let Self { entity, skill, centre, radius, .. } = *self;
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
                scene.particles.billboard(
                    &scene.camera,
                    centre,
                    half_size,
                    waist,
                    tint(color, 0.92),
                )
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
}
