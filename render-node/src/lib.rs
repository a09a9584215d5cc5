//! From a replica to a player's screen: view, scene, GPU, encoder, WebRTC.
//!
//! A render node holds nothing that matters, and runs none of the game's rules apart from the
//! movement step. Any of its sessions can be rebuilt on another node from the world's state.
//!
//! A [`Scene`] is composed from a replica, a [`Renderer`] draws it on a [`Canvas`], and a
//! [`VideoEncoder`] takes the resulting [`Picture`]. [`RenderNode`] does that for each player.

mod audio;
mod codec;
mod doctor;
mod errands;
mod gpu;
mod node;
mod preview;
mod rehearsal;
mod render;
mod scene;
mod size;
#[cfg(test)]
mod staging;

pub use codec::{
    Backend, ClipWriter, Codec, CodecError, EncodedFrame, EncoderDevice, EncoderSettings,
    FrameSource, Mp4Writer, Region, VideoDecoder, VideoEncoder, YuvFrame,
};
pub use doctor::{Diagnosis, EncoderReport, diagnose};
pub use gpu::{AdapterReport, Api, Gpu, GpuError};
pub use node::{Calibrating, NodeError, NodeSettings, RenderNode};
pub use preview::preview;
pub use rehearsal::{Calibrator, Rehearsal, Studio, Take};
pub use render::{Canvas, Conversion, Passes, Picture, Renderer, Techniques};
pub(crate) use scene::standard_bitrate;
pub use scene::{Extras, HoldError, Holding, Holds, Scene, Viewpoint, bitrate_deficit};
pub use size::Size;
