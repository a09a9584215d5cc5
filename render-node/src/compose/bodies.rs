//! Rigid bodies. They are never held between updates: one at rest costs the encoder nothing, and
//! one in flight is what the player is watching.

use glam::{Vec3, Vec3Swizzles};
use itertools::Itertools;
use renderer::scene::Scene;

use super::{SceneContext, characters};

/// What one view draws at most, the nearest first.
pub(super) const MOST_BODIES: usize = 192;

/// Blob shadows, which a software device has to blend.
const MOST_BLOBS: usize = 32;

pub(super) fn add(scene: &mut Scene, context: &SceneContext) {
    let Some(layout) = &context.avatar.layout.bodies else { return };
    let pack = context.pack();
    let camera = scene.camera;
    let in_view = context.zone.bodies().filter_map(|body| {
        let (centre, rotation) = body.pose_at(context.time)?;
        let kind = &pack.bodies[layout.slots.get(body.id.0 as usize)?.kind];
        camera.visible_depth(centre, kind.radius() * 2.0)?;
        let rank = (centre.distance_squared(context.own_position).to_bits(), body.id);
        Some((rank, kind, centre, rotation))
    });
    let nearest = in_view.k_smallest_relaxed_by_key(MOST_BODIES, |(rank, ..)| *rank);

    let mut blobs = 0;
    for (_, kind, centre, rotation) in nearest {
        let size = kind.size();
        let position = centre - rotation * Vec3::Y * size.y / 2.0;
        scene.actors.push(super::actor(pack, &kind.model, position, rotation));
        // Only the lowest of a stack has one, or the ground beneath would turn black.
        if blobs < MOST_BLOBS
            && let Some(floor) = context.avatar.layout.space.floor_below(centre, size.y)
        {
            characters::add_blob(scene, floor.point, size.xz().min_element() / 2.0);
            blobs += 1;
        }
    }
}
