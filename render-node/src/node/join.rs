//! A player's join: reserve a slot, answer their WebRTC offer, attach at the world with their ticket
//! and start their session. Its view asks for a first frame as soon as the browser has connected.

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use protocol::{
    SignatureError,
    calls::{
        node::{OpenView, ViewError, ViewOpened},
        world::WorldError,
    },
    ticket::{Ticket, TicketKind},
};
use replica::{ConnectError, ReplicaConnection};
use tracing::Instrument;

use super::{
    broadcast::SpectatorFeed,
    registry::ViewSlot,
    session::ViewSession,
    state::NodeState,
    world::{SessionWorld, WorldSeat},
};
use crate::{
    FrameClock, View, ViewConfig,
    view::CONNECT_TIMEOUT,
    webrtc::{FIRST_ESTIMATE_BPS, PeerConnection, PeerEvent},
};

/// A view that has everything but its seat in the world.
struct PendingView {
    node: Arc<NodeState>,
    call: OpenView,
    peer: PeerConnection,
    slot: ViewSlot,
    connection: Arc<ReplicaConnection>,
}

pub(super) async fn open(node: Arc<NodeState>, call: OpenView) -> Result<ViewOpened, ViewError> {
    // A task of its own finishes, and so tidies up, even if the caller gives up.
    let opened = node.tasks.spawn(answer(node.clone(), call)).await;
    opened.map_err(|error| ViewError::Failed(error.to_string()))?
}

fn view_error(error: ConnectError) -> ViewError {
    match error {
        ConnectError::Refused(refusal) => ViewError::World(refusal),
        error => ViewError::World(WorldError::Unavailable(error.to_string())),
    }
}

async fn answer(node: Arc<NodeState>, call: OpenView) -> Result<ViewOpened, ViewError> {
    // The world redeems the ticket. This reads whose it is, to know whether they are here already.
    let realm = node.bus.realm().ok_or(WorldError::from(SignatureError::Forged))?;
    let Ticket { character, kind, .. } =
        call.ticket.open(realm, SystemTime::now()).map_err(WorldError::from)?.body;
    let slot = node.slots.reserve(character, node.settings.max_views).ok_or(ViewError::Full)?;
    let (peer, answer) = PeerConnection::answer(&call.offer, &node.encoders.codecs(), &node.media)?;
    let connection = node.connect(call.world).await.map_err(view_error)?;
    let pending = PendingView { node: node.clone(), call, peer, slot, connection };
    let session = match kind {
        TicketKind::Move(session) => {
            node.tasks.spawn(pending.migrate_in());
            session
        }
        _ => pending.attach(false).await?,
    };
    Ok(ViewOpened { answer, session })
}

impl PendingView {
    /// The old node keeps the session until the player has reached this one, so a move that fails
    /// costs them nothing, and one that works interrupts their input for a tick or two.
    async fn migrate_in(mut self) {
        let opened = tokio::time::timeout(CONNECT_TIMEOUT, self.peer.until_channel_opens());
        let outcome = match self.node.stopping.run_until_cancelled(opened).await {
            Some(Ok(Ok(true))) => self.attach(true).await.map(drop),
            _ => Err(ViewError::Failed("the player did not connect".into())),
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "a session could not move here");
        }
    }

    /// A session that `is_migrating` has its channel open already.
    async fn attach(self, is_migrating: bool) -> Result<protocol::SessionId, ViewError> {
        let Self { node, call, peer, slot, connection } = self;
        let video = node.render_thread.open_stream(peer.codec);
        let video = video.map_err(|error| ViewError::Failed(error.to_string()))?;
        let seat = WorldSeat::take(connection, call.ticket).await.map_err(view_error)?;
        let snapshots = seat.connection.snapshots();
        let snapshot = snapshots.borrow().clone();
        let (avatar, _) = snapshot.at_seat(seat.seat).ok_or(WorldError::NoSuchLink)?;
        let id = avatar.attached.session;
        let spectators = SpectatorFeed::new(avatar.attached.name.clone(), peer.codec);

        let inbox = node.sessions.add(id);
        let now = Instant::now();
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let config = ViewConfig {
            modes: node.settings.modes,
            seat: seat.seat,
            settings: call.settings,
            ceiling: node.description.ceiling,
            limit: call.limit,
            level: peer.level,
            has_exact_size: false,
            estimate_bps: FIRST_ESTIMATE_BPS,
            clock: FrameClock::new(now, since_1970),
            idle_timeout: node.settings.idle_timeout,
            is_migrating,
            adapter: node.gpu.report().name.clone(),
        };
        let mut session = ViewSession {
            node: node.clone(),
            inbox,
            view: View::new(config, snapshot, now).expect("the snapshot has the seat"),
            peer,
            permits: node.render_thread.permits.join(),
            video,
            audio: None,
            spectators,
            world: SessionWorld::new(seat, snapshots),
        };
        if is_migrating {
            session.handle_peer(PeerEvent::Connected, now);
            session.handle_peer(PeerEvent::ChannelOpen, now);
        }
        let task = async move {
            session.run().await;
            drop(slot);
        };
        node.tasks.spawn(task.instrument(tracing::info_span!("view", session = %id)));
        Ok(id)
    }
}
