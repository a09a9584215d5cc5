//! One player's view: what its threads share, and how it is opened.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::{Instant, SystemTime},
};

use parking_lot::Mutex;
use protocol::{
    CharacterId, Seat, SessionId,
    calls::{
        node::{OpenView, ViewOpened, ViewRefusal},
        orchestrator::ViewReport,
        world::Refusal,
    },
    channel::{QualityWish, ViewSettings},
    cost::FrameCost,
    mode::{Ceiling, Mode},
};
use replica::{ConnectError, Connection};
use tracing::Instrument;

use super::{
    Node, bandwidth::FIRST_ESTIMATE_BPS, easel::Easel, encoding::Feed, peer::Peer, player::Player,
    rate::Rate, stream::Stream,
};

/// What a view's task shares with the thread that draws it.
pub(super) struct View {
    pub(super) session: SessionId,
    character: CharacterId,
    pub(super) seat: Seat,
    pub(super) connection: Arc<Connection>,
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
#[derive(Default)]
pub(super) struct Meter {
    pub(super) frames: Vec<FrameCost>,
    pub(super) missed_frames: u32,
}

impl View {
    pub(super) fn take_report(&self) -> Option<ViewReport> {
        let (settings, pace) = (self.player.lock().settings, *self.pace.lock());
        let (zone, position) = self
            .connection
            .replica()
            .view(self.seat)
            .map(|(avatar, _)| (avatar.attached.zone, avatar.position()))?;
        let Meter { frames, missed_frames } = std::mem::take(&mut *self.meter.lock());
        Some(ViewReport {
            session: self.session,
            character: self.character,
            zone,
            position,
            wish: pace.wish(&settings),
            mode: pace.mode(&settings),
            has_chosen_quality: settings.quality != QualityWish::Auto,
            frames,
            missed_frames,
        })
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
    OpenView { ticket, world, offer, settings, limit }: OpenView,
) -> Result<ViewOpened, ViewRefusal> {
    let refusal = |error| match error {
        ConnectError::Refused(refusal) => ViewRefusal::World(refusal),
        error => ViewRefusal::World(Refusal::Unavailable(error.to_string())),
    };
    // Only the world judges a ticket. This reads whose it is, to know whether they are here already.
    let character = ticket.open(SystemTime::now()).map_err(Refusal::from)?.1.body.character;
    let place = node.seats.reserve(character).ok_or(ViewRefusal::Full)?;
    let (peer, answer) = Peer::answer(&offer, &node.equipment.encoders.codecs(), &node.media)
        .map_err(ViewRefusal::BadOffer)?;
    let (feed, frames) =
        Feed::spawn(node.clone()).map_err(|error| ViewRefusal::Failed(error.to_string()))?;
    let connection = node.seats.connection(world).await.map_err(refusal)?;
    let seat = connection.attach(ticket).await.map_err(refusal)?;
    let session = connection
        .replica()
        .view(seat)
        .map(|(avatar, _)| avatar.attached.session)
        .ok_or(Refusal::NoSuchLink)?;

    let (now, rate) = (Instant::now(), Rate::new(FIRST_ESTIMATE_BPS, settings.max_kbps));
    let view = Arc::new(View {
        session,
        character,
        seat,
        connection,
        opened: now,
        is_live: AtomicBool::new(false),
        is_congested: AtomicBool::new(false),
        player: Mutex::new(Player::new(settings, now)),
        pace: Mutex::new(Pace { ceiling: node.equipment.ceiling, rate, limit }),
        easel: Mutex::new(Easel::new(node.equipment.encoder_settings(peer.codec))),
        feed,
        meter: Mutex::default(),
    });
    node.painter.add(view.clone());
    let stream = Stream::new(node.clone(), view, peer);
    let task = async move {
        stream.run(frames).await;
        drop(place);
    };
    node.tasks.spawn(task.instrument(tracing::info_span!("view", %session)));
    Ok(ViewOpened { answer, session })
}
