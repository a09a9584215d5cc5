//! Limits on guessing at one account's password, which must not become a way to lock its owner out.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use protocol::{play::Name, sha256};
use store::AccountId;

use crate::rate_limit::{AddressPrefix, FixedWindowLimiter};

const WINDOW: Duration = Duration::from_secs(300);

/// Wrong guesses in a window from one address. They shut out that address alone.
const PER_ADDRESS: u32 = 10;

/// Wrong guesses in a window from all the addresses at which the password has never been given.
/// They shut out only such addresses.
const FROM_UNKNOWN_ADDRESSES: u32 = 100;

/// Pairs of an account and an address in each of the two generations that are remembered.
const MAX_KNOWN: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LoginTarget {
    /// A username, whether or not an account has it.
    Username([u8; 32]),
    /// Those who hold a token are counted apart, so that others cannot use their guesses up.
    SignedIn(AccountId),
}

impl LoginTarget {
    pub(crate) fn username(typed: &str) -> Self {
        Self::Username(sha256(Name::key_of(typed).as_bytes()))
    }
}

pub(crate) struct LoginThrottle {
    per_address: FixedWindowLimiter<(LoginTarget, AddressPrefix)>,
    from_unknown: FixedWindowLimiter<LoginTarget>,
    /// Where the right password has been given. Two generations bound the memory.
    known: HashSet<(LoginTarget, AddressPrefix)>,
    known_before: HashSet<(LoginTarget, AddressPrefix)>,
}

impl Default for LoginThrottle {
    fn default() -> Self {
        Self {
            per_address: FixedWindowLimiter::new(PER_ADDRESS, WINDOW),
            from_unknown: FixedWindowLimiter::new(FROM_UNKNOWN_ADDRESSES, WINDOW),
            known: HashSet::new(),
            known_before: HashSet::new(),
        }
    }
}

impl LoginThrottle {
    /// Counts a guess before it is checked, so that guessing in parallel gains nothing. Over a
    /// limit, it says how long to wait.
    pub(crate) fn check(
        &mut self,
        target: LoginTarget,
        from: AddressPrefix,
        now: Instant,
    ) -> Result<(), Duration> {
        self.per_address.check((target, from), now)?;
        if self.is_known(target, from) {
            return Ok(());
        }
        let allowed = self.from_unknown.check(target, now);
        allowed.inspect_err(|_| self.per_address.refund(&(target, from)))
    }

    /// Takes back a guess that was right.
    pub(crate) fn record_success(&mut self, target: LoginTarget, from: AddressPrefix) {
        if !self.is_known(target, from) {
            self.from_unknown.refund(&target);
        }
        self.per_address.refund(&(target, from));
        self.remember(target, from);
    }

    /// Notes that the owner has just chosen a password at `from`.
    pub(crate) fn trust_address(&mut self, target: LoginTarget, from: AddressPrefix) {
        self.per_address.reset(&(target, from));
        self.remember(target, from);
    }

    fn remember(&mut self, target: LoginTarget, from: AddressPrefix) {
        if self.known.len() >= MAX_KNOWN {
            self.known_before = std::mem::take(&mut self.known);
        }
        self.known.insert((target, from));
    }

    fn is_known(&self, target: LoginTarget, from: AddressPrefix) -> bool {
        self.known.contains(&(target, from)) || self.known_before.contains(&(target, from))
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use proptest::prelude::*;

    use super::*;

    const HOME: u8 = 0;

    fn address(number: u8) -> AddressPrefix {
        IpAddr::from([192, 0, 2, number]).into()
    }

    #[test]
    fn one_address_is_shut_out_for_a_while_and_shuts_out_nobody_else() {
        let mut throttle = LoginThrottle::default();
        let wren = LoginTarget::username("Wren");
        let now = Instant::now();

        let admitted = (0..1000).filter(|_| throttle.check(wren, address(1), now).is_ok()).count();

        assert_eq!(admitted, PER_ADDRESS as usize);
        assert_eq!(throttle.check(LoginTarget::username("WREN"), address(1), now), Err(WINDOW));
        assert_eq!(throttle.check(wren, address(2), now), Ok(()));
        assert_eq!(throttle.check(LoginTarget::username("Lark"), address(1), now), Ok(()));
        assert_eq!(throttle.check(wren, address(1), now + WINDOW), Ok(()));
    }

    #[test]
    fn an_ipv6_prefix_is_one_address() {
        let prefix = |text: &str| AddressPrefix::from(text.parse::<IpAddr>().unwrap());

        assert_eq!(prefix("2001:db8::1"), prefix("2001:db8::ffff:2"));
        assert_ne!(prefix("2001:db8::1"), prefix("2001:db8:0:1::1"));
        assert_eq!(prefix("::ffff:192.0.2.1"), address(1));
    }

    proptest! {
        #[test]
        fn unknown_addresses_get_few_guesses_and_never_keep_the_owner_out(
            callers in prop::collection::vec(0..40u8, 0..1000),
        ) {
            let mut throttle = LoginThrottle::default();
            let wren = LoginTarget::username("Wren");
            let now = Instant::now();
            throttle.trust_address(wren, address(HOME));
            let mut wrong = 0u32;

            for caller in callers {
                let admitted = throttle.check(wren, address(caller), now).is_ok();
                if caller == HOME {
                    prop_assert!(admitted);
                    throttle.record_success(wren, address(HOME));
                } else {
                    wrong += u32::from(admitted);
                }
            }

            prop_assert!(wrong <= FROM_UNKNOWN_ADDRESSES);
        }
    }
}
