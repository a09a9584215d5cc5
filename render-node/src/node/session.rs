//! One player's session: the task that owns their view, and joins it to the browser, the world and
//! the pipeline.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use protocol::{
    channel::{CloseReason, ToPage},
    cost::CpuPart,
    ticket::Handoff,
};
use str0m::RtcError;
use tokio::sync::mpsc;

use super::{
    broadcast::{FeedEvent, SpectatorFeed},
    registry::SessionRequest,
    state::NodeState,
    world::{SessionWorld, WorldSeat},
};
use crate::{
    AudioEncoder, PageChannel, VideoFrame, View, ViewEvent,
    pipeline::{PermitQueue, VideoStream, poll_request},
    webrtc::{PeerConnection, PeerEvent},
};

/// Sending that seems to take longer than this was interrupted by another thread.
const LONGEST_SENDING: Duration = Duration::from_millis(1);

/// Tokio's timers count whole milliseconds and round up, so on average they are this late.
const TIMER_LAG: Duration = Duration::from_millis(1);

pub(super) struct ViewSession {
    pub(super) node: Arc<NodeState>,
    pub(super) inbox: mpsc::Receiver<SessionRequest>,
    pub(super) view: View,
    pub(super) peer: PeerConnection,
    pub(super) permits: PermitQueue,
    pub(super) video: VideoStream,
    pub(super) audio: Option<AudioEncoder>,
    pub(super) spectators: SpectatorFeed,
    pub(super) world: SessionWorld,
}

impl ViewSession {
    pub(super) async fn run(mut self) {
        let outcome = self.event_loop().await;
        let end = match outcome {
            _ if self.view.has_migrated() => "moved",
            Ok(None | Some(CloseReason::Revoked)) => "left",
            Ok(Some(CloseReason::Idle)) => "idle",
            Ok(Some(CloseReason::Flooding)) => "flooding",
            Ok(Some(CloseReason::Replaced)) => "replaced",
            Ok(Some(CloseReason::Shutdown)) => "shutdown",
            Ok(Some(CloseReason::WorldLost)) => "world_lost",
            Ok(Some(CloseReason::Kicked)) => "kicked",
            Ok(Some(CloseReason::SignedOut)) => "signed_out",
            Ok(Some(CloseReason::Failed)) | Err(_) => "failed",
        };
        if matches!(outcome, Ok(Some(CloseReason::Failed))) && !self.view.is_connected {
            tracing::warn!(candidates = ?self.node.media.candidates(), "a browser reached none of these addresses by UDP or TCP; check --media, --announce and the firewall, or add a relay with --turn");
        }
        let reason = outcome.inspect_err(|error| tracing::warn!(%error, "the connection failed"));
        tracing::info!(end, "a stream ended");
        self.node.note_end(self.view.finish(Instant::now()), end);
        self.spectators.broadcast(FeedEvent::End);
        // Closing takes a while, and others may be waiting for an answer or for its encoder.
        drop((self.inbox, self.permits, self.video, self.spectators));
        self.node.sessions.refresh();
        let seat = self.world.seat.borrow().clone();
        tokio::join!(self.peer.close(reason.ok().flatten()), seat.leave());
    }

    pub(super) fn handle_peer(&mut self, event: PeerEvent, now: Instant) {
        match event {
            PeerEvent::Connected => {
                self.view.handle_connected();
                tracing::info!("a player connected");
            }
            PeerEvent::ChannelOpen if self.peer.wants_audio() => match AudioEncoder::open() {
                Ok(audio) => {
                    self.audio = Some(audio);
                    self.view.handle_audio_wanted(now);
                }
                Err(error) => tracing::warn!(%error, "Opus cannot start, so there is no sound"),
            },
            PeerEvent::Message(message) => self.view.handle_message(message, now),
            PeerEvent::KeyframeWanted => self.view.handle_keyframe_request(),
            PeerEvent::ChannelOpen | PeerEvent::Closed | PeerEvent::Flooding => {}
        }
    }

