//! What moderators do to a character, whether or not it is playing.

use std::collections::BTreeMap;

use protocol::{
    CharacterId, Point,
    calls::world::{DisconnectReason, ModeratorAction, WorldError},
};

use super::{
    grants,
    logins::{Logins, PendingLogin},
    session::Session,
    state::RealmState,
    tick::JournalEntry,
    trade::Trades,
    travel,
};

#[derive(Default)]
pub(super) struct Moderation {
    /// Actions that wait for their character's claim, each with its order's number.
    waiting: BTreeMap<CharacterId, Vec<(u64, ModeratorAction)>>,
}

impl Moderation {
    pub(super) fn take_waiting(&mut self, character: CharacterId) -> Vec<(u64, ModeratorAction)> {
        self.waiting.remove(&character).unwrap_or_default()
    }

    pub(super) fn act(
        &mut self,
        realm: &mut RealmState,
        logins: &mut Logins,
        trades: &mut Trades,
        order: u64,
        character: CharacterId,
        act: &ModeratorAction,
    ) {
        if matches!(act, ModeratorAction::Kick | ModeratorAction::SignOut { .. })
            && let Some(seat) = logins.pending.get_mut(&character).and_then(|one| one.seat.take())
        {
            realm.output.turn_away(seat, "the character has been taken out of it");
        }
        let session = realm.sessions.get(character);
        let outcome = match (act, realm.saving.check_transfer()) {
            (ModeratorAction::Kick, _) => {
                logins.end(realm, trades, character, DisconnectReason::Kicked);
                Ok(())
            }
            (ModeratorAction::SignOut { keeps_session: false }, _) => {
                logins.end(realm, trades, character, DisconnectReason::SignedOut);
                Ok(())
            }
            (ModeratorAction::SignOut { keeps_session: true }, _) => {
                if let Some(seat) = session.and_then(|session| session.seat) {
                    logins.unseat(realm, trades, character);
                    realm.output.unseated.push((seat, DisconnectReason::SignedOut));
                }
                Ok(())
            }
            (ModeratorAction::Recheck, _) => {
                realm.output.social_events.extend(session.map(Session::presence));
                Ok(())
            }
            (_, Err(notice)) => Err(WorldError::Declined(notice)),
            // The action waits for a claim, which is made here if none is under way.
            _ if session.is_none_or(|session| session.is_travelling) => {
                self.waiting.entry(character).or_default().push((order, act.clone()));
                if session.is_none() && !logins.pending.contains_key(&character) {
                    logins.pending.insert(character, PendingLogin::UNATTENDED);
                    realm.output.journal.push(JournalEntry::Claim(character));
                }
                return;
            }
            (ModeratorAction::Teleport { zone, position }, _) => {
                teleport(realm, logins, trades, character, zone, *position)
            }
            (ModeratorAction::Grant { goods, experience }, _) => {
                grants::grant(realm, character, goods, *experience).map_err(WorldError::Declined)
            }
        };
        realm.output.acted.push((order, outcome));
    }
}

fn teleport(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    character: CharacterId,
    name: &str,
    to: Option<Point>,
) -> Result<(), WorldError> {
    let session = realm.sessions.get_mut(character).ok_or(WorldError::NoSuchCharacter)?;
    let here = &mut realm.zones[session.zone];
    if here.layout().spec().name != name {
        let unlinked =
            || WorldError::NoSuchZone(format!("\"{name}\" among those that portals lead to"));
        let zone = realm.zones.public(name).ok_or_else(unlinked)?;
        return travel::depart(realm, logins, trades, character, zone, to)
            .map_err(WorldError::Declined);
    }
    let to = to.and_then(|to| here.layout().footing(to)).unwrap_or_else(|| here.arrival());
    session.put_at(here, to);
    realm.output.save(session.save(here, realm.tick));
    Ok(())
}
