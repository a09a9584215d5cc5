//! Trade between two players. Nothing moves until both have confirmed the same offers, and then
//! everything does, in one write.

mod requests;

use std::sync::Arc;

use protocol::{
    CharacterId, Tick,
    calls::world::ServerMessage,
    limits::{TRADE_LOTS, TRADE_METRES},
    play::{Goods, Notice, Offer, TradeView},
};
use rustc_hash::FxHashMap;
use store::{JournalWrite, LedgerReason};

use super::{character::stack_of, state::RealmState, tick::JournalEntry};

/// A player's request, or their side of an open trade. Then the other player has the matching one.
struct TradeSide {
    with: CharacterId,
    phase: TradePhase,
}

enum TradePhase {
    Asking { since: Tick },
    Open { revision: u32, offer: Offer },
}

/// The requests and the open trades. Each ends when either of its players leaves or travels.
#[derive(Default)]
pub(super) struct Trades {
    sides: FxHashMap<CharacterId, TradeSide>,
    /// For each player, those who wait for their answer to a request, the earliest first.
    askers: FxHashMap<CharacterId, Vec<CharacterId>>,
    /// Offers made so far, which numbers the next.
    revisions: u32,
}

/// An open trade as one player sees it: theirs is the first of `pair` and of `offers`.
struct OpenTrade {
    pair: [CharacterId; 2],
    revision: u32,
    offers: [Offer; 2],
}

impl Trades {
    pub(super) fn offer(
        &mut self,
        realm: &mut RealmState,
        trader: CharacterId,
        goods: &Goods,
    ) -> Result<(), Notice> {
        let OpenTrade { pair, offers: [_, theirs], .. } = self.open_trade(trader)?;
        let mut items = Vec::new();
        for lot in goods.items.iter().take(TRADE_LOTS + 1) {
            let stack = stack_of(lot, &realm.pack)?;
            if realm.pack.items[stack.item].bound {
                return Err(Notice::Bound);
            }
            items.push(stack);
        }
        if items.len() > TRADE_LOTS {
            return Err(Notice::TooManyLots);
        }
        let mine = Offer { gold: goods.gold, items, confirmed: false };
        check_exchange(realm, trader, &mine, &Offer::default())?;
        self.set_offers(realm, pair, [mine, Offer { confirmed: false, ..theirs }]);
        Ok(())
    }

    pub(super) fn confirm(
        &mut self,
        realm: &mut RealmState,
        trader: CharacterId,
        seen: u32,
    ) -> Result<(), Notice> {
        let OpenTrade { pair, revision, offers: [mine, theirs] } = self.open_trade(trader)?;
        if seen != revision {
            return Err(Notice::TradeChanged);
        }
        realm.saving.check_transfer()?;
        if !realm.are_within(pair[0], pair[1], TRADE_METRES) {
            return Err(Notice::OutOfRange);
        }
        check_exchange(realm, trader, &mine, &theirs)?;
        if let Err(why) = check_exchange(realm, pair[1], &theirs, &mine) {
            // The other has no room, or has since parted with what they offered.
            realm.refuse(pair[1], Err(why));
            let offers = [mine, theirs].map(|offer| Offer { confirmed: false, ..offer });
            self.set_offers(realm, pair, offers);
            let is_full = why == Notice::BagFull;
            return Err(if is_full { Notice::OtherBagFull } else { Notice::TradeChanged });
        }
        if theirs.confirmed {
            self.exchange(realm, pair, [mine, theirs]);
        } else {
            let offers = [Offer { confirmed: true, ..mine }, theirs];
            self.store(realm, OpenTrade { pair, revision, offers });
        }
        Ok(())
    }

