//! One player's stream, from the offer to the hang-up.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};

use glam::Vec2;
use parking_lot::Mutex;
use protocol::{
    Seat,
    calls::{
        node::{OpenView, ViewOpened, ViewRefusal},
        orchestrator::ViewReport,
        world::{Command, Refusal, Unseated},
    },
    channel::{CloseReason, FromPage, StreamStats, ToPage},
};
use replica::{ConnectError, Connection};
use str0m::RtcError;
use tokio::sync::mpsc;
use tracing::Instrument;

use super::{
    Node,
    encoding::{Encoded, Feed},
    hud::Told,
    peer::{Peer, PeerEvent},
    player::Player,
};
use crate::{
    Canvas, EncoderSettings,
    audio::{BLOCK, BLOCK_SAMPLES, Mixer},
    codec::OpusEncoder,
};

/// How long a browser has to connect after its offer is answered.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(12);

const STATS_INTERVAL: Duration = Duration::from_secs(1);

/// Commands that may wait for the world. A further one is not confirmed, so the page keeps it.
const WAITING_COMMANDS: usize = 16;

/// What a view's task shares with the thread that draws it.
pub(super) struct View {
    pub(super) seat: Seat,
    pub(super) connection: Arc<Connection>,
    pub(super) opened: Instant,
    /// Whether there is a browser to send pictures to.
    pub(super) is_live: AtomicBool,
    pub(super) player: Mutex<Player>,
    pub(super) canvas: Mutex<Option<Canvas>>,
    pub(super) feed: Feed,
    report: Mutex<ViewReport>,
}

impl View {
    pub(super) fn report(&self) -> ViewReport {
        self.report.lock().clone()
    }
}

pub(super) async fn open(node: Arc<Node>, call: OpenView) -> Result<ViewOpened, ViewRefusal> {
    // A task of its own finishes, and so tidies up, even if the caller gives up.
    node.tasks
        .spawn(begin(node.clone(), call))
        .await
        .map_err(|error| ViewRefusal::Failed(error.to_string()))?
}

async fn begin(
    node: Arc<Node>,
    OpenView { ticket, world, offer, settings }: OpenView,
) -> Result<ViewOpened, ViewRefusal> {
    let refusal = |error| match error {
        ConnectError::Refused(refusal) => ViewRefusal::World(refusal),
        error => ViewRefusal::World(Refusal::Unavailable(error.to_string())),
    };
    // Only the world judges a ticket. This reads whose it is, to know whether they are here already.
    let character = ticket.open(SystemTime::now()).map_err(Refusal::from)?.1.body.character;
    let place = node.seats.reserve(character).ok_or(ViewRefusal::Full)?;
    let (peer, answer) = Peer::answer(&offer, &node.equipment.codecs(), &node.media)
        .map_err(ViewRefusal::BadOffer)?;
    let (feed, frames) = Feed::spawn(node.clone(), peer.codec)
        .map_err(|error| ViewRefusal::Failed(error.to_string()))?;
    let connection = node.seats.connection(world).await.map_err(refusal)?;
    let seat = connection.attach(ticket).await.map_err(refusal)?;
    let session = connection
        .replica()
        .view(seat)
        .map(|(avatar, _)| avatar.attached.session)
        .ok_or(Refusal::NoSuchLink)?;

    let (now, quality) = (Instant::now(), settings.quality.or(node.equipment.budget.quality()));
    let view = Arc::new(View {
        seat,
        connection,
        opened: now,
        is_live: AtomicBool::new(false),
        player: Mutex::new(Player::new(settings, now)),
        canvas: Mutex::default(),
        feed,
        report: Mutex::new(ViewReport {
            session,
            character,
            width: 0,
            height: 0,
            quality,
            fps: 0.0,
            bitrate_kbps: 0,
        }),
    });
    node.painter.add(view.clone());
    let (commands, waiting) = mpsc::channel(WAITING_COMMANDS);
    tokio::spawn(submit(view.clone(), waiting));
    let stream = Stream {
        node: node.clone(),
        view,
        peer,
        commands,
        told: Told::default(),
        sound: None,
        tally: Tally::new(now),
    };
    let task = async move {
        stream.run(frames).await;
        drop(place);
    };
    node.tasks.spawn(task.instrument(tracing::info_span!("view", %session)));
    Ok(ViewOpened { answer, session })
}

/// Passes a page's commands to the world, in order.
async fn submit(view: Arc<View>, mut commands: mpsc::Receiver<(u32, Command)>) {
    while let Some((id, command)) = commands.recv().await {
        _ = view.connection.submit(view.seat, id, command).await;
    }
}

/// The frames since the last statistics.
struct Tally {
    since: Instant,
    frames: u32,
    bytes: usize,
    render_time: Duration,
    encode_time: Duration,
}

impl Tally {
    fn new(since: Instant) -> Self {
        Self {
            since,
            frames: 0,
            bytes: 0,
            render_time: Duration::ZERO,
            encode_time: Duration::ZERO,
        }
    }
}

