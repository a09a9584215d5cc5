//! One player's view: what each frame shows, when it is due, and what the page is sent.
//!
//! A [`View`] has one owner, a session or a headless view, and no socket, lock or clock. `handle_*`
//! (here) takes input and the time, and `poll_*` (in `output`) gives work. Its owner polls after
//! each input, and again at its timeouts.
//!
//! - A key press comes to [`View::handle_message`], and the `controller` makes an input of it.
//!   [`View::poll_input`] gives that for the replica's avatar, which sends it over the state link.
//! - A snapshot comes to [`View::handle_snapshot`]. [`View::poll_frame`] composes the latest for the
//!   pipeline, and [`View::poll_page`] sends what it changed in the HUD.

mod controller;
mod frame_clock;
mod hud;
mod idle;
mod limits;
mod meter;
mod migration;
mod output;
mod page;
mod rate;
#[cfg(test)]
mod tests;

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use codec::h264::H264Level;
use glam::Vec2;
use protocol::{
    EntityId, Seat, Signed,
    calls::orchestrator::StreamRecord,
    channel::{CloseReason, FromPage, StreamStats},
    cost::{CpuPart, milliseconds},
    play::Command,
    ticket::{Handoff, Ticket},
    video::{VideoCeiling, VideoMode, ViewSettings},
};
use replica::{Snapshot, ZoneVisit};

use self::{
    controller::PlayerController, hud::HudDiff, idle::IdleTimer, limits::VideoLimits,
    meter::FrameMeter, migration::MigrationState, rate::RateControl,
};
use crate::{
    AudioMixer, VideoFrame,
    mode::{ModeView, ModeViewFactory, RolePlayingView},
};

pub(crate) use self::page::encode_for_page;
pub use self::{frame_clock::FrameClock, page::PageChannel};

/// How long a browser has to connect after its offer is answered. The page gives up as soon.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Clone, Debug)]
pub struct ViewConfig {
    pub seat: Seat,
    pub settings: ViewSettings,
    pub ceiling: VideoCeiling,
    /// The most that the device has room for, if that is less than the player would like.
    pub limit: Option<VideoMode>,
    /// What the browser has agreed to decode.
    pub level: H264Level,
    /// Whether the size in `settings` is kept as it is, though no browser would be sent it.
    pub has_exact_size: bool,
    /// The bandwidth to assume until there is feedback.
    pub estimate_bps: u32,
    pub clock: FrameClock,
    /// How long the player may do nothing before the view closes.
    pub idle_timeout: Duration,
    /// Whether it takes a session over from another node, and so shows nothing until it has the
    /// world in its picture.
    pub is_migrating: bool,
    /// What the page's statistics call the device.
    pub adapter: String,
    pub modes: ModeViewFactory,
}

/// The state of the connection to the player.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetworkFeedback {
    pub estimate_bps: u32,
    /// Whether another frame would only wait behind earlier ones.
    pub is_congested: bool,
    pub round_trip: Duration,
    /// The share of all packets so far.
    pub loss: f32,
}

/// What a view needs its owner to do.
#[derive(Debug)]
pub enum ViewEvent {
    /// For the world, in order.
    Command {
        id: u32,
        command: Command,
    },
    /// Let others watch by this secret, or nobody.
    Share(Option<String>),
    /// Take a seat in another world, and call [`View::handle_handoff`].
    Handoff(Handoff),
    Close(CloseReason),
}

pub struct View {
    seat: Seat,
    snapshot: Arc<Snapshot>,
    settings: ViewSettings,
    limits: VideoLimits,
    network: NetworkFeedback,
    adapter: String,
    opened: Instant,
    is_connected: bool,
    /// Whether it still waits for the world, as [`ViewConfig::is_migrating`] says.
    awaits_world: bool,
    is_hidden: bool,
    controller: PlayerController,
    has_new_input: bool,
    clock: FrameClock,
    frames_in_flight: usize,
    wants_keyframe: bool,
    modes: ModeViewFactory,
    mode: Box<dyn ModeView>,
    /// The visit that `mode` was made for.
    mode_visit: Option<ZoneVisit>,
    mixer: AudioMixer,
    /// When the next block of sound is due, and the blocks before it. `None` without sound.
    next_audio: Option<(Instant, u64)>,
    hud: HudDiff,
    is_hud_stale: bool,
    statistics: Option<StreamStats>,
    spectators: usize,
    spectators_sent: usize,
    idle: IdleTimer,
    migration: MigrationState,
    meter: FrameMeter,
    events: VecDeque<ViewEvent>,
}

