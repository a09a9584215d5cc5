//! Scene in, frame out.
//!
//! One [`Renderer`] serves all the views on a device, and owns what they share: meshes, poses,
//! ground, the scenery's shadows and glyphs. A [`RenderTarget`] holds the little that is one view's
//! own. It must never know of players, the world's state or the network, and drawing must never wait
//! for the GPU.
//!
//! ```
//! use protocol::{Size, video::Quality};
//! use realmcast_renderer::{Gpu, Passes, Renderer, Techniques, scene::Scene};
//!
//! let gpu = Gpu::open(None)?;
//! let size = Size::new(320, 180);
//! let mut renderer = Renderer::with_models(&gpu, Vec::new(), Techniques::PLAIN);
//! let mut target = renderer.target(size, None);
//!
//! let passes = Passes::of(Quality::Low, false);
//! let pending = renderer.draw(&mut target, &Scene::color_bars(size), passes).expect("it has room");
//!
//! assert_eq!(pending.wait()?.to_image().get_pixel(0, 0).0, Scene::BARS[0]);
//! # Ok::<(), realmcast_renderer::GpuError>(())
//! ```

mod bind_groups;
mod dynamic_buffers;
mod glyphs;
mod gpu;
mod ground;
mod levels;
mod meshes;
mod options;
mod output;
mod passes;
mod pipelines;
mod plan;
mod preview;
mod props;
mod rasteriser;
mod renderer;
pub mod scene;
mod scenery;
mod shadows;
mod sky;
mod static_mesh;
mod target;
mod texture;
mod timer;
mod triangle_culling;
mod uniforms;
mod vertices;

pub use self::{
    gpu::{AdapterReport, Gpu, GpuError, GraphicsApi},
    options::{Passes, Techniques, YuvConversion},
    output::{DrawTimes, FRAMES_IN_FLIGHT, FinishedFrame, PendingFrame},
    preview::{photograph, preview},
    renderer::Renderer,
    target::RenderTarget,
};
