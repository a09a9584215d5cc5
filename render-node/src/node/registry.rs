//! The way to each of a node's sessions, whose state is its own task's alone.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use protocol::{
    SessionId, Signed,
    calls::{
        node::{ViewRefusal, WatchKey},
        orchestrator::ViewReport,
        world::Ticket,
    },
    mode::Mode,
};
use tokio::sync::{mpsc, oneshot};

use super::spectators::Subscription;

/// Messages that may wait for one session. Further senders wait for room.
const WAITING_MESSAGES: usize = 16;

pub(super) enum Message {
    /// Also answers with its link's processor time, unless another session has taken that.
    Report(oneshot::Sender<(Option<ViewReport>, Duration)>),
    /// Its share of the way into each frame interval.
    Phase(f32),
    Limit(Option<Mode>),
    Migrate(Signed<Ticket>),
    /// Is not answered unless the player shares their game by this key.
    Spectate(WatchKey, oneshot::Sender<Result<Subscription, ViewRefusal>>),
}

#[derive(Clone)]
pub(super) struct SessionHandle {
    pub(super) id: SessionId,
    messages: mpsc::Sender<Message>,
}

impl SessionHandle {
    pub(super) async fn tell(&self, message: Message) {
        _ = self.messages.send(message).await;
    }

    /// The answer fails if the session has none to give, or has ended.
    pub(super) async fn ask<T>(
        &self,
        question: impl FnOnce(oneshot::Sender<T>) -> Message,
    ) -> oneshot::Receiver<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(question(reply)).await;
        answer
    }
}

/// By their numbers, which rise with each that is added.
#[derive(Default)]
pub(super) struct Registry(Mutex<BTreeMap<u64, SessionHandle>>);

impl Registry {
    pub(super) fn add(&self, id: SessionId) -> (u64, mpsc::Receiver<Message>) {
        let (messages, inbox) = mpsc::channel(WAITING_MESSAGES);
        let mut sessions = self.0.lock();
        let number = sessions.last_key_value().map_or(0, |(last, _)| last + 1);
        sessions.insert(number, SessionHandle { id, messages });
        spread(&sessions);
        (number, inbox)
    }

    pub(super) fn remove(&self, number: u64) {
        let mut sessions = self.0.lock();
        sessions.remove(&number);
        spread(&sessions);
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<SessionHandle> {
        self.0.lock().values().cloned().collect()
    }
}

/// A session that is too busy to hear of its phase keeps its last, until the next comes or goes.
fn spread(sessions: &BTreeMap<u64, SessionHandle>) {
    for (rank, session) in sessions.values().enumerate() {
        _ = session.messages.try_send(Message::Phase(rank as f32 / sessions.len() as f32));
    }
}
