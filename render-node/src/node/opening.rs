//! Opening a view for a player's offer.

use std::{sync::Arc, time::SystemTime};

use protocol::{
    CharacterId, Signed,
    calls::{
        node::{OpenView, ViewOpened, ViewRefusal},
        world::{Entry, Refusal, Ticket},
    },
    channel::ViewSettings,
    mode::Mode,
};
use replica::{ConnectError, Connection};
use tracing::Instrument;

use super::{
    Node,
    encoding::Feed,
    peer::Peer,
    seats::{Place, Tie},
    stream::{CONNECT_TIMEOUT, Stream},
    view::View,
};

/// A view that has all but its seat in the world.
struct Opening {
    node: Arc<Node>,
    character: CharacterId,
    settings: ViewSettings,
    limit: Option<Mode>,
    peer: Peer,
    place: Place,
    connection: Arc<Connection>,
    ticket: Signed<Ticket>,
}

pub(super) async fn open(node: Arc<Node>, call: OpenView) -> Result<ViewOpened, ViewRefusal> {
    // A task of its own finishes, and so tidies up, even if the caller gives up.
    let opened = node.tasks.spawn(answer(node.clone(), call)).await;
    opened.map_err(|error| ViewRefusal::Failed(error.to_string()))?
}

fn refusal(error: ConnectError) -> ViewRefusal {
    match error {
        ConnectError::Refused(refusal) => ViewRefusal::World(refusal),
        error => ViewRefusal::World(Refusal::Unavailable(error.to_string())),
    }
}

async fn answer(node: Arc<Node>, call: OpenView) -> Result<ViewOpened, ViewRefusal> {
    let OpenView { ticket, world, offer, settings, limit } = call;
    // Only the world judges a ticket. This reads whose it is, to know whether they are here already.
    let Ticket { character, entry, .. } =
        ticket.open(SystemTime::now()).map_err(Refusal::from)?.1.body;
    let place = node.seats.reserve(character).ok_or(ViewRefusal::Full)?;
    let (peer, answer) = Peer::answer(&offer, &node.equipment.encoders.codecs(), &node.media)
        .map_err(ViewRefusal::BadOffer)?;
    let connection = node.seats.connection(world).await.map_err(refusal)?;
    let opening =
        Opening { node: node.clone(), character, settings, limit, peer, place, connection, ticket };
    let session = match entry {
        Entry::Move(session) => {
            node.tasks.spawn(opening.take_over());
            session
        }
        _ => opening.begin(false).await?,
    };
    Ok(ViewOpened { answer, session })
}

impl Opening {
    /// The old node keeps the session until the player has reached this one, so a move that fails
    /// costs them nothing, and one that works interrupts their input for a tick or two.
    async fn take_over(mut self) {
        let opened = tokio::time::timeout(CONNECT_TIMEOUT, self.peer.until_channel_opens());
        let outcome = match self.node.stopping.run_until_cancelled(opened).await {
            Some(Ok(Ok(true))) => self.begin(true).await.map(drop),
            _ => Err(ViewRefusal::Failed("the player did not connect".into())),
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "a session could not move here");
        }
    }

    async fn begin(self, is_connected: bool) -> Result<protocol::SessionId, ViewRefusal> {
        let Self { node, character, settings, limit, peer, place, connection, ticket } = self;
        let (feed, frames) =
            Feed::spawn(node.clone()).map_err(|error| ViewRefusal::Failed(error.to_string()))?;
        let tie = Tie::attach(connection, ticket).await.map_err(refusal)?;
        let whose = |(avatar, _): (&replica::Avatar, _)| {
            (avatar.attached.session, avatar.attached.name.clone())
        };
        let (session, name) =
            tie.connection.replica().view(tie.seat).map(whose).ok_or(Refusal::NoSuchLink)?;
        let view = Arc::new(View::new(
            &node,
            (session, character, name),
            tie,
            (settings, limit),
            peer.codec,
            feed,
        ));
        node.painter.add(view.clone());
        let mut stream = Stream::new(node.clone(), view, peer);
        if is_connected {
            stream.take_over();
        }
        let task = async move {
            stream.run(frames).await;
            drop(place);
        };
        node.tasks.spawn(task.instrument(tracing::info_span!("view", %session)));
        Ok(session)
    }
}
