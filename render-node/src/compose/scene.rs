//! The steps of composing a scene, in order.

use std::time::Instant;

use renderer::scene::{Camera, Scene};
use replica::Snapshot;

use super::{
    CharacterCounts, ComposedScene, HoldPolicy, HoldState, SceneContext, Viewpoint, bodies,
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

    let feet = context.on_ground(context.own_position);
    let camera = Camera::following(feet, viewpoint.yaw, viewpoint.zoom, viewpoint.size);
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
    let captions = landmarks::add(scene, &context);
    labels::add(scene, &context, &visible.characters, captions);
    scene.lights.sort_by_key(|light| light.position.distance_squared(feet).to_bits());
    composed.regions.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    Some(composed)
}
