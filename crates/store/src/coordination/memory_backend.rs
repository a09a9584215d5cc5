//! What `coordinator.lua` does, for a lone orchestrator. Each `ttl` is in milliseconds.

use std::collections::{BTreeSet, HashMap, VecDeque};

use protocol::{CharacterId, EngineId};
use tokio::time::{Duration, Instant};

use crate::ids::random_id;

/// One moment of the queue and the reservations, without what has expired.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueSnapshot {
    /// For the compare-and-set in `reserve`. Versions are drawn at random, so they have no order,
    /// and a decision from before Redis restarted empty is refused.
    pub version: u64,
    pub queued: usize,
    /// The front of the queue, in order.
    pub head: Vec<(CharacterId, Vec<u8>)>,
    /// In the order of their characters' ids.
    pub reservations: Vec<(CharacterId, Vec<u8>)>,
}

/// Characters, each with bytes that only the orchestrators read.
pub(super) type Payloads = [(CharacterId, Vec<u8>)];

struct QueuedPlayer {
    /// Rises from the front of the queue to its back.
    number: u64,
    expires: Instant,
    payload: Vec<u8>,
}

#[derive(Default)]
pub(super) struct MemoryBackend {
    /// Each with its holder, and when it expires.
    leases: HashMap<String, (EngineId, Instant)>,
    queued: HashMap<CharacterId, QueuedPlayer>,
    /// Queued players by number and by when they expire. All of them keep asking where they are, so
    /// answering must not walk the queue.
    queue: VecDeque<(u64, CharacterId)>,
    expiries: BTreeSet<(Instant, CharacterId)>,
    /// Each with when it expires.
    reservations: HashMap<CharacterId, (Vec<u8>, Instant)>,
    version: u64,
    log: VecDeque<Vec<u8>>,
}

impl MemoryBackend {
    pub(super) fn new() -> Self {
        Self { version: random_id(), ..Self::default() }
    }

    pub(super) fn lease(&mut self, name: &str, holder: EngineId, ttl: u64) -> bool {
        let now = Instant::now();
        if self.leases.get(name).is_some_and(|&(other, expires)| other != holder && expires > now) {
            return false;
        }
        self.leases.insert(name.to_owned(), (holder, now + Duration::from_millis(ttl)));
        true
    }

    pub(super) fn enqueue(
        &mut self,
        character: CharacterId,
        payload: Vec<u8>,
        ttl: u64,
        capacity: usize,
    ) -> Option<usize> {
        self.drop_expired();
        if let Some(player) = self.queued.get_mut(&character) {
            player.payload = payload;
        } else if self.queue.len() < capacity {
            let number = self.queue.back().map_or(0, |(last, _)| last + 1);
            self.queue.push_back((number, character));
            let player = QueuedPlayer { number, expires: Instant::now(), payload };
            self.queued.insert(character, player);
        }
        self.refresh(character, ttl)
    }

    pub(super) fn position(&mut self, character: CharacterId, ttl: u64) -> Option<usize> {
        self.drop_expired();
        self.refresh(character, ttl)
    }

    pub(super) fn withdraw(&mut self, character: CharacterId) {
        self.dequeue(character);
        self.reservations.remove(&character);
    }

    pub(super) fn snapshot(&mut self, head: usize) -> QueueSnapshot {
        self.drop_expired();
        let now = Instant::now();
        self.reservations.retain(|_, (_, expires)| *expires > now);
        let head = self.queue.iter().take(head).filter_map(|(_, character)| {
            Some((*character, self.queued.get(character)?.payload.clone()))
        });
        let reservations =
            self.reservations.iter().map(|(character, (payload, _))| (*character, payload.clone()));
        QueueSnapshot {
            version: self.version,
            queued: self.queue.len(),
            head: head.collect(),
            reservations: reservations.collect(),
        }
    }

    pub(super) fn reserve(&mut self, version: u64, reservations: &Payloads, ttl: u64) -> bool {
        if version != self.version {
            return false;
        }
        self.version = random_id();
        let expires = Instant::now() + Duration::from_millis(ttl);
        for (character, payload) in reservations {
            self.dequeue(*character);
            self.reservations.insert(*character, (payload.clone(), expires));
        }
        true
    }

    pub(super) fn append_log(&mut self, entries: &[Vec<u8>], kept: usize) {
        entries.iter().for_each(|entry| self.log.push_front(entry.clone()));
        self.log.truncate(kept);
    }

    pub(super) fn read_log(&self) -> Vec<Vec<u8>> {
        self.log.iter().cloned().collect()
    }

    fn refresh(&mut self, character: CharacterId, ttl: u64) -> Option<usize> {
        let expires = Instant::now() + Duration::from_millis(ttl);
        let player = self.queued.get_mut(&character)?;
        self.expiries.remove(&(player.expires, character));
        self.expiries.insert((expires, character));
        player.expires = expires;
        self.queue.binary_search(&(player.number, character)).ok().map(|ahead| ahead + 1)
    }

    fn dequeue(&mut self, character: CharacterId) {
        let Some(player) = self.queued.remove(&character) else { return };
        self.expiries.remove(&(player.expires, character));
        if let Ok(ahead) = self.queue.binary_search(&(player.number, character)) {
            self.queue.remove(ahead);
        }
    }

    fn drop_expired(&mut self) {
        let now = Instant::now();
        while let Some(&(expires, character)) = self.expiries.first()
            && expires <= now
        {
            self.dequeue(character);
        }
    }
}