impl View {
    /// `None` if the snapshot has nobody at the seat.
    pub fn new(config: ViewConfig, snapshot: Arc<Snapshot>, now: Instant) -> Option<Self> {
        let (avatar, _) = snapshot.at_seat(config.seat)?;
        let began = config.clock.since_1970(now).as_secs();
        let record = StreamRecord::begin(avatar.attached.session, avatar.attached.character, began);
        let mut view = Self {
            seat: config.seat,
            meter: FrameMeter::new(record),
            snapshot: snapshot.clone(),
            settings: config.settings,
            limits: VideoLimits {
                ceiling: config.ceiling,
                encoder_pixels: u32::MAX,
                rate: RateControl::new(config.estimate_bps, config.settings.max_kbps),
                device: config.limit,
                level: config.level,
                has_exact_size: config.has_exact_size,
            },
            network: NetworkFeedback { estimate_bps: config.estimate_bps, ..Default::default() },
            adapter: config.adapter,
            opened: now,
            is_connected: false,
            awaits_world: config.is_migrating,
            is_hidden: false,
            controller: PlayerController::new(now),
            has_new_input: false,
            clock: config.clock,
            frames_in_flight: 0,
            wants_keyframe: false,
            modes: config.modes,
            mode: Box::<RolePlayingView>::default(),
            mode_visit: None,
            mixer: AudioMixer::default(),
            next_audio: None,
            hud: HudDiff::default(),
            is_hud_stale: true,
            statistics: None,
            spectators: 0,
            spectators_sent: 0,
            idle: IdleTimer::new(config.idle_timeout, now),
            migration: MigrationState::default(),
            events: VecDeque::new(),
        };
        view.handle_snapshot(snapshot, now);
        Some(view)
    }

    pub fn is_connected(&self) -> bool {
        self.is_connected
    }

    /// Whether its tab is out of sight, so that nothing is drawn.
    pub fn is_hidden(&self) -> bool {
        self.is_hidden
    }

    /// Whether the session has gone on to another node on an orchestrator's order.
    pub fn has_migrated(&self) -> bool {
        self.migration.migrated.is_some()
    }

    pub fn target(&self) -> Option<EntityId> {
        self.controller.target
    }

    /// There is now a browser to send frames to.
    pub fn handle_connected(&mut self) {
        self.is_connected = true;
    }

    /// The browser is now ready for sound too.
    pub fn handle_audio_wanted(&mut self, now: Instant) {
        self.next_audio = Some((now, 0));
    }

    pub fn handle_snapshot(&mut self, snapshot: Arc<Snapshot>, now: Instant) {
        self.snapshot = snapshot;
        self.is_hud_stale = true;
        let Some((avatar, zone)) = self.snapshot.at_seat(self.seat) else { return };
        if self.mode_visit.replace(avatar.zone_visit()) != self.mode_visit {
            self.mode =
                (self.modes)(&avatar.layout).unwrap_or_else(|| Box::<RolePlayingView>::default());
        }
        self.awaits_world &= zone.get(avatar.attached.entity).is_none();
        self.events.extend(self.migration.begin_handoff(avatar).map(ViewEvent::Handoff));
        self.update_input(now);
    }

    /// The link to the world is dead. A view that has already lost its seat closes for that instead.
    pub fn handle_world_lost(&mut self) {
        let is_seated =
            self.snapshot.at_seat(self.seat).is_none_or(|(own, _)| own.unseated.is_none());
        if is_seated && !self.migration.is_handing_off {
            self.events.push_back(ViewEvent::Close(CloseReason::WorldLost));
        }
    }

    /// Goes on at a seat in another world, which counts its ticks, actions and chat apart.
    pub fn handle_handoff(&mut self, seat: Seat, snapshot: Arc<Snapshot>, now: Instant) {
        self.seat = seat;
        self.migration.is_handing_off = false;
        self.controller.input = Default::default();
        self.hud.follow_new_avatar();
        self.mixer = AudioMixer::default();
        self.handle_snapshot(snapshot, now);
    }

