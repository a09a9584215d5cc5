//! Keeping the guests of one address from taking every place.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use protocol::CharacterId;

use crate::rate::Household;

/// A guest who has no place counts for this long after they were last heard to wait for one.
const WAITING: Duration = Duration::from_secs(10);

/// The guests who have asked this orchestrator for a place.
#[derive(Default)]
pub(crate) struct Households(HashMap<CharacterId, (Household, Instant)>);

impl Households {
    /// How many other guests of `household` have a place or wait for one.
    pub(crate) fn others(
        &mut self,
        (guest, household): (CharacterId, Household),
        has_place: impl Fn(CharacterId) -> bool,
        now: Instant,
    ) -> usize {
        // Looking for a guest's place is slow, so one who has it is not looked for again at once.
        self.0.retain(|guest, (_, heard)| {
            *heard = if now < *heard + WAITING || !has_place(*guest) { *heard } else { now };
            now < *heard + WAITING
        });
        self.0.iter().filter(|(other, (home, _))| **other != guest && *home == household).count()
    }

    /// Whether a guest counted when [`Households::others`] last looked.
    pub(crate) fn has(&self, guest: CharacterId) -> bool {
        self.0.contains_key(&guest)
    }

    pub(crate) fn note(&mut self, guest: CharacterId, household: Household, now: Instant) {
        self.0.insert(guest, (household, now));
    }

    pub(crate) fn still_waits(&mut self, guest: CharacterId, now: Instant) {
        self.0.entry(guest).and_modify(|(_, heard)| *heard = now);
    }

    pub(crate) fn forget(&mut self, guest: CharacterId) {
        self.0.remove(&guest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_counts_against_their_address_while_they_play_or_wait() {
        let [home, elsewhere] = [1, 2].map(|last| std::net::IpAddr::from([192, 0, 2, last]).into());
        let mut households = Households::default();
        let now = Instant::now();
        (1..=3).for_each(|guest| households.note(CharacterId(guest), home, now));
        households.note(CharacterId(4), elsewhere, now);
        let later = now + WAITING * 2;
        let plays = |guest| guest == CharacterId(1);

        assert_eq!(households.others((CharacterId(3), home), plays, now), 2);
        households.still_waits(CharacterId(2), later);
        assert_eq!(households.others((CharacterId(9), home), plays, later), 2);
    }
}
