//! One view's encoding thread.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use protocol::channel::Quality;
use telemetry::Counter;
use tokio::sync::mpsc;

use super::{Node, peer::FIRST_ESTIMATE_BPS};
use crate::{
    Backend, Codec, CodecError, EncoderSettings, FrameSource, Picture, Size, VideoEncoder,
};

/// The share of the estimated bandwidth that video takes. Sound, headers and resends need the rest.
const VIDEO_SHARE: f32 = 0.8;
const LOWEST_BPS: u32 = 100_000;

/// Frames that may wait to be sent. The encoder waits for room, since none may be left out.
const WAITING_FRAMES: usize = 4;

pub(super) struct Drawn {
    pub(super) picture: Picture,
    pub(super) quality: Quality,
    pub(super) started: Instant,
    pub(super) timestamp: u64,
}

pub(super) struct Encoded {
    pub(super) bytes: Vec<u8>,
    pub(super) started: Instant,
    pub(super) timestamp: u64,
    pub(super) size: Size,
    pub(super) quality: Quality,
    pub(super) backend: Backend,
    pub(super) render_time: Duration,
    pub(super) encode_time: Duration,
}

struct Wishes {
    keyframe: AtomicBool,
    estimate_bps: AtomicU32,
}

/// The way into the thread. Dropping it ends the thread.
pub(super) struct Feed {
    pictures: Sender<Drawn>,
    wishes: Arc<Wishes>,
    dropped_frames: Counter,
}

impl Feed {
    /// The receiver closes if the view cannot be encoded any more.
    pub(super) fn spawn(
        node: Arc<Node>,
        codec: Codec,
    ) -> io::Result<(Self, mpsc::Receiver<Encoded>)> {
        let ((pictures, drawn), (encoded, frames)) = (bounded(1), mpsc::channel(WAITING_FRAMES));
        let wishes = Arc::new(Wishes {
            keyframe: AtomicBool::new(false),
            estimate_bps: AtomicU32::new(FIRST_ESTIMATE_BPS),
        });
        let feed = Self {
            pictures,
            wishes: wishes.clone(),
            dropped_frames: node.metrics.dropped_frames.clone(),
        };
        std::thread::Builder::new().name("encode".into()).spawn(move || {
            if let Err(error) = run(&node, codec, &drawn, &wishes, &encoded) {
                tracing::error!(%error, "a view cannot be encoded");
            }
        })?;
        Ok((feed, frames))
    }

    /// Takes a frame if there is one, and room for it.
    pub(super) fn offer(&self, drawn: Option<Drawn>) {
        if drawn.is_none_or(|drawn| self.pictures.try_send(drawn).is_err()) {
            self.dropped_frames.inc();
        }
    }

    pub(super) fn request_keyframe(&self) {
        self.wishes.keyframe.store(true, Ordering::Relaxed);
    }

    pub(super) fn set_estimate(&self, bits_per_second: u32) {
        self.wishes.estimate_bps.store(bits_per_second, Ordering::Relaxed);
    }
}

fn run(
    node: &Node,
    codec: Codec,
    drawn: &Receiver<Drawn>,
    wishes: &Wishes,
    frames: &mpsc::Sender<Encoded>,
) -> Result<(), CodecError> {
    let mut current: Option<VideoEncoder> = None;
    for Drawn { picture, quality, started, timestamp } in drawn {
        let size = picture.size();
        let affordable = (wishes.estimate_bps.load(Ordering::Relaxed) as f32 * VIDEO_SHARE) as u32;
        let bits_per_second = affordable.min(EncoderSettings::ample_bitrate(size)).max(LOWEST_BPS);
        // The old encoder goes first, since a GPU may have no session to spare.
        current
            .take_if(|encoder| encoder.settings().size != size || !encoder.follow(bits_per_second));
        let encoder = match current.take() {
            Some(encoder) => current.insert(encoder),
            None => current.insert(open(node, codec, size, bits_per_second)?),
        };

        encoder.load(picture)?;
        let render_time = started.elapsed();
        let frame = encoder.encode(wishes.keyframe.swap(false, Ordering::Relaxed))?;
        let encode_time = started.elapsed() - render_time;
        node.metrics.frames.inc();
        node.metrics.render_seconds.observe(render_time.as_secs_f64());
        node.metrics.encode_seconds.observe(encode_time.as_secs_f64());
        let backend = encoder.settings().backend;
        if let Some(frame) = frame
            && frames
                .blocking_send(Encoded {
                    bytes: frame.bytes,
                    started,
                    timestamp,
                    size,
                    quality,
                    backend,
                    render_time,
                    encode_time,
                })
                .is_err()
        {
            break;
        }
    }
    Ok(())
}

/// The best encoder that opens. A hardware one refuses when it has run out of sessions.
fn open(
    node: &Node,
    codec: Codec,
    size: Size,
    bits_per_second: u32,
) -> Result<VideoEncoder, CodecError> {
    let mut refusal = CodecError::Missing;
    for &backend in node.equipment.encoders.iter().filter(|backend| backend.codec() == codec) {
        let device = node.equipment.gpu.render_node();
        match VideoEncoder::open(EncoderSettings {
            bits_per_second,
            device,
            ..EncoderSettings::new(backend, size)
        }) {
            Ok(encoder) => return Ok(encoder),
            Err(error) => {
                tracing::warn!(%backend, %error, "an encoder refused a view");
                refusal = error;
            }
        }
    }
    Err(refusal)
}