struct Sound {
    mixer: Mixer,
    encoder: OpusEncoder,
}

struct Stream {
    node: Arc<Node>,
    view: Arc<View>,
    peer: Peer,
    commands: mpsc::Sender<(u32, Command)>,
    told: Told,
    sound: Option<Sound>,
    tally: Tally,
}

impl Stream {
    async fn run(mut self, frames: mpsc::Receiver<Encoded>) {
        let reason = self.play(frames).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "the connection failed");
            None
        });
        tracing::info!(?reason, "a stream ended");
        self.node.painter.remove(&self.view);
        if let Some(reason) = reason {
            self.peer.tell(&ToPage::Closed { reason });
        }
        tokio::join!(self.peer.hang_up(), self.view.connection.detach(self.view.seat, false));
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
            while let Some(event) = self.peer.poll()? {
                if !self.handle(event) {
                    return Ok(None);
                }
            }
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
                    blocks += 1;
                    self.send_sound(blocks)?;
                }
                () = self.node.stopping.cancelled() => return Ok(Some(CloseReason::Shutdown)),
            }
        }
    }

    /// Says whether the player is still there.
    fn handle(&mut self, event: PeerEvent) -> bool {
        match event {
            PeerEvent::Connected => {
                self.view.is_live.store(true, Ordering::Relaxed);
                self.tally = Tally::new(Instant::now());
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
            PeerEvent::Estimate { bits_per_second } => self.view.feed.set_estimate(bits_per_second),
            PeerEvent::Closed => return false,
        }
        true
    }

    fn obey(&mut self, message: FromPage) {
        let (now, mut player) = (Instant::now(), self.view.player.lock());
        let mut replica = self.view.connection.replica();
        let moment = replica.moment(now);
        let Some((avatar, mirror)) = replica.view_mut(self.view.seat) else { return };
        match message {
            FromPage::Controls(controls) => player.hold(controls, now),
            FromPage::Skill { slot } => player.press(slot, now),
            FromPage::NextTarget => player.next_target(avatar, mirror),
            FromPage::Click { frame, x, y } => player.click(frame, Vec2::new(x, y), now),
            FromPage::Settings(settings) => player.settings = settings,
            FromPage::Command { id, command } => _ = self.commands.try_send((id, command)),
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
        let mut replica = self.view.connection.replica();
        let (moment, shown, period) =
            (replica.moment(now), replica.shown_moment(now), replica.period());
        let (avatar, mirror) = replica.view_mut(self.view.seat)?;
        player.steer(avatar, mirror, moment, now);
        if let Some(sound) = &mut self.sound {
            sound.mixer.listen(avatar, mirror, shown.tick, player.camera(now).0);
        }
        self.told.update((avatar, mirror), player.target, (moment, period), |message| {
            self.peer.tell(message)
        });
        match avatar.unseated {
            Some(Unseated::Replaced) => Some(CloseReason::Replaced),
            Some(Unseated::Removed) => Some(CloseReason::WorldLost),
            None => self.view.connection.is_closed().then_some(CloseReason::WorldLost),
        }
    }

    fn send_sound(&mut self, blocks: u64) -> Result<(), RtcError> {
        let Some(Sound { mixer, encoder }) = &mut self.sound else { return Ok(()) };
        let Ok(bytes) = encoder.encode(&mixer.mix(&self.node.pack)) else { return Ok(()) };

        self.peer.send_audio(bytes, blocks * BLOCK_SAMPLES as u64)
    }

    fn send(&mut self, frame: Encoded) -> Result<(), RtcError> {
        let Encoded { size, quality, .. } = frame;
        let (tally, mut report) = (&mut self.tally, self.view.report.lock());
        if (report.width, report.height) != (size.width, size.height) {
            self.peer.set_demand(EncoderSettings::ample_bitrate(size));
        }
        (report.width, report.height, report.quality) = (size.width, size.height, quality);
        (tally.frames, tally.bytes) = (tally.frames + 1, tally.bytes + frame.bytes.len());
        (tally.render_time, tally.encode_time) =
            (tally.render_time + frame.render_time, tally.encode_time + frame.encode_time);
        let elapsed = tally.since.elapsed();
        if elapsed >= STATS_INTERVAL {
            let mean_ms = |total: Duration| total.as_secs_f32() * 1000.0 / tally.frames as f32;
            report.fps = tally.frames as f32 / elapsed.as_secs_f32();
            report.bitrate_kbps =
                (tally.bytes as f32 * 8.0 / 1000.0 / elapsed.as_secs_f32()) as u32;
            self.peer.tell(&ToPage::Stats(StreamStats {
                adapter: self.node.equipment.gpu.report().name.clone(),
                encoder: frame.backend.name().to_owned(),
                quality,
                width: size.width,
                height: size.height,
                render_ms: mean_ms(tally.render_time),
                encode_ms: mean_ms(tally.encode_time),
                bitrate_kbps: report.bitrate_kbps,
            }));
            *tally = Tally::new(Instant::now());
        }
        self.peer.send_video(frame.bytes, frame.started, frame.timestamp)
    }
}
