//! What moderators do to a character, whether or not it is playing.

use std::collections::BTreeMap;

use glam::Vec2;
use protocol::{
    CharacterId,
    calls::{
        social::SocialEvent,
        world::{DisconnectReason, ModeratorAction, WorldError},
    },
};
use store::ClaimedCharacter;

use super::{
    grants,
    logins::{Logins, PendingLogin},
    state::RealmState,
    tick::JournalEntry,
    trade::Trades,
    travel,
};

#[derive(Default)]
pub(super) struct Moderation {
    /// Acts that wait for their character's claim, each with its order's number.
    waiting_acts: BTreeMap<CharacterId, Vec<(u64, ModeratorAction)>>,
}

impl Moderation {
    /// Takes the answer to a claim: begins or continues a session, and does the acts that waited for it.
    pub(super) fn handle_claim(
        &mut self,
        realm: &mut RealmState,
        logins: &mut Logins,
        trades: &mut Trades,
        character: CharacterId,
        claimed: Option<&ClaimedCharacter>,
    ) {
        let acts = self.waiting_acts.remove(&character).unwrap_or_default();
        let entered = match logins.pending.remove(&character) {
            Some(PendingLogin { seat: None, .. }) if acts.is_empty() => return,
            Some(entering) => logins.enter(realm, trades, character, &entering, claimed),
            None => travel::arrive(realm, logins, trades, character, claimed).map(|()| true),
        };
        for (order, act) in acts {
            match &entered {
                Ok(_) => self.act(realm, logins, trades, order, character, &act),
                Err(refusal) => realm.output.acted.push((order, Err(refusal.clone()))),
            }
        }
        if entered == Ok(false) {
            logins.end(realm, trades, character, DisconnectReason::Removed);
        }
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
        let is_loaded = realm.sessions.get(character).is_some_and(|session| !session.is_travelling);
        let outcome = match (act, realm.saving.check_transfer()) {
            (ModeratorAction::Kick, _) => {
                self.refuse_pending(realm, logins, character);
                logins.end(realm, trades, character, DisconnectReason::Kicked);
                Ok(())
            }
            (ModeratorAction::SignOut { keeps_session: false }, _) => {
                self.refuse_pending(realm, logins, character);
                logins.end(realm, trades, character, DisconnectReason::SignedOut);
                Ok(())
            }
            (ModeratorAction::SignOut { keeps_session: true }, _) => {
                self.refuse_pending(realm, logins, character);
                if let Some(seat) = realm.sessions.get(character).and_then(|session| session.seat) {
                    logins.unseat(realm, trades, character);
                    realm.output.unseated.push((seat, DisconnectReason::SignedOut));
                }
                Ok(())
            }
            (ModeratorAction::Recheck, _) => {
                let name = realm.sessions.get(character).map(|session| session.name.clone());
                realm
                    .output
                    .social_events
                    .extend(name.map(|name| SocialEvent::Present { character, name }));
                Ok(())
            }
            (_, Err(notice)) => Err(WorldError::Declined(notice)),
            _ if !is_loaded => return self.defer(realm, logins, order, character, act),
            (ModeratorAction::Teleport { zone, position }, _) => {
                self.teleport(realm, logins, trades, character, zone, *position)
            }
            (ModeratorAction::Grant { goods, experience }, _) => {
                grants::grant(realm, character, goods, *experience).map_err(WorldError::Declined)
            }
        };
        realm.output.acted.push((order, outcome));
    }

    /// Keeps an act until its character has been claimed, and claims it if nothing else is doing so.
    fn defer(
        &mut self,
        realm: &mut RealmState,
        logins: &mut Logins,
        order: u64,
        character: CharacterId,
        act: &ModeratorAction,
    ) {
        self.waiting_acts.entry(character).or_default().push((order, act.clone()));
        if realm.sessions.get(character).is_none() && !logins.pending.contains_key(&character) {
            logins.pending.insert(character, PendingLogin::UNATTENDED);
            realm.output.journal.push(JournalEntry::Claim(character));
        }
    }

    /// Refuses the seat that waits for a character to be loaded.
    fn refuse_pending(&self, realm: &mut RealmState, logins: &mut Logins, character: CharacterId) {
        let entering = logins.pending.get_mut(&character).and_then(|one| one.seat.take());
        let refusal = WorldError::Unavailable("the character has been taken out of it".into());
        realm.output.attached.extend(entering.map(|seat| (seat, Err(refusal))));
    }

    fn teleport(
        &self,
        realm: &mut RealmState,
        logins: &mut Logins,
        trades: &mut Trades,
        character: CharacterId,
        name: &str,
        to: Option<Vec2>,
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
        let to =
            to.filter(|to| here.layout().terrain.is_free(*to)).unwrap_or_else(|| here.arrival());
        session.put_at(here, to);
        realm.output.save(session.save(here, realm.tick));
        Ok(())
    }
}
