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
    Limit(Option<Mode>),
    Migrate(Signed<Ticket>),
    /// Is not answered unless the player shares their game by this key.
    Spectate(WatchKey, oneshot::Sender<Result<Subscription, ViewRefusal>>),
}

#[derive(Clone)]
pub(super) struct SessionHandle {
    pub(super) id: SessionId,
    /// Counts the sessions that were opened before it.
    age: u64,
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

/// By the numbers that spread their frames over the interval.
#[derive(Default)]
pub(super) struct Registry(Mutex<BTreeMap<u16, SessionHandle>>);

impl Registry {
    /// Gives the lowest number that is free.
    pub(super) fn add(&self, id: SessionId) -> (u16, mpsc::Receiver<Message>) {
        let (messages, inbox) = mpsc::channel(WAITING_MESSAGES);
        let mut sessions = self.0.lock();
        let number =
            (0..u16::MAX).find(|number| !sessions.contains_key(number)).unwrap_or(u16::MAX);
        let age = sessions.values().map(|other| other.age + 1).max().unwrap_or(0);
        sessions.insert(number, SessionHandle { id, age, messages });
        (number, inbox)
    }

    pub(super) fn remove(&self, number: u16) {
        self.0.lock().remove(&number);
    }

    /// The oldest first.
    pub(super) fn all(&self) -> Vec<SessionHandle> {
        let mut sessions: Vec<_> = self.0.lock().values().cloned().collect();
        sessions.sort_by_key(|session| session.age);
        sessions
    }
}
