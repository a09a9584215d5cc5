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
    channel::ViewSettings,
    cost::FrameCost,
    mode::{Ceiling, Mode},
};

use super::{
    Node, bandwidth::FIRST_ESTIMATE_BPS, easel::Easel, encoding::Feed, player::Player, rate::Rate,
    seats::Tie,
};
use crate::Codec;

/// What a view's task shares with the thread that draws it.
pub(super) struct View {
    pub(super) session: SessionId,
    tie: Mutex<Tie>,
    /// One for another node, until the page has been given it.
    pub(super) move_ticket: Mutex<Option<Signed<Ticket>>>,
    pub(super) opened: Instant,
    /// Whether there is a browser to send pictures to.
    pub(super) is_live: AtomicBool,
    /// Whether earlier frames are still waiting for the network.
    pub(super) is_congested: AtomicBool,
    pub(super) player: Mutex<Player>,
    pub(super) pace: Mutex<Pace>,
    pub(super) easel: Mutex<Easel>,
    pub(super) feed: Feed,
    pub(super) meter: Mutex<Meter>,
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
        Mode { pixels: wish.pixels.min(self.rate.rung().pixels), ..wish }
    }

    pub(super) fn mode(&self, settings: &ViewSettings) -> Mode {
        self.wish(settings).within(self.limit)
    }
}

/// What has been measured since the last report.
pub(super) struct Meter {
    pub(super) record: StreamRecord,
    pub(super) frames: Vec<FrameCost>,
    pub(super) missed_frames: u32,
}

impl View {
    pub(super) fn new(
        node: &Node,
        (session, character): (SessionId, CharacterId),
        tie: Tie,
        (settings, limit): (ViewSettings, Option<Mode>),
        codec: Codec,
        feed: Feed,
    ) -> Self {
        let (now, rate) = (Instant::now(), Rate::new(FIRST_ESTIMATE_BPS, settings.max_kbps));
        let record = StreamRecord {
            session,
            character,
            encoder: String::new(),
            began_unix_seconds: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            seconds: 0.0,
            frames: 0,
            late_frames: 0,
            bytes: 0,
            loss: 0.0,
            round_trip_ms: 0.0,
        };
        Self {
            session,
            tie: Mutex::new(tie),
            move_ticket: Mutex::default(),
            opened: now,
            is_live: AtomicBool::new(false),
            is_congested: AtomicBool::new(false),
            player: Mutex::new(Player::new(settings, now)),
            pace: Mutex::new(Pace { ceiling: node.equipment.ceiling, rate, limit }),
            easel: Mutex::new(Easel::new(node.equipment.encoder_settings(codec))),
            feed,
            meter: Mutex::new(Meter { frames: Vec::new(), missed_frames: 0, record }),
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
            record,
            frames,
            missed_frames,
        })
    }

    /// The frames and the missed frames since this was last called, and the record with them in it.
    pub(super) fn take_measurements(&self) -> (Vec<FrameCost>, u32, StreamRecord) {
        let Meter { frames, missed_frames, record } = &mut *self.meter.lock();
        record.seconds = self.opened.elapsed().as_secs_f32();
        record.frames += frames.len() as u64 + u64::from(*missed_frames);
        record.late_frames += frames.iter().filter(|frame| frame.is_late()).count() as u64
            + u64::from(*missed_frames);
        record.bytes += frames.iter().map(|frame| u64::from(frame.bytes)).sum::<u64>();
        (std::mem::take(frames), std::mem::take(missed_frames), record.clone())
    }
}
