//! Calls and answers over one connection, in both directions.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::atomic::{AtomicU64, Ordering},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::{CallError, directory::Gossip};

/// Messages that may wait for the socket. Past this, callers wait, until their deadline.
const OUTBOX_MESSAGES: usize = 1024;

pub(crate) type Outcome = Result<ByteBuf, CallError>;

#[derive(Serialize, Deserialize)]
pub(crate) enum Message {
    /// Opens a connection, follows each change, and keeps the connection alive.
    Gossip(Gossip),
    Call {
        id: u64,
        module: String,
        function: String,
        arguments: ByteBuf,
    },
    Answer {
        id: u64,
        outcome: Outcome,
    },
}

pub(crate) struct Connection {
    pub(crate) remote: SocketAddr,
    pub(crate) version: u16,
    pub(crate) closed: CancellationToken,
    outbox: mpsc::Sender<Message>,
    next_id: AtomicU64,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Outcome>>>,
}

impl Connection {
    pub(crate) fn new(
        remote: SocketAddr,
        version: u16,
        closed: CancellationToken,
    ) -> (Self, mpsc::Receiver<Message>) {
        let (outbox, outgoing) = mpsc::channel(OUTBOX_MESSAGES);
        (
            Self {
                remote,
                version,
                closed,
                outbox,
                next_id: AtomicU64::new(0),
                waiting: Mutex::default(),
            },
            outgoing,
        )
    }

    pub(crate) async fn call(&self, module: &str, function: &str, arguments: Vec<u8>) -> Outcome {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = oneshot::channel();
        self.waiting.lock().insert(id, sender);
        let _forget_when_abandoned = Waiting { connection: self, id };
        let call = Message::Call {
            id,
            module: module.into(),
            function: function.into(),
            arguments: arguments.into(),
        };
        self.outbox
            .send(call)
            .await
            .map_err(|_| CallError::Unreachable("the connection closed".into()))?;
        tokio::select! {
            biased;
            Ok(outcome) = answer => outcome,
            () = self.closed.cancelled() => Err(CallError::Disconnected),
        }
    }

    /// Sends an answer. If the connection has closed, nobody is waiting for it.
    pub(crate) async fn answer(&self, id: u64, outcome: Outcome) {
        _ = self.outbox.send(Message::Answer { id, outcome }).await;
    }

    /// Hands an answer to its caller, unless that one has given up.
    pub(crate) fn settle(&self, id: u64, outcome: Outcome) {
        if let Some(caller) = self.waiting.lock().remove(&id) {
            _ = caller.send(outcome);
        }
    }
}

struct Waiting<'a> {
    connection: &'a Connection,
    id: u64,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.connection.waiting.lock().remove(&self.id);
    }
}
