//! Characters' models, gear and animation.

use std::f32::consts::TAU;

use codec::RegionOfInterest;
use content::{AnimationState, Class, ModelAsset, Pack, Ref};
use glam::{Quat, Vec3};
use navigation::EYE_METRES;
use protocol::frame::EntityKind;
use renderer::scene::{Actor, POSES_PER_SECOND, Pose, Scene, Shapes};
use replica::Entity;

use super::{
    ComposedScene, Pickable, SceneContext,
    visibility::{VisibleEntity, sunk},
};

/// Characters whose gear is drawn. Each piece costs a model of its own.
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
                let name = entity.appearance.name.as_deref()?;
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

pub(super) fn add(
    composed: &mut ComposedScene,
    context: &SceneContext,
    visible: &VisibleEntity,
    has_gear: bool,
) {
    let ComposedScene { scene, pickables, regions, .. } = composed;
    let entity = visible.entity;
    let Some(info) = CharacterInfo::of(entity, context.pack()) else { return };
    let damage = entity.health_changes.iter().flatten().filter(|health| health.change < 0);
    let hurt = damage.map(|health| context.seconds_since(health.tick));
    let since_hurt = hurt.filter(|seconds| *seconds >= 0.0).fold(f32::INFINITY, f32::min);
    let sunk = if entity.status.health > 0 || visible.is_own { 0.0 } else { sunk(entity, context) };
    let position = visible.feet - Vec3::Y * sunk * info.height() * 0.5;
    let body = Actor {
        pose: pose(visible, info.asset, since_hurt, context),
        flash: if since_hurt < FLASH_SECONDS && !info.is_boss { 0.45 } else { 0.0 },
        ..super::actor(context.pack(), info.model, position, Quat::from_rotation_y(visible.radians))
    };
    // With its back to a wall, the camera is inside the player's head.
    let is_drawn = !visible.is_own
        || scene.camera.eye.distance(position + Vec3::Y * EYE_METRES) > INSIDE_METRES;
    scene.actors.extend(is_drawn.then_some(body));
    if has_gear && is_drawn {
        let worn = entity.appearance.gear.iter().flatten();
        scene.actors.extend(worn.filter_map(|item| gear_actor(*item, body, context.pack())));
    }
    if let Some(floor) = context.floor_under(visible.feet, &scene.camera) {
        add_blob(scene, floor, info.radius * (1.0 - sunk));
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

/// An item's model over its wearer, at the same frame of its own clip of the same name.
fn gear_actor(item: u16, wearer: Actor, pack: &Pack) -> Option<Actor> {
    let model = pack.items.items().get(usize::from(item))?.model.as_ref()?;
    let pose = wearer.pose.and_then(|pose| {
        let name = &pack.models.items()[wearer.model].model.clips[usize::from(pose.clip)].name;
        let clip = pack.models[model].model.clips.iter().position(|clip| clip.name == *name)?;
        Some(Pose { clip: clip as u16, ..pose })
    });
    Some(Actor { model: model.index(), pose, ..wearer })
}

/// The blob shadow of a body of `radius`.
pub fn add_blob(scene: &mut Scene, feet: Vec3, radius: f32) {
    let around = |side| {
        let (x, z) = (side as f32 * TAU / 8.0).sin_cos();
        feet + Vec3::new(x, 0.0, z) * radius * 1.3
    };
    scene.blob_shadows.polygon((0..8).map(around), Shapes::SHADOW);
}

pub(super) fn looped(asset: &ModelAsset, state: AnimationState, seconds: f32) -> Option<Pose> {
    pose_at(asset, state, |length| Some(seconds % length.max(0.01)))
}

/// `pick` is given the length of the state's clip, and picks a point in it. Both are in seconds.
pub fn pose_at(
    asset: &ModelAsset,
    state: AnimationState,
    pick: impl Fn(f32) -> Option<f32>,
) -> Option<Pose> {
    let clip = asset.clip(state)?;
    let seconds = pick(asset.model.clips[clip].seconds)?;
    Some(Pose { clip: clip as u16, frame: (seconds * POSES_PER_SECOND).round() as u16 })
}

fn pose(
    visible: &VisibleEntity,
    asset: &ModelAsset,
    since_hurt: f32,
    context: &SceneContext,
) -> Option<Pose> {
    let entity = visible.entity;
    let once = |state, seconds: f32| {
        pose_at(asset, state, |length| (0.0..length).contains(&seconds).then_some(seconds))
    };
    let looped = |state| {
        looped(
            asset,
            state,
            super::loop_seconds(super::clock_seconds(context.time), entity.id.slot()),
        )
    };

    let since_death = entity.died.map_or(f32::INFINITY, |died| context.seconds_since(died));
    if entity.status.health == 0 && since_death >= 0.0 {
        return pose_at(asset, AnimationState::Die, |length| Some(since_death.min(length)));
    }
    let own_moves = || context.avatar.render_position(0.0) != context.avatar.render_position(1.0);
    let moving = if visible.is_own { own_moves() } else { entity.is_moving_at(context.time) };
    // The player's own blow is shown as soon as it is known, ahead of everyone else's.
    let lead = if visible.is_own { 0.05 } else { 0.0 };
    let acting = || {
        let (tick, skill) = entity.last_skill?;
        once(context.pack().skills[skill].look.animation, context.seconds_since(tick) + lead)
    };
    let reacting =
        || if moving { looped(AnimationState::Run) } else { once(AnimationState::Hit, since_hurt) };
    acting().or_else(reacting).or_else(|| looped(AnimationState::Idle))
}
