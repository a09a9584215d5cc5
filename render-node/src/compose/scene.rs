//! The steps of composing a scene, in order.

use std::{sync::Arc, time::Instant};

use content::ZoneLayout;
use glam::Vec3;
use protocol::Size;

use renderer::scene::Scene;
use replica::Snapshot;

use super::{
    CharacterCounts, ComposedScene, HoldPolicy, HoldState, SceneContext, Viewpoint, bodies, camera,
    characters, effects, labels, landmarks, visibility,
};

/// What `viewpoint` shows at `now`, with each entity as it was at its last update. `holds` belongs
/// to one view. `None` if the seat is not in the snapshot.
pub fn compose(
    snapshot: &Snapshot,
    viewpoint: &Viewpoint,
    now: Instant,
    policy: HoldPolicy,
    holds: &mut HoldState,
) -> Option<ComposedScene> {
    let (avatar, zone) = snapshot.at_seat(viewpoint.seat)?;
    let time = snapshot.render_time(now);
    let context = SceneContext {
        avatar,
        zone,
        time,
        own_position: avatar.render_position(snapshot.input_fraction(now)),
        target: viewpoint.target,
        effect_step_ticks: policy.effect_step_ticks(),
    };

    let feet = context.own_position;
    let last_boom = holds
        .boom
        .map(|(length, then)| (length, now.saturating_duration_since(then).as_secs_f32()));
    let (camera, length) = camera::follow(&avatar.layout, feet, viewpoint, last_boom);
    holds.boom = length.map(|length| (length, now));
    let mut visible = visibility::select(&context, &camera);
    let errors = holds.apply(policy, &mut visible, &context, &camera);
    let scene = Scene {
        layout: Some(avatar.layout.clone()),
        seconds: super::clock_seconds(context.time),
        ..Scene::empty(camera)
    };
    let tick = time.plus(0.5).tick;
    let mut composed = ComposedScene { tick, crowd: visible.crowd, errors, ..scene.into() };
    composed.characters =
        CharacterCounts { in_view: visible.in_view, drawn: visible.characters.len() };

    for (rank, character) in visible.characters.iter().enumerate() {
        let context = context.at(character.time);
        characters::add(&mut composed, &context, character, rank < characters::MOST_WITH_GEAR);
        effects::add_character(&mut composed.scene, &context, character);
    }
    let scene = &mut composed.scene;
    for missile in &visible.missiles {
        effects::add_missile(scene, &context.at(missile.time), missile);
    }
    for area in &visible.areas {
        effects::add_area(scene, &context.at(area.time), area);
    }
    bodies::add(scene, &context);
    let captions = landmarks::add(scene, &avatar.layout, Some(avatar.sheet()));
    labels::add(scene, &context, &visible.characters, captions);
    scene.lights.sort_by_key(|light| light.position.distance_squared(feet).to_bits());
    composed.regions.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    Some(composed)
}

/// A zone with nobody in it, as it looks from `eye`.
pub fn snapshot_scene(layout: &Arc<ZoneLayout>, eye: Vec3, target: Vec3, size: Size) -> Scene {
    let camera = camera::stand(layout, eye, target, size);
    let mut scene = Scene { layout: Some(layout.clone()), ..Scene::empty(camera) };
    landmarks::add(&mut scene, layout, None);
    scene
}
