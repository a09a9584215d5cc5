//! Characters' models and gear.

use std::f32::consts::FRAC_1_SQRT_2;

use codec::RegionOfInterest;
use content::{Class, ModelAsset, Pack, Ref};
use glam::{Quat, Vec3};
use navigation::EYE_METRES;
use protocol::{TICK_SECONDS, frame::EntityKind};
use renderer::scene::{Actor, Scene, Shapes};
use replica::{Entity, TickTime};

use super::{
    ComposedScene, Pickable, SceneContext, animation,
    visibility::{VisibleEntity, sunk},
};

/// Characters whose gear is drawn on `low`. Each piece costs a model of its own.
pub(super) const MOST_WITH_GEAR: usize = 24;

const FLASH_SECONDS: f32 = 0.12;
const INSIDE_METRES: f32 = 1.1;

/// What a character's class or kind says about it.
pub(super) struct CharacterInfo<'a> {
    pub(super) model: &'a Ref<ModelAsset>,
    pub(super) asset: &'a ModelAsset,
    pub(super) name: &'a str,
    pub(super) radius: f32,
    pub(super) is_boss: bool,
}

impl<'a> CharacterInfo<'a> {
    pub(super) fn of(entity: &'a Entity, pack: &'a Pack) -> Option<Self> {
        let new = |model: &'a Ref<ModelAsset>, name: &'a str, radius, is_boss| {
            Some(Self { model, asset: &pack.models[model], name, radius, is_boss })
        };
        match entity.appearance.kind {
            EntityKind::Player { class } => {
                let name = entity.appearance.name.as_deref().unwrap_or_default();
                new(&pack.classes[class].model, name, Class::RADIUS, false)
            }
            EntityKind::Monster { monster } => {
                let monster = &pack.monsters[monster];
                new(&monster.model, &monster.name, monster.radius, monster.boss)
            }
            EntityKind::Missile { .. } | EntityKind::Area { .. } => None,
        }
    }

    pub(super) fn height(&self) -> f32 {
        self.asset.model.height * self.asset.scale
    }
}

/// Where and when a character is shown.
#[derive(Clone, Copy)]
pub(super) struct Stance {
    pub(super) feet: Vec3,
    pub(super) radians: f32,
    pub(super) time: TickTime,
    /// From 0 for standing to 1 for running.
    pub(super) stride: f32,
    /// Whether its corpse sinks away.
    pub(super) sinks: bool,
}

/// Gives a character's body, and then what it holds and wears.
pub(super) fn dressed(
    entity: &Entity,
    info: &CharacterInfo,
    pack: &Pack,
    stance: Stance,
    has_gear: bool,
    mut add: impl FnMut(Actor),
) {
    let sunk = if stance.sinks { sunk(entity, stance.time) } else { 0.0 };
    let position = stance.feet - Vec3::Y * sunk * info.height() * 0.5;
    let body = Actor {
        pose: animation::pose(entity, info.asset, pack, stance.time, stance.stride),
        ..super::actor(pack, info.model, position, Quat::from_rotation_y(stance.radians))
    };
    add(body);
    let items = entity.appearance.gear.iter().flatten().filter(|_| has_gear);
    let worn = items.filter_map(|item| pack.attachment(*item, body.model));
    info.asset
        .attachments
        .iter()
        .copied()
        .chain(worn)
        .for_each(|it| add(animation::attach(it, &body, pack)));
}

pub(super) fn add(
    composed: &mut ComposedScene,
    context: &SceneContext,
    visible: &VisibleEntity,
    has_gear: bool,
) {
    let ComposedScene { scene, pickables, regions, .. } = composed;
    let VisibleEntity { entity, feet, radians, is_own, .. } = *visible;
    let Some(info) = CharacterInfo::of(entity, context.pack()) else { return };
    let stance = match is_own {
        // The player's own blow is shown as soon as it is known, ahead of everyone else's.
        true => {
            let time = context.time.plus(0.05 / TICK_SECONDS);
            Stance { feet, radians, time, stride: context.own_stride, sinks: false }
        }
        false => Stance {
            feet,
            radians,
            time: context.time,
            stride: entity.stride_at(context.time),
            sinks: true,
        },
    };
    let is_hurt = animation::last_hurt(entity, context.time)
        .is_some_and(|it| context.seconds_since(it) < FLASH_SECONDS);
    let flash = if is_hurt && visible.stands_out && !info.is_boss { 0.45 } else { 0.0 };
    // With its back to a wall, the camera is inside the player's head.
    if !is_own || scene.camera.eye.distance(feet + Vec3::Y * EYE_METRES) > INSIDE_METRES {
        dressed(entity, &info, context.pack(), stance, has_gear, |actor| {
            scene.actors.push(Actor { flash, ..actor })
        });
    }
    if let Some(floor) =
        (!context.sees_far).then(|| context.floor_under(visible, &scene.camera)).flatten()
    {
        add_blob(
            scene,
            floor,
            info.radius * if is_own { 1.0 } else { 1.0 - sunk(entity, context.time) },
        );
    }
    let (centre, depth) = scene.camera.project(visible.feet + Vec3::Y * info.height() / 2.0);
    let radius = (0.4 + info.height() / 2.0) * scene.camera.focal_pixels / depth;
    if visible.is_hidden {
        return;
    }
    if entity.is_alive() && !visible.is_own {
        pickables.push(Pickable { id: entity.id, centre, radius });
    }
    let [min, max] = [centre - radius, centre + radius]
        .map(|corner| corner.min(scene.camera.size.to_vec2()).as_uvec2());
    let importance = visible.importance;
    if importance > 0.0 && min.cmplt(max).all() {
        regions.push(RegionOfInterest { min: min.into(), max: max.into(), importance });
    }
}

/// The blob shadow of a body of `radius`.
pub fn add_blob(scene: &mut Scene, feet: Vec3, radius: f32) {
    const SINES: [f32; 8] =
        [0.0, FRAC_1_SQRT_2, 1.0, FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2, -1.0, -FRAC_1_SQRT_2];
    let around = |side: usize| {
        let [x, z] = [side, side + 2].map(|eighths| SINES[eighths % 8]);
        feet + Vec3::new(x, 0.0, z) * radius * 1.3
    };
    scene.blob_shadows.polygon((0..8).map(around), Shapes::SHADOW);
}
