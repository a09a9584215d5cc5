//! One player's view: what its threads share.

use std::{
    sync::atomic::AtomicBool,
    time::{Instant, SystemTime},
};

use parking_lot::Mutex;
use protocol::{
    CharacterId, SessionId, Signed,
    calls::{
        orchestrator::{StreamRecord, ViewReport},
        world::Ticket,
    },
    channel::{Bottleneck, ViewSettings},
    cost::{FRAMES_PER_SECOND, FrameCost},
    mode::{Ceiling, Mode},
};

use super::{
    Node, bandwidth::FIRST_ESTIMATE_BPS, easel::Easel, encoding::Feed, gallery::Gallery,
    player::Player, rate::Rate, seats::Tie,
};
use crate::Codec;

/// What a view's task shares with the thread that draws it.
pub(super) struct View {
    pub(super) session: SessionId,
    /// The character's.
    pub(super) name: String,
    pub(super) codec: Codec,
    tie: Mutex<Tie>,
    /// One for another node, until the page has been given it.
    pub(super) move_ticket: Mutex<Option<Signed<Ticket>>>,
    pub(super) opened: Instant,
    /// Whether there is a browser to send pictures to.
    pub(super) is_live: AtomicBool,
    /// Whether its tab is out of sight, so that nothing is drawn.
    pub(super) is_hidden: AtomicBool,
    /// Whether earlier frames are still waiting for the network.
    pub(super) is_congested: AtomicBool,
    pub(super) player: Mutex<Player>,
    pub(super) pace: Mutex<Pace>,
    pub(super) easel: Mutex<Easel>,
    pub(super) feed: Feed,
    pub(super) meter: Mutex<Meter>,
    pub(super) gallery: Gallery,
}

/// All that holds a view below what its player asks for.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    ceiling: Ceiling,
    pub(super) rate: Rate,
    /// An orchestrator's, while the device has no room for more.
    pub(super) limit: Option<Mode>,
}

impl Pace {
    /// The mode that the view would have on an idle device.
    fn wish(&self, settings: &ViewSettings) -> Mode {
        let wish = self.ceiling.wish(settings);
        let fps =
            if self.rate.has_room_for_double(wish.pixels) { wish.fps } else { FRAMES_PER_SECOND };
        Mode { pixels: wish.pixels.min(self.rate.rung().pixels), fps, ..wish }
    }

    /// A cap that the player has set is nobody's fault.
    pub(super) fn bottleneck(
        &self,
        settings: &ViewSettings,
        estimate_bps: u32,
    ) -> Option<Bottleneck> {
        let (wish, is_capped) = (
            self.wish(settings),
            settings.max_kbps.is_some_and(|kbps| kbps <= estimate_bps / 1000),
        );
        match () {
            () if wish != self.ceiling.wish(settings) && !is_capped => Some(Bottleneck::Connection),
            () => (self.mode(settings) != wish).then_some(Bottleneck::Device),
        }
    }

    pub(super) fn mode(&self, settings: &ViewSettings) -> Mode {
        self.wish(settings).within(self.limit)
    }
}

/// What has been measured since the last report.
pub(super) struct Meter {
    pub(super) record: StreamRecord,
    frames: Vec<FrameCost>,
    /// The first of an interval's two frames, until the second is here.
    half: Option<FrameCost>,
    pub(super) missed_frames: u32,
}

impl Meter {
    pub(super) fn note(&mut self, frame: FrameCost) {
        match self.half.take() {
            Some(first) if first.slot == frame.slot => {
                return self.frames.push(first.joined(frame));
            }
            lone => self.frames.extend(lone),
        }
        match frame.fps > FRAMES_PER_SECOND {
            true => self.half = Some(frame),
            false => self.frames.push(frame),
        }
    }
}

impl View {
    pub(super) fn new(
        node: &Node,
        (session, character, name): (SessionId, CharacterId, String),
        tie: Tie,
        (settings, limit): (ViewSettings, Option<Mode>),
        codec: Codec,
        feed: Feed,
    ) -> Self {
        let (now, rate) = (Instant::now(), Rate::new(FIRST_ESTIMATE_BPS, settings.max_kbps));
        let record = StreamRecord::begin(
            session,
            character,
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        );
        Self {
            session,
            name,
            codec,
            is_hidden: AtomicBool::new(false),
            gallery: Gallery::default(),
            tie: Mutex::new(tie),
            move_ticket: Mutex::default(),
            opened: now,
            is_live: AtomicBool::new(false),
            is_congested: AtomicBool::new(false),
            player: Mutex::new(Player::new(settings, now)),
            pace: Mutex::new(Pace { ceiling: node.equipment.ceiling, rate, limit }),
            easel: Mutex::new(Easel::new(node.equipment.encoder_settings(codec))),
            feed,
            meter: Mutex::new(Meter { frames: Vec::new(), half: None, missed_frames: 0, record }),
        }
    }

    pub(super) fn tie(&self) -> Tie {
        self.tie.lock().clone()
    }

    /// Ties the view to another world, and gives the old tie.
    pub(super) fn retie(&self, tie: Tie) -> Tie {
        std::mem::replace(&mut self.tie.lock(), tie)
    }

    /// `None` once the session is no longer this node's.
    pub(super) fn take_report(&self) -> Option<ViewReport> {
        let (settings, pace, tie) = (self.player.lock().settings, *self.pace.lock(), self.tie());
        let (frames, missed_frames, record) = self.take_measurements();
        let replica = tie.connection.replica();
        let (avatar, _) = replica.view(tie.seat).filter(|(avatar, _)| avatar.unseated.is_none())?;
        Some(ViewReport {
            session: self.session,
            character: record.character,
            world: tie.connection.world(),
            zone: avatar.attached.zone,
            position: avatar.position(),
            wish: pace.wish(&settings),
            mode: pace.mode(&settings),
            settings,
            watch_key: self.gallery.key(),
            record,
            frames,
            missed_frames,
        })
    }

    /// The frames and the missed frames since this was last called, and the record with them in it.
    pub(super) fn take_measurements(&self) -> (Vec<FrameCost>, u32, StreamRecord) {
        let Meter { frames, missed_frames, record, .. } = &mut *self.meter.lock();
        record.seconds = self.opened.elapsed().as_secs_f32();
        record.frames += frames.len() as u64 + u64::from(*missed_frames);
        record.late_frames += frames.iter().filter(|frame| frame.is_late()).count() as u64
            + u64::from(*missed_frames);
        record.bytes += frames.iter().map(|frame| u64::from(frame.bytes)).sum::<u64>();
        (std::mem::take(frames), std::mem::take(missed_frames), record.clone())
    }
}
