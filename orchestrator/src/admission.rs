//! Admission control: the fleet as this orchestrator has measured it, joined to the queue and the
//! reservations that all orchestrators share through the coordinator.
//!
//! Concurrency is optimistic. A choice is made on a snapshot, and is committed only if nobody else
//! has reserved anything since. Otherwise it is made again.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use protocol::{CharacterId, EngineId, api::Decision, limits::QUEUED_PLAYERS};
use serde::{Serialize, de::DeserializeOwned};
use store::{Coordinator, CoordinatorError};

use crate::fleet::{Fleet, JoinRequest, Reservation, SessionMove};

/// How long capacity is reserved between the ticket and the offer.
const RESERVATION_TTL: Duration = Duration::from_secs(10);

/// Silence after which a player has left the queue. A page asks, or its WebSocket does, every second.
const QUEUE_TTL: Duration = Duration::from_secs(8);

/// Players who are placed on one snapshot.
const BATCH_SIZE: usize = 100;

/// Snapshots in a row. Each conflict means that another orchestrator has made progress.
const MAX_ATTEMPTS: usize = 16;

const KEPT_DECISIONS: usize = 200;

type Result<T> = std::result::Result<T, CoordinatorError>;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum JoinStatus {
    Placed(EngineId),
    /// From 1.
    Queued(usize),
}

pub(crate) struct Admission {
    fleet: Arc<Mutex<Fleet>>,
    pub(crate) coordinator: Coordinator,
    /// Held from a snapshot until its choices are confirmed or dropped.
    commit_lock: tokio::sync::Mutex<()>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

fn decode<T: DeserializeOwned>(entries: impl IntoIterator<Item = Vec<u8>>) -> Vec<T> {
    entries.into_iter().filter_map(|bytes| serde_json::from_slice(&bytes).ok()).collect()
}

impl Admission {
    pub(crate) fn new(fleet: Arc<Mutex<Fleet>>, coordinator: Coordinator) -> Self {
        Self { fleet, coordinator, commit_lock: tokio::sync::Mutex::default() }
    }

    /// Whether a player is placed or queued. Asking keeps their position in the queue.
    pub(crate) async fn status(&self, character: CharacterId) -> Result<Option<JoinStatus>> {
        let placed = || self.fleet.lock().node_of(character).map(JoinStatus::Placed);
        if let Some(placed) = placed() {
            return Ok(Some(placed));
        }
        if let Some(position) = self.coordinator.position(character, QUEUE_TTL).await? {
            return Ok(Some(JoinStatus::Queued(position)));
        }
        self.refresh().await?;
        Ok(placed())
    }

    /// Places a player, or else queues them. `None` if even the queue is full.
    pub(crate) async fn join(&self, request: JoinRequest) -> Result<Option<JoinStatus>> {
        let character = request.character;
        self.coordinator.enqueue(character, encode(&request), QUEUE_TTL, QUEUED_PLAYERS).await?;
        self.admit().await?;
        self.status(character).await
    }

    /// Whether a player has a reservation or a stream on `node`.
    pub(crate) async fn may_connect(&self, node: EngineId, character: CharacterId) -> Result<bool> {
        if !self.fleet.lock().may_connect(node, character) {
            self.refresh().await?;
        }
        Ok(self.fleet.lock().may_connect(node, character))
    }

    /// Takes a player out of the queue, and cancels any reservation of theirs.
    pub(crate) async fn withdraw(&self, character: CharacterId) -> Result<()> {
        self.coordinator.withdraw(character).await?;
        self.refresh().await
    }

    /// Places as many from the head of the queue as fit.
    pub(crate) async fn admit(&self) -> Result<()> {
        let _guard = self.commit_lock.lock().await;
        for _ in 0..MAX_ATTEMPTS {
            let (version, head) = self.snapshot(BATCH_SIZE).await?;
            let reserved = self.fleet.lock().admit(&head);
            if reserved.is_empty() {
                break;
            }
            self.reserve(version, "place", reserved).await?;
        }
        Ok(())
    }

    /// Makes a reservation for each session that is to move.
    pub(crate) async fn reserve_moves(&self) -> Result<Vec<SessionMove>> {
        let _guard = self.commit_lock.lock().await;
        let (version, _) = self.snapshot(0).await?;
        let moves = self.fleet.lock().plan_moves();
        let reserved: Vec<_> = moves.iter().map(|one| one.to.clone()).collect();
        let committed = !reserved.is_empty() && self.reserve(version, "move", reserved).await?;
        Ok(if committed { moves } else { Vec::new() })
    }

    /// The head of the queue.
    pub(crate) async fn queue(&self) -> Result<Vec<JoinRequest>> {
        let _guard = self.commit_lock.lock().await;
        self.snapshot(BATCH_SIZE).await.map(|(_, head)| head)
    }

    /// Puts this orchestrator's latest decisions with the others'.
    pub(crate) async fn publish_decisions(&self) -> Result<()> {
        let decisions = std::mem::take(&mut self.fleet.lock().records.decisions);
        let decisions: Vec<_> = decisions.iter().map(encode).collect();
        if !decisions.is_empty() {
            self.coordinator.append_log(&decisions, KEPT_DECISIONS).await?;
        }
        Ok(())
    }

    pub(crate) async fn decisions(&self) -> Result<Vec<Decision>> {
        self.publish_decisions().await?;
        Ok(decode(self.coordinator.read_log().await?))
    }

    async fn refresh(&self) -> Result<()> {
        let _guard = self.commit_lock.lock().await;
        self.snapshot(0).await.map(drop)
    }

    /// Syncs the fleet with the coordinator, and returns its version and the head of its queue.
    async fn snapshot(&self, head: usize) -> Result<(u64, Vec<JoinRequest>)> {
        let snapshot = self.coordinator.snapshot(head).await?;
        let reservations = decode(snapshot.reservations.into_iter().map(|(_, payload)| payload));
        self.fleet.lock().sync_reservations(reservations, snapshot.queued);
        Ok((snapshot.version, decode(snapshot.head.into_iter().map(|(_, payload)| payload))))
    }

    async fn reserve(&self, version: u64, action: &str, mut new: Vec<Reservation>) -> Result<bool> {
        let entries: Vec<_> = new.iter().map(|held| (held.character, encode(held))).collect();
        let committed = self.coordinator.reserve(version, &entries, RESERVATION_TTL).await;
        new.retain(|_| matches!(committed, Ok(true)));
        let mut fleet = self.fleet.lock();
        for held in &new {
            fleet.records.add_decision(action, held.character, held.reason.clone());
        }
        fleet.confirm(new);
        committed
    }
}
