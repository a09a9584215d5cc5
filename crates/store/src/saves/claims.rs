//! Loading characters for a world, which takes them from any other.

use std::collections::HashMap;

use glam::Vec2;
use protocol::{CharacterId, ItemId, Point};
use serde::Deserialize;

use super::{AvatarState, CharacterProgress, CharacterTotals, ClaimedCharacter};
use crate::{
    Result, Sanction,
    database::{Batch, Transaction, flag, now, row, sql, wrapping},
};

#[derive(Deserialize)]
struct CharacterRow {
    id: CharacterId,
    #[serde(deserialize_with = "wrapping")]
    epoch: u32,
    name: String,
    class: String,
    #[serde(deserialize_with = "flag")]
    tester: bool,
    ban_reason: Option<String>,
    ban_until: Option<u64>,
    zone: Option<String>,
    x: Option<f32>,
    y: Option<f32>,
    z: Option<f32>,
    health: Option<u64>,
    cooldowns: Option<String>,
    kills: u64,
    experience: u64,
    gold: u64,
    trades: u64,
    progress: Option<String>,
}

impl Transaction {
    /// The characters must be locked already.
    pub(super) async fn claim(
        &mut self,
        ids: &[CharacterId],
    ) -> Result<Vec<Option<ClaimedCharacter>>> {
        let query = sql("SELECT characters.id, epoch, name, class, tester, ban_reason,
                                ban_until, zone, x, y, z, health, cooldowns, kills, experience, gold,
                                trades, progress
                         FROM characters JOIN accounts ON accounts.id = account_id
                         WHERE characters.id IN (SELECT id FROM batch)");
        let rows: Vec<CharacterRow> = self.all(query.over_ids(ids)).await?;
        let mut found: HashMap<_, _> = rows.into_iter().filter_map(to_claimed).collect();

        let query = sql("SELECT character_id, id, kind FROM items
                         WHERE character_id IN (SELECT id FROM batch)");
        let mut items: Vec<(CharacterId, ItemId, String)> = self.all(query.over_ids(ids)).await?;
        items.sort_unstable();
        for (character, item, kind) in items {
            if let Some(claimed) = found.get_mut(&character) {
                claimed.items.push((item, kind));
            }
        }

        for (character, profile) in self.read_profiles(ids).await? {
            found.entry(character).and_modify(|claimed| claimed.contact = profile.contact_rules());
        }

        // Of two claims to one character, the later wins here as it would in a later commit.
        let mut results = Vec::new();
        for character in ids {
            results.push(found.get_mut(character).map(|claimed| {
                claimed.epoch = claimed.epoch.wrapping_add(1);
                claimed.clone()
            }));
        }
        let mut epochs = Batch::new("id, epoch");
        found.iter().for_each(|(id, claimed)| epochs.push(row![id, claimed.epoch]));
        let update = sql("UPDATE characters SET epoch = batch.epoch, played_at = $1
                          FROM batch WHERE characters.id = batch.id");
        self.run(update.bind(now()).over(epochs)).await?;
        Ok(results)
    }
}

fn to_claimed(row: CharacterRow) -> Option<(CharacterId, ClaimedCharacter)> {
    let progress = match row.progress.as_deref().map(serde_json::from_str) {
        None => CharacterProgress::default(),
        Some(Ok(progress)) => progress,
        Some(Err(error)) => {
            tracing::error!(
                character = %row.id, %error,
                "a character cannot enter until the progress column of its row is mended"
            );
            return None;
        }
    };
    let CharacterRow { kills, experience, gold, trades, .. } = row;
    let claimed = ClaimedCharacter {
        avatar: avatar_state(&row),
        name: row.name,
        class: row.class,
        tester: row.tester,
        banned: Sanction::in_force(row.ban_reason, row.ban_until).is_some(),
        contact: Default::default(),
        totals: CharacterTotals { kills, experience, gold, trades },
        progress,
        items: Vec::new(),
        epoch: row.epoch,
    };
    Some((row.id, claimed))
}

/// A position that cannot be read is no reason to lock a player out: the world finds a safe one.
fn avatar_state(row: &CharacterRow) -> Option<AvatarState> {
    let cooldowns = row.cooldowns.as_deref().and_then(|text| serde_json::from_str(text).ok());
    Some(AvatarState {
        zone: row.zone.clone()?,
        position: Some(Point { xz: Vec2::new(row.x?, row.z?), y: row.y })
            .filter(|position| position.is_finite())?,
        health: row.health?.try_into().ok()?,
        cooldowns: cooldowns.unwrap_or_default(),
    })
}
