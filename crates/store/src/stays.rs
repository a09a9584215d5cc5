//! How each session fared on each render node.

use std::collections::HashSet;

use protocol::{CharacterId, api::Stay, play::Name};

use crate::{
    Store, StoreError,
    database::{Batch, Lane, Query, Value, row, sql},
};

pub(crate) const STAYS: &str = "session TEXT, node TEXT, began, ended, character_id, device TEXT,
    encoder TEXT, frames, late_frames, loss FLOAT8, round_trip_ms FLOAT8, bitrate_kbps, reason TEXT";

/// Stays that are forgotten in one transaction, so that commits get their turn.
const FORGOTTEN_AT_ONCE: u64 = 5000;

type Names = (String, String, String, String, String);
type Stored = (Names, (u64, u64, u64, u64), (f32, f32, u32), String);

impl Store {
    /// Of stays with the same session, node and beginning, the first is kept, so every orchestrator
    /// may record what it hears. Those of deleted characters are dropped.
    ///
    /// A stay's `character` is ignored. It is read with the name that the character has then.
    pub async fn record_stays(&self, stays: &[(CharacterId, Stay)]) -> Result<(), StoreError> {
        if stays.is_empty() {
            return Ok(());
        }
        match self.database.write(insert(stays)).await {
            // A character was deleted during the statement, and the next will not see it.
            Err(StoreError::Gone) => self.database.write(insert(stays)).await,
            outcome => outcome,
        }
    }

    /// Those that ended last come first. `character` is a name.
    pub async fn stays(
        &self,
        session_prefix: Option<&str>,
        character: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Stay>, StoreError> {
        let mut conditions = Vec::new();
        if let Some(prefix) = session_prefix.map(str::to_ascii_lowercase) {
            // Unlike a pattern, a range has no characters with a meaning, and uses the key.
            conditions.push(("session <", format!("{prefix}{}", char::MAX)));
            conditions.push(("session >=", prefix));
        }
        if let Some(name) = character {
            conditions.push(("name_key =", Name::key_of(name)));
        }
        let mut filter = String::new();
        for (index, (test, _)) in conditions.iter().enumerate() {
            filter += &format!(" AND {test} ${}", index + 2);
        }
        let mut query = sql(format!(
            "SELECT session, name, node, device, encoder, began, ended, frames, late_frames,
                    loss, round_trip_ms, bitrate_kbps, reason
             FROM stays JOIN characters ON characters.id = character_id{filter}
             ORDER BY ended DESC, began DESC, session, node LIMIT $1"
        ))
        .bind(limit);
        for (_, argument) in conditions {
            query = query.bind(argument);
        }
        Ok(self.database.read::<Stored>(query).await?.into_iter().map(read).collect())
    }

    pub async fn forget_stays(&self, ended_before: u64) -> Result<(), StoreError> {
        let ended_before = i64::try_from(ended_before).unwrap_or(i64::MAX);
        loop {
            let mut transaction = self.database.begin(Lane::Writing).await?;
            let delete = sql("DELETE FROM stays WHERE (session, node, began) IN
                              (SELECT session, node, began FROM stays WHERE ended < $1 LIMIT $2)");
            let delete = delete.bind(ended_before).bind(FORGOTTEN_AT_ONCE);
            let forgotten = delete.run(&mut transaction).await?;
            transaction.commit().await?;
            if forgotten < FORGOTTEN_AT_ONCE {
                return Ok(());
            }
        }
    }
}

fn insert(stays: &[(CharacterId, Stay)]) -> Query {
    let mut seen = HashSet::new();
    let mut batch = Batch::new(STAYS, []);
    for (character, stay) in stays {
        if seen.insert((&stay.session, &stay.node, stay.began)) {
            batch.push(columns(*character, stay));
        }
    }
    // The order keeps two orchestrators with the same stays from each waiting for the other.
    let names = Batch::names(STAYS);
    let insert = sql(format!(
        "INSERT INTO stays ({names}) SELECT {names} FROM batch
         WHERE EXISTS (SELECT 1 FROM characters WHERE characters.id = character_id)
         ORDER BY session, node, began ON CONFLICT DO NOTHING"
    ));
    insert.over(batch)
}

fn columns(character: CharacterId, stay: &Stay) -> Vec<Value> {
    // A share of no packets is not a number, and would fail the whole batch.
    let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
    row![
        stay.session.as_str(),
        stay.node.as_str(),
        stay.began,
        stay.ended,
        character,
        stay.device.as_str(),
        stay.encoder.as_str(),
        stay.frames,
        stay.late_frames,
        finite(stay.loss),
        finite(stay.round_trip_ms),
        stay.bitrate_kbps,
        stay.end.as_str(),
    ]
}

fn read((names, counts, link, end): Stored) -> Stay {
    let (session, character, node, device, encoder) = names;
    let (began, ended, frames, late_frames) = counts;
    let (loss, round_trip_ms, bitrate_kbps) = link;
    Stay {
        session,
        character,
        node,
        device,
        encoder,
        began,
        ended,
        frames,
        late_frames,
        loss,
        round_trip_ms,
        bitrate_kbps,
        end,
    }
}
