//! The end of a tick: the saves that are due, and what players are then shown.
//!
//! A change, such as loot, goes into a session's `CharacterState` and marks the session as touched.
//! [`settle_touched`] puts it in the journal as a save, and the player is sent the new sheet only in
//! [`handle_commit`], once the database has it. A trade, a portal and a script's write make their
//! saves themselves, within the tick.

use protocol::CharacterId;

use super::{state::RealmState, tick::JournalHealth, trade::Trades};
use crate::sim::players;

/// Sends the HUDs that the rules have changed. Saves those whose periodic turn it is, and reviews
/// their trades.
pub(super) fn review_players(realm: &mut RealmState, trades: &mut Trades) {
    let mut traders = Vec::new();
    for (_, zone) in realm.zones.iter_mut() {
        let reviewed = zone.world.run_system_cached(players::review);
        for due in reviewed.expect("reviewing needs only the zone's context") {
            let Some(session) = realm.sessions.get_mut(due.character) else { continue };
            session.notice = due.notice.or(session.notice);
            if due.save && realm.saving != JournalHealth::Full {
                realm.output.save(session.save(zone, realm.tick));
            }
            if due.hud {
                realm.output.huds.extend(session.seat_hud(zone, realm.tick));
            }
            traders.extend(due.save.then_some(due.character));
        }
    }
    traders.into_iter().for_each(|trader| trades.review(realm, trader));
}

/// Gives each touched session's entity its loadout, saves what has changed, and sends its HUD.
///
/// While the journal is full, changes wait for a later save. Nothing is earned then, so they are few.
pub(super) fn settle_touched(realm: &mut RealmState) {
    for character in realm.sessions.take_touched() {
        let Some(session) = realm.sessions.get_mut(character) else { continue };
        let zone = &mut realm.zones[session.zone];
        session.apply_loadout(zone, realm.parties.of(character));
        if !session.state.is_saved() && realm.saving != JournalHealth::Full {
            realm.output.save(session.save(zone, realm.tick));
        }
        realm.output.huds.extend(session.seat_hud(zone, realm.tick));
    }
}

pub(super) fn handle_commit(realm: &mut RealmState, character: CharacterId, revision: (u32, u32)) {
    let Some(session) = realm.sessions.get_mut(character) else { return };
    if let Some(sheet) = session.committed(revision) {
        realm.output.messages.extend(session.seat.map(|seat| (seat, sheet)));
        realm.sessions.touch(character);
    }
}
