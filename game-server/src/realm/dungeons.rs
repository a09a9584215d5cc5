//! A dungeon is for its own party or player alone.

use protocol::play::Notice;

use super::{logins::Logins, state::RealmState, trade::Trades, travel, zones::InstanceOwner};
use crate::sim::players::Player;

/// Ticks between two looks, which is less than an invitation and a journey take.
const LOOK_TICKS: u32 = 4;

/// One who cannot travel just now is sent out at a later look.
pub(super) fn evict_outsiders(realm: &mut RealmState, logins: &mut Logins, trades: &mut Trades) {
    if !realm.tick.is_turn_of::<LOOK_TICKS>(0) {
        return;
    }
    let mut strangers = Vec::new();
    for (owner, zone) in realm.zones.occupied_dungeons() {
        let exit = zone.layout().portals.first().copied();
        let mut players = zone.world.query::<&Player>();
        let inside = players.iter(&zone.world).map(|player| player.0);
        let others = inside.filter(|character| {
            owner != InstanceOwner::Alone(*character)
                && Some(owner) != realm.parties.of(*character).map(InstanceOwner::Party)
        });
        strangers.extend(others.map(|character| (character, exit)));
    }
    for (character, exit) in strangers {
        let start = (realm.pack.rules.start_zone.index(), None);
        let (to, position) = exit.map_or(start, |portal| (portal.to, portal.arrive));
        let is_here = realm.sessions.get(character).is_some_and(|session| !session.is_travelling);
        if is_here && travel::depart(realm, logins, trades, character, to, position).is_ok() {
            realm.refuse(character, Err(Notice::SentOut));
        }
    }
}
