//! Mutes and ignoring: applying them here, and passing them on to the worlds.

use std::time::Duration;

use protocol::{
    CharacterId,
    calls::social::SocialUpdate,
    limits::CHAT_CHARACTERS,
    play::{Contact, ContactBlock, ContactRules, sanitize_line},
};

use super::SocialState;
use crate::social::{
    error::{SocialError, SocialResult, quoted},
    players::SocialPlayer,
};

impl SocialPlayer {
    /// How much longer they are muted for: `Duration::MAX` until it is lifted.
    fn mute_left(&self, now: Duration) -> Duration {
        match self.mute.as_ref().map(|mute| mute.until) {
            None => Duration::ZERO,
            Some(None) => Duration::MAX,
            Some(Some(until)) => Duration::from_secs(until).saturating_sub(now),
        }
    }
}

impl SocialState {
    pub(super) fn contact(&self, character: CharacterId) -> Contact<'_> {
        Contact { character, rules: &self.players[character].contact }
    }

    /// The player called `name`, if `asker` may approach them.
    pub(super) fn find_contactable(
        &self,
        asker: CharacterId,
        name: &str,
    ) -> SocialResult<CharacterId> {
        let other = self.players.named(name).filter(|other| self.players.is_present(*other));
        let other = other.ok_or_else(|| SocialError::NotPlaying(quoted(name)))?;
        let name = self.players[other].name.clone();
        match self.contact(asker).may_contact(self.contact(other)) {
            Err(ContactBlock::Muted) => Err(self.muted(asker)),
            Err(ContactBlock::Ignored) => Err(SocialError::Ignored(name)),
            Err(ContactBlock::Ignoring) => Err(SocialError::Ignoring(name)),
            Ok(()) if other == asker => Err(SocialError::Oneself),
            Ok(()) => Ok(other),
        }
    }

    pub(super) fn check_mute(&self, character: CharacterId) -> SocialResult {
        if self.players[character].contact.is_muted { Err(self.muted(character)) } else { Ok(()) }
    }

    /// Follows a change to a player's mute or to whom they ignore. Their world is told, and the
    /// invitations that it rules out are withdrawn.
    pub(super) fn revise_contact_rules(&mut self, character: CharacterId) {
        let player = &mut self.players[character];
        let rules = ContactRules {
            is_muted: !player.mute_left(self.now).is_zero(),
            ignored: player.ignored.iter().map(|(other, _)| *other).collect(),
        };
        let has_changed = std::mem::replace(&mut player.contact, rules.clone()) != rules;
        if let Some(world) = player.world {
            self.outbox.send_reliably(world, SocialUpdate::Contact { character, rules });
        }
        if !has_changed {
            return;
        }
        for guest in self.players.matching(|player| player.invitation.is_some()) {
            let host = self.players[guest].invitation.as_ref().map(|invitation| invitation.host);
            let host = host.filter(|host| self.players.get(*host).is_some());
            let host = host.map(|host| self.contact(host));
            if host.is_some_and(|host| host.may_contact(self.contact(guest)).is_err()) {
                self.withdraw(guest);
            }
        }
    }

    pub(super) fn lift_mute_if_over(&mut self, character: CharacterId) {
        let player = &self.players[character];
        if player.contact.is_muted && player.mute_left(self.now).is_zero() {
            self.revise_contact_rules(character);
        }
    }

    fn muted(&self, character: CharacterId) -> SocialError {
        let player = &self.players[character];
        let given = player.mute.as_ref().map(|mute| sanitize_line(&mute.reason, CHAT_CHARACTERS));
        let reason = given.filter(|reason| !reason.is_empty()).unwrap_or("none was given.".into());
        match player.mute_left(self.now) {
            Duration::MAX => SocialError::MutedForGood(reason),
            left => SocialError::MutedFor(left, reason),
        }
    }
}
