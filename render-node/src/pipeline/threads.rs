//! The pipeline as players get it: one thread draws for every view, and each has its own to wait
//! for the device and to encode. So drawing overlaps encoding, and no view waits for another's encoder.

use std::{collections::HashMap, io, sync::Arc, thread::JoinHandle};

use codec::{Codec, GpuFrameAllocator};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use parking_lot::Mutex;
use renderer::{FRAMES_IN_FLIGHT, GpuError, Renderer};
use tokio::sync::mpsc;

use super::{
    DrawStage, EncodeStage, FrameRequest, Pipeline, PipelineError, VideoFrame,
    draw::SubmittedFrame,
    turns::{Turn, TurnQueue},
};
use crate::EncoderPool;

type Submission = Result<SubmittedFrame, GpuError>;

/// What came of a request. `None` if the encoder skipped the frame.
pub(crate) type FrameOutcome = Result<Option<VideoFrame>, PipelineError>;

enum Job {
    Open(StreamId, Sender<Submission>),
    Draw(StreamId, Box<FrameRequest>, Option<GpuFrameAllocator>, Turn),
    Close(StreamId),
    Stop,
}

type StreamId = u64;

pub(crate) struct RenderThread {
    /// It needs no bound of its own, since each frame in it has had to take a turn.
    jobs: Sender<Job>,
    turns: TurnQueue,
    encoders: Arc<EncoderPool>,
    next_id: Mutex<StreamId>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl RenderThread {
    pub(crate) fn spawn(Pipeline { renderer, encoders }: Pipeline) -> io::Result<Self> {
        let (jobs, waiting) = unbounded();
        let turns = TurnQueue::new(renderer.gpu().report().software);
        let builder = std::thread::Builder::new().name("render".into());
        let thread = builder.spawn(move || render(renderer, &waiting))?;
        Ok(Self { jobs, turns, encoders, next_id: Mutex::new(0), thread: Mutex::new(Some(thread)) })
    }

    pub(crate) fn open_stream(&self, codec: Codec) -> io::Result<VideoStream> {
        let (submissions, submitted) = bounded(FRAMES_IN_FLIGHT);
        let (results, outcomes) = mpsc::channel(FRAMES_IN_FLIGHT);
        let encoders = self.encoders.clone();
        let allocator = encoders.best_for(codec).and_then(|best| best.allocator.clone());
        let builder = std::thread::Builder::new().name("encode".into());
        builder.spawn(move || encode(EncodeStage::new(&encoders, codec), &submitted, &results))?;
        let mut id = self.next_id.lock();
        *id += 1;
        _ = self.jobs.send(Job::Open(*id, submissions));
        Ok(VideoStream {
            id: *id,
            jobs: self.jobs.clone(),
            outcomes,
            wants: EncoderWants { allocator, most_pixels: u32::MAX },
        })
    }

    /// A place in the queue, for one view.
    pub(crate) fn turns(&self) -> TurnQueue {
        self.turns.join()
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.thread.lock().as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub(crate) fn stop(&self) {
        _ = self.jobs.send(Job::Stop);
        _ = self.thread.lock().take().map(JoinHandle::join);
    }
}

/// One view's way through the threads. Dropping it frees its render target and its encoder.
pub(crate) struct VideoStream {
    id: StreamId,
    jobs: Sender<Job>,
    outcomes: mpsc::Receiver<(FrameOutcome, EncoderWants)>,
    wants: EncoderWants,
}

/// What a stream's present encoder wants of the next frame.
struct EncoderWants {
    allocator: Option<GpuFrameAllocator>,
    most_pixels: u32,
}

impl VideoStream {
    pub(crate) fn most_pixels(&self) -> u32 {
        self.wants.most_pixels
    }

    pub(crate) fn submit(&self, request: FrameRequest, turn: Turn) {
        _ = self.jobs.send(Job::Draw(
            self.id,
            Box::new(request),
            self.wants.allocator.clone(),
            turn,
        ));
    }

    /// Waits for the outcome of the oldest request. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> FrameOutcome {
        let (outcome, wants) = self.outcomes.recv().await.ok_or(GpuError::Lost)?;
        self.wants = wants;
        outcome
    }
}

impl Drop for VideoStream {
    fn drop(&mut self) {
        _ = self.jobs.send(Job::Close(self.id));
    }
}

fn render(mut renderer: Renderer, jobs: &Receiver<Job>) {
    let mut streams = HashMap::new();
    for job in jobs {
        match job {
            Job::Open(id, encoder) => _ = streams.insert(id, (DrawStage::default(), encoder)),
            Job::Draw(id, request, allocator, _turn) => {
                if let Some((stage, encoder)) = streams.get_mut(&id) {
                    _ = encoder.try_send(stage.draw(&mut renderer, *request, allocator.as_ref()));
                }
            }
            Job::Close(id) => _ = streams.remove(&id),
            Job::Stop => return,
        }
    }
}

fn encode(
    mut stage: EncodeStage,
    submitted: &Receiver<Submission>,
    outcomes: &mpsc::Sender<(FrameOutcome, EncoderWants)>,
) {
    for submission in submitted {
        // The frame is free again before its view hears of it, and so can ask for another.
        let outcome = match submission.and_then(SubmittedFrame::wait) {
            Ok(drawn) => stage.encode(drawn.pixels.frame(), &drawn.order).map_err(Into::into),
            Err(error) => Err(error.into()),
        };
        let wants = EncoderWants {
            allocator: stage.allocator().cloned(),
            most_pixels: stage.most_pixels(),
        };
        if outcomes.blocking_send((outcome, wants)).is_err() {
            return;
        }
    }
}
