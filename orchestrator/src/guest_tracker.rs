//! Counting the guests of each address, so that one address cannot fill the farm.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use protocol::CharacterId;

use crate::rate_limit::AddressPrefix;

/// A guest who is not placed counts for this long after they were last seen in the queue.
const GRACE_PERIOD: Duration = Duration::from_secs(10);

/// The guests who have asked this orchestrator for a session.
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
