//! Asking to trade, and giving a trade up.
//!
//! A request binds only the player who made it. Whoever is asked sees the earliest, and may answer
//! any or none, so nobody can keep another from trading by asking.

use std::collections::hash_map::Entry;

use protocol::{CharacterId, limits::TRADE_METRES, play::Notice};

use super::{TradePhase, TradeSide, Trades};
use crate::realm::{chat, state::RealmState};

/// Ticks for which a request to trade waits for its answer: half a minute.
const ASKING_TICKS: i32 = 1000;

/// Requests that may wait for one player's answer. A further one takes the place of the earliest.
const WAITING_REQUESTS: usize = 8;

impl Trades {
    pub(in crate::realm) fn request(
        &mut self,
        realm: &mut RealmState,
        asker: CharacterId,
        name: &str,
    ) -> Result<(), Notice> {
        let other = realm.sessions.named(name).filter(|other| other.seat.is_some());
        let other = other.map(|other| other.character).filter(|other| *other != asker);
        let other = other.filter(|other| realm.are_within(asker, *other, TRADE_METRES));
        let other = other.ok_or(Notice::NobodyNear)?;
        match (self.sides.get(&asker), self.sides.get(&other)) {
            (Some(TradeSide { with, .. }), _) if *with == other => {}
            (Some(TradeSide { phase: TradePhase::Open { .. }, .. }), _) => {
                return Err(Notice::AlreadyTrading);
            }
            (_, Some(TradeSide { with, .. })) if *with == asker => {
                self.remove_side(other);
                [asker, other].into_iter().for_each(|trader| self.cancel_all(realm, trader));
                self.set_offers(realm, [asker, other], Default::default());
            }
            (_, Some(_)) => return Err(Notice::AlreadyTrading),
            (_, None) => self.make_request(realm, asker, other)?,
        }
        Ok(())
    }

    /// Closes the open trade, withdraws the player's request, or declines the one that they see.
    pub(in crate::realm) fn cancel(&mut self, realm: &mut RealmState, trader: CharacterId) {
        let own = self.sides.get(&trader).map(|side| side.with);
        if let Some(other) = own.or_else(|| self.askers(trader).first().copied()) {
            self.cancel_between(realm, trader, other);
        }
    }

    /// Ends all that a player has going with others.
    pub(in crate::realm) fn cancel_all(&mut self, realm: &mut RealmState, trader: CharacterId) {
        for other in self.partners(trader) {
            self.cancel_between(realm, trader, other);
        }
    }

    /// Ends what an ignore or a mute would not have let begin. An open trade outlasts a mute.
    pub(in crate::realm) fn cancel_barred(&mut self, realm: &mut RealmState, trader: CharacterId) {
        for other in self.partners(trader) {
            let is_barred = |from: CharacterId, to| {
                let Some(side) = self.sides.get(&from).filter(|side| side.with == to) else {
                    return false;
                };
                let is_open = matches!(side.phase, TradePhase::Open { .. });
                chat::check_contact(realm, from, to)
                    .is_err_and(|why| !is_open || why != Notice::Muted)
            };
            if is_barred(trader, other) || is_barred(other, trader) {
                self.cancel_between(realm, trader, other);
            }
        }
    }

    /// Calls off a trade whose players have parted, or whose request has gone unanswered.
    pub(in crate::realm) fn review(&mut self, realm: &mut RealmState, trader: CharacterId) {
        let Some(&TradeSide { with, ref phase }) = self.sides.get(&trader) else { return };
        let has_lapsed = matches!(phase, TradePhase::Asking { since } if realm.tick.since(*since) > ASKING_TICKS);
        if has_lapsed || !realm.are_within(trader, with, TRADE_METRES) {
            self.cancel_between(realm, trader, with);
            realm.refuse(trader, Err(Notice::TradeCancelled));
        }
    }

    fn make_request(
        &mut self,
        realm: &mut RealmState,
        asker: CharacterId,
        other: CharacterId,
    ) -> Result<(), Notice> {
        chat::check_contact(realm, asker, other)?;
        // The cluster secret makes testers without limit, each with its starting goods.
        let is_tester = |character| realm.sessions.get(character).is_some_and(|one| one.tester);
        if is_tester(asker) != is_tester(other) {
            return Err(Notice::Tester);
        }
        self.cancel_all(realm, asker);
        if let askers @ &[earliest, ..] = &self.askers(other)[..]
            && askers.len() >= WAITING_REQUESTS
        {
            self.cancel_between(realm, other, earliest);
        }
        let side = TradeSide { with: other, phase: TradePhase::Asking { since: realm.tick } };
        self.sides.insert(asker, side);
        self.askers.entry(other).or_default().push(asker);
        [asker, other].into_iter().for_each(|trader| self.show(realm, trader));
        Ok(())
    }

    /// Removes a player's own side of a request or a trade.
    fn remove_side(&mut self, asker: CharacterId) {
        if let Some(side) = self.sides.remove(&asker)
            && let Entry::Occupied(mut askers) = self.askers.entry(side.with)
        {
            askers.get_mut().retain(|other| *other != asker);
            if askers.get().is_empty() {
                askers.remove();
            }
        }
    }

    /// Ends whatever there is between two players, and tells `other` so.
    fn cancel_between(&mut self, realm: &mut RealmState, trader: CharacterId, other: CharacterId) {
        for (from, to) in [(trader, other), (other, trader)] {
            if self.sides.get(&from).is_some_and(|side| side.with == to) {
                self.remove_side(from);
            }
        }
        [trader, other].into_iter().for_each(|one| self.show(realm, one));
        realm.refuse(other, Err(Notice::TradeCancelled));
    }

    pub(super) fn askers(&self, trader: CharacterId) -> Vec<CharacterId> {
        self.askers.get(&trader).cloned().unwrap_or_default()
    }

    pub(in crate::realm) fn partners(&self, trader: CharacterId) -> Vec<CharacterId> {
        let mut partners = self.askers(trader);
        partners.extend(self.sides.get(&trader).map(|side| side.with));
        partners
    }
}
