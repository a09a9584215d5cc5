//! From a replica to a player's screen.
//!
//! ```text
//! page input ─┐
//! feedback ───┼─▶ View ─▶ Scene ─▶ Renderer ─▶ Frame ─▶ Encoder ─▶ player, spectators
//! snapshot ───┘
//! ```
//!
//! A [`View`] decides what each frame shows and when, and the [`Pipeline`] draws and encodes it.
//! [`RenderNode`] does that for players over WebRTC, and a [`HeadlessView`] for calibration and
//! benchmarks.
//!
//! A render node must never hold anything that matters, nor run any of the game's rules apart from
//! the movement step. Any of its sessions can be rebuilt on another node from the world's state.
//!
//! ```
//! // 720p60 wants 10 Mbit/s. With half of that, a view moves what matters least less often.
//! let size = protocol::Size::new(1280, 720);
//! assert_eq!(realmcast_render_node::bitrate_deficit(5_000_000, size, 60), 0.5);
//! ```

mod audio;
mod compose;
mod doctor;
mod encoders;
#[cfg(test)]
mod fixture;
mod frame;
mod mode;
mod node;
mod offline;
mod pipeline;
mod quests;
mod view;
mod webrtc;

pub use self::{
    audio::AudioMixer,
    compose::{
        ArcodeExtras, CharacterCounts, ComposedScene, HoldError, HoldPolicy, HoldState, Viewpoint,
        add_blob, bitrate_deficit, clock_seconds, compose, looped, snapshot_scene,
        standard_bitrate,
    },
    doctor::{Diagnosis, EncoderCheck, diagnose, exercise},
    encoders::{EncoderPool, WorkingEncoder},
    frame::{EncodeParams, FrameRequest, VideoFrame},
    mode::{ModeView, ModeViewFactory},
    node::{CalibrationPolicy, Calibrator, NodeError, NodeSettings, RenderNode},
    pipeline::{
        AudioEncoder, DrawnFrame, EncoderReport, HeadlessFrame, HeadlessStream, HeadlessView,
        Pipeline, PipelineError, ViewEncoder, cuda_frames, probe,
    },
    view::{FrameClock, NetworkFeedback, PageChannel, View, ViewConfig, ViewEvent},
    webrtc::AnnouncedAddress,
};
