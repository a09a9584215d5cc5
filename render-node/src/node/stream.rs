//! One player's stream, from the answer to the hang-up.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use glam::Vec2;
use protocol::{
    channel::{CloseReason, FromPage, ToPage},
    cost::{CpuPart, FrameCost, milliseconds},
    play::Command,
};
use str0m::RtcError;
use telemetry::Stopwatch;
use tokio::sync::mpsc;

use super::{
    Node,
    attention::Attention,
    encoding::Encoded,
    gallery::Act,
    hud::{Page, Time, Told},
    passage::Passage,
    peer::{Peer, PeerEvent},
    seats::Tie,
    tally::Tally,
    view::View,
};
use crate::{
    audio::{BLOCK, BLOCK_SAMPLES, Mixer},
    codec::OpusEncoder,
};

/// How long a browser has to connect after its offer is answered. The page gives up as soon.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

/// Commands that may wait for the world. One more ends the stream, since leaving it out would break
/// their order: the page sends all that are unconfirmed when it has connected again.
const WAITING_COMMANDS: usize = 256;

/// The pause before a command that did not reach the world is sent again.
const RESUBMIT_PAUSE: Duration = Duration::from_millis(100);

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
    tally: Tally,
    attention: Attention,
    told_watchers: usize,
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
            attention: Attention::new(node.idle_timeout, Instant::now()),
            told_watchers: 0,
            node,
            view,
            peer,
            commands,
            has_lost_command: false,
            passage: Passage::default(),
            is_warming: false,
            told: Told::default(),
            sound: None,
            tally: Tally::default(),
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
            Ok(None | Some(CloseReason::Revoked)) => "left",
            Ok(Some(CloseReason::Idle)) => "idle",
            Ok(Some(CloseReason::Flooding)) => "flooding",
            Ok(Some(CloseReason::Replaced)) => "replaced",
            Ok(Some(CloseReason::Shutdown)) => "shutdown",
            Ok(Some(CloseReason::WorldLost)) => "world_lost",
            Ok(Some(CloseReason::Kicked)) => "kicked",
            Ok(Some(CloseReason::Failed)) | Err(_) => "failed",
        };
        let reason = outcome.inspect_err(|error| tracing::warn!(%error, "the connection failed"));
        tracing::info!(end, "a stream ended");
        self.node.painter.remove(&self.view);
        self.view.gallery.show(Act::End(CloseReason::Replaced));
        self.view.gallery.share(None);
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
                match event {
                    PeerEvent::Closed => return Ok(None),
                    PeerEvent::Flooding => return Ok(Some(CloseReason::Flooding)),
                    event => self.handle(event),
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
                    self.follow_gallery();
                    if self.attention.review(&mut self.peer, Instant::now()) {
                        return Ok(Some(CloseReason::Idle));
                    }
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

    fn handle(&mut self, event: PeerEvent) {
        match event {
            PeerEvent::Connected => {
                self.view.is_live.store(true, Ordering::Relaxed);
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
            PeerEvent::Message(message) => self.hear(message),
            PeerEvent::KeyframeWanted => self.view.feed.request_keyframe(),
            PeerEvent::Closed | PeerEvent::Flooding => {}
        }
    }

    fn hear(&mut self, message: FromPage) {
        self.attention.hear(&message, Instant::now());
        match message {
            FromPage::Hidden { hidden } => {
                // A browser may have dropped frames that it was not showing.
                if self.view.is_hidden.swap(hidden, Ordering::Relaxed) && !hidden {
                    self.view.feed.request_keyframe();
                }
                self.tally = Tally::default();
            }
            FromPage::Share { key } => {
                let link = self.view.gallery.share(key.as_deref());
                self.peer.tell(|| ToPage::Sharing { link });
            }
            message => self.obey(message),
        }
    }

    fn obey(&mut self, message: FromPage) {
        let (now, mut player) = (Instant::now(), self.view.player.lock());
        let tie = self.view.tie();
        let mut replica = tie.connection.replica();
        let moment = replica.moment(now);
        let Some((avatar, mirror)) = replica.view_mut(tie.seat) else { return };
        player.follow(avatar);
        match message {
            FromPage::Present | FromPage::Hidden { .. } | FromPage::Share { .. } => {}
            FromPage::Controls(controls) => player.hold(controls, now),
            FromPage::Skill { slot } => player.press(slot, now),
            FromPage::NextTarget => player.next_target(avatar, mirror),
            FromPage::Click { frame, x, y } => player.click(frame, Vec2::new(x, y), now),
            FromPage::Settings(settings) => {
                // A player who picks a quality or a rate gets to see it, even if it must be taken away again.
                self.view.pace.lock().limit.take_if(|_| {
                    (settings.quality, settings.fps)
                        != (player.settings.quality, player.settings.fps)
                });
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
            tracing::warn!(candidates = ?self.node.media.candidates, "a browser reached none of these addresses by UDP or TCP; check --media, --announce and the firewall, or add a relay with --turn");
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

    fn follow_gallery(&mut self) {
        let count = self.view.gallery.count();
        if count != self.told_watchers && self.peer.tell(|| ToPage::Watchers { count }) {
            self.told_watchers = count;
        }
        if count > 0 && self.view.gallery.take_keyframe_wish(Instant::now()) {
            self.view.feed.request_keyframe();
        }
    }

    fn send_sound(&mut self, blocks: u64) -> Result<(), RtcError> {
        let Some(Sound { mixer, encoder }) = &mut self.sound else { return Ok(()) };
        let mut stopwatch = Stopwatch::start();
        let Ok(bytes) = encoder.encode(&mixer.mix(&self.node.pack)) else { return Ok(()) };
        self.audio_time += stopwatch.lap();
        let (bytes, samples) = (Arc::<[u8]>::from(bytes), blocks * BLOCK_SAMPLES as u64);
        self.view.gallery.show(Act::Sound(bytes.clone(), samples));
        self.peer.send_audio(&bytes, samples)
    }

    fn send(&mut self, mut frame: Encoded) -> Result<(), RtcError> {
        frame.cost.charge(CpuPart::Audio, std::mem::take(&mut self.audio_time));
        frame.cost.charge(CpuPart::Sending, std::mem::take(&mut self.sending_time));
        // Watchers take their share of the host's uplink too.
        let bytes = frame.cost.bytes * (1 + self.told_watchers as u32);
        self.view.meter.lock().note(FrameCost { bytes, ..frame.cost });
        self.count(&frame);
        self.peer.send_video(&frame.bytes, frame.due, frame.timestamp)?;
        self.view.gallery.show(Act::Video(Arc::new(frame)));
        Ok(())
    }

    /// Tells the page how its stream is doing, once a second.
    fn count(&mut self, frame: &Encoded) {
        let (view, outbox) = (&self.view, &self.peer.outbox);
        let (adapter, round_trip) =
            (&*self.node.equipment.gpu.report().name, outbox.bandwidth.round_trip());
        let limited_by = || {
            let settings = view.player.lock().settings;
            view.pace.lock().bottleneck(&settings, outbox.bandwidth.estimate_bps())
        };
        let Some(stats) = self.tally.count(frame, (adapter, round_trip), limited_by) else {
            return;
        };
        let mut meter = view.meter.lock();
        meter.record.encoder.clone_from(&stats.encoder);
        (meter.record.loss, meter.record.round_trip_ms) = (outbox.loss(), milliseconds(round_trip));
        drop(meter);
        self.peer.tell(|| ToPage::Stats(stats));
    }
}
