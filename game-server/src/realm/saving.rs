//! The end of a tick: the saves that are due, and what players are then shown.
//!
//! A change goes into a session's [`super::character::CharacterState`], from there into the journal as a save, and only
//! once that is committed to the player, as a sheet.

use protocol::{CharacterId, play::Notice};

use super::{state::RealmState, tick::JournalHealth, trade::Trades};
use crate::sim::players;

/// Sends the HUDs that the rules have changed, and saves those whose turn it is.
pub(super) fn review_players(realm: &mut RealmState, trades: &mut Trades) {
    let mut traders = Vec::new();
    for (_, zone) in realm.zones.iter_mut() {
        let reviewed = zone.world.run_system_cached(players::review);
        for due in reviewed.expect("reviewing needs only the zone's setting") {
            let Some(session) = realm.sessions.get_mut(due.character) else { continue };
            if due.out_of_range {
                session.notice = Some(Notice::OutOfRange);
            }
            if due.save && realm.saving != JournalHealth::Full {
                realm.output.save(session.save(zone, realm.tick));
            }
            if due.hud {
                realm
                    .output
                    .huds
                    .extend(session.seat.map(|seat| (seat, session.hud(zone, realm.tick))));
            }
            traders.extend(due.save.then_some(due.character));
        }
    }
    traders.into_iter().for_each(|trader| trades.review(realm, trader));
}

/// Makes each character that was touched in this tick match its state, and saves it.
///
/// While the journal is full, changes gather in the characters, where nothing can add to them.
pub(super) fn settle_touched(realm: &mut RealmState) {
    for character in realm.sessions.take_touched() {
        let Some(session) = realm.sessions.get_mut(character) else { continue };
        let zone = &mut realm.zones[session.zone];
        session.apply_loadout(zone, realm.parties.of(character));
        if !session.state.is_saved() && realm.saving != JournalHealth::Full {
            realm.output.save(session.save(zone, realm.tick));
        }
        realm.output.huds.extend(session.seat.map(|seat| (seat, session.hud(zone, realm.tick))));
    }
}

pub(super) fn handle_commit(realm: &mut RealmState, character: CharacterId, revision: (u32, u32)) {
    let Some(session) = realm.sessions.get_mut(character) else { return };
    if let Some(word) = session.committed(revision) {
        realm.output.messages.extend(session.seat.map(|seat| (seat, word)));
        realm.sessions.touch(character);
    }
}
