//! Fixed-window rate limits, and the address prefix that most are keyed by.
//!
//! Unlike [`protocol::RateLimiter`] these do not refill within a window, so a guesser is locked out, and
//! a use can be refunded.

use std::{
    collections::HashMap,
    hash::Hash,
    net::IpAddr,
    time::{Duration, Instant},
};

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

    pub(crate) fn per_minute(allowed: u32) -> Self {
        Self::new(allowed, Duration::from_secs(60))
    }

    /// Counts one use if it is within the limit, and otherwise says how long to wait.
    pub(crate) fn check(&mut self, key: K, now: Instant) -> Result<(), Duration> {
        let ends = self.window_ends.filter(|ends| now < *ends).unwrap_or_else(|| {
            self.counts = HashMap::new();
            now + self.window
        });
        self.window_ends = Some(ends);
        match self.counts.get(&key) {
            Some(count) if *count >= self.allowed => Err(ends - now),
            None if self.counts.len() >= MAX_KEYS => Err(ends - now),
            _ => {
                *self.counts.entry(key).or_default() += 1;
                Ok(())
            }
        }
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
