//! What `coordinator.lua` does, for a lone orchestrator. Times are milliseconds since its start.

use std::collections::{BTreeSet, HashMap, VecDeque};

use protocol::{CharacterId, EngineId};
use tokio::time::Instant;

use super::QueueSnapshot;
use crate::ids::random_id;

struct QueuedPlayer {
    /// Rises from the front of the queue to its back.
    number: u64,
    expires: u64,
    payload: Vec<u8>,
}

pub(super) struct MemoryBackend {
    started: Instant,
    /// Each with its holder, and when it expires.
    leases: HashMap<String, (EngineId, u64)>,
    waiters: HashMap<CharacterId, QueuedPlayer>,
    /// The waiters by number and by when they expire. All of them keep asking where they are, so
    /// answering must not walk the queue.
    queue: VecDeque<(u64, CharacterId)>,
    expiries: BTreeSet<(u64, CharacterId)>,
    /// Each with when it expires.
    reservations: HashMap<CharacterId, (Vec<u8>, u64)>,
    version: u64,
    log: VecDeque<Vec<u8>>,
}

impl MemoryBackend {
    pub(super) fn new() -> Self {
        Self {
            started: Instant::now(),
            leases: HashMap::new(),
            waiters: HashMap::new(),
            queue: VecDeque::new(),
            expiries: BTreeSet::new(),
            reservations: HashMap::new(),
            version: random_id(),
            log: VecDeque::new(),
        }
    }

    pub(super) fn lease(&mut self, name: &str, holder: EngineId, ttl: u64) -> bool {
        let now = self.now();
        if self.leases.get(name).is_some_and(|&(other, expires)| other != holder && expires > now) {
            return false;
        }
        self.leases.insert(name.to_owned(), (holder, now + ttl));
        true
    }

    pub(super) fn enqueue(
        &mut self,
        character: CharacterId,
        payload: Vec<u8>,
        idle_timeout: u64,
        capacity: usize,
    ) -> Option<usize> {
        self.drop_expired();
        if let Some(waiter) = self.waiters.get_mut(&character) {
            waiter.payload = payload;
        } else if self.queue.len() < capacity {
            let number = self.queue.back().map_or(0, |(last, _)| last + 1);
            self.queue.push_back((number, character));
            self.waiters.insert(character, QueuedPlayer { number, expires: 0, payload });
        }
        self.refresh(character, idle_timeout)
    }

    pub(super) fn position(&mut self, character: CharacterId, idle_timeout: u64) -> Option<usize> {
        self.drop_expired();
        self.refresh(character, idle_timeout)
    }

    pub(super) fn withdraw(&mut self, character: CharacterId) {
        self.dequeue(character);
        self.reservations.remove(&character);
    }

    pub(super) fn snapshot(&mut self, head: usize) -> QueueSnapshot {
        self.drop_expired();
        let now = self.now();
        self.reservations.retain(|_, (_, expires)| *expires > now);
        let head = self.queue.iter().take(head).filter_map(|(_, character)| {
            Some((*character, self.waiters.get(character)?.payload.clone()))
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

    pub(super) fn reserve(
        &mut self,
        version: u64,
        reservations: &[(CharacterId, Vec<u8>)],
        ttl: u64,
    ) -> bool {
        if version != self.version {
            return false;
        }
        self.version = random_id();
        let expires = self.now() + ttl;
        for (character, payload) in reservations {
            self.dequeue(*character);
            self.reservations.insert(*character, (payload.clone(), expires));
        }
        true
    }

    pub(super) fn append_log(&mut self, entries: &[Vec<u8>], kept: usize) {
        for entry in entries {
            self.log.push_front(entry.clone());
        }
        self.log.truncate(kept);
    }

    pub(super) fn read_log(&self) -> Vec<Vec<u8>> {
        self.log.iter().cloned().collect()
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn refresh(&mut self, character: CharacterId, idle_timeout: u64) -> Option<usize> {
        let expires = self.now() + idle_timeout;
        let waiter = self.waiters.get_mut(&character)?;
        self.expiries.remove(&(waiter.expires, character));
        self.expiries.insert((expires, character));
        waiter.expires = expires;
        self.queue.binary_search(&(waiter.number, character)).ok().map(|ahead| ahead + 1)
    }

    fn dequeue(&mut self, character: CharacterId) {
        let Some(waiter) = self.waiters.remove(&character) else { return };
        self.expiries.remove(&(waiter.expires, character));
        if let Ok(ahead) = self.queue.binary_search(&(waiter.number, character)) {
            self.queue.remove(ahead);
        }
    }

    fn drop_expired(&mut self) {
        let now = self.now();
        while let Some(&(expires, character)) = self.expiries.first()
            && expires <= now
        {
            self.dequeue(character);
        }
    }
}
