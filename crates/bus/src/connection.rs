//! Calls and answers over one connection, in both directions.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::{
    advert::{Advert, Gossip},
    error::CallError,
    noise::NoiseWriter,
    trust::PeerIdentity,
};

/// Messages that may wait for the socket. Past this, callers wait, until their deadline.
const OUTBOX_MESSAGES: usize = 1024;

/// How long a call waits before its engine is asked whether it is still there.
const PING_AFTER: Duration = Duration::from_millis(100);

/// How long that may take to answer, besides four of its usual round trips.
const PING_TIMEOUT: Duration = Duration::from_millis(300);

pub(crate) type CallResult = Result<ByteBuf, CallError>;

#[derive(Serialize, Deserialize)]
pub(crate) enum BusMessage {
    /// Follows the greetings, follows each change, and keeps the connection alive.
    Gossip(Gossip),
    Call {
        id: u64,
        module: String,
        function: String,
        arguments: ByteBuf,
    },
    /// Is answered at once, with nothing.
    Ping {
        id: u64,
    },
    Answer {
        id: u64,
        outcome: CallResult,
    },
}

impl BusMessage {
    pub(crate) fn encode(&self) -> std::io::Result<Vec<u8>> {
        rmp_serde::to_vec_named(self).map_err(std::io::Error::other)
    }
}

/// The sending end, with the last of this engine's adverts that has gone out through it.
pub(crate) struct Sender {
    pub(crate) writer: NoiseWriter,
    pub(crate) advert: tokio::sync::watch::Receiver<Advert>,
}

pub(crate) struct Connection {
    /// `None` once the connection has closed.
    pub(crate) sender: tokio::sync::Mutex<Option<Sender>>,
    pub(crate) remote: SocketAddr,
    pub(crate) peer: PeerIdentity,
    /// Whether an admin named its address.
    pub(crate) is_seed: bool,

    pub(crate) closed: CancellationToken,
    outbox: mpsc::Sender<BusMessage>,
    next_id: AtomicU64,
    round_trip_us: AtomicU64,
    /// The last ping went unanswered.
    is_silent: AtomicBool,
    pending: Mutex<HashMap<u64, oneshot::Sender<CallResult>>>,
}

impl Connection {
    pub(crate) fn new(
        remote: SocketAddr,
        peer: PeerIdentity,
        is_seed: bool,

        sender: Sender,
        closed: CancellationToken,
    ) -> (Self, mpsc::Receiver<BusMessage>) {
        let (outbox, outgoing) = mpsc::channel(OUTBOX_MESSAGES);
        (
            Self {
                remote,
                peer,
                is_seed,
                sender: Some(sender).into(),
                closed,
                outbox,
                next_id: AtomicU64::new(0),
                round_trip_us: AtomicU64::new(0),
                is_silent: AtomicBool::new(false),
                pending: Mutex::default(),
            },
            outgoing,
        )
    }

    pub(crate) async fn call(
        &self,
        module: &str,
        function: &str,
        arguments: Vec<u8>,
    ) -> CallResult {
        self.exchange(|id| BusMessage::Call {
            id,
            module: module.into(),
            function: function.into(),
            arguments: arguments.into(),
        })
        .await
    }

    /// How far away the peer is, or `None` while it is silent. Round trips that differ by less than
    /// a millisecond, or than double, mostly count alike, so that calls stay with one instance.
    pub(crate) fn distance(&self) -> Option<u32> {
        let milliseconds = self.round_trip_us.load(Ordering::Relaxed) / 1000;
        (!self.is_silent.load(Ordering::Relaxed)).then(|| (milliseconds + 1).ilog2())
    }

    /// Measures a round trip, and says whether the peer answered.
    pub(crate) async fn ping(&self) -> bool {
        let started = Instant::now();
        let usual_us = self.round_trip_us.load(Ordering::Relaxed);
        let timeout = PING_TIMEOUT + Duration::from_micros(usual_us) * 4;
        let answered = tokio::time::timeout(timeout, self.exchange(|id| BusMessage::Ping { id }))
            .await
            .is_ok();
        self.round_trip_us
            .store(usual_us.midpoint(started.elapsed().as_micros() as u64), Ordering::Relaxed);
        self.is_silent.store(!answered, Ordering::Relaxed);
        answered
    }

    /// Returns once the peer has stopped answering.
    pub(crate) async fn stops_answering(&self) {
        loop {
            tokio::time::sleep(PING_AFTER).await;
            if !self.ping().await {
                return;
            }
        }
    }

    async fn exchange(&self, message: impl FnOnce(u64) -> BusMessage) -> CallResult {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = oneshot::channel();
        self.pending.lock().insert(id, sender);
        let _forget_when_abandoned = PendingCall { connection: self, id };

        self.post(message(id))
            .await
            .map_err(|_| CallError::Unreachable("the connection closed".into()))?;
        tokio::select! {
            biased;
            Ok(outcome) = answer => outcome,
            () = self.closed.cancelled() => Err(CallError::Disconnected),
        }
    }

    /// Sends an answer. If the connection has closed, nobody is waiting for it.
    pub(crate) async fn answer(&self, id: u64, outcome: CallResult) {
        _ = self.post(BusMessage::Answer { id, outcome }).await;
    }

    /// On an idle connection the caller writes its message itself, since waking the connection's task
    /// costs a third as much as the round trip.
    async fn post(&self, message: BusMessage) -> Result<(), mpsc::error::SendError<BusMessage>> {
        let written = self.sender.try_lock().ok().and_then(|mut sender| {
            let Sender { writer, advert } = sender.as_mut()?;
            let is_idle = writer.is_idle() && !advert.has_changed().ok()?;
            is_idle.then(|| writer.try_send(&message.encode().ok()?).ok())?
        });
        match written {
            Some(true) => {}
            // Any message has the connection's task send the rest.
            Some(false) => _ = self.outbox.try_send(BusMessage::Ping { id: u64::MAX }),
            None => self.outbox.send(message).await?,
        }
        Ok(())
    }

    /// Hands an answer to its caller, unless that one has given up.
    pub(crate) fn settle(&self, id: u64, outcome: CallResult) {
        if let Some(caller) = self.pending.lock().remove(&id) {
            _ = caller.send(outcome);
        }
    }
}

struct PendingCall<'a> {
    connection: &'a Connection,
    id: u64,
}

impl Drop for PendingCall<'_> {
    fn drop(&mut self) {
        self.connection.pending.lock().remove(&self.id);
    }
}
