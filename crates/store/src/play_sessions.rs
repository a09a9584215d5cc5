//! Stream statistics for each play session: one session's time on one render node.

use std::collections::HashSet;

use protocol::{CharacterId, api::PlaySession, play::Name};

use crate::{
    Result, Store, StoreError,
    database::{Batch, Lane, Query, row, sql},
};

pub(crate) const PLAY_SESSION_COLUMNS: &str = "session TEXT, node TEXT, began, ended,
    character_id, device TEXT, encoder TEXT, frames, late_frames, loss FLOAT8, round_trip_ms FLOAT8,
    bitrate_kbps, reason TEXT";

/// Rows that are deleted in one transaction, so that commits get their turn.
const DELETED_AT_ONCE: u64 = 5000;

impl Store {
    /// Of those with the same session, node and beginning, the first is kept, so every orchestrator
    /// may record what nodes report. Those of deleted characters are dropped.
    ///
    /// The `character` field is ignored. It is read with the name that the character has then.
    pub async fn record_play_sessions(&self, ended: &[(CharacterId, PlaySession)]) -> Result<()> {
        if ended.is_empty() {
            return Ok(());
        }
        match self.database.write(insert(ended)).await {
            // A character was deleted during the statement, and the next will not see it.
            Err(StoreError::Deleted) => self.database.write(insert(ended)).await,
            outcome => outcome,
        }
    }

    /// Those that ended last come first. `character` is a name.
    pub async fn play_sessions(
        &self,
        session_prefix: Option<&str>,
        character: Option<&str>,
        limit: u32,
    ) -> Result<Vec<PlaySession>> {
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
            "SELECT session, name, node, device, encoder, began, ended, frames,
                    late_frames, loss, round_trip_ms, bitrate_kbps, reason
             FROM stays JOIN characters ON characters.id = character_id{filter}
             ORDER BY ended DESC, began DESC, session, node LIMIT $1"
        ))
        .bind(limit);
        for (_, argument) in conditions {
            query = query.bind(argument);
        }
        self.database.read(query).await
    }

    pub async fn prune_play_sessions(&self, ended_before: u64) -> Result<()> {
        let ended_before = i64::try_from(ended_before).unwrap_or(i64::MAX);
        loop {
            let delete = sql("DELETE FROM stays WHERE (session, node, began) IN
                              (SELECT session, node, began FROM stays WHERE ended < $1 LIMIT $2)");
            let delete = delete.bind(ended_before).bind(DELETED_AT_ONCE);
            if self.database.write_in(Lane::Writing, delete).await? < DELETED_AT_ONCE {
                return Ok(());
            }
        }
    }
}

fn insert(sessions: &[(CharacterId, PlaySession)]) -> Query {
    // A share of no packets is not a number, and would fail the whole batch.
    let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
    let mut seen = HashSet::new();
    let mut batch = Batch::new(PLAY_SESSION_COLUMNS);
    for (character, played) in sessions {
        if seen.insert((&played.session, &played.node, played.began)) {
            batch.push(row![
                &played.session,
                &played.node,
                played.began,
                played.ended,
                character,
                &played.device,
                &played.encoder,
                played.frames,
                played.late_frames,
                finite(played.loss),
                finite(played.round_trip_ms),
                played.bitrate_kbps,
                &played.end,
            ]);
        }
    }
    // The order keeps two orchestrators with the same rows from each waiting for the other.
    let names = Batch::names(PLAY_SESSION_COLUMNS);
    let insert = sql(format!(
        "INSERT INTO stays ({names}) SELECT {names} FROM batch
         WHERE EXISTS (SELECT 1 FROM characters WHERE characters.id = character_id)
         ORDER BY session, node, began ON CONFLICT DO NOTHING"
    ));
    insert.over(batch)
}
