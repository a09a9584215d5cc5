//! The mazes' tables of high scores.

use protocol::{CharacterId, limits::HIGH_SCORES, play::HighScore};

use crate::{
    Result, Store,
    database::{now, sql},
};

/// How far a game got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScoreSubmission {
    pub character: CharacterId,
    pub score: u32,
    pub level: u16,
}

impl Store {
    /// Keeps each of `scores` that is its character's best, and returns the table of `zone`.
    ///
    /// Repeating one is harmless, and so is one of a character that has been deleted.
    pub async fn submit_scores(
        &self,
        zone: &str,
        scores: &[ScoreSubmission],
    ) -> Result<Vec<HighScore>> {
        for ScoreSubmission { character, score, level } in scores.iter().copied() {
            let upsert = sql("INSERT INTO high_scores (zone, character_id, score, level, time)
                 SELECT $1, id, $2, $3, $4 FROM characters WHERE id = $5
                 ON CONFLICT (character_id, zone) DO UPDATE
                 SET score = excluded.score, level = excluded.level, time = excluded.time
                 WHERE excluded.score > high_scores.score");
            let upsert = upsert.bind(zone).bind(score).bind(level).bind(now());
            self.database.write(upsert.bind(character)).await?;
        }
        let query = sql("SELECT name, score, level FROM high_scores
                         JOIN characters ON characters.id = character_id
                         WHERE high_scores.zone = $1 ORDER BY score DESC, time, name LIMIT $2");
        self.database.read(query.bind(zone).bind(HIGH_SCORES)).await
    }
}
