//! How often one address may do something.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr},
    time::{Duration, Instant},
};

const WINDOW: Duration = Duration::from_secs(60);

/// Addresses that are counted in one window. Further ones wait for the next.
const ADDRESSES: usize = 100_000;

pub(crate) struct RateLimit {
    allowed: u32,
    window_ends: Option<Instant>,
    counts: HashMap<IpAddr, u32>,
}

impl RateLimit {
    pub(crate) fn per_minute(allowed: u32) -> Self {
        Self { allowed, window_ends: None, counts: HashMap::new() }
    }

    /// Counts one use, and says whether it is within the limit.
    pub(crate) fn admit(&mut self, address: IpAddr, now: Instant) -> bool {
        if self.window_ends.is_none_or(|ends| ends <= now) {
            (self.window_ends, self.counts) = (Some(now + WINDOW), HashMap::new());
        }
        // One household has a whole /64 of IPv6 addresses.
        let household = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        if self.counts.len() >= ADDRESSES && !self.counts.contains_key(&household) {
            return false;
        }
        let count = self.counts.entry(household).or_default();
        *count = count.saturating_add(1);
        *count <= self.allowed
    }
}
