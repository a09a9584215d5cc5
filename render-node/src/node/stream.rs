//! One player's stream, from the answer to the hang-up.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use glam::Vec2;
use protocol::{
    channel::{CloseReason, FromPage, StreamStats, ToPage},
    cost::{CpuPart, milliseconds},
    play::Command,
};
use str0m::RtcError;
use telemetry::Stopwatch;
use tokio::sync::mpsc;

use super::{
    Node,
    encoding::Encoded,
    hud::{Page, Time, Told},
    passage::Passage,
    peer::{Peer, PeerEvent},
    seats::Tie,
    view::View,
};
use crate::{
    audio::{BLOCK, BLOCK_SAMPLES, Mixer},
    codec::OpusEncoder,
};

/// How long a browser has to connect after its offer is answered.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(12);

const STATS_INTERVAL: Duration = Duration::from_secs(1);

/// Commands that may wait for the world. One more ends the stream, since leaving it out would break
/// their order: the page sends all that are unconfirmed when it has connected again.
const WAITING_COMMANDS: usize = 256;

/// The pause before a command that did not reach the world is sent again.
const RESUBMIT_PAUSE: Duration = Duration::from_millis(100);

/// The frames since the last statistics.
#[derive(Default)]
struct Tally {
    frames: u32,
    bytes: u32,
    frame_ms: f32,
    encode_ms: f32,
}

struct Sound {
    mixer: Mixer,
    encoder: OpusEncoder,
}

pub(super) struct Stream {
    node: Arc<Node>,
    view: Arc<View>,
    peer: Peer,
    commands: mpsc::Sender<(u32, Command)>,
    has_lost_command: bool,
    passage: Passage,
    /// Whether a view that took a session over holds its picture back until it has the world in it.
    is_warming: bool,
    told: Told,
    sound: Option<Sound>,
    tally: (Instant, Tally),
    /// Processor time since the last frame, which the next is charged with.
    audio_time: Duration,
    sending_time: Duration,
}

/// Passes a page's commands to the world, each only once the last has arrived. The world ignores
/// one that comes twice.
async fn submit(view: Arc<View>, mut commands: mpsc::Receiver<(u32, Command)>) {
    while let Some((id, command)) = commands.recv().await {
        while let Tie { connection, seat } = view.tie()
            && connection.submit(seat, id, command.clone()).await.is_err()
        {
            if commands.is_closed() {
                return;
            }
            tokio::time::sleep(RESUBMIT_PAUSE).await;
        }
    }
}

impl Stream {
    pub(super) fn new(node: Arc<Node>, view: Arc<View>, peer: Peer) -> Self {
        let (commands, waiting) = mpsc::channel(WAITING_COMMANDS);
        tokio::spawn(submit(view.clone(), waiting));
        Self {
            node,
            view,
            peer,
            commands,
            has_lost_command: false,
            passage: Passage::default(),
            is_warming: false,
            told: Told::default(),
            sound: None,
            tally: (Instant::now(), Tally::default()),
            audio_time: Duration::ZERO,
            sending_time: Duration::ZERO,
        }
    }

    /// For a peer whose channel is open already.
    pub(super) fn take_over(&mut self) {
        self.is_warming = true;
        self.handle(PeerEvent::ChannelOpen);
    }

    pub(super) async fn run(mut self, frames: mpsc::Receiver<Encoded>) {
        let outcome = self.play(frames).await;
        let end = match outcome {
            _ if self.passage.has_moved() => "moved",
            Ok(None) => "left",
            Ok(Some(CloseReason::Replaced)) => "replaced",
            Ok(Some(CloseReason::Shutdown)) => "shutdown",
            Ok(Some(CloseReason::WorldLost)) => "world_lost",
            Ok(Some(CloseReason::Kicked)) => "kicked",
            Ok(Some(CloseReason::Failed)) | Err(_) => "failed",
        };
        let reason = outcome.inspect_err(|error| tracing::warn!(%error, "the connection failed"));
        tracing::info!(end, "a stream ended");
        self.node.painter.remove(&self.view);
        self.node.note_end(self.view.take_measurements().2, end);
        tokio::join!(self.peer.hang_up(reason.ok().flatten()), self.view.tie().loosen());
    }

