//! Limits on one address: fixed-window rate limits, and a count of its guests.
//!
//! Unlike [`protocol::RateLimiter`] the rate limits do not refill within a window, so a guesser is
//! locked out, and a use can be refunded.

use std::{
    collections::HashMap,
    hash::Hash,
    net::IpAddr,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::CharacterId;

/// Keys that are counted in one window. Further ones wait for the next.
const MAX_KEYS: usize = 100_000;

/// Where a request comes from: an IPv4 address, or an IPv6 /64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AddressPrefix(IpAddr);

impl AddressPrefix {
    /// Whether it is this machine, whose IPv6 loopback has lost its last bit.
    pub(crate) fn is_local(self) -> bool {
        self.0.is_loopback() || self.0.is_unspecified()
    }
}

impl From<IpAddr> for AddressPrefix {
    fn from(address: IpAddr) -> Self {
        Self(protocol::address_prefix(address))
    }
}

/// Counters by key, which are all cleared together when the window ends.
pub(crate) struct FixedWindowLimiter<K> {
    allowed: u32,
    window: Duration,
    window_ends: Option<Instant>,
    counts: HashMap<K, u32>,
}

impl<K: Eq + Hash> FixedWindowLimiter<K> {
    pub(crate) fn new(allowed: u32, window: Duration) -> Self {
        Self { allowed, window, window_ends: None, counts: HashMap::new() }
    }

    pub(crate) fn per_minute(allowed: u32) -> Mutex<Self> {
        Mutex::new(Self::new(allowed, Duration::from_secs(60)))
    }

    /// Counts one use if it is within the limit, and otherwise says how long to wait.
    pub(crate) fn check(&mut self, key: K, now: Instant) -> Result<(), Duration> {
        let ends = self.window_ends.filter(|ends| now < *ends).unwrap_or_else(|| {
            self.counts = HashMap::new();
            now + self.window
        });
        self.window_ends = Some(ends);
        match self.counts.get(&key) {
            Some(count) if *count >= self.allowed => return Err(ends - now),
            None if self.counts.len() >= MAX_KEYS => return Err(ends - now),
            _ => *self.counts.entry(key).or_default() += 1,
        }
        Ok(())
    }

    /// Takes one use back.
    pub(crate) fn refund(&mut self, key: &K) {
        match self.counts.get_mut(key) {
            Some(count) if *count > 1 => *count -= 1,
            _ => self.reset(key),
        }
    }

    pub(crate) fn reset(&mut self, key: &K) {
        self.counts.remove(key);
    }
}

/// A guest who is not placed counts for this long after they were last seen in the queue.
const GRACE_PERIOD: Duration = Duration::from_secs(10);

/// The guests who have asked this orchestrator for a session, so that one address cannot fill
/// the farm.
#[derive(Default)]
pub(crate) struct GuestTracker {
    guests: HashMap<CharacterId, (AddressPrefix, Instant)>,
}

impl GuestTracker {
    /// Forgets the guests who have left.
    pub(crate) fn expire(&mut self, is_placed: impl Fn(CharacterId) -> bool, now: Instant) {
        // Looking up a guest's node is slow, so it is done only when their time has run out.
        self.guests.retain(|guest, (_, last_seen)| {
            if now >= *last_seen + GRACE_PERIOD && is_placed(*guest) {
                *last_seen = now;
            }
            now < *last_seen + GRACE_PERIOD
        });
    }

    /// How many guests besides `guest` are playing or queued from this address.
    pub(crate) fn others(&self, guest: CharacterId, from: AddressPrefix) -> usize {
        self.guests.iter().filter(|(id, (prefix, _))| **id != guest && *prefix == from).count()
    }

    pub(crate) fn contains(&self, guest: CharacterId) -> bool {
        self.guests.contains_key(&guest)
    }

    pub(crate) fn insert(&mut self, guest: CharacterId, from: AddressPrefix, now: Instant) {
        self.guests.insert(guest, (from, now));
    }

    pub(crate) fn touch(&mut self, guest: CharacterId, now: Instant) {
        self.guests.entry(guest).and_modify(|(_, last_seen)| *last_seen = now);
    }

    pub(crate) fn remove(&mut self, guest: CharacterId) {
        self.guests.remove(&guest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_counts_against_their_address_while_they_play_or_wait() {
        let [home, elsewhere] = [1, 2].map(|last| std::net::IpAddr::from([192, 0, 2, last]).into());
        let mut guests = GuestTracker::default();
        let now = Instant::now();
        (1..=3).for_each(|guest| guests.insert(CharacterId(guest), home, now));
        guests.insert(CharacterId(4), elsewhere, now);
        let later = now + GRACE_PERIOD * 2;
        let plays = |guest| guest == CharacterId(1);

        guests.expire(plays, now);
        assert_eq!(guests.others(CharacterId(3), home), 2);
        guests.touch(CharacterId(2), later);
        guests.expire(plays, later);
        assert_eq!(guests.others(CharacterId(9), home), 2);
    }
}
