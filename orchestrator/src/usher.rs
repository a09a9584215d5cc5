//! The fleet as this orchestrator has measured it, joined to the queue and the reservations that
//! all orchestrators share.
//!
//! A choice is made on a survey of the board, and stands only if nobody else has reserved anything
//! since. Otherwise it is made again.

use std::time::Duration;

use parking_lot::Mutex;
use protocol::{CharacterId, EngineId, api::Decision, limits::QUEUED_PLAYERS};
use serde::{Serialize, de::DeserializeOwned};
use store::{Board, BoardError};

use crate::fleet::{Applicant, Fleet, Move, Reservation};

/// How long a place is held between the ticket and the offer.
const RESERVATION: Duration = Duration::from_secs(10);

/// Silence after which a player has left the queue. A page asks, or its WebSocket does, every second.
const ABSENCE: Duration = Duration::from_secs(8);

/// Players who are placed on one survey.
const HEAD: usize = 100;

/// Surveys in a row. Each that fails means that another orchestrator has got somewhere.
const ATTEMPTS: usize = 16;

const KEPT_DECISIONS: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Placed(EngineId),
    /// From 1.
    Queued(usize),
}

pub(crate) struct Usher {
    pub(crate) fleet: Mutex<Fleet>,
    pub(crate) board: Board,
    /// Held from a survey until its choices are confirmed or dropped.
    turn: tokio::sync::Mutex<()>,
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it is plain data")
}

fn decode<T: DeserializeOwned>(entries: impl IntoIterator<Item = Vec<u8>>) -> Vec<T> {
    entries.into_iter().filter_map(|bytes| serde_json::from_slice(&bytes).ok()).collect()
}

impl Usher {
    pub(crate) fn new(fleet: Fleet, board: Board) -> Self {
        Self { fleet: Mutex::new(fleet), board, turn: tokio::sync::Mutex::default() }
    }

    /// Where a player who has applied stands. Asking keeps their place in the queue.
    pub(crate) async fn standing(
        &self,
        character: CharacterId,
    ) -> Result<Option<Standing>, BoardError> {
        let placed = || self.fleet.lock().place_of(character).map(Standing::Placed);
        if let Some(placed) = placed() {
            return Ok(Some(placed));
        }
        if let Some(position) = self.board.position(character, ABSENCE).await? {
            return Ok(Some(Standing::Queued(position)));
        }
        self.refresh().await?;
        Ok(placed())
    }

    /// Places a player, or else queues them. `None` if even the queue is full.
    pub(crate) async fn apply(&self, applicant: Applicant) -> Result<Option<Standing>, BoardError> {
        self.board
            .enqueue(applicant.character, encode(&applicant), ABSENCE, QUEUED_PLAYERS)
            .await?;
        self.admit().await?;
        self.standing(applicant.character).await
    }

    pub(crate) async fn holds(
        &self,
        node: EngineId,
        character: CharacterId,
    ) -> Result<bool, BoardError> {
        if !self.fleet.lock().holds(node, character) {
            self.refresh().await?;
        }
        Ok(self.fleet.lock().holds(node, character))
    }

    /// Takes a player out of the queue, and gives up any place that is held for them.
    pub(crate) async fn withdraw(&self, character: CharacterId) -> Result<(), BoardError> {
        self.board.withdraw(character).await?;
        self.refresh().await.map(drop)
    }

    /// Gives places to as many from the head of the queue as fit.
    pub(crate) async fn admit(&self) -> Result<(), BoardError> {
        let _turn = self.turn.lock().await;
        for _ in 0..ATTEMPTS {
            let (version, head) = self.survey(HEAD).await?;
            let places = self.fleet.lock().admit(&head);
            if places.is_empty() {
                break;
            }
            self.reserve(version, "place", places).await?;
        }
        Ok(())
    }

    /// Holds a place for each session that is to move.
    pub(crate) async fn reserve_moves(&self) -> Result<Vec<Move>, BoardError> {
        let _turn = self.turn.lock().await;
        let (version, _) = self.survey(0).await?;
        let moves = self.fleet.lock().plan_moves();
        let places: Vec<_> = moves.iter().map(|one| one.to.clone()).collect();
        let stands = !places.is_empty() && self.reserve(version, "move", places).await?;
        Ok(if stands { moves } else { Vec::new() })
    }

    /// The first who wait.
    pub(crate) async fn queue(&self) -> Result<Vec<Applicant>, BoardError> {
        let _turn = self.turn.lock().await;
        Ok(self.survey(HEAD).await?.1)
    }

    /// Puts this orchestrator's latest decisions with the others'.
    pub(crate) async fn publish_decisions(&self) -> Result<(), BoardError> {
        let decisions: Vec<_> = self.fleet.lock().take_decisions().iter().map(encode).collect();
        if decisions.is_empty() {
            Ok(())
        } else {
            self.board.note(&decisions, KEPT_DECISIONS).await
        }
    }

    pub(crate) async fn decisions(&self) -> Result<Vec<Decision>, BoardError> {
        self.publish_decisions().await?;
        Ok(decode(self.board.notes().await?))
    }

    async fn refresh(&self) -> Result<(), BoardError> {
        let _turn = self.turn.lock().await;
        self.survey(0).await.map(drop)
    }

    async fn survey(&self, head: usize) -> Result<(u64, Vec<Applicant>), BoardError> {
        let ledger = self.board.survey(head).await?;
        let payloads =
            |entries: Vec<(CharacterId, Vec<u8>)>| entries.into_iter().map(|(_, payload)| payload);
        self.fleet.lock().follow(decode(payloads(ledger.reservations)), ledger.queued);
        Ok((ledger.version, decode(payloads(ledger.head))))
    }

    async fn reserve(
        &self,
        version: u64,
        action: &str,
        mut places: Vec<Reservation>,
    ) -> Result<bool, BoardError> {
        let entries: Vec<_> = places.iter().map(|place| (place.character, encode(place))).collect();
        let stands = self.board.reserve(version, &entries, RESERVATION).await;
        places.retain(|_| matches!(stands, Ok(true)));
        let mut fleet = self.fleet.lock();
        places.iter().for_each(|place| fleet.decide(action, place.character, place.reason.clone()));
        fleet.confirm(places);
        stands
    }
}