    /// Returns why the stream ends, or `None` if it was the player who left.
    async fn event_loop(&mut self) -> Result<Option<CloseReason>, RtcError> {
        let mut timer = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
        // The last timeout that the timer has stood for, which may still be a moment away.
        let mut reached = Instant::now();
        loop {
            if let Some(reason) = self.poll_view(Instant::now().max(reached))? {
                return Ok(Some(reason));
            }
            // This stretch waits for nothing, so the plain clock will do, and is far cheaper to read.
            let now = Instant::now();
            let event = self.peer.poll()?;
            self.view.charge(CpuPart::Sending, now.elapsed().min(LONGEST_SENDING));
            match event {
                Some(PeerEvent::Closed) => return Ok(None),
                Some(PeerEvent::Flooding) => return Ok(Some(CloseReason::Flooding)),
                Some(event) => {
                    self.handle_peer(event, now);
                    continue;
                }
                None => {}
            }
            let frame = self.view.poll_frame_timeout(now).filter(|_| !self.permits.is_waiting);
            let timeout = frame.into_iter().fold(self.view.poll_timeout(now), Instant::min);
            timer.as_mut().reset((timeout - TIMER_LAG).into());
            tokio::select! {
                received = self.peer.wait() => received?,
                () = &mut timer => reached = timeout,
                () = self.permits.wait(), if self.permits.is_waiting => {}
                Ok(()) = self.world.snapshots.changed() => {
                    let snapshot = self.world.snapshots.borrow_and_update().clone();
                    self.view.handle_snapshot(snapshot, Instant::now());
                }
                outcome = self.video.next() => match outcome {
                    Ok(frame) => self.send_video(frame)?,
                    Err(error) => {
                        tracing::error!(%error, "a view cannot be encoded");
                        return Ok(Some(CloseReason::Failed));
                    }
                },
                Some(request) = self.inbox.recv() => self.handle_request(request),
                Some(seat) = self.world.handoff.join_next() => match seat {
                    Ok(Ok(seat)) => self.finish_handoff(seat),
                    Ok(Err(error)) => {
                        tracing::warn!(%error, "a session could not be handed off to another world");
                        return Ok(Some(CloseReason::WorldLost));
                    }
                    Err(_) => return Ok(Some(CloseReason::WorldLost)),
                },
                () = self.node.stopping.cancelled() => return Ok(Some(CloseReason::Shutdown)),
            }
        }
    }

    /// Does all the work that the view has. Returns why the stream must end, if it must.
    fn poll_view(&mut self, now: Instant) -> Result<Option<CloseReason>, RtcError> {
        self.view.handle_feedback(self.peer.feedback(now), now);
        self.view.handle_spectators(self.spectators.count());
        self.spectators.set_paused(self.view.is_hidden);
        if self.spectators.take_keyframe_request(now) {
            self.view.handle_keyframe_request();
        }
        let is_due = self.view.poll_frame_timeout(now).is_some_and(|due| due <= now);
        if let Some(permit) = self.permits.take(is_due)
            && let Some(request) = poll_request(&mut self.view, now)
        {
            self.video.submit(request, permit);
        }
        while let Some(packet) = self.audio.as_mut().and_then(|it| it.poll(&mut self.view, now)) {
            self.peer.send_audio(&packet.bytes, packet.timestamp)?;
            self.spectators.broadcast(FeedEvent::Audio(packet.bytes.into(), packet.timestamp));
        }
        self.view.poll_page(&mut self.peer, now);
        self.poll_world(now);
        while let Some(event) = self.view.poll_event(now) {
            match event {
                ViewEvent::Command(id, command) => {
                    if self.world.commands.try_send((id, command)).is_err() {
                        return Ok(Some(CloseReason::Failed));
                    }
                }
                ViewEvent::Share(secret) => {
                    let link = self.spectators.share(secret.as_deref());
                    self.peer.try_send(|| ToPage::Sharing { link });
                }
                ViewEvent::Handoff(handoff) => self.begin_handoff(handoff),
                ViewEvent::Close(reason) => return Ok(Some(reason)),
            }
        }
        Ok(None)
    }

    fn poll_world(&mut self, now: Instant) {
        let WorldSeat { connection, seat } = &*self.world.seat.borrow();
        if let Some(input) = self.view.poll_input() {
            connection.set_input(*seat, input);
        }
        if connection.is_closed() {
            // Its last snapshot may give a better reason.
            self.view.handle_snapshot(self.world.snapshots.borrow().clone(), now);
            self.view.handle_world_lost();
        }
    }

    fn send_video(&mut self, frame: Option<VideoFrame>) -> Result<(), RtcError> {
        self.view.handle_frame(frame.as_ref(), Instant::now());
        self.view.handle_encoder_limit(self.video.needs.most_pixels);
        let Some(frame) = frame else { return Ok(()) };
        self.peer.send_video(&frame)?;
        self.spectators.broadcast(FeedEvent::Video(Arc::new(frame)));
        Ok(())
    }

    fn handle_request(&mut self, request: SessionRequest) {
        match request {
            SessionRequest::Report(reply) => {
                let connection = &self.world.seat.borrow().connection;
                let mut report = self.view.poll_report(connection.world(), Instant::now());
                report.iter_mut().for_each(|report| report.watch_key = self.spectators.key());
                _ = reply.send((report, connection.take_cpu_time()));
            }
            SessionRequest::Phase(share) => self.view.handle_phase(share),
            SessionRequest::Limit(limit) => self.view.handle_limit(limit),
            SessionRequest::Migrate(ticket) => self.view.handle_migration(ticket),
            SessionRequest::Spectate(key, reply) => {
                _ = self.spectators.subscribe(key).map(|subscription| reply.send(subscription));
            }
        }
    }

    fn begin_handoff(&mut self, handoff: Handoff) {
        let node = self.node.clone();
        self.world.handoff.spawn(async move {
            WorldSeat::take(node.connect(handoff.world).await?, handoff.ticket).await
        });
    }

    fn finish_handoff(&mut self, next: WorldSeat) {
        self.world.snapshots = next.connection.snapshots();
        let snapshot = self.world.snapshots.borrow_and_update().clone();
        self.view.handle_handoff(next.seat, snapshot, Instant::now());
        tokio::spawn(self.world.seat.send_replace(next).leave());
    }
}
