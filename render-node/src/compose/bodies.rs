//! Loose objects. They are never held between updates: one at rest costs the encoder nothing, and
//! one in flight is what the player is watching.

use glam::{Vec3, Vec3Swizzles};
use renderer::scene::{Actor, Scene};
use replica::Mirror;

use super::{Stage, cast};

/// What one view draws at most, the nearest first.
pub(super) const MOST_BODIES: usize = 192;

/// Painted shadows, which a software device has to blend.
const MOST_BLOBS: usize = 32;

/// Metres by which the ground in view may be above or below the player's feet.
const HILL_METRES: f32 = 3.5;

pub(super) fn add(scene: &mut Scene, stage: &Stage, mirror: &Mirror) {
    let Some(yard) = &stage.avatar.layout.yard else { return };
    let pack = stage.pack();
    let camera = scene.camera;
    let in_view = mirror.bodies().filter_map(|body| {
        let (centre, turn) = body.pose_at(stage.moment)?;
        let kind = &pack.bodies[yard.berths.get(body.id.0 as usize)?.kind];
        // The ground's height is costly, so this looks at the player's and leaves room for hills.
        camera.sees(centre + Vec3::Y * camera.subject.y, kind.radius() + HILL_METRES)?;
        let rank = (centre.xz().distance_squared(stage.own_position).to_bits(), body.id);
        Some((rank, kind, centre, turn))
    });
    let mut seen: Vec<_> = in_view.collect();
    if seen.len() > MOST_BODIES {
        seen.select_nth_unstable_by_key(MOST_BODIES, |(rank, ..)| *rank);
        seen.truncate(MOST_BODIES);
    }
    seen.sort_unstable_by_key(|(rank, ..)| *rank);

    let mut blobs = 0;
    for (_, kind, centre, turn) in seen {
        let ground = stage.on_ground(centre.xz());
        let size = kind.size();
        scene.actors.push(Actor {
            model: kind.model.index(),
            pose: None,
            position: ground + Vec3::Y * centre.y - turn * Vec3::Y * size.y / 2.0,
            turn,
            scale: pack.figures[&kind.model].scale,
            flash: 0.0,
        });
        // Only the lowest of a stack has one, or the ground beneath would turn black.
        if blobs < MOST_BLOBS && centre.y < size.y {
            cast::add_blob(scene, ground, size.xz().min_element() / 2.0);
            blobs += 1;
        }
    }
}
