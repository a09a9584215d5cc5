//! A world's ownership of characters, and its saves.

use std::collections::{BTreeMap, HashSet};

use glam::Vec2;
use protocol::CharacterId;
use serde::{Deserialize, Serialize};
use sqlx::{QueryBuilder, Row, Sqlite, SqliteConnection};

use crate::{Store, StoreError};

/// Rows in one statement. One statement for many saves costs a tenth of one for each.
const ROWS_PER_STATEMENT: usize = 250;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub zone: String,
    pub position: Vec2,
    pub health: u32,
}

/// A character that a world now owns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claimed {
    pub name: String,
    pub class: String,
    pub tester: bool,
    /// `None` until it has played.
    pub whereabouts: Option<Whereabouts>,
    pub kills: u64,
    pub epoch: u32,
}

/// All that lasts of a character.
#[derive(Clone, Debug, PartialEq)]
pub struct Save {
    pub character: CharacterId,
    pub epoch: u32,
    /// Counts up within the epoch.
    pub sequence: u32,
    pub whereabouts: Whereabouts,
    pub kills: u64,
}

#[derive(Debug, Default)]
pub struct Committed {
    /// Characters whose saves were refused: another world has claimed them, or they are deleted.
    pub fenced: HashSet<CharacterId>,
    /// For each claim, the character, or `None` if it does not exist.
    pub claimed: Vec<Option<Claimed>>,
}

impl Store {
    /// Stores `saves` and then takes `claims`, in one transaction. Repeating saves is harmless.
    pub async fn commit(
        &self,
        saves: &[Save],
        claims: &[CharacterId],
    ) -> Result<Committed, StoreError> {
        let latest: BTreeMap<_, _> = saves.iter().map(|save| (save.character, save)).collect();
        let mut committed =
            Committed { fenced: latest.keys().copied().collect(), claimed: Vec::new() };
        let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
        for rows in Vec::from_iter(latest.into_values()).chunks(ROWS_PER_STATEMENT) {
            for stored in write(rows, &mut transaction).await? {
                committed.fenced.remove(&CharacterId(stored.cast_unsigned()));
            }
        }
        for character in claims {
            committed.claimed.push(claim(*character, &mut transaction).await?);
        }
        transaction.commit().await?;
        Ok(committed)
    }
}

/// Returns the ids of the characters that were written.
async fn write(
    saves: &[&Save],
    connection: &mut SqliteConnection,
) -> Result<Vec<i64>, sqlx::Error> {
    let mut query = QueryBuilder::<Sqlite>::new(
        "WITH saves (id, epoch, sequence, zone, x, z, health, kills) AS (",
    );
    query.push_values(saves, |mut row, save| {
        let Whereabouts { zone, position, health } = &save.whereabouts;
        row.push_bind(save.character.0.cast_signed())
            .push_bind(save.epoch)
            .push_bind(save.sequence);
        row.push_bind(zone.as_str()).push_bind(position.x).push_bind(position.y).push_bind(*health);
        row.push_bind(save.kills.cast_signed());
    });
    query.push(
        ") UPDATE characters
         SET sequence = saves.sequence, zone = saves.zone, x = saves.x, z = saves.z,
             health = saves.health, kills = saves.kills
         FROM saves
         WHERE characters.id = saves.id AND characters.epoch = saves.epoch
           AND characters.sequence <= saves.sequence
         RETURNING characters.id",
    );
    query.build_query_scalar().fetch_all(connection).await
}

async fn claim(
    character: CharacterId,
    connection: &mut SqliteConnection,
) -> Result<Option<Claimed>, sqlx::Error> {
    let query = sqlx::query(
        "UPDATE characters SET epoch = epoch + 1, sequence = 0 WHERE id = $1
         RETURNING name, class, zone, x, z, health, kills, epoch,
                   (SELECT tester FROM accounts WHERE accounts.id = account_id) AS tester",
    );
    let Some(row) = query.bind(character.0.cast_signed()).fetch_optional(connection).await? else {
        return Ok(None);
    };
    // A place that cannot be read is no reason to lock a player out: the world finds a safe one.
    let whereabouts = || {
        let along = |column| row.try_get_unchecked::<Option<f32>, _>(column).ok()?;
        let zone = row.try_get::<Option<String>, _>("zone").ok()??;
        Some(Whereabouts {
            zone,
            position: Vec2::new(along("x")?, along("z")?),
            health: row.try_get("health").ok()?,
        })
    };
    Ok(Some(Claimed {
        name: row.try_get("name")?,
        class: row.try_get("class")?,
        tester: row.try_get("tester")?,
        whereabouts: whereabouts(),
        kills: row.try_get("kills")?,
        epoch: row.try_get("epoch")?,
    }))
}
