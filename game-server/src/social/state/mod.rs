//! The module's whole state, and the way in and out of it.
//!
//! Every time here is counted from 1970, as the end of a mute is.

mod chat;
mod contact;
mod guilds;
mod invitations;
mod parties;
mod persistence;
#[cfg(test)]
mod tests;

use std::time::Duration;

use protocol::{
    CharacterId, EngineId,
    calls::social::{SocialEvent, SocialUpdate},
    play::{Guild, Member, SocialRequest, SocialStatus},
};
use rustc_hash::{FxHashMap, FxHashSet};
use store::{GuildId, StoredGuild};

use self::{chat::system_message, parties::Parties, persistence::Persistence};
use super::{
    error::SocialError,
    outbox::{Outbox, WORLD_TIMEOUT},
    players::{Players, SocialPlayer},
    storage::WriteRequest,
};

/// How long an arrival's requests wait for their profile. After that they go on with what was
/// known before, or with no mute and nobody ignored.
pub(super) const PROFILE_WAIT: Duration = Duration::from_secs(3);

/// Requests of one character that may wait so. A further one is refused.
pub(super) const WAITING_REQUESTS: usize = 8;

#[derive(Default)]
pub(super) struct SocialState {
    now: Duration,
    players: Players,
    parties: Parties,
    /// Those with a member among `players`.
    guilds: FxHashMap<GuildId, StoredGuild>,
    persistence: Persistence,
    outbox: Outbox,
}

impl SocialState {
    /// Each run starts elsewhere, so that its parties are not taken for those of the last.
    pub(super) fn numbering_parties_from(id: u32) -> Self {
        Self { parties: Parties::after(id), ..Self::default() }
    }

    /// Asks a world that is new here, or was forgotten, who is in it, and tells it of every party.
    pub(super) fn register_world(&mut self, world: EngineId, now: Duration) {
        self.outbox.register_world(world, now, self.parties.updates());
    }

    pub(super) fn handle_event(&mut self, world: EngineId, event: SocialEvent, now: Duration) {
        self.advance(now);
        self.outbox.open(world, now);
        let is_here =
            |character| self.players.get(character).and_then(|player| player.world) == Some(world);
        match event {
            SocialEvent::Present { character, name } => self.arrive(character, name, world),
            SocialEvent::Left(character) if is_here(character) => self.depart(character),
            // They have entered another world since.
            SocialEvent::Left(_) => {}
            SocialEvent::Remembered { party, members } => self.remember_party(party, members),
            SocialEvent::Asked { character, request, audience } if is_here(character) => {
                self.ask(character, request, audience);
            }
            SocialEvent::Asked { character, .. } => {
                let message = system_message(SocialError::UnknownPlayer);
                self.outbox.send_chat(world, vec![character], message);
            }
        }
    }

    /// Takes characters that no longer exist out of every party, guild and list.
    pub(super) fn handle_deletion(&mut self, deleted: &FxHashSet<CharacterId>, now: Duration) {
        self.advance(now);
        let memberships = self.guilds.values().flat_map(|guild| {
            let members = guild.members.iter().filter(|(member, _)| deleted.contains(member));
            members.map(|(member, _)| (guild.id, *member))
        });
        for (guild, member) in memberships.collect::<Vec<_>>() {
            self.note_left(member, guild, member);
        }
        for &character in deleted {
            if self.players.get(character).is_some() {
                _ = self.leave_party(character);
                self.persistence.skip(character);
                self.players.forget(character);
            }
        }
        let knows_one = |player: &SocialPlayer| {
            player.ignored.iter().any(|(other, _)| deleted.contains(other))
                || player.invitation.as_ref().is_some_and(|invited| deleted.contains(&invited.host))
        };
        for character in self.players.matching(knows_one) {
            let player = &mut self.players[character];
            player.ignored.retain(|(other, _)| !deleted.contains(other));
            player.invitation.take_if(|invited| deleted.contains(&invited.host));
            self.revise_contact_rules(character);
            self.show_social(character);
        }
    }

    /// Ends whatever has lasted long enough. It is to be called a few times a second.
    pub(super) fn handle_time(&mut self, now: Duration) {
        self.advance(now);
        for world in self.outbox.close_abandoned(now) {
            tracing::warn!(%world, "a world stopped fetching its chat, and is forgotten");
            for character in self.players.matching(|player| player.world == Some(world)) {
                self.depart(character);
            }
        }
        while let Some(character) = self.players.next_overdue(now) {
            _ = self.leave_party(character);
            if let Some(guild) = self.players.forget(character).and_then(|player| player.guild) {
                self.release_guild(guild);
            }
        }
        let has_waited = |player: &SocialPlayer| player.waits_until.is_some_and(|end| end <= now);
        for character in self.players.matching(has_waited) {
            self.stop_waiting(character);
        }
        for character in self.players.matching(|player| player.contact.is_muted) {
            self.lift_mute_if_over(character);
        }
        self.recover_parties();
        self.expire_invitations();
        self.refuse_overdue_writes();
    }

