//! Levels of detail for an imported model.

use glam::Affine3A;
use meshopt::SimplifyOptions;

use crate::model::mesh::{LEVEL_ERRORS, LodMesh};

/// `full` and its simpler levels. `rest` is the pose in which their error is judged.
pub(super) fn levels(full: LodMesh, rest: &[Affine3A]) -> Vec<LodMesh> {
    let positions: Vec<[f32; 3]> =
        full.vertices.iter().map(|vertex| vertex.posed_position(rest).into()).collect();
    let extent = meshopt::simplify_scale_decoder(&positions);
    let simpler =
        |share: &f32| simplify(&full, &positions, share * extent / 2.0, SimplifyOptions::None);
    let mut levels: Vec<_> = LEVEL_ERRORS[1..].iter().map(simpler).collect();
    levels.insert(0, full);
    levels
}

pub(crate) fn simplify(
    full: &LodMesh,
    positions: &[[f32; 3]],
    error: f32,
    options: SimplifyOptions,
) -> LodMesh {
    let mut level = LodMesh { error, ..LodMesh::default() };
    let mut renumbered = vec![None; full.vertices.len()];
    for submesh in &full.submeshes {
        let indices = &full.indices[submesh.indices.start as usize..submesh.indices.end as usize];
        let options = options | SimplifyOptions::ErrorAbsolute;
        let kept = meshopt::simplify_decoder(indices, positions, 0, error, options, None);
        for index in kept.into_iter().map(|index| index as usize) {
            level.indices.push(*renumbered[index].get_or_insert_with(|| {
                level.vertices.push(full.vertices[index]);
                level.vertices.len() as u32 - 1
            }));
        }
        level.end_submesh(submesh.image);
    }
    level
}
