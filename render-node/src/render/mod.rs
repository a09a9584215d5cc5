//! Drawing scenes.
//!
//! One [`Renderer`] serves all the views on a device, and owns what they share: meshes, poses,
//! ground, the scenery's shadows and glyphs. A [`Canvas`] holds the little that is one view's own.

mod batch;
mod canvas;
mod frame;
mod glyphs;
mod ground;
mod meshes;
mod overlay;
mod picture;
mod pipelines;
mod plan;
mod scenery;
mod shadows;
mod sieve;
mod sky;
mod timer;
mod underlay;
mod uniforms;

use std::sync::Arc;

use content::{Pack, model::Model};
use protocol::channel::Quality;

pub use self::{canvas::Canvas, picture::Picture};
use self::{
    glyphs::Glyphs, meshes::Meshes, pipelines::Pipelines, scenery::Scenery, shadows::Shadows,
};
use crate::{Gpu, Size};

/// What goes into a picture. The presets are sets of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes {
    /// Every model starts at its second level of detail.
    pub simple_models: bool,
    /// Shadows that are painted on the ground: baked for props, blobs for characters.
    pub painted_shadows: bool,
    /// Physically based shading for each pixel, instead of plain light for each vertex.
    pub physical: bool,
    pub sun_shadows: bool,
    pub point_lights: bool,
    pub reflections: bool,
    pub occlusion: bool,
    pub anti_aliasing: bool,
    pub motion_blur: bool,
}

impl Passes {
    /// A preset. Only `high` has motion blur, and only if it is wished for.
    pub fn of(quality: Quality, motion_blur: bool) -> Self {
        let (low, high) = (quality == Quality::Low, quality == Quality::High);
        Self {
            simple_models: low,
            painted_shadows: low,
            physical: !low,
            sun_shadows: !low,
            point_lights: !low,
            reflections: !low,
            occlusion: high,
            anti_aliasing: high,
            motion_blur: high && motion_blur,
        }
    }
}

/// Where RGB becomes YUV.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// On the processor, with vector instructions. Best for a software device.
    Simd,
    /// On the GPU, which also shrinks what is read back to three eighths.
    Shader,
    /// By FFmpeg's general scaler.
    Swscale,
}

/// The ways in which a renderer saves work. Benchmarks switch them off to see what each is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Techniques {
    /// A posed mesh, and the scenery's shadow map, serve every view and frame that needs them.
    pub sharing: bool,
    pub levels_of_detail: bool,
    /// Leaves out what has sunk behind the horizon.
    pub horizon_culling: bool,
    /// Keeps the scenery's colour and depth while the camera stands still.
    pub kept_scenery: bool,
    /// On `low`, the processor fills the flat scenery itself, and gives the device only those of
    /// the other triangles that cover a pixel.
    pub sifting: bool,
    pub conversion: Conversion,
    /// Times each pass on the device. This one costs work instead of saving it.
    pub timing: bool,
}

impl Techniques {
    /// Instanced and frustum-culled, and no more.
    pub const PLAIN: Self = Self {
        sharing: false,
        levels_of_detail: false,
        horizon_culling: false,
        kept_scenery: false,
        sifting: false,
        conversion: Conversion::Swscale,
        timing: false,
    };

    pub fn best_for(gpu: &Gpu) -> Self {
        let sifting = gpu.report().software;
        let conversion = if gpu.report().software { Conversion::Simd } else { Conversion::Shader };
        Self {
            sharing: true,
            levels_of_detail: true,
            horizon_culling: true,
            kept_scenery: true,
            sifting,
            conversion,
            timing: true,
        }
    }
}

pub struct Renderer {
    gpu: Gpu,
    techniques: Techniques,
    pipelines: Pipelines,
    meshes: Meshes,
    scenery: Scenery,
    shadows: Shadows,
    glyphs: Glyphs,
    streams: batch::Streams,
    underlay: underlay::Underlay,
}

impl Renderer {
    pub fn new(gpu: &Gpu, pack: &Pack, techniques: Techniques) -> Self {
        Self::of_models(
            gpu,
            pack.figures.items().iter().map(|figure| figure.model.clone()).collect(),
            techniques,
        )
    }

    pub(crate) fn of_models(gpu: &Gpu, models: Vec<Arc<Model>>, techniques: Techniques) -> Self {
        let pipelines = Pipelines::new(&gpu.device);
        Self {
            techniques,
            meshes: Meshes::new(gpu, models, &pipelines),
            scenery: Scenery::default(),
            underlay: Default::default(),
            shadows: Shadows::default(),
            glyphs: Glyphs::new(gpu, &pipelines),
            streams: batch::Streams::new(&gpu.device),
            pipelines,
            gpu: gpu.clone(),
        }
    }

    pub fn canvas(&self, size: Size, passes: Passes) -> Canvas {
        Canvas::new(&self.gpu, &self.pipelines, size, passes, self.techniques)
    }
}
