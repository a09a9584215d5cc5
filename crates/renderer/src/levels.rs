//! Levels on the device. A piece or a texture goes there when a view first shows it.

use std::sync::Arc;

use content::model::Level;
use rustc_hash::FxHashMap;
use wgpu::BindGroup;

use crate::{Gpu, props::BoundingSphere, static_mesh::StaticMesh, texture};

#[derive(Default)]
pub(crate) struct LevelCache(Vec<CachedLevel>);

struct CachedLevel {
    level: Arc<Level>,
    images: FxHashMap<usize, BindGroup>,
    /// By piece and level of detail.
    meshes: FxHashMap<(usize, usize), Arc<StaticMesh>>,
}

impl LevelCache {
    /// The pieces that `select` gives a depth and an allowed error for, the nearest first.
    pub(crate) fn pieces(
        &mut self,
        gpu: &Gpu,
        level: &Arc<Level>,
        select: impl Fn(BoundingSphere) -> Option<(f32, f32)>,
    ) -> Vec<Arc<StaticMesh>> {
        let known = self.0.iter().position(|cached| Arc::ptr_eq(&cached.level, level));
        let index = known.unwrap_or_else(|| {
            self.0.push(CachedLevel {
                level: level.clone(),
                images: FxHashMap::default(),
                meshes: FxHashMap::default(),
            });
            self.0.len() - 1
        });
        let CachedLevel { images, meshes, .. } = &mut self.0[index];
        let mut image = |index: usize| {
            images
                .entry(index)
                .or_insert_with(|| texture::bind_repeating(gpu, &level.images[index]))
                .clone()
        };
        let mut selected = Vec::new();
        for (number, piece) in level.pieces.iter().enumerate() {
            let Some((depth, error)) = select(BoundingSphere::around(piece.bounds)) else {
                continue;
            };
            let (detail, mesh) = piece.mesh(error);
            let mesh = meshes
                .entry((number, detail))
                .or_insert_with(|| Arc::new(StaticMesh::of(mesh, &mut image)));
            selected.push((depth, mesh.clone()));
        }
        selected.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        selected.into_iter().map(|(_, mesh)| mesh).filter(|mesh| !mesh.indices.is_empty()).collect()
    }
}