    pub(super) fn poll_updates(&mut self, world: EngineId, now: Duration) -> Vec<SocialUpdate> {
        self.advance(now);
        let mut outbox = std::mem::take(&mut self.outbox);
        let updates = outbox.fetch(world, now, |character| self.social_of(character));
        self.outbox = outbox;
        updates
    }

    pub(super) fn advance(&mut self, now: Duration) {
        // This process has been standing still, which is not the worlds' fault.
        if now > self.now + WORLD_TIMEOUT / 2 {
            self.outbox.reset_timeouts(now);
        }
        self.now = now;
    }

    fn arrive(&mut self, character: CharacterId, name: String, world: EngineId) {
        let was_present = self.players.is_present(character);
        self.players.arrive(character, name, world);
        self.players[character].waits_until = Some(self.now + PROFILE_WAIT);
        self.persistence.read(character);
        self.show_social(character);
        if let Some(party) = self.players[character].party {
            self.settle_party(party);
        }
        if let Some(guild) = self.players[character].guild.filter(|_| !was_present) {
            self.show_guild(guild);
        }
    }

    fn depart(&mut self, character: CharacterId) {
        self.players.depart(character, self.now);
        self.players[character].invitation = None;
        self.persistence.skip(character);
        if let Some(party) = self.players[character].party {
            self.settle_party(party);
        }
        if let Some(guild) = self.players[character].guild {
            self.show_guild(guild);
        }
    }

    fn ask(&mut self, character: CharacterId, request: SocialRequest, audience: Vec<CharacterId>) {
        let player = &mut self.players[character];
        if player.waits_until.is_none() {
            self.handle_request(character, request, &audience);
        } else if player.waiting.len() < WAITING_REQUESTS {
            player.waiting.push((request, audience));
        } else {
            self.inform(character, SocialError::TooFast(PROFILE_WAIT));
        }
    }

    pub(super) fn stop_waiting(&mut self, character: CharacterId) {
        self.players[character].waits_until = None;
        for (request, audience) in std::mem::take(&mut self.players[character].waiting) {
            self.handle_request(character, request, &audience);
        }
    }

    /// Does what `asker` asks, or tells them why not.
    fn handle_request(
        &mut self,
        asker: CharacterId,
        request: SocialRequest,
        audience: &[CharacterId],
    ) {
        self.lift_mute_if_over(asker);
        let outcome = match request {
            SocialRequest::Say { channel, text } => self.say(asker, channel, &text, audience),
            SocialRequest::Whisper { to, text } => self.whisper(asker, &to, &text),
            SocialRequest::Report { name, reason } => self.report(asker, name, &reason),
            SocialRequest::InviteToParty { name } => self.invite_to_party(asker, &name),
            SocialRequest::LeaveParty => self.leave_party(asker),
            SocialRequest::RemoveFromParty { name } => self.remove_from_party(asker, &name),
            SocialRequest::InviteToGuild { name } => self.invite_to_guild(asker, &name),
            SocialRequest::Answer { accept } => self.answer(asker, accept),
            SocialRequest::Ignore { name } => self.queue_write(asker, WriteRequest::Ignore(name)),
            SocialRequest::Unignore { name } => {
                self.queue_write(asker, WriteRequest::Unignore(name))
            }
            SocialRequest::FoundGuild { name } => {
                self.queue_write(asker, WriteRequest::Found(name))
            }
            SocialRequest::LeaveGuild => self.queue_write(asker, WriteRequest::Leave),
            SocialRequest::RemoveFromGuild { name } => {
                self.queue_write(asker, WriteRequest::Remove(name))
            }
        };
        if let Err(error) = outcome {
            self.inform(asker, error);
        }
    }

    /// Has a player sent their whole social status again, if they are playing.
    pub(super) fn show_social(&mut self, character: CharacterId) {
        if let Some(world) = self.players.get(character).and_then(|player| player.world) {
            self.outbox.send_social(world, character);
        }
    }

    fn social_of(&self, character: CharacterId) -> Option<SocialStatus> {
        let player = self.players.get(character).filter(|player| player.is_present())?;
        let member = |index: usize, character, name: &String| Member {
            name: name.clone(),
            leader: index == 0,
            online: self.players.is_present(character),
        };
        let party = self.parties.members(player.party).iter().enumerate();
        let guild = player.guild.and_then(|guild| self.guilds.get(&guild)).map(|guild| {
            let members = guild.members.iter().enumerate();
            let members = members.map(|(index, (id, name))| member(index, *id, name));
            Guild { name: guild.name.clone(), members: members.collect() }
        });
        Some(SocialStatus {
            party: party.map(|(index, id)| member(index, *id, &self.players[*id].name)).collect(),
            guild,
            ignored: player.ignored.iter().map(|(_, name)| name.clone()).collect(),
            invitation: player.invitation.as_ref().map(|invited| invited.shown.clone()),
        })
    }
}
