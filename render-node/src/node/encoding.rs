//! One view's encoding thread.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use protocol::cost::{CpuPart, FrameCost, GpuPass, milliseconds};
use telemetry::Stopwatch;
use tokio::sync::mpsc;

use super::{Node, encoders::Session};
use crate::{Backend, CodecError, EncoderSettings, Picture, Region};

/// Frames that may wait to be sent. The encoder waits for room, since none may be left out.
const WAITING_FRAMES: usize = 4;

pub(super) struct Drawn {
    pub(super) picture: Picture,
    /// Its `backend` stands for the codec. Which encoder takes it is settled here.
    pub(super) settings: EncoderSettings,
    pub(super) regions: Vec<Region>,
    pub(super) due: Instant,
    pub(super) timestamp: u64,
    pub(super) cost: FrameCost,
}

pub(super) struct Encoded {
    pub(super) bytes: Vec<u8>,
    pub(super) is_keyframe: bool,
    pub(super) due: Instant,
    pub(super) timestamp: u64,
    pub(super) backend: Backend,
    pub(super) encode_time: Duration,
    pub(super) cost: FrameCost,
}

/// The way into the thread. Dropping it ends the thread.
pub(super) struct Feed {
    pictures: Sender<Drawn>,
    wants_keyframe: Arc<AtomicBool>,
}

impl Feed {
    /// The receiver closes if the view cannot be encoded any more.
    pub(super) fn spawn(node: Arc<Node>) -> io::Result<(Self, mpsc::Receiver<Encoded>)> {
        let ((pictures, drawn), (encoded, frames)) = (bounded(1), mpsc::channel(WAITING_FRAMES));
        let wants_keyframe = Arc::<AtomicBool>::default();
        let for_thread = wants_keyframe.clone();
        std::thread::Builder::new().name("encode".into()).spawn(move || {
            let worker = Worker {
                node,
                wants_keyframe: for_thread,
                session: None,
                failed: Vec::new(),
                gpu_ms: None,
            };
            if let Err(error) = worker.run(&drawn, &encoded) {
                tracing::error!(%error, "a view cannot be encoded");
            }
        })?;
        Ok((Self { pictures, wants_keyframe }, frames))
    }

    /// Takes a frame if there is room for it, and says whether there was.
    pub(super) fn offer(&self, drawn: Drawn) -> bool {
        self.pictures.try_send(drawn).is_ok()
    }

    pub(super) fn request_keyframe(&self) {
        self.wants_keyframe.store(true, Ordering::Relaxed);
    }
}

struct Worker {
    node: Arc<Node>,
    wants_keyframe: Arc<AtomicBool>,
    session: Option<Session>,
    /// Encoders that have failed this view in mid-stream.
    failed: Vec<Backend>,
    /// Of the last frame that was timed, which stands for those that are not.
    gpu_ms: Option<[f32; GpuPass::COUNT]>,
}

impl Worker {
    fn run(
        mut self,
        pictures: &Receiver<Drawn>,
        frames: &mpsc::Sender<Encoded>,
    ) -> Result<(), CodecError> {
        for mut drawn in pictures {
            drawn.cost.gpu_ms = self.gpu_ms;
            // The old encoder goes first, since a GPU may have no session to spare.
            let mut session = match self
                .session
                .take()
                .and_then(|mut open| open.follow(&drawn.settings).then_some(open))
            {
                Some(session) => session,
                None => self.node.equipment.encoders.open(
                    &drawn.settings,
                    &self.failed,
                    Instant::now(),
                )?,
            };
            let backend = session.settings().backend;
            match encode(&mut session, drawn, self.wants_keyframe.swap(false, Ordering::Relaxed)) {
                Ok(frame) => {
                    self.session = Some(session);
                    self.gpu_ms =
                        frame.as_ref().and_then(|frame| frame.cost.gpu_ms).or(self.gpu_ms);
                    if frame.is_some_and(|frame| frames.blocking_send(frame).is_err()) {
                        break;
                    }
                }
                Err(error @ CodecError::Gpu(_)) => return Err(error),
                Err(error) => {
                    drop(session);
                    self.node.equipment.encoders.blame(backend, &error, Instant::now());
                    self.failed.push(backend);
                }
            }
        }
        Ok(())
    }
}

/// Waits for the picture, encodes it, and adds what that took to its cost. `None` if the rate
/// control skipped it.
fn encode(
    session: &mut Session,
    drawn: Drawn,
    keyframe: bool,
) -> Result<Option<Encoded>, CodecError> {
    let Drawn { mut picture, regions, due, timestamp, mut cost, .. } = drawn;
    let mut stopwatch = Stopwatch::start();
    let gpu_ms = picture.gpu_ms()?;
    (cost.gpu_ms, cost.is_timed) = (gpu_ms.or(cost.gpu_ms), gpu_ms.is_some());
    cost.charge(CpuPart::Drawing, stopwatch.lap());
    session.load(picture)?;
    session.set_regions(&regions);
    cost.charge(CpuPart::Conversion, stopwatch.lap());

    let (started, backend) = (Instant::now(), session.settings().backend);
    let Some(frame) = session.encode(keyframe)? else { return Ok(None) };
    let encode_time = started.elapsed();
    cost.charge(CpuPart::Encoding, stopwatch.lap());
    cost.hardware_encoder_ms = backend.is_hardware().then(|| milliseconds(encode_time));
    cost.memory_bytes += session.memory_bytes();
    (cost.bytes, cost.frame_ms) = (frame.bytes.len() as u32, milliseconds(due.elapsed()));
    Ok(Some(Encoded {
        bytes: frame.bytes,
        is_keyframe: frame.is_keyframe,
        due,
        timestamp,
        backend,
        encode_time,
        cost,
    }))
}
