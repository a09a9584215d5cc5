//! Scene in, frame out.
//!
//! One [`Renderer`] serves all the views on a device, and owns what they share: meshes, poses,
//! ground, the scenery's shadows and glyphs. A [`RenderTarget`] holds the little that is one view's
//! own. It knows nothing of players, the world's state or the network, and drawing never waits for
//! the GPU.
//!
//! ```
//! use protocol::{Size, channel::Quality};
//! use realmcast_renderer::{Gpu, Passes, Renderer, Techniques, scene::Scene};
//!
//! let (gpu, size) = (Gpu::open(None)?, Size::new(320, 180));
//! let mut renderer = Renderer::of_models(&gpu, Vec::new(), Techniques::PLAIN);
//! let mut target = renderer.target(size, None);
//!
//! let passes = Passes::of(Quality::Low, false);
//! let pending = renderer.draw(&mut target, &Scene::color_bars(size), passes).expect("it has room");
//!
//! assert_eq!(pending.wait()?.to_image().get_pixel(0, 0).0, Scene::BARS[0]);
//! # Ok::<(), realmcast_renderer::GpuError>(())
//! ```

mod batch;
mod glyphs;
mod gpu;
mod ground;
mod meshes;
mod options;
mod output;
mod overlay;
mod passes;
mod pipelines;
mod plan;
mod preview;
mod rasteriser;
pub mod scene;
mod scenery;
mod shadows;
mod sky;
mod surfaces;
mod target;
mod texture;
mod timer;
mod triangle_culling;
mod uniforms;

use std::sync::Arc;

use codec::GpuFrameAllocator;
use content::{Pack, model::Model};
use protocol::Size;

use self::{
    batch::Streams, glyphs::Glyphs, meshes::Meshes, pipelines::Pipelines, rasteriser::Rasteriser,
    scenery::Scenery, shadows::Shadows, surfaces::SurfaceCache,
};
pub use self::{
    gpu::{AdapterReport, Api, Gpu, GpuError},
    options::{Conversion, Passes, Techniques},
    output::{DrawTimes, FRAMES_IN_FLIGHT, FinishedFrame, PendingFrame},
    preview::preview,
    target::RenderTarget,
};

pub struct Renderer {
    gpu: Gpu,
    techniques: Techniques,
    pipelines: Pipelines,
    meshes: Meshes,
    scenery: Scenery,
    shadows: Shadows,
    glyphs: Glyphs,
    streams: Streams,
    rasteriser: Rasteriser,
    surfaces: SurfaceCache,
}

impl Renderer {
    pub fn new(gpu: &Gpu, pack: &Pack, techniques: Techniques) -> Self {
        let models = pack.figures.items().iter().map(|figure| figure.model.clone());
        Self::of_models(gpu, models.collect(), techniques)
    }

    /// Actors name `models` by their positions.
    pub fn of_models(gpu: &Gpu, models: Vec<Arc<Model>>, techniques: Techniques) -> Self {
        let pipelines = Pipelines::new(&gpu.device);
        Self {
            techniques,
            meshes: Meshes::new(gpu, models, &pipelines),
            scenery: Scenery::default(),
            rasteriser: Rasteriser::default(),
            shadows: Shadows::default(),
            surfaces: SurfaceCache::default(),
            glyphs: Glyphs::new(gpu, &pipelines),
            streams: Streams::new(&gpu.device),
            pipelines,
            gpu: gpu.clone(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// With an `allocator`, its frames stay on the GPU. Without one they are read back.
    pub fn target(&mut self, size: Size, allocator: Option<GpuFrameAllocator>) -> RenderTarget {
        RenderTarget::new(self, size, allocator)
    }
}
