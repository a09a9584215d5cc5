//! Levels on the device. A piece or a texture goes there when a view first shows it.

use std::sync::Arc;

use content::model::Level;
use rustc_hash::FxHashMap;

use super::{materials::MaterialCache, props::BoundingSphere, static_mesh::StaticMesh};
use crate::Gpu;

#[derive(Default)]
pub(super) struct LevelCache(Vec<CachedLevel>);

struct CachedLevel {
    level: Arc<Level>,
    materials: MaterialCache,
    /// By piece and level of detail.
    meshes: FxHashMap<(usize, usize), Arc<StaticMesh>>,
}

impl LevelCache {
    /// The pieces that `select` gives a depth and an allowed error for, the nearest first.
    pub(super) fn pieces(
        &mut self,
        gpu: &Gpu,
        level: &Arc<Level>,
        select: impl Fn(BoundingSphere) -> Option<(f32, f32)>,
    ) -> Vec<Arc<StaticMesh>> {
        let known = self.0.iter().position(|cached| Arc::ptr_eq(&cached.level, level));
        let index = known.unwrap_or_else(|| {
            self.0.push(CachedLevel {
                level: level.clone(),
                materials: MaterialCache::default(),
                meshes: FxHashMap::default(),
            });
            self.0.len() - 1
        });
        let CachedLevel { materials, meshes, .. } = &mut self.0[index];
        let mut selected = Vec::new();
        for (number, piece) in level.pieces.iter().enumerate() {
            let Some((depth, error)) = select(BoundingSphere::around(piece.bounds)) else {
                continue;
            };
            let (detail, mesh) = piece.mesh(error);
            let mesh = meshes.entry((number, detail)).or_insert_with(|| {
                Arc::new(materials.shade(gpu, mesh, &level.materials, &level.images).into())
            });
            selected.push((depth, mesh.clone()));
        }
        selected.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        selected
            .into_iter()
            .map(|(_, mesh)| mesh)
            .filter(|piece| !piece.mesh.indices.is_empty())
            .collect()
    }
}
