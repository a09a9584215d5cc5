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

mod config;
mod controller;
mod frame_clock;
mod hud;
mod idle;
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

use glam::Vec2;
use protocol::{
    EntityId, Seat, Signed,
    calls::orchestrator::StreamRecord,
    channel::{CloseReason, FromPage, StreamStats},
    cost::{CpuPart, milliseconds},
    play::Command,
    ticket::{Handoff, Ticket},
    video::VideoMode,
};
use replica::{Snapshot, ZoneVisit};

pub(crate) use self::page::encode_for_page;
use self::{
    config::VideoLimits, controller::PlayerController, hud::HudDiff, idle::IdleTimer,
    meter::FrameMeter, migration::MigrationState, rate::RateControl,
};
pub use self::{config::ViewConfig, frame_clock::FrameClock, page::PageChannel};
use crate::{AudioMixer, ModeView, VideoFrame, mode::RolePlayingView};

/// How long a browser has to connect after its offer is answered. The page gives up as soon.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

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
    /// For the world, in order, with the page's id for it.
    Command(u32, Command),
    /// Let others watch by this secret, or nobody.
    Share(Option<String>),
    /// Take a seat in another world, and call [`View::handle_handoff`].
    Handoff(Handoff),
    Close(CloseReason),
}

pub struct View {
    config: ViewConfig,
    snapshot: Arc<Snapshot>,
    /// What `mode`, and the controller's target and frames, belong to.
    visit: Option<ZoneVisit>,
    mode: Box<dyn ModeView>,
    controller: PlayerController,
    limits: VideoLimits,
    opened: Instant,
    pub(crate) is_connected: bool,
    is_congested: bool,
    /// Whether its tab is out of sight, so that nothing is drawn.
    pub(crate) is_hidden: bool,
    frames_in_flight: usize,
    wants_keyframe: bool,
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
    record: StreamRecord,
    events: VecDeque<ViewEvent>,
}

impl View {
    /// `None` if the snapshot has nobody at the seat.
    pub fn new(config: ViewConfig, snapshot: Arc<Snapshot>, now: Instant) -> Option<Self> {
        let (avatar, _) = snapshot.at_seat(config.seat)?;
        let began = config.clock.since_1970(now).as_secs();
        let record = StreamRecord::begin(avatar.attached.session, avatar.attached.character, began);
        let rate = RateControl::new(config.estimate_bps, config.settings.max_kbps);
        let mut view = Self {
            snapshot: snapshot.clone(),
            visit: None,
            mode: Box::<RolePlayingView>::default(),
            controller: PlayerController::default(),
            limits: VideoLimits { encoder_pixels: u32::MAX, rate },
            opened: now,
            is_connected: false,
            is_congested: false,
            is_hidden: false,
            frames_in_flight: 0,
            wants_keyframe: false,
            mixer: AudioMixer::default(),
            next_audio: None,
            hud: HudDiff::default(),
            is_hud_stale: true,
            statistics: None,
            spectators: 0,
            spectators_sent: 0,
            idle: IdleTimer::new(config.idle_timeout, now),
            migration: MigrationState::default(),
            meter: FrameMeter::default(),
            record,
            events: VecDeque::new(),
            config,
        };
        view.handle_snapshot(snapshot, now);
        Some(view)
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
        let Some((avatar, zone)) = self.snapshot.at_seat(self.config.seat) else { return };
        if self.visit != Some(avatar.zone_visit()) {
            self.visit = Some(avatar.zone_visit());
            let own_mode = (self.config.modes)(&avatar.layout);
            self.mode = own_mode.unwrap_or_else(|| Box::<RolePlayingView>::default());
            self.controller.enter_zone(self.mode.fixed_yaw());
        }
        self.config.is_migrating &= zone.get(avatar.attached.entity).is_none();
        self.events.extend(self.migration.begin_handoff(avatar).map(ViewEvent::Handoff));
        self.controller.update_input(&self.snapshot, self.config.seat, now);
    }

    /// The link to the world is dead. A view that has already lost its seat closes for that instead.
    pub fn handle_world_lost(&mut self) {
        let unseated = self.snapshot.at_seat(self.config.seat).and_then(|(own, _)| own.unseated);
        if unseated.is_none() && !self.migration.is_handing_off {
            self.events.push_back(ViewEvent::Close(CloseReason::WorldLost));
        }
    }

    /// Goes on at a seat in another world, which counts its ticks, actions and chat apart.
    pub fn handle_handoff(&mut self, seat: Seat, snapshot: Arc<Snapshot>, now: Instant) {
        self.config.seat = seat;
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
            FromPage::Jump => self.controller.jump(),
            FromPage::NextTarget => {
                if let Some((avatar, zone)) = self.snapshot.at_seat(self.config.seat) {
                    self.controller.next_target(avatar, zone);
                }
            }
            FromPage::Click { frame, x, y } => self.controller.click(frame, Vec2::new(x, y), now),
            FromPage::Settings(settings) => {
                let old = std::mem::replace(&mut self.config.settings, settings);
                // A player who picks a quality or a rate gets to see it, even if not for long.
                if (settings.quality, settings.fps) != (old.quality, old.fps) {
                    self.config.limit = None;
                }
            }
            FromPage::Hidden { hidden } => {
                // A browser may have dropped frames that it was not showing.
                self.wants_keyframe |= self.is_hidden && !hidden;
                self.is_hidden = hidden;
                if hidden {
                    self.config.clock.pause();
                }
                self.meter.pause();
            }
            FromPage::Share { key } => self.events.push_back(ViewEvent::Share(key)),
            FromPage::Command { id, command } => {
                self.events.push_back(ViewEvent::Command(id, command))
            }
        }
        self.controller.update_input(&self.snapshot, self.config.seat, now);
    }

    pub fn handle_feedback(&mut self, feedback: NetworkFeedback, now: Instant) {
        self.limits.rate.update(feedback.estimate_bps, self.config.settings.max_kbps, now);
        self.config.estimate_bps = feedback.estimate_bps;
        self.is_congested = feedback.is_congested;
        self.record.loss = feedback.loss;
        self.record.round_trip_ms = milliseconds(feedback.round_trip);
    }

    pub fn handle_keyframe_request(&mut self) {
        self.wants_keyframe = true;
    }

    /// An orchestrator's order. `None` lifts the limit.
    pub fn handle_limit(&mut self, limit: Option<VideoMode>) {
        self.config.limit = limit;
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
        self.config.clock.set_phase(share);
    }

    pub fn handle_spectators(&mut self, count: usize) {
        self.spectators = count;
    }

    /// What came of the oldest frame that was asked for. `None` if the encoder skipped it.
    pub fn handle_frame(&mut self, frame: Option<&VideoFrame>, now: Instant) {
        self.frames_in_flight = self.frames_in_flight.saturating_sub(1);
        let Some(frame) = frame else { return };
        self.meter.record_frame(frame, self.spectators);
        let Some(mut statistics) = self.meter.statistics(frame, now) else { return };
        statistics.adapter.clone_from(&self.config.adapter);
        statistics.round_trip_ms = self.record.round_trip_ms;
        statistics.limited_by = self.limits.bottleneck(&self.config);
        self.statistics = Some(statistics);
    }

    /// Adds work that its owner has done for it to the cost of the next frame.
    pub fn charge(&mut self, part: CpuPart, time: Duration) {
        self.meter.charge(part, time);
    }
}
