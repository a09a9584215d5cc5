//! Calls and answers over one connection, in both directions.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    advert::{Advert, Gossip},
    error::CallError,
    noise::NoiseWriter,
    trust::PeerIdentity,
};

/// Messages that may wait for the socket. Past this, callers wait, until their deadline.
pub(crate) const OUTBOX_MESSAGES: usize = 1024;

/// How long a call waits before its engine is asked whether it is still there.
const PING_AFTER: Duration = Duration::from_millis(100);

/// How long that may take to answer, besides four of its usual round trips.
const PING_TIMEOUT: Duration = Duration::from_millis(300);

pub(crate) type CallResult = Result<ByteBuf, CallError>;

#[derive(Serialize, Deserialize)]
pub(crate) enum BusMessage {
    /// Follows the handshake and each change, and keeps the connection alive.
    Gossip(Gossip),
    /// The `id` is unique among those that its sender has used on this connection.
    Call { id: u64, module: String, function: String, arguments: ByteBuf },
    /// Is answered at once, with nothing.
    Ping { id: u64 },
    /// To the call or the ping with this `id`.
    Answer { id: u64, outcome: CallResult },
}

/// The sending end, with the last of this engine's adverts that has gone out through it.
pub(crate) struct SendHalf {
    pub(crate) writer: NoiseWriter,
    pub(crate) advert: watch::Receiver<Advert>,
}

pub(crate) struct BusConnection {
    /// `None` once the connection has closed.
    pub(crate) sender: tokio::sync::Mutex<Option<SendHalf>>,
    pub(crate) remote: SocketAddr,
    pub(crate) peer: PeerIdentity,
    /// Whether an admin named its address.
    pub(crate) is_seed: bool,
    pub(crate) closed: CancellationToken,
    pub(crate) outbox: mpsc::Sender<BusMessage>,
    pub(crate) state: ExchangeState,
}

/// A connection's calls and pings.
#[derive(Default)]
pub(crate) struct ExchangeState {
    next_id: AtomicU64,
    pending: Mutex<HashMap<u64, oneshot::Sender<CallResult>>>,
    round_trip_us: AtomicU64,
    /// The last ping went unanswered.
    is_silent: AtomicBool,
}

impl BusConnection {
    pub(crate) async fn call(&self, module: &str, function: &str, encoded: Vec<u8>) -> CallResult {
        let module = module.to_owned();
        let function = function.to_owned();
        let arguments = encoded.into();
        self.exchange(|id| BusMessage::Call { id, module, function, arguments }).await
    }

    /// How far away the peer is, or `None` while it is silent. Round trips that differ by less than
    /// a millisecond, or than double, mostly count alike, so that calls stay with one instance.
    pub(crate) fn distance(&self) -> Option<u32> {
        let milliseconds = self.state.round_trip_us.load(Relaxed) / 1000;
        (!self.state.is_silent.load(Relaxed)).then(|| (milliseconds + 1).ilog2())
    }

    /// Measures a round trip, and says whether the peer answered.
    pub(crate) async fn ping(&self) -> bool {
        let started = Instant::now();
        let usual_us = self.state.round_trip_us.load(Relaxed);
        let timeout = PING_TIMEOUT + Duration::from_micros(usual_us) * 4;
        let ping = self.exchange(|id| BusMessage::Ping { id });
        let answered = tokio::time::timeout(timeout, ping).await.is_ok();
        let took_us = started.elapsed().as_micros() as u64;
        self.state.round_trip_us.store(usual_us.midpoint(took_us), Relaxed);
        self.state.is_silent.store(!answered, Relaxed);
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
        let id = self.state.next_id.fetch_add(1, Relaxed);
        let (sender, answer) = oneshot::channel();
        self.state.pending.lock().insert(id, sender);
        let _forget_when_abandoned = PendingCall { state: &self.state, id };
        if self.post(message(id)).await.is_err() {
            return Err(CallError::Unreachable("the connection closed".into()));
        }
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
            let SendHalf { writer, advert } = sender.as_mut()?;
            let is_idle = writer.is_idle() && !advert.has_changed().ok()?;
            is_idle.then(|| writer.try_send(&message).ok())?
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
        if let Some(caller) = self.state.pending.lock().remove(&id) {
            _ = caller.send(outcome);
        }
    }
}

struct PendingCall<'a> {
    state: &'a ExchangeState,
    id: u64,
}

impl Drop for PendingCall<'_> {
    fn drop(&mut self) {
        self.state.pending.lock().remove(&self.id);
    }
}
