//! The steps of composing a scene, in order.

use std::{sync::Arc, time::Instant};

use content::ZoneLayout;
use glam::Vec3;
use protocol::{Size, limits::FAR_METRES};
use renderer::scene::{Camera, PointLight, Scene};
use replica::Snapshot;

use super::{
    ComposedScene, HoldPolicy, HoldState, SceneContext, Viewpoint, areas, bodies, camera,
    characters, crowd, effects, labels, landmarks, visibility,
};

/// Lights of effects and portals, the nearest first. More would only wash the colours out.
const MOST_LIGHTS: usize = 12;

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
    let is_moving = avatar.render_position(0.0) != avatar.render_position(1.0);
    let context = SceneContext {
        avatar,
        zone,
        time,
        own_position: avatar.render_position(snapshot.input_fraction(now)),
        own_stride: holds.own_stride(is_moving, now),
        sees_far: viewpoint.sees_far,
        target: viewpoint.target,
        effect_step_ticks: policy.effect_step_ticks(),
    };

    let feet = context.own_position;
    let last_boom = holds
        .boom
        .map(|(length, then)| (length, now.saturating_duration_since(then).as_secs_f32()));
    let (camera, length) = camera::follow(&avatar.layout, feet, viewpoint, last_boom);
    let camera = if viewpoint.sees_far { seeing_far(camera) } else { camera };
    holds.boom = length.map(|length| (length, now));
    let mut visible = visibility::select(&context, &camera);
    let characters: Vec<_> = visible.characters.iter().map(|it| it.entity.id).collect();
    let crowd = viewpoint.sees_far.then(|| {
        let fresh = |is_fast| crowd::at(zone, avatar.layout.pack(), time, is_fast);
        let mut crowd = holds.crowd(policy, &visible, &context, &camera, fresh);
        crowd.replaced = characters.iter().copied().map(crowd::crowd_id).collect();
        crowd
    });
    let errors = holds.apply(policy, &mut visible, &context, &camera);
    let scene = Scene {
        layout: Some(avatar.layout.clone()),
        seconds: super::clock_seconds(context.time),
        hour: renderer::hour_at(&avatar.layout, time.tick),
        crowd,
        ..Scene::empty(camera)
    };
    let tick = time.plus(0.5).tick;
    let mut composed =
        ComposedScene { tick, crowd: visible.crowd, characters, errors, ..scene.into() };

    for (rank, character) in visible.characters.iter().enumerate() {
        let context = context.at(character.time);
        characters::add(
            &mut composed,
            &context,
            character,
            viewpoint.sees_far || rank < characters::MOST_WITH_GEAR,
        );
        effects::add_character(&mut composed.scene, &context, character);
    }
    let scene = &mut composed.scene;
    for missile in &visible.missiles {
        effects::add_missile(scene, &context.at(missile.time), missile);
    }
    areas::add(scene, &context, &visible.areas);
    bodies::add(scene, &context);
    let captions = landmarks::add(scene, &avatar.layout, Some(avatar.sheet()), viewpoint.sees_far);
    labels::add(scene, &context, &visible.characters, captions);
    scene.lights = thinned(std::mem::take(&mut scene.lights), feet);
    composed.regions.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    Some(composed)
}

/// A zone with nobody in it, as it looks from `eye`.
pub fn snapshot_scene(
    layout: &Arc<ZoneLayout>,
    eye: Vec3,
    target: Vec3,
    size: Size,
    sees_far: bool,
) -> Scene {
    let camera = camera::stand(layout, eye, target, size);
    let camera = if sees_far { seeing_far(camera) } else { camera };
    let mut scene = Scene { layout: Some(layout.clone()), ..Scene::empty(camera) };
    landmarks::add(&mut scene, layout, None, sees_far);
    scene
}

/// The nearest to `feet`, without those that shine where a nearer one does.
fn thinned(mut lights: Vec<PointLight>, feet: Vec3) -> Vec<PointLight> {
    lights.sort_by_key(|light| light.position.distance_squared(feet).to_bits());
    let mut kept: Vec<PointLight> = Vec::new();
    for light in lights {
        let is_apart = |other: &PointLight| {
            other.position.distance(light.position) > other.radius.min(light.radius) * 0.7
        };
        if kept.len() < MOST_LIGHTS && kept.iter().all(is_apart) {
            kept.push(light);
        }
    }
    kept
}

fn seeing_far(mut camera: Camera) -> Camera {
    camera.draw_distance = camera.eye.distance(camera.subject) + FAR_METRES;
    camera
}
