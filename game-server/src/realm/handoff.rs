//! Zone hand-off: sessions that go on in a zone that another world runs.
//!
//! A hand-off takes the same path as any portal: a save that names the zone, its commit, and a
//! claim. The claim is the other world's.

use protocol::{CharacterId, calls::world::Hud};

use super::{logins::Logins, state::RealmState, tick::Departure, trade::Trades};

/// Takes a zone on, or gives it up with all who are in it. A load test's fields stay.
pub(super) fn set_hosted(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    name: &str,
    is_here: bool,
) {
    let Some(zone) = realm.pack.zones.position(name) else { return };
    realm.zones.set_foreign(zone, !is_here);
    if !is_here {
        let inside = realm.characters_where(|one| realm.zones.is_public_copy(one.zone, zone));
        inside.into_iter().for_each(|character| hand_off(realm, logins, trades, character));
    }
}

pub(super) fn evacuate(realm: &mut RealmState, logins: &mut Logins, trades: &mut Trades) {
    (0..realm.pack.zones.ids().len()).for_each(|zone| realm.zones.set_foreign(zone, true));
    for character in realm.characters_where(|_| true) {
        hand_off(realm, logins, trades, character);
    }
    logins.is_closed = true;
}

/// Ends a session here, and has its seat sent to the zone that its last save names.
pub(super) fn hand_off(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    character: CharacterId,
) {
    let Some(session) = realm.sessions.get_mut(character) else { return };
    let hud = Hud { travelling: true, ..session.hud(&realm.zones[session.zone], realm.tick) };
    let Some((session, Some(seat))) = logins.release(realm, trades, character) else { return };
    let zone = realm.saved_zone(session.last_saved.as_ref().map(|saved| &*saved.zone));
    realm.output.huds.push((seat, hud));
    realm.output.departures.push(Departure {
        seat,
        character,
        session: session.id,
        last_command: session.last_command,
        zone: realm.pack.zones.ids()[zone].clone(),
    });
}
