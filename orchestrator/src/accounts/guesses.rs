//! Limits on guessing at one account's password, which must not become a way to lock its owner out.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use protocol::{play::Name, sha256};
use store::AccountId;

use crate::rate::{Household, RateLimit};

const WINDOW: Duration = Duration::from_secs(300);

/// Wrong guesses in a window from one address. They shut out that address alone.
const BY_ONE: u32 = 10;

/// Wrong guesses in a window from all the addresses at which the password has never been given.
/// They shut out only such addresses.
const BY_STRANGERS: u32 = 100;

/// Pairs of an account and an address in each of the two generations that are remembered.
const FAMILIAR: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    /// A username, whether or not an account has it.
    Username([u8; 32]),
    /// Those who hold a token are counted apart, so that strangers cannot use their guesses up.
    SignedIn(u64),
}

impl Target {
    pub(crate) fn username(typed: &str) -> Self {
        Self::Username(sha256(Name::key_of(typed).as_bytes()))
    }

    pub(crate) fn signed_in(account: AccountId) -> Self {
        Self::SignedIn(account.0)
    }
}

pub(crate) struct Guesses {
    by_one: RateLimit<(Target, Household)>,
    by_strangers: RateLimit<Target>,
    /// The newer generation first.
    familiar: [HashSet<(Target, Household)>; 2],
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            by_one: RateLimit::new(BY_ONE, WINDOW),
            by_strangers: RateLimit::new(BY_STRANGERS, WINDOW),
            familiar: Default::default(),
        }
    }
}

impl Guesses {
    /// Counts a guess before it is checked, so that guessing in parallel gains nothing. Over a
    /// limit, it says how long to wait.
    pub(crate) fn admit(
        &mut self,
        target: Target,
        from: Household,
        now: Instant,
    ) -> Result<(), Duration> {
        self.by_one.admit((target, from), now)?;
        if self.is_familiar(target, from) {
            return Ok(());
        }
        self.by_strangers.admit(target, now).inspect_err(|_| self.by_one.refund(&(target, from)))
    }

    /// Takes back a guess that was right.
    pub(crate) fn was_right(&mut self, target: Target, from: Household) {
        if !self.is_familiar(target, from) {
            self.by_strangers.refund(&target);
        }
        self.by_one.refund(&(target, from));
        self.remember(target, from);
    }

    /// Notes that the owner has just chosen a password at `from`.
    pub(crate) fn welcome(&mut self, target: Target, from: Household) {
        self.by_one.forget(&(target, from));
        self.remember(target, from);
    }

    fn remember(&mut self, target: Target, from: Household) {
        if self.familiar[0].len() >= FAMILIAR {
            self.familiar[1] = std::mem::take(&mut self.familiar[0]);
        }
        self.familiar[0].insert((target, from));
    }

    fn is_familiar(&self, target: Target, from: Household) -> bool {
        self.familiar.iter().any(|pairs| pairs.contains(&(target, from)))
    }
}

#[cfg(test)]
mod tests {
    use std::net::IpAddr;

    use proptest::prelude::*;

    use super::*;

    const HOME: u8 = 0;

    fn address(number: u8) -> Household {
        IpAddr::from([192, 0, 2, number]).into()
    }

    #[test]
    fn one_address_is_shut_out_for_a_while_and_shuts_out_nobody_else() {
        let mut guesses = Guesses::default();
        let wren = Target::username("Wren");
        let now = Instant::now();

        let admitted = (0..1000).filter(|_| guesses.admit(wren, address(1), now).is_ok()).count();

        assert_eq!(admitted, BY_ONE as usize);
        assert_eq!(guesses.admit(Target::username("WREN"), address(1), now), Err(WINDOW));
        assert_eq!(guesses.admit(wren, address(2), now), Ok(()));
        assert_eq!(guesses.admit(Target::username("Lark"), address(1), now), Ok(()));
        assert_eq!(guesses.admit(wren, address(1), now + WINDOW), Ok(()));
    }

    #[test]
    fn an_ipv6_household_is_one_address() {
        let household = |text: &str| Household::from(text.parse::<IpAddr>().unwrap());

        assert_eq!(household("2001:db8::1"), household("2001:db8::ffff:2"));
        assert_ne!(household("2001:db8::1"), household("2001:db8:0:1::1"));
        assert_eq!(household("::ffff:192.0.2.1"), address(1));
    }

    proptest! {
        #[test]
        fn strangers_get_few_guesses_and_never_keep_the_owner_out(
            callers in prop::collection::vec(0..40u8, 0..1000),
        ) {
            let mut guesses = Guesses::default();
            let wren = Target::username("Wren");
            let now = Instant::now();
            guesses.welcome(wren, address(HOME));
            let mut wrong = 0u32;

            for caller in callers {
                let admitted = guesses.admit(wren, address(caller), now).is_ok();
                if caller == HOME {
                    prop_assert!(admitted);
                    guesses.was_right(wren, address(HOME));
                } else {
                    wrong += u32::from(admitted);
                }
            }

            prop_assert!(wrong <= BY_STRANGERS);
        }
    }
}