    /// Streams until it must stop, and returns why, unless it was the player who left.
    async fn play(
        &mut self,
        mut frames: mpsc::Receiver<Encoded>,
    ) -> Result<Option<CloseReason>, RtcError> {
        let mut beat = tokio::time::interval(BLOCK);
        beat.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Burst);
        let mut blocks = 0;
        loop {
            // This stretch waits for nothing, so the plain clock will do, and is far cheaper to read.
            let started = Instant::now();
            while let Some(event) = self.peer.poll()? {
                if !self.handle(event) {
                    return Ok(None);
                }
            }
            self.sending_time += started.elapsed().min(BLOCK / 20);
            tokio::select! {
                received = self.peer.wait() => received?,
                frame = frames.recv() => match frame {
                    Some(frame) => self.send(frame)?,
                    None => return Ok(Some(CloseReason::Failed)),
                },
                _ = beat.tick() => {
                    if let Some(reason) = self.follow_world() {
                        return Ok(Some(reason));
                    }
                    self.follow_network();
                    blocks += 1;
                    self.send_sound(blocks)?;
                }
                arrival = self.passage.arrival() => match arrival {
                    Some(tie) => {
                        tokio::spawn(self.view.retie(tie).loosen());
                        // The next world counts its ticks apart.
                        self.sound.iter_mut().for_each(|sound| sound.mixer = Mixer::default());
                    }
                    None => return Ok(Some(CloseReason::WorldLost)),
                },
                () = self.node.stopping.cancelled() => return Ok(Some(CloseReason::Shutdown)),
            }
        }
    }

    /// Says whether the player is still there.
    fn handle(&mut self, event: PeerEvent) -> bool {
        match event {
            PeerEvent::Connected => {
                self.view.is_live.store(true, Ordering::Relaxed);
                self.tally.0 = Instant::now();
                tracing::info!("a player connected");
            }
            PeerEvent::ChannelOpen => {
                let encoder = self.peer.wants_audio().then(OpusEncoder::open).transpose();
                let encoder = encoder.inspect_err(
                    |error| tracing::warn!(%error, "Opus cannot start, so there is no sound"),
                );
                self.sound = encoder
                    .ok()
                    .flatten()
                    .map(|encoder| Sound { mixer: Mixer::default(), encoder });
            }
            PeerEvent::Message(message) => self.obey(message),
            PeerEvent::KeyframeWanted => self.view.feed.request_keyframe(),
            PeerEvent::Closed => return false,
        }
        true
    }

    fn obey(&mut self, message: FromPage) {
        let (now, mut player) = (Instant::now(), self.view.player.lock());
        let tie = self.view.tie();
        let mut replica = tie.connection.replica();
        let moment = replica.moment(now);
        let Some((avatar, mirror)) = replica.view_mut(tie.seat) else { return };
        player.follow(avatar);
        match message {
            FromPage::Controls(controls) => player.hold(controls, now),
            FromPage::Skill { slot } => player.press(slot, now),
            FromPage::NextTarget => player.next_target(avatar, mirror),
            FromPage::Click { frame, x, y } => player.click(frame, Vec2::new(x, y), now),
            FromPage::Settings(settings) => {
                // A player who picks a quality gets to see it, even if it must be taken away again.
                self.view
                    .pace
                    .lock()
                    .limit
                    .take_if(|_| settings.quality != player.settings.quality);
                player.settings = settings;
            }
            FromPage::Command { id, command } => {
                self.has_lost_command =
                    self.has_lost_command || self.commands.try_send((id, command)).is_err();
            }
        }
        player.steer(avatar, mirror, moment, now);
    }

    /// Steers, listens and updates the HUD. Returns why the stream must end, if it must.
    fn follow_world(&mut self) -> Option<CloseReason> {
        let (now, mut player) = (Instant::now(), self.view.player.lock());
        if !self.view.is_live.load(Ordering::Relaxed)
            && now.duration_since(self.view.opened) > CONNECT_TIMEOUT
        {
            tracing::warn!(candidates = ?self.node.media.candidates, "the browser did not reach these UDP addresses; check --media and --announce");
            return Some(CloseReason::Failed);
        }
        let tie = self.view.tie();
        let mut replica = tie.connection.replica();
        let (moment, shown, period) =
            (replica.moment(now), replica.shown_moment(now), replica.period());
        let (avatar, mirror) = replica.view_mut(tie.seat)?;
        if self.is_warming && mirror.get(avatar.attached.entity).is_some() {
            self.is_warming = false;
            self.view.is_live.store(true, Ordering::Relaxed);
        }
        player.follow(avatar);
        player.steer(avatar, mirror, moment, now);
        if let Some(sound) = &mut self.sound {
            sound.mixer.listen(avatar, mirror, shown.tick, player.camera(now).0);
        }
        let time = Time { now, moment, period };
        self.told.update(&mut self.peer, (avatar, mirror), player.target, time);
        self.passage.pass_on_move(&self.view, &mut self.peer, now);
        let end = self.passage.follow(&self.node, &tie, avatar, now);
        end.or(self.has_lost_command.then_some(CloseReason::Failed))
    }

    fn follow_network(&mut self) {
        let (max_kbps, now) = (self.view.player.lock().settings.max_kbps, Instant::now());
        self.view.pace.lock().rate.follow(self.peer.outbox.bandwidth.estimate_bps(), max_kbps, now);
        self.view.is_congested.store(self.peer.outbox.is_congested(now), Ordering::Relaxed);
    }

    fn send_sound(&mut self, blocks: u64) -> Result<(), RtcError> {
        let Some(Sound { mixer, encoder }) = &mut self.sound else { return Ok(()) };
        let mut stopwatch = Stopwatch::start();
        let Ok(bytes) = encoder.encode(&mixer.mix(&self.node.pack)) else { return Ok(()) };
        self.audio_time += stopwatch.lap();
        self.peer.send_audio(bytes, blocks * BLOCK_SAMPLES as u64)
    }

    fn send(&mut self, mut frame: Encoded) -> Result<(), RtcError> {
        frame.cost.charge(CpuPart::Audio, std::mem::take(&mut self.audio_time));
        frame.cost.charge(CpuPart::Sending, std::mem::take(&mut self.sending_time));
        self.view.meter.lock().frames.push(frame.cost);
        self.count(&frame);
        self.peer.send_video(frame.bytes, frame.due, frame.timestamp)
    }

    /// Tells the page how its stream is doing, once a second.
    fn count(&mut self, Encoded { cost, backend, encode_time, .. }: &Encoded) {
        let (since, tally) = &mut self.tally;
        tally.frames += 1;
        tally.bytes += cost.bytes;
        tally.frame_ms += cost.frame_ms;
        tally.encode_ms += milliseconds(*encode_time);
        if since.elapsed() >= STATS_INTERVAL {
            let mut meter = self.view.meter.lock();
            meter.record.encoder = backend.name().to_owned();
            meter.record.loss = self.peer.outbox.loss();
            meter.record.round_trip_ms = milliseconds(self.peer.outbox.bandwidth.round_trip());
            drop(meter);
            self.peer.tell(|| {
                ToPage::Stats(StreamStats {
                    adapter: self.node.equipment.gpu.report().name.clone(),
                    encoder: backend.name().to_owned(),
                    quality: cost.quality,
                    width: cost.size[0],
                    height: cost.size[1],
                    render_ms: (tally.frame_ms - tally.encode_ms) / tally.frames as f32,
                    encode_ms: tally.encode_ms / tally.frames as f32,
                    bitrate_kbps: (tally.bytes as f32 * 8.0 / milliseconds(since.elapsed())) as u32,
                })
            });
            self.tally = (Instant::now(), Tally::default());
        }
    }
}
