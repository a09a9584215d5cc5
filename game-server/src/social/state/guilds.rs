//! Guilds, which are stored. Any member may invite, and the longest serving leads.

use protocol::{CharacterId, limits::GUILD_MEMBERS, play::Name};
use store::{GuildId, StoredGuild};

use super::SocialState;
use crate::social::{
    error::{SocialError, SocialResult, quoted},
    players::find_named,
    storage::StoreWrite,
};

impl SocialState {
    pub(super) fn invite_to_guild(&mut self, host: CharacterId, name: &str) -> SocialResult {
        let guild = self.guild_of(host)?;
        let guest = self.find_contactable(host, name)?;
        if guild.members.len() >= GUILD_MEMBERS {
            return Err(SocialError::GuildFull);
        }
        if self.players[guest].guild.is_some() {
            return Err(SocialError::OtherInGuild(self.players[guest].name.clone()));
        }
        self.invite(host, guest, Some((guild.id, guild.name.clone())))
    }

    pub(super) fn validate_founding(
        &self,
        founder: CharacterId,
        name: &str,
    ) -> SocialResult<StoreWrite> {
        self.check_mute(founder)?;
        self.check_guildless(founder)?;
        Ok(StoreWrite::Found(Name::parse(name)?))
    }

    pub(super) fn validate_joining(
        &self,
        guest: CharacterId,
        guild: GuildId,
        host: CharacterId,
    ) -> SocialResult<StoreWrite> {
        self.check_guildless(guest)?;
        match self.guild_members(guild) {
            members if !members.contains(&host) => Err(SocialError::Withdrawn),
            members if members.len() >= GUILD_MEMBERS => Err(SocialError::GuildFull),
            _ => Ok(StoreWrite::Join(guild)),
        }
    }

    pub(super) fn validate_leaving(&self, member: CharacterId) -> SocialResult<StoreWrite> {
        Ok(StoreWrite::Leave(self.guild_of(member)?.id, member))
    }

    pub(super) fn validate_removal(
        &self,
        leader: CharacterId,
        name: &str,
    ) -> SocialResult<StoreWrite> {
        let guild = self.guild_of(leader)?;
        if guild.members.first().is_none_or(|(first, _)| *first != leader) {
            return Err(SocialError::NotGuildLeader);
        }
        match find_named(&guild.members, name) {
            None => Err(SocialError::NotInGuild(quoted(name))),
            Some((member, _)) if *member == leader => Err(SocialError::Oneself),
            Some((member, _)) => Ok(StoreWrite::Leave(guild.id, *member)),
        }
    }

    pub(super) fn note_founded(&mut self, founder: CharacterId, id: GuildId, name: &Name) {
        let name = name.as_str().to_owned();
        self.inform(founder, format_args!("You have founded {name}."));
        self.guilds.insert(id, StoredGuild { id, name, members: Vec::new() });
        self.add_to_guild(founder, id);
    }

    pub(super) fn note_joined(&mut self, member: CharacterId, guild: GuildId) {
        if let Some(name) = self.add_to_guild(member, guild) {
            let members = self.guild_members(guild);
            self.inform_all(members, format_args!("{name} has joined the guild."));
        }
    }

    /// `asker` is the member, or the leader who removed them.
    pub(super) fn note_left(&mut self, asker: CharacterId, guild: GuildId, member: CharacterId) {
        let members_before = self.guild_members(guild);
        self.show_guild(guild);
        if let Some(player) = self.players.get_mut(member) {
            player.guild = None;
        }
        let Some(StoredGuild { members, .. }) = self.guilds.get_mut(&guild) else { return };
        if let Some(index) = members.iter().position(|(other, _)| *other == member) {
            let (_, name) = members.remove(index);
            let how = if asker == member { "has left" } else { "was removed from" };
            self.inform_all(members_before, format_args!("{name} {how} the guild."));
        }
        self.release_guild(guild);
    }

    /// Takes a guild as the database has it, which differs once a member has been deleted.
    pub(super) fn note_guild(&mut self, guild: StoredGuild) {
        let id = guild.id;
        let has_changed = self.guilds.get(&id).is_none_or(|known| known.members != guild.members);
        self.guilds.insert(id, guild);
        if has_changed {
            self.show_guild(id);
        }
        self.release_guild(id);
    }

    /// Stops keeping a guild none of whose members is remembered.
    pub(super) fn release_guild(&mut self, guild: GuildId) {
        if self.guild_members(guild).iter().all(|member| self.players.get(*member).is_none()) {
            self.guilds.remove(&guild);
        }
    }

    pub(super) fn show_guild(&mut self, guild: GuildId) {
        self.guild_members(guild).into_iter().for_each(|member| self.show_social(member));
    }

    pub(super) fn guild_members(&self, guild: GuildId) -> Vec<CharacterId> {
        let members = self.guilds.get(&guild).into_iter().flat_map(|guild| &guild.members);
        members.map(|(member, _)| *member).collect()
    }

    /// Returns the new member's name, unless they or the guild were forgotten while it was stored.
    fn add_to_guild(&mut self, member: CharacterId, id: GuildId) -> Option<String> {
        let (Some(player), Some(guild)) = (self.players.get_mut(member), self.guilds.get_mut(&id))
        else {
            self.reread(member);
            self.release_guild(id);
            return None;
        };
        let name = player.name.clone();
        player.guild = Some(id);
        guild.members.push((member, name.clone()));
        self.show_guild(id);
        Some(name)
    }

    fn guild_of(&self, member: CharacterId) -> SocialResult<&StoredGuild> {
        let guild = self.players[member].known_guild()?;
        guild.and_then(|guild| self.guilds.get(&guild)).ok_or(SocialError::NoGuild)
    }

    fn check_guildless(&self, character: CharacterId) -> SocialResult {
        self.players[character].known_guild()?.map_or(Ok(()), |_| Err(SocialError::InGuild))
    }
}
