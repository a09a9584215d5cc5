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

/// Metres by which the ground in view may be above or below the player's feet.
const HILL_METRES: f32 = 3.5;

pub(super) fn add(scene: &mut Scene, context: &SceneContext) {
    let Some(layout) = &context.avatar.layout.bodies else { return };
    let pack = context.pack();
    let camera = scene.camera;
    let in_view = context.zone.bodies().filter_map(|body| {
        let (centre, rotation) = body.pose_at(context.time)?;
        let kind = &pack.bodies[layout.slots.get(body.id.0 as usize)?.kind];
        // The ground's height is costly, so this looks at the player's and leaves room for hills.
        camera.visible_depth(centre + Vec3::Y * camera.subject.y, kind.radius() + HILL_METRES)?;
        let rank = (centre.xz().distance_squared(context.own_position).to_bits(), body.id);
        Some((rank, kind, centre, rotation))
    });
    let nearest = in_view.k_smallest_relaxed_by_key(MOST_BODIES, |(rank, ..)| *rank);

    let mut blobs = 0;
    for (_, kind, centre, rotation) in nearest {
        let ground = context.on_ground(centre.xz());
        let size = kind.size();
        let position = ground + Vec3::Y * centre.y - rotation * Vec3::Y * size.y / 2.0;
        scene.actors.push(context.actor(&kind.model, position, rotation));
        // Only the lowest of a stack has one, or the ground beneath would turn black.
        if blobs < MOST_BLOBS && centre.y < size.y {
            characters::add_blob(scene, ground, size.xz().min_element() / 2.0);
            blobs += 1;
        }
    }
}