    pub fn handle_message(&mut self, message: FromPage, now: Instant) {
        self.idle.handle_message(&message, now);
        match message {
            FromPage::Present => {}
            FromPage::Controls(controls) => self.controller.set_controls(controls, now),
            FromPage::Skill { slot } => self.controller.press(slot, now),
            FromPage::NextTarget => {
                if let Some((avatar, zone)) = self.snapshot.at_seat(self.seat) {
                    self.controller.next_target(avatar, zone);
                }
            }
            FromPage::Click { frame, x, y } => self.controller.click(frame, Vec2::new(x, y), now),
            FromPage::Settings(settings) => self.change_settings(settings),
            FromPage::Hidden { hidden } => {
                // A browser may have dropped frames that it was not showing.
                self.wants_keyframe |= self.is_hidden && !hidden;
                self.is_hidden = hidden;
                if hidden {
                    self.clock.pause();
                }
                self.meter.pause();
            }
            FromPage::Share { key } => self.events.push_back(ViewEvent::Share(key)),
            FromPage::Command { id, command } => {
                self.events.push_back(ViewEvent::Command { id, command });
            }
        }
        self.update_input(now);
    }

    pub fn handle_feedback(&mut self, feedback: NetworkFeedback, now: Instant) {
        self.limits.rate.update(feedback.estimate_bps, self.settings.max_kbps, now);
        self.meter.record.loss = feedback.loss;
        self.meter.record.round_trip_ms = milliseconds(feedback.round_trip);
        self.network = feedback;
    }

    pub fn handle_keyframe_request(&mut self) {
        self.wants_keyframe = true;
    }

    /// An orchestrator's order. `None` lifts the limit.
    pub fn handle_limit(&mut self, limit: Option<VideoMode>) {
        self.limits.device = limit;
    }

    /// The largest picture that its present encoder takes.
    pub fn handle_encoder_limit(&mut self, pixels: u32) {
        self.limits.encoder_pixels = pixels;
    }

    /// An orchestrator's order to send the player to another node.
    pub fn handle_migration(&mut self, ticket: Signed<Ticket>) {
        self.migration.ticket = Some(ticket);
    }

    /// Puts its frames this `share` of the way into their intervals. A node spreads its views
    /// evenly, so that one is encoded while the next is drawn, and their packets leave apart.
    pub fn handle_phase(&mut self, share: f32) {
        self.clock.set_phase(share);
    }

    pub fn handle_spectators(&mut self, count: usize) {
        self.spectators = count;
    }

    /// What came of the oldest frame that was asked for. `None` if the encoder skipped it.
    pub fn handle_frame(&mut self, frame: Option<&VideoFrame>, now: Instant) {
        self.frames_in_flight = self.frames_in_flight.saturating_sub(1);
        let Some(frame) = frame else { return };
        self.meter.record_frame(frame, self.spectators);
        if let Some(statistics) = self.meter.statistics(frame, now) {
            self.statistics = Some(StreamStats {
                adapter: self.adapter.clone(),
                round_trip_ms: milliseconds(self.network.round_trip),
                limited_by: self.limits.bottleneck(&self.settings, self.network.estimate_bps),
                ..statistics
            });
        }
    }

    /// Adds work that its owner has done for it to the cost of the next frame.
    pub fn charge(&mut self, part: CpuPart, time: Duration) {
        self.meter.charge(part, time);
    }

    fn change_settings(&mut self, settings: ViewSettings) {
        // A player who picks a quality or a rate gets to see it, even if it must be taken away again.
        if (settings.quality, settings.fps) != (self.settings.quality, self.settings.fps) {
            self.limits.device = None;
        }
        self.settings = settings;
    }

    fn update_input(&mut self, now: Instant) {
        let Some((avatar, zone)) = self.snapshot.at_seat(self.seat) else { return };
        self.controller.follow_zone(avatar);
        self.controller.update_input(
            avatar,
            zone,
            self.snapshot.tick_time(now),
            self.mode.fixed_yaw(),
            now,
        );
        self.has_new_input = true;
    }
}
