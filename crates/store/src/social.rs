//! Guilds, and whom each character ignores.

use std::collections::HashMap;

use protocol::{
    CharacterId,
    play::{ContactRules, Name},
};
use serde::Deserialize;

use crate::{
    GuildId, Result, Sanction, Store, StoreError,
    database::{Lane, Transaction, sql},
    ids::random_id,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredGuild {
    pub id: GuildId,
    pub name: String,
    /// The longest serving first. That one leads.
    pub members: Vec<(CharacterId, String)>,
}

/// What chat needs to know of a character.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SocialProfile {
    /// Only while it is in force.
    pub mute: Option<Sanction>,
    pub ignored: Vec<(CharacterId, String)>,
    pub guild: Option<GuildId>,
}

impl SocialProfile {
    pub(crate) fn contact_rules(&self) -> ContactRules {
        let ignored = self.ignored.iter().map(|(other, _)| *other).collect();
        ContactRules { is_muted: self.mute.is_some(), ignored }
    }
}

type Profiles = HashMap<CharacterId, SocialProfile>;

#[derive(Deserialize)]
struct ProfileRow {
    id: CharacterId,
    mute_reason: Option<String>,
    mute_until: Option<u64>,
    guild: Option<GuildId>,
}

impl Store {
    /// Characters that do not exist are left out.
    pub async fn social_profiles(&self, characters: &[CharacterId]) -> Result<Profiles> {
        let mut transaction = self.database.begin(Lane::Reading).await?;
        let profiles = transaction.read_profiles(characters).await?;
        transaction.commit().await?;
        Ok(profiles)
    }

    pub async fn set_ignored(
        &self,
        character: CharacterId,
        other: CharacterId,
        ignored: bool,
    ) -> Result<()> {
        let insert = "INSERT INTO ignores (character_id, other_id) VALUES ($1, $2)
                      ON CONFLICT DO NOTHING";
        let delete = "DELETE FROM ignores WHERE character_id = $1 AND other_id = $2";
        let change = if ignored { insert } else { delete };
        self.database.write(sql(change).bind(character).bind(other)).await
    }

    pub async fn guild(&self, id: GuildId) -> Result<Option<StoredGuild>> {
        let query = sql("SELECT guilds.name, character_id, characters.name
                         FROM guilds JOIN guild_members ON guild_id = guilds.id
                         JOIN characters ON characters.id = character_id
                         WHERE guilds.id = $1 ORDER BY guild_members.ordinal");
        let rows: Vec<(String, CharacterId, String)> = self.database.read(query.bind(id)).await?;
        let name = rows.first().map(|(guild_name, ..)| guild_name.clone());
        let members = rows.into_iter().map(|(_, member, name)| (member, name)).collect();
        Ok(name.map(|name| StoredGuild { id, name, members }))
    }

    /// The founder leaves any other guild.
    pub async fn create_guild(&self, name: &Name, founder: CharacterId) -> Result<GuildId> {
        let id = GuildId(random_id());
        let mut transaction = self.database.begin(Lane::Writing).await?;
        let insert = sql("INSERT INTO guilds (id, name, name_key) VALUES ($1, $2, $3)");
        let insert = insert.bind(id).bind(name.as_str()).bind(name.key());
        transaction.run(insert).await.map_err(StoreError::or_name_taken)?;
        transaction.join_guild(id, founder).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// The character leaves any other guild.
    pub async fn join_guild(&self, id: GuildId, character: CharacterId) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.join_guild(id, character).await?;
        transaction.commit().await
    }

    /// A guild ends with its last member.
    pub async fn leave_guild(&self, character: CharacterId) -> Result<()> {
        let mut transaction = self.database.begin(Lane::Writing).await?;
        transaction.leave_guilds(&[character]).await?;
        transaction.commit().await
    }
}

impl Transaction {
    pub(crate) async fn read_profiles(&mut self, characters: &[CharacterId]) -> Result<Profiles> {
        let query = sql("SELECT characters.id, mute_reason, mute_until, guild_id
                         FROM characters JOIN accounts ON accounts.id = account_id
                         LEFT JOIN guild_members ON character_id = characters.id
                         WHERE characters.id IN (SELECT id FROM batch)");
        let mut profiles = HashMap::new();
        for row in self.all::<ProfileRow>(query.over_ids(characters)).await? {
            let mute = Sanction::in_force(row.mute_reason, row.mute_until);
            profiles.insert(row.id, SocialProfile { mute, ignored: Vec::new(), guild: row.guild });
        }
        let query = sql("SELECT character_id, other_id, name
                         FROM ignores JOIN characters ON characters.id = other_id
                         WHERE character_id IN (SELECT id FROM batch) ORDER BY name");
        let ignores: Vec<(CharacterId, CharacterId, String)> =
            self.all(query.over_ids(characters)).await?;
        for (character, other, name) in ignores {
            profiles.entry(character).or_default().ignored.push((other, name));
        }
        Ok(profiles)
    }

    async fn join_guild(&mut self, guild: GuildId, character: CharacterId) -> Result<()> {
        let lock = sql("SELECT id FROM guilds WHERE id = $1 FOR NO KEY UPDATE");
        self.run(lock.bind(guild)).await?;
        let present = sql("SELECT guild_id FROM guild_members WHERE character_id = $1");
        if self.first::<GuildId>(present.bind(character)).await? == Some(guild) {
            return Ok(());
        }
        self.leave_guilds(&[character]).await?;
        let insert = "INSERT INTO guild_members (guild_id, character_id, ordinal)
            SELECT $1, $2, COALESCE(MAX(ordinal), 0) + 1 FROM guild_members WHERE guild_id = $1";
        self.run(sql(insert).bind(guild).bind(character)).await.map(drop)
    }

    pub(crate) async fn leave_guilds(&mut self, characters: &[CharacterId]) -> Result<()> {
        // Without the lock, the last two members could each leave the guild to the other.
        let lock = sql("SELECT id FROM guilds WHERE id IN
            (SELECT guild_id FROM guild_members WHERE character_id IN (SELECT id FROM batch))
            ORDER BY id FOR NO KEY UPDATE");
        let guilds: Vec<GuildId> = self.all(lock.over_ids(characters)).await?;
        let delete = sql("DELETE FROM guild_members WHERE character_id IN (SELECT id FROM batch)");
        self.run(delete.over_ids(characters)).await?;
        let delete = sql("DELETE FROM guilds WHERE id IN (SELECT id FROM batch)
                          AND NOT EXISTS (SELECT 1 FROM guild_members WHERE guild_id = guilds.id)");
        self.run(delete.over_ids(guilds)).await.map(drop)
    }
}