    /// Tells a player how their trade stands, or else who has asked them first.
    pub(super) fn show(&self, realm: &mut RealmState, trader: CharacterId) {
        let name =
            |other| realm.sessions.get(other).map(|one| one.name.clone()).unwrap_or_default();
        let view = match (self.open_trade(trader), self.sides.get(&trader)) {
            (Ok(OpenTrade { pair: [_, other], revision, offers: [mine, theirs] }), _) => {
                Some(TradeView::Open { with: name(other), revision, mine, theirs })
            }
            (_, Some(request)) => Some(TradeView::Asking { with: name(request.with) }),
            _ => self.askers(trader).first().map(|asker| TradeView::Asked { with: name(*asker) }),
        };
        realm.send(&[trader], &ServerMessage::Trade(view.map(Arc::new)));
    }

    fn open_trade(&self, trader: CharacterId) -> Result<OpenTrade, Notice> {
        let side = |trader: CharacterId| match self.sides.get(&trader) {
            Some(TradeSide { with, phase: TradePhase::Open { revision, offer } }) => {
                Ok((*with, *revision, offer.clone()))
            }
            _ => Err(Notice::NotTrading),
        };
        let (other, revision, mine) = side(trader)?;
        let (.., theirs) = side(other)?;
        Ok(OpenTrade { pair: [trader, other], revision, offers: [mine, theirs] })
    }

    /// Swaps the goods, and journals both saves as one write. Both have passed [`check_exchange`].
    fn exchange(&mut self, realm: &mut RealmState, pair: [CharacterId; 2], offers: [Offer; 2]) {
        let mut parcels = [Vec::new(), Vec::new()];
        for ((trader, offer), parcel) in pair.iter().zip(&offers).zip(&mut parcels) {
            let session = realm.sessions.touch(*trader).expect("a trade ends with either session");
            // What came before is saved apart, so that the trade's write holds nothing else.
            realm.output.save(session.save(&realm.zones[session.zone], realm.tick));
            session.state.pay(offer.gold, LedgerReason::Trade);
            for &stack in &offer.items {
                parcel.push((stack.item, session.state.give_up(stack, LedgerReason::Trade)));
            }
        }
        let saves = [0, 1].map(|side| {
            let session =
                realm.sessions.touch(pair[side]).expect("a trade ends with either session");
            session.state.earn(offers[1 - side].gold, LedgerReason::Trade);
            for (item, ids) in std::mem::take(&mut parcels[1 - side]) {
                session.state.receive(item, ids, LedgerReason::Trade);
            }
            session.state.count_trade();
            session.save_at(session.avatar_state(&realm.zones[session.zone], realm.tick))
        });
        realm.output.journal.push(JournalEntry::Write(JournalWrite::Trade(Box::new(saves))));
        pair.iter().for_each(|trader| _ = self.sides.remove(trader));
        pair.into_iter().for_each(|trader| self.show(realm, trader));
    }

    /// Sets the offers, under a revision that no earlier confirmation can name.
    fn set_offers(&mut self, realm: &mut RealmState, pair: [CharacterId; 2], offers: [Offer; 2]) {
        self.revisions = self.revisions.wrapping_add(1);
        self.store(realm, OpenTrade { pair, revision: self.revisions, offers });
    }

    /// Sets both sides of a trade, and shows it to both players.
    fn store(&mut self, realm: &mut RealmState, OpenTrade { pair, revision, offers }: OpenTrade) {
        for (side, offer) in offers.into_iter().enumerate() {
            let phase = TradePhase::Open { revision, offer };
            self.sides.insert(pair[side], TradeSide { with: pair[1 - side], phase });
        }
        pair.into_iter().for_each(|trader| self.show(realm, trader));
    }
}

fn check_exchange(
    realm: &RealmState,
    trader: CharacterId,
    gives: &Offer,
    gets: &Offer,
) -> Result<(), Notice> {
    let state = &realm.sessions.get(trader).ok_or(Notice::NotTrading)?.state;
    state.check_gold(gives.gold, gets.gold)?;
    state.check_bag(&gives.items, &gets.items)
}
