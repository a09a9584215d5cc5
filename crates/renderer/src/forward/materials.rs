//! What `low` keeps of a material: its base colour, its alpha, and an even glow.

use std::ops::Range;

use content::{
    Color,
    model::{AlphaMode, LodMesh, Material},
};
use image::RgbaImage;
use rustc_hash::FxHashMap;
use wgpu::{BindGroup, BindingResource, TextureView};

use super::vertices::MeshVertex;
use crate::{Gpu, bind_groups::IMAGE, texture};

/// In the order in which they are drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shading {
    Flat,
    Textured,
    Blended,
}

impl Shading {
    pub(super) const ALL: [Self; 3] = [Self::Flat, Self::Textured, Self::Blended];

    fn of(material: Option<&Material>) -> Self {
        match material.map(|it| (it.alpha, it.base_color)) {
            None | Some((AlphaMode::Opaque, None)) => Self::Flat,
            Some((AlphaMode::Blend, _)) => Self::Blended,
            Some(_) => Self::Textured,
        }
    }
}

pub(super) struct Submesh {
    pub(super) indices: Range<u32>,
    pub(super) shading: Shading,
    /// Unless it is flat.
    pub(super) image: Option<BindGroup>,
}

/// A mesh at rest, whose flat triangles come first.
#[derive(Default)]
pub(super) struct ShadedMesh {
    pub(super) vertices: Vec<MeshVertex>,
    pub(super) indices: Vec<u32>,
    pub(super) submeshes: Vec<Submesh>,
}

impl ShadedMesh {
    pub(super) fn flat_indices(&self) -> &[u32] {
        let flat = self.submeshes.first().filter(|submesh| submesh.shading == Shading::Flat);
        &self.indices[..flat.map_or(0, |submesh| submesh.indices.end as usize)]
    }

    pub(super) fn is_all_flat(&self) -> bool {
        self.submeshes.iter().all(|submesh| submesh.shading == Shading::Flat)
    }
}

/// Those of one model or level. Each image goes to the device when a mesh first has it.
#[derive(Default)]
pub(super) struct MaterialCache {
    images: FxHashMap<Option<usize>, TextureView>,
    bind_groups: FxHashMap<usize, BindGroup>,
}

impl MaterialCache {
    pub(super) fn shade(
        &mut self,
        gpu: &Gpu,
        mesh: &LodMesh,
        materials: &[Material],
        images: &[RgbaImage],
    ) -> ShadedMesh {
        let material_of =
            |submesh: &content::model::Submesh| submesh.material.map(|it| &materials[it]);
        let vertices =
            mesh.vertices.iter().map(|it| MeshVertex::new(it.position, it.normal, it.surface));
        let mut shaded = ShadedMesh { vertices: vertices.collect(), ..ShadedMesh::default() };
        let mut sources = Vec::from_iter(mesh.submeshes.iter().filter(|it| !it.indices.is_empty()));
        sources.sort_by_key(|submesh| Shading::of(material_of(submesh)));
        for source in sources {
            let indices = mesh.indices_of(source);
            if let Some(material) = material_of(source) {
                for index in indices.iter().map(|index| *index as usize) {
                    shaded.vertices[index] = with_material(&mesh.vertices[index], material);
                }
            }
            let shading = Shading::of(material_of(source));
            let joined = shaded.submeshes.pop_if(|_| shading == Shading::Flat);
            let start = joined.map_or(shaded.indices.len() as u32, |flat| flat.indices.start);
            shaded.indices.extend(indices);
            let material = source.material.filter(|_| shading != Shading::Flat);
            let image = material.map(|index| self.bind(gpu, index, &materials[index], images));
            shaded.submeshes.push(Submesh {
                indices: start..shaded.indices.len() as u32,
                shading,
                image,
            });
        }
        shaded
    }

    fn bind(
        &mut self,
        gpu: &Gpu,
        index: usize,
        material: &Material,
        images: &[RgbaImage],
    ) -> BindGroup {
        let bind = || {
            let map = material.base_color;
            let view = self.images.entry(map.map(|map| map.image)).or_insert_with(|| match map {
                Some(map) => texture::from_image(gpu, &images[map.image], texture::COLOR),
                None => texture::white(gpu),
            });
            let mut settings = map.map(|map| map.sampler).unwrap_or_default();
            // Blending two mipmaps would double the cost on a software device.
            if settings.mipmaps == content::model::Mipmaps::Linear {
                settings.mipmaps = content::model::Mipmaps::Nearest;
            }
            gpu.bind(
                IMAGE,
                [
                    BindingResource::TextureView(view),
                    BindingResource::Sampler(&gpu.sampler(settings)),
                ],
            )
        };
        self.bind_groups.entry(index).or_insert_with(bind).clone()
    }
}

fn with_material(vertex: &content::model::Vertex, material: &Material) -> MeshVertex {
    let mut surface = vertex.surface;
    if material.is_unlit {
        surface.glow = u8::MAX;
    } else if material.emissive.is_none() && material.emission.max_element() > 0.0 {
        let emission = material.emission / material.emission.max_element().max(1.0);
        surface.color = Color::from_linear(surface.color.to_linear().max(emission));
        surface.glow = (emission.max_element() * 255.0) as u8;
    }
    let cutoff = match material.alpha {
        AlphaMode::Opaque => 0.0,
        AlphaMode::Mask(cutoff) => cutoff,
        // What is all but clear must not hide what is drawn after it.
        AlphaMode::Blend => 0.05,
    };
    let uv = material
        .base_color
        .map(|map| map.transform.transform_point2(vertex.uvs[usize::from(map.uv_set)]));
    MeshVertex {
        uv: uv.unwrap_or_default(),
        alpha: [surface.opacity, (cutoff * 255.0) as u8, 0, 0],
        ..MeshVertex::new(vertex.position, vertex.normal, surface)
    }
}
