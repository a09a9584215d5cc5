//! Rate limiting by the generic cell rate algorithm (GCRA): a token bucket in one number.

use std::{
    net::{IpAddr, Ipv6Addr},
    time::Duration,
};

/// `burst` at once, and then one for each `interval`.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub burst: u32,
    pub interval: Duration,
}

/// It reads no clock, so the tick can use it. Times count from any fixed moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateLimiter {
    /// When the bucket will be full again: GCRA's theoretical arrival time.
    full_at: Duration,
}

impl RateLimiter {
    /// Counts one use, or says how long to wait for one.
    pub fn acquire(&mut self, quota: Quota, now: Duration) -> Result<(), Duration> {
        let full_at = self.full_at.max(now) + quota.interval;
        let wait = full_at.saturating_sub(now + quota.interval * quota.burst);
        if !wait.is_zero() {
            return Err(wait);
        }
        self.full_at = full_at;
        Ok(())
    }
}

/// What clients are counted by: an IPv4 address, or an IPv6 /64, since one subscriber has all of that.
pub fn address_prefix(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_one_an_interval_however_long_it_has_rested() {
        let second = Duration::from_secs(1);
        let quota = Quota { burst: 2, interval: second };
        let mut limiter = RateLimiter::default();

        let answers = [0, 0, 0, 1, 1, 60, 60, 60].map(|at| limiter.acquire(quota, second * at));

        let wait = Err(second);
        assert_eq!(answers, [Ok(()), Ok(()), wait, Ok(()), wait, Ok(()), Ok(()), wait]);
    }

    #[test]
    fn a_prefix_is_one_ipv4_address_in_either_form_or_a_whole_ipv6_network() {
        let of = |address: &str| address_prefix(address.parse().unwrap());

        assert_eq!(of("2001:db8:0:1::1"), of("2001:db8:0:1:ffff::2"));
        assert_ne!(of("2001:db8:0:1::1"), of("2001:db8:0:2::1"));
        assert_eq!(of("::ffff:192.0.2.1"), of("192.0.2.1"));
        assert_ne!(of("::ffff:192.0.2.1"), of("::ffff:192.0.2.2"));
    }
}
