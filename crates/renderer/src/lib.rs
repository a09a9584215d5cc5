//! Scene in, frame out.
//!
//! One [`Renderer`] serves all the views on a device, and owns what they share: meshes, poses,
//! crowds, ground, shadows and glyphs. A [`RenderTarget`] holds the little that is one view's own.
//! `medium` and `high` go through the `deferred` back end, and `low` through the `forward` one.
//!
//! It must never know of players, the world's state or the network, and drawing must never wait for
//! the GPU.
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

mod assets;
mod bind_groups;
mod daylight;
mod deferred;
mod dynamic_buffers;
mod forward;
mod glyphs;
mod gpu;
mod nv12;
mod options;
mod output;
mod pipelines;
mod preview;
mod renderer;
pub mod scene;
mod target;
mod texture;
mod timer;

pub use self::{
    daylight::hour_at,
    gpu::{AdapterReport, Gpu, GpuError, GraphicsApi},
    options::{Passes, Techniques, YuvConversion},
    output::{DrawTimes, FRAMES_IN_FLIGHT, FinishedFrame, PendingFrame},
    preview::{photograph, preview},
    renderer::{FrameJob, Renderer},
    target::RenderTarget,
};
