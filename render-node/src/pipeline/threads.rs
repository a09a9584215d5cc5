//! The pipeline as players get it: one thread draws for every view, and each has its own to wait
//! for the device and to encode. So drawing overlaps encoding, and no view waits for another's encoder.

use std::{collections::HashMap, io, sync::Arc, thread::JoinHandle};

use codec::{Codec, GpuFrameAllocator};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use parking_lot::Mutex;
use renderer::{FRAMES_IN_FLIGHT, GpuError, Renderer};
use tokio::sync::mpsc;

use super::{
    Pipeline, PipelineError, ViewEncoder,
    permits::{PermitQueue, RenderPermit},
    render::{DrawRequest, SubmittedFrame, ViewRenderer, draw_all},
};
use crate::{EncoderPool, FrameRequest, VideoFrame};

type Submission = Result<SubmittedFrame, GpuError>;

/// What came of a request. `None` if the encoder skipped the frame.
pub(crate) type FrameResult = Result<Option<VideoFrame>, PipelineError>;

enum RenderCommand {
    Open(StreamId, Sender<Submission>),
    Draw(StreamId, Box<FrameRequest>, Option<GpuFrameAllocator>, RenderPermit),
    Close(StreamId),
    Stop,
}

type StreamId = u64;
type ResultSender = mpsc::Sender<(FrameResult, EncoderNeeds)>;

pub(crate) struct RenderThread {
    /// It needs no bound of its own, since each frame in it holds a permit.
    commands: Sender<RenderCommand>,
    pub(crate) permits: PermitQueue,
    encoders: Arc<EncoderPool>,
    next_id: Mutex<StreamId>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl RenderThread {
    pub(crate) fn spawn(Pipeline { renderer, encoders }: Pipeline) -> io::Result<Self> {
        let (commands, waiting) = unbounded();
        let permits = PermitQueue::new(renderer.gpu().report().software);
        let builder = std::thread::Builder::new().name("render".into());
        let thread = Mutex::new(Some(builder.spawn(move || render(renderer, &waiting))?));
        Ok(Self { commands, permits, encoders, next_id: Mutex::new(0), thread })
    }

    pub(crate) fn open_stream(&self, codec: Codec) -> io::Result<VideoStream> {
        let (submissions, submitted) = bounded(FRAMES_IN_FLIGHT);
        let (finished, results) = mpsc::channel(FRAMES_IN_FLIGHT);
        let encoders = self.encoders.clone();
        let allocator = encoders.best_for(codec).and_then(|best| best.allocator.clone());
        let builder = std::thread::Builder::new().name("encode".into());
        builder.spawn(move || encode(ViewEncoder::new(&encoders, codec), submitted, finished))?;
        let mut id = self.next_id.lock();
        *id += 1;
        _ = self.commands.send(RenderCommand::Open(*id, submissions));
        let needs = EncoderNeeds { allocator, most_pixels: u32::MAX };
        Ok(VideoStream { id: *id, commands: self.commands.clone(), results, needs })
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.thread.lock().as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub(crate) fn stop(&self) {
        _ = self.commands.send(RenderCommand::Stop);
        _ = self.thread.lock().take().map(JoinHandle::join);
    }
}

/// One view's handle on the threads. Dropping it frees its render target and its encoder.
pub(crate) struct VideoStream {
    id: StreamId,
    commands: Sender<RenderCommand>,
    results: mpsc::Receiver<(FrameResult, EncoderNeeds)>,
    pub(crate) needs: EncoderNeeds,
}

/// What a stream's present encoder needs of the next frame.
pub(crate) struct EncoderNeeds {
    allocator: Option<GpuFrameAllocator>,
    pub(crate) most_pixels: u32,
}

impl VideoStream {
    pub(crate) fn submit(&self, request: FrameRequest, permit: RenderPermit) {
        let allocator = self.needs.allocator.clone();
        _ = self.commands.send(RenderCommand::Draw(self.id, Box::new(request), allocator, permit));
    }

    /// Waits for the outcome of the oldest request. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> FrameResult {
        let (result, needs) = self.results.recv().await.ok_or(GpuError::Lost)?;
        self.needs = needs;
        result
    }
}

impl Drop for VideoStream {
    fn drop(&mut self) {
        _ = self.commands.send(RenderCommand::Close(self.id));
    }
}

/// A frame that waits for its batch to be drawn, with its stream, which is out of the table meanwhile.
struct WaitingFrame {
    id: StreamId,
    stream: (ViewRenderer, Sender<Submission>),
    request: Box<FrameRequest>,
    allocator: Option<GpuFrameAllocator>,
    _permit: RenderPermit,
}

/// The frames that are waiting go in one submission, and none waits for another to come.
fn render(mut renderer: Renderer, commands: &Receiver<RenderCommand>) {
    let mut streams = HashMap::new();
    let mut batch: Vec<WaitingFrame> = Vec::new();
    loop {
        let command =
            if batch.is_empty() { commands.recv().ok() } else { commands.try_recv().ok() };
        let joins =
            matches!(&command, Some(RenderCommand::Draw(id, ..)) if streams.contains_key(id));
        if !batch.is_empty() && (!joins || batch.len() == renderer.batch_size()) {
            draw_batch(&mut renderer, &mut batch);
            streams.extend(batch.drain(..).map(|frame| (frame.id, frame.stream)));
        } else if command.is_none() {
            return;
        }
        match command {
            Some(RenderCommand::Open(id, encoder)) => {
                _ = streams.insert(id, (ViewRenderer::default(), encoder))
            }
            Some(RenderCommand::Draw(id, request, allocator, _permit)) => {
                batch.extend(streams.remove(&id).map(|stream| WaitingFrame {
                    id,
                    stream,
                    request,
                    allocator,
                    _permit,
                }));
            }
            Some(RenderCommand::Close(id)) => _ = streams.remove(&id),
            Some(RenderCommand::Stop) => return,
            None => {}
        }
    }
}

fn draw_batch(renderer: &mut Renderer, batch: &mut [WaitingFrame]) {
    let frames =
        batch.iter_mut().map(|WaitingFrame { stream: (view, _), request, allocator, .. }| {
            DrawRequest { view, request, allocator: allocator.as_ref() }
        });
    let submissions = draw_all(renderer, &mut frames.collect::<Vec<_>>());
    for (WaitingFrame { stream: (_, encoder), .. }, submission) in batch.iter().zip(submissions) {
        _ = encoder.try_send(submission);
    }
}

fn encode(mut encoder: ViewEncoder, submitted: Receiver<Submission>, results: ResultSender) {
    for submission in submitted {
        // The frame is free again before its view gets the result, and so can ask for another.
        let result = match submission.and_then(SubmittedFrame::wait) {
            Ok(drawn) => encoder.encode(drawn.pixels.frame(), &drawn.params).map_err(Into::into),
            Err(error) => Err(error.into()),
        };
        let allocator = encoder.allocator().cloned();
        let needs = EncoderNeeds { allocator, most_pixels: encoder.most_pixels() };
        if results.blocking_send((result, needs)).is_err() {
            return;
        }
    }
}
