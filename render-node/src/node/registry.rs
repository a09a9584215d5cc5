//! Who is on a node, and a handle on each session, whose state belongs to its own task.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use protocol::{
    CharacterId, SessionId, Signed,
    calls::{
        node::{ViewError, WatchKey},
        orchestrator::ViewReport,
    },
    ticket::Ticket,
    video::VideoMode,
};
use tokio::sync::{mpsc, oneshot};

use super::broadcast::FeedSubscription;

/// Requests that may wait for one session. Further senders wait for room.
const WAITING_REQUESTS: usize = 16;

pub(super) enum SessionRequest {
    /// Also answers with its link's processor time, unless another session has taken that.
    Report(oneshot::Sender<(Option<ViewReport>, Duration)>),
    /// Its share of the way into each frame interval.
    Phase(f32),
    Limit(Option<VideoMode>),
    Migrate(Signed<Ticket>),
    /// Is not answered unless the player shares their game by this key.
    Spectate(WatchKey, oneshot::Sender<Result<FeedSubscription, ViewError>>),
}

#[derive(Clone)]
pub(super) struct SessionHandle {
    pub(super) id: SessionId,
    requests: mpsc::Sender<SessionRequest>,
}

impl SessionHandle {
    pub(super) async fn send(&self, request: SessionRequest) {
        _ = self.requests.send(request).await;
    }

    /// The answer fails if the session has none to give, or has ended.
    pub(super) async fn request<T>(
        &self,
        question: impl FnOnce(oneshot::Sender<T>) -> SessionRequest,
    ) -> oneshot::Receiver<T> {
        let (reply, answer) = oneshot::channel();
        self.send(question(reply)).await;
        answer
    }
}

/// The oldest first.
#[derive(Default)]
pub(super) struct SessionRegistry(Mutex<Vec<SessionHandle>>);

impl SessionRegistry {
    pub(super) fn add(&self, id: SessionId) -> mpsc::Receiver<SessionRequest> {
        let (requests, inbox) = mpsc::channel(WAITING_REQUESTS);
        self.0.lock().push(SessionHandle { id, requests });
        self.refresh();
        inbox
    }

    /// Forgets those that have dropped their inboxes, and staggers the others' frames. One that is
    /// too busy to take a new phase keeps its last.
    pub(super) fn refresh(&self) {
        let mut sessions = self.0.lock();
        sessions.retain(|session| !session.requests.is_closed());
        for (rank, session) in sessions.iter().enumerate() {
            let phase = rank as f32 / sessions.len() as f32;
            _ = session.requests.try_send(SessionRequest::Phase(phase));
        }
    }

    pub(super) fn all(&self) -> Vec<SessionHandle> {
        self.0.lock().clone()
    }
}

/// Keeps room for a character's view until it is dropped.
pub(super) type ViewSlot = Arc<()>;

/// A character's two views share a slot while a new connection replaces its old one.
#[derive(Default)]
pub(super) struct ViewSlots(Mutex<HashMap<CharacterId, Weak<()>>>);

impl ViewSlots {
    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().values().all(|slot| slot.strong_count() == 0)
    }

    /// `None` if `most` other characters are here. One that is here already therefore always fits.
    pub(super) fn reserve(&self, character: CharacterId, most: usize) -> Option<ViewSlot> {
        let mut slots = self.0.lock();
        // A slot is dropped without the lock. In this order a character's own never counts against it.
        let own = slots.get(&character).and_then(Weak::upgrade);
        slots.retain(|_, slot| slot.strong_count() > 0);
        let slot = own.or_else(|| (slots.len() < most).then(ViewSlot::default))?;
        slots.insert(character, Arc::downgrade(&slot));
        Some(slot)
    }
}
